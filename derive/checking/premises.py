"""The premises in force, and what has been proved from them."""

from collections import deque
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from derive.checking.symbols import sizes_of, symbols_of
from derive.lazy import lazy
from derive.notation.syntax import Declaration, Relation, Size
from derive.proof.kernel import Theorem

MOST_PREMISES = 24  # in force at once, which keeps the cost of a step bounded
_CONSEQUENCES_KEPT = 4

Unknown = Declaration | Size


def unknowns_of(relation: Relation) -> frozenset[Unknown]:
    """Sizes stand in nearly every formula, so they count only where there is no symbol."""
    return symbols_of(relation) or sizes_of(relation)


@dataclass(frozen=True, eq=False)
class Premise:
    relation: Relation
    line: int
    slips: tuple[int, ...] = ()  # the refuted lines on which it rests
    variables: frozenset[Declaration] = frozenset()  # those by which a derivative was taken
    replaces: tuple["Premise", ...] = ()  # those that a refuted equation came from

    @lazy
    def unknowns(self) -> frozenset[Unknown]:
        return unknowns_of(self.relation)


class Premises:
    """Those of one part of a document."""

    def __init__(self) -> None:
        self.live: list[Premise] = []
        self.unused: set[Unknown] = set()  # of premises past the limit, or for which no point was found
        self._consequences: deque[tuple[Theorem, tuple[Premise, ...]]] = deque(maxlen=_CONSEQUENCES_KEPT)

    def add(self, premise: Premise, replacing: Collection[Premise] = ()) -> None:
        self.live = [old for old in self.live if old not in replacing] + [premise]
        if len(self.live) > MOST_PREMISES:
            self.unused |= self.live.pop(0).unknowns

    def remember(self, theorem: Theorem, premises: Iterable[Premise]) -> None:
        """The next line usually follows from the last in one move, and from the premises in many."""
        self._consequences.appendleft((theorem, tuple(premises)))

    def consequences(self, premises: Collection[Premise]) -> list[Theorem]:
        return [theorem for theorem, used in self._consequences if all(one in premises for one in used)]

    def related(self, claim: Relation) -> list[Premise]:
        """Those that bear on the claim, directly or through each other."""
        reached: set[Unknown] = {*symbols_of(claim), *sizes_of(claim)}
        found: list[Premise] = []
        while more := [one for one in self.live if one not in found and one.unknowns & reached]:
            found += more
            reached.update(*(one.unknowns for one in more))
        return [one for one in self.live if one in found]

    def nearest(self, claim: Relation, in_hand: Collection[Premise]) -> list[Premise]:
        """Those that the claim most likely comes from: the ones in hand, and those about its own symbols."""
        symbols = symbols_of(claim)
        return [one for one in self.related(claim) if one in in_hand or one.variables & symbols]

    def marked_symbols(self) -> set[Declaration]:
        return {declared for one in self.live for declared in symbols_of(one.relation) if declared.mark}


def before_slips(premises: Iterable[Premise]) -> list[Premise]:
    """The premises as they would stand if no refuted equation had replaced any."""
    return [old for one in premises for old in (one.replaces if one.slips else (one,))]


def slips_of(premises: Iterable[Premise]) -> tuple[int, ...]:
    return tuple(sorted({line for premise in premises for line in premise.slips}))
