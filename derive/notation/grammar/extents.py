"""How far a sum or a product reaches when no brackets say so."""

from __future__ import annotations

import re
from collections.abc import Collection
from itertools import takewhile
from typing import TYPE_CHECKING

from derive.notation.syntax import Expr
from derive.notation.tokens import (
    NOTHING,
    Cursor,
    Tokens,
    end_of_term,
    ends_operand,
    split,
    starts_factor,
    texts,
    unwrap,
    walk_tokens,
)
from derive.notation.vocabulary import TIMES

if TYPE_CHECKING:
    from derive.notation.grammar.reader import Reader


def read_body(reader: Reader, cursor: Cursor, operator: str, names: list[str]) -> Expr:
    if operator != "prod":
        return with_later_terms(reader, cursor, names, reader.signed_term(cursor))
    start = cursor.position
    stop = _end_of_factors_with(cursor, names)
    if start < stop < end_of_term(cursor.tokens, start):
        readings = (
            "a product ends with the last factor that holds its index",
            "a product takes the whole term",
        )
        first = next((token for token in cursor.tokens[stop:] if token.text != "/"), NOTHING)
        is_short = first.text in (r"\prod", r"\sum", r"\cdot", r"\times")
        if reader.prefer("product", is_short, *readings):
            cursor.position = stop
            return reader.read(cursor.tokens[start:stop], cursor.peek().start)
    return reader.signed_term(cursor)


def _end_of_factors_with(cursor: Cursor, names: list[str]) -> int:
    """Where the first factor begins from which on the term is free of the indices."""
    tokens, end = cursor.tokens, end_of_term(cursor.tokens, cursor.position)
    for place in range(cursor.position + 1, end):
        token, before = tokens[place], tokens[place - 1]
        if before.kind in ("operator", "function") or texts(before.inner[:1]) == [r"\partial"]:
            break
        is_argument = token.kind == "group" and (before.kind == "letter" or token.text == "{")
        starts = (starts_factor(token) and not is_argument) or token.text in (*TIMES, "/")
        if starts and ends_operand(before) and not _mentions(tokens[place:end], names):
            return place
    return end


def with_later_terms(reader: Reader, cursor: Cursor, names: list[str], first: Expr) -> Expr:
    """A sum extends over the terms that hold its index."""
    terms = [first]
    readings = ("a sum extends over the later terms that hold its index", "a sum ends at the next + or −")
    while (
        cursor.peek().text in ("+", "-")
        and _mentions(cursor.rest(), names)
        and not reader.choose("sum", *readings)
    ):
        terms.append(reader.signed_term(cursor))
    return reader.add(terms)


def repeat_after_minus(reader: Reader, cursor: Cursor, start: int) -> None:
    """In the other reading of −Σ a_i + b_i, the minus is the first term's alone, and each has its own Σ."""
    tokens, names = cursor.tokens, bound_letters(cursor.tokens, start)
    head, place = tokens[start : cursor.position], end_of_term(tokens, cursor.position)
    readings = ("a minus before a sum applies to all its terms", "a minus before a sum is its first term's")
    while _mentions(tokens[place:], names) and reader.choose("minus", *readings):
        tokens[place + 1 : place + 1] = head
        place = end_of_term(tokens, place + 1 + len(head))


def _mentions(tokens: Tokens, names: Collection[str]) -> bool:
    """Whether one of the indices stands before any operator that binds it anew."""
    letters = {re.split("[_^']", name)[0] for name in names}
    for place, token in enumerate(tokens):
        if token.kind == "operator" and token.text != r"\nabla":
            is_bare = token.text in (r"\sum", r"\prod")  # with no index written, it may bind any
            letters -= bound_letters(tokens, place) or (letters if is_bare else set())
        elif token.text in letters or (token.inner and _mentions(token.inner, letters)):
            return True
        if not letters:
            break
    return False


def bound_letters(tokens: Tokens, place: int) -> set[str]:
    """The letters that the operator at this place names as its own."""
    scripts = takewhile(lambda token: token.kind == "script", tokens[place + 1 : place + 3])
    lower = next((unwrap(script.inner) for script in scripts if script.text == "_"), ())
    named = split(lower, ("=", r"\ne", r"\in", ":", "<", ">", r"\to"))[0]
    return {token.text for token in walk_tokens(named)}
