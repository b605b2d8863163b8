"""What a letter with its scripts stands for, by the declarations."""

from __future__ import annotations

from dataclasses import replace
from itertools import takewhile
from typing import TYPE_CHECKING

from derive.notation import syntax as s
from derive.notation.errors import NotationError, UndeclaredSymbol
from derive.notation.forms import (
    Written,
    form_of,
    is_index_letter,
)
from derive.notation.grammar.calls import call_defined
from derive.notation.grammar.labels import label_in_brackets, take_labels
from derive.notation.grammar.matching import Match, find, is_doubtful, is_exact
from derive.notation.syntax import Expr
from derive.notation.tokens import Cursor, Token, is_group, spell, split, texts

if TYPE_CHECKING:
    from derive.notation.grammar.reader import Reader


def undeclared(written: Written) -> UndeclaredSymbol:
    indices = tuple(spell(item) for item in written.lower)
    return UndeclaredSymbol(written.letter.start, written.latex, written.letter.text, indices)


def build(reader: Reader, match: Match, written: Written, cursor: Cursor) -> Expr:
    """The matched symbol, with its arguments, powers and transposes."""
    declared, items, mark = match.declaration, match.indices, match.mark
    tail = cursor.take() if match.takes_tail else None
    if declared.definition is None and (iterate := label_in_brackets(reader, cursor.peek())) is not None:
        mark += iterate
        cursor.take()
    if _holds_indices(reader, cursor.peek(), len(declared.axes) - len(items), is_exact(match)):
        items = items + list(split(cursor.take().inner, ","))
    elif not is_exact(match) and _is_stray_index(reader, cursor):
        items = [*items, [cursor.take()]]
    is_column = _is_column(reader, declared, len(items))
    slots = declared.axes[:-2] + declared.axes[-1:] if is_column else declared.axes
    try:
        indices = tuple(reader.subscript(*pair) for pair in zip(items, slots, strict=False))
    except UndeclaredSymbol:
        raise undeclared(written) from None
    if is_doubtful(reader, declared, items):
        reader.doubt = reader.doubt or undeclared(written)
    symbol = s.Symbol(declared if declared.mark == mark else replace(declared, mark=mark), indices)
    if is_column:
        return reader.raise_to(
            s.Entry(s.Transpose(s.Symbol(symbol.declaration, indices[:-1])), indices[-1:]), match.upper
        )
    if entry := _entry_of_power(reader, symbol, match.upper, written.upper_first):
        return entry
    called = call_defined(reader, symbol, tail, cursor) if declared.definition is not None else symbol
    return reader.raise_to(called, match.upper)


def _is_stray_index(reader: Reader, cursor: Cursor) -> bool:
    """Whether this is the k of r_ik, typed with no braces."""
    script, token = cursor.peek(-1), cursor.peek()
    is_adjacent = script.text == "_" and script.end == token.start and cursor.peek(1).text != "_"
    return is_adjacent and token.kind == "letter" and _is_index(reader, token, "(")


def _is_column(reader: Reader, declared: s.Declaration, count: int) -> bool:
    """One index on a matrix takes a row, or in the other reading a column."""
    is_line = len(declared.shape) == 2 and count == len(declared.axes) - 1 and not declared.domain.symmetric
    return is_line and reader.choose("column", "U_j is read as a row", "U_j is read as a column")


def _holds_indices(reader: Reader, token: Token, spare: int, exact: bool) -> bool:
    """Whether this is the [j] of \\mu_k[j], or the (i, k) of r(i, k)."""
    if not spare or not is_group(token, "[" if exact else "[("):
        return False
    parts = split(token.inner, ",")
    return len(parts) <= spare and all(
        len(part) == 1 and _is_index(reader, part[0], token.text) for part in parts
    )


def _is_index(reader: Reader, token: Token, bracket: str) -> bool:
    if token.text in reader.bound or reader.context.index(token.text):
        return True
    unknown = token.kind == "letter" and token.text not in reader.context.by_letter
    return bracket == "[" and (token.kind == "number" or unknown)


def _entry_of_power(reader: Reader, symbol: s.Symbol, upper: list[Token], upper_first: bool) -> Expr | None:
    """A^{-1}_{ij} and A^T_{ij} are entries of the inverse and of the transpose."""
    declared, indices = symbol.declaration, symbol.indices
    if not upper or len(indices) < 2 or len(indices) != len(declared.axes):
        return None
    matrix = s.Symbol(declared, indices[:-2])
    is_square = declared.axes[-1] == declared.axes[-2]
    if len(declared.shape) == 1 or not is_square:
        return None
    raised = reader.raise_to(matrix, upper)
    readings = ("A^n_{ij} is read as an entry of the power", "A^n_{ij} is read as a power of the entry")
    usual = upper_first and len(declared.shape) == 2
    if isinstance(raised, s.Transpose) or reader.prefer("entry", usual, *readings):
        return s.Entry(raised, indices[-2:])
    return None


