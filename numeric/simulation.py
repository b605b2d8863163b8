"""Random parameters and random data for any model, drawn from its declarations and its density alone."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.random import Generator

from derive.em.model import Model, bare_name, symbols_in
from derive.errors import InputError
from derive.notation.syntax import Declaration
from numeric.binding import numbers, unknown_name
from numeric.compiler.blocks import dense
from numeric.compiler.functions import Array, Arrays
from numeric.compiler.sizes import read_sizes, sizes_in
from numeric.fitting.inputs import checked_value
from numeric.maximising.domains import Region, region_of, regions_of
from numeric.maximising.guess import constrained
from numeric.problem import Problem, problem_for, take_rows, with_weights

CANDIDATES = 24  # points from which each row is picked, in proportion to their density
ATTEMPTS = 30


def random_problem(
    model: Model,
    rng: Generator,
    rows: int = 40,
    components: int = 3,
    size: int = 2,
    constants: Mapping[str, Any] | None = None,
) -> tuple[Arrays, Arrays]:
    """Data, with labels and constants, and parameters under which every row is possible.

    The model's first size besides N and K is `size`, the next is one more, and so on. Each row leans towards
    its component's density without being an exact draw from it, which a conditional density would not allow.
    """
    given = {name: dense(numbers(value, name)) for name, value in (constants or {}).items()}
    taken = {*sizes_in(model.sample.range), *sizes_in(model.component.range)}
    set_sizes = read_sizes(model.constants, given)
    components = model.fixed_components or next((n for name, n in set_sizes.items() if name in taken), components)
    names = dict.fromkeys(name for d in (*model.data, *model.parameters, *model.constants) for name in _sizes(d))
    sizes = {name: np.array(size + n, float) for n, name in enumerate(n for n in names if n not in taken)}
    if unknown := sorted(given.keys() - {*sizes, *map(bare_name, model.constants)}):
        raise unknown_name(unknown[0], "a constant of this model", [*map(bare_name, model.constants), *sizes])
    sizes |= {name: np.array(n, float) for name, n in (set_sizes | given).items() if name in sizes}
    problem = problem_for(model, sizes | given, components)
    for _ in range(ATTEMPTS):
        known = with_weights(model, {bare_name(model.data[0]): np.empty(rows * CANDIDATES)}) | sizes
        for declared in sorted((*model.constants, *model.data), key=_bounded_by_symbols):
            region = region_of(problem, declared, known)
            if (name := bare_name(declared)) in given:
                known[name] = checked_value(region, given[name], "The constant")
            else:
                known[name] = _draw(region, rng, rows * CANDIDATES, spread=declared in model.data)
        parameters = _parameters(problem, known, rng)
        classes = _classes(parameters[problem.weight], rows, rng)
        if model.labels:
            labelled = rng.permutation(rows) < rows // 3
            known[bare_name(model.labels.symbol)] = np.repeat((classes + 1.0) * labelled, CANDIDATES)
        (log_joint,) = problem.joint_program(known | parameters)
        own = log_joint.reshape(components, rows, CANDIDATES)[classes, np.arange(rows)]
        own = np.where(np.isfinite(own), own, -np.inf)
        anywhere = np.isfinite(log_joint).any(axis=0).reshape(rows, CANDIDATES)
        if anywhere.any(axis=1).all():
            odds = np.where(np.isfinite(own).any(axis=1, keepdims=True), own, np.where(anywhere, 0, -np.inf))
            picks = (odds + rng.gumbel(size=odds.shape)).argmax(axis=1) + CANDIDATES * np.arange(rows)
            data = take_rows(model, known, picks)
            shown = {name for d in model.data for axis in d.axes for name in sizes_in(axis)}
            return {name: data[name] for name in data if not name.startswith("#") and name not in shown}, parameters
    raise InputError(f"{model.name}: no random data were possible under the density. Check its declared sets.")


def random_parameters(model: Model, rng: Generator, data: Mapping[str, Any], components: int) -> Arrays:
    """Parameters in their declared sets that meet the constraints, with unequal weights."""
    problem = problem_for(model, data, model.fixed_components or components)
    return _parameters(problem, with_weights(model, data), rng)


def _sizes(declaration: Declaration) -> list[str]:
    ends = [end for end in (declaration.domain.low, declaration.domain.high) if end]
    return [name for part in (*declaration.axes, *ends) for name in sizes_in(part)]


def _bounded_by_symbols(declaration: Declaration) -> bool:
    return any(symbols_in(*(end for end in (declaration.domain.low, declaration.domain.high) if end)))


def _parameters(problem: Problem, known: Mapping[str, Any], rng: Generator) -> Arrays:
    regions = regions_of(problem, known)
    values = {name: _draw(region, rng) for name, region in regions.items()}
    values[problem.weight] = values[problem.weight] / values[problem.weight].sum()
    return {name: np.array(value) for name, value in constrained(problem, known, regions, values).items()}


def _classes(weights: Array, rows: int, rng: Generator) -> Array:
    """A component for each row. Half the rows are dealt out evenly, so that no component is nearly empty."""
    dealt = np.arange(rows - rows // 2) % len(weights)
    return rng.permutation(np.concatenate([dealt, rng.choice(len(weights), rows // 2, p=weights / weights.sum())]))


def _draw(region: Region, rng: Generator, rows: int = 0, spread: bool = False) -> Array:
    """Moderate values in the set, or with `spread` values of all magnitudes that data may have."""
    domain, shape = region.declaration.domain, tuple(rows if n < 0 else n for n in region.shape)
    if domain.values:
        return rng.choice([float(value) for value in domain.values], shape)
    if domain.symmetric:
        root = rng.normal(size=shape) / np.sqrt(shape[-1])
        square = root @ root.swapaxes(-1, -2) + np.eye(shape[-1]) / 2
        return np.asarray((square + square.swapaxes(-1, -2)) / 2)
    low, high = region.least, region.greatest
    distance = np.exp(rng.normal(0.5, 1.3 if spread else 0.5, shape))
    fraction = rng.uniform(size=shape) if spread else rng.uniform(0.15, 0.85, shape)
    if domain.integer:
        low, high, distance = np.ceil(low), np.floor(high), np.floor(distance + 2 * (not spread))
    with np.errstate(all="ignore"):
        between = low + (np.floor(fraction * (high - low + 1)) if domain.integer else fraction * (high - low))
    anywhere = rng.normal(0, 2.5 if spread else 1.5, shape)
    has_low, has_high = np.isfinite(region.low), np.isfinite(region.high)
    choices = [between, low + distance, high - distance]
    cases = [np.broadcast_to(case, shape) for case in (has_low & has_high, has_low, has_high)]
    return np.select(cases, choices, np.round(anywhere) if domain.integer else anywhere)
