"""The kinds of input that code is tried on: usual and extreme, for any model."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from derive.em.model import Model, bare_name
from numeric.arrays import Array
from numeric.formulas import Formulas
from numeric.simulation import random_problem
from numeric.validation.cases import Case
from numeric.validation.readings import gap

UNDERFLOW = -760  # the exponential of less is 0 in double precision
ATTEMPTS = 25
WIDE = 50  # columns from which responsibilities are all but hard


class Sizes(NamedTuple):
    rows: int
    components: int
    width: int


USUAL = (Sizes(40, 3, 2), Sizes(50, 2, 5))
SMALL = (Sizes(8, 2, 1), Sizes(12, 2, 2))


@dataclass(frozen=True)
class Probe:
    name: str
    change: Callable[[Case], Case | None] = lambda case: case  # None if the model has no such input
    sizes: tuple[Sizes, ...] = USUAL[:1]
    smaller: tuple[Sizes, ...] = SMALL


@dataclass(frozen=True)
class Supply:
    """Makes the cases of a probe. The same seed gives the same ones."""

    formulas: Formulas
    constants: Mapping[str, Array]
    components: int | None
    seed: int
    _made: dict[object, Case | None] = field(default_factory=dict)  # every function gets the same cases

    def cases(self, probe: Probe, sizes: tuple[Sizes, ...], iterations: int) -> Iterator[Case]:
        """For each size that allows it, a case that stays sound through so many iterations."""
        model = self.formulas.model
        for size in sizes:
            if iterations and size.width >= WIDE and (len(model.data) > 1 or _has_matrices(model)):
                continue  # with more columns than rows, its matrices would be singular
            for attempt in range(ATTEMPTS if size.width < WIDE else 4):
                drawn = self._drawn(size, attempt)
                if size.width < WIDE and not _is_telling(drawn):
                    continue
                if (probe, drawn) not in self._made:
                    self._made[probe, drawn] = probe.change(drawn)
                if (case := self._made[probe, drawn]) is None:
                    break
                if case.is_sound(iterations) and (not iterations or _is_stable(case)):
                    yield case
                    break

    def _drawn(self, size: Sizes, attempt: int) -> Case:
        if (size, attempt) not in self._made:
            rng = np.random.default_rng([self.seed, *size, attempt])
            shape = size.rows, self.components or size.components, size.width
            problem = random_problem(self.formulas.model, rng, *shape, self.constants)
            self._made[size, attempt] = Case(self.formulas, *problem)
        return cast(Case, self._made[size, attempt])

    @cached_property
    def extremes(self) -> tuple[Probe, ...]:
        # With a matrix for each component, 400 columns underflow as well, and keep plain code quick.
        widest = 400 if _has_matrices(self.formulas.model) else 1200
        narrower = tuple(Sizes(6, 2, widest // share) for share in (8, 4, 2))
        has_columns = any(len(symbol.axes) > 1 for symbol in self.formulas.model.data)
        several_sizes = any(len({*symbol.axes[1:]}) > 1 for symbol in self.formulas.model.parameters)
        wide = Probe("wide data", sizes=(Sizes(6, 2, widest),), smaller=narrower)
        return (
            Probe("an outlier", _with_outlier),
            *([wide] if has_columns and not several_sizes else []),
            Probe("a large scale", lambda case: _scaled(case, 1e6)),
            SMALL_SCALE,
        )


def _has_matrices(model: Model) -> bool:
    return any(len(symbol.shape) > 1 for symbol in model.parameters)


def _is_stable(case: Case) -> bool:
    """Whether rounding leaves the M-step alone, as adding up the rows in another order shows."""
    other = case.on_rows(np.arange(case.rows)[::-1]).next.parameters
    tolerance = 1e-6 if case.searched else 1e-11
    return all(gap(other[name], value) < tolerance for name, value in case.next.parameters.items())


def _is_telling(case: Case) -> bool:
    """Unequal weights and soft responsibilities, without which several faults leave no trace."""
    weights = case.parameters[case.weight]
    return len(weights) == 1 or (
        weights.max() > 1.3 * weights.min() and case.responsibilities.max(axis=1).min() < 0.9
    )


def _with_outlier(case: Case) -> Case | None:
    """The last unlabelled row, moved out until its density underflows under every component."""
    labels = case.model.labels
    row = np.flatnonzero(case.data[bare_name(labels.symbol)] == 0)[-1] if labels else -1
    name = bare_name(case.model.data[0])
    for power in range(2, 40):
        values = case.data[name].copy()
        values[row] = np.ceil(abs(values[row]) + 0.5) * round(1.5**power)
        moved = replace(case, data=case.data | {name: values})
        if not moved.is_possible():
            break
        if moved.log_joint[row].max() < UNDERFLOW:
            return moved
    return None


def _scaled(case: Case, factor: float) -> Case | None:
    """The data in other units, with parameters fitted to them. Constants and priors would not follow."""
    domains = {bare_name(symbol): symbol.domain for symbol in case.model.data}
    if (
        case.model.constants
        or case.model.prior
        or any(d.integer or d.values or d.high for d in domains.values())
    ):
        return None
    scaled = replace(case, data=case.data | {name: factor * case.data[name] for name in domains})
    return scaled.at(case.formulas.m_step(scaled.data, case.responsibilities))


SMALL_SCALE = Probe("a small scale", lambda case: _scaled(case, 1e-5))
