"""The algebra's one question: does a claim follow from some facts, for all sizes?"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from derive.algebra import forms as f
from derive.algebra import lowering, scope, signs
from derive.algebra.definedness import INTERVALS, assume_defined
from derive.algebra.evident import evident, is_plainly_positive
from derive.algebra.hazards import symbols
from derive.algebra.instances import Equation, Sources
from derive.algebra.intervals import POSITIVE
from derive.algebra.restatements import written_out
from derive.algebra.search import vanishes
from derive.notation.shapes import SCALAR, ShapeError, shape_of
from derive.notation.syntax import ZERO, Relation
from derive.notation.trees import free_indices


@dataclass(frozen=True)
class Justification:
    used: tuple[Relation, ...]  # of the facts
    side_conditions: tuple[Relation, ...]  # under which the claim and those facts are defined


def follows(claim: Relation, facts: Sequence[Relation] = ()) -> Justification | None:
    """Why the claim holds, or None if the algebra cannot show that it does.

    An inequality is shown only by interval arithmetic. Raises TooMuchWork if the claim itself is too large.
    """
    if claim.sign != "=" and claim.sign not in INTERVALS:
        return None
    if not (found := _attempt(claim, _relevant(claim, facts))):
        return None
    justification, combined = found
    # Bounds count as used once they are looked at, so see whether the equations are enough.
    fewer = _attempt(claim, combined) if combined != justification.used else None
    return fewer[0] if fewer else justification


def _relevant(claim: Relation, facts: Sequence[Relation]) -> tuple[Relation, ...]:
    """The facts that are linked to the claim through shared symbols."""
    holds = {fact: symbols(fact) for fact in facts if _holds_of_each_entry(fact)}
    near = symbols(claim)
    for _ in holds:
        near = near.union(*(found for found in holds.values() if found & near))
    return tuple(fact for fact, found in holds.items() if found <= near)


def _holds_of_each_entry(fact: Relation) -> bool:
    """Of vectors, u ≠ v says only that some entry differs."""
    if fact.sign != "!=":
        return fact.sign == "=" or fact.sign in INTERVALS
    with suppress(ShapeError):
        return shape_of(fact.left) == shape_of(fact.right) == SCALAR
    return False


def _attempt(
    claim: Relation, facts: tuple[Relation, ...]
) -> tuple[Justification, tuple[Relation, ...]] | None:
    with scope.entered(scope.Scope()) as now, suppress(scope.Unsupported, ShapeError):
        conditions = {}
        for fact in facts:
            with suppress(scope.Unsupported, ShapeError):
                conditions[fact] = suppose(fact)
        # A fact that could not be read to its end has given no side conditions, so nothing may rest on it.
        if len(conditions) < len(facts):
            return _attempt(claim, tuple(conditions))
        fixed, local = suppose_where(claim)
        own = assume_defined(claim, fixed=fixed)
        variables, goal, values = lowering.difference(claim, fixed)
        if claim.sign == "=":
            given = (e for fact in facts if goal and fact.sign == "=" for e in _equations(fact))
            equations = [*local, *given]
            sources = vanishes(variables, goal * _index_guard(claim, fixed), equations)
        else:
            found = signs.sign_bounds(goal)
            if claim.right == ZERO and not found.within(INTERVALS[claim.sign]):
                found &= evident(claim.left, values)
            sources = Sources() if found.within(INTERVALS[claim.sign]) else None
        if sources is not None:
            used = tuple(fact for fact in facts if fact in sources | now.consulted)
            needed = dict.fromkeys([*own, *(c for fact in used for c in conditions[fact])])
            return Justification(used, tuple(needed)), tuple(fact for fact in used if fact in sources)
    return None


def suppose(fact: Relation) -> list[Relation]:
    """Learn the bounds that a fact gives, and give its side conditions. A fact asserts that it is defined."""
    conditions = assume_defined(fact, frozenset([fact]))
    if fact.sign in INTERVALS and not fact.where:
        variables, poly, _ = lowering.difference(fact)
        signs.learn(poly, INTERVALS[fact.sign], variables, frozenset([fact]))
    if fact.sign == "=" and not fact.where:
        for one, other in (fact.left, fact.right), (fact.right, fact.left):
            if is_plainly_positive(one) and not is_plainly_positive(other):
                variables, _, values = lowering.difference(fact)
                signs.learn(lowering.lower(other, values), POSITIVE, variables, frozenset([fact]))
    return conditions


def suppose_where(claim: Relation) -> tuple[lowering.Values, list[Equation]]:
    """Fix the indices of the claim's `where`, learn its bounds there, and give its equations."""
    fixed: lowering.Values = {}
    equations = []
    for condition in claim.where:
        _, poly, fixed = lowering.difference(condition, fixed)
        lowering.guard([condition], fixed)  # refuses all but comparisons of numbers
        if condition.sign == "=":
            equations.append(Equation((), poly))
        else:
            signs.learn(poly, INTERVALS[condition.sign], (), frozenset())
    return fixed, equations


def _index_guard(claim: Relation, fixed: lowering.Values) -> f.Poly:
    """The indicator of the conditions such as y_i = k, which puts one side for the other."""
    return lowering.guard((c for c in claim.where if c.sign == "=" and free_indices(c)), fixed)


def _equations(fact: Relation) -> Iterator[Equation]:
    with suppress(scope.Unsupported, ShapeError):
        variables, poly, values = lowering.difference(fact)
        for case in written_out(variables, poly * lowering.guard(fact.where, values)):
            if case:
                yield Equation(variables, case, frozenset([fact]))
