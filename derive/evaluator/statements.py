"""Relations, compiled: their two sides at each value of their free indices."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import starmap
from math import gcd, prod

from gmpy2 import mpfr

from derive.errors import TooMuchWork
from derive.evaluator.arithmetic import OutOfRange, Value, epsilon
from derive.evaluator.calculus import ROUGH
from derive.evaluator.closures import compare, pairs
from derive.evaluator.compiler import Compiler, Trait
from derive.evaluator.tables import ENDLESS, METER, Code, Env, Variable
from derive.lazy import lazy
from derive.notation.shapes import common_shape
from derive.notation.syntax import Relation, Size

Instance = dict[str, int]  # a value for each free index
HORIZON = 6  # facts about an infinite sequence are met up to this term, and no later one is read


class Statement:
    def __init__(self, relation: Relation, wary: bool = False) -> None:
        compiler = Compiler(wary)
        self.relation, self.sign = relation, relation.sign
        self.left, self.right = compiler(relation.left), compiler(relation.right)
        self.where = compiler.test(relation.where) if relation.where else None
        start = len(compiler.reads)
        self.spans = {name: compiler.span(index.range) for name, index in list(compiler.free.items())}
        self.ragged = any(type(key) is str for key in compiler.reads[start:])  # as in j ≤ i
        self.weight = compiler.nodes // 2 + 1
        self.reads = reads = dict.fromkeys(compiler.reads)
        self.rough = Trait.ROUGH in reads
        self.variables = tuple(key for key in reads if type(key) is Variable)
        self.sizes = tuple(key for key in reads if type(key) is Size)
        self.unknowns = frozenset(v for v in self.variables if v.declaration.definition is None)

    def instances(self, env: Env) -> Iterator[Instance]:
        """Each value of the free indices that meets the conditions, in order, up to the horizon."""
        found = _assignments(list(self.spans.items()), env, {}, HORIZON + 1)
        return (instance for instance in found if self.applies(env | instance)) if self.where else found

    def scattered(self, env: Env, terms: int) -> Iterator[Instance]:
        """The same up to so many terms, but the last first, then the first, and any first few far apart."""
        if self.ragged:
            listed = list(_assignments(list(self.spans.items()), env, {}, terms))
            found = (listed[number] for number in _spread(len(listed)))
        else:
            ranges = [_shortened(span(env), terms) for span in self.spans.values()]
            numbers = _spread(prod(map(len, ranges)))
            found = (dict(zip(self.spans, _digits(number, ranges), strict=True)) for number in numbers)
        return (instance for instance in found if self.applies(env | instance)) if self.where else found

    def applies(self, env: Env) -> bool:
        env[METER].spend(2)
        try:
            return not self.where or self.where(env)
        except OutOfRange:
            return False

    def sides(self, env: Env) -> tuple[Value, Value]:
        env[METER].spend(self.weight)
        return self.left(env), self.right(env)

    def differences(self, env: Env) -> list[Value]:
        return [left - right for left, right in pairs(*self.sides(env))]

    def is_met(self, env: Env) -> bool:
        """As a fact. An instance that reads past the end of a range says nothing."""
        try:
            left, right = self.sides(env)
            if self.sign != "=":
                return compare(self.sign, left, right)
            unequal = [(a, b) for a, b in pairs(left, right) if a != b]
            return not unequal or (all(starmap(self._are_close, unequal)) and self._is_noise(env, unequal))
        except OutOfRange:
            return True
        except ArithmeticError:
            return False

    def is_met_far_out(self, env: Env) -> bool:
        """Past the horizon too, where that can be worked out: a ≤ 1/n for all n rules out a = 1/10."""
        with suppress(TooMuchWork):
            return all(self.is_met(env | instance) for instance in self.far_instances(env))
        return True

    def far_instances(self, env: Env) -> Iterator[Instance]:
        """With ever larger values for the indices that have no end."""
        spans = {} if self.ragged else self.spans
        endless = [name for name, span in spans.items() if span(env).stop == ENDLESS]
        for far in (40, 1001, 10**12) if endless else ():
            instances = (instance | dict.fromkeys(endless, far) for instance in self.scattered(env, 1))
            yield from (instance for instance in instances if self.applies(env | instance))

    def _is_noise(self, env: Env, unequal: Sequence[tuple[Value, Value]]) -> bool:
        """e⁻²⁰⁰ is close to 0 too, but unlike an error of rounding it stays put when floats are disturbed."""
        gap = max(abs(a - b) for a, b in unequal)
        if self.rough or gap < epsilon(0.75) * max(abs(a) for a, _ in unequal):
            return True
        return bool(abs(max(map(abs, self.wary.differences(env))) - gap) > gap * epsilon(0.5))

    @lazy
    def wary(self) -> "Statement":
        return Statement(self.relation, wary=True)

    def _are_close(self, left: Value, right: Value) -> bool:
        difference, noise = abs(left - right), 1000 * ROUGH if self.rough else epsilon(0.75)
        return type(difference) is mpfr and difference < noise * max(1, min(abs(left), abs(right)))


def _assignments(
    spans: Sequence[tuple[str, Code]], env: Env, known: Instance, terms: int
) -> Iterator[Instance]:
    if not spans:
        yield known
        return
    (name, span), rest = spans[0], spans[1:]
    values = _shortened(span(env | known), terms)
    env[METER].spend(len(values))
    for value in values:
        yield from _assignments(rest, env, known | {name: value}, terms)


def _shortened(values: range, terms: int) -> range:
    return values[:terms] if values.stop == ENDLESS else values


def _spread(count: int) -> Iterator[int]:
    stride = int(0.6 * count) + 1
    while gcd(stride, count) != 1:
        stride += 1
    yield from range(count)[-1:]
    yield from (number for step in range(count) if (number := step * stride % count) != count - 1)


def _digits(number: int, ranges: Sequence[range]) -> Iterator[int]:
    for values in ranges:
        number, digit = divmod(number, len(values))
        yield values[digit]


@lru_cache(maxsize=1024)
def fact_of(relation: Relation) -> Statement:
    common_shape((relation.left, relation.right))  # no point meets a fact whose sides do not fit
    return Statement(relation)
