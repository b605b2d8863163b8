"""Whether a stationary point of Q is its maximum.

The kernel proves each hypothesis of one of three criteria, for every value of the parameter inside its range:
the derivative is a positive multiple of a falling function; Q is concave; or Q has the form that the
log-determinant inequality bounds. Where none is shown, the point is only called stationary.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import sympy

from derive.algebra.suppositions import definedness
from derive.em.blackboard import Blackboard, stated
from derive.em.lettering import unused_name
from derive.em.objective import Objective
from derive.em.occurrences import holds, is_instance
from derive.em.stationarity import Stationarity, grouped_terms
from derive.em.symbolic.bridge import inverse
from derive.em.symbolic.calculus import NotSmooth, gradient
from derive.em.symbolic.sums import Separator
from derive.em.updates import Block
from derive.em.wording import math
from derive.errors import TooMuchWork
from derive.notation import syntax as s
from derive.notation.building import add, equation, log, multiply, negate, subtract
from derive.notation.shapes import SCALAR, length, shape_of
from derive.notation.syntax import ZERO, Declaration, Expr, Relation, Symbol
from derive.notation.trees import free_indices, transform
from derive.proof import kernel
from derive.proof.judge import confirm
from derive.proof.kernel import Theorem
from derive.proof.prover import prove
from derive.proof.relations import mentions, reach
from derive.proof.search.matching import subterms
from derive.proof.search.tasks import LEMMAS, LINEAR
from derive.proof.verdicts import Verdict
from derive.writeup import Chain, Prose

Argument = tuple[Prose | Chain, ...]


@dataclass(frozen=True)
class Optimum:
    maximum: bool
    body: Argument = ()


def optimum(board: Blackboard, objective: Objective, block: Block, function: Symbol) -> Optimum:
    """The argument that a block's stationary point maximises `function`, which is Q or a Lagrangian."""
    found = {unknown: each.stationarity for unknown, each in block.approaches.items() if not each.edge}
    equations = [each for each in found.values() if each]
    if len(equations) < len(block.approaches):
        return Optimum(False)
    with suppress(NotSmooth, TooMuchWork):
        if argument := _Criteria(board, objective, function).of_block(block, equations):
            return Optimum(True, argument)
    return Optimum(False)


