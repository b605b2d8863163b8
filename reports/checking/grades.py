"""Grades: a table for a folder of submissions, and Gradescope's results for one."""

import csv
import io
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from click import unstyle

from derive.checking.result import Result
from derive.notation.text import latex_to_unicode
from derive.proof.verdicts import Goal, Step, Verdict, tally
from reports.checking.batch import Report
from reports.checking.diagnostics import details, headline, progress, summary


def grade_table(reports: Sequence[Report]) -> str:
    """CSV, with one row for each file."""
    rows = [_row(report) for report in reports]
    table = io.StringIO()
    writer = csv.DictWriter(table, rows[0])
    writer.writeheader()
    writer.writerows({column: _as_text(cell) for column, cell in row.items()} for row in rows)
    return table.getvalue()


def _row(report: Report) -> dict[str, object]:
    result, steps = report.result, report.result.steps
    unsure = [step for step in steps if step.verdict.open]
    return {
        "file": result.path,
        "score": f"{result.score:g}",
        "max_score": f"{result.max_score:g}",
        "status": report.status,
        "needs_review": "yes" if unsure or report.error else "no",
        **{f"goal_{n}": f"{goal.points * goal.verdict.holds:g}" for n, goal in enumerate(result.goals, 1)},
        **{verdict.value: count for verdict, count in tally(steps).items()},
        "refuted_lines": _lines(step for step in steps if step.verdict == Verdict.REFUTED),
        "assumed_lines": _lines(step for step in steps if step.verdict == Verdict.ASSUMED),
        "review_lines": _lines(unsure),
        "error": " ".join(report.error.split()),
    }


def _lines(steps: Iterable[Step]) -> str:
    return " ".join(dict.fromkeys(f"{step.file}:{step.line}".lstrip(":") for step in steps))


def _as_text(cell: object) -> object:
    """A spreadsheet would run a cell that starts like a formula."""
    runs = isinstance(cell, str) and (
        cell.startswith(("\t", "\r")) or cell.lstrip().startswith(tuple("=+-@"))
    )
    return f"'{cell}" if runs else cell


def gradescope(reports: Sequence[Report]) -> dict[str, Any]:
    """The results of one submission, which may have several files."""
    included = {step.file for report in reports for step in report.result.steps}
    reports = [report for report in reports if report.result.path not in included]
    results = [report.result for report in reports]
    unsure = _listed(results, lambda step: step.verdict.open) + [r.error for r in reports if r.error]
    tests = [_goal_test(results, place, bool(unsure)) for place in range(len(results[0].goals))]
    notes = (
        ("Refuted steps", _listed(results, lambda step: step.verdict == Verdict.REFUTED), False),
        ("Assumed lines", _listed(results, lambda step: step.verdict == Verdict.ASSUMED), True),
        ("For a person to review (not marked wrong)", unsure, True),
    )
    tests += [_test(name, 0, 0, passed, "\n\n".join(texts)) for name, texts, passed in notes if texts]
    return {
        "score": sum(test["score"] for test in tests),
        "output": "\n".join(f"{result.path}: {summary(result)}" for result in results),
        "output_format": "text",
        "test_output_format": "text",
        "tests": tests,
    }


def _goal_test(results: Sequence[Result], place: int, unsure: bool) -> dict[str, Any]:
    result = max(results, key=lambda one: (one.goals[place].verdict.holds, one.goals[place].line))
    goal: Goal = result.goals[place]
    reached = goal.verdict.holds
    output = f"{result.path}: {progress(goal)}."
    if unsure and not reached:
        output += " Some lines could not be judged, so a person should review this score."
    return _test(
        f"Goal {place + 1}: {latex_to_unicode(goal.latex)}",
        goal.points * reached,
        goal.points,
        reached,
        output,
    )


def _test(name: str, score: float, most: float, passed: bool, output: str) -> dict[str, Any]:
    status = "passed" if passed else "failed"
    return {"name": name, "score": score, "max_score": most, "status": status, "output": output}


def _listed(results: Sequence[Result], wanted: Callable[[Step], bool]) -> list[str]:
    steps = ((result, step) for result in results for step in result.steps if wanted(step))
    return [unstyle("\n".join([headline(result, step), *details(step)])) for result, step in steps]
