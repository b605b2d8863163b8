"""Moving a point until it meets the facts that no rule meets for it."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from random import Random

from gmpy2 import mpq

from derive.evaluator.arithmetic import Undefined, Value
from derive.evaluator.draws import Style
from derive.evaluator.linear import linear_root
from derive.evaluator.matrices import is_positive_definite
from derive.evaluator.newton import find_root
from derive.evaluator.points import Entry, Point
from derive.evaluator.spectra import eigen_variables, with_eigenpairs
from derive.evaluator.statements import Instance, Statement
from derive.evaluator.tables import Env, Variable
from derive.notation import syntax as s
from derive.notation.shapes import shape_of
from derive.notation.trees import walk

Demand = tuple[Statement, Instance]


def settle(point: Point, facts: Sequence[Statement]) -> Point | None:
    """A point near this one that meets every fact. Each is met in turn, and then all at once."""
    if not unmet(point, facts):
        return point if is_sound(point) else None
    if not unmet(point, [fact for fact in facts if not fact.rough]):
        return None
    random = Random(point.world.seed)
    if point.world.style is not Style.EDGE and (eigen := eigen_variables(facts)):  # EDGE is left u = 0
        point = settle(point, [fact for fact in facts if eigen.isdisjoint(fact.unknowns)]) or point
        point = with_eigenpairs(point, facts, random)
    for sweep in range(4):
        stuck = False
        for place, fact in enumerate(facts):
            earlier = {v for other in facts[:place] if other.sign == "=" for v in other.unknowns}
            for instance in fact.instances(point.env):
                if not fact.is_met(point.env | instance):
                    better = _meet(point, (fact, instance), earlier, random)
                    point, stuck = better or point, stuck or not better
                    if not better:
                        break
        if (stuck or sweep) and unmet(point, facts):
            joint = _solve_together(point, facts)
            if stuck and not joint:
                return None
            point = joint or point
        if not unmet(point, facts):
            return point if is_sound(point) else None
    return None


def unmet(point: Point, facts: Sequence[Statement]) -> bool:
    env = point.env
    return not all(fact.is_met(env | instance) for fact in facts for instance in fact.instances(env))


def is_sound(point: Point) -> bool:
    """Whether what was chosen, or given by rules, has stayed in its declared set."""
    for variable, rules in point.layout.rules.items():
        table = point.env[variable]
        if rules and variable.declaration.domain.positive_definite:
            matrices = (table.shaped(start, table.__getitem__) for start in {place[:-2] for place in table})
            if not all(map(is_positive_definite, list(matrices))):
                return False
    return point.admits((variable, place) for variable, places in point.chosen.items() for place in places)


def _meet(point: Point, demand: Demand, earlier: set[Variable], random: Random) -> Point | None:
    fact, instance = demand
    entries = [] if fact.rough else point.entries_read(lambda env: fact.sides(env | instance))
    if not entries:
        return None
    if _shortfall(point, demand) is None or fact.sign != "=":
        tight = point.world.style is Style.EDGE and fact.sign in ("<=", ">=") and random.random() < 0.5
        found = _solve_for_one(point, demand, entries, earlier, random) if tight else None
        found = found or _wander(point, demand, entries, random)
        if found is None and fact.sign in ("<=", ">="):
            return _solve_for_one(point, demand, entries, earlier, random)
        if found is None or fact.is_met(found.env | instance):
            return found
        point = found
    if all(_is_discrete(entry) for entry in entries):
        return _wander(point, demand, entries, random, until_met=True)
    return _solve_for_one(point, demand, entries, earlier, random)


def _shortfall(point: Point, demand: Demand) -> Value:
    """How far an instance is from being met. None where it is undefined."""
    fact, instance = demand
    try:
        differences = fact.differences(point.env | instance)
    except ArithmeticError:
        return None
    if fact.sign in ("=", "!="):
        return sum(map(abs, differences)) if fact.sign == "=" else 0
    return sum(max(0, d if "<" in fact.sign else -d) for d in differences)


def _wander(
    point: Point, demand: Demand, entries: Sequence[Entry], random: Random, until_met: bool = False
) -> Point | None:
    """Redraw one entry at a time, keeping what does no harm, until it is met or, as an equation, defined."""
    fact, instance = demand
    shortfall = _shortfall(point, demand)
    groups = _by_variable(entries)
    for attempt in range(20 + 4 * min(len(entries), 40)):
        styles = [point.world.style, Style.UNIT, Style.PLAIN] + [Style.WIDE] * (attempt // 3)
        trial = redrawn(point, random.choice(random.choice(groups)), random.choice(styles), random)
        after = _shortfall(trial, demand)
        if shortfall is None or (after is not None and after <= shortfall):
            point, shortfall = trial, after
            if after is not None and (
                (fact.sign == "=" and not until_met) or fact.is_met(point.env | instance)
            ):
                return point
    return None


def redrawn(point: Point, entry: Entry, style: Style, random: Random) -> Point:
    """The point with another value for one entry, if that stays in its declared set."""
    variable, place = entry
    try:
        trial = point.moved({entry: point.env[variable].interval(place).draw(style)(random.getrandbits(30))})
        return trial if trial.admits([entry]) else point
    except ArithmeticError:
        return point


def _by_variable(entries: Sequence[Entry]) -> list[list[Entry]]:
    groups: dict[Variable, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(entry[0], []).append(entry)
    return list(groups.values())


def _is_discrete(entry: Entry) -> bool:
    domain = entry[0].declaration.domain
    return domain.integer or bool(domain.values)


def _solve_for_one(
    point: Point, demand: Demand, entries: Sequence[Entry], earlier: set[Variable], random: Random
) -> Point | None:
    """Solve one instance for the entries of one variable that belong to it alone."""
    blocks = _blocks(point, demand, entries, earlier, random)
    for unknowns in blocks:
        if root := _linear_root(point, demand, unknowns):
            if not any(root) and (other := _away_from_zero(point, demand, entries, blocks)):
                return other
            solved = point.moved(dict(zip(unknowns, root, strict=True)))
            if solved.admits(unknowns) and demand[0].is_met(solved.env | demand[1]):
                return solved
            continue
        for start in _starts(point, unknowns, random):
            if found := _solve(point, [demand], unknowns, start):
                return found
    return None


def _away_from_zero(
    point: Point, demand: Demand, entries: Sequence[Entry], blocks: Sequence[Sequence[Entry]]
) -> Point | None:
    """Su = λu is met by u = 0, where nearly anything holds. Moving every symbol finds an eigenvector."""
    own = dict.fromkeys(entry for block in blocks for entry in block) if demand[1] else entries
    unknowns = [entry for entry in own if not _is_discrete(entry)]
    if point.world.style is Style.EDGE or len(_by_variable(unknowns)) < 2:
        return None
    return _solve(point, [demand], unknowns, [point[entry] for entry in unknowns])


def _linear_root(point: Point, demand: Demand, unknowns: Sequence[Entry]) -> list[Value] | None:
    def at(values: Sequence[Value]) -> Env:
        return point.moved(dict(zip(unknowns, values, strict=True))).env

    def square(values: Sequence[Value]) -> Value:
        table = at(values)[variable]
        return table.shaped(place[:-2], table.__getitem__)

    variable, place = unknowns[0]
    start = [point[entry] for entry in unknowns]
    symmetric = variable.declaration.domain.symmetric
    return linear_root(lambda values: _residuals(at(values), [demand]), start, square if symmetric else None)


def _blocks(
    point: Point, demand: Demand, entries: Sequence[Entry], earlier: set[Variable], random: Random
) -> list[list[Entry]]:
    fact, instance = demand
    symbols, wanted = _symbols(fact)
    blocks: dict[tuple[Variable, tuple[tuple[int, int], ...]], list[Entry]] = {}
    for symbol in symbols:
        named = [(n, index.name) for n, index in enumerate(symbol.indices) if isinstance(index, s.Index)]
        slots = tuple((n, instance[name]) for n, name in named if name in instance)
        if {name for _, name in named} >= instance.keys():
            for variable, place in entries:
                if variable.declaration == symbol.declaration and all(place[n] == v for n, v in slots):
                    blocks.setdefault((variable, slots), []).append((variable, place))
    found = [list(dict.fromkeys(b)) for b in blocks.values() if not _is_discrete(b[0])]
    if not instance and not found:
        return [block] if (block := [entry for entry in entries if not _is_discrete(entry)]) else []
    random.shuffle(found)
    count = len(fact.differences(point.env | instance)) if _shortfall(point, demand) is not None else 1
    found = [block for block in found if 2 * len(block) > count]

    def rank(block: list[Entry]) -> int:
        """A variable with just the fact's own indices is most likely what the fact is about."""
        return len(block[0][0].axes) - sum(map(len, (instance, shape_of(fact.relation.left).axes))) != 0

    found.sort(key=lambda b: (b[0][0].declaration not in wanted, b[0][0] in earlier, len(b) > count, rank(b)))
    unusual = point.world.style in (Style.EDGE, Style.WIDE)  # Au = 0 is solved by a singular A too
    return found[::-1][:3] if unusual else found[:3]


