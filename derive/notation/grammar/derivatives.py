"""Derivatives, as fractions, with ∇, or with a subscript on ∂."""

from __future__ import annotations

from typing import TYPE_CHECKING

from derive.notation import syntax as s
from derive.notation.errors import NotationError, UndeclaredSymbol
from derive.notation.forms import form_of
from derive.notation.syntax import Expr
from derive.notation.tokens import (
    Cursor,
    Token,
    Tokens,
    is_group,
    spell,
    split,
    starts_factor,
    texts,
    unwrap,
    walk_tokens,
)
from derive.notation.trees import walk

if TYPE_CHECKING:
    from derive.notation.grammar.reader import Reader


def read_variable(reader: Reader, tokens: Tokens, operator: Token) -> Expr:
    """A symbol, or a power of one."""
    tokens = unwrap(tokens, "{(")
    if not tokens:
        raise NotationError(operator.start, "this names no variable.", r"Write it below, as in \nabla_{\mu}.")
    variable = reader.read(tokens, operator.end)
    if variable == s.PI and (weights := reader.context.lookup(r"\pi", 1)):
        return s.Symbol(weights)
    base = variable.base if isinstance(variable, s.Pow) else variable
    if isinstance(base, s.Index) and not reader.knows(base.name):
        raise UndeclaredSymbol(tokens[0].start, base.name, base.name)
    if not isinstance(base.operand if isinstance(base, s.Transpose) else base, s.Symbol):
        cause = f"{spell(tokens)} is not a symbol that can vary."
        raise NotationError(tokens[0].start, cause, "Name a declared symbol, or a power of one.")
    return variable


def is_differential(reader: Reader, top: Tokens, bottom: Tokens) -> bool:
    if not top or len(bottom) < 2 or top[0].text != bottom[0].text or not starts_factor(bottom[1]):
        return False
    return top[0].text == r"\partial" or (
        top[0].text in ("d", r"\delta") and not reader.context.lookup(top[0].text, 0)
    )


def read_quotient(reader: Reader, cursor: Cursor, top: Tokens, bottom: Tokens) -> Expr:
    """∂f/∂x, or ∂/∂x before its operand. The order on top tells ∂²/∂σ² from ∂/∂σ²."""
    sign, *body = top
    order = 1
    if body and body[0].text == "^" and spell(body[0].inner) in ("2", "3"):
        order, body = int(spell(body[0].inner)), body[1:]
    parts = split(bottom, (sign.text,))[1:]
    if order > 1 and len(parts) == 1 and parts[0] and texts(parts[0][-1].inner) == [str(order)]:
        parts = [parts[0][:-1]] * order
    if len(parts) != order:
        raise NotationError(
            sign.start, "the orders above and below differ.", r"Write \partial^2 above for two."
        )
    variables = [read_variable(reader, part, sign) for part in parts]
    if order == 2 and isinstance(last := variables[1], s.Transpose):
        variables[1] = last.operand  # the Hessian, ∂²/∂x ∂xᵀ
    result = reader.read(body, sign.end) if body else _operand(reader, cursor, parts[0])
    for variable in reversed(variables):
        result = _derivative(result, variable, sign)
    return result


def read_gradient(reader: Reader, cursor: Cursor) -> Expr:
    """∇_x f, ∂_x f, or ∂f/∂x on one line."""
    sign, scripts = cursor.take(), {}
    if sign.text == r"\partial" and "_" not in texts(
        [cursor.peek(), cursor.peek(1)][: 1 + (cursor.peek().text == "^")]
    ):
        rest = cursor.rest()
        slash = next((place for place, token in enumerate(rest) if token.text == "/"), len(rest))
        if texts(rest[slash : slash + 2]) != ["/", r"\partial"]:
            raise NotationError(
                sign.start, "this derivative names no variable.", r"Write \frac{\partial f}{\partial x}."
            )
        end = slash + 3
        while end < len(rest) and rest[end].kind == "script":
            end += 1
        cursor.position += end
        return read_quotient(reader, cursor, [sign, *rest[:slash]], rest[slash + 1 : end])
    while cursor.peek().kind == "script":
        script = cursor.take()
        scripts[script.text] = script.inner
    variable = read_variable(reader, scripts.get("_", ()), sign)
    if (order := spell(scripts.get("^", ()))) not in ("", "2"):
        raise NotationError(sign.start, "only first and second derivatives are read.", "Write each in turn.")
    result = _derivative(_operand(reader, cursor, scripts["_"]), variable, sign)
    return _derivative(result, variable, sign) if order else result


def _operand(reader: Reader, cursor: Cursor, variable: Tokens) -> Expr:
    """The next term. Where later terms hold the variable, the other reading takes them too."""
    is_bracketed = is_group(cursor.peek()) and cursor.peek(1).text in ("+", "-", "")
    readings = ("a derivative applies to the whole product", "a derivative applies to the brackets after it")
    if is_group(cursor.peek()) and starts_factor(cursor.peek(1)) and reader.choose("operand", *readings):
        return reader.factor(cursor)
    terms = [reader.signed_term(cursor)]
    letter = next(token.text for token in walk_tokens(variable) if token.kind == "letter")
    later = (
        token.text for token in walk_tokens(cursor.rest()) if token.text in (letter, r"\partial", r"\nabla")
    )
    if not is_bracketed and next(later, "") == letter and all(text == letter for text in later):
        readings = ("a derivative applies to the next term only", "a derivative applies to all that follows")
        while cursor.peek().text in ("+", "-") and reader.choose("derivative", *readings):
            terms.append(reader.signed_term(cursor))
    return reader.add(terms)


def _derivative(body: Expr, variable: Expr, sign: Token) -> Expr:
    if isinstance(variable, s.Transpose):
        return s.Transpose(_derivative(body, variable.operand, sign))
    name = next(node.declaration.name for node in walk(variable) if isinstance(node, s.Symbol))
    for node in walk(body):
        if isinstance(node, s.Symbol) and node.declaration.template and node.declaration.definition is None:
            tail = form_of(node.declaration).tail
            if tail and name in texts(list(walk_tokens([tail]))):
                cause = f"nothing says how {node.declaration.name} depends on {name}."
                raise NotationError(sign.start, cause, "Give it a formula in `define`.")
    return s.Derivative(body, variable)
