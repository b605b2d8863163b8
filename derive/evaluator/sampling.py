"""Points that meet a set of facts. Solutions are kept, as many steps share their facts."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from derive.errors import TooMuchWork
from derive.evaluator.arithmetic import Infeasible, Meter, precision
from derive.evaluator.draws import Style
from derive.evaluator.points import Layout, Point, Values
from derive.evaluator.rules import Rule, find_rules
from derive.evaluator.solving import is_sound, settle, unmet
from derive.evaluator.spectra import eigen_variables
from derive.evaluator.statements import Statement
from derive.evaluator.tables import Variable, World
from derive.evaluator.worlds import Scale, Sizes, in_order, size_sets
from derive.notation.syntax import Size

Group = tuple[Statement, ...]  # facts that are linked by the variables that they share
CHECKING_WORK = 25_000  # for facts that are met with no search, at one point
# At extreme values a function saturates, and its slope would pass for 0.
_TAMER = {Style.WIDE: Style.EDGE, Style.HUGE: Style.PLAIN}


@dataclass(frozen=True)
class Solution:
    chosen: Values | None  # None if no point was found
    known: Values
    work: int


@lru_cache(maxsize=256)
def grouped(facts: Group) -> tuple[Group, ...]:
    groups: list[list[Statement]] = []
    for fact in facts:
        linked = [group for group in groups if any(fact.unknowns & other.unknowns for other in group)]
        merged = [other for group in linked for other in group] + [fact]
        groups = [group for group in groups if group not in linked] + [sorted(merged, key=facts.index)]
    return tuple(map(tuple, groups))


@lru_cache(maxsize=256)
def _layout(group: Group) -> Layout:
    found = find_rules(group)
    read = [v for fact in group for v in fact.variables]
    variables = dict.fromkeys(
        read + sorted({v for r in found.values() for v in r.sources}, key=lambda v: v.salt)
    )
    rules: dict[Variable, list[Rule]] = {variable: [] for variable in variables}
    for rule in found.values():
        rules[rule.variable].append(rule)
    counts = Counter(rule.variable for rule in found.values())
    kept = (fact for fact, rule in found.items() if counts[rule.variable] == 1)
    return Layout(tuple(variables), rules, frozenset(kept))


@lru_cache(maxsize=2048)
def _solution(group: Group, world: World, effort: int) -> Solution:
    """The equations are solved first and on their own, as steps differ mostly in their side conditions."""
    layout = _layout(group)
    equations = tuple(fact for fact in group if fact.sign == "=")
    bases = grouped(equations) if equations != group else ()
    start = _joined([_solution(base, _restricted(world, base), effort) for base in bases])
    if start.chosen is None:
        return start
    meter = Meter(max(effort, CHECKING_WORK))
    unchecked = [fact for fact in group if fact.sign != "="] if bases else group
    try:
        with precision():
            point: Point | None = Point(layout, world, meter, start.chosen, start.known)
            if point and unmet(point, unchecked):
                meter.limit = meter.used + effort
                point = settle(point, group)
            elif point and not bases and not is_sound(point):
                point = None
    except (ArithmeticError, TooMuchWork, Infeasible):
        point = None
    if point is None:
        return Solution(None, {}, start.work + meter.used)
    return Solution(point.chosen, {v: dict(point.env[v]) for v in layout.variables}, start.work + meter.used)


@lru_cache(maxsize=256)
def _is_hard(group: Group) -> bool:
    return any(fact.sign == "=" and not fact.rough and fact not in _layout(group).kept for fact in group)


def _joined(solutions: Sequence[Solution]) -> Solution:
    work = sum(solution.work for solution in solutions)
    if any(solution.chosen is None for solution in solutions):
        return Solution(None, {}, work)
    chosen = {v: values for solution in solutions for v, values in (solution.chosen or {}).items()}
    return Solution(chosen, {v: values for each in solutions for v, values in each.known.items()}, work)


@lru_cache(maxsize=256)
def _size_names(group: Group) -> frozenset[str]:
    return frozenset(size.name for fact in group for size in fact.sizes)


def _restricted(world: World, group: Group) -> World:
    names = _size_names(group)
    return World(tuple([size for size in world.sizes if size[0] in names]), world.style, world.seed)


class Sampler:
    """Draws points for some variables and sizes, under the facts that bear on them."""

    def __init__(self, variables: Iterable[Variable], sizes: Sequence[Size], facts: Group) -> None:
        variables = (*variables, *(v for fact in facts if not fact.unknowns for v in fact.variables))
        groups = [group for group in grouped(facts) if group[0].unknowns]
        self.groups = [g for g in groups if any(not fact.unknowns.isdisjoint(variables) for fact in g)]
        self.others = [group for group in groups if group not in self.groups]
        self.facts = tuple(fact for group in self.groups for fact in group)
        self.size_facts = tuple(fact for fact in facts if not fact.unknowns)
        self.sizes = in_order([*sizes, *(n for f in (*self.facts, *self.size_facts) for n in f.sizes)])
        layouts = list(map(_layout, self.groups))
        self.layout = Layout(
            tuple(dict.fromkeys([*variables, *(v for layout in layouts for v in layout.variables)])),
            {variable: rules for layout in layouts for variable, rules in layout.rules.items()},
            frozenset(fact for layout in layouts for fact in layout.kept),
        )
        self.work = 0  # spent on solving, whether now or when the solution was first found

    def draw(self, scale: Scale, style: Style, seed: int, meter: Meter, effort: int) -> Point | None:
        """A point at this scale. If the facts cannot be met at one set of sizes, others are tried."""
        start = self.work
        sets = (
            size_sets(self.sizes, scale, seed, self.size_facts) if self.sizes or self.size_facts else [()] * 3
        )
        if seed == 0 and not self.size_facts and eigen_variables(self.facts):
            # Of two eigenvalues, the one that is not the largest is the smallest.
            sets = (tuple((name, size + 1) for name, size in sets[0]), *sets)
        for attempt, sizes in enumerate(sets):
            point = self.at(World(sizes, style, seed + 1000 * attempt), meter, effort)
            if point or self.work - start > effort // 4:
                return point
        return None

    def at(self, world: World, meter: Meter, effort: int = 4 * CHECKING_WORK) -> Point | None:
        """`effort` limits the work of solving equations."""
        if world.style in _TAMER and self.solves:
            world = world._replace(style=_TAMER[world.style])
        solution = _joined([_solution(g, _restricted(world, g), effort) for g in self.groups])
        self.work += solution.work
        return (
            None
            if solution.chosen is None
            else Point(self.layout, world, meter, solution.chosen, solution.known)
        )

    @property
    def solves(self) -> bool:
        """Whether some equation is met by solving it, so that it may have other roots."""
        return any(map(_is_hard, self.groups))

    def vouches_for(self, point: Point) -> bool:
        """Whether a counterexample here meets what sampling passed over."""
        return self._allows(point.world.sizes) and all(fact.is_met_far_out(point.env) for fact in self.facts)

    def _allows(self, sizes: Sizes) -> bool:
        """Whether the facts about other variables can be met at these sizes too."""
        for group in self.others:
            constructed = _layout(group).kept.issuperset(
                group
            )  # then a huge size is no harder than a large one
            fixed = {name: min(size, 12) if constructed else size for name, size in sizes}
            needed = in_order([size for fact in group for size in fact.sizes])
            if any(size.name in fixed for size in needed):
                sets = (size_sets(needed, scale, 0, ())[0] for scale in list(Scale)[:4])
                trials = (tuple((name, fixed.get(name, n)) for name, n in found) for found in sets)
                worlds = (World(trial, Style.PLAIN, seed) for seed, trial in enumerate(trials))
                if all(_solution(group, world, 4 * CHECKING_WORK).chosen is None for world in worlds):
                    return False
        return True
