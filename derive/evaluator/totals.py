"""The sum or integral of a density over one observation, at several values of its parameters."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from derive.errors import TooMuchWork
from derive.evaluator.arithmetic import Meter, Value, precision
from derive.evaluator.binders import Integrand
from derive.evaluator.calculus import Diverges, gaussian_integral
from derive.evaluator.compiler import Compiler, variable_of
from derive.evaluator.counterexamples import table_values
from derive.evaluator.draws import Style
from derive.evaluator.points import Entry, Point
from derive.evaluator.sampling import Sampler
from derive.evaluator.statements import Statement, fact_of
from derive.evaluator.tables import Env, World
from derive.notation import syntax as s

WORK = 150_000  # for one total
POINTS = 3
TOLERANCE = 2e-3  # between two levels of quadrature, each of which has about twice the digits of the last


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
) -> list[Total] | None:
    """Totals that differ only in the parameters: none if infinite, and None if out of reach.

    Every size is `size`, or more if the constraints need it. With a `count`, the entries sum to that.
    """
    whole = Statement(s.Relation("=", density, s.ZERO))
    variables = [variable_of(declared) for declared in observed]
    sizes = [*whole.sizes, *(key for variable in variables for key in variable.reads if type(key) is s.Size)]
    sampler = Sampler([*whole.variables, *variables], sizes, tuple(map(fact_of, constraints)))
    integrand = Integrand.of(Compiler(), density)
    found: list[Total] = []
    with precision():
        for point in _points(sampler, parameters, 2 if count else size):
            env = point.env | {name: span(point.env)[0] for name, span in whole.spans.items()}
            entries = [(v, at) for v in variables for at in env[v].places((env[v].spans()[0][0],))]
            try:
                value = _total(integrand, entries, env, count)
            except Diverges:
                return []
            except (ArithmeticError, TooMuchWork):
                return None
            found.append(Total(float(value), _parameters(point, parameters)))
    return None if len(found) < 2 else found if any(total.value for total in found) else []


def _points(sampler: Sampler, parameters: Collection[s.Declaration], size: int) -> Iterator[Point]:
    first: Point | None = None
    for seed in range(POINTS):
        meter = Meter(WORK)
        for least in (size, size + 1):
            sizes = tuple((each.name, max(each.least, least)) for each in sampler.sizes)
            if point := sampler.at(World(sizes, Style.PLAIN, 2 * seed), meter):
                first = first or point
                point.env |= {
                    v: first.env[v] for v in sampler.layout.variables if _is_given(v.declaration, parameters)
                }
                yield point
                break


def _is_given(declared: s.Declaration, parameters: Collection[s.Declaration]) -> bool:
    return all(declared.name != parameter.name for parameter in parameters)


def _total(integrand: Integrand, entries: Sequence[Entry], env: Env, count: int | None) -> Value:
    if count:
        return _counted(integrand, entries, env, count)
    intervals = [env[variable].interval(place) for variable, place in entries]

    def density(values: Sequence[Value]) -> Value:
        inner = env.copy()
        for (variable, place), value in zip(entries, values, strict=True):
            inner[variable] = inner[variable].replaced({place: value})
        return integrand.body(inner)

    unbounded = all(each.low is each.high is None and not each.discrete for each in intervals)
    if unbounded and (exact := gaussian_integral(density, len(entries))):
        return exact
    if sum(not each.members() for each in intervals) > 1:
        raise TooMuchWork("a double integral is too slow")
    return integrand.over(entries, env, TOLERANCE)


def _counted(integrand: Integrand, entries: Sequence[Entry], env: Env, count: int) -> Value:
    """Over the entries but the last, which makes up the count."""
    (variable, place), others = entries[-1], entries[:-1]

    def body(inner: Env) -> Value:
        rest = count - sum(inner[v][at] for v, at in others)
        if not inner[variable].interval(place).admits(rest):
            return 0
        return integrand.body(inner | {variable: inner[variable].replaced({place: rest})})

    return replace(integrand, body=body).over(others, env, TOLERANCE)


def _parameters(point: Point, parameters: Collection[s.Declaration]) -> dict[str, str]:
    tables = (point.env[v] for v in point.layout.variables if v.declaration in parameters)
    return {name: value for table in tables for name, value in table_values(table).items()}
