"""Matrices written out, and definitions by cases."""

from __future__ import annotations

import re
from itertools import takewhile
from typing import TYPE_CHECKING

from derive.notation import syntax as s
from derive.notation.errors import NotationError
from derive.notation.grammar.conditions import read_conditions
from derive.notation.grammar.dots import dotted_column
from derive.notation.shapes import SCALAR
from derive.notation.syntax import Expr, Relation
from derive.notation.tokens import Token, Tokens, split
from derive.notation.vocabulary import ROW_ENVIRONMENTS

if TYPE_CHECKING:
    from derive.notation.grammar.reader import Reader

_BETWEEN_BARS: dict[str, s.Function] = {"vmatrix": "det", "Vmatrix": "norm"}
_OTHERWISE = re.compile(r"\W*(otherwise|else|elsewhere|o\.?/?w\.?)\W*", re.IGNORECASE)


def read_environment(reader: Reader, token: Token) -> Expr:
    rows = [row for row in split(token.inner, (r"\\",)) if row]
    if token.text in ROW_ENVIRONMENTS or not rows:
        return reader.read(token.inner, token.end)
    if token.text in ("cases", "dcases"):
        return s.Cases(tuple(_case(reader, row) for row in rows))
    if not token.text.endswith(("matrix", "array")):
        raise NotationError(
            token.start, f"the environment {token.text} is not known.", "Use bmatrix or cases."
        )
    if (entries := dotted_column(rows)) is not None:
        return _column(reader, entries, token)
    cells = tuple(tuple(reader.read(cell, row[-1].end) for cell in split(row, "&")) for row in rows)
    if len({len(row) for row in cells}) > 1:
        raise NotationError(
            token.start, "the rows of this matrix differ in length.", "Give each the same number of &."
        )
    if reader.inference.unknown:
        shapes = [[reader.shape(cell) or SCALAR for cell in row] for row in cells]
        for row in shapes:
            reader.inference.equate(shape.rows for shape in row)
        for column in zip(*shapes, strict=True):
            reader.inference.equate(shape.columns for shape in column)
    function = _BETWEEN_BARS.get(token.text)
    return s.Call(function, (s.Block(cells),)) if function else s.Block(cells)


def _column(reader: Reader, total: Tokens, token: Token) -> Expr:
    """The vector of the terms of a sum: each times its column of the identity."""
    match reader.read(total, token.end):
        case s.BigOp("sum", index, entry) if reader.shape(entry) == SCALAR:
            return s.BigOp("sum", index, s.Mul((entry, s.Entry(s.Identity(index.range), (index,)))))
    raise NotationError(token.start, "only a column of numbers may be written with dots.", "Give one entry.")


def _case(reader: Reader, row: Tokens) -> tuple[Expr, tuple[Relation, ...]]:
    row = row[1:] if row[0].text == "&" and len(row) > 1 else row
    value = list(takewhile(lambda token: token.kind not in ("layout", "words") and token.text != ",", row))
    condition = [token for token in row[len(value) :] if token.text != "."]
    is_last = _OTHERWISE.fullmatch("".join(token.text for token in condition if token.kind != "layout"))
    relations = () if is_last else read_conditions(reader, condition)
    if not (is_last or relations):
        raise NotationError(row[-1].end, "this case has no condition.", r"Add one, or \text{otherwise}.")
    return reader.read(value, row[0].start), relations
