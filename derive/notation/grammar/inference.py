"""The ranges that a formula leaves unsaid: of its indices, of I and of the vector of ones.

A formula is read with the best ranges known, while the evidence is noted. If that changes any of them,
it is read again. Most formulas need one pass.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING

from derive.notation import syntax as s
from derive.notation.errors import NotationError
from derive.notation.shapes import length
from derive.notation.syntax import Node, Range
from derive.notation.trees import walk

if TYPE_CHECKING:
    from derive.notation.context import Context


def is_unknown(axis: Range | None) -> bool:
    return axis is not None and isinstance(axis.last, s.Size) and axis.last.name.startswith("?")


class Inference:
    """A free index is known by its name, and all else by the identity of its token."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.learnt: dict[Hashable, Range] = {}
        self.outside: set[str] = set()  # free indices that stand outside every sum with no index written
        self.begin()

    def begin(self) -> None:
        self.used: dict[Hashable, tuple[Range, Range | None]] = {}
        self.slots: defaultdict[Hashable, list[Range]] = defaultdict(list)
        self.hints: defaultdict[Hashable, list[Range]] = defaultdict(list)
        self.unknown: dict[Range, tuple[Hashable, NotationError]] = {}
        self.guesses: dict[Hashable, Range] = {}
        self.stale = False

    def range(self, key: Hashable, declared: Range | None, error: NotationError) -> Range:
        """The best range known, or else a stand-in that raises `error` if it stays in the result."""
        axis = self.learnt.get(key) or declared
        if axis is None:
            axis = Range(s.ONE, s.Size(f"?{key}"))
            self.unknown.setdefault(axis, (key, error))
        self.used[key] = axis, declared
        return axis

    def fills(self, key: Hashable, slot: Range) -> None:
        if not is_unknown(slot):
            self.slots[key].append(slot)

    def equate(self, axes: Iterable[Range | None]) -> None:
        """Axes that should be the same."""
        present = [axis for axis in axes if axis]
        known = [axis for axis in present if not is_unknown(axis)]
        for axis in present:
            if axis in self.unknown:
                self.hints[self.unknown[axis][0]] += known

    def learn(self) -> bool:
        """Take in the evidence of one pass, and say whether another is needed."""
        best = {key: self._best(key, *ranges) for key, ranges in self.used.items()}
        changed = {key: axis for key, axis in best.items() if axis != self.used[key][0]}
        self.learnt |= changed or {key: axis for key, axis in self.guesses.items() if is_unknown(best[key])}
        return self.stale or any(self.learnt.get(key, axis) != axis for key, (axis, _) in self.used.items())

    def require_known(self, nodes: Iterable[Node]) -> None:
        for node in nodes if self.unknown else ():
            for part in walk(node):
                if isinstance(part, Range) and part in self.unknown:
                    raise self.unknown[part][1]

    def _best(self, key: Hashable, used: Range, declared: Range | None) -> Range:
        slots = self.slots.get(key, [])
        if declared is None:
            return next(iter(slots + self.hints.get(key, []) if is_unknown(used) or slots else ()), used)
        if len(set(slots)) == 1 and self._unrelated(declared, slots[0]):
            return slots[0]  # as in Σ_j π_j, where j is also the letter for another range
        return declared

    def _unrelated(self, declared: Range, slot: Range) -> bool:
        """Whether the declared range cannot be meant as a part of the slot's."""
        sizes = {length(declared), length(slot)}
        if len(sizes) == 1 or not all(isinstance(size, s.Size | s.Number) for size in sizes):
            return False
        return not any(sizes <= set(walk(fact)) for fact in self.context.assumptions if _on_sizes(fact))


def _on_sizes(fact: s.Relation) -> bool:
    return not any(isinstance(part, s.Symbol | s.Index) for part in walk(fact))
