import random
from dataclasses import replace
from pathlib import Path

import pytest

from derive import check, load_context
from derive.em import definitions
from derive.em.blackboard import Blackboard
from derive.em.deriver import derive_em, proved_solution
from derive.em.gallery import gallery
from derive.em.model import bundled_models, load_model
from derive.errors import InternalError
from derive.evaluator.mutations import mutations
from derive.evaluator.probing import holds
from derive.notation.building import equation
from derive.notation.parser import parse_expression, parse_relation
from derive.notation.printer import latex
from derive.proof.prover import prove
from derive.writeup import Chain, Prose

LABELLED_AVERAGE = (
    r"\frac{\sum_{i: y_i = k} f(i) + \sum_{i: y_i = 0} \delta_{ik} f(i)}{N_k + \sum_{i: y_i = 0} \delta_{ik}}"
)
ASSIGNMENTS = {
    "bernoulli": {"pi": "N_k / N", "mu": r"\frac{\sum_i r_{ik} x_{ij}}{N_k}"},
    "exponential": {"pi": "N_k / N", "tau": r"\frac{\sum_i r_{ik} x_i}{N_k}"},
    "gaussian-semi-supervised": {
        "pi": r"\frac{\sum_{i: y_i = 0} \delta_{ik}}{\sum_{i: y_i = 0} 1}",
        "mu": LABELLED_AVERAGE.replace("f(i)", "x_i"),
        "Sigma": LABELLED_AVERAGE.replace("f(i)", r"(x_i - \mu_k)(x_i - \mu_k)^\top"),
    },
}


def words(derivation):
    parts = (part for section in derivation.sections for part in section.body)
    return " ".join(part.text for part in parts if isinstance(part, Prose))


@pytest.mark.parametrize("name", bundled_models())
def test_every_step_is_proved_or_assumed_and_every_result_is_boxed(derived, name):
    derivation = derived(name)
    assert [step.latex for step in derivation.steps if step.verdict not in ("proved", "assumed")] == []
    reasons = {step.reason.split(" of ")[0] for step in derivation.steps if step.verdict == "assumed"}
    assert reasons == {"definition", "set to zero"}
    for section in derivation.sections:
        boxed = [
            step.latex
            for part in section.body
            if isinstance(part, Chain) and part.boxed
            for step in part.steps
        ]
        assert sorted(boxed) == sorted(goal.latex for goal in section.goals)


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_the_updates_are_proved_equal_to_the_assignments(derived, name):
    derivation = derived(name)
    context = definitions.model_context(derivation.model)
    assert [update.parameter for update in derivation.updates] == list(ASSIGNMENTS[name])
    for update in derivation.updates:
        expected = parse_expression(ASSIGNMENTS[name][update.parameter], context)
        assert prove(equation(update.value, expected))
        assert (update.verdict, update.optimum) == ("proved", "maximum")


def test_a_changed_line_loses_its_proof_wherever_its_value_changes(derived):
    chance, lost = random.Random(0), 0
    for step in derived("exponential").steps:
        if step.theorem:
            changed = list(mutations(step.claim))
            for claim in chance.sample(changed, min(2, len(changed))):
                if theorem := prove(claim, step.theorem.hypotheses):
                    assert holds(claim, [*theorem.hypotheses, *theorem.side_conditions])
                lost += theorem is None
    assert lost > 20


def test_a_wrong_line_is_never_printed():
    board = Blackboard(load_model("exponential"))
    with pytest.raises(InternalError, match="refuted"):
        board.claim(parse_relation(r"\sum_k N_k = K", board.context))


def test_the_assignments_notation_is_kept():
    notation = {"responsibility": r"\delta_{ik}^{(t)}", "old": "(t)", "new": "(t+1)"}
    derivation = derive_em(load_model("exponential", notation))
    assert derivation.responsibility.startswith(r"\delta_{ik}^{(t)} = \frac{\pi_k^{(t)}")
    (goal,) = next(section for section in derivation.sections if section.key == "update-tau").goals
    assert goal.latex == r"\tau_k^{(t+1)} = \frac{1}{N_k} \sum_{i=1}^{N} \delta_{ik}^{(t)} x_i"
    assert goal.verdict == "proved"


def test_no_closed_form_is_said_so(derived):
    derivation = derived("gamma")
    assert [update.formula is None for update in derivation.updates] == [False, True, False]
    assert "solved numerically" in words(derivation)


def test_an_edge_of_the_support_is_never_set_to_zero(derived):
    section = next(section for section in derived("uniform").sections if section.key == "update-b")
    assert "set to zero" not in {step.reason for step in section.steps}
    assert section.goals[0].latex.startswith(r"b_k = \max")


def test_a_formula_that_can_leave_its_set_is_flagged(model_of, derived):
    model = model_of(r"x_i \in \mathbb{R}", r"m_k \in (0, \infty)", r"\mathcal{N}(x_i; m_k, 1)")
    assert "falls outside" in words(derive_em(model))
    assert "falls outside" not in words(derived("bernoulli"))


def test_a_search_that_runs_too_long_names_its_equation(monkeypatch):
    monkeypatch.setattr("derive.em.elimination.LONGEST_FORMULA", 2)
    derivation = derive_em("exponential")
    assert r"could not solve the equation for $\tau_k$" in words(derivation)
    assert derivation.updates[1].formula is None


def test_a_model_with_only_weights_left_to_fit():
    model = load_model("exponential")
    known = replace(model, parameters=(), constants=model.parameters)
    assert [relation.left.declaration.name for relation in proved_solution(known)] == [r"\pi", r"\lambda"]


def test_the_gallery_is_current(derived):
    page = Path(__file__).parents[3] / "docs" / "gallery.md"
    assert page.read_text(encoding="utf-8") == gallery(map(derived, bundled_models()))


@pytest.mark.parametrize("name", ["gaussian-semi-supervised", "gaussian-weighted-labels"])
def test_each_formula_stands_alone_under_its_model(name):
    context = load_context(name)
    for update in derive_em(name).updates:
        (step,) = check(f"$${latex(update.symbol)} = {update.formula}$$", context).steps
        assert step.verdict == "proved"
