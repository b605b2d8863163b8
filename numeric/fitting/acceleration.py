"""Guessing EM's limit from two successive steps, θ₀ → θ₁ → θ₂.

Steps are measured in Fisher's metric, read from how the log densities of a few rows change, so that nothing
here depends on units or on the parametrisation.
"""

from collections import deque
from collections.abc import Callable

import numpy as np

from numeric.arrays import Array, Arrays
from numeric.fitting.diagnosis import evenly_spaced
from numeric.fitting.passes import Passes
from numeric.formulas import softmax

SECANTS = 8
FARTHEST = 4  # how many times larger a positive parameter may grow in one leap
SHORTEST_LIMIT, LONGEST_WAIT = 4.0, 16


class Accelerator:
    """SQUAREM cancels one slow direction. Near the limit, the secants of earlier cycles cancel several."""

    def __init__(self, passes: Passes) -> None:
        self.passes, self.probe = passes, passes.on(evenly_spaced(passes.rows))
        self.secants: deque[tuple[Array, Arrays]] = deque(maxlen=SECANTS)
        self.limit, self.slowest = SHORTEST_LIMIT, 1.0  # on SQUAREM's α, and the greatest α so far
        self.wait, self.patience = 0, 1  # cycles until the secants are tried again, and after they next fail

    def observe(self, first: Arrays, second: Arrays, third: Arrays) -> float:
        """The distance left. A step of length s that shrinks by a share 1/α each time has α s to go."""
        with np.errstate(all="ignore"):
            before, between, after = map(self.probe.log_joint, (first, second, third))
            changes = np.array([between - before, after - 2 * between + before])
            softmax(after)
            changes *= np.sqrt(after * (self.probe.counts / self.probe.total))
        self.step, bend = np.where(np.isfinite(changes), changes, 0).reshape(2, -1)
        length, difference = float(np.linalg.norm(self.step)), float(np.linalg.norm(bend))
        self.points = (first, second, third)
        self.alpha = min(length / difference, self.limit) if difference else 1
        self.slowest = max(self.slowest, self.alpha)
        if difference:
            self.secants.append((bend / difference, {n: (third[n] - second[n]) / difference for n in third}))
        return length * self.slowest

    def leap(self, attempt: Callable[[Arrays], bool]) -> bool:
        """Offer guesses until `attempt` takes one."""
        self.wait -= 1
        if self.wait <= 0 and len(self.secants) > 1:
            target = self._by_secants()
            weight = self.passes.problem.weight
            if self.passes.regions[weight].holds(target[weight]) and attempt(self._inside(target)):
                self.patience = 1
                return True
            self.wait = self.patience = min(2 * self.patience, LONGEST_WAIT)
        if self.alpha < 1.1:
            return False
        if taken := attempt(self._inside(self._by_squarem())):
            self.limit *= 4 if self.alpha == self.limit else 1
        else:
            self.limit = max(self.alpha / 2, SHORTEST_LIMIT)
        return taken

    def _by_squarem(self) -> Arrays:
        """θ₀ + 2α r + α² v, where r is the first step and v its change."""
        first, second, third = self.points
        steps = {name: (second[name] - first[name], third[name] - second[name]) for name in first}
        return {
            name: first[name] + 2 * self.alpha * r + self.alpha**2 * (s - r) for name, (r, s) in steps.items()
        }

    def _by_secants(self) -> Arrays:
        """If EM were linear, the mix of steps whose changes cancel this step would end at its limit."""
        bends, steps = zip(*self.secants, strict=True)
        mix = np.linalg.lstsq(np.transpose(bends), -self.step, rcond=1e-7)[0]
        second = self.points[1]
        return {
            n: second[n] + sum(share * step[n] for share, step in zip(mix, steps, strict=True))
            for n in second
        }

    def _inside(self, target: Arrays) -> Arrays:
        """An entry that would leave its set, or race off from its one bound, takes plain steps instead."""
        inside = {}
        for name, value in target.items():
            region, plain = self.passes.regions[name], self.points[2][name]
            races = value - region.low > FARTHEST * (plain - region.low)
            inside[name] = np.where(region.outside(value) | (races & np.isinf(region.high)), plain, value)
        return inside
