"""A worked solution as data: what derivations and proofs produce, and what every renderer reads."""

from dataclasses import dataclass

from derive.proof.verdicts import Goal, Step


@dataclass(frozen=True)
class Prose:
    """Markdown, with mathematics between dollar signs."""

    text: str


@dataclass(frozen=True)
class Chain:
    """Steps shown in one display. A step whose left side is the right side before it continues that row."""

    steps: tuple[Step, ...]
    boxed: bool = False


@dataclass(frozen=True)
class Section:
    key: str  # a sheet picks the parts that it wants by this
    title: str
    body: tuple[Prose | Chain, ...]
    goals: tuple[Goal, ...] = ()

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(step for part in self.body if isinstance(part, Chain) for step in part.steps)
