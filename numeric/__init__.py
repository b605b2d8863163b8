"""NumPy: derived formulas compiled to arrays, the fitter, cross-validation and the classical algorithms.

The public names load on first use, so that each command imports only what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numeric.boosting import adaboost
    from numeric.clustering import kmeans, pca
    from numeric.crosscheck import cross_check
    from numeric.fitting import FitWarning
    from numeric.information import entropy, information_gain, mutual_information
    from numeric.mixture import Mixture
    from numeric.propagation import propagate_labels
    from numeric.tables import read_table
    from numeric.validation.validator import assert_agrees, validate

__all__ = [
    "FitWarning", "Mixture", "adaboost", "assert_agrees", "cross_check", "entropy", "information_gain",
    "kmeans", "mutual_information", "pca", "propagate_labels", "read_table", "validate",
]  # fmt: skip

_HOMES = {
    "FitWarning": "numeric.fitting",
    "Mixture": "numeric.mixture",
    "adaboost": "numeric.boosting",
    "assert_agrees": "numeric.validation.validator",
    "cross_check": "numeric.crosscheck",
    "entropy": "numeric.information",
    "information_gain": "numeric.information",
    "kmeans": "numeric.clustering",
    "mutual_information": "numeric.information",
    "pca": "numeric.clustering",
    "propagate_labels": "numeric.propagation",
    "read_table": "numeric.tables",
    "validate": "numeric.validation.validator",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'numeric' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
