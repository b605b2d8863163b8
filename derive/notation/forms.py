"""How a symbol is written: where its indices go, and which scripts are labels."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from derive.notation.lexer import tokenize
from derive.notation.syntax import Declaration
from derive.notation.tokens import Cursor, Token, Tokens, ends_operand, is_group, spell, split, texts, unwrap
from derive.notation.vocabulary import words

SEPARATORS = (",", ";", r"\mid")
_WORD_LABELS = words("new old ML MLE MAP opt prev next best init true  mle")
_COUNTER = re.compile(r"\((?:(?:[a-z]|\\ell|\\tau)(?:[+-]\d)?|\d+)\)")

Holes = dict[int, Tokens]


class Written(NamedTuple):
    """A letter with its scripts. A prime counts as a superscript."""

    letter: Token
    lower: list[Tokens]
    upper: list[Token]
    upper_first: bool = False

    @classmethod
    def take(cls, cursor: Cursor) -> Written:
        letter, lower, upper, upper_first = cursor.take(), list[Tokens](), [], False
        while cursor.peek().kind == "script" or cursor.peek().text == "'":
            script = cursor.take()
            if script.text == "_":
                lower += items(script.inner)
            else:
                upper_first = upper_first or not lower
                upper.append(script)
        return cls(letter, lower, upper, upper_first)

    @property
    def latex(self) -> str:
        """Without its superscripts."""
        return self.letter.text + subscript([spell(item) for item in self.lower])

    @property
    def name(self) -> str:
        """As the name of an index, such as k' or z^{(i)}."""
        return self.latex + spell(self.upper)


class Form(NamedTuple):
    """A declaration's template, in which #1, #2, ... stand for its indices."""

    letter: str
    lower: list[Tokens]
    upper: Tokens
    tail: Token | None  # the brackets of \mu_k[j] or r(x, k)
    literal: list[str]  # the leading subscripts that are part of the name


def subscript(parts: list[str]) -> str:
    """Indices side by side where each is one letter, and otherwise between commas."""
    if not parts:
        return ""
    simple = all(re.fullmatch(r"(?:[A-Za-z]|#\d)'*", part) for part in parts)
    inner = ("" if simple else ",").join(parts)
    return f"_{inner}" if len(inner) == 1 else f"_{{{inner}}}"


def is_index_letter(token: Token) -> bool:
    """Whether it could name an index that nobody declared."""
    return token.kind == "letter" and token.text.islower() and "{" not in token.text


def is_one_name(tokens: Tokens) -> bool:
    """Whether the tokens are one letter with its scripts."""
    cursor = Cursor(unwrap(tokens), 0)
    return Written.take(cursor).letter.kind == "letter" and not cursor


def form_of(declaration: Declaration) -> Form:
    return _form(
        declaration.template or declaration.name, 0 if declaration.template else len(declaration.indices)
    )


@lru_cache(maxsize=1024)
def _form(template: str, arity: int) -> Form:
    cursor = Cursor(tokenize(template), 0)
    written = Written.take(cursor)
    holes: list[Tokens] = [[Token("other", f"#{place + 1}", 0, 0)] for place in range(arity)]
    upper = [token for script in written.upper for token in script.inner or [script]]
    literal = list(takewhile(lambda item: "#" not in item, map(spell, written.lower)))
    return Form(written.letter.text, written.lower + holes, upper, cursor.take() if cursor else None, literal)


def items(tokens: Tokens) -> list[Tokens]:
    """The indices in a subscript, which stand side by side or between commas."""
    found: list[Tokens] = []
    for part in split(unwrap(tokens), ","):
        if label_word(part):
            found.append(part)
            continue
        start = 0
        for place, token in enumerate(part[1:], 1):
            before = part[place - 1]
            if _starts_item(token) and (ends_operand(before) or hole([before]) or before.text == r"\cdot"):
                found.append(unwrap(part[start:place]))
                start = place
        found += [unwrap(part[start:])] if part else []
    return found


def _starts_item(token: Token) -> bool:
    return token.kind in ("letter", "number", "group") or token.text == r"\cdot" or bool(hole([token]))


def hole(tokens: Tokens) -> int:
    """The n of #n, or 0."""
    return int(tokens[0].text[1]) if len(tokens) == 1 and re.fullmatch(r"#\d", tokens[0].text) else 0


def matches(pattern: Tokens, tokens: Tokens, holes: Holes) -> bool:
    """Whether the tokens fit the pattern, noting what fills each hole."""
    if place := hole(pattern):
        return bool(tokens) and spell(holes.setdefault(place, tokens)) == spell(tokens)
    tokens = unwrap(tokens)
    wanted, given = split(pattern, SEPARATORS), split(tokens, SEPARATORS)
    if len(wanted) > 1:
        return count_before_bar(pattern) == count_before_bar(tokens) and _all_match(wanted, given, holes)
    pairs = zip(pattern, tokens, strict=False)
    return len(pattern) == len(tokens) and all(_fits(*pair, holes) for pair in pairs)


def count_before_bar(arguments: Tokens) -> int:
    """How many arguments stand before the first bar or semicolon."""
    return len(split(split(arguments, SEPARATORS[1:])[0], ","))


def _all_match(patterns: Sequence[Tokens], parts: Sequence[Tokens], holes: Holes) -> bool:
    pairs = zip(patterns, parts, strict=False)
    return len(patterns) == len(parts) and all(matches(*pair, holes) for pair in pairs)


def _fits(pattern: Token, token: Token, holes: Holes) -> bool:
    if hole([pattern]):
        return matches([pattern], [token], holes)
    if pattern.text != token.text:
        return False
    if pattern.text == "_":
        return _all_match(items(pattern.inner), items(token.inner), holes)
    return matches(pattern.inner, token.inner, holes) if pattern.inner or token.inner else True


def fill(template: str, values: Mapping[int, str]) -> str:
    """The template with its holes filled. Indices side by side get commas where they need them."""

    def value(found: re.Match[str]) -> str:
        parts = [values[int(place)] for place in found.group().split("#")[1:]]
        if len(parts) > 1:
            return subscript(parts)[2:-1]
        before, after = template[: found.start()], template[found.end() :]
        if before[-1:] in ("_", "^") and len(parts[0]) > 1:
            return f"{{{parts[0]}}}"
        return " " * bool(re.search(r"\\[A-Za-z]+$", before)) + parts[0] + " " * after[:1].isalpha()

    return re.sub(r"(?:#\d)+", value, template)


def label_word(tokens: Tokens) -> str:
    """The label that the tokens spell, such as "new", with or without brackets."""
    word = "".join(texts(unwrap(tokens, ("{", "(")))).removeprefix(r"\mathrm{").removesuffix("}")
    return word if word in _WORD_LABELS or word == "*" else ""


def counter(tokens: Tokens) -> str:
    """The label that the tokens spell if they count iterations, such as "(t+1)"."""
    if len(tokens) == 1 and is_group(tokens[0], "(["):
        label = f"({spell(tokens[0].inner)})"
        return label if _COUNTER.fullmatch(label) else ""
    return ""
