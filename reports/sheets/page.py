"""A sheet as templates see it. A student copy is made without the solutions, so no template can show them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from derive.wording import counted
from derive.writeup import Prose
from reports.render import smallprint
from reports.render.blocks import Block, Figure, Heading, Note
from reports.render.prose import as_markdown
from reports.sheets import accounts
from reports.sheets.outline import Problem, Sheet
from reports.sheets.placeholders import fill
from reports.sheets.solving import Solution


class Blocks(tuple[Block, ...]):
    """Content that a template typesets by printing it."""


@dataclass(frozen=True)
class Entry:
    """A problem or a part."""

    id: str
    title: str
    points: float
    statement: Blocks
    solution: Blocks
    parts: tuple[Entry, ...]

    @property
    def worth(self) -> str:
        return _worth(self.points)


@dataclass(frozen=True)
class Page:
    name: str
    key: bool
    title: str
    course: str
    author: str
    date: str
    paper: str
    variant: int
    instructions: Blocks
    credit: Blocks
    summary: Blocks
    errata: Blocks
    problems: tuple[Entry, ...]
    figures: tuple[Figure, ...]

    @property
    def points(self) -> float:
        return sum(problem.points for problem in self.problems)

    @property
    def details(self) -> list[str]:
        """What stands under the title."""
        variant = f"Variant {self.variant}" if self.variant else ""
        return list(filter(None, (self.author, self.date, variant, _worth(self.points))))


def make_page(sheet: Sheet, name: str, solutions: Sequence[Solution] | None) -> Page:
    """The key, or with no solutions the student copy."""
    setter = _Setter(name, {solution.problem.id: solution for solution in solutions or ()})
    problems = tuple(setter.entry(problem, None) for problem in sheet.problems)
    errata = [*sheet.errata, *setter.errata] if solutions else []
    return Page(
        name=name,
        key=solutions is not None,
        title=sheet.title,
        course=sheet.course,
        author=sheet.author,
        date=sheet.date,
        paper=sheet.paper,
        variant=sheet.variant,
        instructions=_prose(sheet.instructions),
        credit=Blocks([Note(sheet.credit)] if sheet.credit else []),
        summary=Blocks(accounts.summary(sheet, solutions) if solutions else ()),
        errata=_prose("\n".join(f"- {' '.join(erratum.split())}" for erratum in errata)),
        problems=problems,
        figures=tuple(setter.figures),
    )


def _worth(points: float) -> str:
    return counted(points, "point") if points else ""


def _prose(text: str) -> Blocks:
    return Blocks([Prose(text)] if text else [])


class _Setter:
    """Goes through the problems in order, gathering their figures and errata."""

    def __init__(self, name: str, solutions: Mapping[str, Solution]) -> None:
        self.stem = "".join(
            c if c.isascii() and c.isalnum() else f"{ord(c):x}" if c.isalpha() else "-" for c in name
        )
        self.solutions = solutions
        self.figures: list[Figure] = []
        self.errata: list[str] = []
        self.lemmas: set[str] = set()
        self.assumed: dict[tuple[str, ...], str] = {}  # the part that first printed them

    def entry(self, problem: Problem, parent: Problem | None) -> Entry:
        given = problem.task.given
        values = {**(parent.task.given.values if parent else {}), **given.values}
        own = parent is None or problem.task is not parent.task
        text = problem.statement or (given.statement if own else "")
        statement = self._numbered(
            [*_prose(_filled(problem, "statement", text, values)), *given.blocks * own]
        )
        solution: Blocks = Blocks()
        if problem.id in self.solutions:
            values = {**self.solutions[problem.id].values, **values}
            solution = self._numbered(list(self._solution(self.solutions[problem.id], values)))
        if self.solutions:
            self.errata += (
                f"**{as_markdown(problem.id)}.** {_filled(problem, 'errata', each, values)}"
                for each in problem.errata
            )
        parts = tuple(self.entry(part, problem) for part in problem.parts)
        return Entry(problem.id, problem.title, problem.worth, statement, solution, parts)

    def _solution(self, solution: Solution, values: Mapping[str, Any]) -> Iterator[Block]:
        problem, answers = solution.problem, [answer for answer in solution.answers if answer.blocks]
        if problem.solution:
            yield Prose(_filled(problem, "solution", problem.solution, values))
            yield Note(
                f"The {'words above were' if answers else 'solution is in words only, and was'}"
                " not checked by machine."
            )
        for answer in answers:
            if answer.title and sum(bool(each.title) for each in answers) > 1:
                yield Heading(answer.title)
            yield from answer.blocks
        paragraphs = smallprint.small_print(solution.steps, solution.goals, self.lemmas)
        if paragraphs:
            yield Note("\n\n".join([*self._assumptions(solution), *paragraphs]))
        yield from accounts.checks_table(solution)

    def _assumptions(self, solution: Solution) -> Iterator[str]:
        for assumed in dict.fromkeys(answer.assumptions for answer in solution.answers if answer.assumptions):
            first = self.assumed.setdefault(assumed, solution.problem.id)
            earlier = f"**Assumptions.** As in {as_markdown(first)}."
            yield smallprint.assumptions(assumed) if first == solution.problem.id else earlier

    def _numbered(self, blocks: list[Block]) -> Blocks:
        """Each figure takes a file name of its own, that any TeX can read."""
        for place, block in enumerate(blocks):
            if isinstance(block, Figure):
                figure = replace(block, name=f"figures/{self.stem}-{len(self.figures) + 1}-{block.name}")
                blocks[place] = figure
                self.figures.append(figure)
        return Blocks(blocks)


def _filled(problem: Problem, key: str, text: str, values: Mapping[str, Any]) -> str:
    try:
        return fill(text, values)
    except KeyError as unknown:
        known = (
            f"Here you may use {', '.join(f'<<{name}>>' for name in values)}."
            if values
            else "This kind has none."
        )
        secret = " A statement cannot name what the solution computes." * (key == "statement")
        raise problem.table.error(key, f"<<{unknown.args[0]}>> has no value.", known + secret) from None
