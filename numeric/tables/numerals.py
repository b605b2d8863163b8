"""Numbers as they are written in cells: either decimal mark, thousands marks, currency, per cent."""

import re
from collections.abc import Sequence

import numpy as np

from numeric.arrays import Array

OTHER_MARK = {".": ",", ",": "."}
MISSING = {"", "na", "n/a", "nan", "null", "none", "-", "–", "—", ".", "?", "inf", "-inf"}

_SPACES = " \u00a0\u202f\u2009'’"
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，－", "0123456789.,-")
_REWRITES = [
    (re.compile(pattern, re.MULTILINE | re.IGNORECASE), replacement)
    for pattern, replacement in [
        (r"[ \u00a0]?[$€£¥₹][ \u00a0]?", ""),
        (r"[ \u00a0\u202f]?%$", "e-2"),
        (r"^\(([^-\n]+)\)$", r"-\1"),
        (r"^[−–]", "-"),
        (r"^([\d.,]+)-$", r"-\1"),
        (r"^'(?=[-\d])", ""),
        (r"^true$", "1"),
        (r"^false$", "0"),
    ]
]


def _numeral(decimal: str) -> re.Pattern[str]:
    """Matches every line, and captures it if it is a number. Groups are of three digits, or Indian."""
    group = f"[{OTHER_MARK[decimal]}{_SPACES}]"
    indian = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if decimal == "." else ""
    whole = rf"\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+{indian}"
    number = rf"[-+]?(?:(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"
    return re.compile(rf"^(?:({number})|.*)$", re.MULTILINE | re.ASCII)


_NUMERALS = {decimal: _numeral(decimal) for decimal in OTHER_MARK}


def read_numbers(cells: Sequence[str], decimal: str) -> Array:
    """The value of each cell, or NaN. The cells are worked on as one text, which is many times faster."""
    text = "\n".join(cells)
    if re.search(r"[^-+.,0-9eE\n ]", text) or "-\n" in text + "\n":
        text = text.translate(_FULL_WIDTH)
        for pattern, replacement in _REWRITES:
            text = pattern.sub(replacement, text)
    text = "\n".join(found or "nan" for found in _NUMERALS[decimal].findall(text))
    for mark in OTHER_MARK[decimal] + _SPACES:
        text = text.replace(mark, "")
    values = np.array(text.replace(",", ".").split("\n"), dtype=float)[: len(cells)]
    return np.where(np.isinf(values), np.nan, values)


def with_points(text: str, decimal: str) -> str:
    """The text with decimal points, and without its thousands marks unless one of them is out of place."""
    group = OTHER_MARK[decimal]
    if group in text:
        mark = re.escape(group)
        stray = rf"{mark}(?:(?!\d{{3}}(?!\d))|(?<!\d.)|(?<=\d{{4}}.)|(?<=(?<![\d.,])0.))"
        misplaced = re.search(stray, text) or re.search(rf"{re.escape(decimal)}\d*{mark}", text)
        text = text.replace(group, "!" if misplaced else "")
    return text.replace(decimal, ".")


def are_numbers(cells: Sequence[str]) -> Array:
    """Which cells are numbers with one decimal mark or the other."""
    return np.asarray(~(np.isnan(read_numbers(cells, ".")) & np.isnan(read_numbers(cells, ","))))


def decimal_mark(cells: Sequence[str]) -> str | None:
    """The mark with which more of the cells are numbers, if there is one."""
    point, comma = (np.isfinite(read_numbers(cells, decimal)).sum() for decimal in ".,")
    return None if point == comma else "." if point > comma else ","


def is_word(cell: str) -> bool:
    """Whether a cell that is no number is text, rather than a missing or mistyped value."""
    return cell.lower() not in MISSING and not re.match(r"[-+−<>~]?\s*[.,]?\d|#[A-Z/0]+[!?]?$", cell)
