"""Solving the M-step's equations: coupled ones together, the rest in order. Not trusted."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import sympy

from derive.em.objective import Objective
from derive.em.occurrences import holds, is_instance
from derive.em.stationarity import Group, cleared, size
from derive.em.symbolic.bridge import Term
from derive.em.symbolic.solving import Solution, collected, solved
from derive.em.symbolic.sums import Separator
from derive.errors import TooMuchWork
from derive.evaluator import probing
from derive.notation import syntax as s
from derive.notation.building import equation, subtract
from derive.notation.syntax import Expr, Relation, Symbol
from derive.notation.trees import N, substitute, transform, walk

LONGEST_FORMULA = 150  # symbols


@dataclass(frozen=True)
class Move:
    """What happens next to one unknown's equation. Each line follows from the one before."""

    kind: Literal["split", "solve", "settle", "substitute", "return"]
    unknown: Symbol
    lines: tuple[Relation, ...]
    using: tuple[Symbol, ...] = ()  # the solved unknowns whose values are put in
    dropped_root: bool = False


@dataclass
class Elimination:
    """The work on one block of coupled equations. An unknown's equation is removed once it is solved."""

    objective: Objective
    equations: dict[Symbol, Relation]
    values: dict[Symbol, Expr] = field(default_factory=dict)  # each uses only those after it
    moves: list[Move] = field(default_factory=list)
    too_long: dict[Symbol, str] = field(default_factory=dict)  # why a search stopped

    def run(self) -> None:
        while choice := self._next():
            self._accept(*choice)
        for unknown in self.equations:
            self._reduce(unknown)
        self._remove_multipliers()

    def _next(self) -> tuple[Symbol, Relation, Solution] | None:
        """The unknown with the shortest solution. Shared parameters come later, and multipliers last."""
        k, multipliers = self.objective.model.component, self.objective.constraints
        found = [(unknown, *each) for unknown in self.equations if (each := self._attempt(unknown))]
        return min(
            found,
            key=lambda each: (each[0] in multipliers, k not in each[0].indices, size(each[2].value)),
            default=None,
        )

    def _attempt(self, unknown: Symbol) -> tuple[Relation, Solution] | None:
        separator = Separator(self.objective.writer, unknown)
        try:
            term = self._without_denominators(
                separator, self._separated(separator, self._substituted(unknown))
            )
            solution = solved(separator, term, lambda value: _may_lie_in_set(unknown, value))
        except TooMuchWork as error:
            self.too_long[unknown] = str(error)
            return None
        if solution and size(solution.value) > LONGEST_FORMULA:
            self.too_long[unknown] = f"its solution has over {LONGEST_FORMULA} symbols"
            return None
        return (collected(separator, term), solution) if solution else None

    def _substituted(self, unknown: Symbol) -> Relation:
        return put(self.equations[unknown], self.values)

    def _separated(self, separator: Separator, relation: Relation) -> Term:
        writer = separator.writer
        term = separator.separated(writer.bridge.read(subtract(relation.left, relation.right)))
        if separator.unknown in self.objective.constraints:
            return term
        trees = {atom: writer.bridge.trees[atom] for atom in writer.bridge.atoms(term)}
        return term.xreplace(
            {atom: writer.bridge.read(self.objective.settled(tree)) for atom, tree in trees.items()}
        )

    def _without_denominators(self, separator: Separator, term: Term) -> Term:
        (group,), *_ = cleared(separator, [Group((), s.ONE, term)])
        return separator.separated(group.body)

    def _accept(self, unknown: Symbol, split: Relation, solution: Solution) -> None:
        if using := self._used_by(unknown):
            self.moves.append(Move("substitute", unknown, (self._substituted(unknown),), using))
        self.moves.append(Move("split", unknown, (split,)))
        lines = (*solution.midway, equation(unknown, solution.value))
        self.moves.append(Move("solve", unknown, lines, dropped_root=solution.dropped_root))
        value = self.objective.settled(solution.value)
        if value != solution.value:
            self.moves.append(Move("settle", unknown, (equation(solution.value, value),)))
        del self.equations[unknown]
        self.values[unknown] = value

    def _used_by(self, unknown: Symbol) -> tuple[Symbol, ...]:
        """The solved unknowns that the equation holds, directly or through one another."""
        relation, used = self.equations[unknown], []
        for other, value in self.values.items():
            if holds(relation, other):
                relation = put(relation, {other: value})
                used.append(other)
        return tuple(used)

    def _reduce(self, unknown: Symbol) -> None:
        """Tidy an equation with no closed form, with the others' values in it if that keeps it short."""
        given, using = self.equations[unknown], self._used_by(unknown)
        reduced = self._collected(unknown, self._substituted(unknown)) if using else None
        if reduced and size(reduced) <= 1.5 * (
            size(given) + sum(size(self.values[each]) for each in using) + 4
        ):
            self.moves.append(Move("substitute", unknown, (reduced,), using))
        elif (split := self._collected(unknown, given)) and split != given:
            inside = any(holds(part, unknown) for part in walk(split) if isinstance(part, s.BigOp))
            if size(split) <= size(given) * (1.4 if inside else 3):
                self.moves.append(Move("split", unknown, (split,)))

    def _collected(self, unknown: Symbol, relation: Relation) -> Relation | None:
        separator = Separator(self.objective.writer, unknown)
        try:
            term = self._separated(separator, relation)
        except TooMuchWork as error:
            self.too_long[unknown] = str(error)
            return None
        return collected(separator, term) if separator.holds(term) else None

    def _simplest(self, value: Expr) -> Expr:
        writer = self.objective.writer
        term = writer.bridge.read(value)
        nested = term.is_commutative and sympy.denom(term) != sympy.denom(sympy.together(term))
        return min(map(writer.write, (term, sympy.factor(term)) if nested else (term,)), key=size)

    def _remove_multipliers(self) -> None:
        known = {each: value for each, value in self.values.items() if each in self.objective.constraints}
        for unknown, value in self.values.items():
            using = tuple(multiplier for multiplier in known if holds(value, multiplier))
            if using and unknown not in known:
                self.values[unknown] = self._simplest(put(value, known))
                self.moves.append(Move("return", unknown, (equation(unknown, self.values[unknown]),), using))


