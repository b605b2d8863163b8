"""Array formulas in index form: a graph of sums, products and functions over labelled axes.

A node numbers its axes and a tensor labels them, so renaming an index costs nothing, and equal formulas are
one node however their indices were named.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import prod
from typing import NamedTuple
from weakref import WeakValueDictionary

from derive.errors import InputError

ROWS = -1  # the length of the sample's axis, which is walked in blocks and so has no fixed length
WEIGHTS = "#weights"  # the input that says how often each row counts
RESPONSIBILITIES = "#responsibilities"


class Unsupported(InputError):
    """A formula that has no value as an array."""


@dataclass(frozen=True, eq=False)
class Axis:
    length: int


class Operand(NamedTuple):
    node: Node
    subscripts: tuple[int, ...]  # as in einsum; numbers past the result's own axes are reduced away


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    op: str
    operands: tuple[Operand, ...]
    shape: tuple[int, ...]
    detail: Hashable  # an input's name, or a constant's value
    inputs: frozenset[str]

    @property
    def by_row(self) -> bool:
        return ROWS in self.shape

    @property
    def reduces_rows(self) -> bool:
        return not self.by_row and any(operand.node.by_row for operand in self.operands)


# Only shares equal nodes: two threads that race here get two nodes, and the same results.
_NODES: WeakValueDictionary[Hashable, Node] = WeakValueDictionary()


@dataclass(frozen=True)
class Tensor:
    node: Node
    axes: tuple[Axis, ...]

    def __add__(self, other: Tensor | float) -> Tensor:
        return add(self, _tensor(other))

    def __sub__(self, other: Tensor | float) -> Tensor:
        return add(self, -_tensor(other))

    def __mul__(self, other: Tensor | float) -> Tensor:
        return product(self, _tensor(other))

    def __truediv__(self, other: Tensor) -> Tensor:
        return product(self, power(other, constant(-1)))

    def __neg__(self) -> Tensor:
        return self * -1

    @property
    def value(self) -> float | None:
        """The number, if this is a constant."""
        return self.node.detail if isinstance(self.node.detail, float) else None

    @property
    def terms(self) -> list[Tensor]:
        return self.parts()[0] if self.node.op == "add" else [self]

    def renamed(self, old: Iterable[Axis], new: Iterable[Axis]) -> Tensor:
        names = dict(zip(old, new, strict=True))
        return Tensor(self.node, tuple(names.get(axis, axis) for axis in self.axes))

    def parts(self) -> tuple[list[Tensor], list[Axis]]:
        """The operands, and fresh labels for the axes that this node reduces away."""
        labels = dict(enumerate(self.axes))
        for node, subscripts in self.node.operands:
            labels = dict(zip(subscripts, fresh(node.shape), strict=True)) | labels
        operands = [Tensor(node, tuple(labels[n] for n in at)) for node, at in self.node.operands]
        return operands, [labels[n] for n in range(len(self.axes), len(labels))]


def _tensor(value: Tensor | float) -> Tensor:
    return value if isinstance(value, Tensor) else constant(value)


def fresh(shape: Iterable[int]) -> tuple[Axis, ...]:
    return tuple(map(Axis, shape))


def opened(node: Node) -> Tensor:
    return Tensor(node, fresh(node.shape))


def axes_of(tensors: Iterable[Tensor]) -> list[Axis]:
    """The axes in order of appearance, but the sample's last: it is the one to run along in memory."""
    found = dict.fromkeys(axis for tensor in tensors for axis in tensor.axes)
    return sorted(found, key=lambda axis: axis.length == ROWS)


def build(op: str, operands: Sequence[Tensor], axes: Sequence[Axis], detail: Hashable = None) -> Tensor:
    """The operation with a result along `axes`. The operands' other axes are reduced away."""
    numbers = {axis: n for n, axis in enumerate(dict.fromkeys([*axes, *axes_of(operands)]))}
    if sum(axis.length == ROWS for axis in numbers) > 1:
        raise Unsupported("A formula that relates each row of the data to every other cannot be fitted.")
    linked = tuple(Operand(part.node, tuple(numbers[axis] for axis in part.axes)) for part in operands)
    key = (op, linked, tuple(axis.length for axis in axes), detail)
    if (node := _NODES.get(key)) is None:
        own = frozenset([str(detail)] if op == "input" else [])
        node = _NODES[key] = Node(*key, own.union(*(part.node.inputs for part in operands)))
    return Tensor(node, tuple(axes))


def constant(value: float) -> Tensor:
    return build("constant", (), (), float(value))


def variable(name: str, axes: Sequence[Axis] = ()) -> Tensor:
    return build("input", (), axes, name)


def positions(axis: Axis) -> Tensor:
    """0, 1, 2, ... along the axis."""
    if axis.length == ROWS:
        raise Unsupported("A formula cannot depend on the number of a row. Put that number in the data.")
    return build("positions", (), (axis,))


