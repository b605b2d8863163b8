"""Guesses at what a step leaves out: the index of a symbol, or the break between two equations."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from derive.checking.links import Link
from derive.notation.context import Context
from derive.notation.errors import NotationError, UndeclaredSymbol
from derive.notation.statements import Side
from derive.notation.tokens import Token, Tokens

_RUNS_INTO_AN_EQUATION = re.compile(r"[^\s&\\+-] *\n\s*(\\?[A-Za-z]+(?:[_^](?:\w|\{[^{}]*\}))* *)$")


def rewordings(link: Link, context: Context, cause: NotationError | None) -> Iterator[tuple[Link, str]]:
    """The link as it may have been meant, and the guess in words."""
    if isinstance(cause, UndeclaredSymbol) and not cause.indices:
        declared = context.lookup(cause.symbol, 1)
        index = declared.indices[0].name if declared else ""
        if index and re.search(rf"\\(?:sum|prod)_\{{?{re.escape(index)}(?!')", link.latex):
            left, right = (
                replace(side, tokens=tuple(_indexed(side.tokens, cause.symbol, index)))
                for side in (link.left, link.right)
            )
            yield _with_sides(link, left, right), f"{cause.symbol} is {cause.symbol}_{index}"
    elif runs_on(link):
        start, end = _next_equation(link, link.left), _next_equation(link, link.right)
        left = replace(link.left, tokens=tuple(it for it in link.left.tokens if it.start >= start))
        right = replace(link.right, tokens=tuple(it for it in link.right.tokens if not 0 < end <= it.start))
        yield _with_sides(link, left, right), "a new line of the source opens a new equation"


def runs_on(link: Link) -> bool:
    """Whether a side of a chain ends in a lone symbol that opens a line of the source."""
    return len(link.statement.sides) > 2 and any(_next_equation(link, it) for it in (link.left, link.right))


def _next_equation(link: Link, side: Side) -> int:
    """Where that symbol starts, or 0."""
    base = link.passage.base
    if side is link.statement.sides[-1] or side.start < base:
        return 0
    found = _RUNS_INTO_AN_EQUATION.search(link.formula.text[side.start - base : side.end - base])
    return side.start + found.start(1) if found else 0


def _indexed(tokens: Tokens, letter: str, index: str) -> Iterator[Token]:
    for place, token in enumerate(tokens):
        yield token._replace(inner=tuple(_indexed(token.inner, letter, index)))
        if token.text == letter and "_" not in _scripts(tokens[place + 1 :]):
            yield Token("script", "_", token.end, token.end, (token._replace(text=index),))


def _scripts(tokens: Tokens) -> list[str]:
    return [token.text for token in takewhile(lambda it: it.kind == "script", tokens)]


def _with_sides(link: Link, left: Side, right: Side) -> Link:
    sides, at = link.statement.sides, link.position
    statement = replace(link.statement, sides=(*sides[:at], left, right, *sides[at + 2 :]))
    return replace(link, passage=replace(link.passage, statement=statement))
