"""What a tactic works on: one claim, the facts, and how much further the search may go."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from derive.algebra.hazards import symbols
from derive.errors import TooMuchWork
from derive.evaluator.probing import fails
from derive.lazy import lazy
from derive.notation import syntax as s
from derive.notation.syntax import Comparison, Expr, Relation
from derive.notation.trees import walk
from derive.proof import kernel
from derive.proof.kernel import Search, Theorem
from derive.proof.relations import is_scalar, under
from derive.proof.search.matching import subterms

WORK_LIMIT = 20_000  # in columns of linear programs
FEW_FACTS = 8  # so few are always used all together
CLAIM = 80  # what taking up one claim costs
LINEAR, PRODUCTS, LEMMAS, DEEPEST = range(4)  # depths: what a search may use, up to lemmas within lemmas

Tactic = Callable[["Task"], Theorem | None]


class Prover:
    """One search: its facts, and what it has proved and failed to prove so far."""

    def __init__(self, facts: Sequence[Theorem], tactics: Callable[[Task], Iterable[Tactic]]) -> None:
        self.facts, self.tactics = list(facts), tactics
        self.proved: dict[Relation, Theorem] = {}
        self.tried: dict[Relation, int] = {}  # the greatest depth at which each claim was taken up
        self.beyond_algebra: dict[Relation, int] = {}  # how many facts it was last given, for each claim
        self.tested: dict[Relation, bool] = {}
        self.work = 0

    @lazy
    def entry_facts(self) -> list[Theorem]:
        """The facts, with those about matrices given entry by entry."""
        return [
            each
            for fact in self.facts
            for each in ([fact] if is_scalar(fact.claim) else kernel.entries(fact))
        ]

    def add(self, facts: Iterable[Theorem]) -> None:
        self.facts += facts

    def with_facts(self, facts: Sequence[Theorem]) -> Prover:
        """A search from other facts, with the work that this one has left."""
        other = Prover(facts, self.tactics)
        other.work = self.work = self.work + CLAIM
        return other

    def is_false(self, claim: Relation) -> bool:
        """Whether the evaluator has a counterexample, so that no search is worth making."""
        if claim not in self.tested:
            self.tested[claim] = fails(claim, [fact.claim for fact in self.facts])
        return self.tested[claim]

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > WORK_LIMIT:
            raise TooMuchWork("the search for a proof passed its limit")

    def attempt(self, claim: Relation, depth: int) -> Theorem | None:
        if claim in self.proved:
            return self.proved[claim]
        if (earlier := self.tried.get(claim, -1)) >= depth:
            return None
        self.tried[claim] = depth
        self.spend(CLAIM)
        task = Task(self, claim, depth, earlier)
        theorem = first(tactic(task) for tactic in self.tactics(task))
        return theorem and self.proved.setdefault(claim, theorem)


@dataclass(frozen=True)
class Task:
    prover: Prover
    claim: Relation
    depth: int
    earlier: int = -1  # the depth at which it was last tried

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

    @lazy
    def terms(self) -> list[Expr]:
        """The terms of the claim that lie outside all sums."""
        return list(dict.fromkeys(subterms(self.claim, binders=False)))

    @lazy
    def all_terms(self) -> list[Expr]:
        return list(dict.fromkeys(subterms(self.claim, binders=True)))

    @lazy
    def facts(self) -> list[Theorem]:
        """The facts worth using at this depth: those in the claim's own symbols first, and in the end all."""
        facts = self.prover.facts
        if len(facts) <= FEW_FACTS or self.depth >= LEMMAS:
            return list(facts)
        if self.depth == PRODUCTS:
            return [fact for fact in facts if _meant(fact.claim) <= _meant(self.claim)]
        return [fact for fact in facts if _written(fact.claim) <= _written(self.claim)]

    def holds(self, *kinds: type[s.Node]) -> bool:
        return any(isinstance(term, kinds) for term in self.all_terms)


@lru_cache(maxsize=1024)
def _written(relation: Relation) -> frozenset[s.Declaration]:
    return frozenset(part.declaration for part in walk(relation) if isinstance(part, s.Symbol))


def _meant(relation: Relation) -> frozenset[s.Declaration]:
    return frozenset[s.Declaration]().union(*(symbols(s.Symbol(each)) for each in _written(relation)))


def first(theorems: Iterable[Theorem | None]) -> Theorem | None:
    return next(found(theorems), None)


def found(theorems: Iterable[Theorem | None]) -> Iterator[Theorem]:
    return filter(None, theorems)
