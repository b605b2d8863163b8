"""The closures for nodes that vary an index or a symbol: sums, derivatives, limits, integrals and maxima."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, product
from math import prod
from typing import TYPE_CHECKING

import gmpy2
from gmpy2 import mpfr

from derive.evaluator import calculus, closures
from derive.evaluator.arithmetic import INFINITE, OutOfRange, Undefined, Value, divide
from derive.evaluator.draws import Interval
from derive.evaluator.matrices import Matrix, entries, from_rows, inverse, transpose
from derive.evaluator.pruning import moving_part, slot_name
from derive.evaluator.tables import METER, Code, Env, Place, Table, Variable
from derive.notation import syntax as s
from derive.notation.trees import free_indices, substitute, walk

if TYPE_CHECKING:
    from derive.evaluator.compiler import Compiler


def big_operator(compiler: Compiler, node: s.BigOp) -> Code:
    name, span, before = node.index.name, compiler.span(node.index.range), compiler.nodes
    with compiler.binding(name):
        test = compiler.test(node.conditions) if node.conditions else None
        body = compiler(node.body)
    weight = (compiler.nodes - before) // 2 + 1
    compiler.nodes = before + 2  # the body is paid for here, and not again by what holds it
    if node.index.range.last == s.INFINITY:
        compiler.mark_rough()
        return _endless(node.operator, name, span, test, body, weight)

    def terms(env: Env) -> list[Value]:
        values, inner = span(env), env.copy()
        if test:
            env[METER].spend(len(values))
            values = [inner[name] for inner[name] in values if test(inner)]
        env[METER].spend(len(values) * weight)
        found = [body(inner) for inner[name] in values]
        return found if len(found) < 500 else [term * mpfr(1) for term in found]  # or fractions grow too long

    if node.operator == "sum":
        zero = compiler.zero(node.body)
        return lambda env: sum(found[1:], found[0]) if (found := terms(env)) else zero(env)
    return closures.call(
        {"prod": _product, "max": _extreme(max), "min": _extreme(min)}[node.operator], [terms]
    )


def _product(factors: list[Value]) -> Value:
    result: Value = 1
    for factor in factors:
        result = result * factor
    return result


def _extreme(choose: Callable[[list[Value]], Value]) -> Callable[[list[Value]], Value]:
    def run(values: list[Value]) -> Value:
        if not values:
            raise Undefined("the extreme of nothing")
        return choose(values)

    return run


def _endless(
    operator: str, name: str, span: Code, test: closures.Test | None, body: Code, weight: int
) -> Code:
    def terms(env: Env) -> Iterator[Value]:
        inner = env.copy()
        for inner[name] in span(env):
            env[METER].spend(4 * weight)
            if not test or test(inner):
                yield body(inner)

    def run(env: Env) -> Value:
        if operator == "sum":
            return calculus.series(terms(env))
        if operator == "prod":
            return gmpy2.exp(calculus.series(map(gmpy2.log, terms(env))))
        raise Undefined("the extreme of infinitely many values")

    return run


def limit(compiler: Compiler, node: s.Limit) -> Code:
    name = node.index.name
    with compiler.binding(name):
        body = compiler(node.body)
    return lambda env: calculus.limit(lambda place: body(env | {name: place}))


def derivative(compiler: Compiler, node: s.Derivative) -> Code:
    match node.variable:
        case s.Symbol() as symbol:
            return _gradient(compiler, node.body, symbol, inverted=False)
        case s.Transpose(inner):
            return closures.call(transpose, [compiler(s.Derivative(node.body, inner))])
        case s.Pow(s.Symbol() as symbol, _) if len(symbol.declaration.axes) > len(symbol.indices):
            if node.variable.exponent not in (s.number(-1), s.Neg(s.ONE)):
                raise Undefined("a derivative by a power of a matrix")
            return _gradient(compiler, node.body, symbol, inverted=True)
    symbols = {part for part in walk(node.variable) if isinstance(part, s.Symbol)}
    if len(symbols) != 1:
        raise Undefined("a derivative by something that is not a symbol")
    (symbol,) = symbols
    return compiler(s.Div(s.Derivative(node.body, symbol), s.Derivative(node.variable, symbol)))


def _gradient(compiler: Compiler, function: s.Expr, symbol: s.Symbol, inverted: bool) -> Code:
    """By each entry of the symbol or, if `inverted`, of its inverse."""
    variable, start, wary = compiler.read(symbol.declaration), compiler.place(symbol.indices), compiler.wary
    before, slots = compiler.nodes, list(map(slot_name, range(len(symbol.declaration.axes))))
    with compiler.binding(*slots):
        body = compiler(function if inverted else moving_part(function, symbol.declaration))
    weight = compiler.nodes - before + 10
    symmetric, move = symbol.declaration.domain.symmetric, _move_inverse if inverted else _move

    def run(env: Env) -> Value:
        table, at = env[variable], start(env)
        found: dict[Place, Value] = {}

        def by_entry(place: Place) -> Value:
            if not all(index in axis for index, axis in zip(place, table.spans(), strict=True)):
                raise OutOfRange(place)
            places = sorted({place, (*place[:-2], place[-1], place[-2])}) if symmetric else [place]
            if places[0] not in found:
                env[METER].spend(2 * weight)
                scope = env | dict(zip(slots, place, strict=True))
                found[places[0]] = calculus.slope(
                    lambda step: body(scope | {variable: move(table, at, places, step)}), wary
                )
            return found[places[0]]

        gradient = table.shaped(at, by_entry)
        if type(gradient) is Matrix and type(gradient.entries[0]) is Matrix:  # a Jacobian
            return transpose(from_rows(list(map(entries, gradient.entries))))
        return gradient

    return run


def _move(table: Table, _: Place, places: Sequence[Place], step: Value) -> Table:
    return table.replaced({place: table[place] + step / len(places) for place in places})


def _move_inverse(table: Table, at: Place, places: Sequence[Place], step: Value) -> Table:
    direction = table.shaped(at, lambda place: step / len(places) if place in places else 0)
    moved = inverse(inverse(table.shaped(at, table.__getitem__)) + direction)
    return table.replaced(dict(zip(table.places(at), moved.entries, strict=True)))


def integral(compiler: Compiler, node: s.Integral) -> Code:
    variable, integrand = compiler.read(node.variable), Integrand.of(compiler, node.body)
    return lambda env: integrand.over([(variable, at) for at in env[variable].places()], env, calculus.ROUGH)


@dataclass(frozen=True)
class Integrand:
    body: Code
    edges: Sequence[Code]  # each is 0 where the body may jump or bend
    weight: int

    @classmethod
    def of(cls, compiler: Compiler, expr: s.Expr) -> Integrand:
        before = compiler.nodes
        body = compiler(expr)
        return cls(body, list(map(compiler, _edges(expr))), compiler.nodes - before)

    def over(self, entries: Sequence[tuple[Variable, Place]], env: Env, tolerance: Value) -> Value:
        """Over the declared set of each of these entries, one inside another."""
        intervals = (env[variable].interval(place) for variable, place in entries)
        nodes = prod(len(each.members()) or (40 if tolerance > calculus.ROUGH else 200) for each in intervals)
        env[METER].afford(nodes * self.weight)
        if any(variable.declaration.domain.symmetric for variable, _ in entries):
            raise Undefined("an integral over symmetric matrices")
        return self._nested(entries, env, tolerance)

    def _nested(self, entries: Sequence[tuple[Variable, Place]], env: Env, tolerance: Value) -> Value:
        if not entries:
            env[METER].spend(self.weight)
            return self.body(env)
        variable, place = entries[0]

        def at(value: Value) -> Env:
            return env | {variable: env[variable].replaced({place: value})}

        def inner(value: Value) -> Value:
            return self._nested(entries[1:], at(value), tolerance)

        interval = env[variable].interval(place)
        if interval.discrete:
            return _sum_over(interval, inner, tolerance)
        lines = [(edge(at(1)), edge(at(2))) for edge in self.edges]
        breaks = [1 + divide(a, a - b) for a, b in lines if type(a) is not Matrix and a != b]
        return calculus.integral(inner, *_ends(interval), breaks, tolerance)


def _edges(expr: s.Expr) -> Iterator[s.Expr]:
    """Of a vector's entries, only the first is looked at."""
    firsts = {p.index.name: p.index.range.first for p in walk(expr) if isinstance(p, s.BigOp)}
    firsts = {name: first for name, first in firsts.items() if name not in free_indices(expr)}
    for part in walk(expr):
        match part:
            case s.Relation(_, a, b) | s.Call("max" | "min", (a, b)):
                yield substitute(s.Add((a, s.Neg(b))), firsts)
            case s.Call("abs" | "sign", (a,)):
                yield substitute(a, firsts)


