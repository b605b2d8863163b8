"""Checking files on all cores, so that no file can stop another."""

import os
import signal
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from derive.checking.checker import check_file
from derive.checking.loading import Setting
from derive.checking.result import Result
from derive.errors import InputError
from derive.notation.document import SUFFIXES
from reports.cli import INTERNAL_ERROR, UNUSABLE_INPUT
from reports.parallel import cores

_WORST_FIRST = (INTERNAL_ERROR, UNUSABLE_INPUT, 1, 3, 0)


@dataclass(frozen=True)
class Report:
    """A file's result, or why it has none."""

    result: Result
    status: int
    error: str = ""
    page: str = ""  # HTML, if it was asked for

    def to_json(self) -> dict[str, Any]:
        return self.result.to_json() | {"status": self.status} | ({"error": self.error} if self.error else {})


@dataclass(frozen=True)
class Job:
    """How each file is to be checked."""

    setting: Setting | None
    grading: bool
    pages: bool

    def __call__(self, path: Path) -> Report:
        try:
            result = check_file(path, self.setting, grading=self.grading)
            result = replace(result, steps=tuple(replace(step, theorem=None) for step in result.steps))
            return Report(result, result.status, page=_page(result) if self.pages else "")
        except InputError as error:
            return self.failure(path, UNUSABLE_INPUT, str(error))
        except Exception as error:
            if os.environ.get("DERIVE_TRACEBACK"):
                raise
            return self.failure(
                path, INTERNAL_ERROR, f"{path}: internal error: {type(error).__name__}: {error}"
            )

    def failure(self, path: Path, status: int, message: str) -> Report:
        return Report(Result(str(path), goals=self.setting.goals if self.setting else ()), status, message)


def _page(result: Result) -> str:
    from reports.checking.page import page

    return page(result)


def documents_in(paths: Iterable[Path]) -> list[Path]:
    """The files themselves, and the documents under each folder, but for hidden ones."""
    found: list[Path] = []
    for path in paths:
        if not path.is_dir():
            found.append(path)
            continue
        inside = (file for file in path.rglob("*") if file.suffix.lower() in SUFFIXES and not file.is_dir())
        found += sorted(file for file in inside if not any(p[0] == "." for p in file.relative_to(path).parts))
    return list(dict.fromkeys(found))


def check_all(job: Job, paths: Sequence[Path]) -> Iterator[Report]:
    """In the order given. The first file is checked here, so the other processes inherit what it loaded."""
    here = len(paths) if cores() == 1 or len(paths) < 3 else 1
    yield from map(job, paths[:here])
    done = here
    while done < len(paths):
        for report in _in_processes(job, paths[done:], cores()):
            done += 1
            yield report
        if done < len(paths):  # A process died. Alone, the next file shows whether it was the cause.
            died = job.failure(
                paths[done], INTERNAL_ERROR, f"{paths[done]}: the process that checked it died."
            )
            yield from list(_in_processes(job, paths[done : done + 1], 1)) or [died]
            done += 1


def _in_processes(job: Job, paths: Sequence[Path], most: int) -> Iterator[Report]:
    """The reports, up to the first that is lost to a dead process."""
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    workers = min(most, len(paths))
    pool = ProcessPoolExecutor(workers, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_DFL))
    try:
        yield from pool.map(job, paths)
    except BrokenProcessPool:
        return
    finally:
        pool.shutdown(cancel_futures=True)


def worst_status(reports: Iterable[Report]) -> int:
    return min((report.status for report in reports), key=_WORST_FIRST.index)
