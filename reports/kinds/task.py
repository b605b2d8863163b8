"""What every kind of problem provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any, ClassVar, Self

from derive.notation.tomlfile import Table
from derive.proof.verdicts import Goal
from derive.writeup import Section
from reports.render.blocks import Block

if TYPE_CHECKING:
    from numeric.checks import Check


@dataclass(frozen=True)
class Surroundings:
    """What a problem takes from the sheet that holds it."""

    folder: Path  # its paths start here
    notation: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Given:
    """What students are told. Nothing here may come from solving the problem."""

    statement: str = ""  # for a problem that has none of its own
    values: Mapping[str, str] = field(default_factory=dict)  # Markdown, for each <<name>>
    blocks: tuple[Block, ...] = ()  # the data, shown after the statement


@dataclass(frozen=True)
class Answer:
    """One section of a solution."""

    title: str
    blocks: tuple[Block, ...] = ()
    values: Mapping[str, Any] = field(default_factory=dict)  # what was computed: numbers, or lists of them
    goals: tuple[Goal, ...] = ()
    checks: tuple[Check, ...] = ()
    assumptions: tuple[str, ...] = ()  # each a formula in Markdown

    @classmethod
    def of(cls, section: Section) -> Answer:
        return cls(section.title, section.body, goals=section.goals)


Sections = Mapping[str, Callable[[], Answer]]  # by key, each worked out only if a part shows it


class Task(ABC):
    """A problem's data. A kind that varies compares by value, so that a repeated draw can be told."""

    KEYS: ClassVar[tuple[str, ...]] = ()
    OPTIONAL: ClassVar[tuple[str, ...]] = ()  # sections that a part shows only if it names them

    @property
    def effort(self) -> int:
        """Tasks with any get a process of their own, the greatest first."""
        return 0

    @classmethod
    @abstractmethod
    def read(cls, table: Table, surroundings: Surroundings) -> Self: ...

    @abstractmethod
    def sections(self) -> Sections: ...

    @cached_property
    def given(self) -> Given:
        return Given()

    @property
    def varies(self) -> bool:
        return False

    def drawn(self, random: Random) -> Self | None:
        """The same problem on new data. None for a degenerate draw."""
        return self
