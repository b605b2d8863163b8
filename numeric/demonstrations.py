"""Small computations that back the short answers of a sheet."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from derive.errors import InputError
from numeric.arrays import Array, rational, real_array, require_count
from numeric.clustering import KMeans, kmeans
from numeric.information import information_gain, mutual_information


@dataclass(frozen=True)
class Dependence:
    covariance: Fraction
    information: float  # in bits


@dataclass(frozen=True)
class TreeFit:
    accuracy: float
    depth: int
    leaves: int
    linear_accuracy: float  # of the best linear boundary


def cloud(n: int = 40, dimensions: int = 2, seed: int = 0) -> Array:
    """Gaussian points whose spread falls from one slanted axis to the next."""
    rng = np.random.default_rng(seed)
    rotation, _ = np.linalg.qr(1 + np.eye(dimensions))
    spreads = 2 * 0.45 ** np.arange(dimensions)
    return np.asarray(3 + rng.normal(size=(n, dimensions)) * spreads @ rotation.T)


def blobs(n: int = 150, k: int = 3, seed: int = 0) -> Array:
    """Points of the plane in k overlapping groups around a circle."""
    angles = 2 * np.pi * np.arange(n) / k
    centres = 0.6 * k * np.column_stack([np.cos(angles), np.sin(angles)])
    return np.asarray(centres + np.random.default_rng(seed).normal(size=(n, 2)))


def kmeans_restart(X: ArrayLike, k: int, seed: int = 0) -> tuple[KMeans, KMeans]:
    """K-means run to its fixed point, and then run again from there."""
    first = kmeans(X, k, seed=seed)
    return first, kmeans(X, k, start=first.centres)


def dependence(xs: ArrayLike, ys: ArrayLike) -> Dependence:
    """The covariance and the mutual information of X and Y, when the pairs (x, y) are equally likely."""
    x, y = real_array(xs, "xs"), real_array(ys, "ys")
    if x.shape != y.shape or x.ndim != 1 or not x.size:
        raise InputError("xs and ys must be lists of one length, with at least one pair.")
    rows, columns = (np.unique(values, return_inverse=True)[1] for values in (x, y))
    joint = np.zeros((rows.max() + 1, columns.max() + 1))
    np.add.at(joint, (rows, columns), 1)
    x, y = rational(xs), rational(ys)
    return Dependence((x * y).mean() - x.mean() * y.mean(), mutual_information(joint))


def tree_on_xor(bits: int = 2) -> TreeFit:
    """A tree grown by information gain on the parity of the bits, beside the best linear classifier."""
    require_count(bits, "bits", 4)
    X = np.array(list(product((0, 1), repeat=bits)))
    y = X.sum(axis=1) % 2
    leaves = _leaves(X, y)
    # Whole weights from −3 to 3 give every linear threshold function of up to four bits.
    scores = np.array(list(product(range(-3, 4), repeat=bits))) @ X.T
    linear = max(((scores > threshold) == y).mean(axis=1).max() for threshold in np.unique(scores))
    depths, right = zip(*leaves, strict=True)
    return TreeFit(sum(right) / len(y), max(depths), len(leaves), float(linear))


def _leaves(X: Array, y: Array, depth: int = 0) -> list[tuple[int, int]]:
    """Each leaf's depth, and the number of examples that its majority gets right."""
    tests = [column for column in X.T if column.min() < column.max()]
    if not tests or y.min() == y.max():
        return [(depth, int(np.bincount(y).max()))]
    best = max(tests, key=lambda test: information_gain(np.bincount(2 * test + y, minlength=4).reshape(2, 2)))
    return [leaf for side in (0, 1) for leaf in _leaves(X[best == side], y[best == side], depth + 1)]


def parameter_counts(k: int, d: int) -> tuple[int, int]:
    """The free parameters of a Gaussian mixture (weights, means, covariances) and of K-means (centres)."""
    require_count(k, "The number of components")
    require_count(d, "The dimension")
    return (k - 1) + k * d + k * d * (d + 1) // 2, k * d


def errors_by_degree(degrees: Sequence[int] = (1, 2, 3), seed: int = 0) -> tuple[float, ...]:
    """The mean squared training error of polynomials of these degrees, fitted to a noisy cubic."""
    x = np.linspace(-2, 2, 50)
    y = x**3 - x**2 - 2 * x + np.random.default_rng(seed).normal(scale=0.3, size=len(x))
    fits = (np.polynomial.Polynomial.fit(x, y, degree) for degree in degrees)
    return tuple(float(np.mean((fit(x) - y) ** 2)) for fit in fits)
