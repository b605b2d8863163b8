"""Sums written with dots: a_1 + a_2 + ... + a_K."""

from derive.notation.tokens import Token, Tokens, spell, split, texts

_INDEX = r"\imath"


def without_dots(tokens: Tokens) -> Tokens:
    """The same with Σ, if the terms differ only in one subscript that goes up by one. Else unchanged."""
    if len(tokens) < 5:
        return tokens
    terms = split(tokens, ("+",))
    dots = [place for place, term in enumerate(terms) if texts(term) == [r"\dots"]]
    if len(dots) != 1 or dots[0] != len(terms) - 2 or not dots[0]:
        return tokens
    tail = terms[-1][len(terms[0]) :]
    last, changes = terms[-1][: len(terms[0])], dict[tuple[str, str], tuple[Token, Token]]()
    general = _general_term(terms[0], last, changes)
    if general is None or len(changes) != 1 or (tail and tail[0].text != "-"):
        return tokens
    ((first, final),) = changes.values()
    if not first.text.isdigit() or any(token.text == "-" for token in general):
        return tokens
    for value, term in enumerate(terms[: dots[0]], int(first.text)):
        if spell(term) != spell(general).replace(f"{{{_INDEX}}}", str(value)).replace(_INDEX, str(value)):
            return tokens
    lower = first._replace(
        kind="script", text="_", inner=(_index(first), first._replace(kind="sign", text="="), first)
    )
    upper = first._replace(kind="script", text="^", inner=(final,))
    total = (first._replace(kind="operator", text=r"\sum"), lower, upper, *general)
    return [Token("group", "(", tokens[0].start, last[-1].end, total, ")"), *tail]


def _index(place: Token) -> Token:
    return place._replace(kind="letter", text=_INDEX)


def _general_term(
    first: Tokens, last: Tokens, changes: dict[tuple[str, str], tuple[Token, Token]]
) -> Tokens | None:
    """The first term with an index wherever the last has another number or a letter, noting each change."""
    if len(first) != len(last):
        return None
    general = []
    for one, other in zip(first, last, strict=True):
        if one.text != other.text:
            changes[one.text, other.text] = one, other
            general.append(_index(one))
        elif (inner := _general_term(one.inner, other.inner, changes)) is None:
            return None
        else:
            general.append(one._replace(inner=tuple(inner)))
    return general
