"""Independent jobs, spread over the processor's cores."""

import os
import signal
from collections.abc import Callable, Sequence
from multiprocessing import Pool
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")


def in_processes(work: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
    """Results in order. Ctrl-C is left to this process, which then ends the others."""
    workers = min(os.cpu_count() or 1, len(jobs))
    if workers < 2:
        return [work(job) for job in jobs]
    with Pool(workers, signal.signal, (signal.SIGINT, signal.SIG_IGN)) as pool:
        return list(pool.imap(work, jobs))
