"""Sums, products and columns written with dots: a_1 + a_2 + ... + a_K."""

from collections.abc import Sequence

from derive.notation.tokens import Token, Tokens, spell, split, texts, unwrap
from derive.notation.vocabulary import TIMES

_INDEX = r"\imath"
_DOTS = ([r"\dots"], [r"\vdots"])

Changes = dict[tuple[str, str], tuple[Token, Tokens]]


def without_dots(tokens: Tokens) -> Tokens:
    """The same with Σ or Π, if the terms differ only in one subscript that counts. Else unchanged."""
    if len(tokens) < 5 or r"\dots" not in texts(tokens):
        return tokens
    *terms, last = split(tokens, ("+",))
    if terms and "-" not in texts(terms[0]):
        last, tail = last[: len(terms[0])], last[len(terms[0]) :]
        if texts(tail[:1]) in ([], ["-"]) and (total := _operation(r"\sum", [*terms, last])):
            return [Token("group", "(", tokens[0].start, last[-1].end, tuple(total), ")"), *tail]
    is_one_term = {"+", "-", "/"}.isdisjoint(texts(tokens))
    return (is_one_term and _operation(r"\prod", split(tokens, TIMES))) or tokens


def dotted_column(rows: Sequence[Tokens]) -> Tokens | None:
    """The sum of the entries, if the rows are a column with dots whose entries count from 1."""
    if any("&" in texts(row) for row in rows):
        return None
    total = _operation(r"\sum", rows)
    return total if total and total[1].inner[-1].text == "1" else None


def _operation(operator: str, parts: Sequence[Tokens]) -> Tokens | None:
    """The first parts count up by one. Between the dots there may stand one at any letter."""
    dots = [place for place, part in enumerate(parts) if texts(part) in _DOTS]
    if not dots or not dots[0] or dots[-1] != len(parts) - 2:
        return None
    changes = Changes()
    general = _general_term(parts[0], parts[-1], changes)
    if general is None or len(changes) != 1 or r"\dots" in spell(general):
        return None
    ((first, final),) = changes.values()
    if not first.text.isdigit():
        return None
    for value, part in enumerate(parts[: dots[0]], int(first.text)):
        if spell(part) != spell(general).replace(f"{{{_INDEX}}}", str(value)).replace(_INDEX, str(value)):
            return None
    for part in parts[dots[0] : dots[-1]]:
        if texts(part) not in _DOTS and not _is_at_a_letter(parts[0], part, general):
            return None
    equals = first._replace(kind="sign", text="=")
    lower = first._replace(kind="script", text="_", inner=(_index(first), equals, first))
    upper = first._replace(kind="script", text="^", inner=tuple(final))
    term = Token("group", "(", general[0].start, general[-1].end, tuple(general), ")")
    return [first._replace(kind="operator", text=operator), lower, upper, term]


def _is_at_a_letter(first: Tokens, part: Tokens, general: Tokens) -> bool:
    changes = Changes()
    is_alike = _general_term(first, part, changes) == general
    return is_alike and len(changes) == 1 and all(letter.isalpha() for _, letter in changes)


def _index(place: Token) -> Token:
    return place._replace(kind="letter", text=_INDEX)


def _general_term(first: Tokens, last: Tokens, changes: Changes) -> Tokens | None:
    """The first term with an index wherever the last has another number or a letter, noting each change."""
    if len(first) != len(last):
        return None
    general = []
    for one, other in zip(first, last, strict=True):
        if one.text != other.text:
            changes[one.text, other.text] = one, [other]
            general.append(_index(one))
        elif one.text == "_" and len(one.inner) == 1 and texts(unwrap(other.inner))[1:2] in (["-"], ["+"]):
            changes[one.inner[0].text, spell(other.inner)] = one.inner[0], other.inner
            general.append(one._replace(inner=(_index(one.inner[0]),)))
        elif (inner := _general_term(one.inner, other.inner, changes)) is None:
            return None
        else:
            general.append(one._replace(inner=tuple(inner)))
    return general
