"""A model as log πₖ p(x | k) = Σₛ ηₖₛ Tₛ(x) + base(x), with an M-step that needs only Σᵢ rᵢₖ T(xᵢ)."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isfinite, prod
from typing import Any

import numpy as np

from derive.em.derivation import Update
from derive.em.model import bare_name
from numeric.arrays import Array, Arrays
from numeric.compiler import tensors as t
from numeric.compiler.program import Program
from numeric.compiler.separation import Inseparable, Separator, split_known
from numeric.compiler.tensors import Node, Tensor
from numeric.maximising.mstep import MStep
from numeric.problem import Problem, row_symbols

WIDE = 32  # data this wide are multiplied where they lie, and not copied beside the other statistics
WORTH_HALVING = 4  # the side of an outer product from which only one triangle is computed
WIDEST_OUTER = 40  # past this side, the formula as written is faster


@dataclass(frozen=True)
class Statistic:
    node: Node
    name: str  # of the input that holds its weighted sums
    shape: tuple[int, ...]
    outer: tuple[Tensor, Tensor] | None  # v and u, where it is the symmetric matrix v uᵀ

    @property
    def in_place(self) -> bool:
        """Whether it is a data matrix as it stands."""
        return (
            self.node.op == "transpose"
            and self.source.op == "input"
            and self.shape[:1] >= (WIDE,)
            and len(self.shape) == 1
        )

    @property
    def source(self) -> Node:
        return self.node.operands[0].node

    @property
    def width(self) -> int:
        return self.shape[0] * (self.shape[0] + 1) // 2 if self.outer else prod(self.shape)


def _statistic(node: Node, name: str) -> Statistic:
    shape, tensor = node.shape[:-1], t.opened(node)
    factors, summed = tensor.parts()
    vectors = [factor for factor in factors if len(factor.axes) > 1]
    twice = len(vectors) == 2 and vectors[0].node is vectors[1].node and len(vectors[0].axes) == 2
    if not (node.op == "product" and len(shape) == 2 and twice and not summed and shape[0] >= WORTH_HALVING):
        return Statistic(node, name, shape, None)
    if shape[0] > WIDEST_OUTER:
        raise Inseparable
    factors.remove(vectors[1])
    left, right = (t.arranged(x, t.axes_of([x])) for x in (t.product(*factors), vectors[1]))
    return Statistic(node, name, shape, (left, right))


class Expansion:
    """Raises Inseparable for a model that has no sufficient statistics."""

    def __init__(self, problem: Problem, updates: Sequence[Update], fixed: Collection[str]) -> None:
        model, k = problem.model, problem.component
        self.centred = [bare_name(d) for d in model.data if d.domain.low is None and d.domain.high is None]
        separator = Separator([*map(bare_name, (*row_symbols(model), *model.constants))], self.centred)
        base, varying = split_known(problem.log_joint, problem.unknowns)
        coefficients = separator.coefficients(varying, k)
        self.m_step = MStep(problem, updates, fixed, separator.without_rows)
        statistics = [_statistic(node, name) for node, name in separator.statistics.items()]
        self.statistics = sorted(statistics, key=lambda statistic: statistic.in_place)
        self.stacked = [statistic for statistic in self.statistics if not statistic.in_place]
        self.stacked_width = sum(statistic.width for statistic in self.stacked)
        self.total_names = list(separator.totals.values())
        self.totals = Program([*map(t.opened, separator.totals)])
        self._coefficients = [
            coefficients.get(x.node) or t.arranged(t.constant(0), [k, *t.fresh(x.shape)])
            for x in self.statistics
        ]
        self._coefficient_program = Program(self._coefficients)
        self._factors = Program([part for x in self.stacked for part in x.outer or [t.opened(x.node)]])
        shared, own = (
            t.add(*(term for term in base.terms if (k in term.axes) == has)) for has in (False, True)
        )
        self.shared_base = Program([t.product(problem.counts, shared, over=[problem.rows])])
        self.own_base = (
            None if own.value == 0 else Program([t.arranged(own, [k, *{problem.rows} & {*own.axes}])])
        )
        self._lay_out()

    def _lay_out(self) -> None:
        """Where each entry of each statistic lies among the columns that are computed."""
        self._places: list[tuple[str, slice, tuple[int, ...]]] = []
        columns, start, entries = [], 0, 0
        for statistic in self.statistics:
            place = np.arange(prod(statistic.shape))
            if statistic.outer:
                table = np.zeros(statistic.shape, int)
                table[np.triu_indices(len(table))] = np.arange(statistic.width)
                place = np.maximum(table, table.T).ravel()
            columns.append(start + place)
            start += statistic.width
            self._places.append(
                (statistic.name, slice(entries, entries + place.size), (-1, *statistic.shape))
            )
            entries += place.size
        self.width, self._column = start, np.concatenate(columns)
        self._order = self._column.argsort(kind="stable")
        self._groups = np.searchsorted(self._column[self._order], np.arange(start))
        self.halved = start < len(self._column)

    def coefficients(self, arrays: Mapping[str, Any]) -> Array:
        """η, with a row for each component. An imaginary part counts factors of log 0 = −∞."""
        eta = self._packed(self._coefficient_program(arrays))
        return eta if isfinite(np.add.reduce(eta, None)) else self._packed(self._marked_program(arrays))

    @cached_property
    def _marked_program(self) -> Program:
        def mark(tensor: Tensor) -> Tensor:
            parts, summed = tensor.parts()
            if tensor.node.op in ("log", "log1p"):
                return t.apply(f"marked {tensor.node.op}", *parts)
            if tensor.node.op == "product":
                return t.product(*map(mark, parts), over=summed)
            return t.add(*map(mark, parts)) if tensor.node.op in ("add", "transpose") else tensor

        return Program([t.arranged(mark(eta), eta.axes) for eta in self._coefficients])

    def _packed(self, coefficients: Sequence[Array]) -> Array:
        eta = np.concatenate([part.reshape(len(part), -1) for part in coefficients], axis=1)
        return np.add.reduceat(eta[:, self._order], self._groups, axis=1) if self.halved else eta

    def unpacked(self, sums: Array) -> Arrays:
        """Σᵢ rᵢₖ T(xᵢ) for each statistic, as the M-step's inputs."""
        sums = sums[:, self._column] if self.halved else sums
        return {name: sums[:, entries].reshape(shape) for name, entries, shape in self._places}

    def stack(self, block: Mapping[str, Any], rows: int) -> Array:
        """T(x) for a block of rows, with a column for each row. The first statistic is always 1."""
        stack, start, factors = np.empty((self.stacked_width, rows)), 0, iter(self._factors(block))
        for statistic in self.stacked:
            value = next(factors)
            if statistic.outer:
                other = next(factors)
                for n, entry in enumerate(value):
                    np.multiply(entry, other[n:], out=stack[start : start + len(other) - n])
                    start += len(other) - n
            else:
                stack[start : start + statistic.width] = value.reshape(statistic.width, -1)
                start += statistic.width
        return stack
