"""How every benchmark times a call and reports it."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import median
from time import perf_counter


@dataclass(frozen=True)
class Row:
    """Our time beside a peer's, from the same run. `target` is the least ratio of theirs to ours."""

    workload: str
    ours: float  # seconds
    peer: str = ""
    theirs: float | None = None
    target: float | None = None
    note: str = ""  # how far the results agree, or another figure


def seconds(call: Callable[[], object], repeats: int = 3) -> float:
    """The median wall time of the call."""
    times = []
    for _ in range(repeats):
        start = perf_counter()
        call()
        times.append(perf_counter() - start)
    return median(times)
