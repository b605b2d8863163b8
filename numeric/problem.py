"""A model at given sizes: its joint density, its Q and its constraints, as graphs."""

from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from derive.em import definitions
from derive.em.model import Model, bare_name
from derive.em.occurrences import symbols_in
from derive.notation import syntax as s
from derive.notation.trees import free_indices, walk
from numeric.compiler import tensors as t
from numeric.compiler.functions import COMPARISONS
from numeric.compiler.logarithms import logarithm
from numeric.compiler.lowering import Scope
from numeric.compiler.program import Program
from numeric.compiler.separation import split_known
from numeric.compiler.sizes import read_sizes, sizes_in
from numeric.compiler.tensors import RESPONSIBILITIES, WEIGHTS, Axis, Tensor, apply, constant, product


class Problem:
    def __init__(self, model: Model, sizes: Mapping[str, int]) -> None:
        self.model, self.sizes = model, sizes
        scope = Scope(sizes, model.sample.range, {model.responsibility: RESPONSIBILITIES})
        scope, self.rows = scope.bind(model.sample)
        self.scope, self.component = scope.bind(model.component)
        self.weight = bare_name(model.weight)
        self.declarations = {bare_name(declaration): declaration for declaration in model.unknowns}
        self._axes: dict[tuple[s.Range, int], Axis] = {(model.component.range, 0): self.component}
        self.unknowns = {name: self.variable(declared) for name, declared in self.declarations.items()}

        log_weight = apply("log", self.unknowns[self.weight])
        self.log_joint = logarithm(self.scope, definitions.density(model))
        self.counts = t.variable(WEIGHTS, [self.rows])  # how much each row counts in the likelihood
        if labels := model.labels:
            label = t.variable(bare_name(labels.symbol), [self.rows])
            unlabelled = apply("=", label, constant(0))
            matching = apply("=", label, t.positions(self.component) + 1)
            self.log_joint += apply("log", unlabelled + matching)
            log_weight *= 1 if labels.count_in_weights else unlabelled
            if labels.factor != s.ONE:
                self.counts *= unlabelled + apply("!=", label, constant(0)) * self.scope.lower(labels.factor)
        self.log_joint += log_weight
        self.log_prior = logarithm(self.scope, model.prior or s.ONE)
        self.residuals = [self._residual(constraint) for constraint in definitions.constraints(model)]

    def variable(self, declaration: s.Declaration) -> Tensor:
        """A symbol's array. Symbols share the labels of axes with the same range."""
        ranges = declaration.axes
        keys = [(values, ranges[:n].count(values)) for n, values in enumerate(ranges)]
        axes = [self._axes.setdefault(key, self.scope.axis(key[0])) for key in keys]
        return t.variable(bare_name(declaration), axes)

    def bounds(self, declaration: s.Declaration) -> list[Tensor]:
        """The two ends of a symbol's set. An end that depends on a parameter is left to the density."""
        scope, axes = self.scope, self.variable(declaration).axes
        for index, axis in zip(declaration.indices, axes, strict=False):
            scope, _ = scope.bind(index, axis)
        ends = []
        for end, default in ((declaration.domain.low, -np.inf), (declaration.domain.high, np.inf)):
            value = constant(default) if end is None else scope.lower(end)
            value = value if value.node.inputs.isdisjoint(self.unknowns) else constant(default)
            ends.append(t.arranged(value, axes) if value.axes else value)
        return ends

    def _residual(self, constraint: s.Relation) -> Tensor:
        scope, difference = self.scope, s.Add((constraint.left, s.Neg(constraint.right)))
        for index in free_indices(constraint).values():
            scope, _ = scope.bind(index)
        return scope.lower(difference)

    def expected(self, log_joint: Tensor) -> Tensor:
        """Σᵢ rᵢₖ log_joint, for each component."""
        responsibilities = t.variable(RESPONSIBILITIES, [self.rows, self.component])
        return product(self.counts, responsibilities, log_joint, over=[self.rows])

    @cached_property
    def varying(self) -> Tensor:
        """Each component's share of Q, less the terms that no parameter changes."""
        return self.expected(split_known(self.log_joint, self.unknowns)[1])

    @cached_property
    def component_axes(self) -> dict[str, int]:
        """For each parameter that is not shared, which of its axes is the component's."""
        k = self.component
        return {name: x.axes.index(k) for name, x in self.unknowns.items() if k in x.axes}

    def inside(self, functions: Iterable[str]) -> set[str]:
        """The parameters that stand in an argument of one of these functions."""
        nodes = t.ancestors([self.log_joint.node, self.log_prior.node])
        return {
            name for node in nodes if node.op in functions for name in node.inputs if name in self.unknowns
        }

    @cached_property
    def in_support(self) -> set[str]:
        """The parameters that may decide which points are possible."""
        return self.inside(COMPARISONS)

    @cached_property
    def exchangeable(self) -> bool:
        """Whether nothing in the model tells one component from another."""
        model, k = self.model, self.model.component.range
        formulas = (*model.densities, *model.constraints, model.prior or s.ONE)
        picked = [
            index
            for x in symbols_in(*formulas)
            for index, axis in zip(x.indices, x.declaration.axes, strict=False)
            if axis == k
        ]
        nodes = [node for formula in formulas for node in walk(formula)]
        named = sum(isinstance(node, s.Index) and node.range == k for node in nodes)
        binders = sum(isinstance(node, s.BigOp) and node.index.range == k for node in nodes)
        return (
            all(isinstance(index, s.Index) for index in picked)
            and named == len(picked) + binders
            and len(model.densities) == 1
            and not model.labels
            and all(k not in c.axes for c in model.constants)
        )

    @cached_property
    def joint_program(self) -> Program:
        return Program([t.arranged(self.log_joint, [self.component, self.rows])])

    @cached_property
    def prior_program(self) -> Program:
        return Program([self.log_prior])

    @cached_property
    def counts_program(self) -> Program:
        return Program([self.counts])

    @cached_property
    def q_program(self) -> Program:
        return Program([product(self.expected(self.log_joint), over=[self.component]) + self.log_prior])

    @cached_property
    def residual_program(self) -> Program:
        return Program(self.residuals)


