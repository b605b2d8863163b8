"""TOML files, read so that each error names the file, the key, the cause and the remedy."""

from __future__ import annotations

import math
import re
import tomllib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any

from derive.errors import InputError
from derive.notation.errors import NotationError, UndeclaredSymbol

MAX_BYTES = 1_000_000
_QUOTES = "Put LaTeX in single quotes, as in '\\frac{a}{b}': in double quotes TOML takes \\ for an escape."
_EATEN_COMMAND = re.compile(r"[\b\f]|\t(?:au|heta|ext|imes|op|ilde)\b|\r(?:ho|ight)\b")


@dataclass(frozen=True)
class Table:
    """One table of a file. A key read without a default is required."""

    name: str
    values: Mapping[str, Any]
    prefix: str = ""  # the keys that lead here, such as "labels."

    def __contains__(self, key: str) -> bool:
        return key in self.values

    def error(self, key: str, cause: str, remedy: str = "") -> InputError:
        return InputError(f"{self.name}: {self.prefix}{key}: {cause}\n{remedy}".rstrip())

    def only(self, keys: Collection[str]) -> None:
        """Refuse any other key."""
        for key in self.values:
            if key not in keys:
                nearest = get_close_matches(key.lower(), keys, n=1, cutoff=0.5)
                suggestion = f"Did you mean `{nearest[0]}`? " if nearest else ""
                raise self.error(key, "this key is unknown.", f"{suggestion}The keys are {', '.join(keys)}.")

    def text(self, key: str, default: str | None = None) -> str:
        return self._intact(key, self._get(key, default, (str,), "text in quotes"))

    def number(self, key: str, default: float | None = None) -> float:
        value: float = self._get(key, default, (int, float), "a number")
        if key in self and (abs(value) > 1e300 or math.isnan(value)):
            raise self.error(key, "this must be a finite number.")
        return value

    def integer(self, key: str, default: int | None = None) -> int:
        return int(self._get(key, default, (int,), "a whole number"))

    def flag(self, key: str, default: bool | None = None) -> bool:
        return bool(self._get(key, default, (bool,), "true or false"))

    def texts(self, key: str) -> tuple[str, ...]:
        """A list of strings. One string counts as a list of one."""
        return tuple(self._intact(key, text) for text in self._list(key, str, "a list of texts in quotes"))

    def table(self, key: str) -> Table:
        return Table(self.name, self._get(key, {}, (dict,), "a table"), f"{self.prefix}{key}.")

    def tables(self, key: str) -> tuple[Table, ...]:
        rows = enumerate(self._list(key, dict, f"a list of tables, each under [[{key}]]"), 1)
        return tuple(Table(self.name, row, f"{self.prefix}{key}[{place}].") for place, row in rows)

    @contextmanager
    def reading(self, key: str, text: str = "", undeclared: str = "symbols") -> Iterator[None]:
        """Place the errors of parsing `text`. `undeclared` is the key where a missing symbol belongs."""
        try:
            yield
        except NotationError as error:
            entries = self.values.get(key)
            if isinstance(entries, list) and len(entries) > 1 and text in entries:
                key += f", entry {entries.index(text) + 1}"
            *above, line = text[: error.offset].split("\n")
            place = (
                f"line {len(above) + 1}, column {len(line) + 1}" if above else f"column {error.offset + 1}"
            )
            remedy = error.advice(undeclared) if isinstance(error, UndeclaredSymbol) else error.remedy
            raise self.error(f"{key}, {place}", error.cause, remedy) from None

    def _get(self, key: str, default: Any, types: tuple[type, ...], wanted: str) -> Any:
        if key not in self:
            if default is None:
                raise self.error(key, "this key is missing.", f"Add `{key} = ...`, with {wanted}.")
            return default
        if type(value := self.values[key]) not in types:
            raise self.error(key, f"this must be {wanted}.", f"Change the value, which is {value!r:.60}.")
        return value

    def _list(self, key: str, kind: type, wanted: str) -> list[Any]:
        value = self._get(key, [], (list, kind), wanted)
        entries = value if isinstance(value, list) else [value]
        for entry in entries:
            if not isinstance(entry, kind):
                raise self.error(key, f"this must be {wanted}.", f"Change the entry {entry!r:.60}.")
        return entries

    def _intact(self, key: str, text: str) -> str:
        """In double quotes, \\beta is a backspace and "eta", which TOML accepts."""
        if _EATEN_COMMAND.search(text):
            raise self.error(key, "a LaTeX command has lost its backslash.", _QUOTES)
        return text


def parse_table(text: str, name: str) -> Table:
    try:
        return Table(name, tomllib.loads(text))
    except RecursionError:
        raise InputError(f"{name}: lists or tables are nested too deeply.") from None
    except ValueError as error:
        cause, _, place = str(error).rstrip(")").partition(" (at ")
        remedy = (
            "Correct the TOML there. Text goes in straight quotes, and a list in [brackets], with commas."
        )
        if "\\" in cause or "hex value" in cause:
            remedy = _QUOTES
        raise InputError(f"{name}: {place or 'TOML'}: {cause}.\n{remedy}") from None


def read_table(path: str | PathLike[str]) -> Table:
    try:
        if Path(path).stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: the file is larger than the limit of {MAX_BYTES:,} bytes.")
        return parse_table(Path(path).read_text(encoding="utf-8-sig"), str(path))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.\nGive the path of a .toml file.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: the file is not UTF-8 text.\nSave it with the encoding UTF-8.") from None
