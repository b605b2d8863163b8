"""What the algebra shows and what it must not. Each case is a claim, then the premises that it may use."""

from pathlib import Path

import pytest

from derive.algebra.equations import follows
from derive.errors import TooMuchWork
from derive.notation.context import read_context
from derive.notation.parser import parse_relation
from derive.notation.printer import latex

CONTEXT = read_context(Path(__file__).with_name("context.toml"))


def justification(case):
    claim, *premises = (parse_relation(part, CONTEXT) for part in case.split(" ;; "))
    return follows(claim, [*CONTEXT.assumptions, *premises])


def cases(name):
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("%")]


@pytest.mark.parametrize("case", cases("true.tex"))
def test_shows(case):
    assert justification(case)


@pytest.mark.parametrize("case", cases("false.tex"))
def test_does_not_show(case):
    assert justification(case) is None


@pytest.mark.parametrize(
    ("case", "conditions"),
    [
        (r"\frac{s}{s} = 1", [r"s \neq 0"]),
        (r"\frac{a}{a} = 1", []),
        (r"\log s^2 = 2 \log s", ["s^{2} > 0", "s > 0"]),
        (r"A^{-1} A = I", [r"\det A \neq 0"]),
        (r"\Lambda^{-1} \Lambda = I", []),
        (r"\left(\sqrt{\sum_i (w_i - s)^2}\right)^2 = \sum_i (s - w_i)^2", []),
    ],
)
def test_side_conditions_are_those_of_definedness(case, conditions):
    expected = [latex(parse_relation(condition, CONTEXT)) for condition in conditions]
    assert [latex(condition) for condition in justification(case).side_conditions] == expected


def test_names_only_the_facts_that_it_used():
    found = justification(r"\sum_k N_k = N ;; \frac{N_k}{\pi_k} = \lambda")
    assert found.used == CONTEXT.assumptions[:1]


def test_stops_at_the_limit_on_work():
    with pytest.raises(TooMuchWork):
        justification(r"(s + u + a + \sigma + \alpha + \lambda + \epsilon)^{60} = 1")
