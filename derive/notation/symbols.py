"""What a letter with its scripts stands for, by the declarations."""

from __future__ import annotations

from dataclasses import replace
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

from derive.notation import syntax as s
from derive.notation.calls import call_defined
from derive.notation.errors import NotationError, UndeclaredSymbol
from derive.notation.forms import (
    Form,
    Holes,
    Written,
    counter,
    form_of,
    hole,
    is_index_letter,
    label_word,
    matches,
)
from derive.notation.labels import label_in_brackets, take_labels
from derive.notation.syntax import Declaration, Expr
from derive.notation.tokens import Cursor, Token, Tokens, is_group, spell, split, texts, unwrap

if TYPE_CHECKING:
    from derive.notation.grammar import Reader

_TWINS = {r"\epsilon": r"\varepsilon", r"\phi": r"\varphi", r"\theta": r"\vartheta", r"\rho": r"\varrho"}
_TWINS |= {second: first for first, second in _TWINS.items()}
ANY_POINT = "any point"
_NEVER_AN_INDEX = (["T"], [r"\top"], ["-", "1"], ["'"])


class Match(NamedTuple):
    declaration: Declaration
    indices: list[Tokens]
    mark: str
    upper: list[Token]  # the superscripts that are left: powers and transposes
    takes_tail: bool
    rank: tuple[int, ...]  # the highest is the best


def undeclared(written: Written) -> UndeclaredSymbol:
    indices = tuple(spell(item) for item in written.lower)
    return UndeclaredSymbol(written.letter.start, written.latex, written.letter.text, indices)


def find(reader: Reader, written: Written, following: Token) -> Match | None:
    """The declaration that fits best."""
    letter, hat = written.letter.text, ""
    by_letter = reader.context.by_letter
    for _ in range(2):
        candidates = by_letter.get(letter) or by_letter.get(_TWINS.get(letter, ""), [])
        found = (_match(reader, declared, written, following, hat) for declared in candidates)
        best = max(filter(None, found), key=lambda match: match.rank, default=None)
        if best or not letter.startswith(r"\hat{"):
            return best
        letter, hat = letter[5:-1], "hat"
    return None


def is_exact(match: Match) -> bool:
    """Whether no index that the declaration shows is left off."""
    return len(match.indices) >= len(match.declaration.indices)


def _match(
    reader: Reader, declared: Declaration, written: Written, following: Token, hat: str
) -> Match | None:
    form = form_of(declared)
    lower = [item for item in written.lower if not label_word(item)]
    if list(map(spell, lower[: len(form.literal)])) != form.literal:
        return None
    if (filled := _fill_form(reader, form, lower, written.upper, following)) is None:
        return None
    indices, upper, takes_tail = filled
    indices, upper = _raised_index(reader, declared, _digits_apart(declared, indices), upper)
    while indices and texts(indices[-1]) in ([r"\cdot"], [":"]):
        indices.pop()
    label, upper = take_labels(reader, upper)
    mark = hat + "".join(map(label_word, written.lower)) + label
    if _lacks_sample_index(reader, declared, indices):
        indices.insert(0, [written.letter._replace(text=declared.indices[0].name)])
    missing, spare = len(declared.indices) - len(indices), len(declared.axes) - len(indices)
    if not 0 <= spare <= 2 or not all(map(_may_fill, indices, declared.axes)):
        return None
    same_mark = 2 if declared.mark == mark else int(not declared.mark)
    rank = (
        takes_tail,
        len(form.literal),
        missing <= 0,
        same_mark,
        bool(form.upper),
        -abs(missing),
        not form.tail,
    )
    return Match(declared, indices, mark, upper, takes_tail, rank)


def _fill_form(
    reader: Reader, form: Form, lower: list[Tokens], scripts: list[Token], following: Token
) -> tuple[list[Tokens], list[Token], bool] | None:
    """The indices, the superscripts left over, and whether the brackets that follow are the form's.

    Wherever the form puts its indices, they may also all be written as subscripts.
    """
    holes, subscripts = Holes(), lower[len(form.literal) :]
    upper = _match_upper(reader, form, scripts, holes) if form.upper else scripts
    if upper is None:
        return (subscripts, scripts, False) if hole(unwrap(form.upper, "(")) else None
    takes_tail = bool(form.tail and matches([form.tail], [following], found := dict(holes)))
    if form.tail and not takes_tail and len(lower) > len(form.lower) and not holes:
        return subscripts, upper, False
    holes = found if takes_tail else holes
    if not all(matches(*pair, holes) for pair in zip(form.lower, lower, strict=False)):
        return None
    if sorted(holes) != list(range(1, len(holes) + 1)):
        return None
    return [holes[place] for place in sorted(holes)] + lower[len(form.lower) :], upper, takes_tail


