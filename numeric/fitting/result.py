"""A fitted mixture."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import log
from typing import Any

import numpy as np

from derive.em.model import Model, bare_name
from derive.errors import InputError
from derive.wording import counted
from numeric.arrays import Array, Arrays
from numeric.fitting.inputs import checked_known
from numeric.formulas import softmax
from numeric.maximising.domains import EPSILON, regions_of
from numeric.problem import problem_for, take_rows, with_weights


class FitWarning(UserWarning):
    """A fit that collapsed, did not converge, or has more components than it uses."""


@dataclass(frozen=True)
class Fit:
    model: Model
    parameters: Arrays
    log_likelihood: float  # of all the data, without the prior
    iterations: int
    converged: bool
    warnings: tuple[str, ...]
    history: tuple[float, ...]  # the objective, at the start and after each accepted step
    free_parameters: int
    rows: float  # their total weight
    collapsed: bool = False
    candidates: Mapping[int, float] = field(default_factory=dict)  # BIC for each k that gave a sound fit

    @property
    def components(self) -> int:
        return len(self.parameters[bare_name(self.model.weight)])

    @property
    def bic(self) -> float:
        return self.free_parameters * log(self.rows) - 2 * self.log_likelihood

    @property
    def aic(self) -> float:
        return 2 * self.free_parameters - 2 * self.log_likelihood

    def log_joint(self, data: Mapping[str, Any]) -> Array:
        """log πₖ p(xᵢ | k), K × N, for data that need not lie in their declared sets."""
        arrays = with_weights(self.model, data) | self.parameters
        return problem_for(self.model, arrays).joint_program(arrays)[0]

    def log_densities(self, data: Mapping[str, Any]) -> Array:
        """Each row's term of the log-likelihood."""
        known = self._checked(data)
        with np.errstate(all="ignore"):
            return (
                softmax(self.log_joint(known))
                * problem_for(self.model, known, self.components).counts_program(known)[0]
            )

    def responsibilities(self, data: Mapping[str, Any]) -> Array:
        """N × K. A row that is impossible under every component goes to those that it contradicts least."""
        known = self._checked(data)
        shares = self.log_joint(known)
        if (impossible := np.flatnonzero(shares.max(axis=0) == -np.inf)).size:
            message = f"Row {impossible[0] + 1} ({impossible.size} in all) has density 0 in every component."
            warnings.warn(
                f"{message} Its responsibilities are a limit, or else the weights.", FitWarning, stacklevel=3
            )
            shares[:, impossible] = self._in_the_limit(take_rows(self.model, known, impossible))
        softmax(shares)
        return shares.T

    def _in_the_limit(self, known: Mapping[str, Any]) -> Array:
        problem = problem_for(self.model, known, self.components)
        inward = {}
        for name, region in regions_of(problem, known).items():
            value = self.parameters[name]
            inward[name] = value + EPSILON * (value == region.low) - EPSILON * (value == region.high)
        (shares,) = problem.joint_program({**known, **inward})
        return np.where(shares.max(axis=0) > -np.inf, shares, np.log(inward[problem.weight])[:, None])

    def _checked(self, data: Mapping[str, Any]) -> dict[str, Any]:
        problem = problem_for(self.model, self.parameters | dict(data))
        for name, variable in problem.unknowns.items():
            if variable.node.shape != self.parameters[name].shape:
                raise InputError(
                    f"These data need {name} of shape {variable.node.shape}, "
                    f"but it was fitted with shape {self.parameters[name].shape}."
                )
        return checked_known(problem, with_weights(self.model, data))

    def table(self) -> Iterator[tuple[str, Sequence[Any]]]:
        """Each parameter in LaTeX, with its value for each component, or its one value if it is shared."""
        from derive.notation.building import symbol
        from derive.notation.printer import latex

        for declared in self.model.unknowns:
            value, axis = self.parameters[bare_name(declared)], self.model.component_axis(declared)
            each = value[None] if axis is None else np.moveaxis(value, axis, 0)
            yield latex(symbol(declared)), each.tolist()

    @property
    def summary(self) -> str:
        outcome = "converged" if self.converged else "not converged"
        steps = counted(self.iterations, "step")
        return f"Log-likelihood {self.log_likelihood:.6f}, BIC {self.bic:.3f}; {outcome} after {steps}."

    def _repr_markdown_(self) -> str:
        from derive.display import array_latex, table_markdown

        header = ["Parameter", *(f"Component {k + 1}" for k in range(self.components))]
        rows = [
            [
                f"${name}$",
                *(f"${array_latex(value)}$" for value in values),
                *["shared"] * (self.components - len(values)),
            ]
            for name, values in self.table()
        ]
        return "\n\n".join(
            [table_markdown(header, rows), self.summary, *(f"Warning: `{text}`" for text in self.warnings)]
        )
