"""The fixed point Y_U = T̄_uu Y_U + T̄_ul Y_L of a walk that ends at its first clamped node."""

from dataclasses import replace
from functools import partial

import numpy as np

from derive.errors import InputError
from numeric.graphs import Walk, is_sparse
from numeric.rationals import Array

SMALL = 600  # nodes up to which elimination is the fastest method
MOST_DENSE = 4000  # nodes up to which a sparse graph may be made dense
ACCURACY = 1e-8
KRYLOV_STEPS = 1500


def fixed_point(walk: Walk, Y: Array, free: Array) -> Array:
    """The free rows of Y*. Every free node must have a path to a clamped one."""
    walk = replace(walk, loops=0 * walk.loops)  # staying put changes how long a walk takes, not where it ends
    clamped = np.where(free[:, None], 0, Y)
    if len(Y) > SMALL and (solution := _by_krylov(walk, clamped, free)) is not None:
        return solution
    if is_sparse(walk.edges) and len(Y) > SMALL:
        if (solution := _by_sparse_factors(walk, clamped, free)) is not None:
            return solution
        if len(Y) > MOST_DENSE:
            raise InputError(
                "Part of the graph is tied to the labels so weakly that rounding would decide its classes.\n"
                "Give a larger delta, label a node there, or pass W as a dense array."
            )
    T = walk.dense()[free]
    return _eliminate(T[:, free], T @ clamped)


def _eliminate(inner: Array, exits: Array) -> Array:
    """How likely each exit is from each node, given the rates between nodes and to the exits.

    Half of the nodes are solved first, with the other half as further exits. Nothing is subtracted, so
    even the weakest link keeps its full relative precision, and rationals stay exact.
    """
    half, rest = len(inner) // 2, (len(inner) + 1) // 2
    if not half:
        return np.asarray(exits / exits.sum())
    first = _eliminate(inner[:half, :half], np.hstack([inner[:half, half:], exits[:half]]))
    through = inner[half:, :half] @ first
    second = _eliminate(inner[half:, half:] + through[:, :rest], exits[half:] + through[:, rest:])
    return np.vstack([first[:, rest:] + first[:, :rest] @ second, second])


def _by_krylov(walk: Walk, clamped: Array, free: Array) -> Array | None:
    """An iterative solver's answer, if its error is certainly within ACCURACY.

    (I − T̄_uu)⁻¹ has no negative entry, so if (I − T̄_uu)h ≥ m > 0, a residual r means an error of at most
    max|r| · max h / m. The walk's expected length, roughly solved for, is such an h.
    """
    from scipy.sparse.linalg import LinearOperator, bicgstab, gmres

    mask, classes = free.astype(float), clamped.shape[1]
    system = LinearOperator((len(free),) * 2, lambda y: (y - walk.step(y)) * mask, dtype=float)
    # GMRES needs the fewest products, which is what counts when the graph is dense.
    solver = partial(gmres, restart=len(free) // 20, maxiter=1)
    if is_sparse(walk.edges):
        solver = partial(bicgstab, maxiter=KRYLOV_STEPS)

    def solve(target: Array, residual: float) -> Array | None:
        # In the 2-norm, which the solver watches, a residual is usually far larger than its largest entry.
        solution = None
        for tolerance in (residual * len(free) ** 0.25, residual):
            with np.errstate(all="ignore"):
                solution, _ = solver(system, target, solution, rtol=0, atol=tolerance)
                if abs(system @ solution - target).max() <= residual:
                    return np.asarray(solution)
        return None

    if (length := solve(mask, 0.5)) is None or (residual := ACCURACY / (2 * classes * length.max())) < 1e-15:
        return None
    Y = np.ones_like(clamped)
    for c in range(classes - 1):
        if (column := solve(walk.step(clamped[:, c]) * mask, residual)) is None:
            return None
        Y[:, c] = column
        Y[:, -1] -= column
    return np.asarray(Y[free].clip(0, 1))


def _by_sparse_factors(walk: Walk, clamped: Array, free: Array) -> Array | None:
    """Sparse LU, with δ by the Sherman–Morrison formula. None if the rows fail to sum to 1."""
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import splu

    system = (diags_array(walk.row_sums) - walk.edges).tocsr()[free][:, free]
    try:
        factors = splu(system.tocsc(), permc_spec="MMD_AT_PLUS_A", options={"SymmetricMode": True})
    except RuntimeError:  # singular in floating point
        return None
    plain = factors.solve((walk.edges @ clamped + walk.jump @ clamped)[free])
    spread, jump = factors.solve(np.ones(len(plain))), walk.jump[free]
    solution = plain + np.outer(spread, jump @ plain) / (1 - jump @ spread)
    sums = solution.sum(axis=1, keepdims=True)
    return np.asarray((solution / sums).clip(0, 1)) if abs(sums - 1).max() < 1e-6 else None
