"""A table's columns, bound to a model's symbols."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from derive.em.model import Model, bare_name
from derive.errors import InputError
from numeric.arrays import Array
from numeric.binding import Columns, abridged, assign_columns, bind, unknown_name
from numeric.fitting.inputs import BadCell
from numeric.problem import row_symbols
from numeric.tables import Table


@dataclass(frozen=True)
class BoundTable:
    table: Table
    columns: Columns
    data: dict[str, Any]
    weights: Array | None
    weight_column: str | None
    notes: tuple[str, ...]

    @contextmanager
    def naming_cells(self) -> Iterator[None]:
        """Say where in the file a bad value stands."""
        try:
            yield
        except BadCell as bad:
            names = self.columns.get(bad.symbol) or [str(self.weight_column)]
            raise InputError(f"{self.table.place(bad.row, names[bad.column or 0])}: {bad.cause}") from None


def bind_table(
    model: Model, table: Table, choices: Sequence[str], weights: str | None, constants: Mapping[str, Any]
) -> BoundTable:
    """`choices` are lists of columns, in which `x=` starts those of the symbol x."""
    symbols = {bare_name(symbol): symbol for symbol in row_symbols(model)}
    columns, offered = _chosen(choices, table, list(symbols))
    weights = _column(weights, table) if weights else None
    taken = {weights, *(column for names in columns.values() for column in names)}
    left = {name: symbol for name, symbol in symbols.items() if name not in columns}
    label = bare_name(model.labels.symbol) if model.labels else None
    candidates = offered or [name for name in table.names if name in table.numeric_names or name in left]
    if offered and len(left) > 1:
        candidates += [name for name in left if name in table.names and name not in offered]
    candidates = [name for name in candidates if name not in taken]
    in_order = bool(offered) or not table.has_header
    if label in left and label not in candidates:
        raise InputError(
            f"No column is named {label}, for the labels.\nSay which holds them: --columns {label}=NAME."
        )
    example = " ".join(f"--columns {name}=NAME" for name in left) if len(left) > 1 else "--columns NAME"
    columns |= assign_columns(list(left.values()), candidates, f"Choose with {example}.", in_order)
    notes = [
        f"{name} is a vector, so it takes {abridged(names)}. For that column alone, say --columns {name}."
        for name, names in columns.items()
        if name in left and name in names and len(names) > 1 and not offered
    ]
    data = bind(model, {name: table.numbers(names) for name, names in columns.items()}, constants=constants)
    counts = table.numbers([weights])[:, 0] if weights else None
    return BoundTable(table, {name: columns[name] for name in symbols}, data, counts, weights, tuple(notes))


def _chosen(choices: Sequence[str], table: Table, symbols: list[str]) -> tuple[Columns, list[str]]:
    """The columns that are given to a symbol, and those that are only listed."""
    columns: Columns = {}
    offered: list[str] = []
    for choice in choices:
        current = offered
        for part in [choice] if choice in table.names else choice.split(","):
            name, sign, column = part.partition("=")
            if sign and part not in table.names:
                if name.strip() not in symbols:
                    raise unknown_name(name.strip(), "a data symbol of this model", symbols)
                current, part = columns.setdefault(name.strip(), []), column
            current.append(_column(part, table))
    return columns, offered


def _column(name: str, table: Table) -> str:
    """A column by its name or, failing that, by its number from 1."""
    name = name.strip()
    if name in table.names:
        return name
    numbered = {str(number): column for number, column in enumerate(table.names, 1)}
    if name not in numbered:
        raise unknown_name(name, "a column of the table", table.names)
    return numbered[name]
