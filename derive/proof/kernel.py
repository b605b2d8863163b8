"""The kernel: the only code that can make a theorem."""

from collections.abc import Iterable, Sequence
from dataclasses import InitVar, dataclass
from typing import TypeVar

from derive.notation.syntax import Relation

T = TypeVar("T")
_SEAL = object()


@dataclass(frozen=True)
class Theorem:
    """Wherever the hypotheses and the side conditions hold, so does the claim."""

    claim: Relation
    rule: str
    hypotheses: tuple[Relation, ...]
    side_conditions: tuple[Relation, ...]
    lemmas: tuple[str, ...]
    seal: InitVar[object]

    def __post_init__(self, seal: object) -> None:
        if seal is not _SEAL:
            raise TypeError("Only the rules of the kernel make a theorem.")


def _distinct(*groups: Iterable[T]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(member for group in groups for member in group))


def assume(claim: Relation) -> Theorem:
    """A relation follows from itself."""
    return Theorem(claim, "assumption", (claim,), (), (), _SEAL)


def equality(claim: Relation, facts: Sequence[Theorem]) -> Theorem | None:
    """An equation whose sides have one normal form, given the facts."""
    from derive.algebra.equations import follows

    found = follows(claim, [fact.claim for fact in facts])
    if found is None:
        return None
    used = [fact for fact in facts if fact.claim in found.used]
    return Theorem(
        claim,
        "algebra",
        _distinct(*(fact.hypotheses for fact in used)),
        _distinct(*(fact.side_conditions for fact in used), found.side_conditions),
        _distinct(*(fact.lemmas for fact in used)),
        _SEAL,
    )
