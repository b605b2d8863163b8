"""A document as a sequence of links: one relation sign each, with the sides that it joins."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from derive.checking import prose
from derive.checking.latent import contexts_for
from derive.checking.passages import Passage, passages_of
from derive.checking.result import Aside
from derive.lazy import lazy
from derive.notation.context import Context
from derive.notation.document import Document
from derive.notation.document.formula import Formula
from derive.notation.errors import NotationError
from derive.notation.reading import Reading, read_step
from derive.notation.statements import Side, Sign, Statement
from derive.notation.tokens import NOTHING, Token, has_sign, spell, texts
from derive.proof.verdicts import Step


@dataclass(frozen=True)
class Link:
    passage: Passage
    position: int  # of its sign in the statement

    @property
    def statement(self) -> Statement:
        return self.passage.statement

    @property
    def formula(self) -> Formula:
        return self.passage.formula

    @property
    def lead(self) -> str:
        return self.passage.lead

    @property
    def before_arrow(self) -> bool:
        return self.passage.next_arrow in ("implies", "iff")

    @property
    def backwards(self) -> bool:
        """Whether it stands on either side of ⇐."""
        return "implied" in (self.statement.arrow, self.passage.next_arrow)

    @property
    def left(self) -> Side:
        return self.statement.sides[self.position]

    @property
    def sign(self) -> Sign:
        return self.statement.signs[self.position]

    @property
    def right(self) -> Side:
        return self.statement.sides[self.position + 1]

    @property
    def first(self) -> bool:
        return self.position == 0 and not self.passage.resumes

    @property
    def last(self) -> bool:
        return self.position == len(self.statement.signs) - 1

    @property
    def line(self) -> int:
        return self.formula.position(self.sign.offset - self.passage.base)[0]

    @property
    def checked(self) -> bool:
        return self.formula.checked(self.sign.offset - self.passage.base)

    @lazy
    def latex(self) -> str:
        return f"{self.left.latex} {self.sign.latex} {self.right.latex}".strip()

    @property
    def objectives(self) -> tuple[str, Side, Side] | None:
        """The variable, f and g, if the link says that arg max f = arg max g."""
        left, right = _maximised(self.left), _maximised(self.right)
        return (*left, right[1]) if left and right and left[0] == right[0] else None

    @property
    def compares_extremes(self) -> bool:
        """Whether it says that min f = min g over one symbol, which holds if f = g."""
        left, right = self.left.tokens, self.right.tokens
        is_extreme = texts(left[:2]) in ([r"\min", "_"], [r"\max", "_"]) and texts(left[2:3]) != ["^"]
        return is_extreme and self.sign.comparison == "=" and spell(left[:2]) == spell(right[:2])

    @property
    def differentiates(self) -> bool:
        """Whether the left side shows a derivative, even if it cannot be read."""
        return bool(re.search(r"\\partial|\\nabla|\\frac\{d", self.left.latex))

    @property
    def names_a_maximiser(self) -> bool:
        return self.first and not _maximised(self.left) and bool(_maximised(self.right))

    def readings(self, context: Context) -> tuple[Reading, ...]:
        left, right = self.objectives[1:] if self.objectives else (self.left, self.right)
        if self.compares_extremes and not context.index(spell(left.tokens[1].inner[:1])):
            left, right = (replace(side, tokens=side.tokens[2:]) for side in (left, right))
        (first, _), *others = contexts_for(self.latex, context)
        found = read_step(left, self.sign, right, first, self.statement.conditions)
        for other, note in others:
            with suppress(NotationError):
                more = read_step(left, self.sign, right, other, self.statement.conditions)
                known = [reading.relation for reading in found]
                found += tuple(replace(one, note=note) for one in more if one.relation not in known)
        return found

    def place(self, step: Step) -> Step:
        """The step, standing where this link does."""
        line, column = self.formula.position(self.sign.offset - self.passage.base)
        return replace(
            step, latex=self.latex, line=line, column=step.column or column, file=self.formula.file
        )

    def aside(self, reason: str) -> Aside:
        return Aside(self.latex, reason, self.line, self.formula.file)


def _maximised(side: Side) -> tuple[str, Side] | None:
    """The variable of an arg max, as written, and its objective. That of an arg min is negated."""
    operator, below, *body = side.tokens if len(side.tokens) > 2 else (NOTHING, NOTHING)
    if not operator.text.startswith(r"\arg"):
        return None
    variable, body = (spell(below.inner), body) if below.text == "_" else ("", [below, *body])
    if operator.text.endswith("min"):
        body = [
            Token("other", "-", side.start, side.start),
            Token("group", "(", side.start, side.end, tuple(body), ")"),
        ]
    return variable, replace(side, tokens=tuple(body))


def links_of(document: Document, context: Context, *, grading: bool) -> Iterator[Link | Aside | Step]:
    """Each link, and in its place each formula that claims nothing or cannot be split into statements."""
    for item in passages_of(document, context, grading=grading):
        if isinstance(item, Step):
            yield item
        elif reason := _claims_nothing(item):
            sides, formula = item.statement.sides, item.formula
            start, end = max(sides[0].start - item.base, 0), sides[-1].end - item.base
            written = " ".join(formula.text[start:end].split())
            yield Aside(written, reason, formula.position(start)[0], formula.file)
        else:
            yield from (Link(item, position) for position in range(len(item.statement.signs)))


def _claims_nothing(passage: Passage) -> str:
    """Why a statement is no step, if it is none."""
    statement = passage.statement
    if not statement.signs:
        return "is a note on a brace" if statement.on_a_brace else "claims nothing"
    if any(sign.comparison == "sim" for sign in statement.signs):
        return "gives a distribution"
    sides = [side.latex for side in statement.sides]
    if not passage.formula.display and not (all(sides) or passage.resumes):
        return "is part of a sentence"
    if passage.resumes and not passage.formula.display and not passage.resumes.formula.display:
        return "is part of a sentence" * bool(re.search(r"\w+ \w+ *$", prose.last_sentence(passage.lead)))
    if statement.arrow or passage.resumes:
        return ""
    return "names a list or a set" if any(map(_is_a_list, statement.sides)) else ""


def _is_a_list(side: Side) -> bool:
    """{π, μ}, (x₁, …, x_N) or {x_i}ᵢ"""
    group, *scripts = side.tokens or [NOTHING]
    if group.kind != "group" or any(token.kind != "script" for token in scripts):
        return False
    is_indexed = bool(scripts) and (group.text == r"\{" or any(has_sign(script.inner) for script in scripts))
    return is_indexed or any(token.text == "," for token in group.inner)
