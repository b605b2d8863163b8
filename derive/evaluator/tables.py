"""Variables, and the tables that hold their values at a point."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from operator import contains
from typing import Any, NamedTuple

from derive.evaluator.arithmetic import INFINITE, OutOfRange, Undefined, Value
from derive.evaluator.draws import Interval, Style, smooth_positive
from derive.evaluator.matrices import Matrix, dot
from derive.lazy import lazy
from derive.notation.syntax import INFINITY, Declaration, Domain

Env = dict[Any, Any]  # indices by name, sizes by "#" and name, tables by variable, and METER and MEMO
Code = Callable[[Env], Value]
Place = tuple[Any, ...]  # the indices of one entry
METER, MEMO = " meter", " memo"
ENDLESS = 2**62  # where an infinite range is taken to stop

_REALS = Interval(None, None, Domain())


@dataclass(eq=False)
class Variable:
    """A declaration, compiled. There is one for each, so that comparing and hashing cost nothing."""

    declaration: Declaration
    axes: tuple[Code, ...] = ()
    low: Code | None = None
    high: Code | None = None
    reads: frozenset[Any] = frozenset()  # what the axes, the bounds and the definition read
    static: bool = True  # the axes and bounds depend on sizes alone
    opaque: bool = False  # a function, whose places are the values of its arguments

    def __post_init__(self) -> None:
        self.salt = hash(self.declaration)
        self.names = [index.name for index in self.declaration.indices]
        self.endless = any(axis.last == INFINITY for axis in self.declaration.axes)

    def interval(self, env: Env) -> Interval:
        low, high = self.low and self.low(env), self.high and self.high(env)
        low, high = None if low == -INFINITE else low, None if high == INFINITE else high
        return Interval(low, high, self.declaration.domain)


class World(NamedTuple):
    """All that decides which values are drawn."""

    sizes: tuple[tuple[str, int], ...]
    style: Style
    seed: int


class Table(dict[Place, Value]):
    """One variable's values by place, each found when it is first needed.

    A table is never changed, only filled, so it is hashed by identity and may key a memo.
    """

    __hash__ = object.__hash__  # type: ignore[assignment]

    def __init__(self, variable: Variable, env: Env) -> None:
        self.variable, self.env = variable, env

    def __missing__(self, place: Place) -> Value:
        raise NotImplementedError

    def scope(self, place: Place) -> Env:
        variable = self.variable
        return self.env if variable.static else self.env | dict(zip(variable.names, place, strict=False))

    def spans(self, place: Place = ()) -> list[range]:
        """The ranges of the axes that `place` leaves open."""
        if self.variable.static:
            return self._all_spans[len(place) :]
        scope = self.scope(place)
        return [axis(scope) for axis in self.variable.axes[len(place) :]]

    @lazy
    def _all_spans(self) -> list[range]:
        return [axis(self.env) for axis in self.variable.axes]

    @lazy
    def _only_interval(self) -> Interval:
        return self.variable.interval(self.env)

    def places(self, start: Place = ()) -> Iterator[Place]:
        spans = self.spans(start)
        self.env[METER].spend(prod(map(len, spans)))
        return (start + rest for rest in product(*spans))

    def interval(self, place: Place) -> Interval:
        return self._only_interval if self.variable.static else self.variable.interval(self.scope(place))

    def shaped(self, start: Place, value_at: Callable[[Place], Value]) -> Value:
        """The number, vector or matrix of a function's values at the places that begin with `start`."""
        spans = self.spans(start)
        lengths = list(map(len, spans))
        if 0 in lengths or len(lengths) > 2:
            raise Undefined("not a vector or a matrix")
        self.env[METER].spend(10 + prod(lengths) * (2 + min(lengths, default=0)) // 2)
        values = list(map(value_at, product(*zip(start), *spans)))
        return Matrix(values, *lengths) if lengths else values[0]

    def replaced(self, changes: Mapping[Place, Value]) -> Table:
        return Overlay(self, changes)


class Overlay(Table):
    """Another table with a few entries changed."""

    def __init__(self, base: Table, changes: Mapping[Place, Value]) -> None:
        super().__init__(base.variable, base.env)
        self.base = base
        self.update(base)
        self.update(changes)

    def __missing__(self, place: Place) -> Value:
        return self.base[place]


class Shifts(Table):
    """What a defined symbol is moved by, away from its definition, when it is differentiated by."""

    def __missing__(self, place: Place) -> Value:
        return 0


class Drawn(Table):
    """Random values from the declared set, but for those that are `chosen`."""

    def __init__(self, variable: Variable, env: Env, world: World, chosen: Mapping[Place, Value]) -> None:
        super().__init__(variable, env)
        self.world, self.chosen = world, chosen
        self.layout: Any = None
        self.free: list[Place] = []  # the places read so far that may be given other values

    def __missing__(self, place: Place) -> Value:
        if self.variable.opaque:
            self.free.append(place)
            value = self.chosen.get(place) or smooth_positive(self.variable.salt + self.world.seed, place)
        else:
            spans, draw = self.layout or self._lay_out(place)
            if not all(map(contains, spans, place)):
                raise OutOfRange(place)
            value = self.find(place, draw)
        self[place] = value
        return value

    def find(self, place: Place, draw: Callable[[Place], Value]) -> Value:
        if self.variable.declaration.domain.symmetric and place[-2] > place[-1]:
            return self[(*place[:-2], place[-1], place[-2])]
        self.free.append(place)
        return self.chosen[place] if place in self.chosen else draw(place)

    def _lay_out(self, place: Place) -> tuple[list[range], Callable[[Place], Value]]:
        scope = self.scope(place)
        spans = [axis(scope) for axis in self.variable.axes]
        layout = spans, sampler(self.variable.interval(scope), spans, self.variable.salt, self.world)
        if self.variable.static:
            self.layout = layout
        return layout


def sampler(interval: Interval, spans: Sequence[range], salt: int, world: World) -> Callable[[Place], Value]:
    """Values by place. Worlds come in pairs, so that each real number is seen with both signs."""
    _, style, seed = world
    pair, twist = seed >> 1, 37 * (seed & 1)
    if interval.domain.positive_definite:
        return _gram(spans[-1], salt, world)
    members = interval.members()
    if members and spans and len(members) <= len(spans[0]) and style in (Style.PLAIN, Style.UNIT):
        return _covering(members, spans[0], hash((salt, seed)))
    draw = interval.draw(style)
    if style is Style.EDGE and hash((salt, seed)) % 3 == 0:  # alike along the first axis: a class is empty
        return lambda place: draw(hash((salt, seed, place[1:])) >> 8)
    return lambda place: draw((hash((salt, pair, place)) >> 8) + twist)


def _covering(members: Sequence[Value], rows: range, salt: int) -> Callable[[Place], Value]:
    """Every member turns up in each column."""

    def draw(place: Place) -> Value:
        column = hash((salt, place[1:])) >> 8
        row = (place[0] + column) % min(len(rows), 2 * len(members) + 9)
        noise = row + (column >> 16) if row < len(members) else hash((salt, place)) >> 8
        return members[noise % len(members)]

    return draw


def _gram(span: range, salt: int, world: World) -> Callable[[Place], Value]:
    """LLᵀ, for a lower triangular L with no zero on its diagonal."""
    style = Style.SIMPLE if world.style is Style.EDGE else world.style
    draw = _REALS.draw(Style.SIMPLE if len(span) > 4 else style)  # short numbers keep a large inverse cheap
    factor: dict[Place, list[Value]] = {}

    def row(place: Place) -> list[Value]:
        if place not in factor:
            columns = range(span.start, place[-1] + 1)
            factor[place] = [draw(hash((salt, world.seed, place, column)) >> 8) for column in columns]
        return factor[place]

    return lambda place: dot(row(place[:-1]), row((*place[:-2], place[-1])))
