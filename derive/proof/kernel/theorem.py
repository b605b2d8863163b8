"""Theorems, and the one function that makes them from others.

A rule states the premises that its claim needs, and a search, which is not trusted, is asked to prove each.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import InitVar, dataclass
from typing import TypeVar

from derive.errors import InternalError
from derive.notation.syntax import INFINITY, Relation
from derive.notation.trees import free_indices
from derive.proof.relations import under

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

    def proves(self, claim: Relation) -> bool:
        """Whether this is the claim, or the claim with fewer restrictions."""
        own = self.claim
        same = (own.sign, own.left, own.right) == (claim.sign, claim.left, claim.right)
        return same and all(condition in claim.where for condition in own.where)


Search = Callable[[Relation], Theorem | None]


def conclude(
    claim: Relation,
    rule: str,
    premises: Sequence[Theorem] = (),
    *,
    hypotheses: Iterable[Relation] | None = None,
    side_conditions: Iterable[Relation] | None = None,
    lemma: str = "",
) -> Theorem:
    """The claim, resting on all that the premises rest on, unless the rule says what it rests on."""
    if hypotheses is None:
        hypotheses = (hypothesis for premise in premises for hypothesis in premise.hypotheses)
    if side_conditions is None:
        side_conditions = (condition for premise in premises for condition in premise.side_conditions)
    lemmas = [name for premise in premises for name in premise.lemmas] + [lemma] * bool(lemma)
    return Theorem(claim, rule, _distinct(hypotheses), _distinct(side_conditions), _distinct(lemmas), _SEAL)


def deduce(
    claim: Relation,
    rule: str,
    premises: Sequence[Relation],
    search: Search,
    *,
    bound: Collection[str] = (),
    lemma: str = "",
) -> Theorem | None:
    """The claim, if the search proves each premise under the claim's restrictions.

    A premise about every value of an index says nothing if there is none. So an index that the claim lacks
    must be shown to have a value, unless it is `bound`: the rule holds for an empty range too.
    """
    indices = free_indices(claim)
    wanted = list(premises)
    for premise in premises:
        for name, index in free_indices(premise).items():
            if name not in indices and name not in bound and index.range.last != INFINITY:
                wanted.append(Relation("<=", index.range.first, index.range.last))
            if indices.setdefault(name, index) != index:
                return None
    theorems = establish([under(claim.where, premise) for premise in wanted], search)
    return None if theorems is None else conclude(claim, rule, theorems, lemma=lemma)


def establish(claims: Iterable[Relation], search: Search) -> list[Theorem] | None:
    """A theorem for each claim, or None once the search fails."""
    theorems = []
    for claim in claims:
        if (theorem := search(claim)) is None:
            return None
        if not theorem.proves(claim):
            raise InternalError("The search answered with a theorem that was not asked for.")
        theorems.append(theorem)
    return theorems


def _distinct(members: Iterable[T]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(members))
