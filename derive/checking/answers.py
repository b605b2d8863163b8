"""A model's own answers, with which a document's responsibilities and updates are compared."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from derive.checking.marks import drop_marks, unmarked
from derive.checking.symbols import derivatives_in, redeclare, symbols_of, written_symbols
from derive.em.definitions import posterior
from derive.em.model import Model
from derive.evaluator.probing import holds
from derive.lazy import lazy
from derive.notation import syntax as s
from derive.notation.building import equation, negate, symbol
from derive.notation.syntax import Declaration, Expr, Relation, Symbol
from derive.notation.trees import definition_of, free_indices, substitute, transform, walk

Signs = tuple[tuple[Declaration, int], ...]  # 1 for a multiplier as the model has it, and -1 for its negative


def named_by(side: Expr) -> Symbol | None:
    """The symbol that a side stands for, alone or as in σ², Σ⁻¹ and 1/τ."""
    match side:
        case s.Shorthand(_, _, inner) | s.Transpose(inner) | s.Div(s.ONE, inner) | s.Entry(inner):
            return named_by(inner)
        case s.Pow(inner, s.Number() | s.Neg(s.Number())):
            return named_by(inner)
        case Symbol():
            meaning = definition_of(side)
            return (named_by(meaning) if meaning else None) or side
    return None


@dataclass(frozen=True)
class Answers:
    """The M-step is derived when a line first needs it."""

    model: Model

    @lazy
    def responsibility(self) -> Relation:
        return equation(symbol(self.model.responsibility), posterior(self.model))

    @lazy
    def solution(self) -> tuple[Relation, ...]:
        """What the kernel has proved of the M-step: closed forms, unsolved equations and multipliers."""
        from derive.em.deriver import proved_solution

        return proved_solution(self.model)

    def subject(self, claim: Relation) -> Symbol | None:
        """The parameter or responsibility that an equation gives, if it gives one."""
        if claim.sign not in ("=", "propto") or derivatives_in(claim):
            return None
        for side in (claim.left, claim.right):
            named = named_by(side)
            if named and unmarked(named.declaration) in (*self.model.unknowns, self.model.responsibility):
                return named
        return None

    def at_current_values(
        self, claim: Relation, kept: Collection[Declaration], subject: Symbol | None
    ) -> Relation:
        """An E-step is at one iteration throughout. An update is in the new values, so an old mark stays."""
        unknowns, r = self.model.unknowns, self.model.responsibility
        marked = [declared for declared in written_symbols(claim) if declared.mark]
        if len(of_r := [declared for declared in marked if unmarked(declared) == r]) == 1:
            claim = redeclare(claim, lambda declared: r if declared in of_r else declared)
        if subject is None:
            return drop_marks(claim, kept)
        if not self.is_about_r(subject):
            return drop_marks(claim, kept, unknowns, subject.declaration.mark)
        parameters = [declared for declared in marked if unmarked(declared) in unknowns]
        marks = {declared.mark for declared in parameters}
        return drop_marks(claim, parameters) if len(marks) > 1 else drop_marks(claim, kept, unknowns, *marks)

    def with_responsibilities(self, claim: Relation) -> Relation:
        """The claim with r_ik for each posterior that it writes out, since the M-step holds those fixed."""
        model = self.model

        def change(node: Any) -> Any:
            if not self._divides_by_the_mixture(node):
                return node
            free = {index.range: index for index in free_indices(node).values()}
            places = {own.name: free.get(own.range, own) for own in (model.sample, model.component)}
            bayes = substitute(self.responsibility, places)
            return bayes.left if holds(equation(node, bayes.right)) else node

        return transform(claim, change)

    def writes_a_posterior(self, claim: Relation) -> bool:
        return any(map(self._divides_by_the_mixture, walk(claim)))

    def _divides_by_the_mixture(self, node: s.Node) -> bool:
        below = node.denominator if isinstance(node, s.Div) else None
        is_a_sum = isinstance(below, s.BigOp) and below.index.range == self.model.component.range
        return bool(is_a_sum and below and {self.model.weight, self.model.data[0]} <= symbols_of(below))

    def updates_for(self, claim: Relation, subject: Symbol | None) -> list[Relation]:
        """The part of the solution that bears on the claim.

        A closed form holds whatever the parameters that have none, so their equations are then left out.
        """
        solved_for = {*self.model.unknowns, *self.model.multipliers}
        wanted, found = set(symbols_of(claim) & solved_for), list[Relation]()
        if not wanted:
            return []
        closed = {r.left.declaration for r in self.solution if isinstance(r.left, Symbol)}
        only_closed = subject is not None and subject.declaration in closed
        for relation in reversed(self.solution):
            if isinstance(relation.left, Symbol):
                about = frozenset({relation.left.declaration})
            else:
                about = frozenset() if only_closed else (symbols_of(relation) & solved_for) - closed
            if about & wanted:
                found.insert(0, relation)
                wanted |= symbols_of(relation) & solved_for
        return found

    def is_about_r(self, subject: Symbol | None) -> bool:
        return subject is not None and unmarked(subject.declaration) == self.model.responsibility

    def knows(self, declared: Declaration) -> bool:
        """Whether the solution settles a parameter. To stand in another's update is not enough."""
        subjects = (each.left if isinstance(each.left, Symbol) else each for each in self.solution)
        return declared == self.model.responsibility or any(declared in symbols_of(each) for each in subjects)

    def has_parameters(self, claim: Relation) -> bool:
        return not symbols_of(claim).isdisjoint(self.model.unknowns)

    def is_about_q(self, claim: Relation) -> bool:
        """Whether a side names a function of the parameters, so the line is meant for all their values."""
        sides = (side for side in (claim.left, claim.right) if isinstance(side, Symbol | s.Shorthand))
        return any(
            not named_by(side) or self.has_parameters(equation(side))
            for side in sides
            if not (isinstance(side, Symbol) and side.declaration.definition is None)
        )

    def multipliers_in(self, claim: Relation) -> frozenset[Declaration]:
        """The model's multipliers, and those that the author has brought in."""
        model = self.model
        labels = (model.labels.symbol,) if model.labels else ()
        known = {*model.data, *model.constants, *model.unknowns, model.responsibility, *labels}
        return frozenset(declared for declared in symbols_of(claim) if unmarked(declared) not in known)

    def conventions(self, claim: Relation, settled: Mapping[Declaration, int]) -> Iterator[Signs]:
        """The signs that the author may have given to the claim's multipliers, the model's own first."""
        used = [one for one in self.model.multipliers if one in symbols_of(claim)]
        return product(*([(one, sign) for sign in (1, -1) if settled.get(one, sign) == sign] for one in used))

    def as_responsibility(self, defined: Declaration) -> Declaration | None:
        """The author's own letter for the responsibility, if the symbol has its two indices."""
        by_range = {index.range: index for index in defined.indices}
        indices = [by_range.get(index.range) for index in self.model.responsibility.indices]
        if len(defined.indices) != len(indices) or defined.shape or None in indices:
            return None
        return replace(defined, definition=Symbol(self.model.responsibility, tuple(filter(None, indices))))


def with_signs(answer: Relation, signs: Signs) -> Relation:
    """A part of the solution, as one would write it who gave the multipliers these signs."""

    def change(node: Any) -> Any:
        return negate(node) if isinstance(node, Symbol) and (node.declaration, -1) in signs else node

    if change(answer.left) != answer.left:
        return replace(answer, right=negate(transform(answer.right, change)))
    return transform(answer, change)
