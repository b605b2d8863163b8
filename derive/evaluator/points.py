"""A point: sizes, and a table for each variable, some of whose entries have been chosen to meet facts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field

from derive.evaluator.arithmetic import Meter, Value
from derive.evaluator.matrices import is_positive_definite
from derive.evaluator.rules import Rule, Ruled
from derive.evaluator.statements import Statement
from derive.evaluator.tables import MEMO, METER, Drawn, Env, Place, Shifts, Table, Variable, World
from derive.lazy import lazy

Entry = tuple[Variable, Place]
Values = Mapping[Variable, Mapping[Place, Value]]


@dataclass(frozen=True)
class Layout:
    """The variables of some facts and of a claim."""

    variables: tuple[Variable, ...]
    rules: Mapping[Variable, Sequence[Rule]] = field(
        default_factory=dict
    )  # a key for each variable of a fact
    kept: frozenset[Statement] = frozenset()  # the facts that the rules meet wherever the point moves

    @lazy
    def sources(self) -> dict[Variable, set[Variable]]:
        """Each variable, and all that its rules and its declared set draw on."""
        found = {}
        for variable in self.variables:
            reached = [variable]
            for each in reached:
                direct = {v for rule in self.rules.get(each, ()) for v in rule.sources} | each.reads
                reached += [v for v in direct if type(v) is Variable and v not in reached]
            found[variable] = set(reached)
        return found


class Point:
    def __init__(
        self, layout: Layout, world: World, meter: Meter, chosen: Values, known: Values | None = None
    ) -> None:
        """`known` holds what the tables would work out anyway."""
        self.layout, self.world, self.meter, self.chosen = layout, world, meter, chosen
        self.env: Env = {"#" + name: size for name, size in world.sizes} | {METER: meter, MEMO: {}}
        for variable in layout.variables:
            table = self.env[variable] = self._table(variable)
            if known and variable in known:
                table.update(known[variable])

    def _table(self, variable: Variable) -> Table:
        if variable.declaration.definition is not None:
            return Shifts(variable, self.env)
        chosen, rules = self.chosen.get(variable, {}), self.layout.rules.get(variable)
        if rules is None or variable.opaque or not (rules or variable.endless):
            return Drawn(variable, self.env, self.world, chosen)
        return Ruled(variable, self.env, self.world, chosen, rules)

    def moved(self, changes: Mapping[Entry, Value]) -> Point:
        """Tables that the change cannot reach are shared, with all that was worked out from them."""
        chosen, touched = dict(self.chosen), {variable for variable, _ in changes}
        for variable in touched:
            news = {place: value for (owner, place), value in changes.items() if owner is variable}
            chosen[variable] = {**chosen.get(variable, {}), **news}
        self.meter.spend(30 + 10 * len(self.layout.variables) + 4 * len(changes))
        point = copy(self)
        point.chosen, point.env = chosen, self.env.copy()
        for variable in self.layout.variables:
            if not touched.isdisjoint(self.layout.sources[variable]):
                point.env[variable] = point._table(variable)
        return point

    def afresh(self) -> Point:
        return Point(self.layout, self.world, self.meter, self.chosen)

    def __getitem__(self, entry: Entry) -> Value:
        return self.env[entry[0]][entry[1]]

    def entries_read(self, action: Callable[[Env], object]) -> list[Entry]:
        """The entries that an action reads and that no rule gives."""
        point = self.afresh()
        with suppress(ArithmeticError):
            action(point.env)
        return point.free_entries()

    def free_entries(self) -> list[Entry]:
        tables = (self.env[variable] for variable in self.layout.variables)
        return [(t.variable, place) for t in tables if isinstance(t, Drawn) for place in t.free]

    def admits(self, entries: Iterable[Entry]) -> bool:
        """Whether these entries lie in their declared sets."""
        matrices = set()
        for variable, place in entries:
            if not self.env[variable].interval(place).admits(self[variable, place]):
                return False
            if variable.declaration.domain.positive_definite:
                matrices.add((variable, place[:-2]))
        tables = ((self.env[variable], start) for variable, start in matrices)
        return all(is_positive_definite(table.shaped(start, table.__getitem__)) for table, start in tables)
