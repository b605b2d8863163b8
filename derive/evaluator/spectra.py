"""Meeting S u = λ u for a symmetric S by diagonalising it, where Newton's method would lose its way."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations
from random import Random

import gmpy2
from gmpy2 import mpfr, mpq

from derive.evaluator.arithmetic import Infeasible, Meter, Undefined, Value, epsilon
from derive.evaluator.matrices import Rows, entries
from derive.evaluator.newton import simplest
from derive.evaluator.points import Entry, Point
from derive.evaluator.statements import Statement, fact_of
from derive.evaluator.tables import Place, Variable
from derive.notation import syntax as s
from derive.notation.building import equation, factors, multiply
from derive.notation.shapes import shape_of
from derive.notation.trees import free_indices

Pair = tuple[Value, list[Value]]  # an eigenvalue and its vector
_MOST_SWEEPS = 30


def eigen_variables(facts: Sequence[Statement]) -> set[Variable]:
    return {_variable(fact, part) for fact in facts if (parts := _parts(fact.relation)) for part in parts[1:]}


def _variable(fact: Statement, symbol: s.Symbol) -> Variable:
    return next(variable for variable in fact.variables if variable.declaration == symbol.declaration)


def with_eigenpairs(point: Point, facts: Sequence[Statement], random: Random) -> Point:
    """The point with eigenpairs that are no more orderly than the facts demand."""

    def misses(trial: Point) -> int:
        env = trial.env
        return sum(not all(fact.is_met(env | at) for at in fact.instances(env)) for fact in facts)

    for fact in facts:
        if parts := _parts(fact.relation):
            with suppress(ArithmeticError):
                point = min([point, *_candidates(point, fact, parts, random)], key=misses)
    return point


def _parts(relation: s.Relation) -> tuple[s.Expr, s.Symbol, s.Symbol] | None:
    """S, λ and u, if the relation is S u = λ u, or the same of a family u_k."""
    if relation.sign != "=" or relation.where:
        return None
    for image, scaled in ((relation.left, relation.right), (relation.right, relation.left)):
        match factors(image), factors(scaled):
            case (*before, last), (s.Symbol() as value, s.Symbol() as vector) if before and last == vector:
                matrix, own = multiply(*before), tuple(free_indices(vector).values())
                is_plain = all(it.indices == own and not it.declaration.definition for it in (value, vector))
                ranks = [len(shape_of(part).axes) for part in (matrix, value, vector)]
                if is_plain and ranks == [2, 0, 1] and len(own) < 2 and not free_indices(matrix):
                    return matrix, value, vector
    return None


def _candidates(
    point: Point, fact: Statement, parts: tuple[s.Expr, s.Symbol, s.Symbol], random: Random
) -> Iterator[Point]:
    values, vectors = (_variable(fact, part) for part in parts[1:])
    axis, places = point.env[vectors].spans()[-1], list[Place](point.env[values].places())
    flat = entries(fact_of(equation(parts[0])).left(point.env))
    rows = [flat[start : start + len(axis)] for start in range(0, len(flat), len(axis))]
    spectrum = _eigenpairs(rows, point.meter)
    is_singular = any(value == 0 for value, _ in spectrum)
    if is_singular and len(places) >= len(spectrum) and not point.env[values].interval(places[0]).admits(0):
        raise Infeasible  # as a covariance of too few points is; other sizes will do better
    for pairs in _choices(spectrum, len(places), random):
        changes: dict[Entry, Value] = {}
        for place, (value, vector) in zip(places, pairs, strict=False):
            changes[values, place] = value
            changes |= {(vectors, (*place, at)): entry for at, entry in zip(axis, vector, strict=True)}
        trial = point.moved(changes)
        if trial.admits(changes):
            yield trial


def _choices(pairs: list[Pair], count: int, random: Random) -> Iterator[list[Pair]]:
    """With repeats and then without; of any length and then of length 1; in any order and then sorted."""
    rising = sorted(pairs)
    mixed = rising[1::-1] + rising[2:] if len(pairs) > 2 else random.sample(pairs, len(pairs))
    repeated = [random.choice(pairs)] * count
    one_end_in_place = rising[-1:] + rising[:-1], rising[1:] + rising[:1]
    for chosen in (repeated, mixed, *one_end_in_place, rising[::-1], rising):
        for lengths in ((mpq(-3, 2), mpq(1, 2), 2), (-1, 1)):
            scales = random.choices(lengths, k=len(chosen))
            yield [
                (value, [c * x for x in vector]) for c, (value, vector) in zip(scales, chosen, strict=True)
            ]


def _eigenpairs(rows: Rows, meter: Meter) -> list[Pair]:
    """By Jacobi's rotations, so the vectors are orthonormal."""
    size, a = len(rows), [[mpfr(entry) for entry in row] for row in rows]
    planes = list(combinations(range(size), 2))
    noise = epsilon(0.95) * max(abs(entry) for row in a for entry in row)
    if any(abs(a[p][q] - a[q][p]) > noise for p, q in planes):
        raise Undefined("the matrix is not symmetric")
    vectors = [[mpfr(p == q) for q in range(size)] for p in range(size)]
    for _ in range(_MOST_SWEEPS):
        meter.spend(size**3)
        if all(abs(a[p][q]) <= noise for p, q in planes):
            break
        for p, q in planes:
            gap = a[p][p] - a[q][q]
            angle = gmpy2.atan(2 * a[p][q] / gap) / 2 if gap else gmpy2.const_pi() / 4
            _rotate(vectors, p, q, angle)
            _rotate(a, p, q, angle)
            a = [list(column) for column in zip(*a, strict=True)]
            _rotate(a, p, q, angle)
    tolerance = epsilon(0.85)
    return [(simplest(a[p][p], tolerance), [simplest(x, tolerance) for x in vectors[p]]) for p in range(size)]


def _rotate(rows: Rows, p: int, q: int, angle: Value) -> None:
    sine, cosine = gmpy2.sin_cos(angle)
    both = list(zip(rows[p], rows[q], strict=True))
    rows[p], rows[q] = [cosine * x + sine * y for x, y in both], [cosine * y - sine * x for x, y in both]
