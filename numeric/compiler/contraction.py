"""Sums of products as NumPy calls: two factors at a time, by matrix products where those pay."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import combinations
from math import isnan, prod
from operator import itemgetter
from string import ascii_letters

import numpy as np

from numeric.arrays import Array
from numeric.compiler.tensors import (
    RESPONSIBILITIES,
    ROWS,
    WEIGHTS,
    Axis,
    Node,
    Tensor,
    apply,
    axes_of,
    build,
    product,
)

Binary = Callable[[Array, Array], Array]
TYPICAL_ROWS = 1000
LARGE = 32  # a side from which half of a symmetric product is worth saving
SMALL = 2000  # below this many multiplications, einsum's one call beats reshaping for BLAS


def volume(lengths: Iterable[int]) -> int:
    return prod(TYPICAL_ROWS if length == ROWS else length for length in lengths)


def pairwise(tensor: Tensor) -> Tensor:
    """A product of many factors as products of two, cheapest first, each axis summed as early as possible."""
    if tensor.node.op != "product":
        return tensor
    factors = _as_gram(tensor.parts()[0]) if tensor.node.reduces_rows else tensor.parts()[0]

    def kept(chosen: Sequence[int]) -> list[Axis]:
        needed = axes_of([tensor, *(factor for n, factor in enumerate(factors) if n not in chosen)])
        return [axis for axis in axes_of(factors[n] for n in chosen) if axis in needed]

    def cost(pair: Sequence[int]) -> int:
        work = volume(axis.length for axis in axes_of(factors[n] for n in pair))
        return work + 4 * volume(axis.length for axis in kept(pair))

    for n, factor in enumerate(factors):
        if len(kept([n])) < len(factor.axes):
            factors[n] = build("sum", [factor], kept([n]))
    while len(factors) > 1:
        pair = min(combinations(range(len(factors)), 2), key=cost)
        joined = _times(factors[pair[0]], factors[pair[1]], tensor.axes if len(factors) == 2 else kept(pair))
        factors = [joined, *(factor for n, factor in enumerate(factors) if n not in pair)]
    return factors[0]


def _as_gram(factors: list[Tensor]) -> list[Tensor]:
    """Σᵢ rᵢ dᵢ dᵢᵀ as Σᵢ (√rᵢ dᵢ)(√rᵢ dᵢ)ᵀ, of which BLAS computes only one triangle."""
    shares = [factor for factor in factors if factor.node.detail in (WEIGHTS, RESPONSIBILITIES)]
    twins = [factor for factor in factors if factor.node.by_row and factor not in shares]
    if (
        not shares
        or len(twins) != 2
        or twins[0].node is not twins[1].node
        or max(twins[0].node.shape) < LARGE
    ):
        return factors
    root = apply("sqrt", pairwise(product(*shares)))
    scaled = [_times(twin, root, axes_of([root, twin])) for twin in twins]
    return scaled + [factor for factor in factors if not factor.node.by_row]


def _times(left: Tensor, right: Tensor, axes: Sequence[Axis]) -> Tensor:
    if len(axes) == len(axes_of([left, right])):
        for one, other in ((left, right), (right, left)):
            if other.node.op == "reciprocal":  # x / x is exactly 1, and x · (1/x) need not be
                return build("divide", [one, *other.parts()[0]], axes)
    return build("times", [right, left] if left.node.by_row else [left, right], axes)


def aligner(subscripts: Sequence[int], rank: int) -> Callable[[Array], Array] | None:
    """Lays an operand along the result's axes for broadcasting. None if it lies so already."""
    if list(subscripts) == list(range(rank - len(subscripts), rank)):
        return None
    order = tuple(sorted(range(len(subscripts)), key=subscripts.__getitem__))
    index = tuple(slice(None) if n in subscripts else None for n in range(rank))
    if list(order) == sorted(order):
        return itemgetter(index)
    return lambda array: array.transpose(order)[index]


def contraction(node: Node) -> Binary:
    """Σ left · right, for a node that sums over axes which both of its operands have."""
    (left, a), (right, b) = node.operands
    lengths = dict(zip(a + b, left.shape + right.shape, strict=True))
    result = range(len(node.shape))
    batch = [n for n in result if n in a and n in b]
    summed = [n for n in a if n not in result]
    rows, columns = [n for n in result if n not in b], [n for n in result if n not in a]
    if not rows + columns or (ROWS not in lengths.values() and volume(lengths.values()) < SMALL):
        letters = ("".join(ascii_letters[n] for n in part) for part in (a, b, result))
        return partial(np.einsum, "{},{}->{}".format(*letters))

    def stacker(subscripts: tuple[int, ...], down: list[int], across: list[int]) -> Callable[[Array], Array]:
        order = [subscripts.index(n) for n in batch + down + across]
        sides = [max(prod(lengths[n] for n in side), -1) for side in (down, across)]  # −1 where rows are
        shape = [lengths[n] for n in batch] + sides
        return lambda array: array.transpose(order).reshape(shape)

    first, second = stacker(a, rows, summed), stacker(b, summed, columns)
    made = batch + rows + columns
    shape, order = [lengths[n] for n in made], [made.index(n) for n in result]
    return lambda x, y: (first(x) @ second(y)).reshape(shape).transpose(order)


def with_strong_zero(multiply: Binary) -> Binary:
    """The same product, or sum of products, in which zero times anything is zero."""

    def guarded(x: Array, y: Array) -> Array:
        result = multiply(x, y)
        if result.dtype.kind == "c" or not isnan(result.max(initial=0)):
            return result
        # Count the terms that are not finite, and sum their signs. They make an infinity if all agree.
        count = signs = np.zeros(result.shape)
        finite_x, finite_y = x, y
        if (odd := ~np.isfinite(x)).any():
            count, signs = multiply(odd * 1.0, (y != 0) * 1.0), multiply(odd * _sign(x), _sign(y))
            finite_x = np.where(odd, 0, x)
        if (odd := ~np.isfinite(y)).any():
            count = count + multiply((x != 0) * 1.0, odd * 1.0)
            signs = signs + multiply(_sign(x), odd * _sign(y))
            finite_y = np.where(odd, 0, y)
        return np.where(
            count == 0, multiply(finite_x, finite_y), np.where(abs(signs) == count, signs * np.inf, np.nan)
        )

    return guarded


def _sign(values: Array) -> Array:
    """0 for NaN."""
    return np.asarray(np.subtract(values > 0, values < 0, dtype=float))
