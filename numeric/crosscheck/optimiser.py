"""Q maximised by SciPy's general optimiser, which is given its values and nothing of the derivation."""

from collections.abc import Mapping

import numpy as np
from scipy.optimize import minimize

from derive.em.model import Model
from numeric.arrays import Array, Arrays
from numeric.compiler.tensors import RESPONSIBILITIES
from numeric.maximising.domains import Region, regions_of
from numeric.problem import problem_for, with_weights

IMPOSSIBLE = 1e6  # stands for −Q = ∞, which a line search cannot use


def maximise_q(model: Model, data: Arrays, responsibilities: Array, start: Mapping[str, Array]) -> Arrays:
    """The best parameters that SLSQP reaches from the start, with derivatives by differences."""
    problem = problem_for(model, {**data, **start})
    known = with_weights(model, data) | {RESPONSIBILITIES: responsibilities}
    regions = regions_of(problem, known)
    parts = [_coordinates(region, start[name]) for name, region in regions.items()]
    ends = np.cumsum([0, *(part.shape[1] for part in parts)])
    first, low, high = np.hstack(parts)

    def parameters(point: Array) -> Arrays:
        return {name: _value(regions[name], point[ends[n] : ends[n + 1]]) for n, name in enumerate(regions)}

    best = IMPOSSIBLE, first

    def loss(point: Array) -> float:
        nonlocal best
        try:
            value = -float(problem.q_program(known | parameters(point))[0]) / len(responsibilities)
        except np.linalg.LinAlgError:
            return IMPOSSIBLE
        if -IMPOSSIBLE < value < best[0] and abs(residuals(point)).max() < 1e-11:
            best = value, point.copy()  # at the edge of a support, the last point is often not the best
        return value if abs(value) < IMPOSSIBLE else IMPOSSIBLE

    def residuals(point: Array) -> Array:
        return np.concatenate(
            [np.ravel(part) for part in problem.residual_program(known | parameters(point))]
        )

    with np.errstate(all="ignore"):
        minimize(
            loss,
            first.clip(low, high),
            method="SLSQP",
            bounds=np.column_stack([low, high]),
            constraints={"type": "eq", "fun": residuals},
            options={"ftol": 1e-14, "maxiter": 150},
        )
    return parameters(best[1])


def _coordinates(region: Region, value: Array) -> Array:
    """Three rows: the coordinates, and their two bounds. A definite matrix goes by its Cholesky factor."""
    domain = region.declaration.domain
    if domain.symmetric:
        matrix = np.linalg.cholesky(value) if domain.positive_definite else value
        point = matrix[..., np.tri(value.shape[-1], dtype=bool)].ravel()
        return np.array([point, np.full_like(point, -np.inf), np.full_like(point, np.inf)])
    fixed = domain.integer or domain.values
    bounds = (value, value) if fixed else (region.low + 1e-10, region.high - 1e-10)
    return np.array(np.broadcast_arrays(value, *bounds)).reshape(3, -1)


def _value(region: Region, point: Array) -> Array:
    domain = region.declaration.domain
    if not domain.symmetric:
        return point.reshape(region.shape)
    lower = np.zeros(region.shape)
    lower[..., np.tri(region.shape[-1], dtype=bool)] = point.reshape(*region.shape[:-2], -1)
    upper = lower.swapaxes(-1, -2)
    return np.asarray(lower @ upper if domain.positive_definite else lower + np.triu(upper, 1))
