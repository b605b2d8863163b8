"""The theorems of the bundled sheets, tried on random inputs against the algorithms that they describe.

Each theorem's side is computed here from its statement, naively, so that the two can disagree.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np
from numpy.linalg import matrix_power
from numpy.typing import ArrayLike

from numeric.arrays import Array
from numeric.boosting import adaboost, rounds_needed
from numeric.checks import Check, within
from numeric.clustering import pca
from numeric.demonstrations import blobs, kmeans_restart
from numeric.information import entropy, information_gain
from numeric.propagation import convergence, propagate_labels

Gaps = Iterator[tuple[str, ArrayLike]]
TRIALS = 8


def check_boosting(seed: int = 0) -> tuple[Check, ...]:
    return _trials(_boosting, seed, "data sets")


def check_propagation(seed: int = 0) -> tuple[Check, ...]:
    return _trials(_propagation, seed, "graphs")


def check_pca(seed: int = 0) -> tuple[Check, ...]:
    return _trials(_pca, seed, "data sets")


def check_kmeans(seed: int = 0) -> tuple[Check, ...]:
    return _trials(_kmeans, seed, "data sets")


def check_information(seed: int = 0) -> tuple[Check, ...]:
    return _trials(_information, seed, "tables")


def _trials(trial: Callable[[np.random.Generator], Gaps], seed: int, inputs: str) -> tuple[Check, ...]:
    rng = np.random.default_rng(seed)
    gaps = defaultdict(list)
    for _ in range(TRIALS):
        for name, gap in trial(rng):
            gaps[name].append(gap)
    return tuple(within(name, found, f"{len(found)} random {inputs}") for name, found in gaps.items())


def _boosting(rng: np.random.Generator) -> Gaps:
    n = int(rng.integers(8, 16))
    X = rng.normal(size=(n, 2))
    X[:3] = [[-1], [0], [1]]  # so that no one stump is enough
    y = np.where(abs(X[:, 0]) < 0.5, 1, -1)
    run = adaboost(X, y, rounds=60)
    alphas, errors, t = run.alphas, run.errors, np.arange(1, len(run.rounds) + 1)
    agreement = np.array([stump(X) * y for stump in run.stumps])
    margins = np.cumsum(alphas[:, None] * agreement, axis=0)
    missed = (margins <= 0).mean(axis=1)

    def normalisers(alphas: Array) -> Array:
        return np.asarray((run.weights[:-1] * np.exp(-alphas[:, None] * agreement)).sum(axis=1))

    Z, gamma = normalisers(alphas), 0.5 - errors.max()
    others = [normalisers(alphas + shift) for shift in (-0.5, -1e-3, 1e-3, 0.5)]
    simple, sharp = rounds_needed(n, gamma)
    bound = (1 - 4 * gamma**2) ** (t / 2)
    yield r"No other $\alpha_t$ gives a smaller $Z_t$", Z - others
    yield r"$Z_t = 2\sqrt{\varepsilon_t(1 - \varepsilon_t)}$", abs(Z - 2 * np.sqrt(errors * (1 - errors)))
    yield r"The exponential loss is $\prod_t Z_t$", abs(np.exp(-margins).mean(axis=1) - Z.cumprod())
    yield r"The training error is at most $\prod_t Z_t$", missed - Z.cumprod()
    yield (
        r"$\prod_t Z_t$ is within both bounds",
        [Z.cumprod() - bound, bound - np.exp(-2 * gamma**2 * t)],
    )
    yield "The sharper bound on $T$ is the smaller", sharp - simple
    if sharp < t[-1]:
        yield "No mistake is left after the bound on $T$", missed[t > sharp]


def _propagation(rng: np.random.Generator) -> Gaps:
    l, u, classes, delta = int(rng.integers(3, 5)), int(rng.integers(5, 9)), 3, rng.uniform(0.01, 0.3)
    W = rng.random((l + u, l + u)) * (rng.random((l + u, l + u)) < 0.4)
    labels = np.append(np.arange(l) % classes + 1, np.zeros(u, int))
    T = (W + delta) / (W + delta).sum(axis=0)
    rows = T / T.sum(axis=1, keepdims=True)
    inner, outer, known = rows[l:, l:], rows[l:, :l], np.eye(classes)[labels[:l] - 1]
    start = np.full((u, classes), 1 / classes)

    def as_stated(Y: Array) -> Iterator[Array]:
        while True:
            yield Y
            product = T @ np.vstack([known, Y])
            Y = (product / product.sum(axis=1, keepdims=True))[l:]

    run = propagate_labels(W, labels, delta, method="iterative", tolerance=1e-3)
    t, Y, limit = run.iterations, run.probabilities[l:], propagate_labels(W, labels, delta).probabilities[l:]
    before, after = islice(as_stated(start), t - 1, t + 1)
    power, series = matrix_power(inner, t), sum(matrix_power(inner, i) for i in range(t))
    record, identity = convergence(W, labels, delta, tolerance=1e-3), np.eye(u)
    far = math.ceil(math.log(1e-12) / math.log(record.gamma))
    elsewhere = next(islice(as_stated(rng.dirichlet(np.ones(classes), u)), far, None))
    yield r"Multiplying and rescaling is $\bar{T} Y$", abs(after - Y)
    yield "The update in blocks", abs(inner @ before + outer @ known - Y)
    yield "The closed form of $Y_U^t$", abs(power @ start + series @ outer @ known - Y)
    yield r"Rows of $(\bar{T}_{uu})^n$ sum to at most $\gamma^n$", power.sum(axis=1) - record.gamma**t
    yield "The distance to the limit is within its bound", np.subtract(record.distances, record.bounds)
    yield "The partial sums telescope", abs(series @ (identity - inner) - (identity - power))
    yield "The limit is given by the inverse", abs(np.linalg.inv(identity - inner) @ outer @ known - limit)
    yield "A random start reaches the same limit", abs(elsewhere - limit)


def _pca(rng: np.random.Generator) -> Gaps:
    d = int(rng.integers(3, 9))
    X = rng.normal(size=(30, d)) @ rng.normal(size=(d, d)) + rng.normal(size=d)
    fit = pca(X, int(rng.integers(1, d)))
    U, rebuilt = fit.axes, fit.reconstruct(X)
    yield "The axes are orthonormal", abs(U.T @ U - np.eye(U.shape[1]))
    yield "The axes are eigenvectors of the covariance", abs(np.cov(X.T, bias=True) @ U - U * fit.variances)
    yield (
        "The error is orthogonal to the projection",
        abs(((rebuilt - X) * (rebuilt - fit.mean)).sum(1)),
    )


def _kmeans(rng: np.random.Generator) -> Gaps:
    k = int(rng.integers(2, 6))
    first, again = kmeans_restart(blobs(60, k, int(rng.integers(2**31))), k)
    yield "The cost never rises", np.diff(first.costs)
    yield "From a fixed point, one iteration is enough", again.iterations - 1
    yield "From a fixed point, no centre moves", abs(again.centres - first.centres)


def _information(rng: np.random.Generator) -> Gaps:
    table = rng.integers(1, 30, size=rng.integers(2, 5, size=2))
    prior, gain = entropy(table.sum(axis=0)), information_gain(table)
    left = sum(branch.sum() * entropy(branch) for branch in table) / table.sum()
    yield "The gain is the expected fall in entropy", abs(prior - left - gain)
    yield "Independent variables share no information", information_gain(np.outer(table[:, 0], table[0]))
