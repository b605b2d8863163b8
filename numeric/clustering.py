"""PCA by NumPy's singular value decomposition, and K-means by SciPy."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from derive.errors import InputError
from numeric.arrays import Array, points, require_count


@dataclass(frozen=True, eq=False)
class PCA:
    mean: Array
    axes: Array  # U: orthonormal columns, each with its largest entry positive
    variances: Array  # along each axis, dividing by N

    def project(self, X: ArrayLike) -> Array:
        """z = Uᵀ(x − μ), for each row."""
        return np.asarray((points(X) - self.mean) @ self.axes)

    def reconstruct(self, X: ArrayLike) -> Array:
        """x̃ = Uz + μ, for each row."""
        return np.asarray(self.project(X) @ self.axes.T + self.mean)


@dataclass(frozen=True, eq=False)
class KMeans:
    centres: Array
    assignments: Array
    costs: tuple[float, ...]  # Σᵢ ‖xᵢ − its centre‖² after each iteration

    @property
    def cost(self) -> float:
        return self.costs[-1]

    @property
    def iterations(self) -> int:
        """Each assigns the points and moves the centres. After the last, no point would change."""
        return len(self.costs)


def pca(X: ArrayLike, components: int) -> PCA:
    """The directions of greatest variance."""
    X = points(X)
    require_count(components, "components", min(X.shape))
    mean = X.mean(axis=0)
    _, lengths, rows = np.linalg.svd(np.linalg.qr(X - mean, mode="r"), full_matrices=False)
    axes = rows[:components].T
    signs = np.sign(axes[abs(axes).argmax(axis=0), range(components)])
    return PCA(mean, axes * signs, lengths[:components] ** 2 / len(X))


def kmeans(X: ArrayLike, k: int, start: ArrayLike | None = None, seed: int = 0) -> KMeans:
    """Lloyd's iteration, from `start` or from k-means++, until no point changes its centre."""
    from scipy.cluster.vq import kmeans2

    X = points(X)
    require_count(k, "k", len(X))
    origin = X.mean(axis=0)  # distances are expanded as |x|² − 2x·c + |c|², which cancels far from 0
    X = X - origin
    if start is None:
        if len(np.unique(X[: 10 * k], axis=0)) < k and (distinct := len(np.unique(X, axis=0))) < k:
            raise InputError(f"k is {k}, but X has {distinct} distinct points.\nAsk for fewer clusters.")
        centres, assignments = kmeans2(X, k, iter=1, minit="++", seed=seed)
    elif points(start).shape == (k, X.shape[1]):
        centres, assignments = kmeans2(X, points(start) - origin, iter=1, minit="matrix")
    else:
        raise InputError(f"start has shape {np.shape(start)}.\nGive {k} centres of {X.shape[1]} coordinates.")
    costs: list[float] = []
    while True:
        costs.append(float(np.square(X - centres[assignments]).sum()))
        moved, nearest = kmeans2(X, centres, iter=1, minit="matrix", check_finite=False)
        if np.array_equal(nearest, assignments) or costs[-1] in costs[:-1]:  # rounding can make a cycle
            return KMeans(centres + origin, assignments, tuple(costs))
        centres, assignments = moved, nearest
