"""`validate`: all the checks of someone's EM code, and their report."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from derive.em.model import Model, bare_name, load_model
from derive.errors import InputError
from numeric.arrays import require_count
from numeric.binding import numbers, require_known
from numeric.formulas import Formulas
from numeric.maximising.mstep import derived_updates
from numeric.parametrisations import SAME, TRANSPOSE
from numeric.validation.cases import Case
from numeric.validation.dialects import Function
from numeric.validation.findings import Finding, Outcome
from numeric.validation.judges import judge_e_step, judge_fit, judge_m_step
from numeric.validation.likelihood import judge_likelihood, likelihood_in
from numeric.validation.probes import USUAL, Probe, Supply
from numeric.validation.subject import Crashed, Subject
from numeric.validation.trials import Trial

JUDGES: dict[str, tuple[Callable[[Function, Case], Finding], int]] = {
    "e_step": (judge_e_step, 0),
    "m_step": (judge_m_step, 1),
    "fit": (partial(judge_fit, 1), 1),
    "log_likelihood": (judge_likelihood, 0),
}
ORDINARY = Probe("", sizes=USUAL)
MOST_SHOWN = 60  # entries of an array that a report prints


@dataclass(frozen=True)
class Comparison:
    name: str
    outcome: Outcome
    detail: str
    input: Mapping[str, Any] | None = None  # the smallest that shows a fault, as nested lists by name


@dataclass(frozen=True)
class Validation:
    checks: tuple[Comparison, ...]

    @property
    def ok(self) -> bool:
        """Whether nothing differs or failed. Conventions are allowed."""
        return all(check.outcome in (Outcome.AGREES, Outcome.CONVENTION) for check in self.checks)

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return "\n".join(f"{check.name}: {check.outcome}. {check.detail}" for check in self.checks)


def validate(
    model: Model | str | Path,
    code: Any,
    *,
    constants: Mapping[str, Any] | None = None,
    components: int | None = None,
    seconds: float = 10,
    seed: int = 0,
) -> Validation:
    """Run any of `e_step`, `m_step`, `fit` and `log_likelihood` beside the derived formulas.

    `code` is a file's path, a module or other object, or a dict of functions. It runs in a subprocess, where
    each call may take `seconds`. `components` fixes K, for code that serves only one.
    """
    model = load_model(model)
    if components is not None:
        require_count(components, "components", 10)
    with closing(Subject(code, [*JUDGES, *map(bare_name, model.constants)], seconds)) as subject:
        try:
            names = subject.start()
        except Crashed as error:
            return Validation((Comparison("import", Outcome.FAILED, f"Loading the code {error}"),))
        functions = [
            Function(subject, name, names[name]) for name in JUDGES if isinstance(names.get(name), list)
        ]
        if not functions:
            raise InputError(
                f"{code if isinstance(code, str | Path) else 'The code'} defines nothing to test.\n"
                "Define e_step(X, params), m_step(X, resp) or fit(X, start, iterations)."
            )
        known = _constants(model, constants or {}, names, functions)
        supply = Supply(Formulas(model, derived_updates(model)), known, components, seed)
        with np.errstate(all="ignore"):
            return Validation(tuple(_comparisons(functions, supply)))


def assert_agrees(model: Model | str | Path, code: Any, *, strict: bool = False, **options: Any) -> None:
    """Fail a test, with the report, if a check differs or fails; with `strict`, also on a convention."""
    __tracebackhide__ = True
    result = validate(model, code, **options)
    shown = Validation(tuple(check for check in result.checks if check.outcome != Outcome.AGREES))
    if not result.ok or (strict and shown.checks):
        raise AssertionError(f"The code departs from the derived formulas.\n{shown}")


def _constants(
    model: Model, given: Mapping[str, Any], names: Mapping[str, Any], functions: list[Function]
) -> dict[str, Any]:
    """Those given, or defined by the code. The others are drawn, which serves only if every function asks."""
    declared = [*map(bare_name, model.constants)]
    require_known(given, "a constant of this model", declared)
    values = {name: names[name] for name in declared if isinstance(names.get(name), np.ndarray)} | dict(given)
    for name in declared:
        if name not in values and not all(function.asks_for([name]) for function in functions):
            raise InputError(
                f"The model has a constant {name}, and the code's value for it is not known.\n"
                f"Give it with --set {name}=2, define it in the code, or take it as an argument everywhere."
            )
    return {name: np.array(numbers(value, name), dtype=float) for name, value in values.items()}


def _comparisons(functions: list[Function], supply: Supply) -> Iterator[Comparison]:
    forms = {}
    for function in functions:
        trial = Trial(function, *JUDGES[function.name], supply)
        if (first := next(supply.cases(ORDINARY, USUAL, trial.iterations), None)) is None:
            raise InputError(f"{supply.formulas.model.name}: no random data kept every component in use.")
        trial = trial.in_its_dialect(first)
        usual, case = trial.run(ORDINARY) or (trial(first), first)
        yield _comparison(function.name, usual, case, trial)
        if usual.is_right:
            forms[function.name] = usual.forms if function.name == "m_step" else trial.function.dialect.forms
            yield from _further(trial, usual, first)
    if forms.keys() >= {"e_step", "m_step"}:
        for name in map(bare_name, supply.formulas.model.unknowns):
            taken, given = (forms[step].get(name, SAME) for step in ("e_step", "m_step"))
            if taken != given and TRANSPOSE not in (taken, given):
                detail = f"The steps do not fit together. For {name}, e_step takes {taken.name}"
                yield Comparison(
                    "e_step after m_step", Outcome.DIFFERS, f"{detail}, but m_step returns {given.name}."
                )


def _further(trial: Trial, usual: Finding, first: Case) -> Iterator[Comparison]:
    """For a function that is right on ordinary input: its loop, its log-likelihood and the extremes."""
    function, plan = trial.function, []
    for count in (2, 5) if function.name == "fit" else ():
        longer = replace(trial, judge=partial(judge_fit, count), iterations=count)
        plan.append((f"{count} iterations", longer, ORDINARY))
    with suppress(Crashed):  # which the other checks will meet too
        result = function(first, 1) if function.name == "fit" else function(first)
        if function.name in ("e_step", "fit") and likelihood_in(result) is not None:
            plan.append(("log-likelihood", replace(trial, judge=judge_likelihood, iterations=2), ORDINARY))
    plan += [(probe.name, trial, probe) for probe in trial.supply.extremes]
    for name, each, probe in plan:
        if found := each.run(probe, smooths=bool(usual.cause) and name != "log-likelihood"):
            finding, case = found
            yield _comparison(f"{function.name}: {name}", finding, case, each)
            if finding.stopped:
                return


def _comparison(name: str, finding: Finding, case: Case, trial: Trial) -> Comparison:
    said = " ".join(filter(None, [finding.cause, finding.difference, *finding.conventions]))
    if finding.is_right:
        return Comparison(name, finding.outcome, said or "It equals the derived formulas, up to rounding.")
    given = {"resp": case.responsibilities} if trial.function.name == "m_step" else case.parameters
    arrays = case.data | given
    shown = "\n".join(f"  {key} = {_shown(value)}" for key, value in arrays.items())
    heading = "Input" if finding.stopped else "Smallest input found"
    listed = {key: value.tolist() for key, value in arrays.items()}
    return Comparison(name, finding.outcome, f"{said}\n{heading}:\n{shown}", listed)


def _shown(value: Any) -> str:
    if value.size > MOST_SHOWN:
        return f"an array of shape {value.shape}"
    return " ".join(np.array2string(value, separator=", ", formatter={"float_kind": "{:.6g}".format}).split())
