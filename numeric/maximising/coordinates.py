"""Several parameters as one table of free coordinates, with a row for each independent problem."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from numeric.arrays import Array, Arrays
from numeric.compiler import tensors as t
from numeric.compiler.gradients import pull_back
from numeric.compiler.program import Program
from numeric.compiler.tensors import Axis, Tensor
from numeric.maximising.domains import Regions
from numeric.problem import Problem


class Coordinates:
    """A symmetric matrix has one coordinate for each pair of equal entries."""

    def __init__(self, problem: Problem, names: Sequence[str], batch: Sequence[Axis] = ()) -> None:
        self.names, self.batch = names, batch
        self.variables = [problem.unknowns[name] for name in names]
        self.problems = prod(axis.length for axis in batch)
        self.orders = [[*batch, *(axis for axis in x.axes if axis not in batch)] for x in self.variables]
        places, self.ends = [], [0]
        for name, order in zip(names, self.orders, strict=True):
            shape = [axis.length for axis in order[len(batch) :]]
            place = np.arange(prod(shape)).reshape(shape) + self.ends[-1]
            if problem.declarations[name].domain.symmetric:
                place = np.minimum(place, place.swapaxes(-1, -2))
            places.append(place.ravel())
            self.ends.append(self.ends[-1] + place.size)
        self.chosen, self.source = np.unique(np.concatenate(places), return_inverse=True)
        self.size = len(self.chosen)

    def _entries(self, arrays: Sequence[Array]) -> Array:
        """Arrays shaped like the variables, after any leading axes, side by side."""
        columns = []
        for array, x, order in zip(arrays, self.variables, self.orders, strict=True):
            lead = array.ndim - len(x.axes)
            moved = array.transpose([*range(lead), *(lead + x.axes.index(axis) for axis in order)])
            columns.append(moved.reshape(*array.shape[:lead], self.problems, -1))
        return np.concatenate(columns, axis=-1)

    def pack(self, values: Mapping[str, Any]) -> Array:
        arrays = [
            np.broadcast_to(values[n], x.node.shape) for n, x in zip(self.names, self.variables, strict=True)
        ]
        return self._entries(arrays)[:, self.chosen]

    def pack_slopes(self, slopes: Sequence[Array]) -> Array:
        """Derivatives by the entries, as derivatives by the coordinates."""
        entries = self._entries(slopes)
        if self.size == entries.shape[-1]:
            return entries
        return np.asarray(entries @ (self.source[:, None] == np.arange(self.size)))

    def unpack(self, point: Array) -> Arrays:
        entries, values = point[:, self.source], {}
        for n, (name, x, order) in enumerate(zip(self.names, self.variables, self.orders, strict=True)):
            value = entries[:, self.ends[n] : self.ends[n + 1]].reshape([axis.length for axis in order])
            values[name] = value.transpose([order.index(axis) for axis in x.axes])
        return values

    def box(self, regions: Regions) -> "Box":
        ends = ({name: getattr(regions[name], end) for name in self.names} for end in ("low", "high"))
        return Box(*map(self.pack, ends))


@dataclass(frozen=True)
class Box:
    """Moves that stay within bounds: in the log of the distance to one bound, or in log odds between two."""

    low: Array
    high: Array

    @property
    def bounded(self) -> Array:
        return np.asarray(np.isfinite(self.low) | np.isfinite(self.high))

    def _choose(self, both: Any, low: Any, high: Any, neither: Any) -> Array:
        has_low, has_high = np.isfinite(self.low), np.isfinite(self.high)
        return np.asarray(np.where(has_low, np.where(has_high, both, low), np.where(has_high, high, neither)))

    def moved(self, point: Array, step: Array) -> Array:
        above, below = (point - self.low) * np.exp(step), self.high - point
        between = self.low + (self.high - self.low) * above / (above + below)
        moved = self._choose(between, self.low + above, self.high - below * np.exp(-step), point + step)
        return np.where(step == 0, point, moved)

    def slope(self, point: Array) -> Array:
        """The derivative of `moved` by the step."""
        above, below = point - self.low, self.high - point
        return self._choose(above * below / (above + below), above, below, 1.0)

    def bend(self, point: Array) -> Array:
        """The second derivative of `moved`, over the first."""
        return self._choose((self.low + self.high - 2 * point) / (self.high - self.low), 1.0, -1.0, 0.0)


class Constraints:
    """The equalities that hold some of the given parameters."""

    def __init__(self, problem: Problem, names: Sequence[str]) -> None:
        self.residuals = [r for r in problem.residuals if not r.node.inputs.isdisjoint(names)]
        self.coordinates = Coordinates(problem, names)
        self.program = Program([part for residual in self.residuals for part in self._with_slopes(residual)])

    def _with_slopes(self, residual: Tensor) -> list[Tensor]:
        each, variables = t.fresh(residual.node.shape), self.coordinates.variables
        slopes = pull_back([(residual, t.product(*map(t.delta, each, residual.axes)))], variables)
        return [
            residual,
            *(t.arranged(dx, [*each, *x.axes]) for dx, x in zip(slopes, variables, strict=True)),
        ]

    def linearised(self, arrays: Mapping[str, Any], point: Array) -> tuple[Array, Array]:
        """The residuals and their Jacobian."""
        results = self.program({**arrays, **self.coordinates.unpack(point)})
        stride = len(self.coordinates.names) + 1
        rows = [
            self.coordinates.pack_slopes(results[n + 1 : n + stride]) for n in range(0, len(results), stride)
        ]
        residuals = np.concatenate([np.ravel(residual) for residual in results[::stride]])
        return residuals, np.concatenate([row.reshape(-1, self.coordinates.size) for row in rows])

    def restored(self, arrays: Mapping[str, Any], box: Box, point: Array) -> Array:
        """A point nearby that meets the constraints, by Gauss–Newton steps. NaN if there seems to be none."""
        if not self.residuals:
            return point
        for _ in range(100):
            residuals, jacobian = self.linearised(arrays, point)
            slopes = jacobian * box.slope(point)
            if not np.isfinite(slopes.sum() + residuals.sum()):
                break
            if (abs(residuals) <= 1e-14 * (abs(jacobian) @ abs(point[0]))).all():
                return point
            step = np.linalg.lstsq(slopes, -residuals)[0][None]
            point = box.moved(point, step / max(abs(step * box.bounded).max(), 1))
        return np.full(point.shape, np.nan)
