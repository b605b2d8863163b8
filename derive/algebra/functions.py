"""The gamma function and its relatives, and functions of which little is known."""

from __future__ import annotations

from math import ceil, factorial, floor

from derive.algebra import forms as f
from derive.algebra import indicators, powers, signs

KNOWN = ("gamma", "digamma", "trigamma", "binomial", "floor", "sin", "cos")
LONGEST_SHIFT = 12


def apply(name: str, *args: f.Poly) -> f.Poly:
    """A function of scalars, by its name in the syntax tree."""
    x = args[0]
    match name:
        case "exp":
            return powers.exp(x)
        case "sqrt":
            return powers.raised(x, f.ONE / 2)
        case "abs":
            return powers.magnitude(x)
        case "sign" if signs.bounds(x).nonzero:
            return powers.magnitude(x) * powers.power(x, -1)
        case "sign":
            return indicators.at_least(x) - indicators.at_least(-x)
        case "max" | "min":
            for other in args[1:]:
                x = (x + other + powers.magnitude(x - other) * (1 if name == "max" else -1)) / 2
            return x
        case "tanh":
            return (powers.exp(x * 2) - 1) * powers.power(powers.exp(x * 2) + 1, -1)
        case "ceil":
            return -apply("floor", -x)
        case "floor" if x.value is not None or signs.is_integer(x):
            return x if x.value is None else f.constant(floor(x.value))
        case "sin" | "cos" if not x:
            return f.constant(int(name == "cos"))
        case "factorial":
            return apply("gamma", x + 1)
        case "binomial" if all(signs.bounds(n + 1).positive for n in (x, args[1], x - args[1])):
            top, *bottom = (apply("factorial", n) for n in (x, args[1], x - args[1]))
            return top * powers.power(f.times(bottom), -1)
        case "gamma" | "digamma" | "trigamma":
            return _shifted(name, x)
    return f.lone(f.Atom(name, *args))


def _shifted(name: str, x: f.Poly) -> f.Poly:
    """Bring the constant in the argument into (0, 1], by Γ(x + 1) = x Γ(x) for x > 0."""
    if name == "gamma" and isinstance(n := x.value, int) and 0 < n <= 1000:
        return f.constant(factorial(n - 1))
    excess = ceil(x.terms.get((), 0)) - 1
    lower = x - 1 if excess > 0 else x
    if not excess or abs(excess) > LONGEST_SHIFT or not signs.bounds(lower).positive:
        return f.lone(f.Atom(name, x))
    direction = 1 if excess > 0 else -1
    neighbour = _shifted(name, x - direction)
    if name == "gamma":
        return neighbour * powers.power(lower, direction)
    gain = powers.power(lower, -1) if name == "digamma" else -powers.power(lower, -2)
    return neighbour + gain * direction