def put(node: N, values: Mapping[Symbol, Expr]) -> N:
    """Each value in turn in place of its unknown, at whichever indices that occurs."""
    for unknown, value in values.items():

        def change(part: Any, unknown: Symbol = unknown, value: Expr = value) -> Any:
            if not is_instance(part, unknown) or len(part.indices) != len(unknown.indices):
                return part
            pairs = zip(unknown.indices, part.indices, strict=True)
            return substitute(value, {own.name: index for own, index in pairs if isinstance(own, s.Index)})

        node = transform(node, change)
    return node


def _may_lie_in_set(unknown: Symbol, value: Expr) -> bool:
    outside = (replace(bound, left=bound.right, right=bound.left) for bound in within_bounds(unknown, value))
    return not any(map(probing.holds, outside))


def within_bounds(unknown: Symbol, value: Expr) -> list[Relation]:
    """low ≤ value and value ≤ high, for the ends that the unknown's set has."""
    domain = unknown.declaration.domain
    return [
        Relation("<=", left, right)
        for left, right in ((domain.low, value), (value, domain.high))
        if left and right
    ]


def blocks(needs: Mapping[Symbol, Iterable[Symbol]]) -> list[tuple[Symbol, ...]]:
    """The groups of unknowns that need one another, each after all that it needs."""
    reach = {unknown: {unknown, *needed} for unknown, needed in needs.items()}
    for middle in reach:
        for found in reach.values():
            found |= reach[middle] if middle in found else set()
    ordered: list[tuple[Symbol, ...]] = []
    waiting = list(reach)
    while waiting:
        first = next(
            each for each in waiting if all(each in reach[other] for other in reach[each] if other in waiting)
        )
        ordered.append(tuple(each for each in waiting if each in reach[first]))
        waiting = [each for each in waiting if each not in reach[first]]
    return ordered
