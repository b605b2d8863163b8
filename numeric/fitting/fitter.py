"""One fit: from checked input to a result."""

from collections.abc import Collection, Mapping
from itertools import islice
from math import isfinite, prod
from typing import Any

import numpy as np

from derive.em.model import bare_name
from derive.errors import InputError
from numeric.arrays import Array, Arrays
from numeric.compiler.tensors import WEIGHTS
from numeric.fitting.convergence import Climb, Run
from numeric.fitting.diagnosis import redundancies
from numeric.fitting.inputs import BadCell, checked_known, checked_start
from numeric.fitting.passes import Passes
from numeric.fitting.result import Fit
from numeric.fitting.selection import TRIAL_STEPS, Report, Search, progress_of, promising
from numeric.fitting.starts import Starts
from numeric.maximising.domains import regions_of
from numeric.problem import Problem, take_rows

ALL_LABELLED = "Every row is labelled, so the data say nothing of the weights. They stay as they started."


class Fitter:
    """One model, one set of data and one number of components."""

    def __init__(
        self,
        problem: Problem,
        known: Mapping[str, Any],
        start: Mapping[str, Any],
        fixed: Collection[str],
        search: Search,
        report: Report | None,
    ) -> None:
        self.problem, self.search, self.report = problem, search, report
        known = checked_known(problem, known)
        self.kept = None if known[WEIGHTS].all() else np.flatnonzero(known[WEIGHTS])
        known = known if self.kept is None else take_rows(problem.model, known, self.kept)
        regions, labels = regions_of(problem, known), problem.model.labels
        self.given = checked_start(problem, known, regions, start)
        self.notes = []
        all_labelled = labels and not labels.count_in_weights and known[bare_name(labels.symbol)].all()
        if all_labelled and problem.weight not in fixed:
            fixed, self.notes = {*fixed, problem.weight}, [ALL_LABELLED]
        for name in sorted({*fixed} - self.given.keys()):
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
            parameters = self._in_order(parameters)
        warnings = [run.fault] if run.fault else redundancies(self.passes, parameters)
        if not (run.converged or run.fault) and iterations is None:
            warnings.append(f"The fit had not converged after {run.iterations} steps. Start again from it.")
        return Fit(
            model=self.problem.model,
            parameters={name: np.array(parameters[name]) for name in self.passes.regions},
            log_likelihood=run.last.log_likelihood,
            iterations=run.iterations,
            converged=run.converged,
            warnings=(*warnings, *self.notes),
            history=run.history,
            free_parameters=self._free_parameters(),
            rows=self.passes.total,
            collapsed=bool(run.fault),
        )

    def _finished(self, start: Arrays, iterations: int | None, taken: int = 0) -> Run:
        climb = Climb(self.passes, start, progress_of(self.report), taken)
        if not isfinite(climb.here.log_likelihood):
            raise self._impossible(start)
        if iterations is None:
            return climb.to_limit(self.search.tolerance, self.search.most_steps)
        return climb.exactly(iterations, self.search.tolerance)

    def _best(self, starts: Starts, iterations: int | None) -> Run:
        """Finish the most promising start. If it collapses, finish the next."""
        steps = min(TRIAL_STEPS, self.search.most_steps // 2) if iterations is None else 0
        restarts = self.search.restarts if iterations is None and self.problem.component.length > 1 else 1
        failed = []
        for start, taken in promising(starts, restarts, steps, self.report):
            run = self._finished(start, iterations, taken)
            if not run.fault:
                return run
            failed.append(run)
        if failed:
            return failed[0]
        return self._finished(next(filter(None, islice(starts, 3)), starts.pooled), iterations)

    def _free_parameters(self) -> int:
        regions = self.passes.regions
        free = regions.keys() - self.passes.fixed
        bound = [residual.node.shape for residual in self.problem.residuals if residual.node.inputs & free]
        return sum(regions[name].size for name in free) - sum(map(prod, bound))

    def _in_order(self, parameters: Arrays) -> Arrays:
        """Components sorted by their first parameter, if the model does not tell them apart."""
        places = self.problem.component_axes
        first = [*places][:2][-1]  # the weights, if nothing else differs
        keys = np.moveaxis(parameters[first], places[first], -1).reshape(-1, self.problem.component.length)
        order = np.lexsort(keys[::-1])
        ordered = parameters | {name: parameters[name].take(order, place) for name, place in places.items()}
        held = all(np.array_equal(ordered[name], parameters[name]) for name in self.passes.fixed)
        return ordered if self.problem.exchangeable and held else parameters

    def _impossible(self, start: Arrays) -> InputError:
        log_joint: Array = self.passes.log_joint(start)
        row = int((~np.isfinite(log_joint.max(axis=0))).argmax())
        value = "0" if log_joint[:, row].max() < 0 else "infinite or undefined"
        remedy = "Start elsewhere, or check" if self.given else "Check"
        cause = f"its density is {value} under every component.\n{remedy} the row against the model."
        name = bare_name(self.problem.model.data[0])
        return BadCell(name, row if self.kept is None else int(self.kept[row]), None, cause)
