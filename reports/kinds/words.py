"""A problem whose solution is its author's words, which no machine checks."""

from dataclasses import dataclass
from typing import Self

from derive.notation.tomlfile import Table
from reports.kinds.task import Sections, Surroundings, Task


@dataclass(frozen=True)
class Words(Task):
    @classmethod
    def read(cls, table: Table, surroundings: Surroundings) -> Self:
        return cls()

    def sections(self) -> Sections:
        return {}


KIND = Words
