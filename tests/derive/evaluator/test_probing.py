from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path

import pytest

from derive.evaluator.probing import probe, satisfiable
from derive.evaluator.values import evaluate
from derive.notation.parser import parse_expression, parse_relation

LINES = Path(__file__).with_name("claims.txt").read_text(encoding="utf-8").splitlines()
CASES = [line.split(" :: ") for line in LINES if line and not line.startswith("%")]


def finding(context, claim, *facts):
    given = [*context.assumptions, *(parse_relation(fact, context) for fact in facts)]
    return probe(parse_relation(claim, context), given)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[1])
def test_each_claim_has_its_outcome(context, case):
    assert finding(context, *case[1:]).outcome == case[0]


def test_threads_find_what_one_thread_finds(context):
    cases = [case[1:] for case in CASES[:24]]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda case: finding(context, *case), cases))
    assert together == [finding(context, *case) for case in cases]


def test_a_counterexample_is_small_and_can_be_checked_by_hand(context):
    example = finding(context, r"\left(\sum_i x_i\right)^2 = \sum_i x_i^2").counterexample
    x = [Fraction(entry) for entry in example.values["x_i"].strip("[]").split(", ")]
    assert example.values["N"] == "2"
    assert (Fraction(example.left), Fraction(example.right)) == (sum(x) ** 2, sum(entry**2 for entry in x))


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ([r"\frac{\partial}{\partial \Sigma} \sum_i \log \mathcal{N}(v_i; u, \Sigma) = 0"], True),
        (["w_i > 100", r"\det A \ne 0"], True),
        (["a > 1", "a < 1"], False),
        (["c = -1"], False),
        (["e^a = 0"], False),
        (["e^{-200 - c} = 0"], False),
        ([r"\frac{1}{c} = 0"], False),
        ([r"\sum_k \pi_k = 2"], False),
    ],
)
def test_satisfiable(context, facts, expected):
    assert satisfiable([*context.assumptions, *(parse_relation(fact, context) for fact in facts)]) is expected


def test_values_are_exact_where_they_can_be(context):
    point = {"D": 2, "A": [[1, 2], [3, 4]], "u": [1, Fraction(1, 3)], "c": 2}
    assert evaluate(parse_expression("A^{-1} u", context), point) == [Fraction(-5, 3), Fraction(4, 3)]
    assert evaluate(parse_expression(r"\log c", context), point) == pytest.approx(0.6931471805599453)
    with pytest.raises(ArithmeticError):
        evaluate(parse_expression(r"\frac{1}{c - 2}", context), point)
