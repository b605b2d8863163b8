"""What code returned, read in whichever usual convention brings it closest to what was expected."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from derive.em.model import bare_name
from derive.notation.syntax import Declaration
from numeric.arrays import Array, Arrays
from numeric.parametrisations import SAME, Form
from numeric.validation.cases import Case
from numeric.validation.dialects import forms_of

CLEARLY = 5  # a convention is assumed only if it brings the result this many times closer
TRANSPOSED = "It returns the responsibilities transposed, as K × N."
LOGS = "It returns the logs of the responsibilities."
RELABELLED = "It numbers the components differently."


class Unreadable(Exception):
    """The result has the wrong type or shape."""


@dataclass(frozen=True)
class Reading:
    values: Arrays
    conventions: tuple[str, ...] = ()
    forms: Mapping[str, Form] = field(default_factory=dict)


def gaps(found: Array, expected: Array) -> Array:
    """Relative errors, except that entries near 0 are measured against the largest. NaN is infinitely far."""
    sizes = abs(expected)
    return np.asarray(np.fmin(abs(found - expected) / (sizes + (0.01 * sizes.max() + 1e-300)), np.inf))


def gap(found: Array, expected: Array) -> float:
    return float(gaps(found, expected).max())


class Responsibilities:
    """Each way to read a result as responsibilities. Labelled rows have none, and are passed over."""

    def __init__(self, result: Any, case: Case) -> None:
        table = result[0] if isinstance(result, tuple) and result else result
        shape = case.responsibilities.shape
        if not isinstance(table, np.ndarray) or shape not in (table.shape, table.T.shape):
            raise Unreadable(f"returns {_kind(table)}, and not an N × K array, here {shape[0]} × {shape[1]}")
        labels = case.model.labels
        self.ignored = case.data[bare_name(labels.symbol)][:, None] > 0 if labels else False
        ways = [
            (tuple(filter(None, (turned, logs, moved))), values[:, order])
            for upright, turned in ((table, ""), (table.T, TRANSPOSED))
            if upright.shape == shape
            for values, logs in ((upright, ""), (np.exp(upright), LOGS))
            for order, moved in _orders(case)
        ]
        self.conventions, self.tables = zip(*ways, strict=True)

    def closest(self, expected: Array) -> Reading:
        tables = np.where(self.ignored, expected, self.tables)
        errors = gaps(tables, expected).max(axis=(1, 2))
        best = (errors * [CLEARLY ** len(said) for said in self.conventions]).argmin()
        return Reading({"resp": tables[best]}, self.conventions[best])


class Parameters:
    """Each way to read a result as parameters: in each form, and with the components in each order."""

    def __init__(self, result: Any, case: Case) -> None:
        if isinstance(result, tuple):
            result = result[0] if result and isinstance(result[0], dict) else dict(enumerate(result))
        if not isinstance(result, dict):
            raise Unreadable(f"returns {_kind(result)}, and not a dict with {', '.join(case.parameters)}")
        self.entries = {bare_name(symbol): _entries(result, symbol, case) for symbol in case.model.unknowns}

    def closest(self, expected: Arrays) -> Reading:
        errors = {
            name: np.array([entry.errors(expected[name]) for entry in entries])
            for name, entries in self.entries.items()
        }
        totals = sum(table.min(axis=0).clip(max=1) for table in errors.values())
        order = 0 if np.min(totals) * CLEARLY >= np.ravel(totals)[0] else np.argmin(totals)
        chosen = {name: entries[errors[name][:, order].argmin()] for name, entries in self.entries.items()}
        forms = {name: entry.form for name, entry in chosen.items() if entry.form != SAME}
        said = [f"For {name} it returns {form.name}." for name, form in forms.items()]
        said += [f"It returns {name} as result[{e.key!r}]." for name, e in chosen.items() if e.key != name]
        values = {name: entry.values[order] for name, entry in chosen.items()}
        return Reading(values, (*said, *[RELABELLED] * bool(order)), forms)


def read_parameters(result: Any, case: Case, iterations: int = 1) -> Arrays:
    return Parameters(result, case).closest(case.after(iterations).parameters).values


class _Entry(NamedTuple):
    key: str | int
    form: Form
    values: Array  # in each order of the components

    def errors(self, expected: Array) -> Array:
        """For each order. Another form must come close, and clearly closer than the parameter itself."""
        errors = gaps(self.values, expected).reshape(len(self.values), -1).max(axis=1)
        return errors if self.form == SAME else np.where(errors < 0.5, CLEARLY * errors, np.inf)


def _entries(result: dict[Any, Any], symbol: Declaration, case: Case) -> list[_Entry]:
    """What in the result has the symbol's shape: under its name or, failing that, under any spare key."""
    name, wanted, entries = bare_name(symbol), case.parameters[bare_name(symbol)], []

    def ordered(value: Array, order: list[int]) -> Array:
        axis = case.model.component_axis(symbol)
        return value if axis is None else value.take(order, axis)

    for key in [name] if name in result else [key for key in result if key not in case.parameters]:
        for form in (SAME, *forms_of(symbol)) if isinstance(result[key], np.ndarray) else ():
            with suppress(ValueError):  # a singular matrix, or too few axes
                if (value := np.asarray(form.back(result[key]))).squeeze().shape == wanted.squeeze().shape:
                    each = [ordered(value.reshape(wanted.shape), order) for order, _ in _orders(case)]
                    entries.append(_Entry(key, form, np.array(each)))
    if not entries:
        found = f"{name} as {_kind(result[name])}" if name in result else f"no {name}, only {list(result)}"
        raise Unreadable(f"returns {found}; it should be {_kind(wanted)}")
    return entries


def _orders(case: Case) -> Iterator[tuple[list[int], str]]:
    """The numberings of the components, ours first. Those of more than four are too many to try."""
    components = range(len(case.parameters[case.weight]))
    for number, order in enumerate(permutations(components) if len(components) <= 4 else [components]):
        yield list(order), RELABELLED if number else ""


def _kind(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}" if value.ndim else "a number"
    return "None" if value == "NoneType" else f"a {value if isinstance(value, str) else type(value).__name__}"
