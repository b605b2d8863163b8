"""Which declaration a written symbol fits, and what fills its indices."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from derive.notation import syntax as s
from derive.notation.forms import (
    Form,
    Holes,
    Written,
    counter,
    form_of,
    hole,
    label_word,
    matches,
)
from derive.notation.grammar.labels import take_labels
from derive.notation.syntax import Declaration
from derive.notation.tokens import Token, Tokens, has_sign, is_group, spell, texts, unwrap, walk_tokens

if TYPE_CHECKING:
    from derive.notation.grammar.reader import Reader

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
    found = dict(holes)
    takes_tail = bool(form.tail and matches([form.tail], [following], found))
    takes_tail = takes_tail and all(_may_be_index(reader, tokens) for tokens in found.values())
    if form.tail and not takes_tail and len(lower) > len(form.lower) and not holes:
        return subscripts, upper, False
    holes = found if takes_tail else holes
    if not all(matches(*pair, holes) for pair in zip(form.lower, lower, strict=False)):
        return None
    if sorted(holes) != list(range(1, len(holes) + 1)):
        return None
    return [holes[place] for place in sorted(holes)] + lower[len(form.lower) :], upper, takes_tail


def _may_be_index(reader: Reader, tokens: Tokens) -> bool:
    """Brackets that hold a comparison or a real symbol are a factor, as in μ_k [a + b]."""
    inside = texts(list(walk_tokens(tokens)))
    letters = (text for text in inside if len(inside) > 1 and not reader.context.index(text))
    symbols = [declared for letter in letters for declared in reader.context.by_letter.get(letter, [])]
    return not has_sign(tokens) and all(declared.domain.integer for declared in symbols)


def _lacks_sample_index(reader: Reader, declared: Declaration, indices: list[Tokens]) -> bool:
    """In the reading for any one point, x is x_i and x_j is x_ij."""
    if reader.flipped != ANY_POINT or not is_doubtful(reader, declared, indices):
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


def is_doubtful(reader: Reader, declared: Declaration, items: list[Tokens]) -> bool:
    """Whether a symbol with indices left off may be another one: λ beside λ_k, or x_j beside x_ij."""
    if not declared.indices or len(items) == len(declared.axes):
        return False
    if not items:
        return "_" not in declared.name
    name = spell(items[0])
    usual = reader.context.index(name)
    actual = reader.bound[name][0] if name in reader.bound else usual
    return any(index and index.range != declared.axes[0] for index in (usual, actual))
