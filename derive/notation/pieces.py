"""The pieces of a row, and what the words between them say."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from derive.notation import vocabulary as v
from derive.notation.tokens import Token, Tokens, has_sign, split, texts

if TYPE_CHECKING:
    pass

PUNCTUATION = (",", ";", ".", ":")
_RESTRICTING = {"if", "when", "whenever", "unless", "provided", "assuming", "only", "otherwise", "except"}


def flatten(tokens: Tokens) -> Iterator[Token]:
    """Open the environments that only lay out rows."""
    for place, token in enumerate(tokens):
        stands_alone = not place or tokens[place - 1].kind in ("arrow", "words", "layout")
        holds_rows = token.text in v.ROW_ENVIRONMENTS or (stands_alone and _is_system(token))
        if (token.kind == "environment" and holds_rows) or (token.text == "{" and has_sign(token.inner)):
            yield from flatten(token.inner)
        else:
            yield token


def _is_system(token: Token) -> bool:
    return token.text in ("array", "cases", "matrix") and has_sign(token.inner)


def word_list(text: str) -> list[str]:
    return re.findall(r"[a-z]+", text.lower().replace("s.t.", "st"))


def arrow_in_words(words: list[str]) -> str:
    if words in (["iff"], ["if", "and", "only", "if"]):
        return "iff"
    if words == ["implies"]:
        return "implies"
    concludes = set(words[:1]) & v.ARROW_WORDS or words[-1:] in (["get"], ["gives"], ["equivalently"])
    return "therefore" if concludes else ""


def sets_condition(words: list[str], following: Tokens, *, has_claim: bool, in_reason: bool) -> bool:
    """Before a claim, "for the mean" is a heading. "Where" opens a definition, unless a bound follows."""
    first = words[0] if words else ""
    if _RESTRICTING & set(words) or (first in ("where", "with") and is_restriction(following)):
        return True
    if has_claim and (v.PROPERTIES & set(words) or words == ["or"]):
        return not in_reason
    return first in v.CONDITION_WORDS and (first != "for" or has_claim or len(words) < 3)


def is_run(tokens: Tokens) -> bool:
    """1, ..., K"""
    return bool(tokens) and tokens[0].kind == "number" and bool({r"\dots", ","} & set(texts(tokens[1:2])))


def is_restriction(piece: Tokens) -> bool:
    """A bound on one symbol, such as t ≥ 1, i ≠ j or k = 1, ..., K."""
    signs = [token.text for token in piece if token.kind == "sign"]
    sides = split(piece, set(signs))
    if not signs or not sides[0] or not set(signs) <= {"=", "<", ">", r"\le", r"\ge", r"\ne", r"\in"}:
        return False
    if signs == [r"\in"] or signs == ["="]:
        return is_one_term(sides[0]) and (signs == [r"\in"] or is_run(sides[1]))
    return "=" not in signs and all(map(is_one_term, sides))


def is_one_term(side: Tokens) -> bool:
    return sum(token.kind == "letter" for token in side) <= 1 and not any(
        t.kind in ("group", "operator", "function") for t in side
    )


def pieces_of(row: list[Token]) -> list[tuple[Token | None, list[Token]]]:
    """Each piece with the separator before it. An & beside a sign, and commas in 1, ..., K, part nothing."""
    pieces: list[tuple[Token | None, list[Token]]] = [(None, [])]
    for place, token in enumerate(row):
        before, after = pieces[-1][1], row[place + 1 : place + 2]
        in_run = (
            token.text == ","
            and before
            and after
            and (
                r"\dots" in (before[-1].text, after[0].text)
                or (
                    before[-1].kind == after[0].kind == "number"
                    and has_sign(before)
                    and texts(row[place + 2 : place + 3]) in ([], [","], [r"\dots"], ["."])
                )
            )
        )
        if (
            token.text == "&"
            and before
            and (before[-1].kind == "sign" or (after and after[0].kind == "sign"))
        ):
            continue
        if not in_run and (
            token.kind in ("layout", "words", "arrow") or token.text in (*PUNCTUATION, r"\forall")
        ):
            pieces.append((token, []))
        else:
            before.append(token)
    return pieces
