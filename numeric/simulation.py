"""Random parameters and random data for any model, drawn from its declarations and its density alone."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.random import Generator

from derive.em.model import Model, bare_name
from derive.em.occurrences import symbols_in
from derive.errors import InputError
from derive.notation.syntax import Declaration
from numeric.arrays import Array, Arrays, dense
from numeric.binding import numbers, require_known
from numeric.compiler.sizes import read_sizes, sizes_in
from numeric.compiler.tensors import WEIGHTS
from numeric.fitting.inputs import checked_value
from numeric.maximising.domains import Region, region_of, regions_of
from numeric.maximising.guess import constrained
from numeric.problem import Problem, problem_for, take_rows

CANDIDATES = 24  # points from which each row is picked, in proportion to their density
ATTEMPTS, REDRAWS = 300, 40  # for a support that depends on the parameters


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
    problem, sizes = _sized(model, given, components, size)
    for _ in range(ATTEMPTS):
        known = {WEIGHTS: np.ones(rows * CANDIDATES), **sizes}
        for declared in sorted(model.constants, key=_bounded_by_symbols):
            name, region = bare_name(declared), region_of(problem, declared, known)
            known[name] = (
                checked_value(region, given[name], "The constant") if name in given else _draw(region, rng)
            )
        parameters = _parameters(problem, known, rng)
        if (data := _rows(problem, known, parameters, rng)) is not None:
            return {name: value for name, value in data.items() if name != WEIGHTS}, parameters
    raise InputError(
        f"{model.name}: no random data were possible under the density. Check its declared sets."
    )


def _sized(model: Model, given: Arrays, components: int, size: int) -> tuple[Problem, Arrays]:
    """The problem, and those of its sizes that the data will not show."""
    names = dict.fromkeys(
        name for d in (*model.data, *model.parameters, *model.constants) for name in _sizes(d)
    )
    counts = sizes_in(model.component.range)
    others = [name for name in names if name not in (*sizes_in(model.sample.range), *counts)]
    allowed = [*map(bare_name, model.constants), *others]
    require_known(given, "a constant of this model", allowed)
    chosen = read_sizes(model.constants, given) | given
    sizes = {name: np.array(chosen.get(name, size + n), float) for n, name in enumerate(others)}
    components = model.fixed_components or int(chosen.get(counts[0], components))
    shown = {name for symbol in model.data for axis in symbol.axes for name in sizes_in(axis)}
    return problem_for(model, given | sizes, components), {n: sizes[n] for n in sizes if n not in shown}


def _rows(problem: Problem, known: Arrays, parameters: Arrays, rng: Generator) -> Arrays | None:
    """Pick each row from its candidates. None if the parameters leave no room for data."""
    model, count = problem.model, len(known[WEIGHTS])
    rows = count // CANDIDATES
    classes = _classes(parameters[problem.weight], rows, rng)
    if model.labels:
        labelled = rng.permutation(rows) < rows // 3
        known[bare_name(model.labels.symbol)] = np.repeat((classes + 1.0) * labelled, CANDIDATES)
    possible = np.zeros(count, bool)
    for _ in range(REDRAWS):
        for declared in sorted(model.data, key=_bounded_by_symbols):
            name = bare_name(declared)
            drawn = _draw(region_of(problem, declared, known), rng, count, spread=True)
            drawn[possible] = known.get(name, drawn)[possible]
            known[name] = drawn
        (log_joint,) = problem.joint_program(known | parameters)
        if np.isnan(log_joint).any() or not np.isfinite(log_joint).any(axis=1).all():
            return None
        own = log_joint.reshape(-1, rows, CANDIDATES)[classes, np.arange(rows)]
        if (possible := np.isfinite(own)).any(axis=1).all():
            picks = (np.where(possible, own, -np.inf) + rng.gumbel(size=own.shape)).argmax(axis=1)
            return take_rows(model, known, picks + CANDIDATES * np.arange(rows))
        possible = possible.ravel()
    return None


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
    return rng.permutation(
        np.concatenate([dealt, rng.choice(len(weights), rows // 2, p=weights / weights.sum())])
    )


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
    return np.asarray(np.select(cases, choices, np.round(anywhere) if domain.integer else anywhere))
