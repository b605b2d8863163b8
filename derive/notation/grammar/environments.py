"""Matrices written out, and definitions by cases."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from derive.notation import syntax as s
from derive.notation.errors import NotationError
from derive.notation.grammar.conditions import read_conditions
from derive.notation.shapes import SCALAR
from derive.notation.syntax import Expr, Relation
from derive.notation.tokens import Token, Tokens, split
from derive.notation.vocabulary import ROW_ENVIRONMENTS

if TYPE_CHECKING:
    from derive.notation.grammar.reader import Reader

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
    block = s.Block(cells)
    return (
        s.Call("det", (block,))
        if token.text == "vmatrix"
        else s.Call("norm", (block,))
        if token.text == "Vmatrix"
        else block
    )


def _case(reader: Reader, row: Tokens) -> tuple[Expr, tuple[Relation, ...]]:
    row = row[1:] if row[0].text == "&" and len(row) > 1 else row
    cut = next(
        (
            place
            for place, token in enumerate(row)
            if token.text in ("&", r"\quad", ",") or token.kind == "words"
        ),
        None,
    )
    if cut is None:
        raise NotationError(
            row[-1].end, "this case has no condition.", r"Add one after &, or \text{otherwise}."
        )
    value = reader.read(row[:cut], row[cut].start)
    condition = [token for token in row[cut:] if token.text != "."]
    if _OTHERWISE.fullmatch("".join(token.text for token in condition if token.kind != "layout")):
        return value, ()
    if not (relations := read_conditions(reader, condition)):
        raise NotationError(
            row[cut].start, "this case has no condition.", r"Write a comparison, or \text{otherwise}."
        )
    return value, relations
