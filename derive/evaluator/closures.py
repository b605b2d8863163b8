"""The closures for nodes that bind nothing. The commonest have no loop, as they run most often."""

from collections.abc import Callable, Collection, Sequence
from functools import partial, reduce
from operator import itemgetter
from typing import Any

import gmpy2
from gmpy2 import mpfr, mpq

from derive.evaluator.arithmetic import (
    OutOfRange,
    Undefined,
    Value,
    bounded,
    current_bits,
    epsilon,
    order,
    power,
    whole,
)
from derive.evaluator.matrices import Matrix, entries, entrywise, matrix_power, pick
from derive.evaluator.tables import ENDLESS, MEMO, METER, Code, Env, Place, Shifts, Variable

Test = Callable[[Env], bool]
ORDERS = {"=": (0,), "!=": (-1, 1), "<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}


def memoised(code: Code, keys: Collection[Any]) -> Code:
    """Worked out once for each value of the indices and tables that it reads."""
    read = itemgetter(*keys) if keys else lambda env: current_bits()

    def recall(env: Env) -> Value:
        memo, key = env[MEMO], (code, read(env))
        value = memo.get(key)
        if value is None:
            value = memo[key] = code(env)
        return value

    return recall


def disturbed(code: Code) -> Code:
    def run(env: Env) -> Value:
        def disturb(value: Value) -> Value:
            if type(value) is not mpfr:
                return value
            count = env[MEMO][METER] = env[MEMO].get(METER, 0) + 1
            return value * (1 + epsilon(1) * (hash((count, current_bits())) % 2**20 - 2**19))

        return entrywise(disturb, code(env))

    return run


def lookup(variable: Variable, names: Sequence[str]) -> Code:
    if not names:
        return lambda env: env[variable][()]
    if len(names) == 1:
        (name,) = names
        return lambda env: env[variable][env[name],]
    place = itemgetter(*names)
    return lambda env: env[variable][place(env)]


def defined(variable: Variable, definition: Code, place: Code) -> Code:
    arity = len(variable.names)

    def value_at(env: Env, at: Place) -> Value:
        table = env[variable]
        if len(at) < arity:
            return table.shaped(at, partial(value_at, env))
        if not all(index in span for index, span in zip(at, table.spans(), strict=False)) and variable.static:
            raise OutOfRange(at)
        env[METER].spend(10)
        value = bounded(definition(env | dict(zip(variable.names, at, strict=False))))
        if len(at) > arity:
            value = pick(value, positions(at[arity:], table.spans(at[:arity])))
        return value if type(table) is Shifts else value + table.shaped(at, table.__getitem__)

    return lambda env: value_at(env, place(env))


def entry(operand: Code, spans: Sequence[Code], place: Code) -> Code:
    return lambda env: pick(operand(env), positions(place(env), [axis(env) for axis in spans]))


def positions(place: Place, spans: Sequence[range]) -> list[int]:
    if len(place) > len(spans) or not all(index in axis for index, axis in zip(place, spans, strict=False)):
        raise OutOfRange(place)
    return [index - axis.start for index, axis in zip(place, spans, strict=False)]


def span(first: Code, last: Code | None) -> Code:
    if last is None:
        return lambda env: range(whole(first(env)), ENDLESS)
    return lambda env: range(whole(first(env)), whole(last(env)) + 1)


def filled(value: int, rows: Code | None, columns: Code | None) -> Code:
    def run(env: Env) -> Value:
        height, width = (len(axis(env)) if axis else 0 for axis in (rows, columns))
        if (rows and not height) or (columns and not width):
            raise Undefined("a matrix with no entries")
        env[METER].spend(max(height, width) ** 2)
        return Matrix([value] * ((height or 1) * (width or 1)), height, width) if height or width else value

    return run


def total(terms: Sequence[Code], negated: Sequence[bool]) -> Code:
    if len(terms) == 1:
        (only,) = terms
        return (lambda env: -only(env)) if negated[0] else only
    if not terms:
        return lambda env: 0
    half = len(terms) // 2
    left = total(terms[:half], negated[:half])
    if negated[half]:
        less = total(terms[half:], [not sign for sign in negated[half:]])
        return lambda env: left(env) - less(env)
    right = total(terms[half:], negated[half:])
    return lambda env: left(env) + right(env)


def product(factors: Sequence[Code]) -> Code:
    return reduce(_times, factors) if factors else lambda env: 1


def _times(left: Code, right: Code) -> Code:
    def run(env: Env) -> Value:
        a, b = left(env), right(env)
        try:
            return a * b
        except gmpy2.InvalidOperationError:
            if Matrix in (type(a), type(b)):
                raise
            return 0  # 0 log 0

    return run


def guarded(indicators: Sequence[Code], rest: Code, zero: Code) -> Code:
    """A false indicator makes a product 0, even where its other factors are undefined."""
    guard = product(indicators)
    return lambda env: rest(env) if guard(env) else zero(env)


def quotient(numerator: Code, denominator: Code) -> Code:
    def run(env: Env) -> Value:
        below = denominator(env)
        if type(below) is int:
            below = mpq(below)
        elif type(below) is mpfr and not gmpy2.is_finite(below):
            raise Undefined("infinite")
        return numerator(env) / below

    return run


def raised(base: Code, exponent: Code) -> Code:
    def run(env: Env) -> Value:
        value = base(env)
        if type(value) is not Matrix:
            return power(value, exponent(env))
        count = whole(exponent(env))
        env[METER].spend(value.height**3 * count.bit_length())
        return matrix_power(value, count)

    return run


def call(function: Callable[..., Value], arguments: Sequence[Code]) -> Code:
    if len(arguments) == 1:
        (argument,) = arguments
        return lambda env: function(argument(env))
    return lambda env: function(*[argument(env) for argument in arguments])


def first_case(cases: Sequence[tuple[Test, Code]]) -> Code:
    def run(env: Env) -> Value:
        for test, value in cases:
            if test(env):
                return value(env)
        raise Undefined("no case applies")

    return run


def pairs(left: Value, right: Value) -> list[tuple[Value, Value]]:
    """Entries side by side. A number is compared with every entry of a matrix."""
    if type(left) is not Matrix:
        return [(left, value) for value in entries(right)]
    if type(right) is not Matrix:
        return [(value, right) for value in left.entries]
    if (left.height, left.width) != (right.height, right.width):
        raise Undefined("the shapes differ")
    return list(zip(left.entries, right.entries, strict=True))


def compare(sign: str, left: Value, right: Value) -> bool:
    if sign not in ORDERS:
        raise Undefined("not a condition")
    if type(left) is not Matrix and type(right) is not Matrix:
        return order(left, right) in ORDERS[sign]
    return (any if sign == "!=" else all)(order(a, b) in ORDERS[sign] for a, b in pairs(left, right))


def all_hold(conditions: Sequence[tuple[str, Code, Code]]) -> Test:
    if len(conditions) == 1:
        ((sign, left, right),) = conditions
        return lambda env: compare(sign, left(env), right(env))
    return lambda env: all(compare(sign, left(env), right(env)) for sign, left, right in conditions)
