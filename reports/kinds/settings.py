"""Reading the data of a problem, and the ranges within which it varies."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from derive.errors import InputError
from derive.notation.tomlfile import Table

Vector = tuple[float, ...]
Rows = tuple[Vector, ...]
Span = tuple[int, int]  # both ends included


def vector(table: Table, key: str, example: str) -> Vector:
    if not _is_vector(value := table.values.get(key)):
        raise table.error(key, "this must be a list of numbers.", f"For example, {key} = {example}.")
    return tuple(value)  # type: ignore[arg-type]


def rows(table: Table, key: str, example: str, ragged: bool = False) -> Rows:
    """A list of lists of numbers. A plain list is one column."""
    value: Any = table.values.get(key)
    if _is_vector(value) and not ragged:
        return tuple((entry,) for entry in value)
    if not (isinstance(value, list) and value and all(map(_is_vector, value))):
        raise table.error(key, "this must be a list of lists of numbers.", f"For example, {key} = {example}.")
    if not ragged and len(set(map(len, value))) > 1:
        raise table.error(key, "its rows differ in length.", "Give every row as many numbers as the first.")
    return tuple(map(tuple, value))


def _is_vector(value: object) -> bool:
    return (
        isinstance(value, list)
        and bool(value)
        and all(type(entry) in (int, float) and abs(entry) < 1e300 for entry in value)
    )


def count(table: Table, key: str, least: int, most: int, default: int | None = None) -> int:
    value = table.integer(key, default)
    if key in table and not least <= value <= most:
        raise table.error(key, f"{value} is out of range.", f"Give a whole number from {least} to {most}.")
    return value


def spans(table: Table, limits: Mapping[str, Span]) -> tuple[tuple[str, Span], ...]:
    """The ranges under `vary`, each [least, most] or one number, and each within its limits."""
    vary = table.table("vary")
    vary.only(limits)
    found = []
    for key, value in vary.values.items():
        ends, (least, most) = value if isinstance(value, list) else [value] * 2, limits[key]
        if (
            len(ends) != 2
            or any(type(end) is not int for end in ends)
            or not least <= ends[0] <= ends[1] <= most
        ):
            remedy = f"Give [least, most], two whole numbers from {least} to {most}."
            raise vary.error(key, f"{value!r:.40} is not a range that can be drawn from.", remedy)
        found.append((key, (ends[0], ends[1])))
    return tuple(found)


@contextmanager
def placed(table: Table, key: str) -> Iterator[None]:
    """Say of an error which key of the sheet led to it."""
    try:
        yield
    except InputError as error:
        if str(error).startswith(f"{table.name}: "):
            raise
        raise table.error(key, str(error)) from None
