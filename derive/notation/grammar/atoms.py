"""The operands of an expression: numbers, names, brackets, fractions and roots."""

from __future__ import annotations

from fractions import Fraction
from typing import TYPE_CHECKING

from derive.notation import syntax as s
from derive.notation.applications import read_application
from derive.notation.grammar import limits
from derive.notation.grammar.binders import read_binder
from derive.notation.grammar.derivatives import is_differential, read_gradient, read_quotient
from derive.notation.grammar.environments import read_environment
from derive.notation.grammar.functions import read_function
from derive.notation.grammar.symbols import read_letter
from derive.notation.shapes import SCALAR
from derive.notation.syntax import Expr
from derive.notation.tokens import (
    Cursor,
    Token,
    has_sign,
    is_group,
    split,
    unexpected,
    unwrap,
)

if TYPE_CHECKING:
    from derive.notation.grammar.reader import Reader

_ENCLOSING: dict[str, s.Function] = {r"\lVert": "norm", r"\lfloor": "floor", r"\lceil": "ceil"}


def read_atom(reader: Reader, cursor: Cursor) -> Expr:
    while _is_braced_symbol(cursor.peek()):
        cursor.open_group()
    token = cursor.peek()
    if token.kind == "operator" or _is_sum_sign(reader, token, cursor.peek(1), cursor.peek(2)):
        return (read_gradient if token.text == r"\nabla" else read_binder)(reader, cursor)
    if token.kind == "letter" or token.text == "1":
        applied = read_application(reader, cursor)
        if applied is not None or token.kind == "letter":
            return applied or read_letter(reader, cursor)
    if token.kind == "function":
        return read_function(reader, cursor)
    if token.text == r"\partial":
        return read_gradient(reader, cursor)
    cursor.take()
    match token.kind, token.text:
        case "number", digits:
            return s.Number(Fraction(digits), len(digits.partition(".")[2]) or None)
        case "group", _:
            return _group(reader, token)
        case "environment", _:
            return read_environment(reader, token)
        case _, r"\frac":
            top, bottom = cursor.take(), cursor.take()
            if is_differential(reader, top.inner, bottom.inner):
                return read_quotient(reader, cursor, top.inner, bottom.inner)
            return s.Div(reader.inside(top), reader.inside(bottom))
        case _, r"\binom":
            arguments = reader.inside(cursor.take()), reader.inside(cursor.take())
            limits.check_factorial(arguments[0], token.start)
            return s.Call("binomial", arguments)
        case _, r"\sqrt":
            degree = reader.inside(cursor.take()) if is_group(cursor.peek(), "[") else None
            radicand = reader.inside(cursor.take()) if is_group(cursor.peek()) else reader.factor(cursor)
            return s.Call("sqrt", (radicand,)) if degree is None else s.Pow(radicand, s.Div(s.ONE, degree))
        case _, r"\infty":
            return s.INFINITY
    raise unexpected(token)


def _is_sum_sign(reader: Reader, token: Token, *following: Token) -> bool:
    """Whether the letter Σ or Π is written for the operator."""
    if token.text not in (r"\Sigma", r"\Pi") or following[0].kind != "script":
        return False
    lower = next((script.inner for script in following if script.text == "_"), ())
    return has_sign(lower) or (token.text == r"\Pi" and token.text not in reader.context.by_letter)


def _group(reader: Reader, token: Token) -> Expr:
    if token.text == r"\langle" and len(parts := split(token.inner, ",")) == 2:
        left, right = (reader.read(part, token.end) for part in parts)
        product = reader.multiply([s.Transpose(left), right])
        return product if reader.shape(product) in (SCALAR, None) else s.Call("trace", (product,))
    if token.text == r"\langle":
        raise unexpected(token)
    inner = unwrap(token.inner)
    if token.text == r"\lvert" and len(inner) == 1 and is_group(inner[0], (r"\lvert",)):
        return s.Call("norm", (reader.inside(inner[0]),))
    expr = reader.inside(token)
    if token.text == r"\lvert":
        return s.Call(("abs", "norm", "det")[len((reader.shape(expr) or SCALAR).axes)], (expr,))
    function = _ENCLOSING.get(token.text)
    return s.Call(function, (expr,)) if function else expr


def _is_braced_symbol(token: Token) -> bool:
    if token.text != "{" or not token.inner:
        return False
    first, *rest = token.inner
    return (first.kind == "letter" or _is_braced_symbol(first)) and all(
        t.kind == "script" or t.text == "'" for t in rest
    )
