"""Numbers as a sheet writes them, in LaTeX."""

import math
import re
from collections.abc import Iterable
from fractions import Fraction

Real = float | Fraction
_LARGEST_DENOMINATOR = 999


def literal(value: float) -> str:
    """A number of the problem's data, with all its digits."""
    return _power_of_ten(f"{value:.15g}")


def decimal(value: Real, places: int = 4) -> str:
    return r"\infty" if math.isinf(value) else f"{float(value):z.{places}f}"


def significant(value: Real, digits: int = 4) -> str:
    return _power_of_ten(f"{float(value):z.{digits}g}")


def fraction(value: Real) -> str:
    """Exact, as long as that is easy to read."""
    exact = isinstance(value, Fraction) and value.denominator <= _LARGEST_DENOMINATOR
    return str(value) if exact else decimal(value)


def point(coordinates: Iterable[float]) -> str:
    entries = list(map(literal, coordinates))
    return entries[0] if len(entries) == 1 else f"({', '.join(entries)})"


def braced(members: Iterable[int]) -> str:
    return r"\{" + ", ".join(map(str, members)) + r"\}"


def _power_of_ten(numeral: str) -> str:
    return re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", numeral).removeprefix(r"1 \times ")