def _lacks_sample_index(reader: Reader, declared: Declaration, indices: list[Tokens]) -> bool:
    """In the reading for any one point, x is x_i and x_j is x_ij."""
    if reader.flipped != ANY_POINT or not _is_doubtful(reader, declared, indices):
        return False
    sample = declared.indices[0]
    return sample in reader.context.indices[:1] and sample.name not in (*reader.bound, *map(spell, indices))


def _match_upper(reader: Reader, form: Form, scripts: list[Token], holes: Holes) -> list[Token] | None:
    """The superscripts that are left once one has fitted the template."""
    index = unwrap(form.upper, "(")
    for place, script in enumerate(scripts):
        tokens, size = script.inner or (script,), len(form.upper)
        others, rest = scripts[:place] + scripts[place + 1 :], script._replace(inner=tokens[size:])
        is_operation = texts(tokens) in _NEVER_AN_INDEX and not reader.knows(spell(tokens))
        if hole(index) and (is_operation or label_word(tokens)):
            continue
        if matches(form.upper, tokens, holes):
            return others
        may_split = is_group(tokens[0], "(") or take_labels(reader, [rest])[0]
        if may_split and matches(form.upper, tokens[:size], holes):
            return [rest, *others]
        if tokens[0].kind == "letter" and hole(index):
            return others if matches(index, tokens, holes) else None
    return None


def _digits_apart(declared: Declaration, indices: list[Tokens]) -> list[Tokens]:
    """A_{12} is an entry of a matrix."""
    if len(indices) == 1 < len(declared.axes) and len(indices[0]) == 1:
        token = indices[0][0]
        if token.kind == "number" and len(token.text) == 2 and len(declared.indices) != 1:
            return [[token._replace(text=digit)] for digit in token.text]
    return indices


def _raised_index(
    reader: Reader, declared: Declaration, indices: list[Tokens], upper: list[Token]
) -> tuple[list[Tokens], list[Token]]:
    """x^{(i)} for a declared x_i: the index goes to the slot that has its range."""
    for place, script in enumerate(upper if len(indices) < len(declared.axes) else ()):
        inner = script.inner[0].inner if counter(script.inner[:1]) else ()
        if len(inner) != 1 or inner[0].kind != "letter":
            continue
        name = inner[0].text
        index = reader.bound[name][0] if name in reader.bound else reader.context.index(name)
        slots = [
            slot
            for slot, axis in enumerate(declared.axes[: len(indices) + 1])
            if index and axis == index.range
        ]
        if slots or (len(indices) < len(declared.indices) and (name != "t" or index)):
            slot, rest = slots[0] if slots else 0, script.inner[1:]
            left = upper[:place] + [script._replace(inner=rest)] * bool(rest) + upper[place + 1 :]
            return [*indices[:slot], inner, *indices[slot:]], left
    return indices, upper


def _may_fill(item: Tokens, axis: s.Range) -> bool:
    if len(item) != 1 or not item[0].text.isdigit():
        return True
    value = int(item[0].text)
    too_low = isinstance(axis.first, s.Number) and value < axis.first.value
    return not too_low and not (isinstance(axis.last, s.Number) and value > axis.last.value)


def build(reader: Reader, match: Match, written: Written, cursor: Cursor) -> Expr:
    """The matched symbol, with its arguments, powers and transposes."""
    declared, items, mark = match.declaration, match.indices, match.mark
    tail = cursor.take() if match.takes_tail else None
    if declared.definition is None and (iterate := label_in_brackets(reader, cursor.peek())) is not None:
        mark += iterate
        cursor.take()
    if _holds_indices(reader, cursor.peek(), len(declared.axes) - len(items), is_exact(match)):
        items = items + list(split(cursor.take().inner, ","))
    try:
        indices = tuple(reader.subscript(*pair) for pair in zip(items, declared.axes, strict=False))
    except UndeclaredSymbol:
        raise undeclared(written) from None
    if _is_doubtful(reader, declared, items):
        reader.doubt = reader.doubt or undeclared(written)
    symbol = s.Symbol(declared if declared.mark == mark else replace(declared, mark=mark), indices)
    if entry := _entry_of_power(reader, symbol, match.upper, written.upper_first):
        return entry
    called = call_defined(reader, symbol, tail, cursor) if declared.definition is not None else symbol
    return reader.raise_to(called, match.upper)


def _is_doubtful(reader: Reader, declared: Declaration, items: list[Tokens]) -> bool:
    """Whether a symbol with indices left off may be another one: λ beside λ_k, or x_j beside x_ij."""
    if not declared.indices or len(items) == len(declared.axes):
        return False
    if not items:
        return "_" not in declared.name
    name = spell(items[0])
    usual = reader.context.index(name)
    actual = reader.bound[name][0] if name in reader.bound else usual
    return any(index and index.range != declared.axes[0] for index in (usual, actual))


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
    if (plain := None if written.lower else _plain_letter(reader, letter)) is not None:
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
