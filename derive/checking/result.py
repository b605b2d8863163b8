"""What checking a document gives."""

from dataclasses import dataclass
from typing import Any

from derive.proof.verdicts import Goal, Step, exit_status


@dataclass(frozen=True)
class Aside:
    """Mathematics that is no step, with the reason. Nothing is passed over in silence."""

    latex: str
    reason: str
    line: int
    file: str = ""

    def to_json(self) -> dict[str, Any]:
        place = {"file": self.file} if self.file else {}
        return {"line": self.line, "latex": self.latex, "reason": self.reason} | place


@dataclass(frozen=True)
class Result:
    path: str
    steps: tuple[Step, ...] = ()
    goals: tuple[Goal, ...] = ()
    asides: tuple[Aside, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def status(self) -> int:
        """The exit status of `derive check`."""
        return exit_status(self.steps)

    @property
    def score(self) -> float:
        """The points of the goals that were reached."""
        return sum(goal.points for goal in self.goals if goal.verdict.holds)

    @property
    def max_score(self) -> float:
        return sum(goal.points for goal in self.goals)

    def to_json(self) -> dict[str, Any]:
        return {
            "path": self.path,
            "status": self.status,
            "steps": [step.to_json() for step in self.steps],
            "goals": [goal.to_json() for goal in self.goals],
            "asides": [aside.to_json() for aside in self.asides],
            "warnings": list(self.warnings),
        }

    def _repr_markdown_(self) -> str:
        from derive.display import steps_markdown

        return steps_markdown(self.steps)
