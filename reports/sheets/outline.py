"""A sheet as its file describes it, before anything is solved."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from derive.notation.tomlfile import Table
from reports.kinds.task import Task


@dataclass(frozen=True)
class Problem:
    """A problem, or a part of one. Texts are Markdown, with their <<names>> not yet filled in."""

    id: str
    task: Task  # a part that names no kind shares its problem's
    table: Table  # for placing errors
    title: str = ""
    points: float | None = None
    statement: str = ""
    solution: str = ""
    errata: tuple[str, ...] = ()
    show: tuple[str, ...] = ("*",)  # keys of the task's sections, or patterns of them
    claims: tuple[tuple[str, str], ...] = ()  # a value's name, such as alphas[3], and its digits as claimed
    parts: tuple[Problem, ...] = ()

    @property
    def worth(self) -> float:
        return sum(part.worth for part in self.parts) if self.points is None else self.points

    def walk(self) -> Iterator[Problem]:
        yield self
        yield from self.parts


@dataclass(frozen=True)
class Sheet:
    name: str
    title: str
    problems: tuple[Problem, ...]
    course: str = ""
    author: str = ""
    date: str = ""
    instructions: str = ""
    credit: str = ""
    errata: tuple[str, ...] = ()
    paper: str = "a4"
    variant: int = 0  # counted from 1; 0 for the sheet as written
