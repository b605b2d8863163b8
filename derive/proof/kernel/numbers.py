"""The rule for inequalities between numbers such as ½ ln 5: enclose their difference in an interval."""

from functools import reduce
from operator import mul
from typing import Any

from derive.notation import syntax as s
from derive.notation.syntax import Expr, Relation
from derive.notation.trees import walk
from derive.proof.kernel.theorem import Theorem, conclude
from derive.proof.relations import ORDERS, minus

DIGITS = 50
LARGEST_EXPONENT = 10_000


def numerically(claim: Relation) -> Theorem | None:
    """The sides hold no letters, and an interval around their difference lies on the claimed side of zero."""
    difference = minus(claim.left, claim.right)
    if claim.sign not in ORDERS or any(
        isinstance(part, s.Symbol | s.Size | s.Index) for part in walk(difference)
    ):
        return None
    from mpmath.ctx_iv import MPIntervalContext

    arithmetic = MPIntervalContext()
    arithmetic.dps = DIGITS
    try:
        value = _enclosure(difference, arithmetic)
    except ArithmeticError:
        return None
    order = ">" if value.a > 0 else "<" if value.b < 0 else None
    return conclude(claim, "interval arithmetic") if order in ORDERS[claim.sign] else None


def _enclosure(expr: Expr, arithmetic: Any) -> Any:
    def of(part: Expr) -> Any:
        match part:
            case s.Number(value):
                return arithmetic.mpf(value.numerator) / value.denominator
            case s.Constant("e" | "pi" as name):
                return +getattr(arithmetic, name)
            case s.Shorthand(_, _, meaning):
                return of(meaning)
            case s.Add(terms):
                return sum(map(of, terms))
            case s.Neg(operand):
                return -of(operand)
            case s.Mul(factors):
                return reduce(mul, map(of, factors))
            case s.Div(numerator, denominator) if 0 not in (below := of(denominator)):
                return of(numerator) / below
            case s.Pow(base, exponent):
                return of(s.Call("exp", (s.Mul((exponent, s.Call("log", (base,)))),)))
            case s.Call("abs", (argument,)):
                return abs(of(argument))
            case s.Call("exp", (argument,)) if abs(inner := of(argument)).b < LARGEST_EXPONENT:
                return arithmetic.exp(inner)
            case s.Call("log" | "sqrt" as function, (argument,)) if (inner := of(argument)).a > 0:
                return getattr(arithmetic, function)(inner)
        raise ArithmeticError

    return of(expr)
