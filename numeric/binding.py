"""Which columns of a table are which of a model's symbols."""

import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np

from derive.em.model import Model, bare_name
from derive.errors import InputError
from derive.notation.syntax import Declaration, Size
from numeric.arrays import is_sparse
from numeric.compiler.sizes import sizes_in
from numeric.problem import row_symbols

Columns = dict[str, list[str]]  # by bare name
MOST_VALUES = 100_000  # of a size that is given as a number


def assign_columns(
    symbols: Sequence[Declaration], names: Sequence[str], remedy: str, in_order: bool = False
) -> Columns:
    """A column named like a symbol binds to it, and the one symbol left takes the rest.

    Where several are left, x1, x2, … go to x; and with `in_order` the columns are dealt out in the order
    of the symbols. Where none is left, a lone vector takes the rest too: columns x and y are one point.
    """
    wide = [bare_name(symbol) for symbol in symbols if len(symbol.axes) > 1]
    found = {name: [name] for name in map(bare_name, symbols) if name in names}
    left = [name for name in map(bare_name, symbols) if name not in found]
    for name in [name for name in left if name in wide and len(left) > 1]:
        if numbered := [column for column in names if re.fullmatch(rf"{name}[_. ]?\d+", column)]:
            found[name] = numbered
            left.remove(name)
    rest = [column for column in names if not any(column in taken for taken in found.values())]
    if not left:
        if len(wide) == 1:
            found[wide[0]] = [column for column in names if column in rest + found[wide[0]]]
        return found
    vectors, spare = [name for name in left if name in wide], len(rest) - len(left)
    if spare < 0 or (spare and len(vectors) != 1) or (len(left) > 1 and not in_order):
        wanted = " and ".join(
            f"{name} ({'one or more columns' if name in wide else 'one column'})" for name in left
        )
        offered = f"the columns left are {abridged(rest)}" if rest else "no column is left"
        raise InputError(f"The model needs {wanted}, and {offered}.\n{remedy}")
    for name in left:
        width = 1 + spare * (name in wide)
        found[name], rest = rest[:width], rest[width:]
    return found


def abridged(names: Sequence[str]) -> str:
    """The names or, of many, the first few."""
    return ", ".join(names if len(names) <= 8 else [*names[:6], f"… ({len(names)} in all)"])


def unknown_name(name: str, kind: str, known: Sequence[str]) -> InputError:
    close = get_close_matches(name, known, n=1)
    remedy = (
        f"Did you mean `{close[0]}`?"
        if close
        else f"There {'are: ' + abridged(known) if known else 'are none'}."
    )
    return InputError(f"`{name}` is not {kind}.\n{remedy}")


def require_known(names: Iterable[Any], kind: str, known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            raise unknown_name(str(name), kind, known)


def numbers(value: Any, what: str) -> Any:
    """An array of real numbers. One that already is, such as a memory map, is not copied."""
    if is_sparse(value):
        return value.tocsr()
    try:
        array = np.asarray(value)
        if array.dtype.kind in "cmM":
            raise TypeError(f"it holds {array.dtype}")
        return array if array.dtype.kind in "biuf" else array.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{what} must be a number, or an array of numbers with rows of one length: {error}."
        ) from None


