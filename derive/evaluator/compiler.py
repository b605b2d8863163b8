"""Syntax trees to closures. Nothing is rewritten: each node becomes the arithmetic that it names."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from operator import itemgetter
from threading import Lock
from typing import Any
from weakref import WeakValueDictionary

import gmpy2
from gmpy2 import mpq

from derive.evaluator import binders, closures
from derive.evaluator.arithmetic import FUNCTIONS, INFINITE, Undefined, whole
from derive.evaluator.matrices import MATRIX_FUNCTIONS, assemble, diagonal, entries, transpose
from derive.evaluator.tables import Code, Env, Variable
from derive.notation import syntax as s
from derive.notation.shapes import shape_of
from derive.notation.trees import walk


class Trait(StrEnum):
    """What about an expression bears on how it is tested. The space keeps these apart from indices."""

    MATRIX = " matrix"
    PIECEWISE = " piecewise"  # it may be right in one region and wrong in the next
    ROUGH = " rough"  # it is worked out to only a dozen digits
    INFINITY = " infinity"
    UNKNOWN = " unknown"  # it differentiates a function that may depend on more than its arguments


_PIECEWISE = {"abs", "sign", "floor", "ceil", "max", "min", "sqrt", "norm"}
_CONSTANTS: dict[str, Code] = {
    "e": lambda env: gmpy2.exp(1),
    "pi": lambda env: gmpy2.const_pi(),
    "infinity": lambda env: INFINITE,
}


@dataclass(frozen=True)
class Compiled:
    code: Code
    reads: frozenset[Any]  # the names of free indices, sizes, variables and traits
    free: dict[str, s.Index]


class Compiler:
    """Compiles trees, and keeps account of what they read.

    If `wary`, every float is disturbed in its last places, so that what rounding has lost shows as noise.
    """

    def __init__(self, wary: bool = False) -> None:
        self.wary = wary
        self.reads: list[Any] = []
        self.free: dict[str, s.Index] = {}
        self.bound: list[str] = []
        self.nodes = 0

    def __call__(self, expr: s.Expr) -> Code:
        start = len(self.reads)
        self.nodes += 1
        code = self._translate(expr)
        kind = type(expr)
        if kind in _COSTLY or (kind is s.Mul and Trait.MATRIX in self.reads[start:]):
            code = self._memoised(
                code, start, variable_of(expr.variable) if type(expr) is s.Integral else None
            )
        return closures.disturbed(code) if self.wary else code

    def _translate(self, expr: s.Expr) -> Code:
        match expr:
            case s.Symbol():
                return self._symbol(expr)
            case s.Mul(factors):
                guards = [self(factor) for factor in factors if type(factor) is s.Indicator]
                others = [self(factor) for factor in factors if type(factor) is not s.Indicator]
                if guards:
                    return closures.guarded(guards, closures.product(others), self.zero(expr))
                return closures.product(others)
            case s.Number(value):
                exact = value.numerator if value.denominator == 1 else mpq(value.numerator, value.denominator)
                return lambda env: exact
            case s.Add(terms):
                signs = [type(term) is s.Neg for term in terms]
                return closures.total([self(t.operand if type(t) is s.Neg else t) for t in terms], signs)
            case s.Index():
                return itemgetter(self._index(expr))
            case s.Size(name):
                self.reads.append(expr)
                return itemgetter("#" + name)
            case s.Neg(operand):
                inner = self(operand)
                return lambda env: -inner(env)
            case s.Div(numerator, denominator):
                return closures.quotient(self(numerator), self(denominator))
            case s.BigOp():
                return binders.big_operator(self, expr)
            case s.Pow(s.Constant("e"), exponent):
                return closures.call(FUNCTIONS["exp"], [self(exponent)])
            case s.Pow(base, exponent):
                return closures.raised(self(base), self(exponent))
            case s.Call(function, arguments):
                self.reads += [Trait.PIECEWISE] * (function in _PIECEWISE)
                known = FUNCTIONS.get(function) or MATRIX_FUNCTIONS[function]
                return closures.call(known, list(map(self, arguments)))
            case s.Transpose(operand):
                return closures.call(transpose, [self(operand)])
            case s.Shorthand(_, _, meaning):
                return self(meaning)
        return self._translate_rare(expr)

    def _translate_rare(self, expr: s.Expr) -> Code:
        match expr:
            case s.Constant(name):
                self.reads += [Trait.INFINITY] * (name == "infinity")
                return _CONSTANTS[name]
            case s.Indicator(conditions):
                test = self.test(conditions)
                return lambda env: 1 if test(env) else 0
            case s.Cases(cases):
                return closures.first_case([(self.test(where), self(value)) for value, where in cases])
            case s.Identity(axis):
                return closures.call(diagonal, [closures.call(entries, [self(s.Ones(axis))])])
            case s.Ones(axis):
                self.reads.append(Trait.MATRIX)
                return closures.filled(1, self.span(axis), None)
            case s.Entry(s.Derivative(body, s.Symbol(declared, at)), more) if not shape_of(body).axes:
                return self(s.Derivative(body, s.Symbol(declared, at + more)))
            case s.Entry(operand, indices):
                spans = list(map(self.span, shape_of(operand).axes))
                return closures.entry(self(operand), spans, self.place(indices))
            case s.Block(rows):
                self.reads.append(Trait.MATRIX)
                blocks = [list(map(self, row)) for row in rows]
                return lambda env: assemble([[block(env) for block in row] for row in blocks])
            case s.Opaque(template, arguments):
                variable = self.read(
                    s.Declaration(template, mark="opaque", domain=s.Domain(s.ZERO, None, True))
                )
                parts = list(map(self, arguments))
                return lambda env: env[variable][tuple(x for part in parts for x in entries(part(env)))]
            case s.Derivative(body):
                if any(isinstance(part, s.Opaque) for part in walk(body)):
                    self.reads.append(Trait.UNKNOWN)
                return binders.derivative(self, expr)
            case s.Limit():
                self.reads.append(Trait.ROUGH)
                return binders.limit(self, expr)
            case s.Integral():
                self.reads += [Trait.ROUGH] * (not expr.variable.domain.listed)
                return binders.integral(self, expr)
            case s.ArgMax():
                self.reads.append(Trait.ROUGH)
                return binders.arg_max(self, expr)
        raise Undefined(f"{type(expr).__name__} has no value")

    def _symbol(self, symbol: s.Symbol) -> Code:
        start, declared = len(self.reads), symbol.declaration
        variable = self.read(declared)
        filled = len(symbol.indices) == len(declared.indices) + len(declared.shape)
        if filled and declared.definition is None:
            if all(type(index) is s.Index for index in symbol.indices):
                return closures.lookup(variable, list(map(self._index, symbol.indices)))  # type: ignore[arg-type]
            place = self.place(symbol.indices)
            return lambda env: env[variable][place(env)]
        self.reads += [Trait.MATRIX] * (not filled)
        place = self.place(symbol.indices)
        if declared.definition is None:
            return self._memoised(
                lambda env: env[variable].shaped(place(env), env[variable].__getitem__), start
            )
        definition = _definition(declared, self.wary)
        self.reads += definition.reads
        self.free |= {name: index for name, index in definition.free.items() if name not in self.bound}
        return self._memoised(closures.defined(variable, definition.code, place), start)

    def _index(self, index: s.Index) -> str:
        name = index.name
        if name not in self.bound and name not in self.free:
            self.span(index.range)
            self.free[name] = index
        self.reads.append(name)
        return name

    def _memoised(self, code: Code, start: int, bound: Variable | None = None) -> Code:
        keys = {key for key in self.reads[start:] if type(key) in (str, Variable)} - {bound}
        return closures.memoised(code, keys)

    def read(self, declaration: s.Declaration) -> Variable:
        variable = variable_of(declaration)
        self.reads.append(variable)
        self.reads += variable.reads
        return variable

    def place(self, indices: Sequence[s.Expr]) -> Code:
        codes = list(map(self, indices))
        return lambda env: tuple([whole(code(env)) for code in codes])

    def span(self, axis: s.Range) -> Code:
        return closures.span(self(axis.first), None if axis.last == s.INFINITY else self(axis.last))

    def test(self, conditions: Sequence[s.Relation]) -> Callable[[Env], bool]:
        parts = [part for condition in conditions for part in (*condition.where, condition)]
        if any(type(side) is not s.Index for part in parts for side in (part.left, part.right)):
            self.reads.append(Trait.PIECEWISE)
        return closures.all_hold([(part.sign, self(part.left), self(part.right)) for part in parts])

    def zero(self, like: s.Expr) -> Code:
        """The zero of an expression's shape."""
        if Trait.MATRIX not in self.reads:
            return lambda env: 0
        rows, columns = (self.span(axis) if axis else None for axis in shape_of(like))
        return closures.filled(0, rows, columns)

    @contextmanager
    def binding(self, *names: str) -> Iterator[None]:
        start, depth = len(self.reads), len(self.bound)
        self.bound += names
        yield
        del self.bound[depth:]
        self.reads[start:] = [key for key in self.reads[start:] if type(key) is not str or key not in names]

    def mark_rough(self) -> None:
        self.reads.append(Trait.ROUGH)

    def finish(self, code: Code) -> Compiled:
        return Compiled(code, frozenset(self.reads), self.free)


