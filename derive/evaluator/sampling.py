"""Points that meet a set of facts. Solutions are kept, since step after step is tested under the same facts."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from derive.errors import TooMuchWork
from derive.evaluator.arithmetic import Meter, precision
from derive.evaluator.draws import Style
from derive.evaluator.points import Layout, Point, Values
from derive.evaluator.rules import Rule, find_rules
from derive.evaluator.solving import settle
from derive.evaluator.statements import Statement
from derive.evaluator.tables import Variable, World
from derive.evaluator.worlds import Scale, Sizes, in_order, size_sets
from derive.notation.syntax import Size

Group = tuple[Statement, ...]  # facts that are linked by the variables that they share
SOLVING_WORK = 400_000  # for one group at one point
LARGE_SOLVING_WORK = 60_000  # the same at large sizes, which are not worth a long search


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


@lru_cache(maxsize=1024)
def _solution(group: Group, world: World) -> Solution:
    meter = Meter(LARGE_SOLVING_WORK if max((n for _, n in world.sizes), default=0) > 6 else SOLVING_WORK)
    layout = _layout(group)
    try:
        with precision():
            point = settle(Point(layout, world, meter, {}), group)
    except (ArithmeticError, TooMuchWork):
        point = None
    if point is None:
        return Solution(None, {}, meter.used)
    return Solution(point.chosen, {v: dict(point.env[v]) for v in layout.variables}, meter.used)


class Sampler:
    """Draws points for some variables and sizes, under the facts that bear on them."""

    def __init__(self, variables: Iterable[Variable], sizes: Sequence[Size], facts: Group) -> None:
        variables = tuple(variables)
        groups = [group for group in grouped(facts) if group[0].unknowns]
        self.groups = [g for g in groups if any(not fact.unknowns.isdisjoint(variables) for fact in g)]
        self.others = [group for group in groups if group not in self.groups]
        self.facts = tuple(fact for group in self.groups for fact in group)
        self.size_facts = [fact for fact in facts if not fact.unknowns]
        self.sizes = in_order([*sizes, *(n for f in (*self.facts, *self.size_facts) for n in f.sizes)])
        self.names = [{size.name for fact in group for size in fact.sizes} for group in self.groups]
        layouts = list(map(_layout, self.groups))
        self.layout = Layout(
            tuple(dict.fromkeys([*variables, *(v for layout in layouts for v in layout.variables)])),
            {variable: rules for layout in layouts for variable, rules in layout.rules.items()},
            frozenset(fact for layout in layouts for fact in layout.kept),
        )
        self.work = 0  # spent on solving, whether now or when the solution was first found

    def draw(self, scale: Scale, style: Style, seed: int, meter: Meter, tries: int = 3) -> Point | None:
        """A point at this scale. If the facts cannot be met at one set of sizes, others are tried."""
        start = self.work
        for attempt, sizes in enumerate(islice(self._size_sets(scale, seed), tries)):
            point = self.at(World(sizes, style, seed + 1000 * attempt), meter)
            if point or self.work - start > LARGE_SOLVING_WORK // 2:
                return point
        return None

    def _size_sets(self, scale: Scale, seed: int) -> Iterable[Sizes]:
        return (
            size_sets(self.sizes, scale, seed, self.size_facts) if self.sizes or self.size_facts else [()] * 3
        )

    def at(self, world: World, meter: Meter) -> Point | None:
        chosen, known = {}, {}
        for group, names in zip(self.groups, self.names, strict=True):
            sizes = tuple(size for size in world.sizes if size[0] in names)
            solution = _solution(group, World(sizes, world.style, world.seed))
            self.work += solution.work
            if solution.chosen is None:
                return None
            chosen.update(solution.chosen)
            known.update(solution.known)
        return Point(self.layout, world, meter, chosen, known)

    def allows(self, sizes: Sizes) -> bool:
        """Whether the facts about other variables can be met at these sizes too."""
        fixed = dict(sizes)
        for group in self.others:
            needed = in_order([size for fact in group for size in fact.sizes])
            if any(size.name in fixed for size in needed):
                sets = (next(size_sets(needed, scale, 0, ())) for scale in list(Scale)[:4])
                trials = (tuple((name, fixed.get(name, n)) for name, n in found) for found in sets)
                worlds = (World(trial, Style.PLAIN, seed) for seed, trial in enumerate(trials))
                if all(_solution(group, world).chosen is None for world in worlds):
                    return False
        return True
