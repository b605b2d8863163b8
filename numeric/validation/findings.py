"""What one comparison found, and the tolerances that decide it."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import TypeVar

import numpy as np

from derive.errors import InputError
from numeric.arrays import Array
from numeric.parametrisations import Form
from numeric.validation.readings import Reading, gap, gaps

T = TypeVar("T")

ROUNDING = 1e-8  # a relative error up to this is agreement
EPSILON = 3e-4  # and one up to this is a small constant, or single precision
VISIBLE = 1e-2

TINY = "It is very slightly off, as from an epsilon, a loose tolerance or single precision."
UNDERFLOW = (
    "It exponentiates before normalising, so the densities underflow or overflow. "
    "Work with logs, and subtract each row's largest before exp."
)


class Outcome(StrEnum):
    AGREES = "agrees"
    CONVENTION = "convention"
    DIFFERS = "differs"
    FAILED = "failed"


@dataclass(frozen=True)
class Finding:
    outcome: Outcome
    cause: str = ""  # the fault or the smoothing, where it is recognised
    conventions: tuple[str, ...] = ()
    forms: Mapping[str, Form] = field(default_factory=dict)  # in which parameters came back
    quantity: str = ""  # the first that differs
    difference: str = ""
    error: float = np.inf  # relative; infinite for NaN, and where there was nothing to compare
    stopped: bool = False  # it hung or died, so that trying again is costly

    @property
    def is_right(self) -> bool:
        return self.outcome in (Outcome.AGREES, Outcome.CONVENTION)

    def shows(self, other: "Finding") -> bool:
        """Whether this is the other's fault, and about as plain to see."""
        return self._kind == other._kind and self.error >= min(other.error / 3, VISIBLE)

    @property
    def _kind(self) -> tuple[object, ...]:
        """An exception's own words, after the colon, may change with the sizes."""
        return (
            self.outcome,
            self.cause.partition(":")[0],
            self.conventions,
            self.quantity,
            self.error < np.inf,
        )


def agreed(reading: Reading) -> Finding:
    outcome = Outcome.CONVENTION if reading.conventions else Outcome.AGREES
    return Finding(outcome, "", reading.conventions, reading.forms)


def differing(reading: Reading, name: str, expected: Array) -> Finding:
    """The named quantity is not as expected. The entry shown is the first that is about as wrong as any."""
    found = reading.values[name]
    errors = gaps(found, expected)
    place = tuple(np.argwhere(errors >= errors.max() / 10)[0].tolist())
    digits = int(np.clip(2 - np.log10(errors[place]), 6, 15))
    entry = f"{name}{list(place) or ''}"
    said = f"{entry} is {found[place]:.{digits}g}, and the formulas give {expected[place]:.{digits}g}."
    return Finding(Outcome.DIFFERS, "", reading.conventions, reading.forms, name, said, gap(found, expected))


def explained(finding: Finding, cause: str) -> Finding:
    return replace(finding, cause=cause)


def excused(finding: Finding, smoothing: str) -> Finding:
    return replace(finding, outcome=Outcome.CONVENTION, cause=smoothing)


def recognised(finding: Finding, faults: Mapping[str, T], error_under: Callable[[T], float]) -> str:
    """The first fault that leaves hardly any of the error unexplained."""
    for cause, fault in faults.items():
        with suppress(InputError, np.linalg.LinAlgError):  # a faulty run may leave the model's sets
            if error_under(fault) < min(finding.error / 200, 1e-3):
                return cause
    return ""
