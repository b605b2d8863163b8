"""From a file to its rows, and from a row to its cells."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from derive.errors import InputError
from numeric.tables.numerals import are_numbers, is_word

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
ONE_COLUMN = "\x1f"  # a separator that no text holds
NAMED_SEPARATORS = {
    "tab": "\t",
    "\\t": "\t",
    "space": " ",
    "comma": ",",
    "semicolon": ";",
    "none": ONE_COLUMN,
}


def text_lines(path: Path) -> list[str]:
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError(f"{path}: this is not UTF-8 text.\nSave it as CSV UTF-8, or as a file named .xlsx.")
    return text.split("\n")


def workbook_lines(path: Path, sheet: str | None) -> list[str]:
    """The rows of the chosen sheet, or of the only one with a table of numbers, with tabs between cells."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            names = book.sheet_names
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                for name in names
                if sheet in (None, name)
            }
    except CalamineError as error:
        raise InputError(f"{path}: cannot be read as a workbook: {error}.\nSave it again.") from None
    lines = {name: ["\t".join(map(_cell_text, row)) for row in rows] for name, rows in sheets.items()}
    tables = [
        name for name in lines if sum(are_numbers(row.split("\t")).any() for row in lines[name][:50]) > 1
    ]
    if len(tables or lines) != 1:
        cause = f"there is no sheet {sheet!r}" if sheet else "it is not clear which sheet holds the data"
        raise InputError(f"{path}: {cause}.\nChoose with --sheet: {', '.join(map(repr, tables or names))}.")
    return lines[next(iter(tables or lines))]


def _cell_text(value: object) -> str:
    if not isinstance(value, float):
        return " ".join(str(value).replace('"', "'").split())
    text = repr(value).removesuffix(".0")
    return f"{text}0" if text[-4:-3] == "." and "e" not in text else text  # 1.234 could pass for thousands


def split(rows: Iterable[str], separator: str) -> Iterator[list[str]]:
    """The cells of each row. A space stands for any run of blanks."""
    if separator == " ":
        rows = (row.replace("\t", " ").strip() for row in rows)
    return csv.reader(rows, delimiter=separator, skipinitialspace=True)


def cells_of(row: str, separator: str) -> list[str]:
    return [cell.strip() for cell in next(split([row], separator), [])]


def join_quoted(lines: list[str], separator: str, path: Path) -> list[str]:
    """One string for each row, where a quoted cell may have run over several lines."""
    if not any(line.count('"') % 2 for line in lines if '"' in line):
        return lines
    rows, first, reader = [], 0, csv.reader([*lines, ""], delimiter=separator, skipinitialspace=True)
    for _ in reader:
        rows.append(" ".join(lines[first : reader.line_num]))
        if first < len(lines) < reader.line_num:
            raise InputError(f"{path}: row {len(rows)} opens a quotation mark and never closes it.")
        first = reader.line_num
    return rows


def find_separator(sample: Sequence[str], path: Path) -> str:
    """The separator that leaves the most digits inside numbers. Blanks must also leave fewer words."""
    sample = [row for row in sample if row.strip()]
    with_digits = [i for i, row in enumerate(sample) if re.search(r"\d", row)]
    splits = {
        mark: [cells_of(row, mark) for row in sample] for mark in ("\t", ";", "|", ONE_COLUMN, ",", " ")
    }
    scores = {
        mark: _score(rows)
        for mark, rows in splits.items()
        if mark == ONE_COLUMN or 2 * sum(len(rows[i]) > 1 for i in with_digits) > len(with_digits)
    }
    blanks = scores.pop(" ", (0, 0.0))
    best = max(scores, key=lambda mark: scores[mark][0])
    if blanks[0] > scores[best][0] and blanks[1] > scores[best][1]:
        return " "
    if best != ONE_COLUMN:
        return best
    for mark, (digits, _) in ((",", scores.get(",", (0, 0))), (" ", blanks)):
        if digits >= scores[best][0] > 0 and _splits_columns(splits[mark], mark, path):
            return mark
    return best


def _score(rows: list[list[str]]) -> tuple[int, float]:
    """How many digits are in numbers, and what share of the cells are numbers."""
    cells = list(chain.from_iterable(rows))
    numbers = [cell for cell, found in zip(cells, are_numbers(cells), strict=True) if found]
    return len(re.sub(r"\D", "", "".join(numbers))), len(numbers) / max(len(cells), 1)


def _splits_columns(rows: list[list[str]], mark: str, path: Path) -> bool:
    """Whether rows such as 3,14 or 1 250 hold several columns, as they can also be read as one."""
    first = next(i for i, row in enumerate(rows) if are_numbers(row).any())
    body = [row for row in rows[first:] if are_numbers(row).any()]
    header = rows[first - 1] if first else []
    tails = [row[-1] for row in body if len(row) > 1]
    if len(tails) < len(body):
        return len(header) > 1 and mark == "," and 10 * len(tails) > 9 * len(body)
    if len(header) == len(body[0]) and any(map(is_word, header)):
        return True
    if len(body[0]) > 2 or set(chain.from_iterable(body)) <= {"0", "1"}:
        return True
    if len({len(tail) for tail in tails}) > 1 and any(re.fullmatch(r"[1-9]\d*0", tail) for tail in tails):
        return True  # decimals come with a fixed number of digits, or else with no final zero
    if header or any(re.match(r"0\d", tail) for tail in tails):
        return False
    example, name = mark.join(body[0]), "comma" if mark == "," else "space"
    raise InputError(
        f"{path}: with no header, {example} could be one number or two.\n"
        f"Add a header, or say --separator {name} for two columns and --separator none for one."
    )