def read_letter(reader: Reader, cursor: Cursor) -> Expr:
    """In this order: a bound index, a declared symbol or index, a size, a constant, a free index."""
    written = Written.take(cursor)
    if (index := _as_index(reader, written)) is not None:
        return index
    match = find(reader, written, cursor.peek())
    if match and (is_exact(match) or written.lower):
        return build(reader, match, written, cursor)
    letter = written.letter
    is_weights = match and letter.text == r"\pi" and spell(written.upper[:1]) in ("^T", r"^{\top}", "'")
    if (plain := None if written.lower or is_weights else _plain_letter(reader, letter)) is not None:
        return reader.raise_to(plain, written.upper)
    if (special := _special(reader, written)) is not None:
        return reader.raise_to(special, written.upper)
    if match:
        return build(reader, match, written, cursor)
    if (root := _root_of_declared_square(reader, written, cursor)) is not None:
        return root
    if written.lower or not is_index_letter(letter) or take_labels(reader, written.upper)[0]:
        raise undeclared(written)
    return reader.raise_to(reader.index(letter.text, letter), written.upper)


def _as_index(reader: Reader, written: Written) -> Expr | None:
    if written.upper and written.name in reader.bound:
        return reader.index(written.name, written.letter)
    primes = len(list(takewhile(lambda script: script.text == "'", written.upper)))
    name, context = written.latex + "'" * primes, reader.context
    if name not in reader.bound:
        if written.lower or not (primes or reader.in_subscript):
            return None
        declared = context.lookup(name, 0)
        is_whole = name in context.sizes or (declared and declared.domain.integer and not declared.shape)
        is_free = reader.in_subscript and is_index_letter(written.letter) and not is_whole
        if not (is_free or context.index(written.latex)):
            return None
    return reader.raise_to(reader.index(name, written.letter), written.upper[primes:])


def _plain_letter(reader: Reader, letter: Token) -> Expr | None:
    name = letter.text
    if reader.context.index(name):
        return reader.index(name, letter)
    if name in reader.context.sizes:
        return reader.context.sizes[name]
    if reader.makes_sizes and name != r"\pi":
        return s.Size(name)
    return {"e": s.E, r"\pi": s.PI}.get(name)


def _special(reader: Reader, written: Written) -> Expr | None:
    """The identity, the vector of ones, and Kronecker's delta."""
    letter, lower = written.letter, written.lower
    if letter.text in ("I", r"\mathbb{I}", r"\delta") and len(lower) == 2:
        left, right = (reader.subscript(item, None) for item in lower)
        if isinstance(left, s.Index) and isinstance(right, s.Index):
            reader.inference.equate((left.range, right.range))
            if left.range != right.range and not reader.inference.unknown:
                return None
        return s.Indicator((s.Relation("=", left, right),))
    if letter.text not in ("I", r"\mathbb{I}", r"\mathbb{1}", r"\mathrm{Id}") or len(lower) > 1:
        return None
    if lower:
        size = reader.read(split(lower[0], (r"\times",))[0], letter.end)
        if isinstance(size, s.Index):
            return None
        axis = reader.context.axis(size)
    else:
        cause = f"nothing tells the size of {letter.text}."
        axis = reader.inference.range(
            id(letter), None, NotationError(letter.start, cause, "Write it as in I_D.")
        )
        if len(axes := {d.shape[0] for d in reader.context.declarations if d.shape}) == 1:
            reader.inference.guesses[id(letter)] = axes.pop()
    return s.Ones(axis) if letter.text == r"\mathbb{1}" else s.Identity(axis)


def _root_of_declared_square(reader: Reader, written: Written, cursor: Cursor) -> Expr | None:
    """Where σ² is the declared symbol, σ is its root."""
    two = Token("script", "^", 0, 0, (Token("number", "2", 0, 0),))
    match = find(reader, written._replace(upper=[two, *written.upper]), cursor.peek())
    if not match or texts(form_of(match.declaration).upper) != ["2"]:
        return None
    root = s.Call("sqrt", (build(reader, match._replace(upper=[]), written, cursor),))
    return reader.raise_to(root, match.upper)
