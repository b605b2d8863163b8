"""Roots of equations in any number of unknowns, to the full precision.

This is Gauss–Newton with the shortest step, so equations may be too few or repeat each other. Between
Jacobians, Broyden's update keeps the pseudo-inverse good enough.
"""

from collections.abc import Callable, Sequence
from operator import sub

import gmpy2
from gmpy2 import mpfr, mpq

from derive.evaluator.arithmetic import Meter, Undefined, Value, current_bits, epsilon
from derive.evaluator.matrices import Rows, dot, solve

Vector = list[Value]
Residual = Callable[[Sequence[Value]], Vector]  # raises ArithmeticError outside its domain


def find_root(residual: Residual, start: Sequence[Value], meter: Meter) -> Vector | None:
    """A root near the start, in rationals where it has simple ones."""
    x = [mpfr(value) for value in start]
    try:
        errors = residual(x)
        for _ in range(10):
            inverse = _pseudo_inverse(_jacobian(residual, x, errors), meter)
            x, errors, finished = _descend(residual, x, errors, inverse, meter)
            if finished:
                return [simplest(value, epsilon(0.72)) for value in x]
            if max(map(abs, x)) > 10**4 * (1 + max(map(abs, start))):
                return None
        guess = [simplest(value, mpq(1, 10**4)) for value in x]  # a repeated root is neared only slowly
        return None if any(residual(guess)) else guess
    except ArithmeticError:
        return None


def simplest(value: Value, tolerance: Value) -> Value:
    """The short fraction that a float is but for rounding, if there is one."""
    if abs(value) < tolerance:
        return 0
    fraction = mpq(gmpy2.f2q(value, tolerance * max(1, abs(value))))
    if fraction.denominator == 1:
        return int(fraction)
    return (
        fraction
        if fraction.denominator**2 * tolerance * max(1, abs(value)) < 2.0**-8 * tolerance**0.15
        else value
    )


def _descend(
    residual: Residual, x: Vector, errors: Vector, inverse: Rows, meter: Meter
) -> tuple[Vector, Vector, bool]:
    """Steps with one Jacobian, for as long as they do well."""
    for count in range(current_bits() // 4):
        meter.spend(30 + 2 * len(x) * len(errors))
        step = [-dot(row, errors) for row in inverse]
        if max(map(abs, step)) <= epsilon(0.86) * max(1, *map(abs, x)):
            if max(map(abs, errors)) > epsilon(0.6):
                raise Undefined("the nearest point is no root")
            return x, errors, True
        found = _line_search(residual, x, step, dot(errors, errors), tries=3 if count else 12)
        if found is None:
            if count == 0:
                raise Undefined("no step helps")
            break
        moved, change = list(map(sub, found[0], x)), list(map(sub, found[1], errors))
        slow = dot(found[1], found[1]) > 0.8 * dot(errors, errors)
        x, errors = found
        if slow or max(map(abs, x)) > 10**9:
            break
        size = dot(change, change)
        for row, distance in zip(inverse, moved, strict=True):
            ratio = (distance - dot(row, change)) / size
            row[:] = [a + ratio * b for a, b in zip(row, change, strict=True)]
    return x, errors, False


def _line_search(
    residual: Residual, x: Vector, step: Vector, to_beat: Value, tries: int
) -> tuple[Vector, Vector] | None:
    for halvings in range(tries):
        trial = [a + b / 2**halvings for a, b in zip(x, step, strict=True)]
        try:
            errors = residual(trial)
        except ArithmeticError:
            continue
        if dot(errors, errors) < to_beat:
            return trial, errors
    return None


def _jacobian(residual: Residual, x: Vector, errors: Vector) -> Rows:
    """One row for each unknown."""

    def row(place: int, step: Value) -> Vector:
        moved = residual([*x[:place], x[place] + step, *x[place + 1 :]])
        return [(after - before) / step for after, before in zip(moved, errors, strict=True)]

    def either_way(place: int) -> Vector:
        try:
            return row(place, epsilon(0.5))
        except ArithmeticError:
            return row(place, -epsilon(0.5))

    return list(map(either_way, range(len(x))))


def _pseudo_inverse(transposed: Rows, meter: Meter) -> Rows:
    """(JᵀJ + εI)⁻¹Jᵀ, or its equal Jᵀ(JJᵀ + εI)⁻¹ where that is less work."""
    wide = len(transposed) > len(transposed[0])
    rows = _transposed(transposed) if wide else transposed
    meter.spend(len(rows) ** 2 * len(rows[0]))
    gram = [[dot(a, b) for b in rows] for a in rows]
    ridge = epsilon(0.4) * max(epsilon(0.5), *(row[place] for place, row in enumerate(gram)))
    for place, row in enumerate(gram):
        row[place] += ridge
    return _transposed(solve(gram, rows)) if wide else solve(gram, rows)


def _transposed(rows: Rows) -> Rows:
    return [list(column) for column in zip(*rows, strict=True)]
