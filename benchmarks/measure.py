"""How every benchmark times a call and reports it."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import median
from time import perf_counter
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Row:
    """Our time beside a peer's, from the same run. `target` is the least ratio of theirs to ours."""

    workload: str
    ours: float  # seconds
    peer: str = ""
    theirs: float | None = None
    target: float | None = None
    note: str = ""  # how far the results agree, or another figure


def once(call: Callable[[], T]) -> tuple[float, T]:
    """The wall time of one call, and its result."""
    start = perf_counter()
    result = call()
    return perf_counter() - start, result


def seconds(call: Callable[[], object], repeats: int = 3) -> float:
    """The median wall time of the call."""
    return median(once(call)[0] for _ in range(repeats))
