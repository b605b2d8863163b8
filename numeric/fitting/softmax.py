"""The one compiled kernel, shared by all models. NumPy's exp works on one number at a time; this does not.

Importing numba takes longer than a small fit, so only large fits import this module.
"""

from math import factorial, log

import numpy as np
from numba import njit

from numeric.arrays import Array

_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # n · _LN2_HIGH is exact
_ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest whole number in the lowest bits
_TAYLOR = tuple(1 / factorial(n) for n in range(14))
_UNDERFLOW = -709.0  # here the exponent of 2ⁿ has all bits clear, which is the number 0
_STRIP = 256  # columns that stay in the first-level cache
_RUN = 32  # totals that are multiplied before one log is taken


@njit(inline="always", fastmath={"contract"})  # type: ignore[untyped-decorator]
def _cubic(r: float, n: int) -> float:
    """Four terms of the series, from the nth. Such groups are independent, so the processor overlaps them."""
    return (_TAYLOR[n] + _TAYLOR[n + 1] * r) + r * r * (_TAYLOR[n + 2] + _TAYLOR[n + 3] * r)


@njit(inline="always", fastmath={"contract"})  # type: ignore[untyped-decorator]
def _exp(x: float) -> float:
    """eˣ for x ≤ 0, to the last bit or two, as 2ⁿ eʳ with |r| ≤ ½ log 2."""
    x = _UNDERFLOW if x < _UNDERFLOW else x
    shifted = x * (1 / log(2)) + _ROUNDER
    n = shifted - _ROUNDER
    r = x - n * _LN2_HIGH - n * _LN2_LOW
    square = r * r
    tail = _cubic(r, 2) + square * square * (_cubic(r, 6) + square * square * _cubic(r, 10))
    scale = np.int64((np.float64(shifted).view(np.int64) + 1023) << 52).view(np.float64)
    return float((1 + (r + square * tail)) * scale)


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})  # type: ignore[untyped-decorator]
def softmax_total(logits: Array, counts: Array) -> float:
    """Turn each column of logs into probabilities, in place. Returns Σ counts · log(column total).

    With no counts, each column counts once.
    """
    components, columns = logits.shape
    top, total, result = np.empty(_STRIP), np.empty(_STRIP), 0.0
    for start in range(0, columns, _STRIP):
        width = min(_STRIP, columns - start)
        top[:], total[:] = -np.inf, 0.0
        for k in range(components):
            row = logits[k, start : start + width]
            for i in range(width):
                top[i] = max(top[i], row[i])
        for k in range(components):
            row = logits[k, start : start + width]
            for i in range(width):
                row[i] = _exp(row[i] - top[i])
                total[i] += row[i]
        result += _log_total(top[:width], total[:width], counts[start : start + width])
        for i in range(width):
            total[i] = 1 / total[i]
        for k in range(components):
            row = logits[k, start : start + width]
            for i in range(width):
                row[i] *= total[i]
    return result


@njit(fastmath={"reassoc"})  # type: ignore[untyped-decorator]
def _log_total(top: Array, total: Array, counts: Array) -> float:
    result = 0.0
    for i in range(len(counts)):
        result += counts[i] * (top[i] + log(total[i]))
    for start in range(len(counts), len(top), _RUN):
        tops, totals, product = top[start : start + _RUN], total[start : start + _RUN], 1.0
        for i in range(len(tops)):
            result += tops[i]
            product *= totals[i]
        result += log(product)
    return result
