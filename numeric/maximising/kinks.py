"""Maximising Q where it has corners or edges: a median, or the end of a support.

Along one coordinate, the maximum is where the slope changes sign or the data stop being possible. Bisection
over the floats, in their order as integers, finds that place to the last bit at any scale.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from numeric.arrays import Array, Arrays
from numeric.compiler import tensors as t
from numeric.compiler.gradients import pull_back, separate_axes
from numeric.compiler.program import Program
from numeric.compiler.tensors import Tensor
from numeric.maximising.coordinates import Coordinates
from numeric.maximising.domains import Regions
from numeric.problem import Problem


class KinkSearch:
    def __init__(self, problem: Problem, objective: Tensor, name: str) -> None:
        variable = problem.unknowns[name]
        outputs = [t.arranged(pull_back([(objective, t.constant(1))], [variable])[0], variable.axes)]
        outputs += [t.spread(problem.varying, [problem.component])] * (name in problem.in_support)
        self.name, self.program = name, Program(outputs)
        self.coordinates = Coordinates(problem, [name], separate_axes(outputs, [variable]))

    def __call__(self, arrays: Mapping[str, Any], regions: Regions) -> Arrays:
        """One sweep over the parameter's coordinates."""
        pack, region = self.coordinates.pack, regions[self.name]
        point = pack(arrays)
        least = pack({self.name: region.least})
        greatest = pack({self.name: region.greatest})

        def slope_at(values: Array) -> Array:
            point[:, column] = values
            gradient, *shares = self.program({**arrays, **self.coordinates.unpack(point)})
            slope = self.coordinates.pack_slopes([gradient])[:, column]
            possible = (
                np.isfinite(shares[0] if self.coordinates.batch else shares[0].sum()) if shares else True
            )
            return np.where(possible, slope, np.nan)

        for column in range(self.coordinates.size):
            point[:, column] = _summit(
                slope_at, point[:, column].copy(), least[:, column], greatest[:, column]
            )
        return self.coordinates.unpack(point)


def _rank(values: Array) -> Array:
    """Each float's place among all floats, as a Python integer, which cannot overflow."""
    return np.asarray(abs(values).view(np.int64).astype(object) * np.where(values < 0, -1, 1))


def _float(ranks: Array) -> Array:
    return np.asarray(abs(ranks).astype(np.int64).view(float) * np.where(ranks < 0, -1, 1))


def _summit(slope_at: Callable[[Array], Array], start: Array, least: Array, greatest: Array) -> Array:
    """For each independent coordinate, the first place uphill from the start where the climb ends."""
    uphill = np.nan_to_num(np.sign(slope_at(start))).astype(int)
    origin = _rank(start)

    def slope_after(distance: Array) -> Array:
        return np.asarray(slope_at(_float(origin + uphill * distance)) * uphill)

    room = abs(_rank(np.where(uphill > 0, greatest, least)) - origin) * abs(uphill)
    climbing, past = room * 0, room + 1
    while (past - climbing > 1).any():
        trial = np.minimum(climbing * 256 + 1, (climbing + past) // 2)
        rising = slope_after(trial) > 0
        climbing, past = (
            np.where(rising, trial, climbing),
            np.where(rising, past, np.maximum(trial, climbing + 1)),
        )
    # The corner itself has a slope between those of its two sides.
    here, beyond = slope_after(np.minimum(past, room)), slope_after(np.minimum(past + 1, room))
    return _float(origin + uphill * np.where((here > beyond) & (past < room), past, climbing))
