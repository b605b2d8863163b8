"""Where EM sets out. Each start is the M-step of a partition of the rows, to suit any model and units."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import cycle
from math import prod

import numpy as np
from numpy.random import Generator

from derive.em.model import bare_name
from numeric.arrays import Array, Arrays, dense
from numeric.fitting.diagnosis import unresolved
from numeric.fitting.partitions import LLOYD_STEPS, by_halving, k_means, ranked, standardised
from numeric.fitting.passes import Passes
from numeric.maximising.domains import contains
from numeric.maximising.guess import guess

SAMPLE = 3000  # rows on which starts are compared, unless the model needs more
MOST_NUMBERS = 1_500_000  # in that sample
# How far a value at the end of its set moves towards the pooled fit, since EM never leaves an end.
LIFT = 1e-2


class Starts:
    def __init__(self, passes: Passes, given: Arrays, rng: Generator) -> None:
        self.passes, self.problem, self.given, self.rng = passes, passes.problem, given, rng
        self.components = self.problem.component.length
        self.uniform = {self.problem.weight: np.full(self.components, 1 / self.components)}

    @cached_property
    def pooled(self) -> Arrays:
        """Every component fitted to all the data, or a guess in the data's units where that is degenerate."""
        passes, regions = self.passes, self.passes.regions
        missing = [name for name in regions if name not in self.given]
        if not missing:
            return self.given

        def guessed() -> Arrays:
            return guess(self.problem, {**self.sample.known, **self.given}, regions, missing) | self.given

        first = (
            guessed()
            if passes.m_step.needs_start
            else {n: regions[n].central() for n in missing} | self.given
        )
        source = self.sample if passes.m_step.newton else passes
        even = np.broadcast_to(1 / self.components, (self.components, source.rows))
        pooled = source.maximise(even, first) | self.uniform | self.given
        return pooled if contains(regions, pooled) and not unresolved(self.sample, pooled) else guessed()

    @cached_property
    def sample(self) -> Passes:
        """A share of the rows, with some of each label. All rows, if parameters bound the support."""
        passes, model = self.passes, self.problem.model
        width = sum(prod(passes.known[bare_name(symbol)].shape[1:]) for symbol in model.data)
        size = max(
            min(max(SAMPLE, 10 * self.components * width), MOST_NUMBERS // width), 30 * self.components
        )
        if passes.rows <= 2 * size or self.problem.in_support:
            return passes
        rows = [self.rng.choice(passes.rows, size, replace=False)]
        if model.labels:
            labels = passes.known[bare_name(model.labels.symbol)]
            rows += [np.flatnonzero(labels == label)[:50] for label in range(self.components + 1)]
        return passes.on(np.unique(np.concatenate(rows)))

    def __iter__(self) -> Iterator[Arrays | None]:
        """Endless starts for the sample, of several kinds in turn. None is one that came to nothing."""
        kinds: list[Callable[[], Array]] = [
            lambda: self._k_means(self._standardised),
            lambda: by_halving(self._standardised, self._chances, self.components, self.rng),
            self._handfuls,
            lambda: self._k_means(self._ranked),
            self._shells,
            lambda: self._k_means(self._standardised),
            lambda: self._k_means(self._ranked, steps=0),
            self._handfuls,
            lambda: self._k_means(self._standardised),
            lambda: self._k_means(self._standardised, steps=0),
        ]
        for kind in cycle(kinds):
            yield self._from_partition(kind())

    def carried(self, parameters: Arrays, passes: Passes) -> Arrays | None:
        """Parameters that were fitted to some of the rows, as a start for these."""
        lifted = dict(parameters)
        for name, region in passes.regions.items():
            value, pooled = parameters[name], self.pooled[name]
            gap = np.minimum(
                np.inf if region.low_open else value - region.low,
                np.inf if region.high_open else region.high - value,
            )
            lifted[name] = np.where(
                gap <= 1e-12 * abs(pooled - value), value + LIFT * (pooled - value), value
            )
        step = passes.step(lifted)
        return step.following if step.sound else None

    def _from_partition(self, classes: Array) -> Arrays | None:
        """Rows of class −1 are left out. A class too small to fit borrows a little from all the others."""
        classes = np.where(self._labels > 0, self._labels - 1, classes)
        hard = (classes == np.arange(self.components)[:, None]) * 1.0
        borrowed = np.where(self._labels > 0, hard, hard + 0.5 / self.sample.rows)
        for shares in (hard, borrowed):
            start = self.sample.maximise(shares, self.pooled) | self.uniform | self.given
            if contains(self.sample.regions, start) and (sound := self.carried(start, self.sample)):
                return sound
        return None

    @cached_property
    def _labels(self) -> Array:
        labels = self.problem.model.labels
        return (
            self.sample.known[bare_name(labels.symbol)].astype(int)
            if labels
            else np.zeros(self.sample.rows, int)
        )

    @cached_property
    def _chances(self) -> Array:
        return np.asarray(self.sample.counts / self.sample.counts.sum())

    @cached_property
    def _standardised(self) -> Array:
        """Each column in its own deviations. Those of a finite set, such as bits, have no units to remove."""
        columns = []
        for symbol in self.problem.model.data:
            values = dense(self.sample.known[bare_name(symbol)]).reshape(self.sample.rows, -1)
            finite = symbol.domain.integer and symbol.domain.high is not None
            columns.append(values if finite else standardised(values, self._chances))
        return np.hstack(columns)

    @cached_property
    def _ranked(self) -> Array:
        return ranked(self._standardised, self._chances)

    def _k_means(self, points: Array, steps: int = LLOYD_STEPS) -> Array:
        return k_means(points, self._chances, self.components, self.rng, steps, self._labels)

    def _handfuls(self) -> Array:
        """A few random rows for each component. This finds what is no cluster, such as crossing lines."""
        size = min(self.components * (2 * self._standardised.shape[1] + 2), np.count_nonzero(self._chances))
        classes = np.full(self.sample.rows, -1)
        classes[self.rng.choice(len(classes), size, replace=False, p=self._chances)] = (
            np.arange(size) % self.components
        )
        return classes

    def _shells(self) -> Array:
        """Rows grouped by their density under the pooled fit. This finds components that differ in spread."""
        below = ranked(self.sample.log_joint(self.pooled).max(axis=0)[:, None], self._chances)[:, 0]
        shell = np.minimum(
            (below ** self.rng.uniform(0.4, 1) * self.components).astype(int), self.components - 1
        )
        return np.asarray(self.rng.permutation(self.components)[shell])
