"""Reading a sheet's file. docs/sheets.md describes the format."""

import datetime
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from difflib import get_close_matches
from pathlib import Path
from string import ascii_lowercase

from derive.bundles import bundle, locate
from derive.notation.macros import read_macros
from derive.notation.tomlfile import Table, read_table
from reports.kinds import KINDS, task_class
from reports.kinds.task import Surroundings, Task
from reports.render.expansion import expanded
from reports.sheets.outline import Problem, Sheet

FORMAT = 1
SHEET_KEYS = (
    "format", "title", "course", "author", "date", "instructions", "credit", "errata", "paper", "macros",
    "notation", "problem",
)  # fmt: skip
PROBLEM_KEYS = ("id", "title", "points", "statement", "kind", "show", "solution", "claims", "errata")
MOST_CHARACTERS = 20_000  # of one text
PAPERS = ("a4", "letter")


def bundled_sheets() -> dict[str, Path]:
    return bundle(Path(__file__).parent / "bundled")


def load_sheet(source: str | Path) -> Sheet:
    """The sheet with this bundled name or at this path."""
    path = locate(source, bundled_sheets(), "sheet")
    return sheet_from_table(read_table(path), path.stem, path.parent)


def sheet_from_table(table: Table, name: str, folder: Path) -> Sheet:
    if table.integer("format", FORMAT) != FORMAT:
        raise table.error("format", f"this release of derive reads format {FORMAT}.", "Upgrade derive.")
    table.only(SHEET_KEYS)
    return _Reader(table, folder).sheet(name)


class _Reader:
    def __init__(self, table: Table, folder: Path) -> None:
        self.table = table
        self.surroundings = Surroundings(folder, table.table("notation").values)
        self.tasks: dict[str, Task] = {}  # so that a proof which several parts show is checked once
        with table.reading("macros"):
            self.macros = read_macros("\n".join(table.texts("macros")))

    def sheet(self, name: str) -> Sheet:
        table = self.table
        if (paper := table.text("paper", PAPERS[0]).lower()) not in PAPERS:
            raise table.error("paper", f"{paper!r} is not known.", 'Give "a4" or "letter".')
        date = table.values.get("date")
        heading = {key: self._text(table, key) for key in ("course", "author", "instructions", "credit")}
        heading["date"] = str(date) if isinstance(date, datetime.date) else self._text(table, "date")
        title = self._prose(table, "title", table.text("title"))
        problems = tuple(
            self._problem(each, str(n), None) for n, each in enumerate(table.tables("problem"), 1)
        )
        if not problems:
            raise table.error("problem", "the sheet has no problem.", "Add one under [[problem]].")
        seen: Counter[str] = Counter()
        for each in (each for problem in problems for each in problem.walk()):
            seen[each.id] += 1
            if seen[each.id] > 1:
                raise each.table.error(
                    "id", f"{each.id} is already taken.", "Give each problem and part its own."
                )
        return Sheet(name, title, problems, errata=self._texts(table, "errata"), paper=paper, **heading)  # type: ignore[arg-type]

    def _problem(self, table: Table, default_id: str, shared: Task | None) -> Problem:
        """`shared` is the task of the problem that this is a part of."""
        keys = PROBLEM_KEYS if shared else (*PROBLEM_KEYS, "part")
        if shared and "kind" not in table:
            table.only(keys)
            task = shared
        else:
            task = self._task(table, keys)
        written = table.values.get("id")
        id = str(written) if type(written) is int else table.text("id", default_id).strip() or default_id
        parts = tuple(
            self._problem(part, id + (ascii_lowercase[n] if n < 26 else f".{n + 1}"), task)
            for n, part in enumerate(table.tables("part"))
        )
        problem = Problem(
            self._prose(table, "id", id),
            task,
            table,
            title=self._text(table, "title"),
            points=table.number("points") if "points" in table else None,
            statement=self._text(table, "statement"),
            solution=self._text(table, "solution"),
            errata=self._texts(table, "errata"),
            show=table.texts("show") if "show" in table else Problem.show,
            claims=tuple(_claims(table.table("claims"))),
            parts=parts,
        )
        _check_points(problem)
        for key in ("show", "solution", "claims"):
            if parts and key in table:
                raise table.error(
                    key, "a problem with parts is solved in its parts.", "Move this to one of them."
                )
        return problem

    def _task(self, table: Table, keys: tuple[str, ...]) -> Task:
        kind = table.text("kind", "words").strip().lower()
        if kind not in KINDS:
            close = get_close_matches(kind, KINDS, n=1)
            suggestion = f"Did you mean `{close[0]}`? " if close else ""
            raise table.error(
                "kind", f"{kind!r} is not known.", f"{suggestion}The kinds are {', '.join(KINDS)}."
            )
        task = task_class(kind)
        table.only((*keys, *task.KEYS))
        if "vary" in table:
            return task.read(table, self.surroundings)
        data = repr([kind, *map(table.values.get, task.KEYS)])
        if data not in self.tasks:
            self.tasks[data] = task.read(table, self.surroundings)
        return self.tasks[data]

    def _text(self, table: Table, key: str) -> str:
        return self._prose(table, key, table.text(key, ""))

    def _texts(self, table: Table, key: str) -> tuple[str, ...]:
        return tuple(self._prose(table, key, text) for text in table.texts(key))

    def _prose(self, table: Table, key: str, text: str) -> str:
        """The text with its macros expanded, once each formula is known to be safe to typeset."""

        if len(text) > MOST_CHARACTERS:
            cause = f"this text is longer than the limit of {MOST_CHARACTERS:,} characters."
            raise table.error(key, cause, "Divide it among several parts.")

        with table.reading(key, text):
            return expanded(text, self.macros).strip()


def _check_points(problem: Problem) -> None:
    if problem.worth < 0:
        raise problem.table.error("points", "this is negative.", "Give 0 or more.")
    total = sum(part.worth for part in problem.parts)
    complete = all(part.points is not None for part in problem.parts)
    if problem.parts and (total > problem.worth + 1e-9 or (complete and total < problem.worth - 1e-9)):
        raise problem.table.error(
            "points", f"the parts add up to {total:g}.", "Correct them, or leave this key out."
        )


def _claims(table: Table) -> Iterator[tuple[str, str]]:
    """Each claimed number. One in quotes keeps its final zeros, which say how exact it is."""

    def numbers(name: str, value: object) -> Iterator[tuple[str, str]]:
        if isinstance(value, list):
            for place, entry in enumerate(value, 1):
                yield from numbers(f"{name}[{place}]", entry)
        elif type(value) in (int, float, str) and _is_number(str(value)):
            yield name, str(value)
        else:
            raise table.error(
                name, f"{value!r:.40} is not a number.", "Claim a number, or a list of numbers."
            )

    for name, value in table.values.items():
        yield from numbers(name, value)


def _is_number(text: str) -> bool:
    try:
        return Decimal(text).is_finite() and abs(Decimal(text).adjusted()) < 300
    except ArithmeticError:
        return False
