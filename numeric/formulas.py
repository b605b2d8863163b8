"""The derived E-step, M-step, Q and likelihood as plain functions, computed just as they are written.

`data` holds the data, the labels and the constants, by bare name. Responsibilities are N × K.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from derive.em.derivation import Update
from derive.em.model import Model, bare_name
from numeric.arrays import Array, Arrays
from numeric.compiler.tensors import RESPONSIBILITIES
from numeric.maximising.domains import LARGEST, regions_of
from numeric.maximising.guess import guess
from numeric.maximising.mstep import MStep, derived_updates
from numeric.problem import Problem, problem_for, with_weights

Values = Mapping[str, Any]


def softmax(logits: Array) -> Array:
    """Turn each column of logs into probabilities, in place. Returns the log of each column's total."""
    top = np.maximum.reduce(logits, initial=-LARGEST)  # finite, so that an impossible column gives log 0
    logits -= top
    np.exp(logits, out=logits)
    total = np.add.reduce(logits)
    logits /= total
    top += np.log(total, out=total)
    return np.asarray(top)


class Formulas:
    def __init__(self, model: Model, updates: Sequence[Update] | None = None) -> None:
        self.model, self.updates = model, updates
        self._m_steps: dict[Problem, MStep] = {}

    def log_joint(self, data: Values, parameters: Values) -> Array:
        """log πₖ p(xᵢ | k). It is −∞ where a label rules k out."""
        problem, arrays = self._given(data, parameters)
        return problem.joint_program(arrays)[0].T.copy()

    def e_step(self, data: Values, parameters: Values) -> Array:
        return self._posterior(data, parameters)[0]

    def log_likelihood(self, data: Values, parameters: Values) -> float:
        problem, arrays = self._given(data, parameters)
        return float(problem.counts_program(arrays)[0] @ self._posterior(data, parameters)[1])

    def log_prior(self, data: Values, parameters: Values) -> float:
        problem, arrays = self._given(data, parameters)
        return float(problem.prior_program(arrays)[0])

    def objective(self, data: Values, parameters: Values) -> float:
        """What EM never lowers."""
        return self.log_likelihood(data, parameters) + self.log_prior(data, parameters)

    def q(self, data: Values, responsibilities: Array, parameters: Values) -> float:
        problem, arrays = self._given(data, parameters, responsibilities)
        return float(problem.q_program(arrays)[0])

    def constraints(self, data: Values, parameters: Values) -> Array:
        """The residual of each equality that the parameters must meet."""
        problem, arrays = self._given(data, parameters)
        return np.concatenate([np.ravel(residual) for residual in problem.residual_program(arrays)])

    def m_step(self, data: Values, responsibilities: Array, parameters: Values | None = None) -> Arrays:
        """The parameters that maximise Q. A numeric search sets out from `parameters`, if they are given."""
        problem, arrays = self._given(data, parameters or {}, responsibilities)
        if problem not in self._m_steps:
            updates = derived_updates(self.model) if self.updates is None else self.updates
            self._m_steps[problem] = MStep(problem, updates)
        m_step, regions = self._m_steps[problem], regions_of(problem, arrays)
        if m_step.needs_start:
            arrays |= guess(problem, arrays, regions, [name for name in regions if name not in arrays])
        return m_step(arrays, regions, len(responsibilities))

    def _posterior(self, data: Values, parameters: Values) -> tuple[Array, Array]:
        responsibilities = self.log_joint(data, parameters)
        with np.errstate(all="ignore"):
            return responsibilities, softmax(responsibilities.T)

    def _given(
        self, data: Values, parameters: Values, responsibilities: Any = None
    ) -> tuple[Problem, Arrays]:
        arrays = {name: np.asarray(value, dtype=float) for name, value in {**data, **parameters}.items()}
        if responsibilities is None:
            return problem_for(self.model, arrays), with_weights(self.model, arrays)
        shares = np.asarray(responsibilities, dtype=float)
        problem = problem_for(self.model, arrays, shares.shape[1])
        if self.model.labels:
            labels = arrays[bare_name(self.model.labels.symbol)][:, None]
            shares = np.where(labels == 0, shares, labels == np.arange(1, shares.shape[1] + 1))
        return problem, with_weights(self.model, arrays) | {RESPONSIBILITIES: shares}
