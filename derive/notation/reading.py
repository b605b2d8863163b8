"""What a step says: its sides as trees, in each way that they can reasonably be read."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, cast, get_args

from derive.notation import syntax as s
from derive.notation.declarations import define, is_definable
from derive.notation.errors import NotationError, UndeclaredSymbol
from derive.notation.forms import Written
from derive.notation.grammar.conditions import clauses, read_conditions, read_span
from derive.notation.grammar.matching import ANY_POINT, find, is_exact
from derive.notation.grammar.reader import Reader, solve
from derive.notation.shapes import ShapeError, common_shape
from derive.notation.statements import Side, Sign
from derive.notation.syntax import Comparison, Declaration, Expr, Relation
from derive.notation.tokens import (
    NOTHING,
    Cursor,
    Token,
    Tokens,
    ends_operand,
    is_group,
    spell,
    texts,
    walk_tokens,
)
from derive.notation.trees import walk

if TYPE_CHECKING:
    from derive.notation.context import Context


_UP_TO_CONSTANT = ("c", "+", "C", "const", "+c", "+C")  # written above an =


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
    up_to_constant = (first, second) != (left.tokens, right.tokens) or sign.note in _UP_TO_CONSTANT

    def build(reader: Reader) -> list[Relation]:
        for condition in conditions:
            _set_ranges(reader, condition.tokens)
        sides = reader.read(first, left.end), reader.read(second, right.end)
        reader.align(sides)
        where = (relation for side in conditions for relation in read_conditions(reader, side.tokens, True))
        return [Relation(cast(Comparison, sign.comparison), *sides, tuple(where))]

    try:
        relation, reader = _well_founded(context, build, sign)
    except UndeclaredSymbol as error:
        with suppress(NotationError):
            relation, _ = _well_founded(context, build, sign, ANY_POINT)
            if fits(relation):
                note = f"{error.symbol} is read as that of any one point"
                return (Reading(relation, note, up_to_constant),)
        raise
    readings = {relation: "; ".join(reader.notes.values())}
    for ambiguity in reader.notes if others else ():
        with suppress(NotationError):
            (other,), flipped = solve(context, build, ambiguity)
            readings.setdefault(other, flipped.notes.get(ambiguity, ""))
    return tuple(
        Reading(claim, note * (len(readings) > 1), up_to_constant) for claim, note in readings.items()
    )


def _well_founded(
    context: Context, build: Callable[[Reader], list[Relation]], sign: Sign, flipped: str = ""
) -> tuple[Relation, Reader]:
    """Shapes that do not fit are a wrong step, unless they rest on a guess."""
    (relation,), reader = solve(context, build, flipped)
    if reader.doubt and not fits(relation):
        raise reader.doubt
    if any(isinstance(node, s.Opaque) for node in walk(relation)) and not fits(relation):
        cause = "the shapes do not fit if each unknown function is a scalar."
        raise NotationError(sign.offset, cause, "Give it a meaning in `define`.")
    return relation, reader


def fits(relation: Relation) -> bool:
    try:
        common_shape((relation.left, relation.right))
    except ShapeError:
        return False
    return True


def _set_ranges(reader: Reader, condition: Tokens) -> None:
    """k = 1, ..., K gives the range of a free index that is not declared."""
    for clause in clauses(condition):
        if len(clause) > 2 and clause[0].kind == "letter" and not reader.knows(clause[0].text):
            span = read_span(reader, [clause[1]], clause[2:])
            if span and span.integer and span.low is not None:
                index = s.Index(clause[0].text, s.Range(span.low, span.high or s.INFINITY))
                reader.bound[index.name] = index, None


def _without_constant(tokens: tuple[Token, ...], context: Context) -> tuple[Token, ...]:
    """The side without its terms "const", or C where no C is declared."""
    cuts = [
        place
        for place, token in enumerate(tokens)
        if token.text in ("+", "-") and place and ends_operand(tokens[place - 1])
    ]
    terms = [tokens[start:end] for start, end in pairwise([0, *cuts, len(tokens)])]
    return tuple(token for term in terms if not _is_constant(term, context) for token in term) or tokens


def _is_constant(term: Tokens, context: Context) -> bool:
    name, *rest = (term[1:] if texts(term[:1]) in (["+"], ["-"]) else term) or [NOTHING]
    if not re.fullmatch(r"'*|_\d", spell(rest)):
        return False
    if name.text in ("C", "c"):
        return not Reader(context).knows(name.text) and name.text not in context.by_letter
    return name.text == r"\mathrm{const}" or (name.kind == "words" and "const" in name.text.lower())


def read_definition(left: Side, right: Side, context: Context, *, shadow: bool = False) -> Declaration | None:
    """The left side as a name for the right. None unless it is one symbol: a fresh one, but for `shadow`."""
    if not is_definable(left.tokens):
        return None
    if not (shadow or _is_fresh(left.tokens, context) or _gives_density(left, right, context)):
        return None
    return define(left.tokens, right.tokens, context, right.end)


def _gives_density(left: Side, right: Side, context: Context) -> bool:
    """Whether a formula is given for a p(..) that has no meaning yet. Under a model, p is the model's."""
    if left.tokens[0].text not in (("f",) if context.interpret else ("f", "p", "P", "q")):
        return False
    pairs = pairwise(walk_tokens(right.tokens))
    if any(name.text in ("p", "P", "q") and is_group(after, "(") for name, after in pairs):
        return False
    with suppress(NotationError):
        return isinstance(read_side(left, context), s.Opaque)
    return False


def _is_fresh(tokens: Tokens, context: Context) -> bool:
    """A label that no declaration has makes a symbol fresh. A size, an index, e, π and I never are."""
    reader = Reader(context)
    cursor = Cursor(tokens[0].inner if is_group(tokens[0]) else tokens, 0)
    written = Written.take(cursor)
    match = find(reader, written, cursor.peek())
    if match and (match.takes_tail or not cursor) and (is_exact(match) or written.lower):
        return match.mark != match.declaration.mark
    if not written.lower and (reader.knows(written.letter.text) or written.letter.text in ("e", r"\pi", "I")):
        return False
    try:
        (expr,), _ = solve(context, lambda reader: [reader.read(tokens, 0)])
    except NotationError as error:
        return isinstance(error, UndeclaredSymbol) and not (match and is_exact(match))
    is_kronecker = isinstance(expr, s.Indicator) and written.letter.text == r"\delta" and not cursor
    return is_kronecker or spell(tokens) == r"\lambda"
