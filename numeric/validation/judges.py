"""Each function of the code against the formulas, on one case."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from derive.em.model import bare_name
from numeric.compiler.functions import Array, Arrays
from numeric.validation import faults
from numeric.validation.cases import Case
from numeric.validation.dialects import Function
from numeric.validation.findings import (
    EPSILON,
    ROUNDING,
    UNDERFLOW,
    Finding,
    Outcome,
    difference,
    recognised,
    tiny,
)
from numeric.validation.readings import (
    Reading,
    Unreadable,
    gap,
    likelihood_in,
    read_parameters,
    read_responsibilities,
)
from numeric.validation.smoothing import smoothing

Wrongs = Callable[[str], Iterable[tuple[str, Callable[[], Arrays]]]]
SEARCHED = 5e-3  # the relative error allowed where an update is found by a search
SCALES = {"": 1, "It reports the negative log-likelihood.": -1, "It reports logs to base 2.": 1 / np.log(2)}


def judge_e_step(function: Function, case: Case) -> Finding:
    result, expected = function(case), case.responsibilities

    def error_under(fault: Callable[[Case], Array]) -> float:
        wrong = fault(case)
        return gap(read_responsibilities(result, case, wrong).values["resp"], wrong)

    reading = read_responsibilities(result, case, expected)
    found = reading.values["resp"]
    if (error := gap(found, expected)) <= ROUNDING:
        return _agreed(reading)
    said = difference("resp", found, expected)
    if error > EPSILON and _underflows(case):
        return _differs(reading, UNDERFLOW, said)
    if cause := recognised(
        error, ((cause, partial(error_under, fault)) for cause, fault in faults.E_STEP.items())
    ):
        return _differs(reading, cause, said)
    if (epsilon := _in_denominator(found, case, error)) or error <= EPSILON:
        return _agreed(
            reading, f"Smoothing: it adds {epsilon:.1g} to the denominator." if epsilon else tiny(error)
        )
    return _differs(reading, _constant_factor(found, expected), said)


def _underflows(case: Case) -> bool:
    return bool(abs(case.log_joint.max(axis=1)).max() > 700)


def _in_denominator(found: Array, case: Case, error: float) -> float:
    """ε, if the responsibilities are πₖp(x | k) / (p(x) + ε), and otherwise 0."""
    joint = np.exp(case.log_joint)
    totals = joint.sum(axis=1)
    epsilon = float(totals.min() * (1 / found[totals.argmin()].sum() - 1))
    explained = gap(found, joint / (totals[:, None] + epsilon)) < error / 1000
    return epsilon if explained and 0 < epsilon < 2e-5 else 0


def _constant_factor(found: Array, expected: Array) -> str:
    odds = np.log(found / expected)[(expected > 1e-9).all(axis=1)]
    if (
        len(odds) > 1
        and np.ptp(odds - odds[:, :1], axis=0).max() < 1e-6
        and abs(found.sum(axis=1) - 1).max() < 1e-6
    ):
        return "Each component is off by a factor free of x: its weight or its normalising constant is wrong."
    return ""


def judge_m_step(function: Function, case: Case) -> Finding:
    def wrongs(name: str) -> Iterable[tuple[str, Callable[[], Arrays]]]:
        return ((cause, partial(step, case)) for cause, step in faults.m_step_faults(case, name).items())

    return _judge_parameters(function, case, 1, wrongs)


def judge_fit(iterations: int, function: Function, case: Case) -> Finding:
    def fit(case: Case, count: int = iterations) -> Any:
        return function(case, count)

    finding = _judge_parameters(
        fit, case, iterations, lambda name: faults.loop_faults(case, name, iterations)
    )
    if finding.is_right:
        return finding
    if _underflows(case) and not finding.cause:
        return replace(finding, cause=UNDERFLOW)
    if iterations == 1 or not finding.finite:
        return finding
    expected = case.after(iterations).parameters
    whole = read_parameters(fit(case), case, expected).values
    for count in range(2, iterations):
        gain = case.after(count).log_likelihood - case.after(count - 1).log_likelihood
        if gain < 0.02 * case.rows and _distance(whole, case.after(count).parameters) <= EPSILON:
            return Finding(Outcome.CONVENTION, f"It stops by a rule of its own, after {count} iterations.")
    first = case.at(read_parameters(fit(case, 1), case, case.next.parameters).values)
    if (
        finding.cause
        or _distance(whole, read_parameters(fit(first, iterations - 1), case, expected).values) < SEARCHED
    ):
        return finding
    return replace(
        finding, cause="It differs from its own single iterations: the loop keeps something stale."
    )


def _judge_parameters(step: Callable[[Case], Any], case: Case, iterations: int, wrongs: Wrongs) -> Finding:
    result, expected = step(case), case.after(iterations).parameters
    reading = read_parameters(result, case, expected)
    found, smoothed = reading.values, []

    def error_under(wrong: Callable[[], Arrays]) -> float:
        values = wrong()
        return _distance(read_parameters(result, case, expected | values).values, values)

    def rerun(other: Case) -> Arrays:
        return read_parameters(step(other), other, other.next.parameters).values

    if case.searched and _is_as_good(case, iterations, found):
        return _agreed(reading)
    for name in _in_order(case):
        if (error := gap(found[name], expected[name])) <= ROUNDING:
            continue
        said = difference(name, found[name], expected[name])
        if cause := recognised(
            error, ((cause, partial(error_under, wrong)) for cause, wrong in wrongs(name))
        ):
            return _differs(reading, cause, said)
        ratios = (found[name] / expected[name]).ravel()
        if len(ratios) > 1 and error > 1e-5 and np.ptp(ratios) < 1e-9:
            return _differs(reading, f"Every entry of {name} is {ratios[0]:.6g} times the right one.", said)
        cause = smoothing(case, name, found, rerun) if iterations == 1 else ""
        if not cause and error > EPSILON:
            return _differs(reading, "", said)
        smoothed.append(cause or tiny(error))
    return _agreed(reading, " ".join(dict.fromkeys(smoothed)))


def _in_order(case: Case) -> list[str]:
    """The order in which the M-step finds the parameters, so that a fault is met before its effects."""
    derived = [update.parameter for update in case.formulas.updates or ()]
    return list(dict.fromkeys([*derived, *map(bare_name, case.model.unknowns)]))


def _is_as_good(case: Case, iterations: int, found: Arrays) -> bool:
    """A search has its own tolerance, and a maximiser need not be unique."""
    if iterations > 1:
        return _distance(found, case.after(iterations).parameters) <= SEARCHED
    return (
        case.at(found).is_possible(1e-6) and case.q(found) >= case.q(case.next.parameters) - 1e-7 * case.rows
    )


def _distance(found: Arrays, expected: Arrays) -> float:
    return max(gap(found[name], expected[name]) for name in expected)


def judge_likelihood(function: Function, case: Case) -> Finding:
    """The log-likelihood that the function returns, alone or beside its result."""
    value, at, before = _reported(function, case)
    scales = SCALES | {"It reports the mean over the rows.": 1 / case.rows}
    scales["It reports minus the mean over the rows."] = -1 / case.rows
    rights = {convention: scale * at.log_likelihood for convention, scale in scales.items()}
    if case.model.prior:
        rights["It includes the log prior."] = at.formulas.objective(at.data, at.parameters)
    convention = min(rights, key=lambda said: abs(value - rights[said]))
    error = gap(value, np.array(rights[convention]))
    reading = Reading({"": value}, (convention,) if convention else ())
    if error <= ROUNDING:
        return _agreed(reading)
    said = difference("The log-likelihood", value, np.array(at.log_likelihood))
    wrongs = faults.likelihood_faults(at, before).items()
    errors = (
        (cause, partial(gap, value, np.array(s * wrong))) for cause, wrong in wrongs for s in scales.values()
    )
    if _underflows(at) and error > EPSILON:
        return _differs(Reading({"": value}), UNDERFLOW, said)
    if cause := recognised(error, errors):
        return _differs(Reading({"": value}), cause, said)
    if error <= EPSILON / 10:
        return _agreed(reading, tiny(error))
    other, other_at, _ = _reported(function, case.next)
    change = other_at.log_likelihood - at.log_likelihood
    if any(abs((other - value) / scale - change) < 1e-5 * abs(change) for scale in scales.values()):
        return _agreed(Reading({}, ("It leaves out a term that is free of the parameters.",)))
    return _differs(Reading({"": value}), "", said)


def _reported(function: Function, case: Case) -> tuple[Array, Case, Case | None]:
    """The value, the parameters that it should be for, and for a fit those one step earlier."""
    result = function(case, 2) if function.name == "fit" else function(case)
    value, at, before = (
        result if function.name == "log_likelihood" else likelihood_in(result),
        case,
        None,
    )
    if not isinstance(value, np.ndarray) or not value.size:
        raise Unreadable("returns no number as the log-likelihood")
    if function.name == "fit":
        at = case.at(read_parameters(result, case, case.after(2).parameters).values)
        before = case.at(read_parameters(function(case, 1), case, case.next.parameters).values)
        return np.asarray(value.flat[-1]), at, before  # a history ends with the last
    return np.asarray(value.sum()), at, before


def _agreed(reading: Reading, smoothed: str = "") -> Finding:
    outcome = Outcome.CONVENTION if smoothed or reading.conventions else Outcome.AGREES
    return Finding(outcome, smoothed, "", reading.conventions, reading.forms)


def _differs(reading: Reading, cause: str, said: str) -> Finding:
    finite = all(np.isfinite(value).all() for value in reading.values.values())
    return Finding(Outcome.DIFFERS, cause, said, reading.conventions, reading.forms, finite)
