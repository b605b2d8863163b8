"""Label propagation on a weighted graph: the iteration, and its limit found directly."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Literal
from warnings import warn

import numpy as np
from numpy.typing import ArrayLike

from derive.errors import InputError
from numeric.absorption import fixed_point
from numeric.arrays import Array, Real, rational, real_array, require_count
from numeric.graphs import Matrix, Walk, adjacency, transition_matrix, walk_on

__all__ = ["Convergence", "Propagation", "adjacency", "convergence", "propagate_labels", "transition_matrix"]

TIE = 1e-9  # floating-point probabilities that are this close are tied
MOST_ENTRIES = 10**8  # nodes × classes


@dataclass(frozen=True, eq=False)
class Propagation:
    probabilities: Array  # nodes × classes; NaN for an unreachable node
    classes: Array  # from 1; 0 for a node that is unreachable, or tied between classes
    unreachable: tuple[int, ...]  # the rows that no label reaches
    changes: tuple[float, ...]  # ‖Yᵗ − Yᵗ⁻¹‖_F for t = 1, 2, ...
    converged: bool
    warnings: tuple[str, ...]

    @property
    def iterations(self) -> int:
        return len(self.changes)


@dataclass(frozen=True)
class Convergence:
    gamma: float  # the largest row sum of T̄_uu
    distances: tuple[float, ...]  # max |Yᵗ − Y*| for t = 0, 1, ...
    bounds: tuple[float, ...]  # γᵗ max |Y⁰ − Y*|


def propagate_labels(
    W: Matrix,
    labels: ArrayLike,
    delta: Real = 0.0,
    *,
    method: Literal["direct", "iterative"] = "direct",
    tolerance: float = 1e-8,
    max_iterations: int = 100_000,
    exact: bool = False,
) -> Propagation:
    """Spread labels 1..C to the nodes labelled 0, over the dense or sparse weights W + δ.

    An iteration multiplies Y by the column-normalised weights, scales each row to sum to 1, and resets the
    labelled rows. `iterative` repeats it until ‖Yᵗ − Yᵗ⁻¹‖_F < `tolerance`; `direct` solves for the limit.
    With `exact`, the probabilities are Fractions.
    """
    if method not in ("direct", "iterative"):
        raise InputError(f"method is {method!r}.\nChoose 'direct' or 'iterative'.")
    walk = walk_on(W, delta, exact)
    Y, free, reached = _start(walk, labels)
    changes: list[float] = []
    if method == "direct":
        Y = _limit(walk, Y, free)
    else:
        Y, changes = _iterate(walk, Y, free, tolerance, max_iterations)
    leaders = Y.max(axis=1, keepdims=True) - (0 if exact else TIE) <= Y
    classes = np.where(reached & (leaders.sum(axis=1) == 1), leaders.argmax(axis=1) + 1, 0)
    Y[~reached] = np.nan
    unreachable = tuple(np.flatnonzero(~reached).tolist())
    converged = not changes or changes[-1] < tolerance
    warnings = tuple(_warnings(unreachable, converged))
    for warning in warnings:
        warn(warning, RuntimeWarning, stacklevel=2)
    return Propagation(Y, classes, unreachable, tuple(changes), converged, warnings)


def convergence(W: Matrix, labels: ArrayLike, delta: Real = 0.0, tolerance: float = 1e-8) -> Convergence:
    """How far each iterate is from the limit, beside the bound that the row sums of T̄_uu give."""
    walk = walk_on(W, delta, exact=False)
    start, free, _ = _start(walk, labels)
    limit = _limit(walk, start, free)
    _, changes = _iterate(walk, start, free, tolerance, 100_000)
    distances = [float(abs(Y - limit).max()) for Y in islice(_iterates(walk, start, free), len(changes) + 1)]
    gamma = min(1.0, float(walk.step(free * 1.0)[free].max(initial=0)))
    return Convergence(gamma, tuple(distances), tuple(distances[0] * gamma**t for t in range(len(distances))))


def _start(walk: Walk, labels: ArrayLike) -> tuple[Array, Array, Array]:
    """Y⁰, the nodes whose rows can change, and the nodes that some label reaches."""
    given, n = real_array(labels, "labels"), len(walk.jump)
    if given.shape != (n,):
        raise InputError(f"W has {n} nodes, but labels has shape {given.shape}.\nGive one label a node.")
    if (others := np.flatnonzero((given < 0) | (given % 1 != 0) | (given > MOST_ENTRIES / n))).size:
        raise InputError(
            f"labels[{others[0]}] is {given[others[0]]:g}.\n"
            "Use 0 for an unlabelled node, and 1, 2, ... for the classes."
        )
    labelled = given > 0
    if not labelled.any():
        raise InputError("No node is labelled, so there is nothing to propagate.\nLabel at least one.")
    Y = np.where(labelled[:, None], given[:, None] == np.arange(1, given.max() + 1), 1.0)
    Y = rational(Y) if walk.jump.dtype == object else Y
    reached = walk.reaches(labelled)
    return Y / Y.sum(axis=1, keepdims=True), reached & ~labelled, reached


def _limit(walk: Walk, start: Array, free: Array) -> Array:
    Y = start.copy()
    if free.any():
        Y[free] = fixed_point(walk, start, free)
    return Y


def _iterates(walk: Walk, start: Array, free: Array) -> Iterator[Array]:
    """Y⁰, Y¹, ... Rows keep summing to 1, so multiplying by T and rescaling is multiplying by T̄."""
    Y, clamped = start, np.flatnonzero(~free)
    while True:
        yield Y
        Y = walk.step(Y)
        Y[clamped] = start[clamped]


def _iterate(walk: Walk, start: Array, free: Array, tolerance: float, most: int) -> tuple[Array, list[float]]:
    require_count(most, "max_iterations")
    changes = []
    for before, Y in islice(pairwise(_iterates(walk, start, free)), most):
        change = (Y - before).ravel()
        changes.append(math.sqrt(change @ change))
        if changes[-1] < tolerance:
            break
    return Y, changes


def _warnings(unreachable: tuple[int, ...], converged: bool) -> Iterator[str]:
    if unreachable:
        rows = ", ".join(map(str, unreachable[:10])) + ", ..." * (len(unreachable) > 10)
        yield (
            f"Unreachable from every label, and so without a class: row {rows} of W, counting from 0. "
            "Label one of these nodes, or give a delta above 0."
        )
    if not converged:
        yield "The iteration has not converged. Raise max_iterations, or use method='direct'."
