"""Choosing among starts, by a short run of each."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from numbers import Integral

from derive.errors import InputError
from numeric.arrays import Arrays
from numeric.fitting.convergence import Climb, Progress, Run
from numeric.fitting.edges import with_better_edges
from numeric.fitting.passes import Passes
from numeric.fitting.starts import Starts

TRIAL_STEPS, TRIAL_GAIN, TRIAL_TOLERANCE = 60, 1e-6, 1e-4  # how far each start is followed
ROUNDS, FINALISTS = 3, 3  # of further starts while all collapse, and the starts taken from each round
Report = Callable[[str], None]


@dataclass(frozen=True)
class Search:
    """How hard to look."""

    restarts: int = 10
    tolerance: float = 1e-8  # the distance left to the limit, in standard errors of a single row
    most_steps: int = 10_000

    def __post_init__(self) -> None:
        if not all(isinstance(n, Integral) and n >= 1 for n in (self.restarts, self.most_steps)):
            raise InputError("n_init and max_iter must be whole numbers from 1 on.")
        if not self.tolerance >= 0:
            raise InputError("tol must not be negative.")


def progress_of(report: Report | None, stage: str = "") -> Progress | None:
    if report is None:
        return None
    return lambda steps, value: report(f"{stage}step {steps}, objective {value:.10g}")


def promising(
    starts: Starts, restarts: int, steps: int, report: Report | None
) -> Iterator[tuple[Arrays, int]]:
    """Starts for all the data, the best first, each with the steps that it has had on the sample."""
    sample, passes, source = starts.sample, starts.passes, iter(starts)
    for _ in range(ROUNDS):
        climbs = (
            Climb(sample, start, progress_of(report, f"start {number} of {restarts}, "))
            for number, start in enumerate(islice(source, restarts), 1)
            if start
        )
        runs = [climb.to_limit(TRIAL_TOLERANCE, steps, TRIAL_GAIN) for climb in climbs]
        sound = sorted((run for run in runs if not run.fault), key=lambda run: -_merit(run, sample))
        for run in sound[:FINALISTS]:
            reached = run.last.parameters
            if start := reached if sample is passes else starts.carried(reached, passes):
                yield with_better_edges(passes, start) if restarts > 1 else start, run.iterations


def _merit(run: Run, sample: Passes) -> float:
    """The objective, less a charge for each component with more parameters than rows.

    In continuous data, a few rows that happen to lie close make a high and meaningless maximum.
    """
    problem = sample.problem
    if all(symbol.domain.integer for symbol in problem.model.data):
        return run.last.objective
    each = sum(sample.regions[name].size for name in problem.component_axes) / problem.component.length
    thin = run.last.parameters[problem.weight] * sample.rows < each
    return float(run.last.objective - each * thin.sum() * sample.total / sample.rows)
