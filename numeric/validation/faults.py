"""The usual faults of EM code, each as the result that it would give, so that it can be recognised."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from derive.em.model import bare_name
from derive.wording import counted
from numeric.arrays import Array, Arrays
from numeric.formulas import Formulas
from numeric.validation.cases import Case

Faults = dict[str, Callable[[Case], Array]]
Step = Callable[[Case], Arrays]


def _without_weights(case: Case) -> Array:
    weights = case.parameters[case.weight]
    return case.at({case.weight: np.full_like(weights, 1 / len(weights))}).responsibilities


def _hard(case: Case) -> Array:
    return np.asarray(np.eye(case.responsibilities.shape[1])[case.responsibilities.argmax(axis=1)])


def _even(case: Case) -> Array:
    return np.full_like(case.responsibilities, 1 / case.responsibilities.shape[1])


def _counts(case: Case) -> Array:
    return np.asarray(case.responsibilities.sum(axis=0))


# Wrong responsibilities that still sum to 1, so that a loop runs on with them.
SHARES: Faults = {
    "The E-step leaves out the mixing weights.": _without_weights,
    "The E-step makes hard assignments.": _hard,
}
E_STEP: Faults = SHARES | {
    "The responsibilities are not normalised.": lambda case: np.exp(case.log_joint),
    "The responsibilities are normalised over the points, and not over the components.": (
        lambda case: np.exp(case.log_joint) / np.exp(case.log_joint).sum(axis=0)
    ),
}

# What a wrong divisor multiplies a component's update by.
DIVISORS: Faults = {
    "The sum is divided by N, and not by Nₖ.": lambda case: _counts(case) / case.rows,
    "The update has N where Nₖ belongs.": lambda case: case.rows / _counts(case),
    "The sum is not divided by Nₖ.": _counts,
    "The sum is not divided by N.": lambda case: 0 * _counts(case) + case.rows,
    "The sum is divided by N − 1.": lambda case: 0 * _counts(case) + case.rows / (case.rows - 1 or np.nan),
    "The sum is divided by Nₖ − 1, which does not maximise Q.": lambda case: 1 / (1 - 1 / _counts(case)),
    "It corrects for bias, as np.cov does without bias=True, which does not maximise Q.": (
        lambda case: 1 / (1 - (case.responsibilities**2).sum(axis=0) / _counts(case) ** 2)
    ),
}


def m_step_faults(case: Case, name: str) -> dict[str, Step]:
    """M-steps that get the named parameter wrong. Each returns that parameter alone."""

    def given(responsibilities: Callable[[Case], Array], case: Case) -> Arrays:
        return {name: case.m_step(responsibilities(case))[name]}

    def scaled(factor: Callable[[Case], Array], power: float, case: Case) -> Arrays:
        return {name: (case.next.parameters[name].T * factor(case) ** power).T}

    hard = f"The update of {name} uses hard assignments."
    even = f"The update of {name} ignores the responsibilities."
    if name == case.weight:
        hard, even = "The weights come from hard assignments.", "The weights are left equal."
    steps: dict[str, Step] = {hard: partial(given, _hard), even: partial(given, _even)}
    if case.parameters[name].shape[:1] == _counts(case).shape:
        for cause, factor in DIVISORS.items():
            steps[cause] = partial(scaled, factor, 1)
            steps[f"Under the square root: {cause[0].lower()}{cause[1:]}"] = partial(scaled, factor, 0.5)
    return steps


def loop_faults(case: Case, iterations: int, name: str) -> dict[str, Step]:
    """Whole fits that go wrong, first in the named parameter. Each returns the parameters it explains."""
    weight, start = case.weight, case.parameters

    def looped(step: Step, explained: Iterable[str], case: Case) -> Arrays:
        for _ in range(iterations):
            case = case.next.at(step(case))
        return {each: case.parameters[each] for each in explained}

    def after_e_step(e_step: Callable[[Case], Array], case: Case) -> Arrays:
        return case.m_step(e_step(case))

    asked = f"Asked for {counted(iterations, 'iteration')}"
    counts = (iterations + 1, iterations - 1, 2 * iterations, iterations + 2)
    fits: dict[str, Step] = {f"{asked}, it does {count}.": partial(_after, count) for count in counts}
    fits |= {cause: partial(looped, partial(after_e_step, wrong), start) for cause, wrong in SHARES.items()}
    steps: dict[str, Step] = {
        f"The loop never refreshes {'the weights ' * (name == weight)}{name}.": lambda _: {name: start[name]},
        f"The loop never refreshes the weights {weight}: each E-step uses those of the start.": (
            lambda case: case.at({weight: start[weight]}).next.parameters
        ),
        f"The update of {name} uses the old values of other parameters, and not the new ones.": (
            partial(_from_old_values, name)
        ),
    }
    steps |= m_step_faults(case, name)
    return fits | {cause: partial(looped, step, [name]) for cause, step in steps.items()}


def _after(iterations: int, case: Case) -> Arrays:
    return case.after(iterations).parameters


def _from_old_values(name: str, case: Case) -> Arrays:
    others = {bare_name(symbol) for symbol in case.model.parameters} - {name}
    updates = [
        replace(u, value=u.symbol) if u.parameter in others else u for u in case.formulas.updates or ()
    ]
    stale = Formulas(case.model, updates).m_step(case.data, case.responsibilities, case.parameters)
    return {name: stale[name]}


def likelihood_faults(case: Case, before: Case | None) -> dict[str, float]:
    """What gets reported as the log-likelihood at a case's parameters. `before` is one step earlier."""
    q = "The reported log-likelihood is Q, the expected complete-data log-likelihood."
    faults = {
        q: case.q(case.parameters),
        "The reported log-likelihood takes only the best component of each point.": (
            case.log_joint.max(axis=1).sum()
        ),
        "The reported log-likelihood sums logs over the components.": case.log_joint.sum(),
        "The reported log-likelihood leaves out the mixing weights.": (
            np.logaddexp.reduce(case.log_joint - np.log(case.parameters[case.weight]), axis=1).sum()
        ),
    }
    if before:
        faults["The reported log-likelihood is one step old: it is that before the last M-step."] = (
            before.log_likelihood
        )
        faults[f"{q} It uses the last E-step's responsibilities."] = before.q(case.parameters)
        faults[f"{q} It is also one step old."] = before.q(before.parameters)
    return faults
