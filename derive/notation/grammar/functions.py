"""Named functions, and how much of what follows is their argument when it has no brackets."""

from __future__ import annotations

from typing import TYPE_CHECKING

from derive.notation import syntax as s
from derive.notation.errors import NotationError
from derive.notation.grammar.densities import derived_function
from derive.notation.shapes import SCALAR
from derive.notation.syntax import Expr
from derive.notation.tokens import Cursor, Token, is_group, spell, starts_factor, texts
from derive.notation.vocabulary import FUNCTIONS, TIMES

if TYPE_CHECKING:
    from derive.notation.grammar.reader import Reader

_USUAL = "a function with no brackets applies to the factors side by side after it"
_WEIGHTED = "the last factor after a function with no brackets is a weight outside it"


def read_function(reader: Reader, cursor: Cursor) -> Expr:
    token, scripts = cursor.take(), []
    while cursor.peek().kind == "script":
        scripts.append(cursor.take())
    function = FUNCTIONS.get(token.text[1:], "sin")  # a derived function takes its argument as sin does
    if cursor.peek().text == "{" and len(inner := cursor.peek().inner) == 1 and is_group(inner[0]):
        cursor.open_group()
    # log (1 - μ)^x is the log of a power, but det(A)^2 is a power of the determinant.
    is_power = function == "log" and cursor.peek(1).text == "^" and _power_is_inside(reader, cursor.peek(1))
    if is_group(cursor.peek()) and not is_power and not _is_first_factor(reader, function, cursor):
        argument = reader.inside(cursor.take())
    else:
        argument = _bare_argument(reader, cursor, function)
    result = derived_function(reader, token, argument) or _call(reader, function, argument)
    for script in sorted(scripts, key=lambda script: script.text == "^"):
        result = _with_script(reader, result, script, token)
    return result


def _call(reader: Reader, function: s.Function, argument: Expr) -> Expr:
    """The diag of a matrix keeps its diagonal, as a matrix or as a vector."""
    shape = reader.shape(argument) or SCALAR
    if function != "diag" or shape.rows is None or shape.rows != shape.columns:
        return s.Call(function, (argument,))
    diagonal = s.Call("hadamard", (argument, s.Identity(shape.rows)))
    readings = ("diag of a matrix is read as a matrix", "diag of a matrix is read as a vector")
    return s.Mul((diagonal, s.Ones(shape.rows))) if reader.choose("diag", *readings) else diagonal


def _power_is_inside(reader: Reader, power: Token) -> bool:
    readings = ("log (a)^2 is read as the log of a square", "log (a)^2 is read as the square of a log")
    return texts(power.inner) != ["2"] or not reader.choose("square of log", *readings)


def _is_first_factor(reader: Reader, function: str, cursor: Cursor) -> bool:
    """Whether the brackets hold only a part of the argument, as in log (a + b)! or tr (x - m)(x - m)ᵀ."""
    following = cursor.peek(1)
    if following.text == "!":
        return function == "log"
    if function in ("trace", "det") and following.text == "^":
        return spell(following.inner) in ("T", r"\top") or (
            function == "trace" and spell(following.inner) == "-1"
        )
    readings = (
        "brackets after a function hold its whole argument",
        "a function applies to both brackets after it",
    )
    return (
        is_group(following, "(")
        and cursor.peek().text == "("
        and function != "exp"
        and reader.choose("brackets", *readings)
    )


def _bare_argument(reader: Reader, cursor: Cursor, function: str) -> Expr:
    if cursor.peek().text == "-":
        return reader.signed_term(cursor)
    factors = [reader.factor(cursor)]
    if function in ("det", "trace", "diag"):
        return _matrix_argument(reader, cursor, factors)
    last = cursor.position
    while cursor:
        token, start = cursor.peek(), cursor.position
        if token.text == "/" and (factors == [s.ONE]) != _is_long(reader):
            cursor.take()
            factors = [s.Div(reader.multiply(factors), reader.factor(cursor))]
        elif token.text in TIMES and cursor.peek(1).text not in (r"\log", r"\ln") and _is_long(reader):
            cursor.take()
            factors.append(reader.factor(cursor))
        elif _continues(reader, token, function, factors[0]):
            factor = reader.factor(cursor)
            if (
                not _is_scalar(reader, [factor])
                and not isinstance(factor, s.Transpose)
                and _is_scalar(reader, factors)
            ):
                cursor.position = start  # log a x scales the vector x
                break
            factors.append(factor)
        else:
            break
        last = start
    if (
        len(factors) > 2
        and not isinstance(factors[0], s.Number)
        and reader.choose("weight", _USUAL, _WEIGHTED)
    ):
        cursor.position, factors = last, factors[:-1]
    return reader.multiply(factors)


def _matrix_argument(reader: Reader, cursor: Cursor, factors: list[Expr]) -> Expr:
    """det and tr take the matrices that follow, up to a scalar."""
    while cursor.peek().kind in ("letter", "group"):
        start, factor = cursor.position, reader.factor(cursor)
        if _is_scalar(reader, [factor]) and not _is_scalar(reader, factors):
            cursor.position = start
            break
        factors.append(factor)
    return reader.multiply(factors)


def _is_scalar(reader: Reader, factors: list[Expr]) -> bool:
    return reader.shape(reader.multiply(factors)) == SCALAR


def _continues(reader: Reader, token: Token, function: str, first: Expr) -> bool:
    if not starts_factor(token) or (token.kind == "function" and (function, token.text) not in _NESTED):
        return False
    if token.kind == "operator" and token.text != r"\prod":
        return _is_long(reader)
    return isinstance(first, s.Number) or not reader.choose(
        "short argument", _USUAL, "a function with no brackets applies to one factor only"
    )


_NESTED = (("log", r"\exp"), ("log", r"\det"))


def _is_long(reader: Reader) -> bool:
    return reader.choose(
        "long argument", _USUAL, "a function with no brackets applies to the rest of its term"
    )


def _with_script(reader: Reader, call: Expr, script: Token, name: Token) -> Expr:
    value = reader.read(script.inner, script.end)
    if script.text == "^" and isinstance(value, s.Number):
        return s.Pow(call, value)
    if script.text == "_" and name.text == r"\log" and isinstance(call, s.Call):
        meaning = s.Div(call, s.Call("log", (value,)))
        return (
            call
            if value == s.E
            else s.Shorthand(r"\log_{#1}\left(#2\right)", (value, *call.arguments), meaning)
        )
    raise NotationError(
        script.start, f"this script on {name.text} cannot be read.", "Put it after the argument."
    )
