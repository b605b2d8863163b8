"""The log of a density, taken apart so that the density itself, which may overflow, is never computed."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce
from typing import TYPE_CHECKING

from derive.notation import syntax as s
from derive.notation.shapes import SCALAR, shape_of
from derive.notation.syntax import Expr
from derive.notation.trees import definition_of, walk
from numeric.compiler.tensors import Tensor, add, apply, constant, power, product

if TYPE_CHECKING:
    from numeric.compiler.lowering import Scope


def logarithm(scope: Scope, expr: Expr) -> Tensor:
    """log expr, for an expression that is not negative."""

    def log(part: Expr) -> Tensor:
        return logarithm(scope, part)

    match expr:
        case s.ONE:
            return constant(0)
        case s.E:
            return constant(1)
        case s.Shorthand(_, _, meaning):
            return log(meaning)
        case s.Symbol() if (definition := definition_of(expr)) is not None:
            return log(definition)
        case s.Symbol(declared, indices):  # the log of the whole table, which is then looked up
            whole = s.Symbol(declared)
            return scope.pick(declared.axes, indices, (), lambda axes: apply("log", scope.lower(whole, axes)))
        case s.Mul() | s.Div() | s.Neg() if len(list(_factors(expr, 1))) > 1:
            return _of_product(scope, expr)
        case s.Pow(base, exponent) if _is_even(exponent) and not _is_nonnegative(base):
            return scope.lower(exponent) * apply("log", apply("abs", scope.lower(base)))
        case s.Pow(base, exponent):
            return scope.lower(exponent) * log(base)
        case s.BigOp("prod", _, body):
            return scope.total(expr, lambda inner: logarithm(inner, body))
        case s.Cases():
            return scope.choose(expr, log)
        case s.Call(function, arguments) if (known := _of_call(scope, function, arguments)) is not None:
            return known
        case s.Add(terms) if all(map(_is_nonnegative, terms)) and any(map(_may_overflow, terms)):
            return reduce(lambda a, b: apply("logaddexp", a, b), map(log, terms))
        case s.Add(terms) if s.ONE in terms:
            return apply("log1p", scope.lower(expr) - 1)
    return apply("log", scope.lower(expr))


def _of_call(scope: Scope, function: s.Function, arguments: tuple[Expr, ...]) -> Tensor | None:
    first = arguments[0]
    match function:
        case "exp":
            return scope.lower(first)
        case "sqrt":
            return logarithm(scope, first) * 0.5
        case "gamma":
            return apply("loggamma", scope.lower(first))
        case "factorial":
            return apply("loggamma", scope.lower(first) + 1)
        case "binomial":
            n, m = map(scope.lower, arguments)
            return apply("loggamma", n + 1) - apply("loggamma", m + 1) - apply("loggamma", n - m + 1)
        case "det" if shape_of(first) != SCALAR:
            return scope.of_matrix("logdet", first)
    return None


def _of_product(scope: Scope, expr: Expr) -> Tensor:
    """A sum of logs. Factors that may be negative stay together, since only their product is not."""
    factors = list(_factors(expr, 1))
    supports = [x for x, _ in factors if isinstance(x, s.Indicator)]
    factors = [(x, exponent) for x, exponent in factors if x not in supports]
    doubtful = [(factor, exponent) for factor, exponent in factors if not _is_nonnegative(factor)]
    if len(doubtful) == 1:
        doubtful = []
    logs = [logarithm(scope, x) * exponent for x, exponent in factors if (x, exponent) not in doubtful]
    if doubtful:
        logs.append(apply("log", product(*(power(scope.lower(x), constant(n)) for x, n in doubtful))))
    inside = product(*map(scope.lower, supports))  # outside, the other factors need not even have a value
    return inside * add(*logs) + apply("log", inside) if supports else add(*logs)


def _factors(expr: Expr, exponent: int) -> Iterator[tuple[Expr, int]]:
    match expr:
        case s.Mul(factors) if all(shape_of(factor) == SCALAR for factor in factors):
            for factor in factors:
                yield from _factors(factor, exponent)
        case s.Div(numerator, denominator):
            yield from _factors(numerator, exponent)
            yield from _factors(denominator, -exponent)
        case s.Neg(operand):
            yield s.number(-1), 1
            yield from _factors(operand, exponent)
        case _:
            yield expr, exponent


def _is_even(expr: Expr) -> bool:
    value = expr.operand if isinstance(expr, s.Neg) else expr
    return isinstance(value, s.Number) and value.value % 2 == 0


def _is_nonnegative(expr: Expr) -> bool:
    """Whether the form of a factor shows that it is not negative, where the density has a value."""
    match expr:
        case s.Number(value):
            return value >= 0
        case s.Constant() | s.Size() | s.Indicator() | s.Shorthand():
            return True
        case s.Symbol(declared):
            return declared.domain.low is not None and _is_nonnegative(declared.domain.low)
        case s.Add((bound, s.Neg(s.Symbol(declared)))):
            return declared.domain.high == bound
        case s.Add(parts) | s.Mul(parts):
            return all(map(_is_nonnegative, parts))
        case s.Div(numerator, denominator):
            return _is_nonnegative(numerator) and _is_nonnegative(denominator)
        case s.Pow(base, s.Number(value) | s.Neg(s.Number(value))) if value % 2 == 1:
            return _is_nonnegative(base)
        case s.Pow() | s.BigOp("prod"):
            return True
        case s.BigOp(_, _, body):
            return _is_nonnegative(body)
        case s.Call(function):
            return function in ("exp", "sqrt", "abs", "norm", "det", "gamma", "factorial", "binomial")
    return False


def _may_overflow(expr: Expr) -> bool:
    return any(
        (isinstance(node, s.Pow) and not isinstance(node.exponent, s.Number | s.Neg))
        or (isinstance(node, s.Pow) and node.base == s.E)
        or (isinstance(node, s.Call) and node.function in ("exp", "gamma", "factorial", "binomial"))
        or (isinstance(node, s.BigOp) and node.operator == "prod")
        for node in walk(expr)
    )
