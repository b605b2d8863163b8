"""The value of an expression at a given point."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

from gmpy2 import mpfr, mpq

from derive.evaluator.arithmetic import Meter, OutOfRange, Value, precision
from derive.evaluator.compiler import Compiler
from derive.evaluator.matrices import Matrix
from derive.evaluator.tables import MEMO, METER, Env, Place, Shifts, Table, Variable
from derive.notation.syntax import Declaration, Expr, Size

WORK = 20_000_000


class Given(Table):
    def __init__(self, variable: Variable, env: Env, point: Mapping[Any, Any]) -> None:
        super().__init__(variable, env)
        self.point = point

    def __missing__(self, place: Place) -> Value:
        declared = self.variable.declaration
        value = self.point[declared if declared in self.point else declared.name]
        for depth, index in enumerate(place):
            span = self.variable.axes[depth](self.scope(place))
            if index not in span:
                raise OutOfRange(place)
            value = value[index - span.start]
        exact = mpq(*value.as_integer_ratio()) if hasattr(value, "as_integer_ratio") else mpq(int(value))
        self[place] = int(exact) if exact.denominator == 1 else exact
        return self[place]


def evaluate(expr: Expr, point: Mapping[str | Declaration, Any] | Mapping[str, Any] = {}) -> Any:
    """A Fraction where it is exact and otherwise a float, in lists for a vector or a matrix.

    The point gives sizes and free indices by name, and symbols by name or declaration, as numbers or
    nested lists. Raises ArithmeticError where the expression is undefined.
    """
    with precision():
        compiler = Compiler()
        code = compiler(expr)
        env: Env = {METER: Meter(WORK), MEMO: {}}
        env.update(_bindings(compiler, env, point))
        return _plain(code(env))


def _bindings(compiler: Compiler, env: Env, point: Mapping[Any, Any]) -> Iterator[tuple[Any, Any]]:
    yield from ((name, int(point[name])) for name in compiler.free)
    for key in set(compiler.reads):
        if isinstance(key, Size) and key.name in point:
            yield "#" + key.name, int(point[key.name])
        elif isinstance(key, Variable):
            yield key, Shifts(key, env) if key.declaration.definition else Given(key, env, point)


def _plain(value: Value) -> Any:
    if type(value) is Matrix:
        rows = [list(map(_plain, row)) for row in value.rows()]
        return rows if value.height and value.width else [entry for row in rows for entry in row]
    return float(value) if type(value) is mpfr else Fraction(int(value.numerator), int(value.denominator))
