from pathlib import Path

import pytest

from derive.checking.hints import hint
from derive.notation.context import read_context
from derive.notation.parser import parse_relation

CONTEXTS = Path(__file__).parents[2] / "cases" / "contexts"
UPDATE = r"\tau_k = \frac{\sum_i r_{ik} x_i}{N_k}"


@pytest.mark.parametrize(
    ("name", "claim", "facts", "words"),
    [
        ("scalar", r"\frac{\partial}{\partial \tau_k} \frac{x_i}{\tau_k} = \frac{x_i}{\tau_k^2}", [], "sign"),
        ("scalar", r"\tau_k = \frac{\sum_i x_i}{N_k}", [UPDATE], "weight was lost"),
        ("scalar", r"\tau_k = \frac{1}{N} \sum_i x_i", [UPDATE], "weights were lost"),
        ("scalar", r"\tau_k = \frac{1}{N} \sum_i r_{ik} x_i", [UPDATE], "weighted count belongs"),
        ("scalar", r"\tau_k = \frac{N_k}{\sum_i r_{ik} x_i}", [UPDATE], "rate"),
        ("scalar", r"\tau_k = \frac{r_{ik} x_i}{N_k}", [UPDATE], "left free"),
        ("scalar", r"\sum_i \frac{r_{ik}}{\pi_k} = \frac{N N_k}{\pi_k}", [], "spurious"),
        ("scalar", r"\frac{\partial}{\partial \tau_k} \sum_l \tau_l^2 = \sum_l 2 \tau_l", [], "survived"),
        ("scalar", r"\log \sum_k \pi_k \tau_k = \sum_k \log (\pi_k \tau_k)", [], "log of a sum"),
        ("scalar", r"1 + s \ge e^s", [], "wrong way round"),
        ("matrix", r"\operatorname{tr}(x_i \mu_k^\top) A = x_i \mu_k^\top A", [], "outer"),
        ("matrix", r"(A B)^\top = A^\top B^\top", [], "commuted"),
    ],
)
def test_a_common_slip_is_named(name, claim, facts, words):
    context = read_context(CONTEXTS / f"{name}.toml")
    given = [*context.assumptions, *(parse_relation(fact, context) for fact in facts)]
    assert words in hint(parse_relation(claim, context), given)


def test_a_step_that_no_slip_explains_gets_no_hint():
    context = read_context(CONTEXTS / "scalar.toml")
    assert hint(parse_relation(r"(s + 3)^2 = s^2 + 9", context)) == ""
