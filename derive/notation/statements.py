"""One display, split into chains of relations. Nothing here depends on what the symbols mean."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import TYPE_CHECKING

from derive.notation import vocabulary as v
from derive.notation.lexer import tokenize_with_notes
from derive.notation.pieces import (
    PUNCTUATION,
    arrow_in_words,
    flatten,
    is_one_term,
    is_restriction,
    is_run,
    pieces_of,
    sets_condition,
    word_list,
)
from derive.notation.tokens import Token, Tokens, has_sign, is_group, spell, split, texts, walk_tokens

if TYPE_CHECKING:
    from derive.notation.context import Context

_OPERATORS = frozenset(("+", "-", "/", r"\pm", r"\circ", *v.TIMES))
_NARROWS = re.compile(r"_\{(?!\w(?:, \w)*(?: = 1)?\})")  # any subscript of a sum but i, or i = 1
_DEFINING = (":=", "=:", r"\equiv", r"\leftarrow")


@dataclass(frozen=True)
class Side:
    tokens: tuple[Token, ...]
    start: int
    end: int

    @property
    def latex(self) -> str:
        return spell(self.tokens)

    @property
    def empty(self) -> bool:
        return not self.tokens

    def __add__(self, other: Side) -> Side:
        return Side(self.tokens + other.tokens, self.start, other.end)


@dataclass(frozen=True)
class Sign:
    comparison: str  # a Comparison, or "in", "sim", "to" or "order", which cannot be checked
    offset: int
    defines: bool = False
    latex: str = "="
    note: str = ""  # what is written above it


@dataclass(frozen=True)
class Statement:
    """A chain of relations. With no sign, it is mathematics that claims nothing."""

    sides: tuple[Side, ...]
    signs: tuple[Sign, ...] = ()
    conditions: tuple[Side, ...] = ()
    arrow: str = ""  # "implies", "implied", "iff" or "therefore", if one stands before it
    words: str = ""
    aside: bool = False  # a reason given beside a chain, and no part of it
    on_a_brace: bool = False

    @property
    def continues(self) -> bool:
        """Whether it opens with a sign, and so resumes an earlier chain."""
        return bool(self.signs) and self.sides[0].empty

    @property
    def extends(self) -> bool:
        """Whether it opens with an operator, and so may be the rest of an earlier side."""
        return not self.arrow and not self.sides[0].empty and self.sides[0].tokens[0].text in _OPERATORS


def parse_statements(text: str, context: Context, start: int = 0) -> tuple[Statement, ...]:
    """Raises NotationError only past a limit; a side that is at fault raises when it is read."""
    splitter = _Splitter()
    tokens, notes = tokenize_with_notes(text, context.macros, start)
    for row in split(list(flatten(tokens)), (r"\\",)):
        if any(token.kind != "layout" for token in row):
            splitter.add_row(row)
    statements = [statement for draft in splitter.drafts for statement in draft.finish()]
    for spanned, note in notes if statements else ():
        place = sum(statement.sides[0].start <= spanned.end for statement in statements[1:]) + 1
        host = next((one for one in statements[place - 1 :: -1] if not one.on_a_brace), statements[0])
        statements.insert(place, _on_a_brace(spanned, note, host))
    return tuple(statements)


def _on_a_brace(spanned: Token, note: Token, host: Statement) -> Statement:
    """A note such as "= K" is a claim, unless a sum around it may narrow the range of its indices."""
    side = next((side for side in host.sides if side.end > spanned.start), host.sides[-1])
    narrowed = any(
        operator.kind == "operator" and operator.end <= spanned.start and _NARROWS.match(spell([below]))
        for operator, below in pairwise(walk_tokens(side.tokens))
    )
    is_worded = any(token.kind == "words" or "const" in token.text for token in walk_tokens([note]))
    if narrowed or is_worded or not (len(note.inner) > 1 and note.inner[0].kind == "sign" and spanned.inner):
        return Statement((Side(note.inner, spanned.start, note.end),), aside=True, on_a_brace=True)
    sides, signs = _chain([*spanned.inner, *note.inner])
    return Statement(sides, signs, host.conditions, aside=True, on_a_brace=True)


@dataclass
class _Draft:
    tokens: list[Token] = field(default_factory=list)
    conditions: list[list[Token]] = field(default_factory=list)
    asides: list[_Draft] = field(default_factory=list)
    arrow: str = ""
    words: str = ""
    aside: bool = False
    indented: bool = False  # whether it began after an &

    @property
    def is_open(self) -> bool:
        """Whether an operand must come next."""
        return bool(self.tokens) and (self.tokens[-1].kind == "sign" or self.tokens[-1].text in _OPERATORS)

    def finish(self) -> Iterator[Statement]:
        conditions = tuple(_side(tokens, 0) for tokens in self.conditions if tokens)
        if self.tokens:
            sides, signs = _chain(self.tokens)
            yield Statement(sides, signs, conditions, self.arrow, self.words, self.aside)
        else:
            yield from (Statement((condition,)) for condition in conditions)
        for aside in self.asides:
            yield from aside.finish()


def _side(tokens: Tokens, place: int) -> Side:
    return Side(tuple(tokens), tokens[0].start, tokens[-1].end) if tokens else Side((), place, place)


def _chain(tokens: list[Token]) -> tuple[tuple[Side, ...], tuple[Sign, ...]]:
    marks = [token for token in tokens if token.kind == "sign"]
    parts = split(tokens, {mark.text for mark in marks})
    places = [tokens[0].start] + [mark.end for mark in marks]
    signs = [Sign(v.SIGNS[m.text], m.start, m.text in _DEFINING, m.text, _note(m)) for m in marks]
    if len(signs) == 1 and is_run(parts[1]):
        signs = [replace(signs[0], comparison="in")]
    return tuple(map(_side, parts, places)), tuple(signs)


def _note(sign: Token) -> str:
    return re.sub(r"\\(mathrm|text)|[{} ]", "", spell(sign.inner))


class _Splitter:
    """Rows are cut into pieces at commas, words, arrows and wide spaces; each piece then finds its place."""

    def __init__(self) -> None:
        self.drafts = [_Draft()]
        self.target: list[Token] | None = None  # the condition or the aside that is being written
        self.leads = self.in_reason = False  # whether this row opens with a condition, or has given a reason

    @property
    def current(self) -> _Draft:
        return self.drafts[-1]

    def begin(self) -> _Draft:
        """A condition that opens a row belongs to the statement that begins later in that row."""
        if self.current.tokens:
            self.drafts.append(_Draft(conditions=[self.current.conditions.pop()] if self.leads else []))
        self.target, self.leads = None, False
        return self.current

    def add_row(self, row: list[Token]) -> None:
        self.target, self.leads, self.in_reason = None, False, False
        indented, gap = row[0].text == "&", r"\\"
        for separator, piece in pieces_of(row):
            if separator is not None:
                gap = self._separate(separator, gap, piece)
            if piece:
                self._place(piece, gap, indented)
                gap = ""

    def _separate(self, token: Token, gap: str, following: list[Token]) -> str:
        """Act on what stands between two pieces, and say how strongly it parts them."""
        if token.kind == "arrow":
            self.begin().arrow = v.ARROWS[token.text]
            return "new"
        if token.text == r"\forall":
            self._condition([token], gap)
        elif token.kind == "words":
            return self._words(token, gap, following)
        elif token.text == ":" and not self.current.tokens:
            self.target = None
        elif token.text in PUNCTUATION:
            return gap if gap == "new" else token.text
        return gap or token.text

    def _condition(self, tokens: list[Token], gap: str) -> None:
        self.target = tokens
        self.current.conditions.append(tokens)
        self.leads |= gap == r"\\"

    def _words(self, token: Token, gap: str, following: list[Token]) -> str:
        words = word_list(token.text)
        first, draft = words[0] if words else "", self.current
        self.in_reason |= first in v.REASON_WORDS
        if arrow := arrow_in_words(words):
            draft = self.begin()
            draft.arrow, draft.words = "" if draft.conditions else arrow, token.text
            return "new"
        has_claim = bool(draft.tokens) and gap != r"\\"
        if self.target is not None and any(self.target is part for part in draft.conditions):
            self.target.append(token)
        elif sets_condition(words, following, has_claim=has_claim, in_reason=self.in_reason):
            self._condition([token], gap)
        elif draft.is_open:
            draft.tokens.append(token)
        elif not following or following[0].kind == "sign":
            draft.words = draft.words if draft.tokens else token.text
            draft.tokens += [token] * bool(draft.tokens and following and not gap)
            return gap
        elif draft.tokens and gap != r"\\" and (first in v.REASON_WORDS or not has_sign(following)):
            draft.asides.append(_Draft(words=token.text, aside=True))
            self.target = draft.asides[-1].tokens
        else:
            self.begin().words = token.text
            return "new"
        return ""

    def _place(self, piece: list[Token], gap: str, indented: bool) -> None:
        draft, first = self.current, piece[0]
        if self.target is not None and not self._ends_target(piece, gap):
            self.target += [Token("other", ",", first.start, first.start)] * bool(gap and self.target) + piece
        elif draft.tokens and gap and not draft.is_open and self._remark(piece):
            pass
        elif not draft.tokens or self._joins(piece, gap, indented):
            self.target = None
            if draft.is_open and gap == r"\\" and first.text == draft.tokens[-1].text:
                draft.tokens.pop()  # a sign or an operator, repeated across the line break
            draft.indented = draft.indented if draft.tokens else indented
            draft.tokens += piece
        elif (
            gap != r"\\"
            and has_sign(draft.tokens)
            and is_restriction(piece)
            and not is_restriction(draft.tokens)
        ):
            self._condition(piece, gap)
        else:
            draft = self.begin()
            draft.tokens, draft.indented = piece, indented

    def _ends_target(self, piece: list[Token], gap: str) -> bool:
        """Whether a piece after a condition is no more of it: in ∀k, a = b it is the statement."""
        last = self.target[-1] if self.target else None
        if not gap or last is None or last.kind == "words" or last.text == r"\forall":
            return False
        follows_claim = self.current.tokens and not self.leads
        is_listed = follows_claim and gap == "," and is_one_term(split(piece, "=")[0])
        is_letter = len(piece) == 1 and not has_sign(piece)
        return piece[0].kind == "sign" or not (is_restriction(piece) or is_listed or is_letter)

    def _remark(self, piece: list[Token]) -> bool:
        """Take up a remark in brackets beside a chain: a label, a reason or a condition."""
        is_bracketed = len(piece) == 1 and is_group(piece[0], "([")
        inner = piece[0].inner if is_bracketed else piece

        said = [word for token in inner if token.kind == "words" for word in word_list(token.text)]
        is_property = v.PROPERTIES & set(said) and not v.REASON_WORDS & set(said)
        if is_bracketed and (is_restriction(inner) or is_property or texts(inner[:1]) == [r"\forall"]):
            self.current.conditions.append(list(inner))
        elif is_bracketed and (has_sign(inner) or any(token.kind == "words" for token in inner)):
            nested = _Splitter()
            nested.add_row(list(inner))
            for draft in nested.drafts:
                self.current.conditions += draft.conditions
                self.current.asides.append(replace(draft, conditions=[], aside=True, arrow=""))
        else:
            is_label = is_bracketed and all(token.kind == "number" or token.text == "*" for token in inner)
            return is_label or (len(inner) == 1 and bool(re.match(r"\\mathrm\{(?!const)", inner[0].text)))
        return True

    def _joins(self, piece: list[Token], gap: str, indented: bool) -> bool:
        draft, first = self.current, piece[0]
        if gap == "new":
            return False
        if not gap or draft.is_open or first.kind == "sign":
            return True
        if gap in PUNCTUATION:
            return first.text == "+" and not has_sign(piece)
        hangs = gap == r"\\" and indented and not draft.indented and has_sign(draft.tokens)
        if first.text in _OPERATORS:
            return first.text != "-" or hangs or not has_sign(piece)
        if gap == r"\\":
            return hangs and not has_sign(piece)
        return not (has_sign(piece) and has_sign(draft.tokens)) and not (has_sign(piece) and gap == r"\quad")
