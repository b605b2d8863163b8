"""Seeded variants of a sheet. Variant n is the same however many are asked for."""

from collections.abc import Iterator
from dataclasses import replace
from random import Random

from derive.errors import InputError
from reports.kinds.task import Task
from reports.sheets.outline import Problem, Sheet

MOST_DRAWS = 3000
_MOST_REPEATS = 30  # after so many draws that earlier variants have had, the ranges are taken to be used up


def variants(sheet: Sheet, count: int, seed: int) -> Iterator[Sheet]:
    if not any(each.task.varies for problem in sheet.problems for each in problem.walk()):
        raise InputError(
            f"{sheet.problems[0].table.name}: no problem has ranges to draw from,"
            " so all variants would be alike.\n"
            "Give some under `vary`, as in vary = { nodes = [8, 12] }."
        )
    seen: set[Task] = set()
    for number in range(1, count + 1):
        problems = tuple(_varied(problem, f"{seed}/{number}", seen) for problem in sheet.problems)
        yield replace(sheet, problems=problems, variant=number)


def _varied(problem: Problem, seed: str, seen: set[Task], shared: Task | None = None) -> Problem:
    """Claims and errata speak of the data as written, so new data drop them."""
    task = shared or (_drawn(problem, seed, seen) if problem.task.varies else problem.task)
    parts = tuple(
        _varied(part, seed, seen, task if part.task is problem.task else None) for part in problem.parts
    )
    if task is problem.task:
        return replace(problem, parts=parts)
    return replace(problem, task=task, parts=parts, claims=(), errata=())


def _drawn(problem: Problem, seed: str, seen: set[Task]) -> Task:
    random, repeats = Random(f"{seed}/{problem.id}"), []
    for _ in range(MOST_DRAWS):
        if (task := problem.task.drawn(random)) is None:
            continue
        if task not in seen:
            seen.add(task)
            return task
        repeats.append(task)
        if len(repeats) == _MOST_REPEATS:
            break
    if not repeats:
        raise problem.table.error("vary", f"all of {MOST_DRAWS} draws were degenerate.", "Widen the ranges.")
    return repeats[0]
