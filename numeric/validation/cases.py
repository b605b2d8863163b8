"""One input, and what the derived formulas make of it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from derive.em.model import Model, bare_name
from derive.notation.syntax import ArgMax
from numeric.arrays import Array, Arrays
from numeric.formulas import Formulas
from numeric.maximising.domains import region_of
from numeric.problem import problem_for, row_symbols, take_rows, with_weights

LEAST_COUNT = 1.5  # the updates divide by Nₖ, so no component of a case is lighter than this


@dataclass(frozen=True, eq=False)
class Case:
    formulas: Formulas
    data: Arrays
    parameters: Arrays

    @property
    def model(self) -> Model:
        return self.formulas.model

    @property
    def weight(self) -> str:
        return bare_name(self.model.weight)

    @property
    def rows(self) -> int:
        return len(self.data[bare_name(self.model.data[0])])

    @property
    def searched(self) -> bool:
        """Whether some update has no formula, so that a right answer may differ from ours."""
        return any(isinstance(update.value, ArgMax | None) for update in self.formulas.updates or ())

    @cached_property
    def log_joint(self) -> Array:
        return self.formulas.log_joint(self.data, self.parameters)

    @property
    def underflows(self) -> bool:
        """Whether some row's density is beyond the range of floating point."""
        return bool(abs(self.log_joint.max(axis=1)).max() > 700)

    @cached_property
    def responsibilities(self) -> Array:
        return self.formulas.e_step(self.data, self.parameters)

    @cached_property
    def log_likelihood(self) -> float:
        return self.formulas.log_likelihood(self.data, self.parameters)

    @cached_property
    def next(self) -> "Case":
        return self.at(self.m_step(self.responsibilities))

    def after(self, iterations: int) -> "Case":
        return self.next.after(iterations - 1) if iterations else self

    def m_step(self, responsibilities: Array) -> Arrays:
        return self.formulas.m_step(self.data, responsibilities, self.parameters)

    def q(self, parameters: Arrays) -> float:
        return self.formulas.q(self.data, self.responsibilities, parameters)

    def at(self, parameters: Mapping[str, Array]) -> "Case":
        return replace(self, parameters=self.parameters | dict(parameters))

    def on_rows(self, rows: Any) -> "Case":
        return replace(self, data=take_rows(self.model, self.data, rows))

    def is_possible(self, slack: float = 1e-12) -> bool:
        """Whether all values are in their sets, the constraints hold, and each row has some probability."""
        values = self.data | self.parameters
        problem, known = problem_for(self.model, values), with_weights(self.model, values)
        declared = (*self.model.data, *self.model.unknowns)
        return (
            all(region_of(problem, symbol, known).holds(values[bare_name(symbol)]) for symbol in declared)
            and abs(self.formulas.constraints(self.data, self.parameters)).max() <= slack
            and bool(np.isfinite(self.log_likelihood))
        )

    def is_sound(self, iterations: int, least: float = LEAST_COUNT) -> bool:
        """Whether the derivation's side conditions hold through so many steps."""
        if not (iterations and self._possible):
            return self._possible
        return self.responsibilities.sum(axis=0).min() >= least and self.next.is_sound(iterations - 1, least)

    @cached_property
    def _possible(self) -> bool:
        return self.is_possible()

    def with_fewer_rows(self) -> Iterator["Case"]:
        """Without half of the rows, then a quarter, and so on."""
        rows, size = np.arange(self.rows), self.rows // 2
        while size:
            yield from (self.on_rows(rows[rows // size != part]) for part in range(self.rows // size))
            size //= 2

    def rounded(self, digits: int) -> "Case":
        """With so many significant digits. Values that summed to 1 along their last axis still do."""

        def short(value: Array) -> Array:
            rounded = np.array([float(f"{entry:.{digits}g}") for entry in value.flat]).reshape(value.shape)
            if value.ndim and np.allclose(value.sum(axis=-1), 1):
                rounded[..., -1] = (1 - rounded[..., :-1].sum(axis=-1)).round(12)
            return rounded

        data = {name: short(self.data[name]) for name in map(bare_name, row_symbols(self.model))}
        return Case(self.formulas, self.data | data, {name: short(v) for name, v in self.parameters.items()})
