"""The rows of a sheet's table of numeric checks."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from derive.em import definitions
from derive.em.derivation import Derivation
from derive.em.model import bare_name
from numeric.arrays import Array, Arrays
from numeric.checks import Check, within
from numeric.crosscheck.optimiser import maximise_q
from numeric.crosscheck.reference import find_reference
from numeric.formulas import Formulas
from numeric.maximising.domains import contains, regions_of
from numeric.pointwise import tabulate
from numeric.problem import problem_for, take_rows, with_weights
from numeric.simulation import random_problem

ROWS, STEPS, ATTEMPTS = 60, 20, 12
EXACT_ROWS = 6  # that the evaluator works out


@dataclass(frozen=True)
class Trial:
    """One EM step of the compiled formulas on random data."""

    formulas: Formulas
    data: Arrays
    old: Arrays
    responsibilities: Array
    new: Arrays

    def allows(self, parameters: Arrays) -> bool:
        """Whether they lie in their sets and meet the constraints."""
        model = self.formulas.model
        regions = regions_of(problem_for(model, self.data | self.old), with_weights(model, self.data))
        return (
            contains(regions, parameters)
            and abs(self.formulas.constraints(self.data, parameters)).max() < 1e-9
        )

    def q(self, parameters: Arrays) -> float:
        return self.formulas.q(self.data, self.responsibilities, parameters) / ROWS


def cross_check(derivation: Derivation, seed: int = 0) -> tuple[Check, ...]:
    """Try the derived steps on random data: against a reference, an optimiser, and EM's own guarantee."""
    trial = _trial(Formulas(derivation.model, derivation.updates), np.random.default_rng(seed))
    everywhere = all(update.optimum == "maximum" for update in derivation.updates)
    with np.errstate(all="ignore"):
        return (*_against_reference(trial), _against_optimiser(trial, everywhere), _never_falls(trial))


def _trial(formulas: Formulas, rng: np.random.Generator) -> Trial:
    """Of some random problems, the one whose lightest component is heaviest: the updates divide by Nₖ."""
    drawn = []
    for _ in range(ATTEMPTS):
        data, old = random_problem(formulas.model, rng, ROWS)
        drawn.append((data, old, formulas.e_step(data, old)))
        if drawn[-1][2].sum(axis=0).min() > ROWS / 8:
            break
    data, old, responsibilities = max(drawn, key=lambda each: each[2].sum(axis=0).min())
    return Trial(formulas, data, old, responsibilities, formulas.m_step(data, responsibilities, old))


def _gaps(first: Mapping[str, Array], second: Mapping[str, Array]) -> list[Array]:
    return [abs(first[name] - second[name]) / np.maximum(abs(second[name]), 1) for name in second]


def _against_reference(trial: Trial) -> Iterator[Check]:
    model, values = trial.formulas.model, trial.data | trial.old
    unlabelled = np.flatnonzero(
        values[bare_name(model.labels.symbol)] == 0 if model.labels else np.ones(ROWS)
    )
    distinct = np.unique(trial.responsibilities[unlabelled], axis=0, return_index=True)[1]
    rows = unlabelled[distinct[-EXACT_ROWS:]]
    few = take_rows(model, values, rows)
    densities = tabulate(model, definitions.density(model), few).astype(float).reshape(len(rows), -1)
    where = f"$N = {ROWS}$, $K = {trial.responsibilities.shape[1]}$"
    if (reference := find_reference(model, few, densities[:, 0])) is None:
        joint = densities * trial.old[bare_name(model.weight)]
        gap = abs(trial.responsibilities[rows] - joint / joint.sum(axis=1, keepdims=True))
        yield within("E-step against Bayes' rule in 50 digits", [gap], f"{len(rows)} random points")
        return
    name = f"against a textbook {reference.family.name} mixture"
    yield within(f"E-step {name}", [abs(trial.responsibilities - reference.e_step(values))], where)
    factor = float(tabulate(model, model.labels.factor, few)) if model.labels else 1
    if expected := reference.m_step(values, trial.responsibilities, factor):
        yield within(f"M-step {name}", _gaps(trial.new, expected), where, 1e-8)


def _against_optimiser(trial: Trial, everywhere: bool) -> Check:
    """The optimiser must find no greater Q. It sets out from the old parameters and, if it ends elsewhere,
    as at a corner it may, from the derived ones. A far, higher peak counts only against a claimed maximum.
    """
    name = "M-step against an optimiser of $Q$"
    derived = trial.q(trial.new)
    if not (trial.allows(trial.new) and np.isfinite(derived)):
        return Check(name, False, np.inf, "the parameters are not allowed")
    gains = [0.0]
    for start in (trial.old, trial.new):
        found = maximise_q(trial.formulas.model, trial.data, trial.responsibilities, start)
        gain, gap = trial.q(found) - derived, max(part.max() for part in _gaps(found, trial.new))
        if start is trial.old and gap < 1e-3 and abs(gain) < 1e-8:
            return Check(name, True, float(gap), "SLSQP finds the same parameters")
        if trial.allows(found) and (everywhere or start is trial.new):
            gains.append(gain)
    return within(name, gains, "SLSQP finds no greater $Q$", 1e-8)


def _never_falls(trial: Trial) -> Check:
    formulas, data, parameters = trial.formulas, trial.data, trial.new
    history = [formulas.objective(data, trial.old), formulas.objective(data, parameters)]
    while len(history) <= STEPS and trial.allows(parameters):
        responsibilities = formulas.e_step(data, parameters)
        if not responsibilities.sum(axis=0).min() > 4:  # a component is about to collapse
            break
        parameters = formulas.m_step(data, responsibilities, parameters)
        if not trial.allows(parameters):  # one has collapsed
            break
        history.append(formulas.objective(data, parameters))
    name = "The log-posterior never falls" if formulas.model.prior else "The log-likelihood never falls"
    detail = f"{len(history) - 1} EM steps, from {history[0]:.2f} to {history[-1]:.2f}"
    return within(name, [-np.diff(history)], detail, 1e-9 * ROWS)
