"""What checking says of a step."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from derive.notation.syntax import Relation


class Verdict(StrEnum):
    PROVED = "proved"
    TESTED = "tested"
    REFUTED = "refuted"
    ASSUMED = "assumed"
    UNDECIDED = "undecided"
    UNREAD = "unread"


@dataclass(frozen=True)
class Counterexample:
    """A point that satisfies every assumption, and what the two sides come to there."""

    values: Mapping[str, str]  # sizes, free indices and symbols, by their LaTeX
    left: str
    right: str


@dataclass(frozen=True)
class Step:
    """One relation, judged."""

    latex: str
    verdict: Verdict
    reason: str
    line: int = 0
    side_conditions: tuple[str, ...] = ()
    lemmas: tuple[str, ...] = ()
    depends_on: tuple[int, ...] = ()  # the lines of refuted steps that this one follows through
    counterexample: Counterexample | None = None
    hint: str = ""
    claim: Relation | None = None  # how `latex` was read


@dataclass(frozen=True)
class Goal:
    """What a problem asks to show, and what the kernel concluded from the problem's own hypotheses."""

    latex: str
    verdict: Verdict
    points: float = 1
