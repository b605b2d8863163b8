"""The ways of showing that a polynomial is zero where some equations hold, cheapest first."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import partial

from derive.algebra import forms as f
from derive.algebra import scope, sums
from derive.algebra.combination import combination
from derive.algebra.elimination import eliminated
from derive.algebra.instances import Equation, Sources
from derive.algebra.restatements import cleared, restatements, written_out
from derive.errors import TooMuchWork


def vanishes(variables: sums.Indices, goal: f.Poly, equations: list[Equation]) -> Sources | None:
    """The facts by which the goal is zero for all values of the variables."""
    used = Sources()
    for case in filter(None, written_out(variables, goal)):
        if (found := _by_any_way(variables, case, equations)) is None:
            return None
        used |= found
    return used


def _by_any_way(variables: sums.Indices, goal: f.Poly, equations: list[Equation]) -> Sources | None:
    ways = [
        (3_000, partial(_directly, goal, equations)),
        (30_000, partial(_rewritten, variables, goal, equations, symbols=False)),
        (30_000, partial(_rewritten, variables, goal, equations, symbols=True)),
    ]
    for work, way in ways if equations else ways[:2]:
        scope.current().work = work + 200 * len(goal.terms)
        with suppress(scope.Unsupported, TooMuchWork):
            if (found := way()) is not None:
                return found
    return None


def _directly(goal: f.Poly, equations: list[Equation]) -> Sources | None:
    return combination(cleared(goal), [replace(e, poly=cleared(e.poly)) for e in equations], depth=2)


def _rewritten(
    variables: sums.Indices, goal: f.Poly, equations: list[Equation], symbols: bool
) -> Sources | None:
    """Rewrite with the equations that can be solved, and combine the others in all their forms."""
    rules, others = eliminated(equations, symbols)
    goal, used = rules.simplified(goal)
    if not (simple := cleared(goal)):
        return used
    others += [replace(e, poly=poly) for e in others for poly in restatements(e.variables, e.poly) if poly]
    goals = dict.fromkeys([simple, *restatements(variables, simple), goal])
    for depth in 1, 2, 4:
        for other in goals:
            if (found := combination(other, others, depth)) is not None:
                return used | found
    return None
