"""Running EM to its limit: extrapolation that is kept monotone, and a stopping rule free of units."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from math import inf, isfinite

from numeric.arrays import Arrays
from numeric.fitting.acceleration import Accelerator
from numeric.fitting.diagnosis import collapse, rounding, unresolved
from numeric.fitting.passes import Passes, Step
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
        left = Accelerator(self.passes).observe(self.recent[-2].parameters, self.here.parameters, ahead)
        return self._result(left <= tolerance)

    def to_limit(self, tolerance: float, most: int, least_gain: float = -inf) -> Run:
        """Cycles of a plain step and a leap. Stop once one gains less than `least_gain` for each row."""
        accelerator = Accelerator(self.passes)
        cycles = deque([self.here.objective], maxlen=PATIENCE + 1)
        while self.iterations < most:
            first = self.here
            if not self._advance() or not self.here.sound or self.here.following is None:
                self._advance()  # which finds the fault
                break
            left = accelerator.observe(first.parameters, self.here.parameters, self.here.following)
            if left <= tolerance and self._gain <= self._noise(tolerance):
                return self._result(True)
            leapt = self.iterations + 4 <= most and accelerator.leap(self._attempt)
            if not leapt and (self.iterations >= most or not self._advance()):
                break
            cycles.append(self.here.objective)
            if len(cycles) > PATIENCE and cycles[-1] - cycles[0] <= self._noise(tolerance / 10):
                return self._result(True)
            if cycles[-1] - cycles[-2] < least_gain * self.passes.total:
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

    def _attempt(self, target: Arrays) -> bool:
        """Take one step of EM from a guess, and stay there only if the objective has not fallen."""
        landed = self.passes.step(target)
        self.iterations += 1
        if not landed.sound or landed.following is None:
            return False
        weight = self.passes.problem.weight
        if (landed.following[weight] < 1e-3 * self.here.parameters[weight]).any():
            return False  # it would lose a component for good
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