@lru_cache(maxsize=256)
def _symbols(fact: Statement) -> tuple[list[s.Symbol], set[s.Declaration]]:
    """The symbols of a fact, and those that it differentiates by."""
    parts = list(walk(fact.relation))
    by = [node for part in parts if isinstance(part, s.Derivative) for node in walk(part.variable)]
    symbols = dict.fromkeys(part for part in parts if isinstance(part, s.Symbol))
    return list(symbols), {node.declaration for node in by if isinstance(node, s.Symbol)}


def _starts(point: Point, unknowns: Sequence[Entry], random: Random) -> Iterator[list[Value]]:
    """Newton's method runs away from a scale that starts too large, so small ones are tried too."""
    values = [point[entry] for entry in unknowns]
    domain = unknowns[0][0].declaration.domain
    if domain.positive_definite:
        yield [mpq(place[-1] == place[-2], 4) for _, place in unknowns]
        yield [mpq(place[-1] == place[-2], 256) for _, place in unknowns]
        return
    yield values
    if domain.low == s.ZERO:
        yield [value / mpq(16) for value in values]
    yield [redrawn(point, entry, Style.PLAIN, random)[entry] for entry in unknowns]


def _solve_together(point: Point, facts: Sequence[Statement]) -> Point | None:
    """All equations at once: for the smallest variables first, and at last for all."""
    equations = [fact for fact in facts if fact.sign == "=" and fact not in point.layout.kept]
    demands = [(fact, instance) for fact in equations for instance in fact.instances(point.env)]
    demands = [demand for demand in demands if _shortfall(point, demand) is not None]
    read = point.entries_read(lambda env: _residuals(env, demands))
    ordered = sorted(_by_variable([entry for entry in read if not _is_discrete(entry)]), key=len)
    needed = len(_residuals(point.env, demands))
    few: list[Entry] = []
    for group in ordered:
        few += group if len(few) <= needed else []
    everything = [entry for group in ordered for entry in group]
    for unknowns in [few, everything] if few != everything else [few] * bool(few):
        if solved := _solve(point, demands, unknowns, [point[entry] for entry in unknowns]):
            return solved
    return None


