from contextlib import suppress
from pathlib import Path

import pytest

from derive.errors import TooMuchWork
from derive.evaluator.probing import probe
from derive.notation.context import read_context
from derive.notation.parser import parse_relation
from derive.proof.prover import prove
from derive.proof.search import tasks

HERE = Path(__file__).parent
CONTEXT = read_context(HERE / "context.toml")


def lines(name):
    return [
        line for line in (HERE / name).read_text(encoding="utf-8").splitlines() if not line.startswith("%")
    ]


def sequent(line):
    given, _, claim = line.rpartition(r"\vdash")
    facts = [parse_relation(text, CONTEXT) for text in given.split(";") if text]
    return parse_relation(claim, CONTEXT), [*CONTEXT.assumptions, *facts]


@pytest.mark.parametrize("line", lines("true.tex"))
def test_a_true_claim_is_proved_from_the_facts_alone(line):
    claim, facts = sequent(line)
    theorem = prove(claim, facts)
    assert theorem.claim == claim
    assert set(theorem.hypotheses) <= set(facts)
    assert probe(claim, [*theorem.hypotheses, *theorem.side_conditions]).outcome != "refuted"


@pytest.mark.parametrize("line", lines("false.tex"))
def test_a_false_claim_is_not_proved_even_if_the_evaluator_does_not_see_it(line, monkeypatch):
    monkeypatch.setattr(tasks, "fails", lambda claim, facts: False)
    monkeypatch.setattr(tasks, "WORK_LIMIT", 1500)
    theorem = None
    with suppress(TooMuchWork):
        theorem = prove(*sequent(line))
    assert theorem is None


def test_side_conditions_are_those_of_definedness():
    theorem = prove(*sequent(r"\log a \le a - 1"))
    assert theorem.side_conditions == (parse_relation("a > 0", CONTEXT),)
    assert theorem.hypotheses == ()
    assert theorem.lemmas == ("tangent to log",)
