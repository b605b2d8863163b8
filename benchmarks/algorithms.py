"""Boosting and label propagation beside scikit-learn, and reading a table beside pandas."""

import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.ensemble import AdaBoostClassifier
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import kneighbors_graph
from sklearn.semi_supervised import LabelPropagation

from benchmarks.measure import Row, once, seconds
from numeric.arrays import Array
from numeric.boosting import adaboost
from numeric.propagation import propagate_labels


def boosting(n: int, d: int, rounds: int, target: float) -> Row:
    """scikit-learn picks stumps by Gini impurity, so the two are compared by their training error."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, d))
    y = np.where(X @ rng.normal(size=d) + X[:, 0] ** 2 + rng.normal(size=n) > 1, 1, -1)
    theirs, peer = once(lambda: AdaBoostClassifier(n_estimators=rounds).fit(X, y))
    ours = seconds(lambda: adaboost(X, y, rounds))
    error = adaboost(X, y, rounds).rounds[-1].training_error
    note = f"training error {error:.3f} against {1 - peer.score(X, y):.3f}"
    return Row(f"AdaBoost, {rounds} stumps ({n:,}, {d})", ours, "scikit-learn", theirs, target, note)


def propagation(workload: str, n: int, graph: Callable[[Array], Any], target: float, **rule: float) -> Row:
    """Both get a finished graph. scikit-learn normalises rows only, so its graph has the columns done.

    By its default rule it stops short of the limit. Given a `rule` that lets it converge, the two are equal.
    """
    rng = np.random.default_rng(0)
    classes = np.arange(n) % 3
    X = rng.normal(size=(n, 5)) + 2 * np.eye(5)[classes]
    labels = np.where(rng.random(n) < 0.01, classes + 1, 0)
    W = graph(X)
    T = W * (1 / np.maximum(W.sum(axis=0), 1e-300))
    with warnings.catch_warnings(action="ignore"):
        theirs, peer = once(lambda: LabelPropagation(kernel=lambda *_: T, **rule).fit(X, labels - 1))
        ours = seconds(lambda: propagate_labels(W, labels))
        gap = np.nanmax(abs(propagate_labels(W, labels).probabilities - peer.label_distributions_))
    note = f"probabilities within {gap:.0e}; the peer stops after {peer.n_iter_} iterations"
    return Row(f"Label propagation, {workload}, {n:,} nodes", ours, "scikit-learn", theirs, target, note)


def neighbours(X: Array) -> Any:
    return csr_array(kneighbors_graph(X, 7, include_self=True))


def table(n: int) -> Row:
    def python(code: str) -> float:
        return seconds(lambda: subprocess.run([sys.executable, "-c", code, path], check=True))

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.csv")
        X = np.random.default_rng(0).normal(size=(n, 3))
        np.savetxt(path, X, fmt="%.6f", delimiter=",", header="a,b,c", comments="")
        ours = python("import sys, numeric.tables as t; t.read_table(sys.argv[1]).numbers('abc')")
        theirs = python("import sys, pandas; pandas.read_csv(sys.argv[1]).to_numpy()")
    return Row(
        f"Reading a CSV file ({n:,}, 3)", ours, "pandas", theirs, note="a new process, imports included"
    )


def run() -> Iterable[Row]:
    yield boosting(200, 2, 50, target=2)
    yield boosting(100_000, 20, 100, target=20)
    yield propagation("dense", 300, lambda X: rbf_kernel(X, gamma=1), target=2, tol=1e-8, max_iter=100_000)
    yield propagation("dense", 5000, lambda X: rbf_kernel(X, gamma=1), target=20)
    yield propagation("7 neighbours", 100_000, neighbours, target=5)
    yield table(1000)
    yield table(1_000_000)