_COSTLY = {s.BigOp, s.Call, s.Pow, s.Derivative, s.Limit, s.Integral, s.ArgMax, s.Identity, s.Block}


@lru_cache(maxsize=512)
def _definition(declaration: s.Declaration, wary: bool) -> Compiled:
    assert declaration.definition is not None
    compiler = Compiler(wary)
    with compiler.binding(*(index.name for index in declaration.indices)):
        code = compiler(declaration.definition)
    return compiler.finish(code)


_variables: WeakValueDictionary[s.Declaration, Variable] = WeakValueDictionary()
_registering = Lock()


def variable_of(declaration: s.Declaration) -> Variable:
    """Equal declarations have one variable, for as long as any compiled code holds it."""
    if variable := _variables.get(declaration):
        return variable
    compiler, domain = Compiler(), declaration.domain
    names = [index.name for index in declaration.indices]
    compiler.bound += names
    axes = tuple(map(compiler.span, declaration.axes))
    low, high = (compiler(bound) if bound else None for bound in (domain.low, domain.high))
    reads = frozenset(key for key in compiler.reads if type(key) in (s.Size, Variable))
    static = not any(type(key) in (str, Variable) for key in compiler.reads)
    variable = Variable(declaration, axes, low, high, reads, static, opaque=declaration.mark == "opaque")
    with _registering:
        return _variables.setdefault(declaration, variable)
