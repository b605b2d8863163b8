"""The syntax tree that every other part reads.

A tree stands on its own: a symbol carries its declaration and an index its range, so nothing after the
parser needs a context to know what a formula means.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import wraps
from math import ceil, floor
from typing import Any, Literal, TypeVar, cast, dataclass_transform

from derive.lazy import lazy

Function = Literal[
    "exp", "log", "sqrt", "abs", "sign", "floor", "ceil", "max", "min", "sin", "cos", "tanh",
    "factorial", "binomial", "gamma", "digamma", "trigamma",
    "det", "trace", "norm", "diag", "hadamard",
]  # fmt: skip
Comparison = Literal["=", "!=", "<", "<=", ">", ">=", "approx", "propto"]


class Node:
    """Anything that can hold an expression. It never changes, so it can keep what is often asked of it."""

    __slots__ = ("_children", "_hash", "_shape")


N = TypeVar("N", bound=Node)
T = TypeVar("T")


def kept(slot: str) -> Callable[[Callable[[N], T]], Callable[[N], T]]:
    """Work a function of a node out once, and keep the result in one of the node's slots."""

    def decorate(function: Callable[[N], T]) -> Callable[[N], T]:
        @wraps(function)
        def recall(node: N) -> T:
            if (value := getattr(node, slot, None)) is None:
                object.__setattr__(node, slot, value := function(node))
            return value

        return recall

    return decorate


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def node(plain: type[N]) -> type[N]:
    """A frozen dataclass that keeps its hash."""
    made: Any = dataclass(frozen=True, slots=True)(plain)
    made.__hash__ = kept("_hash")(made.__hash__)
    return cast(type[N], made)


class Expr(Node):
    """A number, a vector or a matrix."""

    __slots__ = ()


@node
class Number(Expr):
    """An exact number. A literal 0 stands for the zero of any shape."""

    value: Fraction
    decimals: int | None = field(default=None, compare=False)  # as written, for printing and for ≈


@node
class Constant(Expr):
    name: Literal["e", "pi", "infinity"]


@node
class Size(Expr):
    """One fixed whole number, such as N. A theorem holds for each value from `least` on."""

    name: str
    least: int = 1


@node
class Range(Node):
    """The whole numbers from `first` to `last`. `last` may be infinite."""

    first: Expr
    last: Expr


@node
class Index(Expr):
    """A whole number in a range. Where it is free, a relation holds for all its values.

    A binder binds every index of the same name in its body.
    """

    name: str
    range: Range


@dataclass(frozen=True)
class Domain:
    """The set in which each entry of a symbol lies. Bounds may use the declaration's indices."""

    low: Expr | None = None
    high: Expr | None = None
    low_open: bool = False
    high_open: bool = False
    integer: bool = False
    values: tuple[Fraction, ...] = ()  # a listed set with gaps, such as {-1, +1}; the bounds are set too
    symmetric: bool = False
    positive_definite: bool = False  # comes with `symmetric`

    @property
    def listed(self) -> tuple[Fraction, ...]:
        """Its members in order, if it is a listed set or a few whole numbers."""
        if self.values or not (
            self.integer and isinstance(self.low, Number) and isinstance(self.high, Number)
        ):
            return tuple(sorted(self.values))
        first = floor(self.low.value) + 1 if self.low_open else ceil(self.low.value)
        last = ceil(self.high.value) - 1 if self.high_open else floor(self.high.value)
        return tuple(map(Fraction, range(first, last + 1))) if last - first < 12 else ()


@dataclass(frozen=True)
class Declaration:
    """What a symbol means. Two symbols are the same unknown when their declarations are equal."""

    name: str  # LaTeX with accent, font and literal subscript: \mu, \bar{T}_{uu}
    indices: tuple[Index, ...] = ()  # (k,) for \mu_k; the t of a sequence Y^t is an index too
    shape: tuple[Range, ...] = ()  # (1..D,) for a member of R^D
    domain: Domain = Domain()
    definition: Expr | None = None  # in terms of `indices`; a defined symbol only abbreviates it
    mark: str = ""  # an iteration label, such as (t+1) or new: another unknown of the same kind
    template: str = field(default="", compare=False)  # how it is written, if not with subscripts: x^{(#1)}

    @property
    def axes(self) -> tuple[Range, ...]:
        return tuple(index.range for index in self.indices) + self.shape

    @lazy
    def _hash(self) -> int:
        return hash((len(self.indices), len(self.shape), *map(ord, self.name + self.mark)))

    def __hash__(self) -> int:
        return self._hash


