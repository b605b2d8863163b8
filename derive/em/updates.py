"""The whole M-step, found but not yet checked. Not trusted."""

from collections.abc import Mapping
from dataclasses import dataclass

from derive.em.corners import Edge, edge, support_conditions, weighted_median
from derive.em.derivation import Update
from derive.em.elimination import Elimination, Move, blocks
from derive.em.model import Model, bare_name
from derive.em.objective import Objective
from derive.em.occurrences import holds
from derive.em.stationarity import Stationarity, stationarity
from derive.em.symbolic.calculus import NotSmooth, relevant
from derive.errors import TooMuchWork
from derive.notation import syntax as s
from derive.notation.building import equation
from derive.notation.printer import latex
from derive.notation.syntax import Expr, Relation, Symbol
from derive.proof.verdicts import Verdict


@dataclass(frozen=True)
class Approach:
    """How one parameter is found. With none of the three, Q is searched, and `obstacle` says why."""

    stationarity: Stationarity | None = None
    edge: Edge | None = None
    median: Expr | None = None
    obstacle: str = ""

    @property
    def value(self) -> Expr | None:
        return self.edge.value if self.edge else self.median

    @property
    def equation(self) -> Relation | None:
        return equation(self.stationarity.cleared) if self.stationarity and not self.edge else None


@dataclass(frozen=True)
class Block:
    """Parameters that are found together, with the multipliers of their constraints."""

    approaches: Mapping[Symbol, Approach]
    multipliers: tuple[Symbol, ...]
    moves: tuple[Move, ...]
    values: Mapping[Symbol, Expr]  # the multipliers' too
    too_long: Mapping[Symbol, str]
    updates: tuple[Update, ...]


def find_updates(model: Model) -> tuple[Update, ...]:
    """The updates, in an order in which they can be computed. `derive_em` also proves them."""
    return tuple(update for block in solve(Objective(model)) for update in block.updates)


def solve(objective: Objective) -> list[Block]:
    approaches = {unknown: _approach(objective, unknown) for unknown in objective.unknowns}
    formulas = {unknown: _dependence(objective, unknown, each) for unknown, each in approaches.items()}
    formulas |= {multiplier: [constraint] for multiplier, constraint in objective.constraints.items()}
    needs = {
        own: [other for other in formulas if any(holds(each, other) for each in formulas[own])]
        for own in formulas
    }
    found = (_solved_block(objective, members, approaches) for members in blocks(needs))
    return [block for block in found if block.approaches]


def _approach(objective: Objective, unknown: Symbol) -> Approach:
    conditions = support_conditions(objective, unknown)
    if _is_discrete(unknown) and not (conditions and all(map(_between_whole_numbers, conditions))):
        return Approach(obstacle="It takes only separate values, so there is no derivative to set to zero")
    try:
        found = stationarity(objective, unknown)
    except NotSmooth:
        median = None if conditions else weighted_median(objective, unknown)
        return Approach(
            median=median, obstacle="Its derivative may not exist at the maximum, or has no formula here"
        )
    except TooMuchWork as error:
        return Approach(obstacle=f"The search for its stationarity equation stopped, since {error}")
    if conditions:
        if end := edge(objective, found, conditions):
            return Approach(found, end)
        return Approach(obstacle="The support depends on it, so the maximum need not be a stationary point")
    if not holds(found.cleared, unknown) and not found.constrained:
        return Approach(obstacle="Its derivative does not depend on it, so no stationary point can fix it")
    return Approach(found)


def _is_discrete(symbol: Symbol) -> bool:
    return symbol.declaration.domain.integer or bool(symbol.declaration.domain.values)


def _between_whole_numbers(condition: Relation) -> bool:
    domains = (
        side.declaration.domain if isinstance(side, Symbol) else s.Domain()
        for side in (condition.left, condition.right)
    )
    return all(domain.integer and not domain.values for domain in domains)


def _dependence(objective: Objective, unknown: Symbol, approach: Approach) -> list[s.Node]:
    """The formulas on which the unknown's best value depends."""
    if formula := approach.value or approach.equation:
        return [formula]
    terms = (relevant(each, unknown) for each in (objective.expanded, objective.penalties))
    return [*terms, *support_conditions(objective, unknown)]


def _solved_block(
    objective: Objective, members: tuple[Symbol, ...], every: Mapping[Symbol, Approach]
) -> Block:
    approaches = {unknown: every[unknown] for unknown in members if unknown in every}
    constraints = {each: objective.constraints[each] for each in members if each not in every}
    equations = {unknown: each.equation for unknown, each in approaches.items() if each.equation}
    work = Elimination(objective, equations | constraints)
    work.run()
    corners = {
        unknown: each.value for unknown, each in approaches.items() if each.value and len(members) == 1
    }
    values = dict(reversed(work.values.items())) | corners
    closed: dict[Symbol, Expr] = {}
    for unknown, value in values.items():  # each may use the numeric unknowns and those closed before it
        later = (other for other in (*values, *constraints) if other != unknown and other not in closed)
        if unknown in approaches and not any(holds(value, other) for other in later):
            closed[unknown] = value
    last = {move.unknown: move.lines[-1] for move in work.moves if move.kind in ("split", "substitute")}
    order = [*(unknown for unknown in approaches if unknown not in closed), *closed]
    updates = (_update(objective, each, closed.get(each), (equations | last).get(each)) for each in order)
    too_long = {unknown: why for unknown, why in work.too_long.items() if unknown not in closed}
    return Block(approaches, tuple(constraints), tuple(work.moves), values, too_long, tuple(updates))


def _update(objective: Objective, unknown: Symbol, value: Expr | None, reduced: Relation | None) -> Update:
    if value is not None and not isinstance(value, s.ArgMax):
        value = objective.readable(equation(unknown, objective.by_label(value))).right
    formula = None if value is None else latex(objective.in_own_symbols(equation(unknown, value)).right)
    reduced = reduced and objective.readable(reduced)
    return Update(
        bare_name(unknown.declaration), unknown, value, formula, reduced, Verdict.UNDECIDED, "stationary"
    )
