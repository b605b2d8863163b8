"""What one comparison found, and the tolerances that decide it."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from derive.errors import InputError
from numeric.compiler.functions import Array
from numeric.parametrisations import Form
from numeric.validation.readings import gaps

ROUNDING = 1e-8  # a relative error up to this is agreement
EPSILON = 3e-4  # and one up to this is a small constant, or single precision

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
    difference: str = ""  # the first quantity that differs
    conventions: tuple[str, ...] = ()
    forms: Mapping[str, Form] = field(default_factory=dict)  # in which parameters came back
    finite: bool = True
    stopped: bool = False  # it hung or died, so that trying again is costly

    @property
    def kind(self) -> tuple[object, ...]:
        """What a smaller input must keep, to show the same fault."""
        return self.outcome, self.cause.partition(":")[0], self.difference.partition("[")[0][:12], self.finite

    @property
    def is_right(self) -> bool:
        return self.outcome in (Outcome.AGREES, Outcome.CONVENTION)


def difference(name: str, found: Array, expected: Array) -> str:
    """The first entry that is about as wrong as any."""
    errors = gaps(found, expected)
    place = tuple(np.argwhere(errors >= errors.max() / 10)[0].tolist())
    digits = int(np.clip(2 - np.log10(errors[place]), 6, 15))
    entry = f"{name}{list(place) or ''}"
    return f"{entry} is {found[place]:.{digits}g}, and the formulas give {expected[place]:.{digits}g}."


def recognised(error: float, faults: Iterable[tuple[str, Callable[[], float]]]) -> str:
    """The first fault that leaves hardly any of the error unexplained."""
    for cause, error_left in faults:
        with suppress(InputError, np.linalg.LinAlgError):  # a faulty run may leave the model's sets
            if error_left() < min(error / 200, 1e-3):
                return cause
    return ""


def tiny(error: float) -> str:
    return f"It is off by {error:.0e}, as from an epsilon, a loose tolerance or single precision."
