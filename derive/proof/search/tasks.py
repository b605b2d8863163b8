"""What a tactic works on: one claim, the facts, and how much further the search may go."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from derive.errors import TooMuchWork
from derive.notation import syntax as s
from derive.notation.syntax import Comparison, Expr, Relation
from derive.proof import kernel
from derive.proof.kernel import Search, Theorem
from derive.proof.relations import is_scalar, under
from derive.proof.search.matching import subterms

MOST_CLAIMS = 600  # that one search may take up

Tactic = Callable[["Task"], Theorem | None]


class Prover:
    """One search: its facts, and what it has proved and failed to prove so far."""

    def __init__(self, facts: Sequence[Theorem], tactics: Callable[[Task], Iterable[Tactic]]) -> None:
        self.facts, self.tactics = facts, tactics
        self.proved = {fact.claim: fact for fact in facts}
        self.tried: dict[Relation, int] = {}  # the greatest depth at which each claim was taken up
        self.beyond_algebra: set[Relation] = set()
        self.work = 0

    @cached_property
    def entry_facts(self) -> list[Theorem]:
        """The facts, with those about matrices given entry by entry."""
        return [each for fact in self.facts for each in ([fact] if is_scalar(fact.claim) else kernel.entries(fact))]

    def with_facts(self, facts: Sequence[Theorem]) -> Prover:
        """A search from other facts, with the work that this one has left."""
        other = Prover(facts, self.tactics)
        other.work = self.work = self.work + 10
        return other

    def attempt(self, claim: Relation, depth: int) -> Theorem | None:
        if claim in self.proved:
            return self.proved[claim]
        if self.tried.get(claim, -1) >= depth:
            return None
        self.tried[claim] = depth
        self.work += 1
        if self.work > MOST_CLAIMS:
            raise TooMuchWork("the search for a proof passed its limit")
        task = Task(self, claim, depth)
        theorem = first(tactic(task) for tactic in self.tactics(task))
        return theorem and self.proved.setdefault(claim, theorem)


@dataclass(frozen=True)
class Task:
    prover: Prover
    claim: Relation
    depth: int

    def search(self, depth: int, *known: Theorem) -> Search:
        """A search to some depth that has some theorems at hand."""

        def find(claim: Relation) -> Theorem | None:
            return first(each for each in known if each.proves(claim)) or self.prover.attempt(claim, depth)

        return find

    @property
    def same(self) -> Search:
        """For claims that are parts of this one."""
        return self.search(self.depth)

    @property
    def deeper(self) -> Search:
        """For claims that may be no simpler than this one."""
        return self.search(self.depth - 1)

    def relation(self, sign: Comparison, left: Expr, right: Expr) -> Relation:
        return under(self.claim.where, Relation(sign, left, right))

    @cached_property
    def terms(self) -> list[Expr]:
        """The terms of the claim that lie outside all sums."""
        return list(dict.fromkeys(subterms(self.claim, binders=False)))

    @cached_property
    def all_terms(self) -> list[Expr]:
        return list(dict.fromkeys(subterms(self.claim, binders=True)))

    def holds(self, *kinds: type[s.Node]) -> bool:
        return any(isinstance(term, kinds) for term in self.all_terms)


def first(theorems: Iterable[Theorem | None]) -> Theorem | None:
    return next(found(theorems), None)


def found(theorems: Iterable[Theorem | None]) -> Iterator[Theorem]:
    return filter(None, theorems)
