import tomllib
from functools import cache

import pytest

from derive.errors import InputError
from derive.notation.tomlfile import Table, parse_table
from derive.proof import kernel
from derive.proof.script import script_from_table
from derive.proof.written import bundled_proofs, check_proof, check_script

checked = cache(check_proof)


def changed(name, *replacements, parts=None):
    """A bundled proof with some text replaced, and with only its first parts."""
    text = bundled_proofs()[name].read_text(encoding="utf-8")
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    values = tomllib.loads(text)
    values["part"] = values["part"][:parts]
    return check_script(script_from_table(Table(name, values), name))


def written(text):
    return check_script(script_from_table(parse_table(text, "proof.toml"), "proof"))


def short(goal, *steps, context=""):
    moves = "".join(f"[[part.step]]\nsay = 'So'\n{step}\n" for step in steps)
    return written(f"{context}\n[[part]]\ngoals = ['{goal}']\n{moves}")


def verdicts(judged):
    return [each.verdict for each in judged]


@pytest.mark.parametrize("name", bundled_proofs())
def test_a_bundled_proof_reaches_its_goals(name):
    proof = checked(name)
    assert set(verdicts(proof.goals)) == {"proved"}
    for step in proof.steps:
        assert step.verdict == "proved" or step.reason in ("a definition", "a hypothesis of the problem")
        assert not step.side_conditions
        assert all(map(kernel.lemma_statement, step.lemmas))


def test_label_propagation_has_a_section_for_each_part():
    assert [each.key for each in checked("label-propagation").sections] == ["5.3", "5.4", "5.5", "5.6", "5.7"]


def test_pca_needs_orthonormal_columns():
    assert verdicts(changed("pca", (r"assume = ['U^\top U = I']", "")).goals) == ["refuted"]


def test_the_reconstruction_is_not_the_point():
    goal = r"goals = ['(\tilde{x}_i - x_i)^\top (\tilde{x}_i - \mu) = 0']"
    assert verdicts(changed("pca", (goal, r"goals = ['\tilde{x}_i = x_i']")).goals) == ["refuted"]


@pytest.mark.parametrize(("labelled", "verdict"), [("l", "proved"), ("l-1", "refuted")])
def test_rows_sum_to_less_than_one_only_with_a_labelled_node(labelled, verdict):
    context = rf"""
        indices = {{ i = "{labelled}+u", j = "{labelled}+u", q = "{labelled}", a = "u", b = "u" }}
        symbols = ['T_{{ij}} \in (0, \infty)']
        define = ['\gamma_a = \sum_b T_{{{labelled}+a,{labelled}+b}}']
        assume = ['\sum_j T_{{ij}} = 1']"""
    step = rf"show = '\gamma_a = 1 - \sum_q T_{{{labelled}+a,q}} < 1'"
    assert verdicts(short(r"\gamma_a < 1", step, context=context).goals) == [verdict]


def test_the_published_comparison_of_the_bounds_is_reversed():
    goal = r"\frac{2 \ln N}{\ln \frac{1}{1 - 4 \gamma^2}} \ge \frac{\ln N}{2 \gamma^2}"
    context = "indices = { i = 'N' }\nsymbols = ['\\gamma \\in (0, 1/2)']"
    assert verdicts(short(goal, context=context).goals) == ["refuted"]


def test_a_reversed_inequality_is_refuted_and_not_used():
    proof = short(
        "a > 1", r"show = 'e^a \le 1 + a'", "show = 'a = 0'", context="symbols = ['a \\in \\mathbb{R}']"
    )
    assert verdicts([*proof.steps, *proof.goals]) == ["refuted"] * 3


def test_a_right_step_does_not_save_a_wrong_base_case():
    proof = changed("gradient-descent", (r"(w_0 - m)", "w_0"), parts=1)
    assert verdicts(proof.steps) == ["assumed", "refuted", "proved", "proved"]
    assert verdicts(proof.goals) == ["refuted"]


def test_contradictory_hypotheses_prove_no_goal():
    context = "symbols = ['a \\in \\mathbb{R}', 'b \\in \\mathbb{R}']\nassume = ['a > 1', 'a < 0']"
    assert "proved" not in verdicts(
        [*short("a > 0", context=context).goals, *short("b = b", context=context).goals]
    )


def test_a_derivative_set_to_zero_proves_steps_but_no_goal():
    premise = "show = '\\frac{\\partial}{\\partial a} (a - 1)^2 = 0'\nset_to_zero = true"
    proof = short("a = 1", premise, "show = 'a = 1'", context="symbols = ['a \\in \\mathbb{R}']")
    assert verdicts(proof.steps) == ["assumed", "proved"]
    assert verdicts(proof.goals) == ["refuted"]


def test_only_a_derivative_can_be_set_to_zero():
    proof = short("a = a", "show = 'a = 0'\nset_to_zero = true", context="symbols = ['a \\in \\mathbb{R}']")
    assert verdicts(proof.steps) == ["refuted"]


def test_a_goal_does_not_borrow_a_side_condition():
    context = "symbols = ['a \\in \\mathbb{R}']"
    proof = short(r"a \ge 0", r"show = 'a = (\sqrt{a})^2 \ge 0'", "show = '|a| = a'", context=context)
    assert verdicts(proof.steps) == ["proved", "proved", "refuted"]
    assert verdicts(proof.goals) == ["refuted"]


def test_a_goal_that_the_hypotheses_leave_undefined_is_not_proved():
    context = "symbols = ['a \\in \\mathbb{R}']\nassume = ['a = 0']"
    assert verdicts(short(r"\frac{a}{a} = 1", context=context).goals) == ["undecided"]


def test_a_claim_is_tried_far_along_a_sequence():
    context = "indices = { t = '0..\\infty' }"
    assert verdicts(short(r"t^2 \le 50 t", context=context).goals) == ["refuted"]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("show = 'a = c'", r"part\[1\].step\[1\].show, column 5: c is not declared"),
        ("shwo = 'a = a'", "Did you mean `show`"),
        ("show = 'a = a'\nusing = ['nothing']", "no earlier step has the name 'nothing'"),
        ("show = 'a = a'\ninduction = 't'", "t is not a free index"),
        ("show = 'a = a = a'\ninduction = 't'", "an induction proves one relation"),
        ("show = 'a = a'\nname = ['one', 'two']", "more names than chains"),
        ("show = 'a + 1'", r"step\[1\].show"),
    ],
)
def test_a_bad_file_gets_a_message_with_its_place(step, message):
    with pytest.raises(InputError, match=message):
        short("a = a", step, context="symbols = ['a \\in \\mathbb{R}']")


def test_an_unknown_name_suggests_a_bundled_one():
    with pytest.raises(InputError, match="Did you mean `adaboost`"):
        check_proof("adabost")
