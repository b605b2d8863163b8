"""Interval arithmetic over the rationals, exact about open ends."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from math import inf

End = int | Fraction | float  # a float only for ±inf


@dataclass(slots=True)  # never changed, though not frozen, which would double the cost of making one
class Interval:
    low: End = -inf
    high: End = inf
    low_open: bool = False
    high_open: bool = False
    punctured: bool = False  # zero is left out

    @property
    def nonzero(self) -> bool:
        return self.punctured or self.positive or self.negative

    @property
    def positive(self) -> bool:
        return self.low > 0 or (self.low == 0 and (self.low_open or self.punctured))

    @property
    def negative(self) -> bool:
        return self.high < 0 or (self.high == 0 and (self.high_open or self.punctured))

    @property
    def signed(self) -> bool:
        return self.low >= 0 or self.high <= 0

    def within(self, other: Interval) -> bool:
        mine = self & REAL
        return mine & other == mine

    def __and__(self, other: Interval) -> Interval:
        low, low_open = max((self.low, self.low_open), (other.low, other.low_open))
        high, high_closed = min((self.high, not self.high_open), (other.high, not other.high_open))
        nonzero = self.nonzero or other.nonzero
        low_open = (low_open and low != -inf) or (nonzero and low == 0)
        high_open = (not high_closed and high != inf) or (nonzero and high == 0)
        return Interval(low, high, low_open, high_open, nonzero)

    def __neg__(self) -> Interval:
        return Interval(-self.high, -self.low, self.high_open, self.low_open, self.punctured)

    def __add__(self, other: Interval) -> Interval:
        return Interval(
            -inf if -inf in (self.low, other.low) else self.low + other.low,
            inf if inf in (self.high, other.high) else self.high + other.high,
            self.low_open or other.low_open,
            self.high_open or other.high_open,
        )

    def __mul__(self, other: Interval) -> Interval:
        if self.low == self.high and self.low in (1, -1):
            return other if self.low == 1 else -other
        corners = [_corner(*a, *b) for a in self._ends() for b in other._ends()]
        low, low_open = min(corners)
        high, high_closed = max((value, not is_open) for value, is_open in corners)
        return Interval(low, high, low_open, not high_closed, self.nonzero and other.nonzero)

    def __abs__(self) -> Interval:
        if self.signed:
            return self if self.low >= 0 else -self
        high, high_closed = max((self.high, not self.high_open), (-self.low, not self.low_open))
        return Interval(0, high, self.punctured, not high_closed)

    def __pow__(self, exponent: int | Fraction) -> Interval:
        if exponent < 0:
            return (self**-exponent).reciprocal()
        if exponent.denominator != 1 or exponent > 64:
            return REAL if exponent.denominator == 1 and self.low < 0 else abs(self)._about_one()
        base, n = abs(self) if exponent % 2 == 0 else self, int(exponent)
        return Interval(base.low**n, base.high**n, base.low_open, base.high_open, base.punctured)

    def reciprocal(self) -> Interval:
        """With 1/0 = 0, as in the normal form."""
        if self.positive:
            low = 0 if self.high == inf else 1 / Fraction(self.high)
            high = inf if self.low == 0 else 1 / Fraction(self.low)
            return Interval(low, high, self.high_open or low == 0, self.low_open)
        if self.negative:
            return -(-self).reciprocal()
        return Interval(0 if self.low >= 0 else -inf, 0 if self.high <= 0 else inf, punctured=self.punctured)

    def _about_one(self) -> Interval:
        """What every positive power of a non-negative number keeps: its side of 0 and of 1."""
        above = self + point(-1)
        low, low_open = (1, above.positive) if self.low >= 1 else (0, self.positive)
        return Interval(low, 1 if self.high <= 1 else inf, low_open, above.negative)

    def _ends(self) -> tuple[tuple[End, bool], ...]:
        return (self.low, self.low_open), (self.high, self.high_open)


def _corner(a: End, a_open: bool, b: End, b_open: bool) -> tuple[End, bool]:
    """The product of two ends, and whether it is only approached."""
    if a == 0 or b == 0:
        return 0, not ((a == 0 and not a_open) or (b == 0 and not b_open))
    if isinstance(a, float) or isinstance(b, float):
        return (inf if (a > 0) == (b > 0) else -inf), True
    return a * b, a_open or b_open


def point(value: int | Fraction) -> Interval:
    return Interval(value, value)


REAL = Interval()
NONZERO = Interval(punctured=True)
NONNEGATIVE = Interval(0)
POSITIVE = Interval(0, low_open=True)
UNIT = Interval(0, 1)
