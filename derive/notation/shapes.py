"""Whether an expression is a scalar, a vector or a matrix, and of what size."""

from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

from derive.notation import syntax as s
from derive.notation.syntax import Expr, Range


class Shape(NamedTuple):
    """A column vector has only rows, a row vector only columns, and a scalar neither."""

    rows: Range | None = None
    columns: Range | None = None

    @property
    def axes(self) -> tuple[Range, ...]:
        return tuple(axis for axis in self if axis is not None)


SCALAR = Shape()


class ShapeError(ValueError):
    """Two shapes that an operation cannot join."""

    def __init__(self, operation: str, first: Shape, second: Shape) -> None:
        super().__init__(operation, first, second)
        self.operation, self.first, self.second = operation, first, second


def common_shape(parts: Iterable[Expr], operation: str = "add") -> Shape:
    """The one shape that all parts have. A literal 0 has whichever is needed."""
    first, *others = [shape_of(part) for part in parts if part != s.ZERO] or [SCALAR]
    for other in others:
        if other != first:
            raise ShapeError(operation, first, other)
    return first


def product_shape(left: Shape, right: Shape) -> Shape:
    if SCALAR in (left, right):
        return right if left == SCALAR else left
    if left.columns != right.rows:
        raise ShapeError("multiply", left, right)
    return Shape(left.rows, right.columns)


@s.kept("_shape")
def shape_of(expr: Expr) -> Shape:
    """Raises ShapeError where the parts do not fit."""
    match expr:
        case s.Symbol(declaration, indices):
            return Shape(*declaration.axes[len(indices) :])
        case s.Identity(axis):
            return Shape(axis, axis)
        case s.Ones(axis):
            return Shape(axis)
        case s.Add(terms):
            return common_shape(terms)
        case s.Mul(factors):
            return reduce(product_shape, map(shape_of, factors))
        case s.Div(numerator, denominator):
            _scalar(denominator, "divide by")
            return shape_of(numerator)
        case s.Pow(base, exponent):
            _scalar(exponent, "raise to")
            return _square(base, "take a power of")
        case s.Transpose(operand):
            return Shape(*reversed(shape_of(operand)))
        case s.Entry(operand, indices):
            return Shape(*shape_of(operand).axes[len(indices) :])
        case s.Block(rows):
            heights = (_extent(shape_of(part).rows for part in row) for row in rows)
            widths = (_extent(shape_of(part).columns for part in line) for line in zip(*rows, strict=True))
            return Shape(_stacked(heights), _stacked(widths))
        case s.Call(function, arguments):
            return _call_shape(function, arguments)
        case s.Cases(cases):
            return common_shape((value for value, _ in cases), "choose between")
        case s.Derivative(body, variable):
            top, bottom = shape_of(body), shape_of(variable)
            if SCALAR in (top, bottom):
                return product_shape(top, bottom)
            if top.columns or bottom.columns:
                raise ShapeError("differentiate", top, bottom)
            return Shape(top.rows, bottom.rows)
        case s.BigOp("sum", _, inner) | s.Limit(_, inner) | s.Integral(_, inner):
            return shape_of(inner)
        case s.Neg(inner) | s.Shorthand(_, _, inner) | s.ArgMax(inner):
            return shape_of(inner)
        case s.BigOp(operator, _, body):
            _scalar(body, f"take the {operator} of")
    return SCALAR


def _call_shape(function: s.Function, arguments: tuple[Expr, ...]) -> Shape:
    shape = common_shape(arguments, f"take the {function} of")
    match function:
        case "hadamard":
            return shape
        case "diag":
            if len(shape.axes) != 1:
                raise ShapeError("take the diag of", shape, Shape(shape.rows))
            return Shape(*shape.axes, *shape.axes)
        case "det" | "trace":
            _square(arguments[0], f"take the {function} of")
        case _ if function != "norm":
            _scalar(arguments[0], f"take the {function} of")
    return SCALAR


def _scalar(expr: Expr, operation: str) -> None:
    if (shape := shape_of(expr)) != SCALAR:
        raise ShapeError(operation, shape, SCALAR)


def _square(expr: Expr, operation: str) -> Shape:
    shape = shape_of(expr)
    if shape.rows != shape.columns:
        raise ShapeError(operation, shape, Shape(shape.axes[0], shape.axes[0]))
    return shape


def _extent(axes: Iterable[Range | None]) -> Range | None:
    """The axis that the blocks of one row, or one column, share."""
    found = list(dict.fromkeys(axis for axis in axes if axis))
    if len(found) > 1:
        raise ShapeError("align the blocks", Shape(found[0]), Shape(found[1]))
    return found[0] if found else None


def _stacked(axes: Iterable[Range | None]) -> Range | None:
    """Axes end to end, from 1. Where there is no axis, a scalar takes one place."""
    lengths = [length(axis) if axis else s.ONE for axis in axes]
    whole = sum(int(n.value) for n in lengths if isinstance(n, s.Number))
    terms = [n for n in lengths if not isinstance(n, s.Number)] + [s.number(whole)] * bool(whole)
    total = terms[0] if len(terms) == 1 else s.Add(tuple(terms))
    return None if total == s.ONE else Range(s.ONE, total)


def length(axis: Range) -> Expr:
    """How many values a range has."""
    match axis:
        case Range(s.ONE, last) | Range(s.ZERO, s.Add((last, s.Neg(s.ONE)))):
            return last
        case Range(s.Number(first), s.Number(last)):
            return s.number(last - first + 1)
    return s.Add((axis.last, s.Neg(axis.first), s.ONE))
