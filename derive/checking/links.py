"""A document as a sequence of links: one relation sign each, with the sides that it joins."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate

from derive.checking import prose
from derive.checking.latent import contexts_for
from derive.checking.result import Aside
from derive.lazy import lazy
from derive.notation.context import Context
from derive.notation.document import Document
from derive.notation.document_formula import Formula
from derive.notation.errors import NotationError
from derive.notation.reading import Reading, read_step
from derive.notation.statements import Side, Sign, Statement, parse_statements
from derive.notation.tokens import NOTHING, Token, has_sign, spell
from derive.proof.verdicts import Step, Verdict

ARROWS = ("implies", "iff")
_STARTS_ITS_LINE = re.compile(r"(?:^|\n|\\\\|\$)[\s>*+-]*$")


@dataclass(frozen=True)
class Link:
    statement: Statement
    position: int  # of its sign in the statement
    formula: Formula
    base: int  # the offset at which the formula starts; offsets run on from one formula to the next
    chain: int  # shared by a statement and those that resume it
    lead: str  # the words before the statement
    resumed: bool
    before_arrow: bool  # the next statement is drawn from this one by ⇒ or ⇔
    backwards: bool  # it stands on either side of ⇐
    follows: int  # the chain before its own in the line of argument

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
        return self.position == 0 and not self.resumed

    @property
    def last(self) -> bool:
        return self.position == len(self.statement.signs) - 1

    @property
    def line(self) -> int:
        return self.formula.position(self.sign.offset - self.base)[0]

    @property
    def checked(self) -> bool:
        return self.formula.checked(self.sign.offset - self.base)

    @lazy
    def latex(self) -> str:
        return f"{self.left.latex} {self.sign.latex} {self.right.latex}".strip()

    @property
    def objectives(self) -> tuple[str, Side, Side] | None:
        """The variable, f and g, if the link says that arg max f = arg max g."""
        left, right = _maximised(self.left), _maximised(self.right)
        return (*left, right[1]) if left and right and left[0] == right[0] else None

    @property
    def differentiates(self) -> bool:
        """Whether the left side shows a derivative, even if it cannot be read."""
        return bool(re.search(r"\\partial|\\nabla|\\frac\{d", self.left.latex))

    @property
    def names_a_maximiser(self) -> bool:
        return self.first and not _maximised(self.left) and bool(_maximised(self.right))

    def readings(self, context: Context) -> tuple[Reading, ...]:
        left, right = self.objectives[1:] if self.objectives else (self.left, self.right)
        first, *others = contexts_for(self.latex, context)
        found = read_step(left, self.sign, right, first, self.statement.conditions)
        for other in others:
            with suppress(NotationError):
                second, *_ = read_step(left, self.sign, right, other, self.statement.conditions)
                found += (replace(second, note="read for all the data"),) * (second != found[0])
        return found

    def place(self, step: Step) -> Step:
        """The step, standing where this link does."""
        line, column = self.formula.position(self.sign.offset - self.base)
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


@dataclass
class _Passage:
    statement: Statement
    formula: Formula
    base: int
    lead: str
    resumes: "_Passage | None" = None
    chain: int = 0

    @property
    def stands_alone(self) -> bool:
        """Whether it belongs to the line of argument, and is no remark within a sentence."""
        alone = self.formula.display or bool(_STARTS_ITS_LINE.search(self.formula.before))
        return alone and not self.statement.aside and not re.search(r"\bwhere\W*$", self.lead)


def links_of(document: Document, context: Context, *, grading: bool) -> Iterator[Link | Aside | Step]:
    """Each link, and in its place each formula that claims nothing or cannot be split into statements."""
    items = list(_passages(document, context, grading))
    stated = [item for item in items if isinstance(item, _Passage) and item.statement.signs]
    follows = _predecessors(stated)
    before_arrows = {follows[one.chain] for one in stated if one.statement.arrow in ARROWS}
    after_implied = {one.chain for one in stated if one.statement.arrow == "implied"}
    backwards = after_implied | {follows[chain] for chain in after_implied}
    for item in items:
        if not isinstance(item, _Passage):
            yield item
            continue
        statement, formula = item.statement, item.formula
        if item.resumes:
            statement = replace(statement, sides=(item.resumes.statement.sides[-1], *statement.sides[1:]))
        if reason := _claims_nothing(statement, item):
            start, end = statement.sides[0].start - item.base, statement.sides[-1].end - item.base
            latex = " ".join(formula.text[start:end].split())
            yield Aside(latex, reason, formula.position(start)[0], formula.file)
            continue
        for position in range(len(statement.signs)):
            resumed, before_arrow = bool(item.resumes), item.chain in before_arrows
            yield Link(
                statement,
                position,
                formula,
                item.base,
                item.chain,
                item.lead,
                resumed,
                before_arrow,
                item.chain in backwards,
                follows[item.chain],
            )


def _passages(document: Document, context: Context, grading: bool) -> Iterator[_Passage | Step]:
    """Each statement, joined to the one that it resumes. A later one may lengthen its last side."""
    main: _Passage | None = None
    latest: _Passage | None = None
    count = 0
    bases = accumulate((len(formula.text) + 1 for formula in document.formulas), initial=0)
    for formula, base in zip(document.formulas, bases, strict=False):
        if latest and latest.formula.part != formula.part:
            main = latest = None
        try:
            if formula.fault:
                raise NotationError(base, formula.fault)
            statements = parse_statements(formula.text, context, base)
        except NotationError as error:
            main = latest = None
            if grading or formula.checked(0):
                line, column = formula.position(max(error.offset - base, 0))
                latex = " ".join(formula.text[:200].split())
                yield Step(latex, Verdict.UNREAD, error.cause, line, column=column, file=formula.file)
            continue
        for place, statement in enumerate(statements):
            if statement.extends and not place and main and _lengthens(main, formula, statement):
                *sides, last = main.statement.sides
                main.statement = replace(main.statement, sides=(*sides, last + statement.sides[0]))
                if not statement.signs:
                    continue
                earlier: _Passage | None = main
            else:
                earlier = (main or latest) if statement.continues else None
            count += 1
            lead = f"{'' if place else formula.before} {statement.words}"
            passage = _Passage(statement, formula, base, lead, earlier, earlier.chain if earlier else count)
            if earlier or passage.stands_alone:
                main = latest = passage
            elif statement.signs and not statement.aside:
                latest = passage
                main = main if main and main.formula.display else None
            yield passage


def _lengthens(earlier: _Passage, formula: Formula, statement: Statement) -> bool:
    """A display that opens with + or − goes on with the one just above, if it is no equation itself."""
    adjacent = not re.search(r"\w", prose.last_sentence(formula.before))
    opens_with_minus = statement.sides[0].latex.startswith("-")
    return adjacent and bool(earlier.statement.signs) and not (opens_with_minus and statement.signs)


def _predecessors(passages: list[_Passage]) -> dict[int, int]:
    """For each chain, the one before it in its part, or 0. A remark between two displays does not count."""
    follows: dict[int, int] = {}
    previous: _Passage | None = None
    for passage in passages:
        in_part = previous and previous.formula.part == passage.formula.part
        follows.setdefault(passage.chain, previous.chain if previous and in_part else 0)
        is_remark = not (passage.stands_alone or passage.statement.arrow or passage.resumes)
        if not (is_remark and previous and previous.formula.display) or _is_split_at_an_arrow(passage):
            previous = passage
    return follows


def _is_split_at_an_arrow(passage: _Passage) -> bool:
    return bool(re.search(r"rightarrow|implies|iff", passage.formula.text, re.IGNORECASE))


def _claims_nothing(statement: Statement, passage: _Passage) -> str:
    """Why a statement is no step, if it is none."""
    if not statement.signs:
        return "claims nothing"
    if any(sign.comparison == "sim" for sign in statement.signs):
        return "gives a distribution"
    sides = [side.latex for side in statement.sides]
    if not passage.formula.display and not (all(sides) or passage.resumes):
        return "is part of a sentence"
    if statement.arrow or passage.resumes:
        return ""
    return "names a list or a set" if any(map(_is_a_list, statement.sides)) else ""


def _is_a_list(side: Side) -> bool:
    """{π, μ}, (x₁, …, x_N) or {x_i}ᵢ"""
    group, *scripts = side.tokens or [NOTHING]
    if group.kind != "group" or any(token.kind != "script" for token in scripts):
        return False
    return (
        any(token.text == "," for token in group.inner)
        or (group.text == r"\{" and bool(scripts))
        or any(has_sign(s.inner) for s in scripts)
    )
