"""What checking says of a step."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from derive.notation.syntax import Relation
    from derive.proof.kernel import Theorem


class Verdict(StrEnum):
    PROVED = "proved"
    TESTED = "tested"
    REFUTED = "refuted"
    ASSUMED = "assumed"
    UNDECIDED = "undecided"
    UNREAD = "unread"

    @property
    def holds(self) -> bool:
        """Whether the step was checked and found right."""
        return self in (Verdict.PROVED, Verdict.TESTED)

    @property
    def open(self) -> bool:
        """Whether the step is left for a person to judge."""
        return self in (Verdict.UNDECIDED, Verdict.UNREAD)


@dataclass(frozen=True)
class Counterexample:
    """A point that satisfies every assumption, and what the two sides come to there."""

    values: Mapping[str, str]  # sizes, free indices and symbols, by their LaTeX
    left: str
    right: str

    def to_json(self) -> dict[str, Any]:
        return {"values": dict(self.values), "left": self.left, "right": self.right}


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
    column: int = 0
    file: str = ""  # set where the step stands in a file that the document includes
    theorem: Theorem | None = field(default=None, compare=False, repr=False)

    def to_json(self) -> dict[str, Any]:
        optional = {
            "counterexample": self.counterexample and self.counterexample.to_json(),
            "column": self.column,
            "file": self.file,
            "hint": self.hint,
        }
        return {
            "line": self.line,
            "latex": self.latex,
            "verdict": self.verdict.value,
            "reason": self.reason,
            "side_conditions": list(self.side_conditions),
            "lemmas": list(self.lemmas),
            "depends_on": list(self.depends_on),
        } | {key: value for key, value in optional.items() if value}


@dataclass(frozen=True)
class Goal:
    """What a problem asks to show, and what the kernel concluded from the problem's own hypotheses."""

    latex: str
    verdict: Verdict
    points: float = 1
    line: int = 0  # where a document reaches it

    def to_json(self) -> dict[str, Any]:
        place = {"line": self.line} if self.line else {}
        return {"latex": self.latex, "verdict": self.verdict.value, "points": self.points} | place


_WEAKEST_FIRST = (
    Verdict.REFUTED, Verdict.UNREAD, Verdict.UNDECIDED, Verdict.TESTED, Verdict.ASSUMED, Verdict.PROVED,
)  # fmt: skip


def weakest(verdicts: Iterable[Verdict]) -> Verdict:
    """The verdict of several steps taken together. With none, nothing is decided."""
    return min(verdicts, key=_WEAKEST_FIRST.index, default=Verdict.UNDECIDED)


def tally(steps: Iterable[Step]) -> dict[Verdict, int]:
    """How many steps have each verdict, zeros included."""
    counts = Counter(step.verdict for step in steps)
    return {verdict: counts[verdict] for verdict in Verdict}


def exit_status(steps: Iterable[Step]) -> int:
    """1 if a step is refuted; else 3 if one is left open or none was judged; else 0."""
    verdicts = {step.verdict for step in steps}
    if Verdict.REFUTED in verdicts:
        return 1
    return 3 if any(v.open for v in verdicts) or not any(v.holds for v in verdicts) else 0
