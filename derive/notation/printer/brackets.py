"""Where printed mathematics needs brackets, a dot or a size, if it is to read back as it is meant."""

import re
from collections.abc import Iterable

from derive.notation import syntax as s
from derive.notation.printer.symbols import symbol_latex
from derive.notation.shapes import SCALAR, Shape, ShapeError, shape_of
from derive.notation.syntax import Expr
from derive.notation.trees import free_indices


def shape_or_none(expr: Expr) -> Shape | None:
    try:
        return shape_of(expr)
    except ShapeError:
        return None


def has_size(expr: Expr) -> bool:
    """Whether a reader can tell its shape with no size written on any I."""
    match expr:
        case s.Identity() | s.Ones() | s.Number():
            return False
        case s.Add(parts) | s.Mul(parts):
            return any(map(has_size, parts))
        case s.Neg(inner) | s.Transpose(inner) | s.Pow(inner) | s.Div(inner):
            return has_size(inner)
    return shape_or_none(expr) not in (SCALAR, None)


def is_simple(expr: Expr) -> bool:
    """One letter with its scripts, or a number written in digits."""
    if isinstance(expr, s.Number):
        return expr.value >= 0 and bool(expr.decimals or expr.value.denominator == 1)
    return isinstance(expr, s.Symbol | s.Size | s.Index | s.Constant)


def _written(expr: Expr) -> str:
    """A symbol as it is printed, but for its indices."""
    return symbol_latex(expr.declaration, ["i"] * len(expr.indices)) if isinstance(expr, s.Symbol) else ""


def is_loose(expr: Expr) -> bool:
    """Whether it needs brackets as a factor, or after a minus sign."""
    match expr:
        case s.Add((only,)) | s.Mul((only,)):
            return is_loose(only)
        case s.Mul(factors):
            return has_minus(flat_factors(factors)[0])
    return isinstance(expr, s.Add | s.ArgMax) or has_minus(expr)


def has_minus(expr: Expr) -> bool:
    return isinstance(expr, s.Neg) or (isinstance(expr, s.Number) and expr.value < 0)


def is_bare_argument(expr: Expr) -> bool:
    match expr:
        case s.Call("det", (argument,)):
            return is_simple(argument)
        case s.Call(function):
            return function in ("gamma", "binomial", "abs") or (
                function == "factorial"
                and is_bare_argument(expr.arguments[0])
                and is_simple(expr.arguments[0])
            )
        case s.Pow(base):
            return is_simple(base) and not re.search(r"[(^]", _written(base))
        case s.BigOp(operator):
            return operator in ("sum", "prod")
    return (is_simple(expr) and not _written(expr).startswith("(")) or isinstance(
        expr, s.Div | s.Opaque | s.Shorthand
    )


def open_binders(expr: Expr) -> list[Expr]:
    """The operators at the right end of the printed expression that would take in more."""
    match expr:
        case s.BigOp(body=body) | s.Limit(body=body):
            return [expr] + ([] if needs_brackets_as_body(expr) else open_binders(body))
        case s.Integral(variable, body) if variable.domain.integer:
            return [expr] + ([] if is_loose(body) else open_binders(body))
        case s.Derivative(body) if not isinstance(body, s.Symbol):
            return [expr] + ([] if is_loose(body) or not is_bare_operand(body) else open_binders(body))
        case s.ArgMax():
            return [expr]
        case s.Call("log", (argument,)) if is_bare_argument(argument):
            return [expr, *open_binders(argument)]
        case s.Neg(last) | s.Mul((*_, last)) if not is_loose(last):
            return open_binders(last)
        case s.Add((only,)):
            return open_binders(only)
    return []


def captures(binder: Expr, later: set[str]) -> bool:
    if isinstance(binder, s.BigOp | s.Limit):
        return binder.index.name.rstrip("'") in later
    return isinstance(binder, s.ArgMax) or (isinstance(binder, s.Integral) and binder.variable.name in later)


def flat_factors(factors: tuple[Expr, ...]) -> list[Expr]:
    """Without brackets around inner products, but for a scalar made of vectors that has company."""
    flat: list[Expr] = []
    for place, factor in enumerate(factors):
        is_alone = place == len(factors) - 1 <= 1 and not _arrays(factors)
        if isinstance(factor, s.Mul) and (
            is_alone or shape_or_none(factor) != SCALAR or not _arrays(factor.factors)
        ):
            flat += flat_factors(factor.factors)
        else:
            flat.append(factor)
    return flat or [s.ONE]


def _arrays(factors: Iterable[Expr]) -> list[Expr]:
    return [factor for factor in factors if shape_or_none(factor) != SCALAR]


def shows_sizes(factors: list[Expr], sized: bool) -> bool:
    """Whether an I or a vector of ones among the factors gets its size from the rest."""
    arrays = _arrays(factors)
    if len(arrays) != 2:
        return sized and len(arrays) == 1
    return any(map(has_size, arrays)) and bool((shape_or_none(arrays[0]) or SCALAR).columns)


def needs_dot(previous: Expr, piece: str) -> bool:
    """Whether two factors side by side would read as one number, or as a name and its argument."""
    opener = piece.removeprefix(r"\left")[0]
    match previous:
        case s.Number() if piece.startswith(r"\frac"):
            return True
        case s.ONE | s.Identity() | s.Ones() if opener == "[":
            return True
        case s.Symbol(declared, ()) if opener == "(":
            return declared.definition is not None and not declared.axes
    return piece[0].isdigit()


def needs_brackets_as_body(binder: s.BigOp | s.Limit) -> bool:
    body = binder.body
    if isinstance(binder, s.BigOp) and binder.operator == "prod" and isinstance(body, s.Mul):
        return is_loose(body) or binder.index.name not in free_indices(flat_factors(body.factors)[-1])
    return is_loose(body)


def is_bare_operand(body: Expr) -> bool:
    return not isinstance(body, s.Mul | s.Div) and not is_loose(body)
