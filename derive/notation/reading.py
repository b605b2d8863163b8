"""What a step says: its sides as trees, in each way that they can reasonably be read."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast, get_args

from derive.notation import syntax as s
from derive.notation.conditions import clauses, read_conditions, read_span
from derive.notation.declarations import define
from derive.notation.errors import NotationError
from derive.notation.forms import Written
from derive.notation.grammar import Reader, solve
from derive.notation.shapes import ShapeError, common_shape
from derive.notation.statements import Side, Sign
from derive.notation.symbols import find, is_exact
from derive.notation.syntax import Comparison, Declaration, Expr, Relation
from derive.notation.tokens import Cursor, Token, Tokens, is_group, texts
from derive.notation.trees import walk

if TYPE_CHECKING:
    from derive.notation.context import Context


@dataclass(frozen=True)
class Reading:
    relation: Relation
    note: str = ""  # how what was ambiguous has been taken
    up_to_constant: bool = False  # whether a "+ const" was taken off


def read_side(side: Side, context: Context) -> Expr:
    return solve(context, lambda reader: [reader.read(side.tokens, side.end)])[0][0]


def read_step(
    left: Side,
    sign: Sign,
    right: Side,
    context: Context,
    conditions: Sequence[Side] = (),
    *,
    others: bool = True,
) -> tuple[Reading, ...]:
    """The readings of one relation, the likeliest first. Each of the others differs from it in one habit."""
    if sign.comparison not in get_args(Comparison):
        remedy = r"Write \lim_{n \to \infty} and an equation." if sign.comparison == "to" else ""
        raise NotationError(sign.offset, f"a statement with {sign.latex} cannot be checked.", remedy)
    first, second = (_without_constant(side.tokens, context) for side in (left, right))
    up_to_constant = (first, second) != (left.tokens, right.tokens) or sign.note in (
        "c",
        "+",
        "C",
        "const",
        "+c",
        "+C",
    )

    def build(reader: Reader) -> list[Relation]:
        for condition in conditions:
            _set_ranges(reader, condition.tokens)
        sides = reader.read(first, left.end), reader.read(second, right.end)
        reader.align(sides)
        where = (relation for side in conditions for relation in read_conditions(reader, side.tokens, True))
        return [Relation(cast(Comparison, sign.comparison), *sides, tuple(where))]

    (relation,), reader = solve(context, build)
    _check_shapes(relation, reader, sign)
    readings = {relation: "; ".join(reader.notes.values())}
    for ambiguity in reader.notes if others else ():
        with suppress(NotationError):
            (other,), flipped = solve(context, build, ambiguity)
            readings.setdefault(other, flipped.notes.get(ambiguity, ""))
    return tuple(
        Reading(claim, note * (len(readings) > 1), up_to_constant) for claim, note in readings.items()
    )


def _check_shapes(relation: Relation, reader: Reader, sign: Sign) -> None:
    """Shapes that do not fit are a wrong step, unless they rest on a guess."""
    try:
        common_shape((relation.left, relation.right))
    except ShapeError:
        if reader.doubt:
            raise reader.doubt from None
        if any(isinstance(node, s.Opaque) for node in walk(relation)):
            cause = "the shapes do not fit if each unknown function is a scalar."
            raise NotationError(sign.offset, cause, "Give it a meaning in `define`.") from None


def _set_ranges(reader: Reader, condition: Tokens) -> None:
    """k = 1, ..., K gives the range of a free index that is not declared."""
    for clause in clauses(condition):
        if len(clause) > 2 and clause[0].kind == "letter" and not reader.knows(clause[0].text):
            span = read_span(reader, [clause[1]], clause[2:])
            if span and span.integer and span.low is not None:
                index = s.Index(clause[0].text, s.Range(span.low, span.high or s.INFINITY))
                reader.bound[index.name] = index, None


def _without_constant(tokens: tuple[Token, ...], context: Context) -> tuple[Token, ...]:
    """The side without any term "const", or C where no C is declared."""
    kept = list(tokens)
    for place in reversed(range(len(kept))):
        token = kept[place]
        is_letter = token.text in ("C", "c", "K'") and not Reader(context).knows(token.text)
        if (
            is_letter
            or token.text == r"\mathrm{const}"
            or (token.kind == "words" and "const" in token.text.lower())
        ):
            end = place + 1
            while end < len(kept) and (
                kept[end].text == "'"
                or (
                    kept[end].text == "_"
                    and kept[end].inner[:1]
                    and kept[end].inner[0].kind == "number"
                    and token.text not in context.by_letter
                )
            ):
                end += 1
            before, after = texts(kept[max(place - 1, 0) : place]), texts(kept[end : end + 1])
            if before in (["+"], ["-"]) and place > 1 and after in ([], ["+"], ["-"]):
                kept[place - 1 : end] = [_GONE] * (end - place + 1)
            elif not before and after in (["+"], ["-"]):
                kept[place:end] = [_GONE] * (end - place)
    return tuple(token for token in kept if token is not _GONE)


_GONE = Token("other", "+", 0, 0)


def read_definition(left: Side, right: Side, context: Context, *, shadow: bool = False) -> Declaration | None:
    """The left side as a name for the right. None unless it is one symbol, and a fresh one or `shadow` is set."""
    if left.empty or not (shadow or _is_fresh(left.tokens, context)):
        return None
    return define(left.tokens, right.tokens, context, right.end)


def _is_fresh(tokens: Tokens, context: Context) -> bool:
    """A label that no declaration has makes a symbol fresh, but e, π, I and p(..) never are."""
    reader = Reader(context)
    cursor = Cursor(tokens[0].inner if is_group(tokens[0]) else tokens, 0)
    written = Written.take(cursor)
    match = find(reader, written, cursor.peek())
    if match and (is_exact(match) or written.lower or written.letter.text != r"\lambda"):
        return match.mark != match.declaration.mark
    name = written.letter.text
    if not written.lower and (reader.knows(name) or name in ("e", r"\pi", "I")):
        return False
    with suppress(NotationError):
        solve(context, lambda reader: [reader.read(tokens, 0)])
        return name == r"\lambda"
    return True
