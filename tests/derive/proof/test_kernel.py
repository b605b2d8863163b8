"""A search that grants whatever it is asked leaves only a rule's own checks in the way."""

import dataclasses
from pathlib import Path

import pytest

import derive
from derive.errors import InternalError
from derive.evaluator.probing import probe
from derive.notation import syntax as s
from derive.notation.context import read_context
from derive.notation.parser import parse_expression, parse_relation
from derive.notation.trees import substitute
from derive.proof import kernel
from derive.proof.kernel import Product, Value, assume
from derive.proof.prover import prove

CONTEXT = read_context(Path(__file__).with_name("context.toml"))
LEMMAS = [lemma for name in kernel.lemma_names() for lemma in kernel.lemma_forms(name)]
# No sampler meets a hypothesis on a whole sequence, so those lemmas are tested on examples.
ON_SEQUENCES = {
    "reciprocals tend to zero": {"a": "t^2 + 1", "c": "b"},
    "squeeze theorem": {"a": r"(-\gamma)^t", "b": r"\gamma^t"},
    "a factor of a non-zero limit": {"a": r"1 + \gamma^t", "c": "p", "L": "p"},
}
NOTHING = Product(s.ONE, ())


def relation(text, context=CONTEXT):
    return parse_relation(text, context)


def expression(text):
    return parse_expression(text, CONTEXT)


def test_a_theorem_cannot_be_made_or_changed_outside_the_kernel():
    with pytest.raises(TypeError):
        kernel.Theorem(relation("0 = 1"), "none", (), (), (), object())
    with pytest.raises((TypeError, ValueError)):
        dataclasses.replace(assume(relation("a = a")), claim=relation("0 = 1"))


def test_only_the_kernel_imports_what_makes_theorems():
    sources = Path(derive.__file__).parents[1].glob("[dnr]*/**/*.py")
    importers = [path for path in sources if "kernel.theorem import" in path.read_text(encoding="utf-8")]
    assert {path.parent.name for path in importers} == {"kernel"}


def test_a_search_that_answers_another_question_is_caught():
    with pytest.raises(InternalError):
        kernel.trichotomy(relation(r"a \ne b"), ["<"], lambda _: assume(relation("a = a")))


@pytest.mark.parametrize(
    "lemma", [each for each in LEMMAS if each.name not in ON_SEQUENCES], ids=lambda lemma: lemma.name
)
def test_a_lemma_is_never_refuted_but_its_opposite_is(lemma):
    assert probe(lemma.claim, lemma.hypotheses).outcome == "held"
    opposite = dataclasses.replace(lemma.claim, sign=">")
    assert lemma.claim.sign == "=" or probe(opposite, lemma.hypotheses).outcome == "refuted"


@pytest.mark.parametrize(("name", "values"), ON_SEQUENCES.items())
def test_a_lemma_on_sequences_holds_of_an_example(name, values):
    [lemma] = kernel.lemma_forms(name)
    chosen = {key: Value(expression(text), ("t",) * (key in "ab")) for key, text in values.items()}
    theorem = kernel.cite(lemma, {**chosen, "m": Value(s.ZERO)}, (), assume)
    assert all(probe(each).outcome == "held" for each in (theorem.claim, *theorem.hypotheses))


def test_citing_a_lemma_asks_for_its_declared_sets():
    lemma = kernel.lemma_forms("tangent to log")[0]
    assert relation("0 < a") in kernel.cite(lemma, {"z": Value(expression("a"))}, (), assume).hypotheses


def test_a_lemma_is_not_cited_at_the_wrong_kind_of_value():
    [lemma] = kernel.lemma_forms("positive definite forms")
    values = {"A": "S", "x": "u", "d": "D"}

    def cite(lemma, **changes):
        chosen = {name: Value(expression(text)) for name, text in (values | changes).items()}
        return kernel.cite(lemma, chosen, (), assume)

    assert cite(lemma)
    assert not cite(lemma, A="A")
    assert not cite(lemma, A="-S")
    assert not cite(lemma, x="f")
    assert not cite(dataclasses.replace(lemma, claim=dataclasses.replace(lemma.claim, sign="<")))


