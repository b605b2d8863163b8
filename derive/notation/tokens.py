"""Tokens, in which brackets and scripts hold what is inside them, and a cursor over them."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Literal, NamedTuple

from derive.notation.errors import NotationError

Kind = Literal[
    "letter",  # with its accent and font, or an upright name: x, \bar{T}, \mathcal{N}, \mathrm{Var}
    "number",
    "words",
    "sign",  # `inner` is what is written above it
    "arrow",
    "function",
    "operator",  # \sum and the others that bind a variable
    "group",  # `text` is the opening bracket
    "environment",
    "script",
    "layout",  # &, \\ and \quad
    "fault",  # `text` is the cause, raised when the token is read
    "other",
]


class Token(NamedTuple):
    kind: Kind
    text: str
    start: int
    end: int
    inner: tuple[Token, ...] = ()
    closer: str = ""


Tokens = Sequence[Token]
NOTHING = Token("other", "", 0, 0)
_COMMAND_AT_END = re.compile(r"\\[A-Za-z]+$")


def walk_tokens(tokens: Tokens) -> Iterator[Token]:
    for token in tokens:
        yield token
        if token.inner:
            yield from walk_tokens(token.inner)


def split(tokens: Tokens, separators: Collection[str]) -> list[list[Token]]:
    parts: list[list[Token]] = [[]]
    for token in tokens:
        if token.text in separators:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def texts(tokens: Tokens) -> list[str]:
    return [token.text for token in tokens]


def has_sign(tokens: Tokens) -> bool:
    return any(token.kind == "sign" for token in tokens)


def is_group(token: Token, openers: Collection[str] = ("(", "[", r"\{", "{")) -> bool:
    return token.kind == "group" and token.text in openers


def unwrap(tokens: Tokens, openers: Collection[str] = ("{",)) -> Tokens:
    """What is inside any brackets that enclose everything."""
    while len(tokens) == 1 and is_group(tokens[0], openers):
        tokens = tokens[0].inner
    return tokens


def ends_operand(token: Token) -> bool:
    return token.kind in ("letter", "number", "group", "environment", "script") or token.text in (
        "'", "!", r"\infty", r"\dots",
    )  # fmt: skip


def end_of_term(tokens: Tokens, start: int) -> int:
    """The place of the next + or − that joins two terms."""
    for place in range(start + 1, len(tokens)):
        if tokens[place].text in ("+", "-") and ends_operand(tokens[place - 1]):
            return place
    return len(tokens)


def join(*pieces: str) -> str:
    """LaTeX end to end, with a space only where a command would run into a letter."""
    joined: list[str] = []
    for piece in filter(None, pieces):
        if joined and piece[0].isalpha() and _COMMAND_AT_END.search(joined[-1][-20:]):
            joined.append(" ")
        joined.append(piece)
    return "".join(joined)


def spell(tokens: Tokens) -> str:
    """The tokens as LaTeX, in one spelling."""
    return join(*map(_spell, tokens)).strip()


def _spell(token: Token) -> str:
    match token.kind:
        case "group":
            return join(token.text, spell(token.inner), token.closer)
        case "script":
            inner = spell(token.inner)
            return token.text + (inner if len(inner) == 1 else f"{{{inner}}}")
        case "environment":
            return rf"\begin{{{token.text}}} {spell(token.inner)} \end{{{token.text}}}"
        case "words":
            return rf"\text{{ {token.text} }}"
        case "function" if token.text[1:] not in ("exp", "log", "ln", "sin", "cos", "tanh", "det"):
            return rf"\operatorname{{{token.text[1:]}}}"
        case "operator" if token.text.startswith(r"\arg"):
            return rf"\operatorname*{{arg\,{token.text[4:]}}}"
        case "sign" | "arrow" | "layout":
            return f" {token.text} "
        case "fault":
            return token.closer
    return {",": ", ", ";": "; ", r"\mid": r" \mid "}.get(token.text, token.text)


class Cursor:
    """A place in a list of tokens. Past the end stands a token with no text."""

    __slots__ = ("_last", "position", "tokens")

    def __init__(self, tokens: Tokens, end: int) -> None:
        self.tokens = [token for token in tokens if token.kind != "layout"]
        self.position = 0
        self._last = Token("other", "", end, end)

    def __bool__(self) -> bool:
        return self.position < len(self.tokens)

    def peek(self, ahead: int = 0) -> Token:
        place = self.position + ahead
        return self.tokens[place] if place < len(self.tokens) else self._last

    def take(self) -> Token:
        token = self.peek()
        self.position += 1
        return token

    def accept(self, *wanted: str) -> Token | None:
        return self.take() if self.peek().text in wanted else None

    def rest(self) -> list[Token]:
        return self.tokens[self.position :]

    def open_group(self) -> None:
        """Drop the braces around the next token."""
        self.tokens[self.position : self.position + 1] = self.peek().inner


def unexpected(token: Token) -> NotationError:
    """The error for a token that cannot stand where it does."""
    if token.kind == "fault":
        return NotationError(token.start, *token.text.split("\n"))
    if not token.text:
        return NotationError(token.start, "an expression is missing here.", "Complete the formula.")
    if token.kind == "words":
        cause = f'the words "{token.text}" cannot be read as mathematics.'
        return NotationError(token.start, cause, "Write them as a formula, or move them out of it.")
    if token.text in (r"\dots", r"\vdots", r"\ddots"):
        return NotationError(token.start, "dots do not say which terms are meant.", r"Use \sum or \prod.")
    if token.text in (r"\pm", r"\mp"):
        return NotationError(token.start, "± stands for two formulas.", "Write each on its own.")
    if token.text in (r"\mid", r"\|"):
        return NotationError(token.start, "this bar has no partner.", r"Pair it, as in \lvert x \rvert.")
    if token.kind == "other" and token.text[1:].isalpha():
        remedy = "If it is a macro, give its definition in the document or in the context's `macros`."
        return NotationError(token.start, f"the command {token.text} is not known here.", remedy)
    return NotationError(token.start, f"{spell([token])[:40]} is not expected here.", "Correct the formula.")


def starts_factor(token: Token) -> bool:
    is_operand = token.kind in ("letter", "number", "group", "function", "operator", "environment")
    return is_operand or token.text in (r"\frac", r"\binom", r"\sqrt", r"\partial", r"\infty")
