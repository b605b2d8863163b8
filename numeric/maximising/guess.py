"""Parameters in the data's own units, from which a numeric maximiser can set out."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np

from derive.em.model import bare_name
from numeric.arrays import Array, Arrays, dense
from numeric.compiler.tensors import WEIGHTS
from numeric.maximising.coordinates import Constraints
from numeric.maximising.domains import Region, Regions
from numeric.problem import Problem, take_rows


def constrained(problem: Problem, known: Mapping[str, Any], regions: Regions, values: Arrays) -> Arrays:
    """Values nearby that meet the constraints. Any other parameter is read from `known`."""
    names = [name for name in values if any(name in residual.node.inputs for residual in problem.residuals)]
    if not names:
        return values
    constraints = Constraints(problem, names)
    coordinates = constraints.coordinates
    with np.errstate(all="ignore"):
        point = constraints.restored({**known, **values}, coordinates.box(regions), coordinates.pack(values))
    return values | coordinates.unpack(point)


def guess(problem: Problem, known: Mapping[str, Any], regions: Regions, names: Collection[str]) -> Arrays:
    """Try the data's mean, spread and extremes in each parameter in turn, and keep what fits best."""
    best = {name: regions[name].central() for name in names}
    for name in {name for residual in problem.residuals for name in residual.node.inputs} & best.keys():
        best[name] = np.where(best[name] == 0, 1.0, best[name])  # a norm has no slope at 0
    if problem.weight in best:
        best[problem.weight] = best[problem.weight] / best[problem.weight].sum()
    best = constrained(problem, known, regions, best)
    free = [name for name in names if all(name not in residual.node.inputs for residual in problem.residuals)]
    columns = [dense(known[bare_name(symbol)]) for symbol in problem.model.data]
    count = len(known[WEIGHTS])
    extremes = [
        find(column.reshape(count, -1), axis=0) for column in columns for find in (np.argmin, np.argmax)
    ]
    sample = take_rows(
        problem.model, known, np.unique(np.concatenate([np.arange(0, count, count // 200 + 1), *extremes]))
    )

    def score(values: Arrays) -> tuple[int, float]:
        (log_joint,) = problem.joint_program({**sample, **values})
        possible = log_joint[np.isfinite(log_joint)]
        return possible.size, float(possible.sum())

    with np.errstate(all="ignore"):
        landmarks = [value for column in columns for value in _landmarks(column)]
        for name in free * min(len(free), 3):
            trial = max(
                [best, *(best | {name: value} for value in _fitted_to(regions[name], landmarks))], key=score
            )
            # A slight gain shows no change of units, and could start a shape such as Student's ν at 10⁹.
            possible, total = score(best)
            best = trial if score(trial) > (possible, total + possible) else best
    return best


def _landmarks(column: Array) -> list[Array]:
    mean, deviation, least, greatest = column.mean(0), column.std(0), column.min(0), column.max(0)
    scales = [mean, deviation, deviation**2]
    return [*scales, *(1 / scale for scale in scales), least - deviation, least / 2, greatest + deviation]


def _fitted_to(region: Region, landmarks: list[Array]) -> Iterator[Array]:
    """Those of the landmarks that can be values of a parameter."""
    for landmark in landmarks:
        value = landmark if np.shape(landmark) == region.shape[-1:] else np.mean(landmark)
        value = np.eye(region.shape[-1]) * value if region.declaration.domain.symmetric else value
        value = np.broadcast_to(value, region.shape).copy()
        if region.holds(value):
            yield value
