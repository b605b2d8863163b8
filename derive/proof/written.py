"""Checking a written proof, step by step, and its goals from the problem's own hypotheses."""

from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from derive.errors import InputError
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
    return {path.stem: path for path in sorted((Path(__file__).parents[1] / "proofs").glob("*.toml"))}


def check_proof(source: str | Path) -> Proof:
    """Check a bundled proof, by its name, or a file."""
    bundled = bundled_proofs()
    path = bundled.get(source, Path(source)) if isinstance(source, str) else source
    if not path.suffix and not path.exists():
        nearest = get_close_matches(str(source), bundled, n=1) or list(bundled)
        raise InputError(
            f"{source} is neither a file nor a bundled proof.\nDid you mean {' or '.join(nearest)}?"
        )
    return check_script(read_script(path))


def check_script(script: Script) -> Proof:
    argument = Argument.opening(script.context.assumptions)
    return Proof(script.title, script.assumptions, tuple(argument.section(part) for part in script.parts))
