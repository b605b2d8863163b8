"""How a document's statements hang together: which resumes which, and which is drawn from which."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate

from derive.checking import prose
from derive.notation.context import Context
from derive.notation.document import Document
from derive.notation.document.formula import Formula
from derive.notation.errors import NotationError
from derive.notation.statements import Statement, parse_statements
from derive.proof.verdicts import Step, Verdict

_STARTS_ITS_LINE = re.compile(r"(?:^|\n|\\\\|\$)[\s>*+-]*$")


@dataclass
class Passage:
    """A statement, in its place among the others."""

    statement: Statement
    formula: Formula
    base: int  # the offset at which the formula starts; offsets run on from one formula to the next
    lead: str  # the words before the statement
    resumes: "Passage | None" = None
    chain: int = 0  # shared by a statement and those that resume it
    follows: int = 0  # the chain before its own in the line of argument
    next_arrow: str = ""  # the arrow by which the next chain is drawn from its own

    @property
    def stands_alone(self) -> bool:
        """Whether it belongs to the line of argument, and is no remark within a sentence."""
        alone = self.formula.display or bool(_STARTS_ITS_LINE.search(self.formula.before))
        return alone and not self.statement.aside and not re.search(r"\bwhere\W*$", self.lead)


def passages_of(document: Document, context: Context, *, grading: bool) -> list[Passage | Step]:
    """Each statement and, as an unread step, each formula that cannot be split into statements."""
    items = list(_joined(document, context, grading))
    stated = [item for item in items if isinstance(item, Passage) and item.statement.signs]
    follows = _predecessors(stated)
    arrows = {follows[one.chain]: one.statement.arrow for one in stated if one.statement.arrow}
    for one in stated:
        one.follows, one.next_arrow = follows[one.chain], arrows.get(one.chain, "")
        if one.resumes:
            sides = (one.resumes.statement.sides[-1], *one.statement.sides[1:])
            one.statement = replace(one.statement, sides=sides)
    return items


def _joined(document: Document, context: Context, grading: bool) -> Iterator[Passage | Step]:
    """Each statement, joined to the one that it resumes. A later one may lengthen its last side."""
    main: Passage | None = None
    latest: Passage | None = None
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
                earlier: Passage | None = main
            else:
                earlier = (main or latest) if statement.continues else None
            count += 1
            lead = f"{'' if place else formula.before} {statement.words}"
            passage = Passage(statement, formula, base, lead, earlier, earlier.chain if earlier else count)
            if earlier or passage.stands_alone:
                main = latest = passage
            elif statement.signs and not statement.aside:
                latest = passage
                main = main if main and main.formula.display else None
            yield passage


def _lengthens(earlier: Passage, formula: Formula, statement: Statement) -> bool:
    """A display that opens with + or − goes on with the one just above, if it is no equation itself."""
    adjacent = not re.search(r"\w", prose.last_sentence(formula.before))
    opens_with_minus = statement.sides[0].latex.startswith("-")
    return adjacent and bool(earlier.statement.signs) and not (opens_with_minus and statement.signs)


def _predecessors(passages: list[Passage]) -> dict[int, int]:
    """For each chain, the one before it in its part, or 0. A remark between two displays does not count."""
    follows: dict[int, int] = {}
    previous: Passage | None = None
    for passage in passages:
        in_part = previous and previous.formula.part == passage.formula.part
        follows.setdefault(passage.chain, previous.chain if previous and in_part else 0)
        if passage.statement.aside:
            continue
        is_remark = not (passage.stands_alone or passage.statement.arrow or passage.resumes)
        if not (is_remark and previous and previous.formula.display) or _is_split_at_an_arrow(passage):
            previous = passage
    return follows


def _is_split_at_an_arrow(passage: Passage) -> bool:
    return bool(re.search(r"rightarrow|implies|iff", passage.formula.text, re.IGNORECASE))