@pytest.mark.parametrize(
    ("claim", "scale", "term"),
    [
        (r"a \le b", NOTHING, Product(s.number(-1), (relation(r"b \le a"),))),
        (r"a \le b", NOTHING, Product(expression("c"), (relation(r"b \le a"),))),
        (r"a \le b", NOTHING, Product(s.ONE, (relation(r"a \ne b"),))),
        (r"a < b", NOTHING, Product(s.ONE, (relation(r"a \le b"),))),
        (r"a = b", NOTHING, Product(s.ONE, (relation(r"a \le b"),))),
        (r"a \le b", Product(s.ONE, (relation(r"0 \le c"),)), NOTHING),
        (r"a \le b", NOTHING, Product(s.ONE, (relation(r"a \le b \text{ if } c > 0"),))),
    ],
)
def test_a_certificate_needs_terms_of_the_right_sign(claim, scale, term):
    assert kernel.certificate(relation(claim), scale, [term], assume) is None


def test_what_holds_of_every_value_needs_a_value():
    links = [relation("a < g_m"), relation("g_m < b")]
    assert relation(r"1 \le N - 1") in kernel.transitivity(relation("a < b"), links, assume).hypotheses


@pytest.mark.parametrize(
    "links", [(r"a \le b", r"b \le c"), ("a < b", "b > c"), (r"a \ne b", "b = c"), ("a < p", "q < c")]
)
def test_transitivity_needs_links_that_join_and_point_one_way(links):
    assert kernel.transitivity(relation("a < c"), [relation(link) for link in links], assume) is None


def test_an_instance_lies_in_range_and_is_whole():
    fact = assume(relation("x_i > 0"))
    assert relation(r"K \le N") in kernel.instance(fact, {"i": expression("K")}, (), assume).hypotheses
    assert kernel.instance(fact, {"i": expression("p")}, (), assume) is None


@pytest.mark.parametrize(
    ("claim", "old", "new"),
    [
        (r"\frac{\partial}{\partial a} a^2 = 0", "a", "0"),
        (r"\sum_i x_i = 0", "x_i", "z_i"),
        (r"\sum_i a = 0", "a", "x_i"),
    ],
)
def test_rewriting_stops_at_derivatives_and_at_binders_of_its_indices(claim, old, new):
    theorem = kernel.rewrite(relation(claim), expression(old), expression(new), assume)
    assert relation(claim) in theorem.hypotheses


def test_induction_discharges_its_hypothesis_and_no_other():
    claim, step = relation(r"s_t \ge 0"), relation(r"s_{t+1} = s_t + p")
    plan = kernel.induction_on(claim, "t")
    start = relation("s_0 = 1")
    theorem = kernel.induction(claim, "t", lambda case: prove(case, [start, step, *plan.hypotheses]))
    assert set(theorem.hypotheses) == {start, step}
    one_step = substitute(step, {"t": plan.fixed})
    assert kernel.induction(claim, "t", lambda case: prove(case, [start, one_step, *plan.hypotheses])) is None


def test_the_base_case_cannot_use_the_induction_hypothesis():
    claim = relation("s_t = a")
    plan = kernel.induction_on(claim, "t")
    constant = relation("s_t = s_0")
    assert kernel.induction(claim, "t", lambda case: prove(case, [constant, *plan.hypotheses])) is None


def test_a_side_condition_of_the_step_is_one_for_every_step():
    claim = relation("s_t = 1")
    plan = kernel.induction_on(claim, "t")
    facts = [relation("s_0 = 1"), relation(r"s_{t+1} = s_t \frac{s_t - a}{s_t - a}"), *plan.hypotheses]
    theorem = kernel.induction(claim, "t", lambda case: prove(case, facts))
    assert theorem.side_conditions
    assert 'Size(name="t\'"' not in repr(theorem.side_conditions)


def test_a_definition_is_not_hidden_from_a_derivative_or_a_limit():
    context = CONTEXT.define("F = a^2").define(r"L = \lim_{t \to \infty} s_t")
    assert kernel.abstraction(relation(r"\frac{\partial F}{\partial a} = 0", context), [], prove) is None
    exists = assume(relation(r"\lim_{t \to \infty} s_t = L", context))
    claim = relation(r"\lim_{t \to \infty} \gamma^t s_t = 0 \cdot L", context)
    assert kernel.abstraction(claim, [exists], prove) is None
    assert kernel.abstraction(relation("F + F = 2 F", context), [], prove)


def test_a_maximiser_is_not_found_from_a_hypothesis_on_its_variable():
    assert kernel.maximiser(relation(r"0 = \arg\max_{a} a^2"), assume) is None
