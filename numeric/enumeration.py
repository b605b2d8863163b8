"""A mixture's mean and covariance, by summing over every possible observation in rationals."""

from collections.abc import Mapping
from itertools import product
from math import prod
from typing import Any

import numpy as np

from derive.em import definitions
from derive.em.model import Model, bare_name
from derive.notation.syntax import Expr
from numeric.arrays import Array, rational
from numeric.checks import Check, within
from numeric.maximising.domains import region_of
from numeric.pointwise import tabulate
from numeric.problem import problem_for, with_weights
from numeric.simulation import random_problem

MOST_OUTCOMES = 2000


def enumerate_moments(model: Model, values: Mapping[str, Any]) -> tuple[Array, Array, int] | None:
    """The mean, the covariance and the number of outcomes, given the parameters and constants.

    None unless an observation is one number or vector with finitely many values.
    """
    observed, name = model.data[0], bare_name(model.data[0])
    arrays = {key: np.asarray(value, dtype=float) for key, value in values.items()}
    if (
        len(model.data) > 1
        or len(observed.axes) > 2
        or not (observed.domain.integer or observed.domain.values)
    ):
        return None
    region = region_of(
        problem_for(model, arrays), observed, with_weights(model, {name: np.zeros(1)}) | arrays
    )
    if not np.isfinite(region.low).all() or not np.isfinite(region.high).all():
        return None
    ends = (np.broadcast_to(end, (1, *region.shape[1:])).flat for end in (region.least, region.greatest))
    levels = [
        observed.domain.values or range(int(np.ceil(low)), int(high) + 1)
        for low, high in zip(*ends, strict=True)
    ]
    if prod(map(len, levels)) > MOST_OUTCOMES:
        return None
    outcomes = np.array(list(product(*levels)), dtype=object)
    p = tabulate(
        model, definitions.marginal(model), {**values, name: outcomes.reshape(-1, *region.shape[1:])}
    )
    mean = p @ outcomes
    return mean, ((outcomes - mean).T * p) @ (outcomes - mean), len(outcomes)


def check_moments(model: Model, mean: Expr, covariance: Expr, seed: int = 0) -> Check | None:
    """Two formulas against enumeration, at random rational parameters. None where that cannot be done."""
    data, parameters = random_problem(model, np.random.default_rng(seed), rows=1, components=2, size=3)
    values = {name: rational(value) for name, value in (data | parameters).items()}
    weights = values[bare_name(model.weight)]
    weights /= weights.sum()
    if (enumerated := enumerate_moments(model, values)) is None:
        return None
    formulas = [tabulate(model, formula, values).ravel() for formula in (mean, covariance)]
    gaps = [
        abs(found - sums.ravel()).astype(float) for found, sums in zip(formulas, enumerated[:2], strict=True)
    ]
    detail = f"all {enumerated[2]} outcomes, in rationals"
    return within("Mean and covariance against exact enumeration", gaps, detail, 1e-12)
