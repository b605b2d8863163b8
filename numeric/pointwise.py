"""A model's formulas at given arrays, by the evaluator: exactly or to 50 digits, and with no compiling."""

from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np

from derive.em.model import Model, bare_name
from derive.evaluator.values import evaluate
from derive.notation.syntax import Expr, Range
from derive.notation.trees import free_indices
from numeric.arrays import Array
from numeric.compiler.sizes import read_sizes
from numeric.problem import row_symbols


def tabulate(model: Model, expr: Expr, values: Mapping[str, Any]) -> Array:
    """Its value at each sample, then component, then other free index, as an array of Fractions or floats."""
    declared = (*row_symbols(model), *model.constants, *model.unknowns)
    names = {bare_name(symbol): symbol for symbol in declared}
    point: dict[Any, Any] = {name: int(value) for name, value in values.items() if name not in names}
    point |= read_sizes(declared, values)
    point |= {names[name]: np.asarray(value).tolist() for name, value in values.items() if name in names}
    free = free_indices(expr)
    leading = [name for name in (model.sample.name, model.component.name) if name in free]
    order = [*leading, *sorted(free.keys() - {*leading})]
    ranges = [_whole_numbers(free[name].range, point) for name in order]
    entries = np.array(
        [evaluate(expr, point | dict(zip(order, at, strict=True))) for at in product(*ranges)], object
    )
    return entries.reshape((*map(len, ranges), *entries.shape[1:]))


def _whole_numbers(span: Range, point: Mapping[Any, Any]) -> range:
    first, last = (int(np.asarray(evaluate(end, point)).item()) for end in (span.first, span.last))
    return range(first, last + 1)
