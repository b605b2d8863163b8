"""One row of a table of numeric checks."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation

import numpy as np
from numpy.typing import ArrayLike

from derive.errors import InputError
from numeric.arrays import Real


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    difference: float  # the largest gap, or violation, that was seen
    detail: str  # what it was tried on


def within(name: str, gaps: Iterable[ArrayLike], detail: str, tolerance: float = 1e-9) -> Check:
    """Passes if no gap is above the tolerance. For a ≤ b the gap is a − b. NaN fails."""
    largest = float(np.max([np.max(gap, initial=0) for gap in gaps]))
    return Check(name, largest <= tolerance, largest, detail)


def check_reported(name: str, reported: str, computed: Real) -> Check:
    """Whether a figure as printed, such as "0.822", is the computed value to the digits that it shows."""
    try:
        figure = Decimal(reported)
        decimals = -int(figure.as_tuple().exponent)
    except (InvalidOperation, ValueError):
        raise InputError(f"{name}: {reported!r} is not a number.") from None
    gap = abs(float(figure) - float(computed))
    detail = f"reported {reported}, computed {float(computed):.{max(decimals, 0)}f}"
    return Check(name, gap <= 0.5000001 * 10.0**-decimals, gap, detail)
