"""One fit: checking its input, and choosing among starts."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from math import isfinite
from numbers import Integral
from typing import Any

import numpy as np

from derive.em.model import bare_name
from derive.errors import InputError
from numeric.binding import unknown_name
from numeric.compiler.functions import Array, Arrays
from numeric.compiler.tensors import WEIGHTS
from numeric.fitting.convergence import Climb, Progress, Run
from numeric.fitting.diagnosis import redundancies
from numeric.fitting.edges import with_better_edges
from numeric.fitting.inputs import BadCell, checked_known, checked_start
from numeric.fitting.passes import Passes
from numeric.fitting.result import Fit
from numeric.fitting.starts import Starts
from numeric.maximising.domains import regions_of
from numeric.problem import Problem, take_rows

TRIAL_STEPS, TRIAL_GAIN = 60, 1e-6  # how far each start is followed before the best is chosen


@dataclass(frozen=True)
class Search:
    """How hard to look."""

    restarts: int = 10
    tolerance: float = 1e-8  # the distance left to the limit, in standard errors of a single row
    most_steps: int = 10_000

    def __post_init__(self) -> None:
        if (
            not all(isinstance(n, Integral) and n >= 1 for n in (self.restarts, self.most_steps))
            or not self.tolerance >= 0
        ):
            raise InputError(
                "n_init and max_iter must be whole numbers from 1 on, and tol must not be negative."
            )


class Fitter:
    """One model, one set of data and one number of components."""

    def __init__(
        self,
        problem: Problem,
        known: Mapping[str, Any],
        start: Mapping[str, Any],
        fixed: Collection[str],
        search: Search,
        report: Callable[[str], None] | None,
    ) -> None:
        self.problem, self.search, self.report = problem, search, report
        known = checked_known(problem, known)
        self.kept = None if known[WEIGHTS].all() else np.flatnonzero(known[WEIGHTS])
        known = known if self.kept is None else take_rows(problem.model, known, self.kept)
        regions = regions_of(problem, known)
        self.given, self.notes = checked_start(problem, known, regions, start), []
        fixed, labels = {*fixed}, problem.model.labels
        if (
            labels
            and not labels.count_in_weights
            and known[bare_name(labels.symbol)].all()
            and problem.weight not in fixed
        ):
            fixed.add(problem.weight)
            self.notes.append(
                "Every row is labelled, so the data say nothing of the weights. They stay as they started."
            )
        for name in sorted(fixed - self.given.keys()):
            if name not in regions:
                raise unknown_name(name, "a parameter of this model", list(regions))
            if name != problem.weight:
                raise InputError(f"{name} is fixed but has no value.\nGive it one in the start.")
            self.given[name] = np.full(problem.component.length, 1 / problem.component.length)
        self.passes = Passes(problem, known, regions, fixed)

    def fit(self, iterations: int | None, rng: np.random.Generator) -> Fit:
        starts = Starts(self.passes, self.given, rng)
        chosen = self.given.keys() - self.passes.fixed or self.given.keys() == self.passes.regions.keys()
        run = self._finished(starts.pooled, iterations) if chosen else self._best(starts, iterations)
        parameters = run.last.parameters
        if not chosen and not run.fault and iterations is None:
            parameters = self._in_order(run)
        warnings = [run.fault] if run.fault else redundancies(self.passes, parameters)
        if not (run.converged or run.fault or iterations is not None):
            warnings.insert(
                0, f"The fit had not converged after {run.iterations} steps. Go on from it as a start."
            )
        return Fit(
            self.problem.model, {name: np.array(parameters[name]) for name in self.passes.regions},
            run.last.log_likelihood, run.iterations, run.converged, (*warnings, *self.notes), run.history,
            self._free_parameters(parameters), self.passes.total, bool(run.fault),
        )  # fmt: skip

    def _progress(self, stage: str) -> Progress | None:
        report = self.report
        return (
            (lambda steps, value: report(f"{stage}step {steps}, objective {value:.10g}")) if report else None
        )

    def _finished(self, start: Arrays, iterations: int | None, taken: int = 0) -> Run:
        climb = Climb(self.passes, start, self._progress(""), taken)
        if not isfinite(climb.here.log_likelihood):
            raise self._impossible(start)
        if iterations is None:
            return climb.to_limit(self.search.tolerance, self.search.most_steps)
        return climb.exactly(iterations, self.search.tolerance)

    def _best(self, starts: Starts, iterations: int | None) -> Run:
        """Finish the most promising start. If it collapses, finish the next."""
        failed = []
        for start, taken in self._promising(starts, trial=iterations is None):
            run = self._finished(start, iterations, taken)
            if not run.fault:
                return run
            failed.append(run)
        return (
            failed[0]
            if failed
            else self._finished(next(filter(None, islice(starts, 3)), starts.pooled), iterations)
        )

    def _promising(self, starts: Starts, trial: bool) -> Iterator[tuple[Arrays, int]]:
        """Starts, the best first, and the steps that a short run on the sample took to reach them.

        Further rounds follow if need be."""
        sample, source = starts.sample, iter(starts)
        restarts = self.search.restarts if trial and self.problem.component.length > 1 else 1
        for _ in range(3):
            runs = []
            for number, start in enumerate(islice(source, restarts), 1):
                if start:
                    climb = Climb(sample, start, self._progress(f"start {number} of {restarts}, "))
                    runs.append(
                        climb.to_limit(
                            1e-4, min(TRIAL_STEPS, self.search.most_steps // 2) * trial, TRIAL_GAIN
                        )
                    )
            for run in sorted(
                (run for run in runs if not run.fault), key=lambda run: -self._merit(run, sample)
            )[:3]:
                start = run.last.parameters
                if start := start if sample is self.passes else starts.carried(start, self.passes):
                    yield with_better_edges(self.passes, start) if restarts > 1 else start, run.iterations

    def _merit(self, run: Run, sample: Passes) -> float:
        """The objective, less a charge for each component with more parameters than rows. In continuous data
        a few rows that happen to lie close make a high and meaningless maximum."""
        problem = self.problem
        if all(symbol.domain.integer for symbol in problem.model.data):
            return run.last.objective
        each = (
            sum(self._size(n) for n, x in problem.unknowns.items() if problem.component in x.axes)
            / problem.component.length
        )
        thin = run.last.parameters[problem.weight] * sample.rows < each
        return float(run.last.objective - each * thin.sum() * sample.total / sample.rows)

    def _size(self, name: str) -> int:
        region = self.passes.regions[name]
        size, side = int(np.prod(region.shape)), region.shape[-1] if region.shape else 1
        return size // side * (side + 1) // 2 if region.declaration.domain.symmetric else size

    def _free_parameters(self, parameters: Arrays) -> int:
        free = self.passes.regions.keys() - self.passes.fixed
        bound = [residual for residual in self.problem.residuals if residual.node.inputs & free]
        return sum(map(self._size, free)) - sum(int(np.prod(residual.node.shape)) for residual in bound)

    def _in_order(self, run: Run) -> Arrays:
        """Components sorted by their first parameter, if the model does not tell them apart."""
        problem, parameters = self.problem, run.last.parameters
        places = {
            n: x.axes.index(problem.component)
            for n, x in problem.unknowns.items()
            if problem.component in x.axes
        }
        first = [*places][min(1, len(places) - 1)]
        order = np.lexsort(
            np.moveaxis(parameters[first], places[first], -1).reshape(-1, problem.component.length)[::-1]
        )
        ordered = parameters | {name: parameters[name].take(order, place) for name, place in places.items()}
        if not problem.exchangeable or any((ordered[n] != parameters[n]).any() for n in self.passes.fixed):
            return parameters
        return ordered

    def _impossible(self, start: Arrays) -> InputError:
        log_joint: Array = self.passes.log_joint(start)
        row = int((~np.isfinite(log_joint.max(axis=0))).argmax())
        value = "0" if log_joint[:, row].max() < 0 else "infinite or undefined"
        remedy = "Start elsewhere, or check" if self.given else "Check"
        cause = f"its density is {value} under every component.\n{remedy} the row against the model."
        name = bare_name(self.problem.model.data[0])
        return BadCell(name, row if self.kept is None else int(self.kept[row]), None, cause)
