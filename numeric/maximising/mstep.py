"""One M-step, put together from a derivation's updates."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from derive.em.derivation import Update
from derive.em.model import Model, bare_name
from derive.em.occurrences import symbols_in
from derive.errors import TooMuchWork
from derive.notation import syntax as s
from derive.proof.verdicts import Verdict
from numeric.arrays import Arrays
from numeric.compiler import tensors as t
from numeric.compiler.functions import NOT_SMOOTH
from numeric.compiler.precision import precisely
from numeric.compiler.program import Program
from numeric.compiler.tensors import Tensor, Unsupported
from numeric.maximising.domains import Regions
from numeric.maximising.kinks import KinkSearch
from numeric.maximising.newton import Newton
from numeric.maximising.smoothing import Smoothing
from numeric.problem import Problem

Rewriting = Callable[[Sequence[Tensor]], list[Tensor]]
MOST_SWEEPS = 100


@lru_cache(maxsize=64)
def derived_updates(model: Model, fixed: frozenset[str] = frozenset()) -> tuple[Update, ...]:
    """The updates when some parameters are held. Those are derived again as constants, since an update that
    was solved together with a held parameter is no longer the maximiser."""
    from derive.em.updates import find_updates

    held = tuple(parameter for parameter in model.parameters if bare_name(parameter) in fixed)
    if held:
        free = tuple(parameter for parameter in model.parameters if parameter not in held)
        unknown = {model.weight, *free}
        kept = [
            (constraint, multiplier)
            for constraint, multiplier in zip(model.constraints, model.multipliers[1:], strict=True)
            if any(part.declaration in unknown for part in symbols_in(constraint))
        ]
        model = replace(
            model,
            parameters=free,
            constants=model.constants + held,
            constraints=tuple(constraint for constraint, _ in kept),
            multipliers=(model.multipliers[0], *(multiplier for _, multiplier in kept)),
        )
    with suppress(TooMuchWork):
        return find_updates(model)
    return ()  # then every parameter is found numerically


class MStep:
    """`rewrite` may put sufficient statistics in place of the sums over the rows."""

    def __init__(
        self,
        problem: Problem,
        updates: Sequence[Update],
        fixed: Collection[str] = (),
        rewrite: Rewriting = list,
    ) -> None:
        self.problem, self.rewrite = problem, rewrite
        self.free = [name for name in problem.unknowns if name not in fixed]
        rough = problem.inside(NOT_SMOOTH)
        closed = _closed_forms(problem, [update for update in updates if update.parameter in self.free])
        smooth = [name for name in self.free if name not in closed and name not in rough]
        # A closed form in terms of a numeric parameter joins it, so that Newton's method sees the coupling.
        smooth += [n for n, value in closed.items() if value.node.inputs & {*smooth} and n not in rough]
        self.closed = [name for name in closed if name not in smooth]
        self.program = Program(rewrite([closed[name] for name in self.closed]))
        searched = [name for name in self.free if name in rough and name not in closed]
        self.needs_start = bool(
            smooth or searched or any(closed[n].node.inputs & {*self.free} for n in self.closed)
        )
        self.searches = [KinkSearch(problem, self._objective, name) for name in searched]
        cornered = [search for search in self.searches if search.name not in problem.in_support]
        tied = sum(search.coordinates.size for search in cornered) > 1
        self.smoothing = (
            Smoothing(problem, self._objective, [search.name for search in cornered]) if tied else None
        )
        self.newton = Newton(problem, self._objective, smooth) if smooth else None
        self.value = Program([self._objective]) if searched else None

    @cached_property
    def _objective(self) -> Tensor:
        total = t.product(self.problem.varying, over=[self.problem.component]) + self.problem.log_prior
        return self.rewrite([total])[0]

    @cached_property
    def _bounded_newton(self) -> Newton | None:
        rough = self.problem.inside(NOT_SMOOTH)
        names = [name for name in self.free if name not in rough and name != self.problem.weight]
        return Newton(self.problem, self._objective, names) if names else None

    def __call__(
        self, arrays: Mapping[str, Any], regions: Regions, rows: float, precise: bool = False
    ) -> Arrays:
        """The new parameters, from arrays that hold the old ones and the responsibilities or statistics."""
        if self.value is None:
            return self._sweep(dict(arrays), regions, rows, precise)
        best = {name: arrays[name] for name in self.problem.unknowns}
        value = float(self.value(arrays)[0])
        if self.smoothing:
            with np.errstate(all="ignore"):
                best |= self.smoothing(arrays, regions, rows)
        for sweep in range(MOST_SWEEPS):
            trial = self._sweep({**arrays, **best}, regions, rows)
            gain = float(self.value({**arrays, **trial})[0]) - value
            if sweep == 0 or not gain < 0:
                best, value = trial, value + gain
            if not gain > 1e-14 * rows:
                break
        return best

    def _sweep(self, arrays: dict[str, Any], regions: Regions, rows: float, precise: bool = False) -> Arrays:
        for search in self.searches:
            arrays |= search(arrays, regions)
        newton = self.newton
        values = precisely(self.program, arrays) if precise else self.program(arrays)
        for name, value in zip(self.closed, values, strict=True):
            arrays[name] = clipped = value if name == self.problem.weight else regions[name].clipped(value)
            if clipped is not value and (abs(clipped - value) > 1e-9).any():
                newton = self._bounded_newton  # the stationary point is out of bounds, so the rest must adapt
        if newton:
            with np.errstate(all="ignore"):
                arrays |= newton(arrays, regions, rows)
        return {name: np.asarray(arrays[name]) for name in self.problem.unknowns}


def _closed_forms(problem: Problem, updates: Sequence[Update]) -> dict[str, Tensor]:
    """Each parameter's new value as a graph, with the closed forms before it put in."""
    closed: dict[str, Tensor] = {}
    for name in dict.fromkeys(update.parameter for update in updates):
        variable = problem.unknowns[name]
        value = variable  # an entry that no update names keeps its value
        with suppress(Unsupported):  # such as an arg max, which is then found numerically
            for update in (update for update in updates if update.parameter == name):
                value = _updated(problem, update, value)
            if problem.declarations[name].domain.symmetric:
                value = (value + value.renamed(variable.axes[-2:], variable.axes[:-3:-1])) * 0.5
            closed[name] = t.arranged(t.substituted([value], closed)[0], variable.axes)
    return closed


def _updated(problem: Problem, update: Update, old: Tensor) -> Tensor:
    if update.value is None or update.verdict == Verdict.REFUTED:
        raise Unsupported("no closed form")
    scope, indices, axes = problem.scope, update.symbol.indices, problem.unknowns[update.parameter].axes
    places = []
    for index, axis, values in zip(indices, axes, update.symbol.declaration.axes, strict=False):
        if isinstance(index, s.Index):
            scope, _ = scope.bind(index, axis)
        else:
            places.append(t.apply("=", t.positions(axis) + scope.lower(values.first), scope.lower(index)))
    value, here = scope.lower(update.value, axes[len(indices) :]), t.product(*places)
    return here * value + t.apply("=", here, t.constant(0)) * old if places else value
