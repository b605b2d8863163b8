"""Random values in a declared set. Each is a function of a hash, so the order of asking does not matter."""

from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import NamedTuple

from gmpy2 import mpq

from derive.evaluator.arithmetic import FUNCTIONS, Undefined, Value
from derive.notation.syntax import Domain

Draw = Callable[[int], Value]  # of a random whole number, whose last bit gives the sign


class Style(IntEnum):
    PLAIN = 0  # moderate values with nothing special about them
    SIMPLE = 1  # values that a person can check by hand
    EDGE = 2  # closed ends, zeros and ties
    WIDE = 3  # very large and very small values too
    UNIT = 4  # between 0 and 1 where allowed, where most formulas are defined
    HUGE = 5


class Pool(NamedTuple):
    shares: Sequence[Value]  # of the way across an interval
    distances: Sequence[Value]  # from its only end, or from 0
    counts: Sequence[int]  # the same, in whole numbers


_SHARES = [mpq(n, 256) for n in range(15, 243, 2)]
_SLIVERS = [mpq(digit, 10**place) for place in (2, 3, 6) for digit in (1, 3, 7)]
_LARGE = [digit * 10**place for place in (1, 2, 3) for digit in (1, 2, 5)] + [10**6]
_POOLS = {
    Style.PLAIN: Pool(_SHARES, [mpq(n, 64) for n in range(15, 193, 2)], range(7)),
    Style.SIMPLE: Pool([mpq(1, 2), mpq(1, 4), mpq(3, 4), mpq(1, 5), mpq(1, 10)], [1, 2, 3, 4, 1], range(4)),
    Style.EDGE: Pool([0, 1, 0, 1, mpq(1, 2), mpq(1, 4)], [0, 0, 1, 1, 2, mpq(1, 2)], [0, 0, 1, 2]),
    Style.WIDE: Pool(
        _SLIVERS + [1 - sliver for sliver in _SLIVERS] + _SHARES[::8],
        _SLIVERS + _LARGE + [mpq(n, 8) for n in range(1, 80, 6)],
        [0, 1, 2, 3, 5, 8, 12, 17, 30, 60, 101, 1000],
    ),
    Style.UNIT: Pool(_SHARES, _SHARES, range(1, 5)),
    Style.HUGE: Pool([1 - sliver for sliver in _SLIVERS], _LARGE[-4:], _LARGE[3:7]),
}


class Interval(NamedTuple):
    """A declared set, with its bounds worked out. None is no bound."""

    low: Value
    high: Value
    domain: Domain

    def admits(self, value: Value) -> bool:
        low, high, domain = self
        if low is not None and (value <= low if domain.low_open else value < low):
            return False
        if high is not None and (value >= high if domain.high_open else value > high):
            return False
        return value in self.members() if domain.values else not domain.integer or value % 1 == 0

    @property
    def discrete(self) -> bool:
        return self.domain.integer or bool(self.domain.values)

    def whole_ends(self) -> tuple[Value, Value]:
        low, high, domain = self
        floor, ceil = FUNCTIONS["floor"], FUNCTIONS["ceil"]
        first = None if low is None else floor(low) + 1 if domain.low_open else ceil(low)
        last = None if high is None else ceil(high) - 1 if domain.high_open else floor(high)
        return first, last

    def members(self) -> Sequence[Value]:
        """All of a finite set, and nothing of any other."""
        if self.domain.values:
            return [int(v) if v.denominator == 1 else mpq(v) for v in self.domain.values]
        if not self.discrete or self.low is None or self.high is None:
            return ()
        first, last = self.whole_ends()
        return range(first, last + 1)

    def draw(self, style: Style) -> Draw:
        pool = _POOLS[style]
        low, high = self.whole_ends() if self.discrete else (self.low, self.high)
        if members := self.members():
            return lambda noise: members[noise % len(members)]
        if low is None or high is None:
            return self._unbounded(low, high, pool.counts if self.discrete else pool.distances, style)
        if low > high or (low == high and not self.admits(low)):
            raise Undefined("the declared set is empty")
        shares = pool.shares
        if style is Style.EDGE:
            shares = [share for share in shares if self.admits(low + (high - low) * share)]
        width, count = high - low, len(shares)
        if (low, high) == (0, 1):
            return lambda noise: shares[noise % count]
        return lambda noise: low + width * shares[noise % count]

    def _unbounded(self, low: Value, high: Value, distances: Sequence[Value], style: Style) -> Draw:
        if style is Style.EDGE and not self.discrete and not self.admits(low or high or 0):
            distances = [distance for distance in distances if distance]
        count = len(distances)
        if high is not None:
            return lambda noise: high - distances[noise % count]
        if low:
            return lambda noise: low + distances[noise % count]
        if low == 0 or style is Style.UNIT:
            return lambda noise: distances[noise % count]
        return lambda noise: (
            -distances[(noise >> 1) % count] if noise & 1 else distances[(noise >> 1) % count]
        )


def smooth_positive(salt: int, arguments: Sequence[Value]) -> Value:
    """One arbitrary positive function for each salt, which is smooth and has no symmetry."""

    def form(part: int) -> Value:
        terms = enumerate((1, *arguments))
        return sum(_SHARES[hash((salt, part, place)) % len(_SHARES)] * value for place, value in terms)

    return (1 + (form(0) - 1) ** 2) / (2 + form(1) ** 2 + form(2) ** 4 / 8)
