"""Maximisers that are no stationary points: an edge of the support, and a weighted median. Not trusted."""

from dataclasses import dataclass

import sympy

from derive.em import definitions
from derive.em.elimination import within_bounds
from derive.em.logarithms import spelled_out
from derive.em.objective import Objective
from derive.em.occurrences import holds, symbols_in
from derive.em.stationarity import Stationarity, grouped_terms
from derive.em.symbolic.calculus import relevant
from derive.evaluator import probing
from derive.notation import syntax as s
from derive.notation.building import multiply, negate
from derive.notation.syntax import Expr, Relation, Symbol
from derive.notation.trees import free_indices, substitute, walk


@dataclass(frozen=True)
class Edge:
    """Q is monotone in the unknown, so the best value is the last that the support allows."""

    slope: Relation  # the derivative's sign
    defined: tuple[Relation, ...]  # where Q's logarithms are defined
    limits: tuple[Relation, ...]  # the conditions of the support that stop it
    value: Expr

    @property
    def falling(self) -> bool:
        return self.slope.sign == "<="


def support_conditions(objective: Objective, unknown: Symbol) -> list[Relation]:
    """The conditions on the unknown, each for the points that have a share in its component."""
    model, found = objective.model, []
    for component, density in zip(objective.components, model.densities, strict=True):
        member = Relation(">", substitute(objective.share, {model.component.name: component}), s.ZERO)
        for condition in definitions.split_support(density)[0]:
            shared = (
                component == model.component
                and component.name not in free_indices(condition)
                and not model.labels
            )
            found.append(
                Relation(condition.sign, condition.left, condition.right, () if shared else (member,))
            )
    found += definitions.split_support(model.prior or s.ONE)[0]
    return [spelled_out(condition) for condition in found if holds(condition, unknown)]


def edge(objective: Objective, found: Stationarity, conditions: list[Relation]) -> Edge | None:
    bounds = [_bound(objective, found.unknown, condition) for condition in conditions]
    held = {each.declaration for each in symbols_in(*conditions)}.intersection(objective.model.unknowns)
    if found.constrained or None in bounds or len(held) > 1:
        return None
    logs = (part for part in walk(relevant(objective.expanded, found.unknown)) if isinstance(part, s.Call))
    defined = tuple(Relation(">", part.arguments[0], s.ZERO) for part in logs if part.function == "log")
    for falling in (True, False):
        slope = Relation("<=" if falling else ">=", found.derivative[-1], s.ZERO)
        limits = {
            each: bound[1]
            for each, bound in zip(conditions, bounds, strict=True)
            if bound and bound[0] == falling
        }
        if limits and probing.holds(slope, defined):
            values = tuple(limits.values())
            value = values[0] if len(values) == 1 else s.Call("max" if falling else "min", values)
            return Edge(slope, defined, tuple(limits), value)
    return None


def _bound(objective: Objective, unknown: Symbol, condition: Relation) -> tuple[bool, Expr] | None:
    """Whether a condition bounds the unknown from below, and its tightest bound over the points."""
    bridge = objective.writer.bridge
    atom, gap = bridge.atom(unknown), bridge.read(condition.right) - bridge.read(condition.left)
    if condition.sign not in ("<=", ">=") or bridge.holders(gap, unknown) != [atom]:
        return None
    slope = gap.diff(atom)
    if slope.has(atom) or not slope.is_nonzero or slope.is_positive is None:
        return None
    below = slope.is_positive == (condition.sign == "<=")
    value = objective.writer.write(-gap.xreplace({atom: sympy.S.Zero}) / slope)
    loose = [index for name, index in free_indices(condition).items() if name not in free_indices(unknown)]
    for index in sorted(
        loose, key=lambda index: (index == objective.model.component, index == objective.model.sample)
    ):
        value = s.BigOp(
            "max" if below else "min",
            index,
            value,
            condition.where if index == objective.model.sample else (),
        )
    return below, value


def may_leave_its_set(objective: Objective, unknown: Symbol, value: Expr) -> bool:
    """Whether some data put a stationary point beyond a bound of its parameter, as for a mean in (0, 1)."""
    model = objective.model
    if unknown.declaration == model.weight and not model.prior:
        return False
    bounds = within_bounds(unknown, value)
    if objective.writer.bridge.read(value).is_nonnegative:
        bounds = [bound for bound in bounds if bound.left != s.ZERO]
    supports = [each for density in model.densities for each in definitions.split_support(density)[0]]
    facts = [*definitions.facts(model), *supports]
    return any(probing.probe(bound, facts).outcome == "refuted" for bound in bounds)


def weighted_median(objective: Objective, unknown: Symbol) -> Expr | None:
    """The arg min of Σ_i w_i |x_i − θ|, if that is all that Q holds of θ."""
    writer, bridge = objective.writer, objective.writer.bridge
    groups = grouped_terms(objective, unknown)
    if len(groups) != 1 or holds(objective.penalties, unknown):
        return None
    (group,), atom = groups, bridge.atom(unknown)
    weight, distance = bridge.read(group.body).as_independent(atom, as_Add=False)
    if distance.func != sympy.Abs or abs(distance.args[0].diff(atom)) != 1 or not weight.is_negative:
        return None
    if bridge.holders(weight * distance, unknown) != [atom]:
        return None
    bound = {binder.index.name for binder in group.binders}
    varying = sympy.Mul(*(factor for factor in sympy.Mul.make_args(weight) if bridge.indices(factor) & bound))
    return s.ArgMax(unknown, negate(group.summed(multiply(group.share, writer.write(varying * distance)))))
