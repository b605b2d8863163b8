"""Independent jobs, spread over the processor's cores."""

import os
import signal
from collections.abc import Callable, Sequence
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")


def cores() -> int:
    """Those on which this process may run."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_processes(work: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
    """Results in order. Ctrl-C is left to this process, which then ends the others."""
    workers = min(cores(), len(jobs))
    if workers < 2:
        return [work(job) for job in jobs]
    from multiprocessing import Pool

    with Pool(workers, signal.signal, (signal.SIGINT, signal.SIG_IGN)) as pool:
        return list(pool.imap(work, jobs))
