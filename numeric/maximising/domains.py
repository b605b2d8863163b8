"""The sets in which parameters lie, as numbers."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any

import numpy as np

from derive.notation.syntax import Declaration
from numeric.arrays import Array
from numeric.compiler.program import Program
from numeric.problem import Problem

EPSILON = float(np.finfo(float).eps)
LARGEST = float(np.finfo(float).max)


@dataclass(frozen=True)
class Region:
    """Bounds on each entry of an array. They broadcast to `shape`."""

    declaration: Declaration
    shape: tuple[int, ...]
    low: Array
    high: Array
    low_open: bool
    high_open: bool

    @property
    def size(self) -> int:
        """How many entries can be chosen freely."""
        if not self.declaration.domain.symmetric:
            return prod(self.shape)
        return prod(self.shape[:-1]) * (self.shape[-1] + 1) // 2

    @cached_property
    def least(self) -> Array:
        """The smallest float in the set."""
        return np.maximum(np.nextafter(self.low, np.inf) if self.low_open else self.low, -LARGEST)

    @cached_property
    def greatest(self) -> Array:
        return np.minimum(np.nextafter(self.high, -np.inf) if self.high_open else self.high, LARGEST)

    def outside(self, value: Array) -> Array:
        """For each entry, whether it is outside the set. NaN is."""
        domain = self.declaration.domain
        wrong = ~((value >= self.least) & (value <= self.greatest))
        if domain.values:
            wrong |= ~np.isin(value, [float(allowed) for allowed in domain.values])
        elif domain.integer:
            wrong |= value != np.floor(value)
        if domain.positive_definite and not _definite(value):
            for place in np.ndindex(value.shape[:-2]):
                wrong[place] |= not _definite(value[place])
        return wrong

    def holds(self, value: Array) -> bool:
        """Whether no entry is outside."""
        domain = self.declaration.domain
        if self.low.ndim or self.high.ndim or domain.integer or domain.values:
            return not self.outside(value).any()
        within = self.least <= value.item(value.argmin()) and value.item(value.argmax()) <= self.greatest
        return bool(within) and (not domain.positive_definite or _definite(value))

    def clipped(self, value: Array) -> Array:
        """The value, moved back to an end of the set that belongs to the set if it has passed one."""
        domain = self.declaration.domain
        if domain.low is not None and not self.low_open:
            value = np.maximum(value, self.low)
        if domain.high is not None and not self.high_open:
            value = np.minimum(value, self.high)
        return value

    def central(self) -> Array:
        """Some point well inside."""
        if self.declaration.domain.positive_definite:
            return np.broadcast_to(np.eye(self.shape[-1]), self.shape).copy()
        low, high = np.broadcast_to(self.low, self.shape), np.broadcast_to(self.high, self.shape)
        with np.errstate(invalid="ignore"):
            ends = [np.isfinite(low + high), np.isfinite(low), np.isfinite(high)]
            return np.asarray(np.select(ends, [(low + high) / 2, low + 1, high - 1], 0.0))


def _definite(matrices: Array) -> bool:
    try:
        np.linalg.cholesky(matrices)
    except np.linalg.LinAlgError:
        return False
    return True


def region_of(problem: Problem, declaration: Declaration, known: Mapping[str, Any]) -> Region:
    """A weight may be 0, though the derivation divides by it: then the component is simply absent."""
    ends = problem.bounds(declaration)
    values = [end.value for end in ends]
    low, high = Program(ends)(known) if None in values else map(np.array, values)
    domain, shape = declaration.domain, problem.variable(declaration).node.shape
    if declaration == problem.model.weight:
        return Region(declaration, shape, low, np.array(np.inf), False, False)  # their sum bounds them above
    return Region(declaration, shape, low, high, domain.low_open, domain.high_open)


Regions = Mapping[str, Region]


def regions_of(problem: Problem, known: Mapping[str, Any]) -> dict[str, Region]:
    return {name: region_of(problem, declared, known) for name, declared in problem.declarations.items()}


def contains(regions: Regions, parameters: Mapping[str, Array]) -> bool:
    return all(regions[name].holds(value) for name, value in parameters.items())
