"""Declarations, such as x_i ∈ ℝᴰ, and definitions, such as N_k = Σ_i r_ik."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import takewhile
from typing import TYPE_CHECKING

from derive.notation import syntax as s
from derive.notation.errors import NotationError, UndeclaredSymbol
from derive.notation.forms import SEPARATORS, Written, is_one_name, items, label_word, subscript
from derive.notation.grammar.calls import OBJECTIVES
from derive.notation.grammar.labels import take_labels
from derive.notation.grammar.reader import Reader, solve
from derive.notation.grammar.sets import read_set
from derive.notation.lexer import tokenize
from derive.notation.syntax import Declaration, Domain, Expr, Index, Range
from derive.notation.tokens import (
    Cursor,
    Token,
    Tokens,
    is_group,
    spell,
    split,
    texts,
    unexpected,
    walk_tokens,
)
from derive.notation.trees import free_indices, walk

if TYPE_CHECKING:
    from derive.notation.context import Context

_EXAMPLE = r"Write a symbol and its set, as in 'x_i \in \mathbb{R}^{D}'."


def parse_range(text: str, context: Context) -> Range:
    """K for 1..K, or both ends, as in 0..K-1."""
    reader, tokens = _sizing(context), tokenize(text, context.macros)
    ends = [reader.read([t for t in part if t.text != ","], len(text)) for part in split(tokens, (r"\dots",))]
    axis = Range(*[s.ONE, *ends][-2:])
    numbers = [end.value for end in (axis.first, axis.last) if isinstance(end, s.Number)]
    is_whole = all(isinstance(node, _WHOLE) for node in walk(axis)) and all(
        n.denominator == 1 for n in numbers
    )
    if len(ends) > 2 or not is_whole or numbers != sorted(numbers) or axis.first == s.INFINITY:
        raise NotationError(0, f"{text} is not a range of whole numbers.", 'Write "N" for 1..N, or "0..K-1".')
    return axis


_WHOLE = (Range, s.Number, s.Size, Index, s.Symbol, s.Add, s.Neg, s.Mul, s.Pow, s.Constant)


def _sizing(context: Context) -> Reader:
    reader = Reader(context)
    reader.makes_sizes = True
    return reader


def parse_declaration(text: str, context: Context) -> Declaration:
    first, *others = parse_declarations(text, context)
    if others:
        raise NotationError(0, "this declares several symbols.", "Give each an entry of its own.")
    return first


def parse_declarations(text: str, context: Context) -> list[Declaration]:
    """Several symbols may share a set: a, b ∈ ℝ. A bound may stand for it: λ > 0."""
    tokens = tokenize(text, context.macros)
    signs = [token for token in tokens if token.kind == "sign"]
    if len(signs) != 1 or signs[0].text not in (r"\in", ">", r"\ge"):
        for token in tokens:
            if token.kind == "fault":
                raise unexpected(token)
        raise NotationError(signs[-1].start if signs else len(text), "this is not a declaration.", _EXAMPLE)
    left, right = split(tokens, (signs[0].text,))
    reader = _sizing(context)
    if signs[0].text == r"\in":
        shape, domain = read_set(reader, right, len(text))
    else:
        shape, domain = (), Domain(reader.read(right, len(text)), low_open=signs[0].text == ">")
    declared = []
    for part in split(left, ","):
        if (head := read_head(reader, part, context.index)) is None:
            raise NotationError(part[0].start if part else 0, f"{spell(part)} is not one symbol.", _EXAMPLE)
        if len(head.indices) + len(shape) > 4:
            raise NotationError(
                part[0].start, "this symbol has more than the limit of 4 axes.", "Use fewer indices."
            )
        _check_bounds(head, domain, signs[0])
        declared.append(replace(head, shape=shape, domain=domain))
    return declared


def _check_bounds(head: Declaration, domain: Domain, sign: Token) -> None:
    own = {index.name for index in head.indices}
    for bound in filter(None, (domain.low, domain.high)):
        for name in free_indices(bound).keys() - own:
            raise NotationError(
                sign.end, f"the set depends on {name}, which the symbol lacks.", "Give it that index."
            )


def read_head(
    reader: Reader, tokens: Tokens, index_named: Callable[[str], Index | None]
) -> Declaration | None:
    """The name, indices, label and template of the one symbol that the tokens are, if they are one."""
    if (parts := _head_parts(tokens)) is None:
        return None
    written, tail = parts
    indices: list[Index] = []

    def holes(tokens: Tokens) -> list[Token]:
        found = []
        for token in tokens:
            if token.kind == "letter" and (index := index_named(token.text)):
                indices.extend([index] * (index not in indices))
                token = Token("other", f"#{indices.index(index) + 1}", token.start, token.end)
            found.append(token._replace(inner=tuple(holes(token.inner))))
        return found

    raised = [
        script for script in written.upper if any(index_named(t.text) for t in walk_tokens(script.inner))
    ]
    label, powers = take_labels(reader, [script for script in written.upper if script not in raised])
    subscripts = [item for item in written.lower if not label_word(item)]
    upper, lower = spell(holes(raised)), [spell(holes(item)) for item in subscripts]
    if spell(powers) not in ("", "^2", "'", "^+", "^-") or upper not in ("", "^{#1}", "^{(#1)}"):
        return None
    if any("#" in part and re.search("[-+]", part) for part in lower):
        return None
    literal = list(takewhile(lambda part: "#" not in part, lower))
    for part, item in zip(lower, subscripts, strict=True):
        is_meant_as_index = part in ("i", "j", "k") or (part not in literal and re.fullmatch("[a-z]", part))
        if is_meant_as_index and part not in reader.context.sizes:
            remedy = f'Add it to `indices`, as in {part} = "N".'
            raise NotationError(item[0].start, f"{part} is not a declared index.", remedy)
    ending = upper + spell(powers) + spell(holes(tail))
    is_plain = not ending and lower[len(literal) :] == [f"#{place + 1}" for place in range(len(indices))]
    return Declaration(
        written.letter.text + subscript(literal) + spell(powers),
        tuple(indices),
        mark="".join(map(label_word, written.lower)) + label,
        template="" if is_plain else written.letter.text + subscript(lower) + ending,
    )


def _head_parts(tokens: Tokens) -> tuple[Written, list[Token]] | None:
    """A letter with its scripts, and any list of parameters after it."""
    cursor = Cursor(tokens, 0)
    while cursor.peek().text == "{":
        cursor.open_group()
    written = Written.take(cursor)
    tail = [cursor.take()] if is_group(cursor.peek(), "([") else []
    is_list = written.letter.text in OBJECTIVES or all(
        is_one_name(split(part, "=")[0]) for part in _parameters(tail)
    )
    return (written, tail) if written.letter.kind == "letter" and is_list and not cursor else None


def _parameters(tail: list[Token]) -> list[list[Token]]:
    return [part for group in tail for part in split(group.inner, SEPARATORS)]


def parse_definition(text: str, context: Context) -> Declaration:
    tokens = tokenize(text, context.macros)
    signs = [place for place, token in enumerate(tokens) if token.kind == "sign"]
    is_equation = signs and tokens[signs[0]].text in ("=", ":=", r"\equiv")
    if is_equation and (declared := define(tokens[: signs[0]], tokens[signs[0] + 1 :], context, len(text))):
        return declared
    raise NotationError(
        0, "this is not a definition.", r"Put one new symbol on the left, as in 'N_k = \sum_i r_{ik}'."
    )


def _with_entries(left: Tokens) -> tuple[Tokens, list[Tokens]]:
    """A matrix may be defined by its entries: (T_uu)_ab."""
    if len(left) == 2 and is_group(left[0], "([") and left[1].text == "_":
        return left[0].inner, items(left[1].inner)
    return left, []


def is_definable(left: Tokens) -> bool:
    return _head_parts(_with_entries(left)[0]) is not None


def define(left: Tokens, right: Tokens, context: Context, end: int) -> Declaration | None:
    """The symbol on the left as a name for the right side. None if the left is not one symbol."""
    left, entries = _with_entries(left)
    if (parts := _head_parts(left)) is None:
        return None
    body = _read_body(right, context, {spell(part) for part in _parameters(parts[1])}, end)
    free, scripts = free_indices(body), left[: len(left) - len(parts[1])]
    own = {*texts(list(walk_tokens(scripts))), *map(spell, [*entries, *_parameters(parts[1])])}

    def index_named(name: str) -> Index | None:
        """The k of L(π_k, λ) is no index of L unless the right side depends on it."""
        return free.get(name) or (context.index(name) if name in own else None)

    reader = Reader(context)
    head = read_head(reader, left, index_named)
    added = [index for item in entries if (index := index_named(spell(item)))]
    if head is None or len(added) < len(entries):
        return None
    indices = (*head.indices, *added)
    for name in sorted(free.keys() - {index.name for index in indices}):
        cause = f"the right side depends on {name}, but the symbol on the left does not."
        raise NotationError(left[0].start, cause, f"Give the symbol the index {name}, or sum over it.")
    if (shape := reader.shape(body)) is None or (shape.columns and not shape.rows):
        cause = "the right side is a row vector." if shape else "the shapes on the right side do not fit."
        raise NotationError(right[0].start, cause, "Define a scalar, a column vector or a matrix.")
    return replace(head, indices=indices, shape=shape.axes, definition=body)


def _is_point(name: str, parameters: Collection[str], context: Context) -> bool:
    like = context.by_letter.get(name, [])
    return name in parameters and any(declared.indices[:1] == context.indices[:1] for declared in like)


def _read_body(tokens: Tokens, context: Context, parameters: Collection[str], end: int) -> Expr:
    """A parameter that nobody declared, as x may be in f(x), is like one x_i, or else a real number."""
    try:
        (body,), reader = solve(context, lambda reader: [reader.read(tokens, end)])
        if (doubt := reader.doubt) and (
            reader.shape(body) is None or _is_point(doubt.name, parameters, context)
        ):
            raise doubt
        return body
    except UndeclaredSymbol as error:
        if error.name not in parameters or context.lookup(error.name, 0):
            raise
        like = next(iter(context.by_letter.get(error.name, ())), Declaration(error.name))
        local = Declaration(error.name, shape=like.axes[1:], domain=like.domain)
        others = tuple(declared for declared in context.declarations if declared is not like)
        return _read_body(tokens, replace(context, declarations=(*others, local)), parameters, end)