def delta(first: Axis, second: Axis) -> Tensor:
    return constant(1) if first is second else apply("=", positions(first), positions(second))


def apply(function: str, *arguments: Tensor) -> Tensor:
    """A function of numbers, entry by entry."""
    return build(function, arguments, axes_of(arguments))


def add(*terms: Tensor) -> Tensor:
    flat = [part for term in terms for part in term.terms]
    number = sum(term.value or 0 for term in flat)
    rest = [term for term in flat if term.value is None]
    rest += [constant(number)] if number or not rest else []
    return rest[0] if len(rest) == 1 else apply("add", *rest)


def product(*factors: Tensor, over: Iterable[Axis] = ()) -> Tensor:
    """Σ Π factors, summed `over` some axes. Zero times anything is zero, so that 0 log 0 = 0."""
    flat, summed = [], list(over)
    for factor in factors:
        nested = factor.node.op == "product" and not factor.node.reduces_rows
        parts, inner = factor.parts() if nested else ([factor], [])
        flat += parts
        summed += inner
    present = axes_of(flat)
    absent = [axis.length for axis in summed if axis not in present]
    numbers = [*absent, *(factor.value for factor in flat if factor.value is not None)]
    rest = [factor for factor in flat if factor.value is None]
    if 0 in numbers or not rest:
        return constant(0 if 0 in numbers else prod(numbers))
    assert ROWS not in absent, "a sum over the rows always holds their weights"
    rest += [constant(prod(numbers))] if prod(numbers) != 1 else []
    kept = [axis for axis in present if axis not in summed]
    return rest[0] if len(rest) == 1 and kept == present else build("product", rest, kept)


def power(base: Tensor, exponent: Tensor) -> Tensor:
    if exponent.value in (0, 1):
        return base if exponent.value else constant(1)
    if base.value and exponent.value == -1:
        return constant(1 / base.value)
    if base.node.op == "sqrt" and exponent.value == 2:
        return base.parts()[0][0]
    named = {2: "square", -1: "reciprocal", 0.5: "sqrt"}.get(exponent.value or 0)
    return apply(named, base) if named else apply("power", base, exponent)


def reduction(op: str, body: Tensor, over: Collection[Axis]) -> Tensor:
    """The `greatest`, `least` or `multiplied` value along some axes."""
    body = spread(body, over)
    return build(op, [body], [axis for axis in axes_of([body]) if axis not in over])


def of_matrix(op: str, matrix: Tensor, rows: Axis, columns: Axis) -> Tensor:
    """The `inverse`, `det` or `logdet` of each matrix, which lies along the last two axes of the operand."""
    matrix = spread(matrix, (rows, columns))
    batch = [axis for axis in axes_of([matrix]) if axis not in (rows, columns)]
    stacked = arranged(matrix, [*batch, rows, columns])
    return build(op, [stacked], stacked.axes if op == "inverse" else batch)


def spread(tensor: Tensor, axes: Iterable[Axis]) -> Tensor:
    """The same values, repeated along whichever of the axes the tensor lacks."""
    missing = [axis for axis in axes if axis not in tensor.axes]
    along = [variable(WEIGHTS, [axis]) if axis.length == ROWS else positions(axis) for axis in missing]
    return apply("product", tensor, *(apply("ones", values) for values in along)) if missing else tensor


def arranged(tensor: Tensor, axes: Sequence[Axis]) -> Tensor:
    """The tensor along just these axes, in this order."""
    tensor = spread(tensor, axes)
    return tensor if tensor.axes == tuple(axes) else build("transpose", [tensor], axes)


def ancestors(roots: Iterable[Node], enter: Callable[[Node], bool] = lambda _: True) -> list[Node]:
    """Each node after its operands. The operands of a node that fails `enter` are left out."""
    order: dict[Node, None] = {}

    def visit(node: Node) -> None:
        if node not in order:
            for operand in node.operands if enter(node) else ():
                visit(operand.node)
            order[node] = None

    for root in roots:
        visit(root)
    return list(order)


def rewritten(tensors: Sequence[Tensor], change: Callable[[Tensor], Tensor]) -> list[Tensor]:
    """Apply `change` to every node, operands first."""
    done: dict[Node, Node] = {}
    for node in ancestors(tensor.node for tensor in tensors):
        old = opened(node)
        operands = [Tensor(done[part.node], part.axes) for part in old.parts()[0]]
        done[node] = arranged(change(build(node.op, operands, old.axes, node.detail)), old.axes).node
    return [Tensor(done[tensor.node], tensor.axes) for tensor in tensors]


def substituted(tensors: Sequence[Tensor], values: Mapping[str, Tensor]) -> list[Tensor]:
    """Put values for inputs. Each value has its input's axes, in order."""

    def replace(tensor: Tensor) -> Tensor:
        value = values.get(str(tensor.node.detail)) if tensor.node.op == "input" else None
        return tensor if value is None else Tensor(value.node, tensor.axes)

    return rewritten(tensors, replace)
