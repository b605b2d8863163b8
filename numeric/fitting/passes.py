"""One step of EM over a set of data: by sufficient statistics where they are accurate, else as written."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import isfinite
from typing import Any, NamedTuple

import numpy as np

from numeric.arrays import Array, Arrays, dense, is_sparse
from numeric.compiler.blocks import fold, row_blocks
from numeric.compiler.separation import Inseparable, centre_of
from numeric.compiler.tensors import RESPONSIBILITIES, WEIGHTS
from numeric.fitting.expansion import Expansion
from numeric.formulas import softmax
from numeric.maximising.domains import Regions, contains
from numeric.maximising.mstep import MStep, derived_updates
from numeric.problem import Problem, take_rows

CANCELLATION = 1e6  # κ = maxₖ Σₛ |ηₖₛ Eₖ[Tₛ]| times the machine's precision is the error of an expanded step
DISTANT = 300  # the ratio of a column's mean to its range from which its square would lose six digits
BLOCK = 250_000  # statistics and logits in one block
KEPT = 8_000_000  # statistics that may be kept from pass to pass
COMPILED_FROM = 500_000  # N · K at which the compiled softmax repays its import


class Step(NamedTuple):
    """The value of some parameters, and where EM goes from them."""

    parameters: Arrays
    log_likelihood: float
    objective: float  # with the log prior
    following: Arrays | None  # None if it was not asked for, or if some row is impossible
    sound: bool  # whether `following` lies in the declared sets
    expanded: bool  # whether sufficient statistics served, which shows that nothing is near collapse


@lru_cache(maxsize=64)
def _expansion(problem: Problem, fixed: frozenset[str]) -> Expansion | None:
    with suppress(Inseparable):
        return Expansion(problem, derived_updates(problem.model, fixed), fixed)
    return None


@lru_cache(maxsize=64)
def _m_step(problem: Problem, fixed: frozenset[str]) -> MStep:
    return MStep(problem, derived_updates(problem.model, fixed), fixed)


class Passes:
    def __init__(
        self, problem: Problem, known: Mapping[str, Any], regions: Regions, fixed: Collection[str]
    ) -> None:
        self.problem, self.known, self.regions, self.fixed = problem, known, regions, frozenset(fixed)
        self.rows, self.total = len(known[WEIGHTS]), float(known[WEIGHTS].sum())

    def on(self, rows: Any) -> "Passes":
        return Passes(self.problem, take_rows(self.problem.model, self.known, rows), self.regions, self.fixed)

    @property
    def m_step(self) -> MStep:
        return _m_step(self.problem, self.fixed)

    @cached_property
    def counts(self) -> Array:
        """How much each row counts in the likelihood."""
        labelled = self.problem.counts.node.op != "input"
        return self.problem.counts_program(self.known)[0] if labelled else np.asarray(self.known[WEIGHTS])

    @cached_property
    def _statistics(self) -> "StatisticPasses | None":
        expansion = _expansion(self.problem, self.fixed)
        return StatisticPasses(self, expansion) if expansion else None

    def log_joint(self, parameters: Arrays) -> Array:
        """K × N, by the formula as it is written."""
        return self.problem.joint_program({**self.known, **parameters})[0]

    def maximise(self, responsibilities: Array, parameters: Arrays) -> Arrays:
        """The M-step as it is written, for responsibilities that are K × N."""
        return self.m_step(
            {**self.known, **parameters, RESPONSIBILITIES: responsibilities.T}, self.regions, self.total
        )

    def step(self, parameters: Arrays, onward: bool = True) -> Step:
        with np.errstate(all="ignore"):
            prior = (
                float(self.problem.prior_program({**self.known, **parameters})[0])
                if self.problem.model.prior
                else 0
            )
            if self._statistics and (result := self._statistics.step(parameters, onward)):
                return Step(parameters, result[0], result[0] + prior, result[1], onward, True)
            responsibilities = self.log_joint(parameters)
            value = float(self.counts @ softmax(responsibilities))
            following = self.maximise(responsibilities, parameters) if onward and isfinite(value) else None
            sound = following is not None and contains(self.regions, following)
            return Step(parameters, value, value + prior, following, sound, False)


@dataclass(frozen=True)
class Block:
    matrices: list[Any]  # T(x), a column for each row of the data
    base: Array | None  # the terms that differ between components but hold no parameter
    weights: Array | None  # None where every row counts once
    counts: Array


class StatisticPasses:
    """Each block takes T(x), a matrix product, a softmax and a second product. No N × K array is made."""

    def __init__(self, passes: Passes, expansion: Expansion) -> None:
        self.passes, self.expansion, known = passes, expansion, dict(passes.known)
        self.precise = False
        for name in expansion.centred:
            sample = dense(known[name][:: passes.rows // 1000 + 1])
            known[centre_of(name)], spread = sample.mean(axis=0), np.ptp(sample, axis=0)
            # Normal equations put a covariate's offset back, squared, and then cancel it.
            distant = (spread > 0) & (abs(known[centre_of(name)]) > DISTANT * spread)
            self.precise |= len(passes.problem.model.data) > 1 and bool(distant.any())
        self.known = known | dict(zip(expansion.total_names, expansion.totals(known), strict=True))
        self.base = float(expansion.shared_base(known)[0])
        self.unweighted = all(array.min() == 1 == array.max() for array in (known[WEIGHTS], passes.counts))
        self.wide = [known[str(x.source.detail)] for x in expansion.statistics if x.in_place]
        components = passes.problem.component.length
        width = expansion.stacked_width + sum(
            x.nnz // passes.rows if is_sparse(x) else x.shape[1] for x in self.wide
        )
        self.blocks: list[Any] = row_blocks(passes.rows, max(BLOCK // (width + 2 * components), 64))
        converted = sum(x.shape[1] for x in self.wide if not is_sparse(x) and x.dtype != float)
        if (
            passes.rows * (expansion.stacked_width + converted + components * bool(expansion.own_base))
            <= KEPT
        ):
            self.blocks = fold(lambda rows: [self._block(rows)], self.blocks, list.__add__)
        self.softmax: Callable[[Array, Array], float] = _softmax_total
        if passes.rows * components >= COMPILED_FROM:
            from numeric.fitting.softmax import softmax_total

            self.softmax = softmax_total
        self._vetted: tuple[Arrays, Array] | None = None  # the last step's result, and its η

    def _block(self, rows: slice) -> Block:
        known, own = take_rows(self.passes.problem.model, self.known, rows), self.expansion.own_base
        wide = [(x[rows] if is_sparse(x) else dense(x[rows])).T for x in self.wide]
        base = own(known)[0].reshape(self.passes.problem.component.length, -1) if own else None
        matrices = [self.expansion.stack(known, rows.stop - rows.start), *wide]
        if self.unweighted:
            return Block(matrices, base, None, np.empty(0))
        return Block(matrices, base, known[WEIGHTS], np.array(self.passes.counts[rows]))

    def step(self, parameters: Arrays, onward: bool) -> tuple[float, Arrays | None] | None:
        """The log-likelihood and the next parameters. None if either may be inaccurate."""
        expansion, regions, arrays = self.expansion, self.passes.regions, self.known | parameters
        vetted = self._vetted[1] if self._vetted and self._vetted[0] is parameters else None
        eta = expansion.coefficients(arrays) if vetted is None else vetted
        value, sums = self._pass(eta)
        if not isfinite(value + self.base) or (vetted is None and _cancels(eta, sums)):
            return None
        if not onward:
            return value + self.base, None
        try:
            following = expansion.m_step(
                arrays | expansion.unpacked(sums), regions, self.passes.total, self.precise
            )
        except Inseparable:
            return None
        if not contains(regions, following):
            return None
        eta = expansion.coefficients(arrays | following)
        if _cancels(eta, sums):
            return None
        self._vetted = following, eta
        return value + self.base, following

    def _pass(self, eta: Array) -> tuple[float, Array]:
        """The log-likelihood less its base, and Σᵢ wᵢ rᵢₖ T(xᵢ)."""
        components = len(eta)
        # An infinite coefficient would spoil the product, so count those in further rows.
        if eta.dtype.kind == "c":
            eta = np.concatenate([eta.real, eta.imag])

        def work(source: Block | slice) -> tuple[float, Array]:
            block = self._block(source) if isinstance(source, slice) else source
            stack, *wide = block.matrices
            logits, start = eta[:, : len(stack)] @ stack, len(stack)
            for matrix in wide:
                logits += eta[:, start : start + matrix.shape[0]] @ matrix
                start += matrix.shape[0]
            if len(logits) > components:
                logits, zeros = logits[:components], logits[components:]
                np.copyto(logits, zeros * -np.inf, where=zeros != 0)
            if block.base is not None:
                logits += block.base
            value = self.softmax(logits, block.counts)
            if block.weights is not None:
                logits *= block.weights
            sums = [logits @ matrix.T for matrix in block.matrices]
            return value, np.concatenate(sums, axis=1) if wide else sums[0]

        if len(self.blocks) == 1:
            return work(self.blocks[0])
        return fold(work, self.blocks, lambda first, second: (first[0] + second[0], first[1] + second[1]))


def _softmax_total(logits: Array, counts: Array) -> float:
    logs = softmax(logits)
    return float(counts @ logs if counts.size else np.add.reduce(logs))


def _cancels(eta: Array, sums: Array) -> bool:
    kappa = np.vecdot(abs(eta.real), abs(sums)) / sums[:, 0]
    return not kappa[kappa.argmax()] <= CANCELLATION
