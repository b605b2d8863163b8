"""The fixed point Y_U = T̄_uu Y_U + T̄_ul Y_L of a walk that ends at its first clamped node."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from derive.errors import InputError
from numeric.arrays import Array, is_sparse
from numeric.graphs import Walk

Operator = Callable[[Array], Array]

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
    mask, classes = free.astype(float), clamped.shape[1]

    def system(y: Array) -> Array:
        return np.asarray((y - walk.step(y)) * mask)

    solver = partial(_bicgstab, system) if is_sparse(walk.edges) else _SharedResiduals(system, len(free))

    def solve(target: Array, residual: float) -> Array | None:
        with np.errstate(all="ignore"):
            solution = solver(target, residual)
            return solution if abs(system(solution) - target).max() <= residual else None

    if (length := solve(mask, 0.5)) is None or (residual := ACCURACY / (2 * classes * length.max())) < 1e-15:
        return None
    Y = np.ones_like(clamped)
    for c in range(classes - 1):
        if (column := solve(walk.step(clamped[:, c]) * mask, residual)) is None:
            return None
        Y[:, c] = column
        Y[:, -1] -= column
    return np.asarray(Y[free].clip(0, 1))


def _bicgstab(system: Operator, target: Array, residual: float) -> Array:
    """SciPy watches the residual's 2-norm, which is usually far above its largest entry. So aim high."""
    from scipy.sparse.linalg import LinearOperator, bicgstab

    operator, solution = LinearOperator((len(target),) * 2, system, dtype=float), np.zeros_like(target)
    for tolerance in (residual * len(target) ** 0.25, residual):
        solution, failed = bicgstab(operator, target, solution, rtol=0, atol=tolerance, maxiter=KRYLOV_STEPS)
        if failed > 0 or abs(system(solution) - target).max() <= residual:
            break
    return solution


class _SharedResiduals:
    """The generalised conjugate residual method, with one search space for all targets.

    On a dense graph only the number of products counts, and later targets reuse those of earlier ones.
    """

    def __init__(self, system: Operator, n: int) -> None:
        self.system, self.size = system, 0
        self.directions, self.images = np.empty((2, n // 8, n))  # with more, elimination would be faster

    def __call__(self, target: Array, residual: float) -> Array:
        shares = self.images[: self.size] @ target
        solution, left = shares @ self.directions[: self.size], target - shares @ self.images[: self.size]
        while abs(left).max() > 0.9 * residual and self.size < len(self.images):
            direction, image = left, self.system(left)
            for _ in range(2):  # once leaves rounding errors
                shares = self.images[: self.size] @ image
                direction = direction - shares @ self.directions[: self.size]
                image = image - shares @ self.images[: self.size]
            length = np.linalg.norm(image)
            self.directions[self.size], self.images[self.size] = direction / length, image / length
            step = image @ left / length**2
            solution, left, self.size = solution + step * direction, left - step * image, self.size + 1
        return np.asarray(solution)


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