def _residuals(env: Env, demands: Sequence[Demand]) -> list[Value]:
    return [error for fact, instance in demands for error in fact.differences(env | instance)]


def _solve(
    point: Point, demands: Sequence[Demand], unknowns: Sequence[Entry], start: list[Value]
) -> Point | None:
    def at(values: Sequence[Value]) -> Point:
        trial = point.moved(dict(zip(unknowns, values, strict=True)))
        if not trial.admits(unknowns):
            raise Undefined("outside the declared set")
        return trial

    root = (
        find_root(lambda values: _residuals(at(values).env, demands), start, point.meter)
        if unknowns
        else None
    )
    try:
        solved = root and at(root)
    except ArithmeticError:
        return None
    return solved if solved and all(fact.is_met(solved.env | at) for fact, at in demands) else None


def polish(point: Point, facts: Sequence[Statement]) -> Point | None:
    """The same point at the current, higher, precision."""
    point = point.afresh()
    if not unmet(point, facts):
        return point
    unknowns = [(variable, place) for variable, places in point.chosen.items() for place in places]
    unknowns = [entry for entry in unknowns if not _is_discrete(entry)]
    demands = [
        (fact, at) for fact in facts for at in fact.instances(point.env) if fact not in point.layout.kept
    ]
    demands = [d for d in demands if _shortfall(point, d) is not None]
    demands = [(f, at) for f, at in demands if f.sign == "=" or not f.is_met(point.env | at)]
    solved = _solve(point, demands, unknowns, [point[entry] for entry in unknowns])
    return solved if solved and not unmet(solved, facts) else None
