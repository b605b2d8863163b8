"""Placing the ends of supports. EM cannot widen one, since a row outside has no responsibility there."""

from math import inf

import numpy as np

from derive.em.model import bare_name
from numeric.arrays import Array, Arrays, dense
from numeric.fitting.passes import Passes

GRID = 16  # places tried at once, before closing in on the best
MOST_EDGES = 24


def with_better_edges(passes: Passes, parameters: Arrays) -> Arrays:
    """Try each end at the data's own values, and keep it wherever a little EM then does better."""
    names = [name for name in parameters if name in passes.problem.in_support - passes.fixed]
    edges = [(name, place) for name in names for place in np.ndindex(parameters[name].shape)]
    best = _after_em(passes, parameters) if edges else (-inf, parameters)
    for name, place in edges[:MOST_EDGES] * 2:
        values = _values_for(passes, name, place)
        if parameters[name][place] not in values:  # Q peaks short of the edge, so EM can move it both ways
            continue
        while True:
            tried = np.unique(np.linspace(0, len(values) - 1, GRID + 1).astype(int))
            results = [_after_em(passes, _moved(best[1], name, place, float(values[n]))) for n in tried]
            winner = int(np.argmax([objective for objective, _ in results]))
            best = max(best, results[winner], key=lambda result: result[0])
            if len(tried) == len(values):
                break
            values = values[tried[max(winner - 2, 0)] : tried[min(winner + 2, len(tried) - 1)] + 1]
    return best[1]


def _values_for(passes: Passes, name: str, place: tuple[int, ...]) -> Array:
    """The data that share a parameter's indices, such as column j for bₖⱼ."""
    problem = passes.problem
    chosen = dict(zip(problem.unknowns[name].axes, place, strict=True))
    columns = [
        dense(passes.known[bare_name(symbol)])[
            tuple(chosen.get(axis, slice(None)) for axis in problem.variable(symbol).axes)
        ]
        for symbol in problem.model.data
    ]
    return np.unique(np.concatenate([column.ravel() for column in columns]))


def _moved(parameters: Arrays, name: str, place: tuple[int, ...], value: float) -> Arrays:
    moved = np.array(parameters[name])
    moved[place] = value
    return parameters | {name: moved}


def _after_em(passes: Passes, parameters: Arrays) -> tuple[float, Arrays]:
    for _ in range(3):
        step = passes.step(parameters)
        if not step.sound or step.following is None:
            return -inf, parameters
        parameters = step.following
    return step.objective, step.parameters
