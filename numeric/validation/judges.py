"""The E-step, the M-step and the whole fit against the formulas, on one case."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from derive.em.model import bare_name
from numeric.arrays import Array, Arrays
from numeric.validation import faults, smoothing
from numeric.validation.cases import Case
from numeric.validation.dialects import Function
from numeric.validation.findings import (
    EPSILON,
    ROUNDING,
    TINY,
    UNDERFLOW,
    VISIBLE,
    Finding,
    agreed,
    differing,
    excused,
    explained,
    recognised,
)  # fmt: skip
from numeric.validation.readings import Parameters, Responsibilities, gap, read_parameters

SEARCHED = 5e-3  # the relative error allowed where an update is found by a search


def judge_e_step(function: Function, case: Case) -> Finding:
    result, expected = Responsibilities(function(case), case), case.responsibilities

    def error_under(fault: Callable[[Case], Array]) -> float:
        wrong = fault(case)
        return gap(result.closest(wrong).values["resp"], wrong)

    reading = result.closest(expected)
    found, finding = reading.values["resp"], differing(reading, "resp", expected)
    if finding.error <= ROUNDING:
        return agreed(reading)
    if case.underflows and finding.error > EPSILON and _has_lost_rows(found, case):
        return explained(finding, UNDERFLOW)
    if cause := recognised(finding, faults.E_STEP, error_under):
        return explained(finding, cause)
    if cause := recognised(finding, smoothing.of_e_step(case, found), error_under):
        return excused(finding, cause)
    if finding.error <= EPSILON:
        return excused(finding, TINY)
    return explained(finding, _constant_factor(found, expected))


def _has_lost_rows(found: Array, case: Case) -> bool:
    """Densities of 0 leave NaN or zeros. Held above a floor, they leave the weights or equal shares."""
    remnants = (case.parameters[case.weight], 1 / found.shape[1])
    floored = any(np.isclose(found, remnant).all(axis=1).any() for remnant in remnants)
    return floored or not np.allclose(found.sum(axis=1), 1)


def _constant_factor(found: Array, expected: Array) -> str:
    odds = np.log(found / expected)[(expected > 1e-9).all(axis=1)]
    normalised = abs(found.sum(axis=1) - 1).max() < 1e-6
    if normalised and len(odds) > 1 and np.ptp(odds - odds[:, :1], axis=0).max() < 1e-6:
        return "Each component is off by a factor free of x: its weight or its normalising constant is wrong."
    return ""


def judge_m_step(function: Function, case: Case) -> Finding:
    return _judge_parameters(function, case, 1, partial(faults.m_step_faults, case))


def judge_fit(iterations: int, function: Function, case: Case) -> Finding:
    def fit(case: Case, count: int = iterations) -> Any:
        return function(case, count)

    finding = _judge_parameters(fit, case, iterations, partial(faults.loop_faults, case, iterations))
    if finding.is_right:
        return finding
    if case.underflows and finding.error > VISIBLE:
        return explained(finding, finding.cause or UNDERFLOW)
    if iterations == 1 or finding.error == np.inf:
        return finding
    whole = read_parameters(fit(case), case, iterations)
    for count in range(2, iterations):
        gain = case.after(count).log_likelihood - case.after(count - 1).log_likelihood
        if gain < 0.02 * case.rows and _distance(whole, case.after(count).parameters) <= EPSILON:
            return excused(finding, f"It stops by a rule of its own, after {count} iterations.")
    first = case.at(read_parameters(fit(case, 1), case))
    chained = read_parameters(fit(first, iterations - 1), case, iterations)
    if finding.cause or _distance(whole, chained) < SEARCHED:
        return finding
    return explained(finding, "It differs from its own single iterations: the loop keeps something stale.")


def _judge_parameters(
    step: Callable[[Case], Any],
    case: Case,
    iterations: int,
    wrongs: Callable[[str], Mapping[str, faults.Step]],
) -> Finding:
    result, expected = Parameters(step(case), case), case.after(iterations).parameters
    reading = result.closest(expected)
    found, smoothed = reading.values, []

    def error_under(wrong: faults.Step) -> float:
        values = wrong(case)
        return _distance(result.closest(expected | values).values, values)

    def rerun(other: Case) -> Arrays:
        return read_parameters(step(other), other)

    if case.searched and _is_as_good(case, iterations, found):
        return agreed(reading)
    for name in _in_order(case):
        if (finding := differing(reading, name, expected[name])).error <= ROUNDING:
            continue
        if cause := recognised(finding, wrongs(name), error_under):
            # Read as the fault would give it: a wrong value may by chance be nearer in another form.
            reading = result.closest(expected | wrongs(name)[cause](case))
            return explained(differing(reading, name, expected[name]), cause)
        ratios = (found[name] / expected[name]).ravel()
        if len(ratios) > 1 and finding.error > 1e-5 and np.ptp(ratios) < 1e-9:
            return explained(finding, f"Every entry of {name} is {ratios[0]:.6g} times the right one.")
        cause = smoothing.of_m_step(case, name, found, rerun) if iterations == 1 else ""
        if not cause and finding.error > EPSILON:
            return finding
        smoothed.append(excused(finding, cause or TINY))
    return max(smoothed, key=lambda each: (each.cause != TINY, each.error), default=agreed(reading))


def _in_order(case: Case) -> list[str]:
    """The order in which the M-step finds the parameters, so that a fault is met before its effects."""
    derived = [update.parameter for update in case.formulas.updates or ()]
    return list(dict.fromkeys([*derived, *map(bare_name, case.model.unknowns)]))


def _is_as_good(case: Case, iterations: int, found: Arrays) -> bool:
    """A search has its own tolerance, and a maximiser need not be unique."""
    if iterations > 1:
        return _distance(found, case.after(iterations).parameters) <= SEARCHED
    least = case.q(case.next.parameters) - 1e-7 * case.rows
    return case.at(found).is_possible(slack=1e-6) and case.q(found) >= least


def _distance(found: Arrays, expected: Arrays) -> float:
    return max(gap(found[name], expected[name]) for name in expected)
