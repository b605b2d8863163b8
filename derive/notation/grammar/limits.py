"""Limits on what a formula may ask of those who work with it."""

import math

from derive.notation import syntax as s
from derive.notation.errors import NotationError
from derive.notation.syntax import Expr, Node
from derive.notation.trees import children

MAX_POWER = 10_000  # of a literal exponent, with those around it multiplied in, and of a factorial
MAX_HEIGHT = 100  # of a syntax tree
MAX_WORK = 20_000  # factors read in one pass over a formula


def check_power(base: Expr, exponent: Expr, offset: int) -> None:
    if _magnitude(exponent) * _degree(base) > MAX_POWER:
        cause = f"this power is above the limit of {MAX_POWER:,}."
        raise NotationError(offset, cause, "Use a letter for the exponent.")


def check_factorial(argument: Expr, offset: int) -> None:
    if _magnitude(argument) > MAX_POWER:
        raise NotationError(offset, f"this factorial is above the limit of {MAX_POWER:,}.", "Use a letter.")


def _magnitude(expr: Node) -> float:
    """A rough bound on the size of an expression, were each letter 1."""
    try:
        match expr:
            case s.Number(value):
                return float(abs(value))
            case s.Add(terms):
                return sum(map(_magnitude, terms))
            case s.Mul(factors):
                return math.prod(map(_magnitude, factors))
            case s.Neg(operand):
                return _magnitude(operand)
            case s.Div(numerator, denominator):
                return _magnitude(numerator) / (min(_magnitude(denominator), 1) or 1)
            case s.Pow(base, s.Number() | s.Pow() | s.Mul() | s.Add() | s.Call() as exponent):
                return float(_magnitude(base) ** _magnitude(exponent))
            case s.Call("factorial" | "gamma", (argument,)):
                return math.gamma(_magnitude(argument) + 1)
    except OverflowError:
        return math.inf
    return 1


def _degree(node: Node) -> float:
    if isinstance(node, s.Pow):
        return _degree(node.base) * max(_magnitude(node.exponent), 1)
    return 1 if isinstance(node, s.Symbol | s.Index) else max(map(_degree, children(node)), default=1)


def height(node: Node) -> int:
    levels, level = 0, [node]
    while level and levels <= MAX_HEIGHT:
        levels, level = levels + 1, [child for parent in level for child in children(parent)]
    return levels
