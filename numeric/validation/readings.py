"""What code returned, read in whichever usual convention brings it closest to what was expected."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from derive.em.model import bare_name
from derive.notation.syntax import Declaration
from numeric.compiler.functions import Array, Arrays
from numeric.parametrisations import SAME, Form
from numeric.validation.cases import Case
from numeric.validation.dialects import forms_of

LIKELIHOOD = re.compile(r"lik|^ll[hs]?($|_)|^log_?[lp]$|^history$", re.IGNORECASE)
CLEARLY = 5  # a convention is assumed only if it brings the result this many times closer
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
    scale = abs(expected) + 0.01 * abs(expected).max()
    return np.nan_to_num(
        np.where(found == expected, 0, abs(found - expected) / scale), nan=np.inf, posinf=np.inf
    )


def gap(found: Array, expected: Array) -> float:
    return float(gaps(found, expected).max())


def likelihood_in(result: Any) -> Array | None:
    """The log-likelihood, if one came with a result: second of a pair, or under such a key."""
    match result:
        case (dict(), np.ndarray() as value) | (np.ndarray(ndim=2), np.ndarray(size=1) as value):
            return value
        case dict():
            found = (value for key, value in result.items() if LIKELIHOOD.search(key))
            return next((value for value in found if isinstance(value, np.ndarray)), None)
    return None


def read_responsibilities(result: Any, case: Case, expected: Array) -> Reading:
    """A labelled row has no responsibilities of its own, so whatever stands there is passed over."""
    table = result[0] if isinstance(result, tuple) and result else result
    if not isinstance(table, np.ndarray) or table.shape not in (expected.shape, expected.T.shape):
        raise Unreadable(f"returns {_kind(table)}, and not an N × K array, here {_kind(expected)}")
    labels = case.model.labels
    ignored = case.data[bare_name(labels.symbol)][:, None] > 0 if labels else False
    readings = [
        Reading(
            {"resp": np.where(ignored, expected, values[:, order])},
            tuple(filter(None, (turned, logs, moved))),
        )
        for upright, turned in (
            (table, ""),
            (table.T, "It returns the responsibilities transposed, as K × N."),
        )
        if upright.shape == expected.shape
        for values, logs in ((upright, ""), (np.exp(upright), "It returns the logs of the responsibilities."))
        for order, moved in _orders(case)
    ]
    return min(readings, key=lambda r: gap(r.values["resp"], expected) * CLEARLY ** len(r.conventions))


class _Entry(NamedTuple):
    distance: float
    value: Array
    key: str
    form: Form


def read_parameters(result: Any, case: Case, expected: Arrays) -> Reading:
    if isinstance(result, tuple):
        result = result[0] if result and isinstance(result[0], dict) else dict(enumerate(result))
    if not isinstance(result, dict):
        raise Unreadable(f"returns {_kind(result)}, and not a dict with {', '.join(expected)}")
    best: tuple[float, dict[str, _Entry], str] | None = None
    for order, moved in _orders(case):
        entries = {
            bare_name(symbol): _entry(result, symbol, case, order, expected) for symbol in case.model.unknowns
        }
        distance = sum(min(entry.distance, 1) for entry in entries.values()) * (CLEARLY if moved else 1)
        if best is None or distance < best[0]:
            best = distance, entries, moved
    assert best is not None
    _, entries, moved = best
    forms = {name: entry.form for name, entry in entries.items() if entry.form != SAME}
    said = [f"For {name} it returns {form.name}." for name, form in forms.items()]
    said += [f"It returns {name} as result[{e.key!r}]." for name, e in entries.items() if e.key != name]
    return Reading(
        {name: entry.value for name, entry in entries.items()}, (*said, *filter(None, [moved])), forms
    )


def _entry(
    result: dict[Any, Any], symbol: Declaration, case: Case, order: list[int], expected: Arrays
) -> _Entry:
    name, entries = bare_name(symbol), []
    wanted, components = expected[name], case.model.component.range
    for key in [name] if name in result else [key for key in result if key not in expected]:
        for form in (SAME, *forms_of(symbol)) if isinstance(result[key], np.ndarray) else ():
            try:
                value = np.asarray(form.back(result[key]))
            except ValueError:  # a singular matrix, or too few axes
                continue
            if value.squeeze().shape == wanted.squeeze().shape:
                value = value.reshape(wanted.shape)
                value = (
                    value.take(order, symbol.axes.index(components)) if components in symbol.axes else value
                )
                distance = gap(value, wanted)
                if form == SAME or distance < 0.5 or result[key].shape != wanted.shape:
                    entries.append(_Entry(distance * (1 if form == SAME else CLEARLY), value, key, form))
    if not entries:
        found = f"{name} as {_kind(result[name])}" if name in result else f"no {name}, only {list(result)}"
        raise Unreadable(f"returns {found}; it should be {_kind(wanted)}")
    return min(entries, key=lambda entry: entry.distance)


def _orders(case: Case) -> Iterator[tuple[list[int], str]]:
    """The numberings of the components, ours first. Those of more than four are too many to try."""
    components = range(len(case.parameters[case.weight]))
    for number, order in enumerate(permutations(components) if len(components) <= 4 else [components]):
        yield list(order), RELABELLED if number else ""


def _kind(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}" if value.ndim else "a number"
    return "None" if value == "NoneType" else f"a {value if isinstance(value, str) else type(value).__name__}"
