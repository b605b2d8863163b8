"""Numbers: exact rationals for as long as they last, and then floats of 57 digits or more.

A value is an `int`, an `mpq`, an `mpfr` or a `Matrix`. gmpy2 keeps one precision for each thread.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, cast

import gmpy2
from gmpy2 import mpfr, mpq

from derive.errors import TooMuchWork

Value = Any
BITS = 192
LONGEST = 512  # bits in a rational, past which a float takes its place
INFINITE = mpfr("inf")


class Undefined(ArithmeticError):
    """An expression has no value here, or none that can be trusted."""


class OutOfRange(Undefined):
    """An index has left its range."""


class Infeasible(Exception):
    """No values meet the facts at these sizes."""


class Meter:
    """Counts work, in operations on numbers."""

    __slots__ = ("limit", "used")

    def __init__(self, limit: int) -> None:
        self.limit, self.used = limit, 0

    def spend(self, work: int) -> None:
        """Work is paid for in advance, so what is refused costs nothing."""
        if self.used + work > self.limit:
            raise TooMuchWork("it is too large to evaluate")
        self.used += work

    def afford(self, work: int) -> None:
        """Refuse at the start what could not be finished."""
        self.spend(work)
        self.used -= work


def precision(bits: int = BITS) -> AbstractContextManager[object]:
    """Floats of this many bits. What has no finite value raises an ArithmeticError."""
    traps = {"trap_invalid": True, "trap_overflow": True, "trap_underflow": True, "trap_divzero": True}
    return cast(AbstractContextManager[object], gmpy2.context(precision=bits, **traps))


def current_bits() -> int:
    return int(gmpy2.get_context().precision)


def epsilon(share: float) -> Value:
    """The last place of a float that has this share of the current precision."""
    return gmpy2.exp2(-int(current_bits() * share))


def whole(value: Value) -> int:
    if type(value) is int:
        return value
    nearest = _snapped(value)
    if type(nearest) not in (int, mpq) or nearest.denominator != 1:
        raise Undefined("not a whole number")
    return int(nearest)


def bounded(value: Value) -> Value:
    """The same number, as a float if it has grown long."""
    return mpfr(value) if type(value) in (int, mpq) and _length(value) > LONGEST else value


def divide(numerator: Value, denominator: Value) -> Value:
    return numerator / (mpq(denominator) if type(denominator) is int else denominator)


def power(base: Value, exponent: Value) -> Value:
    if type(exponent) is mpq and exponent.denominator == 1:
        exponent = int(exponent)
    if type(exponent) is int:
        if type(base) is mpfr or (base not in (0, 1, -1) and _length(base) * abs(exponent) > LONGEST):
            return (_finite(base) + mpfr(0)) ** exponent
        if abs(exponent) > LONGEST:
            exponent = (2 + exponent % 2) * (1 if exponent > 0 else -1)
        return base**exponent if exponent >= 0 else divide(1, base**-exponent)
    if type(exponent) is mpq and exponent.denominator == 2:
        return power(square_root(base), int(exponent.numerator))
    if type(base) is not mpfr and (base == 1 or (base == 0 and exponent > 0)):
        return base
    return mpfr(_finite(base)) ** _finite(exponent)


def square_root(value: Value) -> Value:
    if type(value) is not mpfr and gmpy2.is_square(value.numerator) and gmpy2.is_square(value.denominator):
        return mpq(gmpy2.isqrt(value.numerator), gmpy2.isqrt(value.denominator))
    return gmpy2.sqrt(_finite(value))


def order(left: Value, right: Value) -> int:
    """The sign of left − right. Floats that differ only by rounding are equal."""
    if left == right:
        return 0
    difference = left - right
    if type(difference) is mpfr and gmpy2.is_finite(difference) and abs(difference) < epsilon(0.3):
        if abs(difference) <= abs(left) * epsilon(0.7):
            return 0
        if abs(difference) < epsilon(0.7):
            raise Undefined("too small to tell from rounding")
    return 1 if difference > 0 else -1


def _length(value: Value) -> int:
    return int(value.numerator.bit_length() + value.denominator.bit_length())


def _finite(value: Value) -> Value:
    if type(value) is mpfr and not gmpy2.is_finite(value):
        raise Undefined("infinite")
    return value


def _snapped(value: Value) -> Value:
    """A float that only rounding parts from a whole number is that number: ⌊log₂ 8⌋ = 3."""
    if type(value) is not mpfr:
        return value
    if abs(value) * epsilon(0.5) > 1:
        raise Undefined("too large to round")
    nearest = int(gmpy2.rint(value))
    return nearest if order(value, nearest) == 0 else value


def _transcendental(function: Callable[[Value], Value], argument: int, result: int) -> Callable[..., Value]:
    """Such a function is rational at just one rational argument."""
    return lambda value: result if value == argument and type(value) is not mpfr else function(_finite(value))


def _logarithm(value: Value) -> Value:
    """log 0 is −∞, which a product may yet multiply by 0."""
    return -INFINITE if value == 0 else gmpy2.log(value)


def _periodic(function: Callable[[Value], Value]) -> Callable[[Value], Value]:
    def call(value: Value) -> Value:
        if abs(value) > 2**64:
            raise Undefined("too large an angle")
        return function(value)

    return call


def _gamma(value: Value) -> Value:
    if type(value) is not mpfr and value.denominator == 1 and 0 < value < 200:
        return int(gmpy2.fac(int(value) - 1))
    return gmpy2.gamma(_finite(value))


def _binomial(top: Value, bottom: Value) -> Value:
    if type(top) is type(bottom) is int and abs(bottom) < LONGEST and _length(top) < 64:
        return int(gmpy2.comb(top, bottom)) if bottom >= 0 else 0
    return divide(_gamma(top + 1), _gamma(bottom + 1) * _gamma(top - bottom + 1))


def _trigamma(value: Value) -> Value:
    step = abs(_finite(value)) * epsilon(0.5)
    with precision(current_bits() * 3 // 2):
        return (gmpy2.digamma(value + step) - gmpy2.digamma(value - step)) / (2 * step)


def _floor(value: Value) -> int:
    numerator, denominator = _snapped(value).as_integer_ratio()
    return int(numerator // denominator)


FUNCTIONS: dict[str, Callable[..., Value]] = {
    "exp": _transcendental(gmpy2.exp, 0, 1),
    "log": _transcendental(_logarithm, 1, 0),
    "sin": _transcendental(_periodic(gmpy2.sin), 0, 0),
    "cos": _transcendental(_periodic(gmpy2.cos), 0, 1),
    "tanh": _transcendental(gmpy2.tanh, 0, 0),
    "sqrt": square_root,
    "abs": abs,
    "sign": lambda value: order(value, 0),
    "floor": _floor,
    "ceil": lambda value: -_floor(-value),
    "max": lambda *values: max(values),
    "min": lambda *values: min(values),
    "factorial": lambda value: _gamma(value + 1),
    "binomial": _binomial,
    "gamma": _gamma,
    "digamma": lambda value: gmpy2.digamma(_finite(value)),
    "trigamma": _trigamma,
}
