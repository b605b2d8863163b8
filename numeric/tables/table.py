"""A table's columns as numbers, with each cell that is not one named by its row and column."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice, zip_longest
from pathlib import Path

import numpy as np

from derive.errors import InputError
from numeric.arrays import Array
from numeric.tables import records
from numeric.tables.header import column, find_header, is_note, name_columns, numeric_places
from numeric.tables.numerals import MISSING, OTHER_MARK, decimal_mark, read_numbers, with_points
from numeric.tables.records import cells_of

SAMPLE = 100  # rows from the top, and as many from all over, that decide how a file is read
BLOCK = 4096  # rows that are converted together


@dataclass(frozen=True, eq=False)
class Table:
    path: Path
    has_header: bool
    places: Mapping[str, int]  # each column's place in a row
    numeric_names: tuple[str, ...]
    separator: str
    decimals: Mapping[str, str]  # each column's decimal mark
    doubts: Mapping[str, str]  # for a column whose decimal mark is unclear, a cell that shows it
    rows: Sequence[str] = field(repr=False)
    row_numbers: Sequence[int] = field(repr=False)  # as a spreadsheet shows them

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.places)

    def place(self, row: int, name: str) -> str:
        return f"{self.path}: row {self.row_numbers[row]}, column {name}"

    def numbers(self, names: Iterable[str]) -> Array:
        """The named columns, as rows × columns."""
        names = list(names)
        for name in names:
            if name not in self.places:
                raise InputError(f"{self.path} has no column {name!r}.\nIt has {', '.join(self.names)}.")
            if name in self.doubts:
                raise InputError(
                    f"{self.path}: column {name}: {self.doubts[name]} could be whole or a decimal.\n"
                    "Say which mark is the decimal one, with --decimal . or --decimal ,"
                )
        values = np.empty((len(self), len(names)))
        for first in range(0, len(self) if names else 0, BLOCK):
            plain = self._plain(first, names)
            values[first : first + BLOCK] = self._cell_by_cell(first, names) if plain is None else plain
        return values

    def _plain(self, first: int, names: list[str]) -> Array | None:
        """A block by NumPy's fast reader, if every row is complete and every number is bare."""
        rows, places = self.rows[first : first + BLOCK], [self.places[name] for name in names]
        decimal, *others = {self.decimals[name] for name in names}
        if others or self.separator == decimal:
            return None
        if self.separator != ",":
            rows = with_points("\n".join(rows), decimal).split("\n")
        wanted, width = set(places), max(self.places.values()) + 1
        cells = np.dtype([(str(place), float if place in wanted else "U1") for place in range(width)])
        try:
            block = np.loadtxt(rows, cells, None, self.separator.strip(" ") or None, quotechar='"', ndmin=1)
        except ValueError:
            return None
        values = np.column_stack([block[str(place)] for place in places])
        return values if len(values) == len(rows) and np.isfinite(values).all() else None

    def _cell_by_cell(self, first: int, names: list[str]) -> Array:
        rows = list(records.split(self.rows[first : first + BLOCK], self.separator))
        width = max(self.places.values()) + 1
        for row, found in enumerate(rows, first):
            if len(found) > width and "".join(found[width:]).strip():
                raise InputError(
                    f"{self.path}: row {self.row_numbers[row]} has {len(found)} cells, not {width}.\n"
                    "Quote a cell that holds the separator, or name another one with --separator."
                )
        columns = list(zip_longest([""] * width, *rows, fillvalue=""))
        cells = [list(map(str.strip, columns[self.places[name]][1:])) for name in names]
        values = np.column_stack(
            [read_numbers(c, self.decimals[n]) for c, n in zip(cells, names, strict=True)]
        )
        if np.isnan(values).any():
            row, place = np.argwhere(np.isnan(values))[0]
            raise InputError(self._fault(first + row, names[place], cells[place][row]))
        return values

    def _fault(self, row: int, name: str, cell: str) -> str:
        if not cell:
            return f"{self.place(row, name)} is empty.\nFill it in, or delete the row."
        remedy = "Correct it, delete the row, or choose other columns with --columns."
        if decimal_mark([cell]):
            remedy = f"The decimal mark here is {self.decimals[name]!r}. Keep to it, or say --decimal."
        elif row == 0 and not self.has_header:
            remedy = "Correct it or, if this row names the columns, say --header."
        return f"{self.place(row, name)}: {cell[:40]!r} is not a number.\n{remedy}"


