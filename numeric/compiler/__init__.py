"""Syntax trees compiled to NumPy.

`lowering` turns a tree into a graph of `tensors`, which `gradients` differentiates, `separation` splits into
sufficient statistics, and `program` runs.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from derive.em.occurrences import symbols_in
from derive.notation.shapes import shape_of
from derive.notation.syntax import Expr
from derive.notation.trees import free_indices
from numeric.arrays import Array
from numeric.compiler.lowering import Scope
from numeric.compiler.program import Program
from numeric.compiler.sizes import read_sizes
from numeric.compiler.tensors import arranged


def evaluate(expr: Expr, values: Mapping[str, Any], sizes: Mapping[str, int] | None = None) -> Array:
    """A tree's value, given its symbols by bare name. Axes: its free indices by name, then its own."""
    arrays = {name: np.asarray(value, dtype=float) for name, value in values.items()}
    scope = Scope(read_sizes(_declarations(expr), arrays) | dict(sizes or {}))
    axes = []
    for _, index in sorted(free_indices(expr).items()):
        scope, axis = scope.bind(index)
        axes.append(axis)
    at = [scope.axis(values) for values in shape_of(expr).axes]
    return np.asarray(Program([arranged(scope.lower(expr, at), axes + at)])(arrays)[0])


def _declarations(expr: Expr) -> list[Any]:
    declared = [part.declaration for part in symbols_in(expr)]
    return declared + [inner for one in declared if one.definition for inner in _declarations(one.definition)]