@dataclass(frozen=True)
class _Criteria:
    board: Blackboard
    objective: Objective
    function: Symbol

    def of_block(self, block: Block, equations: Sequence[Stationarity]) -> Argument:
        match equations:
            case [found] if found.unknown.declaration.domain.positive_definite:
                return self.log_determinant(found, block.values.get(found.unknown))
            case [found]:
                return self.of_one(found)
            case [first, second] if not block.multipliers:
                return self.in_turn(block, first, second) or self.in_turn(block, second, first)
        return ()

    def of_one(self, found: Stationarity) -> Argument:
        if (
            shape_of(found.unknown) == SCALAR
            and not found.constrained
            and (argument := self.sign_change(found))
        ):
            return argument
        return self.concavity(found)

    def sign_change(self, found: Stationarity) -> Argument:
        """∂Q/∂θ = g/c with c > 0 and g falling."""
        unknown, scale = found.unknown, found.scale
        positive = self.holds_inside(Relation(">", scale, ZERO), unknown)
        if not (positive or self.holds_inside(Relation("<", scale, ZERO), unknown)):
            return ()
        reduced = found.cleared if positive else negate(found.cleared)
        same = equation(multiply(scale, found.derivative[-1]), found.cleared)
        if not self.holds_inside(same, unknown) or not (falling := self.falling(reduced, unknown)):
            return ()
        opening = f"The derivative of {math(self.function)} has the sign of a function that falls with"
        closing = "So it changes sign once, from positive to negative, and this is the **maximum**."
        return Prose(f"{opening} {math(unknown)}:"), falling, Prose(closing)

    def concavity(self, found: Stationarity) -> Argument:
        unknown, derivative = found.unknown, found.derivative[-1]
        concave = f"{math(self.function)} is concave in {math(unknown)}, since"
        if shape_of(unknown) == SCALAR:
            opening, chain = f"{concave} its derivative falls:", self.falling(derivative, unknown)
        elif len(axes := shape_of(unknown).axes) == 1 and _stands_alone(derivative, unknown):
            way = self.declared(("v", "u", "w"), axes, s.Domain())
            opening = f"{concave} its second derivative along any direction {math(way)} is"
            curvature = self.curvature(unknown, way)
            second = multiply(s.Transpose(way), s.Derivative(derivative, unknown), way)
            chain = self.shown(unknown, Relation("<=", curvature, ZERO), equation(second, curvature))
        else:
            return ()
        subject = " under the constraint" if found.constrained else ""
        return (Prose(opening), chain, Prose(f"So this is the **maximum**{subject}.")) if chain else ()

    def falling(self, expr: Expr, unknown: Symbol) -> Chain | None:
        """∂expr/∂θ = … ≤ 0."""
        if not _stands_alone(expr, unknown):
            return None
        slope = self.tidy(
            self.objective.writer.write(gradient(self.objective.writer, expr, unknown)), unknown
        )
        return self.shown(unknown, Relation("<=", slope, ZERO), equation(s.Derivative(expr, unknown), slope))

    def curvature(self, unknown: Symbol, way: Symbol) -> Expr:
        """vᵀ (∇²Q) v, term by term."""
        writer = self.objective.writer

        def along(expr: Expr) -> Expr:
            parts = (term.args_cnc() for term in sympy.Add.make_args(gradient(writer, expr, unknown)))
            inner = (
                sympy.Mul(
                    *scalars, writer.bridge.read(multiply(s.Transpose(way), writer.write(sympy.Mul(*vector))))
                )
                for scalars, vector in parts
                if vector
            )
            return writer.write(sympy.Add(*inner))

        groups = grouped_terms(self.objective, unknown)
        return self.tidy(add(*(g.summed(multiply(g.share, along(along(g.body)))) for g in groups)), unknown)

    def tidy(self, expr: Expr, unknown: Symbol) -> Expr:
        writer = self.objective.writer
        return self.objective.settled(
            writer.write(Separator(writer, unknown).with_sums_split(writer.bridge.read(expr)))
        )

    def in_turn(self, block: Block, inner: Stationarity, outer: Stationarity) -> Argument:
        """One is best for each value of the other, and along that curve the other's derivative falls."""
        value = block.values.get(inner.unknown)
        if value is None or shape_of(outer.unknown) != SCALAR or holds(value, inner.unknown):
            return ()
        if not _stands_alone(outer.derivative[-1], inner.unknown):
            return ()

        def at_best(expr: Expr) -> Expr:
            return transform(expr, lambda part: value if part == inner.unknown else part)

        if not self.holds_inside(equation(at_best(inner.cleared)), outer.unknown) or not (
            first := self.of_one(inner)
        ):
            return ()
        if not (falling := self.falling(at_best(outer.derivative[-1]), outer.unknown)):
            return ()
        each = f"That gives the best {math(inner.unknown)} for each {math(outer.unknown)}."
        opening = f"{each} With it put in, the derivative by {math(outer.unknown)} falls too:"
        return *first[:-1], Prose(opening), falling, Prose("So the two together are the **maximum**.")

    def log_determinant(self, found: Stationarity, value: Expr | None) -> Argument:
        """Up to terms free of Σ, Q = −w (log det Σ + tr(Σ⁻¹S)); and likewise for a precision matrix."""
        unknown = found.unknown
        if value is None or found.constrained or holds(value, unknown):
            return ()
        axes, weight = shape_of(unknown).axes, self.log_determinant_weight(unknown)
        precision = self.holds_inside(Relation(">=", weight, ZERO), unknown)
        weight = weight if precision else self.objective.writer.tidy(negate(weight))

        def cost(best: Expr) -> Expr:
            logarithm = log(s.Call("det", (unknown,)))
            if precision:
                return subtract(s.Call("trace", (multiply(inverse(best), unknown),)), logarithm)
            return add(logarithm, s.Call("trace", (multiply(inverse(unknown), best),)))

        indices = tuple(free_indices(unknown).values())
        best = Symbol(
            Declaration(unused_name("SMB", self.board.context), indices, axes, definition=value), indices
        )
        other = self.declared("ABC", axes, unknown.declaration.domain)
        self.board.declare(best.declaration)
        least = log(s.Call("det", (other,)))
        floor = subtract(length(axes[0]), least) if precision else add(least, length(axes[0]))
        form = equation(found.derivative[-1], s.Derivative(negate(multiply(weight, cost(best))), unknown))
        inverted = (other, unknown) if precision else (unknown, other)
        values = dict(zip("ABd", map(kernel.Value, (*inverted, length(axes[0]))), strict=True))
        [lemma] = kernel.lemma_forms("log-determinant inequality")
        cited = kernel.cite(lemma, values, (), prove)
        bound = Relation(">=", cost(other), floor)
        chains = self.shown(unknown, form), cited and self.shown(unknown, bound, facts=[cited])
        if not (chains[0] and chains[1] and self.holds_inside(Relation(">=", weight, ZERO), unknown)):
            return ()
        return (
            Prose(f"Call this update {math(best)}. The derivative of {math(self.function)} is then"),
            chains[0],
            Prose(
                f"so up to terms free of {math(unknown)}, {math(self.function)} is the function on the "
                f"right. For each positive definite {math(other)}, "
                f"with equality at {math(equation(unknown, other))},"
            ),
            chains[1],
            Prose(f"So {math(best)} is the **maximum** whenever it is positive definite."),
        )

    def log_determinant_weight(self, unknown: Symbol) -> Expr:
        """The coefficient of log det Σ in Q."""
        writer = self.objective.writer
        determinant = writer.bridge.read(s.Call("det", (unknown,)))
        groups = grouped_terms(self.objective, unknown)
        shares = [
            (each, sympy.expand_mul(writer.bridge.read(each.body).diff(determinant) * determinant))
            for each in groups
        ]
        return self.tidy(
            add(*(each.summed(multiply(each.share, writer.write(share))) for each, share in shares)), unknown
        )

    def declared(self, names: Sequence[str], axes: tuple[s.Range, ...], domain: s.Domain) -> Symbol:
        """A new symbol, of which nothing is known but its set."""
        declaration = Declaration(unused_name(names, self.board.context), shape=axes, domain=domain)
        self.board.declare(declaration)
        return Symbol(declaration)

    def shown(self, unknown: Symbol, *claims: Relation, facts: Sequence[Theorem] = ()) -> Chain | None:
        """The claims as steps, last first, if each is proved as it is printed."""
        steps = []
        for claim in claims:
            printed = self.board.assume(claim, "")
            if not (theorem := self.proof(stated(printed), unknown, facts, LEMMAS)):
                return None
            steps.append(confirm(theorem, latex=printed.latex))
        return (
            Chain(tuple(reversed(steps))) if all(step.verdict == Verdict.PROVED for step in steps) else None
        )

    def holds_inside(self, claim: Relation, unknown: Symbol) -> bool:
        return self.proof(claim, unknown, _inside(unknown), LINEAR) is not None

    def proof(
        self, claim: Relation, unknown: Symbol, facts: Sequence[Relation | Theorem], depth: int
    ) -> Theorem | None:
        """A theorem that holds, and is defined, for every value of the unknown inside its range."""
        declared = unknown.declaration
        given = [each for each in self.board.context.assumptions if not mentions(each, declared)]
        if not _are_met_inside(definedness(claim) or (), unknown):
            return None
        theorem = prove(claim, [*given, *facts], depth=depth)
        return theorem if theorem and _are_met_inside(theorem.side_conditions, unknown) else None


def _stands_alone(expr: Expr, unknown: Symbol) -> bool:
    """Whether the unknown is the only entry of its symbol here, so that all entries may move at once."""
    return all(part == unknown for part in reach(expr) if is_instance(part, unknown))


def _inside(unknown: Symbol) -> list[Relation]:
    entry = Symbol(unknown.declaration, unknown.declaration.indices)
    return [replace(bound.claim, sign="<") for bound in kernel.bounds(entry) if bound.claim.sign == "<="]


def _are_met_inside(conditions: Sequence[Relation], unknown: Symbol) -> bool:
    """Whether the side conditions on the unknown hold inside its range, if no sum of the data is 0."""
    declared = unknown.declaration
    for condition in conditions:
        if mentions(condition, declared):
            sums = (part for part in subterms(condition, binders=False) if isinstance(part, s.BigOp))
            nonzero = [Relation("!=", each, ZERO) for each in sums if not mentions(each, declared)]
            theorem = prove(condition, [*_inside(unknown), *nonzero], depth=LINEAR)
            if theorem is None or any(mentions(each, declared) for each in theorem.side_conditions):
                return False
    return True