def _ends(interval: Interval) -> tuple[Value, Value]:
    low, high, _ = interval
    return -INFINITE if low is None else low, INFINITE if high is None else high


def _sum_over(interval: Interval, term: calculus.Function, tolerance: Value) -> Value:
    if members := interval.members():
        return sum(map(term, members))
    first, last = interval.whole_ends()
    if first is None and last is None:
        return calculus.series((term(n) + term(-1 - n) for n in count()), tolerance)
    return calculus.series((term(last - n if first is None else first + n) for n in count()), tolerance)


def arg_max(compiler: Compiler, node: s.ArgMax) -> Code:
    variable, start = compiler.read(node.variable.declaration), compiler.place(node.variable.indices)
    body = compiler(node.body)

    def run(env: Env) -> Value:
        table, at = env[variable], start(env)
        places = list(table.places(at))

        def height(*values: Value) -> Value:
            env[METER].spend(20)
            return body(env | {variable: table.replaced(dict(zip(places, values, strict=True)))})

        choices = [table.interval(place).members() for place in places]
        if all(choices):
            heights = {choice: height(*choice) for choice in product(*choices)}
            top = max(heights.values())
            best, *ties = [choice for choice in heights if closures.compare("=", heights[choice], top)]
            if not ties:
                return table.shaped(at, dict(zip(places, best, strict=True)).__getitem__)
        elif places == [at] and not table.interval(at).discrete:
            return calculus.peak(height, *_ends(table.interval(at)))
        raise Undefined("no single maximum can be found")

    return run
