"""Checking data, constants, weights and starts against what the model declares."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from derive.em.model import bare_name
from derive.errors import InputError
from derive.notation.printer import declaration_latex
from derive.notation.syntax import Declaration
from derive.notation.text import latex_to_unicode
from numeric.arrays import Array, Arrays, dense
from numeric.binding import numbers
from numeric.compiler.blocks import fold, row_blocks
from numeric.compiler.tensors import WEIGHTS
from numeric.maximising.domains import Region, Regions, region_of
from numeric.maximising.guess import constrained
from numeric.problem import Problem, row_symbols, take_rows

ROUNDING = 0.011  # how far a typed start, such as 0.33, 0.33, 0.33, may miss a constraint


class BadCell(InputError):
    """A value that cannot be used. Rows and columns count from 0 here, and from 1 in the message."""

    def __init__(self, symbol: str, row: int, column: int | None, cause: str) -> None:
        super().__init__(symbol, row, column, cause)
        self.symbol, self.row, self.column, self.cause = symbol, row, column, cause

    def __str__(self) -> str:
        column = "" if self.column is None else f", column {self.column + 1}"
        return f"{self.symbol}: row {self.row + 1}{column}: {self.cause}"


def declared_set(declaration: Declaration) -> str:
    return latex_to_unicode(declaration_latex(declaration))


def checked_weights(weights: Any, rows: int) -> Array:
    values = dense(numbers(weights, "The weights"))
    if values.shape != (rows,):
        raise InputError(f"The weights have shape {values.shape}, but the data have {rows} rows.")
    if (wrong := np.flatnonzero(~((values >= 0) & (values < np.inf)))).size:
        raise BadCell(
            "weights", int(wrong[0]), None, f"{values[wrong[0]]:g} is no weight.\nWeights are 0 or more."
        )
    if not values.any():
        raise InputError("Every weight is 0, so there is nothing to fit.")
    return values


def checked_known(problem: Problem, known: Mapping[str, Any]) -> dict[str, Any]:
    """The same, with each constant at its full shape. A value outside its declared set is refused."""
    known = dict(known)
    for declaration in problem.model.constants:
        name = bare_name(declaration)
        known[name] = checked_value(region_of(problem, declaration, known), known[name], "The constant")
    for declaration in row_symbols(problem.model):
        _check_rows(problem, declaration, known)
    return known


def _check_rows(problem: Problem, declaration: Declaration, known: Mapping[str, Any]) -> None:
    name, shape = bare_name(declaration), problem.variable(declaration).node.shape[1:]
    if known[name].shape[1:] != shape:
        raise InputError(f"Each row of {name} must have the shape {shape}, not {known[name].shape[1:]}.")
    varies = any(end.node.by_row for end in problem.bounds(declaration))
    same = None if varies else region_of(problem, declaration, known)

    def first_fault(block: slice) -> BadCell | None:
        region = same or region_of(problem, declaration, take_rows(problem.model, known, block))
        values = dense(known[name][block])
        if region.holds(values):
            return None
        row, column = divmod(int(region.outside(values).argmax()), values[0].size)
        value = values[row].flat[column]
        remedy = (
            "Recode the data, or use a model that allows the value."
            if np.isfinite(value)
            else "Fill it in or drop the row."
        )
        if declaration not in problem.model.data:
            remedy = f"A label is 0 for an unlabelled row, or else from 1 to {problem.component.length}."
        cause = f"{value:.15g} is outside the declared set, {declared_set(declaration)}.\n{remedy}"
        return BadCell(name, block.start + row, column, cause)

    blocks = row_blocks(len(known[WEIGHTS]), 100_000 // int(np.prod(shape)) + 1)
    if fault := fold(first_fault, blocks, lambda first, second: first or second):
        raise fault


def checked_start(
    problem: Problem, known: Mapping[str, Any], regions: Regions, start: Mapping[str, Any]
) -> Arrays:
    values = {}
    for name, value in start.items():
        values[name] = checked_value(regions[name], value, "The start's")
    everything = {name: region.central() for name, region in regions.items()} | dict(known) | values
    worst = 0.0
    for residual, misses in zip(problem.residuals, problem.residual_program(everything), strict=True):
        names = residual.node.inputs & regions.keys()
        if names <= values.keys():
            worst = max(worst, abs(misses).max())
            if worst > ROUNDING:
                rule = (
                    "The weights must sum to 1." if residual is problem.residuals[0] else "See `constraints`."
                )
                raise InputError(
                    f"The start's {', '.join(sorted(names))} misses a constraint by {worst:.3g}.\n{rule}"
                )
    return constrained(problem, everything, regions, values) if worst > 1e-12 else values


def _shaped(name: str, value: Array, shape: tuple[int, ...]) -> Array:
    """One number stands for all entries, and axes of length 1 may be left out or added."""
    if value.ndim == 0:
        return np.full(shape, value)
    if [n for n in value.shape if n != 1] != [n for n in shape if n != 1]:
        raise InputError(
            f"{name} has the shape {value.shape}, but the model, the data and k make it {shape}."
        )
    return value.reshape(shape).copy()


def checked_value(region: Region, value: Array, kind: str) -> Array:
    declaration = region.declaration
    if declaration.domain.symmetric and value.ndim == 0:
        value = np.broadcast_to(value * np.eye(region.shape[-1]), region.shape)
    value = _shaped(bare_name(declaration), value, region.shape)
    wrong = region.outside(value)
    if declaration.domain.symmetric:
        scale = np.sqrt(abs(value.diagonal(0, -2, -1)))
        wrong |= abs(value - value.swapaxes(-1, -2)) > 1e-6 * scale[..., None] * scale[..., None, :]
    if wrong.any():
        place = np.unravel_index(wrong.argmax(), value.shape)[: -2 if declaration.domain.symmetric else None]
        entry = bare_name(declaration) + "".join(f"[{n}]" for n in place)
        shown = "" if declaration.domain.symmetric else f" = {value[place]:g}"
        raise InputError(f"{kind} {entry}{shown} is outside the declared set, {declared_set(declaration)}.")
    return value
