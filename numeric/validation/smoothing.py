"""Deliberate departures from the formulas: floors, ridges and pseudo-counts."""

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np

from derive.em.model import bare_name
from derive.notation.syntax import ZERO
from numeric.arrays import Array, Arrays
from numeric.validation.cases import Case
from numeric.validation.findings import ROUNDING
from numeric.validation.readings import gap

REPEATS = 30


def of_e_step(case: Case, found: Array) -> dict[str, Callable[[Case], Array]]:
    """E-steps with a small constant added, to the denominator or to a positive parameter."""

    def padded(epsilon: float, case: Case) -> Array:
        joint = np.exp(case.log_joint)
        return np.asarray(joint / (joint.sum(axis=1, keepdims=True) + epsilon))

    def shifted(name: str, shift: Array, case: Case) -> Array:
        return case.at({name: case.parameters[name] + shift}).responsibilities

    steps: dict[str, Callable[[Case], Array]] = {}
    totals = np.exp(case.log_joint).sum(axis=1)
    if 0 < (epsilon := totals.min() * (1 / found[totals.argmin()].sum() - 1)) < 2e-5:
        steps[f"Smoothing: it adds {epsilon:.1g} to the denominator."] = partial(padded, epsilon)
    for symbol, size in product(case.model.parameters, (1e-6, 1e-5, 1e-4, 1e-3, 1e-2)):
        name, definite = bare_name(symbol), symbol.domain.positive_definite
        if definite or symbol.domain.low == ZERO:
            shift = size * (np.eye(case.parameters[name].shape[-1]) if definite else np.ones(()))
            cause = f"Smoothing: it adds {size:g} to {'the diagonal of ' * definite}{name}."
            steps[cause] = partial(shifted, name, shift)
    return steps


def of_m_step(case: Case, name: str, found: Arrays, rerun: Callable[[Case], Arrays]) -> str:
    """The smoothing that accounts for a parameter's value, if some does. `rerun` is the code's step."""
    domain = next(symbol.domain for symbol in case.model.unknowns if bare_name(symbol) == name)
    value, expected = found[name], case.next.parameters[name]
    if domain.positive_definite and (added := _added(value, expected, np.eye(value.shape[-1]), 0.1)):
        return f"Smoothing: it adds {added:.3g} to the diagonal of {name}."
    if domain.low == ZERO and not domain.high and (added := _added(value, expected, np.ones(()), 0.01)):
        return f"Smoothing: it adds {added:.3g} to {name}."
    if not case.at(found).is_possible(slack=1e-6):
        return ""
    floor, ceiling = value.min(), 1 - value.min() if domain.high else np.inf
    if domain.low == ZERO and floor <= 0.01 and gap(value, expected.clip(floor, ceiling)) <= ROUNDING:
        return f"Smoothing: it keeps {name} at least {floor:.3g} from the edge of its set."
    if _fades(case, name, value, rerun):
        return f"Smoothing: pseudo-counts or a prior on {name}, whose effect fades as the data grow."
    return ""


def _added(value: Array, expected: Array, pattern: Array, most: float) -> float:
    """The constant, if the value is the expected one plus a small multiple of the pattern."""
    added = float((value - expected).flat[0])
    left = abs(value - expected - added * pattern).max()
    return added if 0 < added <= 1.01 * most and left <= 1e-3 * added else 0


def _fades(case: Case, name: str, value: Array, rerun: Callable[[Case], Arrays]) -> bool:
    """Repeating the data shrinks a pseudo-count's effect, but also a skipped row's: so reverse them too."""
    rows = np.arange(case.rows)
    repeated = case.on_rows(np.tile(rows, REPEATS))
    error = gap(value, case.next.parameters[name])
    return (
        gap(rerun(repeated)[name], repeated.next.parameters[name]) < 4 * error / REPEATS
        and gap(rerun(case.on_rows(rows[::-1]))[name], value) < error / 1000
    )
