"""Writing a vector as a non-negative combination of others, exactly, by the simplex method."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction
from math import gcd, lcm

Vector = Mapping[Hashable, int | Fraction]
_Row = dict[int, int]  # an equation, scaled to whole numbers
_TARGET = -1  # the column of its right-hand side
MOST_PIVOTS = 100


def combination(target: Vector, columns: Sequence[Vector]) -> dict[int, Fraction] | None:
    """Positive weights, by position, with which columns add up to the target. Earlier ones go first."""
    rows: dict[Hashable, dict[int, int | Fraction]] = defaultdict(dict)
    for place in [*_usable(target, columns), _TARGET]:
        for key, value in (target if place == _TARGET else columns[place]).items():
            rows[key][place] = value
    tableau = [_whole(row) for row in rows.values()]
    shortfall: _Row = {}  # the sum of the rows that no column has taken up
    for row in tableau:
        for place, value in row.items():
            shortfall[place] = shortfall.get(place, 0) + value
    basis: dict[int, int] = {}
    for _ in range(MOST_PIVOTS):
        if not shortfall.get(_TARGET):
            taken = ((place, tableau[at]) for at, place in basis.items())
            return {place: Fraction(row[_TARGET], row[place]) for place, row in taken if _TARGET in row}
        entering = min((place for place, gain in shortfall.items() if gain > 0 <= place), default=None)
        if entering is None:
            break
        ratios = (
            (Fraction(row.get(_TARGET, 0), row[entering]), basis.get(at, -1), at)
            for at, row in enumerate(tableau)
            if row.get(entering, 0) > 0
        )
        at = min(ratios)[2]
        basis[at], pivot = entering, tableau[at]
        *tableau, shortfall = (
            row if row is pivot or entering not in row else _eliminated(row, pivot, entering)
            for row in (*tableau, shortfall)
        )
    return None


def _usable(target: Vector, columns: Sequence[Vector]) -> list[int]:
    """The columns left once those with an entry that nothing can cancel are dropped."""
    kept = list(range(len(columns)))
    signs = [{(key, value.numerator > 0) for key, value in column.items()} for column in columns]
    needs = [{(key, not up) for key, up in entries} for entries in signs]
    while True:
        present = {(key, value < 0) for key, value in target.items()}.union(*(signs[place] for place in kept))
        usable = [place for place in kept if needs[place] <= present]
        if len(usable) == len(kept):
            return kept
        kept = usable


def _whole(row: Mapping[int, int | Fraction]) -> _Row:
    """The equation in whole numbers, with a right-hand side that is not negative."""
    scale = lcm(*(value.denominator for value in row.values())) * (-1 if row.get(_TARGET, 0) < 0 else 1)
    return {place: value.numerator * scale // value.denominator for place, value in row.items()}


def _eliminated(row: _Row, pivot: _Row, column: int) -> _Row:
    keep, take = pivot[column], row[column]
    mixed = {place: value * keep for place, value in row.items()}
    for place, value in pivot.items():
        mixed[place] = mixed.get(place, 0) - take * value
    common = gcd(*mixed.values())
    return {place: value // common for place, value in mixed.items() if value}
