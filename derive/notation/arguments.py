"""The arguments of p(..), E[..] and Q(..), which may name things that nobody declared, such as θ or z."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from derive.notation import syntax as s
from derive.notation.errors import NotationError, UndeclaredSymbol
from derive.notation.forms import SEPARATORS, Written, counter, is_one_name
from derive.notation.grammar.inference import is_unknown
from derive.notation.grammar.labels import take_labels
from derive.notation.syntax import Expr
from derive.notation.tokens import (
    NOTHING,
    Cursor,
    Token,
    Tokens,
    is_group,
    spell,
    split,
    texts,
    unexpected,
    unwrap,
    walk_tokens,
)
from derive.notation.trees import free_indices

if TYPE_CHECKING:
    from derive.notation.grammar.reader import Reader


@dataclass(frozen=True)
class Argument:
    latex: str
    name: str = ""  # of the symbol, declared or not, if the argument is one symbol
    indices: tuple[Expr, ...] = ()
    mark: str = ""
    expr: Expr | None = None  # what stands left of any =, if it can be read
    value: Expr | None = None  # what stands right of it


def unknown_function(template: str, values: tuple[Expr, ...]) -> Expr:
    """A real function of which nothing is known is the log of a positive one."""
    return s.Shorthand(template, values, s.Call("log", (s.Opaque(rf"\exp {template}", values),)))


def read_arguments(
    reader: Reader, tokens: Tokens, before: tuple[Expr, ...] = ()
) -> tuple[str, tuple[Expr, ...], list[Argument]]:
    """A template for the list, the values of its holes after those `before`, and each argument."""
    for token in walk_tokens(tokens):
        if token.kind == "fault":
            raise unexpected(token)
    values, pattern, arguments = list(before), list[Token](), []
    separators = [token for token in tokens if token.text in SEPARATORS]
    for part, separator in zip(split(tokens, SEPARATORS), [*separators, None], strict=True):
        if _is_a_family(part):
            pattern += [*part, *filter(None, [separator])]
            arguments.append(Argument(spell(part), mark=_mark_within(reader, part[0])))
            continue
        sides = split(part, "=")
        read = [_attempt(reader, side) for side in sides]
        for place, (side, expr) in enumerate(zip(sides, read, strict=True)):
            pattern += [Token("sign", "=", 0, 0)] * bool(place) + _holes(reader, side, expr, values)
        pattern += [separator] if separator else []
        arguments.append(_argument(reader, part, sides[0], read[0], read[1] if len(read) == 2 else None))
    if len(values) > 9:
        raise NotationError(
            tokens[0].start, "this has more than the limit of 9 arguments.", "Name some together."
        )
    return spell(pattern), tuple(values), arguments


def _is_a_family(tokens: Tokens) -> bool:
    """{x_i} or {μ_k, Σ_k}_k, whose indices run over all their values."""
    group, *scripts = tokens or [NOTHING]
    if not is_group(group, (r"\{",)) or sorted(texts(scripts)) not in ([], ["_"], ["^", "_"]):
        return False
    return all(map(is_one_name, split(unwrap(group.inner, "("), ",")))


def _mark_within(reader: Reader, family: Token) -> str:
    return take_labels(reader, Written.take(Cursor(family.inner, 0)).upper)[0]


def _attempt(reader: Reader, tokens: Tokens) -> Expr | None:
    doubt = reader.doubt
    try:
        return reader.read(tokens, 0)
    except NotationError as error:
        if "limit" in error.cause and not isinstance(error, UndeclaredSymbol):
            raise
        return None
    finally:
        reader.doubt = doubt


def _is_settled(expr: Expr | None) -> bool:
    return expr is not None and not any(is_unknown(index.range) for index in free_indices(expr).values())


def _holes(reader: Reader, tokens: Tokens, expr: Expr | None, values: list[Expr]) -> list[Token]:
    """One hole for what could be read; otherwise the tokens, with a hole for each index among them."""

    def hole_for(value: Expr) -> Token:
        if value not in values:
            values.append(value)
        return Token("other", f"#{values.index(value) + 1}", 0, 0)

    def visit(token: Token) -> Token:
        if token.kind == "letter" and token.text.islower() and token.text not in reader.context.by_letter:
            index = reader.index(token.text, token)
            return token if is_unknown(index.range) else hole_for(index)
        if token.text in reader.bound:
            return hole_for(reader.bound[token.text][0])
        return token._replace(inner=tuple(map(visit, token.inner)))

    if expr is not None and _is_settled(expr):
        return [hole_for(expr)]
    return [visit(token) for token in tokens]


def _argument(reader: Reader, whole: Tokens, left: Tokens, expr: Expr | None, value: Expr | None) -> Argument:
    cursor = Cursor(unwrap(left), 0)
    while cursor.peek().text == "{":
        cursor.open_group()
    written = Written.take(cursor)
    if isinstance(expr, s.Symbol) and not cursor:
        return Argument(spell(whole), expr.declaration.name, expr.indices, expr.declaration.mark, expr, value)
    raised = [script for script in written.upper if counter(script.inner) and _counts_data(reader, script)]
    mark, powers = take_labels(reader, [script for script in written.upper if script not in raised])
    if written.latex == r"\theta" and spell(powers) == "^0":
        return Argument(spell(whole), written.latex, mark="(0)")
    if cursor or powers or written.letter.kind != "letter":
        return Argument(spell(whole), expr=expr, value=value)
    try:
        indices = tuple(reader.subscript(item, None) for item in [r.inner for r in raised] + written.lower)
    except NotationError:
        return Argument(spell(whole), written.latex, (), mark, None, value)
    if isinstance(expr, s.Index) and indices:
        expr, value = None, expr  # in a sum over the values of z_i, it stands for z_i = that value
    if isinstance(expr, s.Index) and is_unknown(expr.range):
        expr = None
    return Argument(spell(whole), written.letter.text, indices, mark, expr, value)


def _counts_data(reader: Reader, script: Token) -> bool:
    name = spell(script.inner[0].inner)
    return name in reader.bound or reader.context.index(name) is not None
