"""Running EM to its limit: SQUAREM's extrapolation, kept monotone, and a stopping rule free of units."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from math import isfinite, sqrt

import numpy as np

from numeric.compiler.functions import Array, Arrays
from numeric.fitting.diagnosis import collapse, evenly_spaced, rounding, unresolved
from numeric.fitting.passes import Passes, Step
from numeric.formulas import softmax
from numeric.maximising.domains import EPSILON

Progress = Callable[[int, float], None]  # steps taken, and the objective
PATIENCE = 10  # cycles that together gain nothing before the search ends: a ridge, or the limit of rounding
FALL = 1e-6  # in the objective for each row: more than rounding usually explains


@dataclass(frozen=True)
class Run:
    last: Step
    iterations: int
    converged: bool
    history: tuple[float, ...]  # the objective at each point that was accepted
    fault: str = ""  # why it could not go on


class Climb:
    """One run from one start."""

    def __init__(
        self, passes: Passes, start: Arrays, progress: Progress | None = None, taken: int = 0
    ) -> None:
        self.passes, self.progress, self.iterations = passes, progress, taken
        self.here = passes.step(start)
        self.recent, self.history = deque([self.here], maxlen=64), [self.here.objective]
        self.fault = ""

    def exactly(self, steps: int, tolerance: float) -> Run:
        """Plain EM. It has converged if its last steps show that it is that near its limit."""
        while self.iterations < steps and self._advance(onward=self.iterations + 1 < steps):
            pass
        if self.fault or not steps or self._gain > self._noise(tolerance):
            return self._result(False)
        ahead = self.passes.step(self.here.parameters).following or self.here.parameters
        length, ratio = Gauge(self.passes).compare(self.recent[-2].parameters, self.here.parameters, ahead)
        return self._result(length <= tolerance / ratio)

    def to_limit(self, tolerance: float, most: int, least_gain: float = 0) -> Run:
        """A step of length s that shrinks by 1/α each time leaves a distance of α s, so that must be small.

        With `least_gain`, stop once a cycle gains less than that for each row.
        """
        gauge, longest, slowest = Gauge(self.passes), 4.0, 1.0
        cycles = deque([self.here.objective], maxlen=PATIENCE + 1)
        while self.iterations < most:
            first = self.here
            if not self._advance() or not self.here.sound or self.here.following is None:
                self._advance()
                break
            points = first.parameters, self.here.parameters, self.here.following
            length, ratio = gauge.compare(*points)
            slowest = max(slowest, min(ratio, longest))
            if length * slowest <= tolerance and self._gain <= self._noise(tolerance):
                return self._result(self._advance(onward=False) if self.iterations < most else True)
            reach = min(ratio, longest)
            if self.iterations + 2 <= most and reach > 1.1 and self._leap(points, reach):
                longest *= 4 if reach == longest else 1
            elif self.iterations < most:
                longest = max(reach / 2, 4.0) if reach > 1.1 else longest
                if not self._advance():
                    break
            cycles.append(self.here.objective)
            if len(cycles) > PATIENCE and cycles[-1] - cycles[0] <= self._noise(tolerance / 10):
                return self._result(True)
            if cycles[-1] - cycles[-2] < least_gain * self.passes.total and least_gain:
                break
        return self._result(False)

    def _noise(self, tolerance: float) -> float:
        return 1e-3 * tolerance * self.passes.total + 16 * EPSILON * abs(self.here.objective)

    @property
    def _gain(self) -> float:
        return self.history[-1] - self.history[-2]

    def _accept(self, step: Step) -> None:
        self.here = step
        self.recent.append(step)
        self.history.append(step.objective)
        if self.progress:
            self.progress(self.iterations, step.objective)

    def _advance(self, onward: bool = True) -> bool:
        """Take a plain step, or say why there is none."""
        here = self.here
        if self.fault:
            return False
        if not here.sound or here.following is None:
            self.fault = collapse(self.passes, here.parameters, here.following)
            return False
        step = self.passes.step(here.following, onward)
        if not isfinite(step.objective) or step.objective < here.objective - FALL * self.passes.total:
            self.fault = unresolved(self.passes, step.parameters) or self._fall(step)
            if self.fault:
                return False
        self.iterations += 1
        self._accept(step)
        return True

    def _fall(self, step: Step) -> str:
        """A warning, unless the log densities are sums of terms so large that their rounding explains it."""
        before, after = self.here.objective, step.objective
        if before - after <= 16 * rounding(self.passes, step.parameters)[0].sum():
            return ""
        return (
            f"A step lowered the objective from {before:.10g} to {after:.10g}, so the fit stops before it. "
            "Run `derive em` on the model to see whether each update is a maximum."
        )

    def _leap(self, points: tuple[Arrays, Arrays, Arrays], reach: float) -> bool:
        """Extrapolate, take one step of EM from there, and stay only if the objective has not fallen."""
        target = {}
        for name, region in self.passes.regions.items():
            first, second, third = (point[name] for point in points)
            leap = first + 2 * reach * (second - first) + reach**2 * ((third - second) - (second - first))
            target[name] = np.where(region.outside(leap), third, leap)
        landed = self.passes.step(target)
        self.iterations += 1
        if not landed.sound or landed.following is None:
            return False
        weight = self.passes.problem.weight
        if (landed.following[weight] < 1e-3 * points[2][weight]).any():  # it would lose a component for good
            return False
        step = self.passes.step(landed.following)
        self.iterations += 1
        if not step.sound or not step.objective >= self.here.objective - self._noise(0):
            return False
        self._accept(step)
        return True

    def _result(self, converged: bool) -> Run:
        """The last point at which floating point still resolves every component."""
        while not self.recent[-1].expanded and (fault := unresolved(self.passes, self.recent[-1].parameters)):
            self.fault = self.fault or fault
            if len(self.recent) == 1:
                break
            self.recent.pop()
            self.history.pop()
        return Run(
            self.recent[-1], self.iterations, converged and not self.fault, tuple(self.history), self.fault
        )


class Gauge:
    """Lengths of steps in Fisher's metric, read from how the log densities of a few rows change."""

    def __init__(self, passes: Passes) -> None:
        self.probe = passes.on(evenly_spaced(passes.rows))

    def compare(self, *points: Arrays) -> tuple[float, float]:
        """Of two successive steps: the first's length, and that over the length of their difference."""
        with np.errstate(all="ignore"):
            first, second, third = map(self.probe.log_joint, points)
            step, change = second - first, third - 2 * second + first
            softmax(third)
            weights = third * (self.probe.counts / self.probe.total)
            length, difference = _norm(step, weights), _norm(change, weights)
        return length, max(length / difference, 1.0) if difference else 1.0


def _norm(values: Array, weights: Array) -> float:
    squares = values * values * weights
    return sqrt(squares.sum(where=np.isfinite(squares)))
