"""From LaTeX to syntax trees."""

from __future__ import annotations

from typing import TYPE_CHECKING

from derive.notation.errors import NotationError
from derive.notation.lexer import tokenize
from derive.notation.reading import Reading, read_definition, read_side, read_step
from derive.notation.statements import Side, Sign, Statement, parse_statements
from derive.notation.syntax import Expr, Relation

if TYPE_CHECKING:
    from derive.notation.context import Context

__all__ = [
    "Reading", "Side", "Sign", "Statement", "parse_expression", "parse_relation", "parse_relations",
    "parse_statements", "read_definition", "read_side", "read_step",
]  # fmt: skip


def parse_expression(text: str, context: Context) -> Expr:
    tokens = tokenize(text, context.macros)
    closed = bool(tokens) and tokens[-1].text in (".", ",")
    return read_side(Side(tokens[:-1] if closed else tokens, 0, len(text)), context)


def parse_relations(text: str, context: Context) -> tuple[Relation, ...]:
    """Every relation in the text, each in its likeliest reading."""
    relations = []
    for statement in parse_statements(text, context) or [Statement((Side((), 0, 0),))]:
        sides = statement.sides
        if not statement.signs:
            read_side(sides[0], context)
            raise NotationError(
                sides[0].end, "a relation sign is missing.", "Write an equation or an inequality."
            )
        for left, sign, right in zip(sides, statement.signs, sides[1:], strict=False):
            reading = read_step(left, sign, right, context, statement.conditions, others=False)[0]
            if reading.up_to_constant:
                raise NotationError(sign.offset, "a constant with no value cannot stand here.", "Declare it.")
            relations.append(reading.relation)
    return tuple(relations)


def parse_relation(text: str, context: Context) -> Relation:
    first, *others = parse_relations(text, context)
    if others:
        raise NotationError(0, "this holds several relations.", "Give each on its own.")
    return first