def read_table(
    path: str | Path,
    *,
    separator: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    sheet: str | None = None,
) -> Table:
    """Read delimited text or a workbook. Whatever is not given is worked out, or refused if it is unclear."""
    path = Path(path)
    separator = separator and records.NAMED_SEPARATORS.get(separator, separator)
    if (separator and (len(separator) > 1 or separator in '"\r\n')) or decimal not in (None, *OTHER_MARK):
        raise InputError(
            f"The separator must be one character or one of {', '.join(records.NAMED_SEPARATORS)}, "
            "and the decimal mark a point or a comma."
        )
    try:
        if path.suffix.lower() in records.WORKBOOKS:
            return _table(path, records.workbook_lines(path, sheet), "\t", decimal, header)
        lines = records.text_lines(path)
        separator = separator or records.find_separator(_sample(lines), path)
        return _table(path, records.join_quoted(lines, separator, path), separator, decimal, header)
    except (OSError, csv.Error) as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}.") from None


def _sample(rows: Sequence[str]) -> list[str]:
    """The first rows and some from all over; fewer if they are long."""
    count = max(20, min(SAMPLE, 20_000 // (1 + len(max(rows[:20], key=len, default="")))))
    return [*rows[:count], *rows[count :: 1 + len(rows) // count]]


def _table(path: Path, lines: list[str], separator: str, decimal: str | None, header: bool | None) -> Table:
    top = [cells_of(re.sub(r"^# (?=[^\W\d])", "", line), separator) for line in lines[:SAMPLE]]
    at, start = find_header(top, header, path)
    kept = _observations(lines, separator, at, start, numeric_places(top[start:]))
    if not kept:
        raise InputError(f"{path}: there are no rows of data.")
    rows = [lines[number - 1] for number in kept]
    usual = "," if separator == ";" else "."
    unusual = '"' if separator == "," else OTHER_MARK[usual]
    sample = dict.fromkeys([*_sample(rows), *islice((row for row in rows if unusual in row), 20)])
    body = [cells_of(row, separator) for row in sample]
    places, numeric = name_columns(None if at is None else top[at], body), numeric_places(body)
    columns = {name: column(body, place) for name, place in places.items()}
    empty = {name for name, cells in columns.items() if {cell.lower() for cell in cells} <= MISSING}
    columns = {name: cells for name, cells in columns.items() if places[name] in numeric or name in empty}
    decimals, doubts = _decimal_marks(columns, decimal, usual)
    decimals = dict.fromkeys(places, decimal or usual) | decimals
    return Table(path, at is not None, places, tuple(columns), separator, decimals, doubts, rows, kept)


def _observations(
    lines: list[str], separator: str, at: int | None, start: int, numeric: list[int]
) -> list[int]:
    """The numbers of the rows of data: not blank, a comment, the header again, or a note at the end."""
    blank = " \t\u00a0\x1a`" + (separator + '"') * (separator != records.ONE_COLUMN)
    header = None if at is None else lines[at]
    kept = [
        number
        for number, line in enumerate(islice(lines, start, None), start + 1)
        if line.strip(blank) and line != header and line[:2] != "# "
    ]
    while kept and is_note(
        cells_of(lines[kept[-1] - 1], separator), not lines[kept[-1] - 2].strip(blank), numeric
    ):
        kept.pop()
    return kept


def _decimal_marks(
    columns: Mapping[str, list[str]], given: str | None, usual: str
) -> tuple[dict[str, str], dict[str, str]]:
    """Each column's mark, from its own cells or else the others'; and cells like 1,234 left in doubt."""
    found = {name: given or decimal_mark(cells) for name, cells in columns.items()}
    marks = {mark for mark in found.values() if mark}
    elsewhere = marks.pop() if len(marks) == 1 else None
    unsettled = [name for name, mark in found.items() if not (mark or elsewhere)]
    doubts = {name: cell for name in unsettled for cell in columns[name] if OTHER_MARK[usual] in cell}
    return {name: mark or elsewhere or usual for name, mark in found.items()}, doubts
