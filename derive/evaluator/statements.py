"""Relations, compiled: their two sides at each value of their free indices."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from gmpy2 import mpfr

from derive.evaluator.arithmetic import OutOfRange, Value, epsilon
from derive.evaluator.closures import compare, pairs
from derive.evaluator.compiler import Compiler
from derive.evaluator.tables import ENDLESS, METER, Code, Env, Variable
from derive.notation.syntax import Relation, Size

Instance = dict[str, int]  # a value for each free index
HORIZON = 12  # facts about an infinite sequence are met up to this term, and no later one is read


class Statement:
    def __init__(self, relation: Relation, wary: bool = False) -> None:
        compiler = Compiler(wary)
        self.relation, self.sign = relation, relation.sign
        self.left, self.right = compiler(relation.left), compiler(relation.right)
        self.where = compiler.test(relation.where) if relation.where else None
        self.spans = {name: compiler.span(index.range) for name, index in list(compiler.free.items())}
        self.weight = compiler.nodes // 2 + 1
        self.reads = reads = dict.fromkeys(compiler.reads)
        self.variables = tuple(key for key in reads if type(key) is Variable)
        self.sizes = tuple(key for key in reads if type(key) is Size)
        self.unknowns = frozenset(v for v in self.variables if v.declaration.definition is None)

    def instances(self, env: Env, terms: int = HORIZON + 1) -> list[Instance]:
        """All values of the free indices that meet the conditions; of an infinite range, the first `terms`."""
        found = list(_assignments(list(self.spans.items()), env, {}, terms))
        return [instance for instance in found if self._applies(env | instance)] if self.where else found

    def _applies(self, env: Env) -> bool:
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
            return all(a == b or _rounding_apart(a, b) for a, b in pairs(left, right))
        except OutOfRange:
            return True
        except ArithmeticError:
            return False


def _rounding_apart(left: Value, right: Value) -> bool:
    difference = abs(left - right)
    return type(difference) is mpfr and difference < epsilon(0.75) * max(1, min(abs(left), abs(right)))


def _assignments(
    spans: Sequence[tuple[str, Code]], env: Env, known: Instance, terms: int
) -> Iterator[Instance]:
    if not spans:
        yield known
        return
    (name, span), rest = spans[0], spans[1:]
    values = span(env | known)
    values = values[:terms] if values.stop == ENDLESS else values
    env[METER].spend(len(values))
    if rest:
        for value in values:
            yield from _assignments(rest, env, known | {name: value}, terms)
    else:
        yield from [known | {name: value} for value in values]


@lru_cache(maxsize=1024)
def fact_of(relation: Relation) -> Statement:
    return Statement(relation)