def bind(model: Model, X: Any, y: Any = None, constants: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """All that is known, by bare name. X is an array, a sparse matrix, a data frame or a mapping of such.

    `y` holds the labels of a model that has them, or else the response of one with covariates.
    """
    symbols = list(row_symbols(model))
    data = {}
    if y is not None and (target := _target(model)):
        data[bare_name(target)] = y
        symbols.remove(target)
    names = [str(name) for name in (X if isinstance(X, Mapping) else getattr(X, "columns", ()))]
    if model.labels and model.labels.symbol in symbols and bare_name(model.labels.symbol) not in names:
        symbols.remove(model.labels.symbol)
    data = _split(symbols, X, names) | data
    data = {
        name: _shaped(declared, data[name])
        for declared in row_symbols(model)
        if (name := bare_name(declared)) in data
    }
    lengths = {name: array.shape[0] for name, array in data.items()}
    if len({*lengths.values()}) > 1:
        counts = " and ".join(f"{name} has {length}" for name, length in lengths.items())
        raise InputError(f"The data differ in their numbers of rows: {counts}.")
    if not all(all(array.shape) for array in data.values()):
        raise InputError("The data are empty.")
    if model.labels:
        data.setdefault(bare_name(model.labels.symbol), np.broadcast_to(0.0, max(lengths.values())))
    return data | _constants(model, data, constants or {})


def _target(model: Model) -> Declaration | None:
    if model.labels or len(model.data) == 1:
        return model.labels.symbol if model.labels else None
    return next((symbol for symbol in model.data if bare_name(symbol) == "y"), model.data[-1])


def _split(symbols: Sequence[Declaration], X: Any, names: Sequence[str]) -> dict[str, Any]:
    wanted = [bare_name(symbol) for symbol in symbols]
    if isinstance(X, Mapping):
        if missing := [name for name in wanted if name not in X]:
            raise InputError(f"X has no entry `{missing[0]}`. The model's data are {abridged(wanted)}.")
        return {name: X[name] for name in wanted}
    if len(symbols) == 1 and (len(symbols[0].axes) > 1 or wanted[0] not in names):
        return {wanted[0]: X}
    remedy = f"Name the columns after the symbols, or pass a dict with the keys {abridged(wanted)}."
    if named := names and all(isinstance(column, str) for column in X.columns):
        columns = assign_columns(symbols, names, remedy)
        return {name: X[columns[name]] for name in wanted}
    matrix = numbers(X, "X")
    matrix = matrix.reshape(-1, 1) if matrix.ndim < 2 else matrix
    columns = assign_columns(
        symbols, [str(n + 1) for n in range(matrix.shape[1])], remedy, in_order=not named
    )
    return {name: matrix[:, int(columns[name][0]) - 1 : int(columns[name][-1])] for name in wanted}


def _shaped(declaration: Declaration, value: Any) -> Any:
    name, rank = bare_name(declaration), len(declaration.axes)
    array = numbers(value, name)
    if rank == 1 and array.shape[1:] == (1,):
        return (array.toarray() if is_sparse(array) else array)[:, 0]
    if rank == 2 and array.ndim == 1:
        return array[:, None]
    if array.ndim != rank:
        each = ("one number", "a vector", "a matrix", "an array")[min(rank, 4) - 1]
        raise InputError(f"The model takes {each} for each row of {name}, but its shape is {array.shape}.")
    return array


def _constants(model: Model, data: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The constants, and any size that the data's shape does not show."""
    declared = (*model.data, *model.constants, *model.parameters)
    ends = [end for d in declared for end in (d.domain.low, d.domain.high) if end]
    shown = {
        name
        for part in (model.component, *(axis for d in model.data for axis in d.axes))
        for name in sizes_in(part)
    }
    counted = {name for d in declared for axis in d.axes for name in sizes_in(axis)} - shown
    sizes = sorted(
        (counted | {name for part in (*ends, *model.densities) for name in sizes_in(part)}) - shown
    )
    names = [*map(bare_name, model.constants)]
    require_known(given, "a constant of this model", names + sizes)
    values = {name: np.array(numbers(value, name), dtype=float) for name, value in given.items()}
    for symbol in model.data:  # x_i ∈ {1, …, L} with a parameter for each value: L is the largest that occurs
        for name in counted.intersection(sizes_in(symbol.domain.high) if symbol.domain.high else ()):
            largest = np.nan_to_num(data[bare_name(symbol)].max(), posinf=0)
            values.setdefault(name, np.array(np.ceil(max(largest, 1)) + (symbol.domain.high != Size(name))))
    if missing := [name for name in names if name not in values]:
        example = f"--set {missing[0]}=2, or in Python constants={{'{missing[0]}': 2}}"
        raise InputError(
            f"The model needs a value for {abridged(missing)}.\nGive each, for example {example}."
        )
    for name in values.keys() & sizes:
        if values[name].ndim or not 1 <= values[name] <= MOST_VALUES or values[name] % 1:
            raise InputError(
                f"The size {name} is {values[name]}. It must be a whole number from 1 to {MOST_VALUES}."
            )
    return values
