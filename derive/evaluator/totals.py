"""The sum or integral of a density over one observation, at several values of its parameters."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product

from derive.errors import TooMuchWork
from derive.evaluator.arithmetic import Meter, Value, precision
from derive.evaluator.binders import Integrand
from derive.evaluator.compiler import Compiler, variable_of
from derive.evaluator.counterexamples import table_values
from derive.evaluator.draws import Style
from derive.evaluator.points import Entry, Point
from derive.evaluator.sampling import Sampler
from derive.evaluator.statements import Statement, fact_of
from derive.evaluator.tables import Env, World
from derive.notation import syntax as s

WORK = 60_000  # for one total
POINTS = 3
TOLERANCE = 1e-3  # between two levels of quadrature, each of which has about twice the digits of the last


@dataclass(frozen=True)
class Total:
    value: float
    point: Mapping[str, str]  # the parameters, by their LaTeX


def totals(
    density: s.Expr,
    observed: Sequence[s.Declaration],
    parameters: Collection[s.Declaration],
    constraints: Sequence[s.Relation],
    size: int,
    count: int | None = None,
) -> list[Total]:
    """Totals that differ only in the parameters; none unless two can be found.

    Every size is `size`, or more if the constraints need it. With a `count`, the entries sum to that.
    """
    whole = Statement(s.Relation("=", density, s.ZERO))
    variables = [variable_of(declared) for declared in observed]
    sampler = Sampler([*whole.variables, *variables], whole.sizes, tuple(map(fact_of, constraints)))
    integrand = Integrand.of(Compiler(), density)
    found: list[Total] = []
    with precision(64):
        for point in _points(sampler, parameters, size + bool(count)):
            with suppress(ArithmeticError, TooMuchWork):
                env = point.env | {name: span(point.env)[0] for name, span in whole.spans.items()}
                entries = [(v, at) for v in variables for at in env[v].places((env[v].spans()[0][0],))]
                value = _counted(integrand, entries, env, count) if count else integrand.over(entries, env, TOLERANCE)
                found.append(Total(float(value), _parameters(point, parameters)))
            if not found:
                break
    return found if len(found) > 1 and any(total.value for total in found) else []


def _points(sampler: Sampler, parameters: Collection[s.Declaration], size: int) -> Iterator[Point]:
    first: Point | None = None
    for seed in range(POINTS):
        meter = Meter(WORK)
        for least in (size, size + 1):
            sizes = tuple((each.name, max(each.least, least)) for each in sampler.sizes)
            if point := sampler.at(World(sizes, Style.PLAIN, 2 * seed), meter):
                first = first or point
                point.env |= {v: first.env[v] for v in sampler.layout.variables if _is_given(v.declaration, parameters)}
                yield point
                break


def _is_given(declared: s.Declaration, parameters: Collection[s.Declaration]) -> bool:
    return all(declared.name != parameter.name for parameter in parameters)


def _counted(integrand: Integrand, entries: Sequence[Entry], env: Env, count: int) -> Value:
    total = 0
    for values in product(range(count + 1), repeat=len(entries)):
        inner, allowed = env, sum(values) == count
        for (variable, place), value in zip(entries, values, strict=True):
            allowed = allowed and env[variable].interval(place).admits(value)
            inner = inner | {variable: inner[variable].replaced({place: value})}
        total += integrand.over((), inner, TOLERANCE) if allowed else 0
    return total


def _parameters(point: Point, parameters: Collection[s.Declaration]) -> dict[str, str]:
    tables = (point.env[v] for v in point.layout.variables if v.declaration in parameters)
    return {name: value for table in tables for name, value in table_values(table).items()}
