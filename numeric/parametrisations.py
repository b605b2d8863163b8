"""Other ways to write a parameter: a rate for a scale, a deviation for a variance, a log for a weight."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from numeric.arrays import Array


@dataclass(frozen=True)
class Form:
    name: str  # what stands in place of the parameter
    forth: Callable[[Array], Array]
    back: Callable[[Array], Array]


def _transposed(value: Array) -> Array:
    return value.swapaxes(-1, -2)


def _power(exponent: float, name: str) -> Form:
    return Form(name, lambda value: value**exponent, lambda value: value ** (1 / exponent))


SAME = Form("itself", np.asarray, np.asarray)
LOG = Form("its logarithm", np.log, np.exp)
TRANSPOSE = Form("its transpose", _transposed, _transposed)
OF_POSITIVE = (
    _power(-1, "its reciprocal (rate for scale, or precision for variance, or the reverse)"),
    _power(0.5, "its square root (deviation for variance)"),
    _power(2, "its square (variance for deviation)"),
    _power(-0.5, "the reciprocal of its square root"),
    _power(-2, "the reciprocal of its square (precision for deviation)"),
    LOG,
)
OF_PROBABILITY = (
    LOG,
    Form("one minus it", lambda p: 1 - p, lambda p: 1 - p),
    Form("its log odds", lambda p: np.log(p / (1 - p)), lambda odds: 1 / (1 + np.exp(-odds))),
)
OF_DEFINITE = (
    Form("its inverse (precision for covariance, or the reverse)", np.linalg.inv, np.linalg.inv),
    Form("its Cholesky factor", np.linalg.cholesky, lambda root: root @ _transposed(root)),
)
