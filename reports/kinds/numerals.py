"""Numbers as a sheet writes them, in LaTeX."""

import math
from collections.abc import Iterable
from fractions import Fraction

from derive.display import array_latex

Real = float | Fraction
_LARGEST_DENOMINATOR = 999


def literal(value: float) -> str:
    """A number of the problem's data, with all its digits."""
    return array_latex(value, 15)


def decimal(value: Real, places: int = 4) -> str:
    return r"\infty" if math.isinf(value) else f"{float(value):z.{places}f}"


def significant(value: Real, digits: int = 4) -> str:
    return array_latex(float(value), digits)


def fraction(value: Real) -> str:
    """Exact, as long as that is easy to read."""
    exact = isinstance(value, Fraction) and value.denominator <= _LARGEST_DENOMINATOR
    return str(value) if exact else decimal(value)


def point(coordinates: Iterable[float]) -> str:
    entries = list(map(literal, coordinates))
    return entries[0] if len(entries) == 1 else f"({', '.join(entries)})"


def braced(members: Iterable[int]) -> str:
    return r"\{" + ", ".join(map(str, members)) + r"\}"
