"""The second opinion: a claim is tried at points that meet the facts. No algebra is done here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from derive.errors import TooMuchWork
from derive.evaluator.arithmetic import Meter, precision
from derive.evaluator.comparing import Claim
from derive.evaluator.counterexamples import describe
from derive.evaluator.sampling import Group, Sampler
from derive.evaluator.searching import BASICS, EXTRAS, POINT_WORK, TOTAL_WORK, Search
from derive.evaluator.statements import fact_of
from derive.notation.shapes import ShapeError
from derive.notation.syntax import Relation
from derive.proof.verdicts import Counterexample

_UNWORKABLE = (ArithmeticError, ShapeError, TooMuchWork, RecursionError)


@dataclass(frozen=True)
class Finding:
    outcome: Literal["held", "refuted", "untestable"]
    reason: str
    counterexample: Counterexample | None = None


def probe(claim: Relation, facts: Sequence[Relation] = ()) -> Finding:
    """Look for a point of the declared sets that meets all the facts, and at which the claim fails."""
    return _probe(claim, facts, shrink=True)


def holds(claim: Relation, facts: Sequence[Relation] = ()) -> bool:
    return _probe(claim, facts, shrink=False).outcome == "held"


def satisfiable(facts: Sequence[Relation]) -> bool:
    """Whether a point was found that meets all the facts. False does not show that there is none."""
    try:
        with precision():
            compiled = _compile(facts)
            sampler = Sampler([v for fact in compiled for v in fact.variables], (), compiled)
            return any(
                sampler.work < 4 * TOTAL_WORK and sampler.draw(scale, style, seed, Meter(POINT_WORK))
                for seed, (scale, style) in enumerate(BASICS + EXTRAS)
            )
    except _UNWORKABLE:
        return False


def _compile(facts: Sequence[Relation]) -> Group:
    return tuple(dict.fromkeys(map(fact_of, facts)))


def _probe(relation: Relation, facts: Sequence[Relation], shrink: bool) -> Finding:
    try:
        with precision():
            if relation.sign in ("!=", "approx", "propto"):
                return Finding("untestable", "this kind of relation cannot be tested")
            return _test(Search(Claim(relation), _compile(facts)), shrink)
    except _UNWORKABLE as error:
        return Finding("untestable", str(error) if not isinstance(error, ShapeError) else "the shapes differ")


def _test(search: Search, shrink: bool) -> Finding:
    violation = search.run()
    if violation is None:
        return _no_violation(search)
    if any(variable.opaque for variable in search.sampler.layout.variables):
        return Finding("untestable", "it depends on functions of which too little is known")
    if not shrink:
        return Finding("refuted", "it fails at a sampled point")
    counterexample = describe(search.shrink(violation), search.claim)
    return Finding("refuted", "it fails at a point that meets every assumption", counterexample)


def _no_violation(search: Search) -> Finding:
    if search.doubts:
        return Finding("untestable", "it seems to fail, but no sure counterexample was found")
    if search.held:
        return Finding("held", "it holds at every sampled point")
    if search.tied:
        return Finding("untestable", "the two sides are too close to tell apart")
    if search.too_large:
        return Finding("untestable", "it is too large to evaluate")
    if not search.sampled:
        return Finding("untestable", "no point was found that meets the assumptions")
    return Finding("untestable", "it has no value that can be worked out at any sampled point")
