"""Checking a written proof, step by step, and its goals from the problem's own hypotheses."""

from dataclasses import dataclass
from pathlib import Path

from derive.bundles import bundle, locate
from derive.proof.argument import Argument
from derive.proof.script import Script, read_script
from derive.proof.verdicts import Goal, Step
from derive.writeup import Section


@dataclass(frozen=True)
class Proof:
    title: str
    assumptions: tuple[str, ...]
    sections: tuple[Section, ...]

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(step for section in self.sections for step in section.steps)

    @property
    def goals(self) -> tuple[Goal, ...]:
        return tuple(goal for section in self.sections for goal in section.goals)


def bundled_proofs() -> dict[str, Path]:
    return bundle(Path(__file__).parents[1] / "proofs")


def check_proof(source: str | Path) -> Proof:
    """Check a bundled proof, by its name, or a file."""
    return check_script(read_script(locate(source, bundled_proofs(), "proof")))


def check_script(script: Script) -> Proof:
    argument = Argument.opening(script.context.assumptions)
    return Proof(script.title, script.assumptions, tuple(argument.section(part) for part in script.parts))
