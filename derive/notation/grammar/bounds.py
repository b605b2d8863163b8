"""What stands under a sum: its indices, their first values, and conditions."""

from __future__ import annotations

import math
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, NamedTuple

from derive.notation import syntax as s
from derive.notation.errors import NotationError
from derive.notation.forms import Written, is_one_name, items
from derive.notation.grammar.conditions import clauses, read_span
from derive.notation.grammar.matching import find, is_exact
from derive.notation.syntax import Expr, Index, Range
from derive.notation.tokens import (
    NOTHING,
    Cursor,
    Token,
    Tokens,
    spell,
    split,
    texts,
    unwrap,
    walk_tokens,
)

if TYPE_CHECKING:
    from derive.notation.grammar.reader import Reader


class Binding(NamedTuple):
    name: str
    token: Token
    first: Expr | None = None
    last: Expr | None = None


def index_of(reader: Reader, binding: Binding) -> tuple[Index, Hashable | None]:
    """The index, and the key under which its range is inferred if the limits do not give it."""
    name, token, first, last = binding
    if first is not None and last is not None:
        return Index(name, Range(first, last)), None
    declared = reader.context.index(name.rstrip("'"))
    usual = declared.range if declared else Range(s.ONE, last) if last is not None else None
    cause, remedy = f"nothing tells the range of {name}.", f"Give its limits, or add {name} to `indices`."
    axis = reader.inference.range(id(token), usual, NotationError(token.start, cause, remedy))
    if axis in reader.inference.unknown:
        if token.text in ("z", "Z"):  # a latent class that stands only in unknown functions
            reader.inference.guesses[id(token)] = Range(s.ONE, s.Size(rf"K_{token.text}"))
        return Index(name, axis), id(token)
    return Index(name, Range(first or axis.first, last or axis.last)), id(token)


def read_bindings(
    reader: Reader, lower: Tokens, has_upper: bool, body: Cursor
) -> tuple[list[Binding], list[Tokens]]:
    """The indices under an operator, and the conditions on them."""
    bindings: list[Binding] = []
    conditions: list[Tokens] = []
    lower = unwrap(lower, ("{", r"\{"))
    colon = next((t.start for t in lower if t.text in (":", r"\mid") or t.kind == "words"), math.inf)
    for clause in clauses(lower):
        signs = [token for token in clause if token.kind == "sign"]
        left, *right = split(clause, {sign.text for sign in signs})
        if not signs and bindings and bindings[-1].first is not None and clause[0].start > colon:
            bindings[-1] = bindings[-1]._replace(last=reader.read(clause, 0))  # i = 1:N
        elif not signs:
            bindings += [read_binding(reader, item) for item in items(unwrap(clause, "("))]
        elif bindings and (clause[0].start > colon or spell(left) in [binding.name for binding in bindings]):
            conditions.append(clause)
        elif texts(signs) == [r"\le", r"\le"] and len(right[0]) == 1:
            first, last = (reader.read(side, signs[0].start) for side in (left, right[1]))
            bindings.append(read_binding(reader, right[0])._replace(first=first, last=last))
        elif _names_index(left, signs[0], has_upper and not bindings, body):
            ends = _ends(reader, signs, right[-1])
            shared = [old._replace(**ends) if old.first is None else old for old in bindings]
            bindings = [*shared, read_binding(reader, left)._replace(**ends)]
            conditions += [clause] * (not ends)
        else:
            conditions.append(clause)
    return bindings or [_implied(reader, lower)], conditions


def read_binding(reader: Reader, tokens: Tokens) -> Binding:
    """A sum over z_i, a symbol with few values, binds an index of that name."""
    if not is_one_name(tokens):
        raise NotationError(
            tokens[0].start if tokens else 0, f"{spell(tokens)} is not an index.", "Write one letter."
        )
    written = Written.take(Cursor(unwrap(tokens), 0))
    match = find(reader, written, NOTHING) if written.name.rstrip("'") != written.letter.text else None
    if match and not (match.declaration.domain.integer and is_exact(match)):
        raise NotationError(
            tokens[0].start, f"{written.name} does not take whole values.", "Sum over an index."
        )
    domain = match.declaration.domain if match else None
    if domain and domain.low and not domain.values:
        return Binding(written.name, written.letter, domain.low, domain.high or s.INFINITY)
    return Binding(written.name, written.letter)


def _names_index(left: Tokens, sign: Token, has_upper: bool, body: Cursor) -> bool:
    """Whether the left side is the index. In y_i = k it is not, but in z_i = 1, up to K, it is."""
    if not is_one_name(left) or set(texts(left[1:])) <= {"'"}:
        return is_one_name(left)
    return (sign.text == "=" and has_upper) or (sign.text == r"\in" and spell(left) in spell(body.rest()))


def _ends(reader: Reader, signs: list[Token], right: Tokens) -> dict[str, Any]:
    """The fields of a Binding that i = 1 or i ∈ {1, ..., N} gives."""
    if (span := read_span(reader, signs, right)) is not None:
        if not span.integer or span.values or span.low is None:
            raise NotationError(
                right[0].start, "an index must run over consecutive whole numbers.", "Give limits."
            )
        return {"first": span.low, "last": span.high or s.INFINITY}
    return {"first": reader.read(right, signs[0].end)} if texts(signs) == ["="] else {}


def _implied(reader: Reader, lower: Tokens) -> Binding:
    """In Σ_{y_i = k} the index is that of the first symbol."""
    scripts = (token for token in lower if token.kind == "script")
    for token in walk_tokens(list(scripts)):
        if token.kind == "letter":
            return Binding(token.text, token)
    raise NotationError(
        lower[0].start, "no index is named here.", r"Write it first, as in \sum_{i : y_i = k}."
    )
