"""Entropy, information gain and mutual information, in bits, from counts or probabilities."""

import numpy as np
from numpy.typing import ArrayLike

from derive.errors import InputError
from numeric.arrays import Array, real_array


def entropy(counts: ArrayLike) -> float:
    """H = −Σ p log₂ p, with 0 log 0 = 0. For a table of counts, the joint entropy."""
    p = _distribution(counts)
    return abs(float(p[p > 0] @ np.log2(p[p > 0])))


def mutual_information(joint: ArrayLike) -> float:
    """I(X; Y) = Σ p(x, y) log₂ [p(y | x) / p(y)], from a table of x in rows and y in columns."""
    p = _distribution(joint)
    if p.ndim != 2:
        raise InputError(f"The counts have shape {p.shape}.\nGive a table, such as [[5, 15], [38, 15]].")
    x, y = np.nonzero(p)
    surprise = np.log2(p[x, y] / p.sum(axis=1)[x]) - np.log2(p.sum(axis=0)[y])
    return max(0.0, float(p[x, y] @ surprise))


def information_gain(branches: ArrayLike) -> float:
    """H(label) − H(label | branch), from each branch's count of each label: their mutual information."""
    return mutual_information(branches)


def _distribution(counts: ArrayLike) -> Array:
    table = real_array(counts, "counts")
    if not table.any() or table.min() < 0:
        raise InputError("Counts must be 0 or more, and at least one must be positive.")
    table = table / table.max()
    return np.asarray(table / table.sum())
