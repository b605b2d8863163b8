"""Where to draw the nodes of a graph."""

import numpy as np

from derive.errors import InputError
from numeric.arrays import Array
from numeric.clustering import pca
from numeric.graphs import Matrix, as_dense

MOST_NODES = 500


def edges_of(W: Matrix) -> Array:
    """Each pair of joined nodes, once."""
    return np.argwhere(np.triu(_joined(W), 1))


def layout(W: Matrix) -> Array:
    """Points of the plane whose distances follow those in the graph, with the longest extent across.

    It lowers the stress Σ (‖pᵢ − pⱼ‖ − dᵢⱼ)² / dᵢⱼ² by majorisation, starting from classical scaling.
    """
    distances = _distances(_joined(W))
    n = len(distances)
    if n < 3:
        return np.column_stack([np.arange(n), np.zeros(n)])
    centring = np.eye(n) - 1 / n
    where = pca(centring @ distances**2, 2).project(centring @ distances**2)
    where = where / (abs(where).max() or 1) + np.random.default_rng(0).normal(scale=0.05, size=(n, 2))
    weights = (1 - np.eye(n)) / (distances + np.eye(n)) ** 2
    solver = np.linalg.inv(_laplacian(weights) + 1 / n)
    for _ in range(max(30, min(300, 6000 // n))):
        apart = np.hypot(*(where.T[:, None] - where.T[:, :, None])).clip(1e-9)
        where = solver @ (_laplacian(weights * distances / apart) @ where)
    where = pca(where, 2).project(where)
    return np.asarray(where * np.where(where[0] > 0, -1, 1))


def _joined(W: Matrix) -> Array:
    if (n := np.shape(W)[0]) > MOST_NODES:
        raise InputError(f"A graph of {n} nodes is too large to draw; the limit is {MOST_NODES}.")
    joined = as_dense(W) != 0
    return np.asarray(joined | joined.T)


def _distances(joined: Array) -> Array:
    """Steps between nodes, by Floyd and Warshall. Separate parts are one step further than any others."""
    distances = np.where(joined, 1, np.inf)
    np.fill_diagonal(distances, 0)
    for via in range(len(distances)):
        np.minimum(distances, distances[:, via, None] + distances[via], out=distances)
    return np.asarray(np.minimum(distances, distances[distances < np.inf].max() + 1))


def _laplacian(weights: Array) -> Array:
    return np.asarray(np.diag(weights.sum(axis=1)) - weights)
