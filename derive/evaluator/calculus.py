"""Derivatives, integrals, series, limits and maxima of functions that can only be called.

A derivative is good to the full precision. The rest are good to about `ROUGH`, and raise Undefined
when they do not converge.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import islice, pairwise

import gmpy2
from gmpy2 import mpfr, mpq

from derive.errors import TooMuchWork
from derive.evaluator.arithmetic import INFINITE, Undefined, Value, current_bits, epsilon, precision
from derive.evaluator.matrices import (
    Matrix,
    determinant,
    diagonal,
    entries,
    from_rows,
    inverse,
    is_positive_definite,
    transpose,
)

Function = Callable[[Value], Value]
ROUGH = mpq(1, 10**12)


class Diverges(Undefined):
    """The terms of a sum or an integral do not die away, or those of a sequence grow without bound."""


def magnitude(value: Value) -> Value:
    return max(map(abs, entries(value)))


def slope(shifted: Function, wary: bool) -> Value:
    """The derivative at 0, by a central difference. If `wary`, a kink makes it undefined."""
    step = epsilon(0.5)
    with precision(current_bits() * 3 // 2 + 32):
        ahead, behind = shifted(step), shifted(-step)
        result = (ahead - behind) / (2 * step)
        if wary:
            bend = magnitude(ahead + behind - 2 * shifted(0 * step)) / step
            if bend > gmpy2.sqrt(step) * (1 + magnitude(result)):
                raise Undefined("not differentiable")
        return result


def series(terms: Iterable[Value], tolerance: Value = ROUGH) -> Value:
    """Σ of terms that die away."""
    total: Value = mpfr(0)
    size, quiet, term = 0, 0, 0
    for term in islice(terms, 3000 if tolerance <= ROUGH else 400):
        total, size = total + term, size + magnitude(term)
        quiet = quiet + 1 if magnitude(term) < size * tolerance**2 else 0
        if quiet == (8 if tolerance > ROUGH else 24):
            return total
    raise Diverges() if magnitude(term) * 1000 > size else Undefined("the series converges too slowly")


def limit(term: Function) -> Value:
    """The value that far terms share. Where those cost too much, nearer ones are tried."""
    for places in ((2**56, 3**41, 7**25 + 3), (2**23, 3**15, 7**9 + 3), (300, 501, 802), (40, 51, 62)):
        try:
            *earlier, last = (term(place) * mpfr(1) for place in places)
        except (TooMuchWork, gmpy2.UnderflowResultError, gmpy2.OverflowResultError):
            continue
        if all(magnitude(value - last) <= ROUGH * (1 + magnitude(last)) for value in earlier):
            return last
        if magnitude(last) > 1000 * (1 + magnitude(earlier[0])):
            raise Diverges()
        break
    raise Undefined("the limit is reached slowly or not at all")


@cache
def _nodes(level: int, ends: int, reach: float = 4.5) -> list[tuple[Value, Value]]:
    """The places and weights that halving the step adds to the double-exponential rule.

    By the number of finite `ends`, the rule is for ℝ, for (0, ∞) or for (0, 1).
    """
    last = int(reach * 2**level)
    nodes = []
    with precision():
        for count in range(-last, last + 1):
            if level == 0 or count % 2:
                t = mpfr(count) / 2**level
                u, du = gmpy2.sinh(t), gmpy2.cosh(t)
                if ends == 0:
                    nodes.append((gmpy2.sinh(u), gmpy2.cosh(u) * du))
                elif ends == 1:
                    nodes.append((gmpy2.exp(2 * u), 2 * gmpy2.exp(2 * u) * du))
                else:
                    place = 1 / (1 + gmpy2.exp(-2 * u))
                    nodes.append((place, 2 * place * (1 - place) * du))
    return nodes


def _pieces(low: Value, high: Value, breaks: Iterable[Value]) -> Iterator[tuple[Value, Value, int]]:
    """Each smooth stretch, as an origin, a scale and its number of finite ends."""
    for start, stop in pairwise([low, *sorted({place for place in breaks if low < place < high}), high]):
        if start == -INFINITE:
            yield (0, 1, 0) if stop == INFINITE else (stop, -1, 1)
        else:
            yield (start, 1, 1) if stop == INFINITE else (start, stop - start, 2)


def integral(function: Function, low: Value, high: Value, breaks: Sequence[Value], tolerance: Value) -> Value:
    """∫ of a function that is smooth between the breaks."""
    pieces = list(_pieces(low, high, breaks))
    total: Value = 0
    size, previous, reach = 0, None, 4.5 if tolerance <= ROUGH else 3.5
    for level in range(8):
        for origin, scale, ends in pieces:
            terms = [
                _term(function, origin + scale * x, abs(scale) * w) for x, w in _nodes(level, ends, reach)
            ]
            total, size = sum(terms, total), size + sum(map(magnitude, terms))
            edge = max(magnitude(terms[0]), magnitude(terms[-1]))
            if level == 1 and edge > tolerance * size:
                raise Diverges() if 5 * edge > size else Undefined("the integral converges too slowly")
        estimate = total / mpq(2**level)
        if level > 1 + (tolerance <= ROUGH) and magnitude(estimate - previous) < tolerance * size / 2**level:
            return estimate
        previous = estimate
    raise Undefined("the integrand is not smooth enough")


def _term(function: Function, place: Value, weight: Value) -> Value:
    """Far out in a tail, an exponential passes the range of floats."""
    try:
        return function(place) * weight
    except (gmpy2.UnderflowResultError, gmpy2.OverflowResultError):
        return 0


def gaussian_integral(function: Callable[[Sequence[Value]], Value], dimension: int) -> Value:
    """∫ over ℝⁿ in closed form, if the function's log is a quadratic c + gᵀx − ½xᵀHx. Otherwise None."""

    def height(*axes: int) -> Value:
        return gmpy2.log(function([axes.count(axis) for axis in range(dimension)]))

    axes = range(dimension)
    try:
        c, ones = height(), list(map(height, axes))
        h = from_rows([[ones[a] + ones[b] - height(a, b) - c for b in axes] for a in axes])
        g = Matrix([ones[a] - c + h.rows()[a][a] / 2 for a in axes], dimension)
        for place in (mpq(-7, 3), mpq(11, 2)):
            x = Matrix([place + mpq(axis, 5) for axis in axes], dimension)
            if abs(gmpy2.log(function(x.entries)) - c - transpose(x) * (g - h * x / 2)) > ROUGH:
                return None
    except ArithmeticError:
        return None
    if not is_positive_definite(h - ROUGH * diagonal([1] * dimension)):
        raise Diverges
    top = c + transpose(g) * inverse(h) * g / 2
    return gmpy2.exp(top) * gmpy2.sqrt((2 * gmpy2.const_pi()) ** dimension / determinant(h))


def peak(function: Function, low: Value, high: Value) -> Value:
    """Where a function with one hump between its bounds is greatest."""
    origin, scale, ends = next(_pieces(low, high, ()))
    places = sorted(origin + scale * x for level in (0, 1, 2) for x, _ in _nodes(level, ends))[6:-6]
    heights = list(map(function, places))
    top = heights.index(max(heights))
    rising, falling = pairwise(heights[: top + 1]), pairwise(heights[top:])
    if not 0 < top < len(places) - 1 or any(a >= b for a, b in rising) or any(a <= b for a, b in falling):
        raise Undefined("no single maximum inside the range")
    left, right = places[top - 1], places[top + 1]
    for _ in range(70):
        middle, nudge = (left + right) / 2, (right - left) / 1024
        before, after = function(middle - nudge), function(middle + nudge)
        if before == after and function(middle) == before:
            raise Undefined("the maximum is flat")
        left, right = (middle - nudge, right) if before < after else (left, middle + nudge)
    return middle
