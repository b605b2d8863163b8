"""Newton's method on Q, for smooth parameters that have no closed form. Its steps do not depend on units."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from derive.errors import InputError
from numeric.arrays import Array, Arrays
from numeric.compiler import tensors as t
from numeric.compiler.gradients import pull_back, separate_axes
from numeric.compiler.program import Program
from numeric.compiler.tensors import Axis, Tensor
from numeric.maximising.coordinates import Box, Constraints, Coordinates
from numeric.maximising.domains import Regions, contains
from numeric.problem import Problem

MOST_STEPS, MOST_COORDINATES = 200, 1500
LONGEST_STEP = 2.0  # in the log of a bounded parameter
# Gains in Q for each row of the data:
UNSEEN = 1e-12  # rounding may hide this much
NOT_WORTH_RUNNING_OFF = 1e-6  # such as Student's ν towards infinity, where Q is all rounding error


class Newton:
    def __init__(self, problem: Problem, objective: Tensor, names: Sequence[str]) -> None:
        self.constraints = Constraints(problem, names)
        variables, residuals = self.constraints.coordinates.variables, self.constraints.residuals
        self.multipliers = [t.variable(f"#multiplier {n}", r.axes) for n, r in enumerate(residuals)]
        gradient = pull_back(
            [(objective, t.constant(1)), *zip(residuals, self.multipliers, strict=True)], variables
        )
        symmetric = [
            x for x, name in zip(variables, names, strict=True) if problem.declarations[name].domain.symmetric
        ]
        paired = {axis for x in symmetric for axis in x.axes[-2:]}
        batch = (
            [] if residuals else [axis for axis in separate_axes(gradient, variables) if axis not in paired]
        )
        self.coordinates = Coordinates(problem, names, batch)
        if self.coordinates.size > MOST_COORDINATES:
            raise InputError(
                f"{', '.join(names)} need a numeric search over {self.coordinates.size} numbers at once. "
                f"The limit is {MOST_COORDINATES}.\nUse fewer columns, or hold some parameters fixed."
            )
        direction = Axis(self.coordinates.size)
        tangents = [
            t.variable(f"#tangent {n}", [direction, *x.axes]) for n, x in zip(names, variables, strict=True)
        ]
        gradient = [t.arranged(slope, x.axes) for slope, x in zip(gradient, variables, strict=True)]
        hessian = pull_back(list(zip(gradient, tangents, strict=True)), variables)
        hessian = [t.arranged(row, tangent.axes) for row, tangent in zip(hessian, tangents, strict=True)]
        self.value, self.derivatives = Program([objective]), Program([objective, *gradient, *hessian])

    @cached_property
    def _tangents(self) -> Arrays:
        """One direction for each coordinate. Independent problems share them."""
        units = np.eye(self.coordinates.size)[:, None].repeat(self.coordinates.problems, axis=1)
        each = [self.coordinates.unpack(unit) for unit in units]
        return {f"#tangent {name}": np.stack([one[name] for one in each]) for name in self.coordinates.names}

    def __call__(self, arrays: Mapping[str, Any], regions: Regions, rows: float) -> Arrays:
        """The maximiser, from the values that `arrays` holds. `rows` is the total weight of the data."""
        arrays, box = {**arrays, **self._tangents}, self.coordinates.box(regions)
        point = self.constraints.restored(arrays, box, self.coordinates.pack(arrays))

        def first_above(floor: float, trials: Iterable[Array]) -> Array | None:
            for trial in trials:
                values = self.coordinates.unpack(trial)
                if contains(regions, values) and self.value({**arrays, **values})[0] > floor:
                    return trial
            return None

        for _ in range(MOST_STEPS):
            value, gradient, hessian, normals = self._expansion(arrays, point)
            released = _released(box, point, gradient, hessian) if normals is None else []
            if (inner := first_above(value, released)) is not None:
                point = inner
                continue
            step, gain = _step(box, point, gradient, hessian, normals, rows)
            last = not gain > UNSEEN * rows  # convergence is quadratic, so nothing is left after this step
            moves = (box.moved(point, step / 4**n) for n in range(1 if last else 25))
            restored = (self.constraints.restored(arrays, box, moved) for moved in moves)
            better = first_above(value - UNSEEN * rows * last, restored)
            point = point if better is None else better
            if last or better is None:
                break
        return self.coordinates.unpack(point)

    def _expansion(self, arrays: Mapping[str, Any], point: Array) -> tuple[float, Array, Array, Array | None]:
        """Q, the Lagrangian's first two derivatives, and the constraints' Jacobian."""
        count = len(self.coordinates.names)

        def derivatives(multipliers: Array) -> tuple[float, Array, Array]:
            given, start = {**arrays, **self.coordinates.unpack(point)}, 0
            for multiplier in self.multipliers:
                size = int(np.prod(multiplier.node.shape))
                given[str(multiplier.node.detail)] = multipliers[start : start + size].reshape(
                    multiplier.node.shape
                )
                start += size
            value, *slopes = self.derivatives(given)
            gradient, hessian = map(self.coordinates.pack_slopes, (slopes[:count], slopes[count:]))
            return float(value), gradient, hessian.transpose(1, 0, 2)

        if not self.multipliers:
            return *derivatives(np.zeros(0)), None
        residuals, jacobian = self.constraints.linearised(arrays, point)
        _, gradient, hessian = derivatives(np.zeros_like(residuals))
        scale = _finite(abs(hessian[0].diagonal()) ** -0.5)
        scale = scale if scale.all() else abs(point[0])
        multipliers = np.linalg.lstsq((jacobian * scale).T, -_finite(gradient[0] * scale))[0]
        return *derivatives(multipliers), jacobian


def _finite(array: Array) -> Array:
    return np.where(np.isfinite(array), array, 0.0)


def _released(box: Box, point: Array, gradient: Array, hessian: Array) -> list[Array]:
    """Entries that lie at a bound, moved off it where Q rises inwards. Steps in logs could never do that."""
    room = np.where(gradient > 0, box.high - point, point - box.low)
    behind = np.where(gradient > 0, point - box.low, box.high - point)
    move = np.minimum(_finite(abs(gradient / hessian.diagonal(0, 1, 2))), room / 2)
    stuck = behind < 1e-6 * move
    return [np.where(stuck, point + np.sign(gradient) * move / point.shape[1], point)] if stuck.any() else []


def _step(
    box: Box, point: Array, gradient: Array, hessian: Array, normals: Array | None, rows: float
) -> tuple[Array, float]:
    """Newton's step in the box's coordinates, uphill even where Q is convex, and the gain it promises."""
    slope = box.slope(point)
    gradient = _finite(gradient * slope)
    hessian = _finite(hessian * slope[:, :, None] * slope[:, None, :])
    diagonal = np.einsum("bii->bi", hessian)
    diagonal += gradient * box.bend(point)
    scale = _finite(np.maximum(abs(diagonal), abs(gradient) * box.bounded / LONGEST_STEP) ** -0.5)
    normals = None if normals is None else normals * slope
    step = _ascent(gradient, hessian, normals, scale)
    outwards = box.bounded & np.isinf(np.where(step > 0, box.high, box.low)) & (abs(step) > 0.3)
    if outwards.any():
        held = _ascent(gradient, hessian, normals, scale * ~outwards)
        futile = np.vecdot(gradient, step - held) < NOT_WORTH_RUNNING_OFF * rows
        step[futile] = held[futile]
    step /= np.maximum(abs(step * box.bounded).max(axis=1, keepdims=True) / LONGEST_STEP, 1)
    return step, float((gradient * step).sum() / 2)


def _ascent(gradient: Array, hessian: Array, normals: Array | None, scale: Array) -> Array:
    """|H|⁻¹ g, along the constraints, in the coordinates whose scale is not 0."""
    basis = np.eye(scale.shape[1]) * scale[:, None, :]
    if normals is not None:
        _, sizes, directions = np.linalg.svd(_finite(normals @ basis[0]))
        basis = basis @ directions[(sizes > 1e-13 * sizes.max()).sum() :].T
    curvatures, directions = np.linalg.eigh(basis.transpose(0, 2, 1) @ hessian @ basis)
    basis = basis @ directions
    along = (gradient[:, None, :] @ basis)[:, 0] / np.maximum(abs(curvatures), 1e-14)
    return np.asarray((basis @ along[:, :, None])[:, :, 0])
