"""The operands of an expression: numbers, names, brackets, fractions and roots."""

from __future__ import annotations

from fractions import Fraction
from itertools import takewhile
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
    spell,
    split,
    starts_factor,
    texts,
    unexpected,
    unwrap,
    walk_tokens,
)

if TYPE_CHECKING:
    from derive.notation.grammar.reader import Reader

_ENCLOSING: dict[str, s.Function] = {r"\lVert": "norm", r"\lfloor": "floor", r"\lceil": "ceil"}
_SIGMA = ("∑ is read as a sum", "∑ is read as the letter Σ")


def read_atom(reader: Reader, cursor: Cursor) -> Expr:
    while _is_braced_symbol(cursor.peek()):
        cursor.open_group()
    if _is_a_covariance(reader, cursor):
        cursor.tokens[cursor.position] = cursor.peek()._replace(kind="letter", text=r"\Sigma")
    token = cursor.peek()
    if token.kind == "operator" or _is_sum_sign(reader, cursor):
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


def _is_a_covariance(reader: Reader, cursor: Cursor) -> bool:
    """Whether the operator is written for a declared letter Σ: it has nothing to sum, or is inverted."""
    if cursor.peek().text != r"\sum" or r"\Sigma" not in reader.context.by_letter:
        return False
    scripts = list(takewhile(lambda token: token.kind == "script", cursor.rest()[1:]))
    if any(has_sign(script.inner) for script in scripts):
        return False
    if len(scripts) + 1 == len(cursor.rest()) or any(texts(it.inner) == ["-", "1"] for it in scripts):
        return True
    if not scripts and reader.context.lookup(r"\Sigma", 0):
        is_plain = cursor.position and texts(cursor.peek(-1).inner)[-1:] in (["T"], [r"\top"])
        has_an_index = any(token.text == "_" for token in walk_tokens(cursor.rest()))
        return reader.prefer("sigma", bool(is_plain) or not has_an_index, *reversed(_SIGMA))
    binds_again = len(scripts) == 1 and spell(scripts[0].inner) in reader.bound
    return binds_again and reader.choose("sigma", *_SIGMA)


def _is_sum_sign(reader: Reader, cursor: Cursor) -> bool:
    """Whether the letter Σ or Π is written for the operator."""
    token, *following = (cursor.peek(ahead) for ahead in range(3))
    if token.text not in (r"\Sigma", r"\Pi") or following[0].kind != "script":
        return False
    lower = next((script.inner for script in following if script.text == "_"), ())
    if has_sign(lower) or (token.text == r"\Pi" and token.text not in reader.context.by_letter):
        return True
    index = reader.context.index(spell(lower))
    if not index or index.name in reader.bound or not starts_factor(following[1]):
        return False
    fills_a_slot = any(index.range in known.axes for known in reader.context.by_letter.get(token.text, ()))
    return not fills_a_slot and index.name in texts(list(walk_tokens(cursor.rest()[2:])))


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
