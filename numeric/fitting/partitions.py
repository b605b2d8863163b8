"""Quick partitions of weighted points, for starts. `chances` are the points' weights, and sum to 1."""

import numpy as np
from numpy.random import Generator

from numeric.arrays import Array

LLOYD_STEPS = 10


def standardised(points: Array, chances: Array) -> Array:
    points = points - points[0]
    points /= np.where(points.any(axis=0), abs(points).max(axis=0), 1)  # so that no square overflows
    points -= chances @ points
    deviation = np.sqrt(chances @ points**2)
    return np.asarray(points / np.where(deviation > 0, deviation, 1))


def ranked(points: Array, chances: Array) -> Array:
    """Each value as the share of its column below it, which heavy tails do not distort."""
    ranks = np.empty(points.shape)
    for n, column in enumerate(points.T):
        _, place = np.unique(column, return_inverse=True)
        shares = np.bincount(place, chances)
        ranks[:, n] = (shares.cumsum() - shares / 2)[place]
    return ranks


def k_means(points: Array, chances: Array, count: int, rng: Generator, steps: int, labels: Array) -> Array:
    """Greedy k-means++ seeds and some of Lloyd's steps. Labelled points seed their class."""
    norms = np.vecdot(points, points)

    def distances(centres: Array) -> Array:
        return np.asarray(
            np.maximum(np.vecdot(centres, centres)[:, None] - 2 * centres @ points.T + norms, 0)
        )

    def nearest_to(centres: Array) -> Array:
        return np.where(labels > 0, labels - 1, distances(centres).argmin(axis=0))

    centres, nearest = np.empty((count, points.shape[1])), np.full(len(points), 4 * norms.max() + 1)
    for k in sorted(rng.permutation(count), key=lambda k: k + 1 not in labels):
        if k + 1 in labels:
            trials = points[labels == k + 1].mean(axis=0, keepdims=True)
        else:
            odds = chances * nearest if chances @ nearest > 0 else chances
            trials = points[rng.choice(len(points), 3 if steps else 1, p=odds / odds.sum())]
        reach = np.minimum(distances(trials), nearest)
        best = (reach @ chances).argmin()
        centres[k], nearest = trials[best], reach[best]
    classes = nearest_to(centres)
    for _ in range(steps):
        members = (classes == np.arange(count)[:, None]) * chances
        sizes = members.sum(axis=1, keepdims=True)
        np.divide(members @ points, sizes, out=centres, where=sizes > 0)
        classes, before = nearest_to(centres), classes
        if np.array_equal(classes, before):
            break
    return classes


def by_halving(points: Array, chances: Array, count: int, rng: Generator) -> Array:
    """Keep splitting the class that gains most, each in its own units, to find clusters within clusters."""

    def split(rows: Array) -> tuple[float, Array]:
        """The gain in a Gaussian log-likelihood, and the rows that leave."""
        total = chances[rows].sum()
        if len(rows) < 2 or not total:
            return -np.inf, rows[:0]
        shares = chances[rows] / total
        local = standardised(points[rows], shares)
        leaving = k_means(local, shares, 2, rng, LLOYD_STEPS, np.zeros(len(rows), int)) == 1
        part = shares @ leaving
        if not 0 < part < 1:
            return -np.inf, rows[:0]
        explained = ((shares * leaving) @ local) ** 2 / (part * (1 - part))
        narrowing = -np.log(np.maximum(1 - explained, 1 / len(rows) ** 2)).sum() / 2
        return total * (narrowing + part * np.log(part) + (1 - part) * np.log(1 - part)), rows[leaving]

    classes = np.zeros(len(points), int)
    splits = {0: split(np.arange(len(points)))}
    for new in range(1, count):
        old = max(splits, key=lambda k: splits[k][0])
        classes[splits[old][1]] = new
        splits |= {k: split(np.flatnonzero(classes == k)) for k in (old, new)}
    return classes
