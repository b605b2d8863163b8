"""The log-likelihood that code reports, alone or beside another result, against the formulas."""

import re
from typing import Any

import numpy as np

from numeric.arrays import Array
from numeric.validation.cases import Case
from numeric.validation.dialects import Function
from numeric.validation.faults import likelihood_faults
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
from numeric.validation.readings import Reading, Unreadable, gap, read_parameters

KEY = re.compile(r"lik|^ll[hs]?($|_)|^log_?[lp]$", re.IGNORECASE)
NAME = "The log-likelihood"


def likelihood_in(result: Any) -> Array | None:
    """A number or a history that comes under such a key, or second in a tuple and is not a count."""
    match result:
        case dict():
            found = [value for key, value in result.items() if KEY.search(key)]
        case (dict() | np.ndarray(ndim=2) as first, np.ndarray() as second, *rest):
            beside = isinstance(first, dict) or not rest
            found = [second] if beside and (second % 1).any() else []
        case _:
            found = []
    return next((value for value in found if isinstance(value, np.ndarray) and value.ndim < 2), None)


def judge_likelihood(function: Function, case: Case) -> Finding:
    value, at, before = _reported(function, case)
    scales = {
        "": 1,
        "It reports the negative log-likelihood.": -1,
        "It reports logs to base 2.": 1 / np.log(2),
        "It reports the mean over the rows.": 1 / case.rows,
        "It reports minus the mean over the rows.": -1 / case.rows,
    }
    rights = {convention: scale * at.log_likelihood for convention, scale in scales.items()}
    if case.model.prior:
        rights["It includes the log prior."] = at.formulas.objective(at.data, at.parameters)
    convention = min(rights, key=lambda said: abs(value - rights[said]))
    reading = Reading({NAME: value}, (convention,) if convention else ())
    closest = differing(reading, NAME, np.array(rights[convention]))
    if closest.error <= ROUNDING:
        return agreed(reading)

    def error_under(wrong: float) -> float:
        return min(gap(value, np.array(scale * wrong)) for scale in scales.values())

    finding = differing(Reading({NAME: value}), NAME, np.array(at.log_likelihood))
    if at.underflows and not np.isfinite(value):
        return explained(finding, UNDERFLOW)
    if cause := recognised(closest, likelihood_faults(at, before), error_under):
        return explained(finding, cause)
    if closest.error <= EPSILON / 10:
        return excused(closest, TINY)
    reweighted = case.at({case.weight: np.roll(case.parameters[case.weight], 1)})
    later, later_at, _ = _reported(function, reweighted if at.underflows else case.next)
    change = later_at.log_likelihood - at.log_likelihood
    if any(abs((later - value) / scale - change) < 1e-5 * abs(change) for scale in scales.values()):
        return excused(finding, "It is off by a term that is free of the parameters.")
    return explained(finding, UNDERFLOW) if at.underflows and closest.error > VISIBLE else finding


def _reported(function: Function, case: Case) -> tuple[Array, Case, Case | None]:
    """The value, the parameters that it should be for, and for a fit those one step earlier."""
    result = function(case, 2) if function.name == "fit" else function(case)
    value = result if function.name == "log_likelihood" else likelihood_in(result)
    if not isinstance(value, np.ndarray) or not value.size:
        raise Unreadable("returns no number as the log-likelihood")
    if function.name != "fit":
        return np.asarray(value.sum()), case, None
    at, before = read_parameters(result, case, 2), read_parameters(function(case, 1), case)
    return np.asarray(value.flat[-1]), case.at(at), case.at(before)  # a history ends with the last
