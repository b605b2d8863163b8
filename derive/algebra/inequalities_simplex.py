"""Writing a vector as a non-negative combination of others, exactly, by the simplex method."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction

Vector = Mapping[Hashable, Fraction]
_Row = dict[int, Fraction]
_TARGET = -1  # the column of a row's right-hand side
MOST_PIVOTS = 300


def combination(target: Vector, columns: Sequence[Vector]) -> dict[int, Fraction] | None:
    """Positive weights, by position, with which columns add up to the target. Earlier columns are preferred."""
    rows: dict[Hashable, _Row] = defaultdict(dict)
    for place in [*_usable(target, columns), _TARGET]:
        for key, value in (target if place == _TARGET else columns[place]).items():
            rows[key][place] = Fraction(-value if target.get(key, 0) < 0 else value)
    tableau = list(rows.values())
    shortfall: _Row = {}
    for row in tableau:
        _add(shortfall, row, Fraction(1))
    basis: dict[int, int] = {}
    for _ in range(MOST_PIVOTS):
        if _TARGET not in shortfall:
            return {place: tableau[at][_TARGET] for at, place in basis.items() if _TARGET in tableau[at]}
        entering = min((place for place, gain in shortfall.items() if gain > 0 and place != _TARGET), default=None)
        if entering is None:
            break
        ratios = (
            (row.get(_TARGET, 0) / row[entering], basis.get(at, -1), at)
            for at, row in enumerate(tableau)
            if row.get(entering, 0) > 0
        )
        at = min(ratios)[2]
        pivot = tableau[at] = {place: value / tableau[at][entering] for place, value in tableau[at].items()}
        basis[at] = entering
        for row in (*tableau, shortfall):
            if row is not pivot and entering in row:
                _add(row, pivot, -row[entering])
    return None


def _usable(target: Vector, columns: Sequence[Vector]) -> list[int]:
    """The columns left once those with an entry that nothing can cancel are dropped."""
    kept = list(range(len(columns)))
    signs = [[(key, value > 0) for key, value in column.items()] for column in columns]
    while True:
        present = {entry for place in kept for entry in signs[place]}
        present |= {(key, value < 0) for key, value in target.items()}
        usable = [place for place in kept if all((key, not up) in present for key, up in signs[place])]
        if len(usable) == len(kept):
            return kept
        kept = usable


def _add(row: _Row, other: _Row, multiple: Fraction) -> None:
    for place, value in other.items():
        if total := row.get(place, 0) + multiple * value:
            row[place] = total
        else:
            del row[place]