def row_symbols(model: Model) -> tuple[s.Declaration, ...]:
    """What has a value for each row: the data and the labels."""
    return (*model.data, model.labels.symbol) if model.labels else model.data


def with_weights(model: Model, data: Mapping[str, Any]) -> dict[str, Any]:
    """The data, in which each row counts once."""
    rows = data[bare_name(model.data[0])].shape[0]
    return {**data, WEIGHTS: np.broadcast_to(1.0, rows)}


def take_rows(model: Model, known: Mapping[str, Any], rows: Any) -> dict[str, Any]:
    names = {WEIGHTS, *map(bare_name, row_symbols(model))}
    return {name: value[rows] if name in names else value for name, value in known.items()}


def problem_for(model: Model, arrays: Mapping[str, Any], components: int | None = None) -> Problem:
    """The problem at the sizes that the arrays show. A single whole number gives the size of its name."""
    declared = (*model.data, *model.constants, *model.unknowns)
    in_axes = {bare_name(x.declaration) for d in declared for x in symbols_in(*d.axes)}
    given = arrays.keys() - ({*map(bare_name, declared)} - in_axes)
    sizes = {name: int(arrays[name]) for name in given if np.ndim(arrays[name]) == 0}
    if components:
        arrays = {**arrays, bare_name(model.weight): np.empty(components)}
    sizes |= read_sizes(declared, arrays)
    for name in sizes_in(model.sample.range):
        sizes.pop(name, None)
    return _problem(model, tuple(sorted(sizes.items())))


@lru_cache(maxsize=64)
def _problem(model: Model, sizes: tuple[tuple[str, int], ...]) -> Problem:
    return Problem(model, dict(sizes))