@node
class Symbol(Expr):
    """A declared symbol with its leading axes filled. One axis left is a vector, and two a matrix."""

    declaration: Declaration
    indices: tuple[Expr, ...] = ()


@node
class Identity(Expr):
    axis: Range


@node
class Ones(Expr):
    """The column vector of ones."""

    axis: Range


@node
class Add(Expr):
    terms: tuple[Expr, ...]


@node
class Neg(Expr):
    operand: Expr


@node
class Mul(Expr):
    """A product, taken from left to right. A scalar scales; all else multiplies as matrices."""

    factors: tuple[Expr, ...]


@node
class Div(Expr):
    numerator: Expr
    denominator: Expr  # a scalar


@node
class Pow(Expr):
    """A power, with 0⁰ = 1. A square matrix takes whole exponents, and -1 inverts it."""

    base: Expr
    exponent: Expr


@node
class Transpose(Expr):
    operand: Expr


@node
class Entry(Expr):
    """An entry of a vector or matrix that is not a plain symbol: (AB)_{ij}."""

    operand: Expr
    indices: tuple[Expr, ...]


@node
class Block(Expr):
    """A matrix written out by rows, of scalars or of blocks."""

    rows: tuple[tuple[Expr, ...], ...]


@node
class Call(Expr):
    """A known function. `norm` is Euclidean or Frobenius, and `diag` makes a matrix of a vector."""

    function: Function
    arguments: tuple[Expr, ...]


@node
class Opaque(Expr):
    """A positive scalar function of which nothing else is known, such as p(x | z) with no model."""

    template: str  # LaTeX, with #1, #2, ... for the arguments; it is also the function's name
    arguments: tuple[Expr, ...]


@node
class Shorthand(Expr):
    """Written one way and meaning another: N(x; μ, Σ), log₂ x, or a model's p(x_i | z_i = k)."""

    template: str  # LaTeX, with #1, #2, ... for the arguments
    arguments: tuple[Expr, ...]
    meaning: Expr


@node
class Relation(Node):
    """A comparison, entry by entry, for all values of its free indices that satisfy `where`."""

    sign: Comparison
    left: Expr
    right: Expr
    where: tuple[Relation, ...] = ()


@node
class Indicator(Expr):
    """1 where all the conditions hold, else 0."""

    conditions: tuple[Relation, ...]


@node
class Cases(Expr):
    """The value of the first case whose conditions hold. No conditions means "otherwise"."""

    cases: tuple[tuple[Expr, tuple[Relation, ...]], ...]


@node
class BigOp(Expr):
    """Σ, Π, max or min over the values of an index that satisfy the conditions."""

    operator: Literal["sum", "prod", "max", "min"]
    index: Index
    body: Expr
    conditions: tuple[Relation, ...] = ()


@node
class Limit(Expr):
    """The limit as the index grows without bound."""

    index: Index
    body: Expr


@node
class Derivative(Expr):
    """The partial derivative by a symbol, or by a power of one such as σ².

    Defined symbols are seen through, and constraints are ignored. The gradient of a scalar has its
    variable's shape, and is symmetrised when the variable is symmetric.
    """

    body: Expr
    variable: Expr


@node
class Integral(Expr):
    """The integral, or for a discrete symbol the sum, over the declared set of `variable`, which it binds."""

    variable: Declaration
    body: Expr


@node
class ArgMax(Expr):
    """The value of `variable` at which the body is greatest. An arg min has a negated body."""

    variable: Symbol
    body: Expr


def number(value: int | Fraction) -> Number:
    return Number(Fraction(value))


ZERO, ONE = number(0), number(1)
E, PI, INFINITY = Constant("e"), Constant("pi"), Constant("infinity")
