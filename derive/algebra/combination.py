"""Whether a polynomial is a linear combination of instances of equations, by Gaussian elimination."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction

from derive.algebra import forms as f
from derive.algebra import scope
from derive.algebra.instances import Equation, Sources, as_one_sum, instances, meanings

MOST_ROWS = 150


def combination(goal: f.Poly, equations: Sequence[Equation], depth: int) -> Sources | None:
    """The facts that make the goal zero. Instances are sought for its terms, then for theirs, to a depth."""
    rows: dict[f.Monomial, tuple[f.Poly, Sources]] = {}
    residue, used = goal, Sources()
    pending, seen = deque((monomial, 1) for monomial in goal.terms), set(goal.terms)
    while residue and pending and len(rows) < MOST_ROWS + len(goal.terms):
        monomial, level = pending.popleft()
        for indices, factors in as_one_sum(monomial):
            for equation in (*equations, *meanings(factors)):
                for found in _until_unsupported(instances(equation, indices, factors, near=goal.free)):
                    new = [m for m in found.terms if m not in seen and level < depth]
                    seen.update(new)
                    pending.extend((m, level + 1) for m in new)
                    row, sources = _reduced(found, equation.sources, rows)
                    if row:
                        rows[max(row.terms)] = row, sources
                        residue, used = _reduced(residue, used, rows)
                        if not residue:
                            return used
    return None if residue else used


def _until_unsupported(polys: Iterator[f.Poly]) -> Iterator[f.Poly]:
    with suppress(scope.Unsupported):
        yield from polys


def _reduced(
    poly: f.Poly, sources: Sources, rows: dict[f.Monomial, tuple[f.Poly, Sources]]
) -> tuple[f.Poly, Sources]:
    while pivots := poly.terms.keys() & rows.keys():
        pivot = max(pivots)
        row, more = rows[pivot]
        scope.spend(1 + len(row.terms) // 4)
        poly, sources = poly - row * f.exact(Fraction(poly.terms[pivot]) / row.terms[pivot]), sources | more
    return poly, sources
