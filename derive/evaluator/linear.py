"""Exact roots of equations that are linear, or become so once their denominators are cleared."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from math import isqrt
from operator import sub

from gmpy2 import mpfr, mpq

from derive.evaluator.arithmetic import Value, epsilon
from derive.evaluator.matrices import Matrix, Rows, dot, solve
from derive.evaluator.newton import Residual, Vector, simplest

Clearing = Callable[[Vector, Vector], Vector]  # of the unknowns and the errors there
STEP = mpq(1, 32)


def linear_root(
    residual: Residual, start: Vector, square: Callable[[Vector], Matrix] | None
) -> Vector | None:
    """`square` makes a matrix of the unknowns, if they are the entries of a symmetric one."""
    points = [start, *([*start[:n], x + STEP * (x or 1), *start[n + 1 :]] for n, x in enumerate(start))]
    try:
        errors = list(map(residual, points))
    except ArithmeticError:
        return None
    for clear in _clearings(len(start), len(errors[0]), square):
        with suppress(ArithmeticError):
            root = _root_of_plane(points, list(map(clear, points, errors)))
            if all(
                error == 0 or (type(error) is mpfr and abs(error) < epsilon(0.8)) for error in residual(root)
            ):
                return root
    return None


def _clearings(
    unknowns: int, equations: int, square: Callable[[Vector], Matrix] | None
) -> Iterator[Clearing]:
    """The slope of a log-likelihood has x, x² or x(1 − x) below the line, or a matrix's inverse beside it."""
    yield lambda x, errors: errors
    if unknowns == 1:
        yield lambda x, errors: [x[0] * error for error in errors]
        yield lambda x, errors: [x[0] * x[0] * error for error in errors]
        yield lambda x, errors: [x[0] * (1 - x[0]) * error for error in errors]
    elif square and (side := isqrt(equations)) * (side + 1) == 2 * unknowns and side**2 == equations:
        yield lambda x, errors: (square(x) * Matrix(errors, side, side) * square(x)).entries
        yield lambda x, errors: (square(x) * Matrix(errors, side, side)).entries


def _root_of_plane(points: Sequence[Vector], errors: Rows) -> Vector:
    """By least squares, since equations may repeat. Each later point moves one unknown from the first."""
    changes = [list(map(sub, moved, errors[0])) for moved in errors[1:]]
    gram = [[dot(a, b) for b in changes] for a in changes]
    shares = solve(gram, [[dot(change, errors[0])] for change in changes])
    root = [
        x - share * (points[n + 1][n] - x)
        for n, (x, (share,)) in enumerate(zip(points[0], shares, strict=True))
    ]
    return list(map(_tidied, root))


def _tidied(value: Value) -> Value:
    return simplest(value, epsilon(0.72)) if type(value) is mpfr else value
