"""Which rows of a file are titles, header, data and notes, and what the columns are called."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from derive.errors import InputError
from numeric.tables.numerals import MISSING, are_numbers, is_word, read_numbers

Row = Sequence[str]
INDEX_NAMES = {"", "Unnamed: 0", "rownames", "row.names", "...1"}  # what pandas and R call the row names
TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|mean|average):?", re.IGNORECASE)


def column(rows: Sequence[Row], place: int) -> list[str]:
    return [row[place] if place < len(row) else "" for row in rows]


def numeric_places(rows: Sequence[Row]) -> list[int]:
    """The columns that are mostly numbers. Those with units count too, so as to be refused, not skipped."""
    places = []
    for place in range(max(map(len, rows), default=0)):
        cells = [cell for cell in column(rows, place) if cell.lower() not in MISSING]
        numbers = are_numbers(cells).sum() or sum(bool(re.fullmatch(r"-?[\d.,]+ ?\D{1,5}", c)) for c in cells)
        if numbers and 2 * numbers >= len(cells):
            places.append(place)
    return places


def find_header(rows: Sequence[Row], wanted: bool | None, path: Path) -> tuple[int | None, int]:
    """Among the first rows of a file, blank ones too: the header, if there is one, and the first of data.

    A row above the data that might be a faulty observation is kept, so that its fault gets named.
    """
    with_numbers = [row for row in rows if are_numbers(row).any()]
    if not with_numbers:
        raise InputError(f"{path}: no numbers were found.\nGive a table with one row for each observation.")
    data = with_numbers[len(with_numbers) // 2 :]
    places = numeric_places(data) or list(range(len(data[0])))
    cells = {i: [row[p] if p < len(row) else "" for p in places] for i, row in enumerate(rows) if any(row)}
    numbers = {i: are_numbers(row) for i, row in cells.items()}
    full = [i for i in cells if numbers[i].all()] or [i for i in cells if numbers[i].any()]
    wide = [i for i in cells if not numbers[i].any() and _is_as_wide(rows[i], with_numbers)]
    named = [
        i for i in wide if any(map(is_word, cells[i])) and not (i - 1 in wide and _hold_values(cells[i]))
    ]
    # Notes above the table may look like data, but then they are few and a blank row follows them.
    notes_end = next((i for i in named if i - 1 not in cells and i < full[len(full) // 4]), 0)
    start = next(i for i in full if i >= notes_end)
    if wanted is not False and (headers := [i for i in named if i < start]):
        at = headers[-2 if len(headers) > 1 and _are_units(cells[headers[-1]]) else -1]
        return at, at + 2 if at + 1 in cells and _are_units(cells[at + 1]) else at + 1
    doubtful = (i for i in cells if i >= notes_end and (numbers[i].any() or (i in wide and i not in named)))
    start = min(doubtful)
    if wanted is None:
        wanted = _is_numeric_header(rows[start], cells[start], [cells[i] for i in full if i > start], path)
    return (start, start + 1) if wanted else (None, start)


def _is_as_wide(row: Row, data: Sequence[Row]) -> bool:
    """A header is as wide as the data, or lacks a cell over the row names. A title is one cell."""
    width, needed = sum(map(bool, row)), sum(map(bool, data[-1]))
    first = column(data, 0)
    over_row_names = not row[0] or (_are_row_names(first) and (first[0] == "1" or is_word(first[0])))
    return width >= needed or (width == needed - 1 and (width > 1 or over_row_names))


def _hold_values(cells: Row) -> bool:
    return all(re.search(r"\s-?\d[\d.,]*$", cell) for cell in cells)


def _are_units(cells: Row) -> bool:
    alike = len(set(cells)) == 1 < len(cells) and (cells[0] == "-" or is_word(cells[0]))
    return alike or (any(cells) and all(re.fullmatch(r"[(\[]\D.*[)\]]|", cell) for cell in cells))


def _is_numeric_header(row: Row, cells: Row, rest: Sequence[Row], path: Path) -> bool:
    """pandas calls columns 0, 1, 2, ..., and people call them by years."""
    names = [cell for cell in cells if cell]
    if not rest or not names or not re.fullmatch(r"0|(19|20)[0-9][0-9]", names[0]):
        return False
    if names != [str(int(names[0]) + step) for step in range(len(names))]:
        return False
    unlike = any(_is_unlike(int(cell), column(rest, place)) for place, cell in enumerate(cells) if cell)
    over_row_names = not cells[0] and _are_row_names(column(rest, 0))
    if over_row_names or len(names) > 4 or (unlike and len(names) > 2):
        return True
    if unlike or len(names) > 2:
        raise InputError(
            f"{path}: the first row, {', '.join(row)}, could be data or the names of the columns.\n"
            "Say which with --header or --no-header."
        )
    return False


def _is_unlike(value: int, cells: Row) -> bool:
    """Whether a whole number is out of place in a column: far outside its range, or among fractions."""
    others = np.fmin(read_numbers(cells, "."), read_numbers(cells, ","))
    reach = np.ptp(others) / 2 + 1
    outside = not others.min() - reach <= value <= others.max() + reach
    return len(others) > 4 and bool(outside or np.mean(others % 1 == 0) < 0.1)


def is_note(row: Row, after_blank: bool, numeric: Sequence[int]) -> bool:
    """Whether a last row is a total or a remark. A name whose value is missing is neither."""
    filled = [cell for cell in row if cell] or [""]
    if TOTAL.fullmatch(filled[0]):
        return True
    if not is_word(filled[0]) or are_numbers(filled).any():
        return False
    return after_blank or ":" in filled[0] or (len(filled) == 1 < len(numeric) and 0 in numeric)


def name_columns(header: Row | None, body: Sequence[Row]) -> dict[str, int]:
    """Each column's name and place. Empty columns and row names are left out."""
    used = [p for p in range(max(map(len, body))) if any(column(body, p))]
    if header is None:
        return {str(number): place for number, place in enumerate(used, 1)}
    names = [*header] + [""] * (used[-1] + 1 - len(header))
    if len(used) > 1 and _are_row_names(column(body, used[0])):
        if used[0] == 0 and names[0] and not names[used[-1]] and used[-1] in numeric_places(body):
            names = ["", *names]  # R's write.table gives the row names no cell in the header
        if names[used[0]] in INDEX_NAMES:
            used = used[1:]
    places: dict[str, int] = {}
    seen: Counter[str] = Counter()
    for place in sorted({*used, *(p for p, name in enumerate(names) if name not in INDEX_NAMES)}):
        name = names[place] or str(place + 1)
        seen[name] += 1
        places[name if seen[name] == 1 else f"{name} ({seen[name]})"] = place
    return places


def _are_row_names(cells: Row) -> bool:
    """Whether the cells all differ, and are whole numbers or text."""
    return len(set(cells)) == len(cells) and (all(map(str.isdigit, cells)) or not are_numbers(cells).any())
