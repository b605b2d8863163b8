"""Weighted graphs, dense or sparse, and the random walk that label propagation takes on them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from derive.errors import InputError
from numeric.arrays import Array, Real, is_sparse, rational, real_array, require_count

Matrix = Any  # a NumPy array or one of SciPy's sparse arrays
MOST_EXACT_NODES = 100


@dataclass(frozen=True, eq=False)
class Walk:
    """T = `edges` + diag(`loops`) + 1·`jump`ᵀ, the column-normalised W + δ. A sparse graph stays sparse."""

    edges: Matrix  # with a zero diagonal
    loops: Array
    jump: Array

    @cached_property
    def row_sums(self) -> Array:
        """Those of T, with 1 in place of 0."""
        sums = self.edges @ np.ones_like(self.jump) + self.loops + self.jump.sum()
        return np.where(sums == 0, 1, sums)

    def step(self, Y: Array) -> Array:
        """T̄Y, where T̄ is T with its rows scaled to sum to 1. Y is a matrix or one column."""
        product = (self.edges @ Y).T
        if self.loops.any():
            product += self.loops * Y.T
        if self.jump.any():
            product += np.asarray(self.jump @ Y)[..., None]
        product /= self.row_sums
        return np.asarray(product.T)

    def dense(self) -> Array:
        return np.asarray(as_dense(self.edges) + np.diag(self.loops) + self.jump)

    def reaches(self, targets: Array) -> Array:
        """Which nodes have a path to one of the targets."""
        if self.jump.any():
            return np.ones_like(targets)
        if is_sparse(self.edges):
            from scipy.sparse.csgraph import dijkstra

            steps = dijkstra((self.edges > 0).T, indices=targets.nonzero()[0], min_only=True, unweighted=True)
            return np.asarray(np.isfinite(steps))
        reached = frontier = targets
        while frontier.any():
            found = np.zeros_like(targets)
            found[~reached] = (self.edges[np.ix_(~reached, frontier)] > 0).any(axis=1)
            reached, frontier = reached | found, found
        return reached


def as_dense(matrix: Matrix) -> Array:
    return np.asarray(matrix.toarray() if is_sparse(matrix) else matrix)


def adjacency(n: int, edges: Iterable[Sequence[Any]]) -> Array:
    """The symmetric matrix of an undirected graph. An edge is two nodes from 1 to n, and perhaps a weight."""
    require_count(n, "The number of nodes")
    W = np.zeros((n, n))
    for edge in edges:
        if len(edge) not in (2, 3):
            raise InputError(f"{list(edge)} is not an edge.\nGive two nodes and, if you wish, a weight.")
        i, j, weight = (*edge, 1)[:3]
        for node in (i, j):
            require_count(node, f"A node of the edge {list(edge)}", n)
        W[i - 1, j - 1] = W[j - 1, i - 1] = real_array(weight, f"The weight of the edge {i}-{j}")
    return W


def transition_matrix(W: Matrix, delta: Real = 0.0, exact: bool = False) -> Array:
    """Tᵢⱼ = (Wᵢⱼ + δ) / Σₖ (Wₖⱼ + δ)."""
    return walk_on(W, delta, exact).dense()


def walk_on(W: Matrix, delta: Real, exact: bool) -> Walk:
    weights = _weights(W)
    n = weights.shape[0]
    if not isinstance(delta, Real | int | np.number) or not 0 <= delta < np.inf:
        raise InputError(f"delta is {delta!r}.\nGive a finite number, 0 or more.")
    if exact and n > MOST_EXACT_NODES:
        raise InputError(f"Rationals serve up to {MOST_EXACT_NODES} nodes, not {n}.\nUse floating point.")
    weights, delta = (rational(as_dense(W)), rational(delta).item()) if exact else (weights, float(delta))
    with np.errstate(over="ignore"):
        columns = weights.sum(axis=0) + n * delta
    if columns.max() == np.inf:
        raise InputError("The weights overflow when added.\nDivide W and delta by one large number.")
    columns[columns == 0] += 1
    loops = weights.diagonal() / columns
    if is_sparse(weights):
        from scipy.sparse import diags_array

        edges = (weights - diags_array(weights.diagonal())).tocsr()
        edges.data /= columns[edges.indices]
    else:
        edges = weights / columns
        np.fill_diagonal(edges, 0)
    return Walk(edges, loops, delta / columns)


def _weights(W: Matrix) -> Matrix:
    if is_sparse(W):
        from scipy.sparse import csr_array

        weights = csr_array(W, dtype=float, copy=True)
        weights.sum_duplicates()
        real_array(weights.data, "W.data")
    else:
        weights = real_array(W, "W")
    if weights.ndim != 2 or weights.shape[0] != weights.shape[1] or not weights.shape[0]:
        raise InputError(f"W has shape {weights.shape}.\nGive a square matrix, with a row for each node.")
    if weights.min() < 0:
        i, j = (int(axis[0]) for axis in (weights < 0).nonzero())
        raise InputError(
            f"W[{i}, {j}] is {weights[i, j]:g}: with a negative weight the results are not probabilities.\n"
            "Give weights of 0 or more."
        )
    return weights
