"""One function of the code, taken through the probes: its dialect, each finding, and the smallest input."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import islice

from numeric.validation.cases import Case
from numeric.validation.dialects import Function, dialects
from numeric.validation.findings import Finding, Outcome, excused
from numeric.validation.probes import SMALL_SCALE, Probe, Supply
from numeric.validation.readings import Unreadable
from numeric.validation.subject import Crashed, Stopped

MOST_DIALECTS = 200
MOST_TRIES = 20  # at each step of shrinking


@dataclass(frozen=True)
class Trial:
    """A way to judge a function, on cases that stay sound through `iterations` steps."""

    function: Function
    judge: Callable[[Function, Case], Finding]
    iterations: int
    supply: Supply

    def __call__(self, case: Case) -> Finding:
        try:
            finding = self.judge(self.function, case)
        except Unreadable as error:
            return Finding(Outcome.DIFFERS, difference=f"It {error}.")
        except Crashed as error:
            cause = f"It {str(error).rstrip('.')}."
            if case.underflows and not isinstance(error, Stopped):
                cause += " These densities are beyond floating point, so they must be kept as logs."
            return Finding(Outcome.FAILED, cause, stopped=isinstance(error, Stopped))
        taken = self.function.dialect.conventions
        outcome = Outcome.CONVENTION if taken and finding.is_right else finding.outcome
        return replace(finding, outcome=outcome, conventions=(*taken, *finding.conventions))

    def in_its_dialect(self, case: Case) -> "Trial":
        """The first dialect in which the code is right; else one with a known fault; else the plainest."""
        ranked: list[tuple[tuple[bool, ...], Trial]] = []
        for dialect in islice(dialects(case.model, self.function.name), MOST_DIALECTS):
            trial = replace(self, function=replace(self.function, dialect=dialect))
            finding = trial(case)
            if finding.is_right or (finding.stopped and not ranked):
                return trial
            if finding.stopped:
                break
            ran = finding.outcome == Outcome.DIFFERS
            ranked.append(((not (ran and finding.cause), bool(dialect.conventions), not ran), trial))
        return min(ranked, key=lambda pair: pair[0])[1]

    def run(self, probe: Probe, smooths: bool = False) -> tuple[Finding, Case] | None:
        """The worst finding on the probe's cases, with the smallest input that shows it."""
        found = []
        for case in self.supply.cases(probe, probe.sizes, self.iterations):
            finding = self(case)
            if finding.outcome == Outcome.DIFFERS and finding.error < math.inf and not finding.cause:
                finding = _excused(finding, smooths, probe)
            if not finding.is_right:
                return (finding, case) if finding.stopped else self._shrunk(finding, case, probe)
            found.append((finding, case))
        return max(found, key=lambda pair: pair[0].outcome == Outcome.CONVENTION, default=None)

    def _shrunk(self, finding: Finding, case: Case, probe: Probe) -> tuple[Finding, Case]:
        """Fewer components and columns, then fewer rows, then fewer digits, while the fault stays."""
        best = finding, case

        def improve(cases: Iterable[Case]) -> bool:
            nonlocal best
            sound = (case for case in cases if case.is_sound(self.iterations, least=0.25))
            for smaller in islice(sound, MOST_TRIES):
                if (again := self(smaller)).shows(finding):
                    best = again, smaller
                    return True
                if again.stopped:
                    break
            return False

        improve(self.supply.cases(probe, probe.smaller, self.iterations))
        while improve(best[1].with_fewer_rows()):
            pass
        improve(map(best[1].rounded, (2, 3)))
        return best


def _excused(finding: Finding, smooths: bool, probe: Probe) -> Finding:
    """A difference with no known cause, where smoothing is enough to explain it."""
    if smooths:
        return excused(finding, "Its smoothing changes the result here.")
    if probe is SMALL_SCALE:
        return excused(finding, "It has a fixed epsilon or floor, so its result depends on the units.")
    return finding
