"""Whether a stationary point of Q is its maximum.

The kernel proves each hypothesis of one of three criteria, for every value of the parameter inside its range:
the derivative is a positive multiple of a falling function; Q is concave; or Q has the form that the
log-determinant inequality bounds. Where none is shown, the point is only called stationary.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from derive.algebra.symbolic import holds, is_instance
from derive.algebra.symbolic_calculus import NotSmooth, gradient
from derive.algebra.symbolic_sums import Separator
from derive.em.blackboard import Blackboard
from derive.em.lettering import unused_name
from derive.em.objective import Objective
from derive.em.stationarity import Stationarity, grouped_terms
from derive.em.updates import Block
from derive.em.wording import math
from derive.errors import TooMuchWork
from derive.notation import syntax as s
from derive.notation.building import add, equation, log, multiply, negate, subtract
from derive.notation.shapes import SCALAR, length, shape_of
from derive.notation.syntax import ZERO, Declaration, Expr, Relation, Symbol
from derive.notation.trees import free_indices, transform
from derive.proof import kernel
from derive.proof.prover import prove
from derive.proof.relations import mentions, reach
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
    return Optimum(False, (Prose("This is a stationary point. It has not been shown to be a maximum."),))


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
        unknown, scale, derivative = found.unknown, found.scale, found.derivative[-1]
        same = equation(multiply(scale, derivative), found.cleared)
        for reduced, factor in (found.cleared, scale), (negate(found.cleared), negate(scale)):
            if self.holds_inside(Relation(">", factor, ZERO), unknown) and self.holds_inside(same, unknown):
                if not (falling := self.falling(reduced, unknown)):
                    return ()
                opening = (
                    f"The derivative of {math(self.function)} has the sign of a function that falls with"
                )
                closing = "So it changes sign once, from positive to negative, and this is the **maximum**."
                return Prose(f"{opening} {math(unknown)}:"), falling, Prose(closing)
        return ()

    def concavity(self, found: Stationarity) -> Argument:
        unknown, derivative = found.unknown, found.derivative[-1]
        concave = f"{math(self.function)} is concave in {math(unknown)}, since"
        if shape_of(unknown) == SCALAR:
            opening, chain = f"{concave} its derivative falls:", self.falling(derivative, unknown)
        elif len(axes := shape_of(unknown).axes) == 1:
            direction = self.declared(("v", "u", "w"), axes, s.Domain())
            opening = f"{concave} its slope along any direction {math(direction)} falls along that direction:"
            chain = self.falling(multiply(s.Transpose(direction), derivative), unknown, direction)
        else:
            return ()
        subject = " under the constraint" if found.constrained else ""
        return (Prose(opening), chain, Prose(f"So this is the **maximum**{subject}.")) if chain else ()

    def falling(self, expr: Expr, unknown: Symbol, direction: Symbol | None = None) -> Chain | None:
        """∂expr/∂θ = … ≤ 0, where expr holds no other entry of θ's symbol, so that all may move at once."""
        if any(part != unknown for part in reach(expr) if is_instance(part, unknown)):
            return None
        writer, derivative = self.objective.writer, s.Derivative(expr, unknown)
        term = gradient(writer, expr, unknown)
        term = writer.bridge.read(s.Transpose(direction)) * term if direction else term
        slope = writer.write(
            Separator(writer, unknown).with_sums_split(writer.bridge.read(writer.write(term)))
        )
        slope = self.objective.settled(slope)
        if not self.holds_inside(Relation("<=", slope, ZERO), unknown):
            return None
        along = multiply(s.Transpose(direction), derivative) if direction else derivative
        return self.shown(unknown, equation(along, slope), Relation("<=", slope, ZERO))

    def in_turn(self, block: Block, inner: Stationarity, outer: Stationarity) -> Argument:
        """One parameter is best for each value of the other, and along that curve the other's derivative falls."""
        value = block.values.get(inner.unknown)
        if value is None or shape_of(outer.unknown) != SCALAR or holds(value, inner.unknown):
            return ()
        if any(
            part != inner.unknown for part in reach(outer.derivative[-1]) if is_instance(part, inner.unknown)
        ):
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
                return subtract(s.Call("trace", (multiply(_inverse(best), unknown),)), logarithm)
            return add(logarithm, s.Call("trace", (multiply(_inverse(unknown), best),)))

        indices = tuple(free_indices(unknown).values())
        best = Symbol(
            Declaration(unused_name("SMB", self.board.context), indices, axes, definition=value), indices
        )
        other = self.declared("ABC", axes, unknown.declaration.domain)
        self.board.declare(best.declaration)
        least = log(s.Call("det", (other,)))
        floor = subtract(length(axes[0]), least) if precision else add(least, length(axes[0]))
        form = equation(found.derivative[-1], s.Derivative(negate(multiply(weight, cost(best))), unknown))
        chains = self.shown(unknown, form), self.shown(unknown, Relation(">=", cost(other), floor))
        if not (chains[0] and chains[1] and self.holds_inside(Relation(">=", weight, ZERO), unknown)):
            return ()
        return (
            Prose(f"Call this update {math(best)}. The derivative of {math(self.function)} is then"),
            chains[0],
            Prose(
                f"so up to terms free of {math(unknown)}, {math(self.function)} is the function on the right. "
                f"For each positive definite {math(other)}, with equality at {math(equation(unknown, other))},"
            ),
            chains[1],
            Prose(f"So {math(best)} is the **maximum** whenever it is positive definite."),
        )

    def log_determinant_weight(self, unknown: Symbol) -> Expr:
        """The coefficient of log det Σ in Q."""
        writer = self.objective.writer
        determinant = writer.bridge.read(s.Call("det", (unknown,)))
        groups = grouped_terms(self.objective, unknown)
        shares = [(each, writer.bridge.read(each.body).diff(determinant) * determinant) for each in groups]
        weight = add(*(each.summed(multiply(each.share, writer.write(share))) for each, share in shares))
        split = Separator(writer, unknown).with_sums_split(writer.bridge.read(weight))
        return self.objective.settled(writer.write(split))

    def declared(self, names: Sequence[str], axes: tuple[s.Range, ...], domain: s.Domain) -> Symbol:
        """A new symbol, of which nothing is known but its set."""
        declaration = Declaration(unused_name(names, self.board.context), shape=axes, domain=domain)
        self.board.declare(declaration)
        return Symbol(declaration)

    def shown(self, unknown: Symbol, *claims: Relation) -> Chain | None:
        """The claims as steps, if each is proved."""
        steps = []
        for claim in claims:
            if claim.sign == "=" and not self.holds_inside(claim, unknown):
                return None
            steps.append(self.board.claim(claim))
        return Chain(tuple(steps)) if all(step.verdict == Verdict.PROVED for step in steps) else None

    def holds_inside(self, claim: Relation, unknown: Symbol) -> bool:
        """Whether a claim is proved, and defined, for every value of the unknown between the ends of its range."""
        declared = unknown.declaration
        given = [each for each in self.board.context.assumptions if not mentions(each, declared)]
        theorem = prove(claim, given)
        own = [each for each in theorem.side_conditions if mentions(each, declared)] if theorem else []
        return theorem is not None and all(_is_met_inside(each, unknown) for each in own)


def _is_met_inside(condition: Relation, unknown: Symbol) -> bool:
    """Whether a side condition on the unknown is met strictly between its ends, given what holds of the rest."""
    entry = Symbol(unknown.declaration, unknown.declaration.indices)
    inside = [replace(bound.claim, sign="<") for bound in kernel.bounds(entry)]
    theorem = prove(condition, inside)
    return theorem is not None and not any(
        mentions(each, unknown.declaration) for each in theorem.side_conditions
    )


def _inverse(matrix: Expr) -> Expr:
    return s.Pow(matrix, s.Neg(s.ONE))
