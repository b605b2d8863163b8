"""The second opinion: a claim is tried at points that meet the facts. No algebra is done here."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from derive.errors import TooMuchWork
from derive.evaluator.arithmetic import BITS, Infeasible, Meter, Undefined, precision
from derive.evaluator.comparing import Claim
from derive.evaluator.compiler import Trait
from derive.evaluator.counterexamples import describe
from derive.evaluator.landmarks import violation_at_landmarks
from derive.evaluator.sampling import Group, Sampler
from derive.evaluator.searching import BASICS, EFFORTS, EXTRAS, HOPELESS, POINT_WORK, Search, effort_at
from derive.evaluator.statements import fact_of
from derive.notation.shapes import ShapeError, common_shape
from derive.notation.syntax import BigOp, Integral, Limit, Opaque, Relation, Shorthand
from derive.notation.trees import walk
from derive.proof.verdicts import Counterexample

_UNWORKABLE = (ArithmeticError, Infeasible, ShapeError, TooMuchWork, RecursionError)


@dataclass(frozen=True)
class Finding:
    outcome: Literal["held", "refuted", "untestable"]
    reason: str
    counterexample: Counterexample | None = None


_HOLDS, _FAILS = "it holds at every sampled point", "it fails at a point that meets every assumption"
_TOO_LITTLE_KNOWN = Finding("untestable", "it depends on functions of which too little is known")


def probe(claim: Relation, facts: Sequence[Relation] = ()) -> Finding:
    """Look for a point of the declared sets that meets all the facts, and at which the claim fails."""
    return _probe(claim, facts, shrink=True)


def holds(claim: Relation, facts: Sequence[Relation] = ()) -> bool:
    return _probe(claim, facts, shrink=False).outcome == "held"


def fails(claim: Relation, facts: Sequence[Relation] = ()) -> bool:
    return _probe(claim, facts, shrink=False).outcome == "refuted"


def rare_counterexample(claim: Relation, facts: Sequence[Relation] = ()) -> Finding | None:
    """A refutation of a claim that held at every sampled point. It is too dear for those that are proved."""
    with suppress(*_UNWORKABLE), precision():
        search = Search(Claim(claim), _compile(facts))
        if claim.sign != "!=" and (violation := violation_at_landmarks(search)):
            return Finding("refuted", _FAILS, describe(violation, search.claim))
    return None


def satisfiable(facts: Sequence[Relation]) -> bool:
    """Whether a point was found that meets all the facts. False does not show that there is none."""
    try:
        with precision():
            return _has_a_point(_compile(facts), HOPELESS)
    except _UNWORKABLE:
        return False


def _has_a_point(facts: Group, work: int) -> bool:
    sampler = Sampler([variable for fact in facts for variable in fact.variables], (), facts)
    return any(
        sampler.work < work
        and sampler.draw(scale, style, seed, Meter(POINT_WORK), min(work, effort_at(seed)))
        for seed, (scale, style) in enumerate(BASICS + EXTRAS)
    )


def _compile(facts: Sequence[Relation]) -> Group:
    return tuple(dict.fromkeys(map(fact_of, facts)))


def _probe(relation: Relation, facts: Sequence[Relation], shrink: bool) -> Finding:
    try:
        common_shape((relation.left, relation.right))
        with precision():
            if relation.sign in ("approx", "propto"):
                return Finding("untestable", "it does not say exactly what it claims")
            if relation.sign == "!=":
                return _test_difference(relation, _compile(facts))
            return _test(Search(Claim(relation, hasty=not shrink), _compile(facts)), shrink)
    except _UNWORKABLE as error:
        known = isinstance(error, Undefined | TooMuchWork)
        return Finding("untestable", str(error) if known else "it cannot be evaluated")


def _test(search: Search, shrink: bool) -> Finding:
    if Trait.UNKNOWN in search.claim.reads:
        return _TOO_LITTLE_KNOWN
    constant = not (search.claim.variables or search.claim.sizes or search.claim.rough)
    with precision(8 * BITS if constant else BITS):  # one point is cheap, even to tell 1 + e⁻²⁰⁰ from 1
        violation = search.run()
    if violation is None:
        return _no_violation(search)
    if not _stands_whatever_the_functions(search):
        return _TOO_LITTLE_KNOWN
    if not shrink:
        return Finding("refuted", _FAILS)
    return Finding("refuted", _FAILS, describe(search.shrink(violation), search.claim))


def _stands_whatever_the_functions(search: Search) -> bool:
    """Laws of probability tie one opaque value to others, bound it, and give its sum over an argument.

    None of them bears on an equation with no sum, whose sides hold the very same opaque values.
    """
    claim = search.claim.relation
    if not any(variable.opaque for variable in search.sampler.layout.variables):
        return True
    if claim.sign != "=" or any(v.opaque for fact in search.sampler.facts for v in fact.variables):
        return False
    left, right = ({p for p in walk(side) if isinstance(p, Opaque)} for side in (claim.left, claim.right))
    summed = any(isinstance(part, BigOp | Integral | Limit | Shorthand) for part in walk(claim))
    return bool(left) and left == right and not summed


def _test_difference(claim: Relation, facts: Group) -> Finding:
    """People write ≠ for "not in general" too, so it is refuted only if the sides never differ."""
    search = Search(Claim(replace(claim, sign="=")), facts)
    violation = search.run()
    if any(variable.opaque for variable in search.claim.variables):
        return _TOO_LITTLE_KNOWN
    if violation is None:
        if search.witness is None or search.doubts or search.claim.rough:
            return Finding("untestable", "the sides could not be told apart")
        return Finding("refuted", "the sides are equal", describe(search.witness, search.claim))
    if search.held or _has_a_point((*facts, search.claim), EFFORTS[1] // 2):
        return Finding("untestable", "the sides differ at some points but not at all")
    return Finding("held", _HOLDS)


def _no_violation(search: Search) -> Finding:
    if search.doubts:
        return Finding("untestable", "it seems to fail, but no sure counterexample was found")
    if search.diverges:
        return Finding("untestable", "it diverges at some points that meet the assumptions")
    if search.held:
        return Finding("held", _HOLDS)
    if search.tied:
        return Finding("untestable", "the two sides are too close to tell apart")
    if search.too_large:
        return Finding("untestable", "it is too large to evaluate")
    if not search.sampled:
        return Finding("untestable", "no point was found that meets the assumptions")
    return Finding("untestable", "it has no value that can be worked out at any sampled point")
