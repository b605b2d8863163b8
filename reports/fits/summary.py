"""A fit as text, as JSON and as files."""

import json
import warnings
from collections.abc import Iterator, Sequence
from io import BytesIO, StringIO
from typing import Any

import numpy as np

from derive.em.model import bare_name
from derive.notation.syntax import Declaration, Range
from numeric.binding import abridged
from numeric.fitting import Fit
from reports.fits.columns import BoundTable

MOST_ENTRIES = 21  # of one parameter, in the table
ACROSS = 6  # components side by side


def parameter_lists(fit: Fit) -> dict[str, Any]:
    return {name: value.tolist() for name, value in fit.parameters.items()}


def as_json(fit: Fit, bound: BoundTable) -> dict[str, Any]:
    return {
        "parameters": parameter_lists(fit),
        "log_likelihood": fit.log_likelihood,
        "iterations": fit.iterations,
        "converged": fit.converged,
        "warnings": [*fit.warnings, *bound.notes],
        "components": fit.components,
        "bic": fit.bic,
        "aic": fit.aic,
        "candidates": [{"components": count, "bic": bic} for count, bic in fit.candidates.items()],
        "columns": bound.columns,
    }


def as_text(fit: Fit, bound: BoundTable) -> str:
    sources = "; ".join(f"{name} = {abridged(columns)}" for name, columns in bound.columns.items())
    parts = [f"{fit.model.title}, k = {fit.components}\n{fit.rows:,.10g} rows: {sources}"]
    if len(fit.candidates) > 1:
        choices = [
            [str(k), f"{bic:.3f}", "chosen" * (k == fit.components)] for k, bic in fit.candidates.items()
        ]
        parts.append(_aligned([["k", "BIC", ""], *choices]))
    axes = {
        d.axes[1]: bound.columns[bare_name(d)]
        for d in fit.model.data
        if len(d.axes) == 2 and bound.table.has_header
    }
    rows = [row for declared in fit.model.unknowns for row in _rows(fit, declared, axes)]
    header = ["component", *map(str, range(1, fit.components + 1))]
    for first in range(1, fit.components + 1, ACROSS):
        parts.append(_aligned([[row[0], *row[first : first + ACROSS]] for row in (header, *rows)]))
    return "\n\n".join([*parts, fit.summary])


def _rows(fit: Fit, declared: Declaration, names: dict[Range, list[str]]) -> Iterator[list[str]]:
    """A row for each entry, named by its columns of the data. A symmetric matrix shows one triangle."""
    name, axes = bare_name(declared), list(declared.axes)
    values = fit.parameters[name]
    if (k := fit.model.component_axis(declared)) is not None:
        values = np.moveaxis(values, k, -1)
        del axes[k]
    else:
        values = np.broadcast_to(values[..., None], (*values.shape, fit.components))
    places = [at for at in np.ndindex(values.shape[:-1]) if not declared.domain.symmetric or at[-2] <= at[-1]]
    for place in places[:MOST_ENTRIES]:
        entry = ", ".join(
            names[axis][n] if axis in names else str(n + 1) for axis, n in zip(axes, place, strict=True)
        )
        yield [f"{name}[{entry}]" if entry else name, *_distinct_digits(values[place])]
    if len(places) > MOST_ENTRIES:
        yield [f"… {len(places) - MOST_ENTRIES:,} more, in --json", *[""] * fit.components]


def _distinct_digits(values: Any) -> list[str]:
    """Seven digits, and more where the values share a large offset."""
    spread, size = np.ptp(values), abs(values).max()
    digits = 7 if not spread > 1e-13 * size else max(7, 4 + int(np.log10(size / spread)))
    return [f"{value:.{digits}g}" for value in values]


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in rows)
    return "\n".join("  ".join(line).rstrip() for line in lines)


def files(fit: Fit, bound: BoundTable) -> dict[str, str | bytes]:
    from reports.fits.plot import draw

    picture, table = BytesIO(), StringIO()
    # The warnings are of an impossible row of weight 0, or a letter that no font has.
    with warnings.catch_warnings(action="ignore"):
        shares = fit.responsibilities(bound.data)
        draw(fit, bound.data, bound.columns, bound.weights).savefig(picture, format="png", dpi=160)
    header = ",".join(["row", "component", *(f"r_{k + 1}" for k in range(fit.components))])
    cells = np.column_stack([np.arange(1, len(shares) + 1), shares.argmax(axis=1) + 1, shares])
    np.savetxt(table, cells, "%.12g", ",", header=header, comments="")
    return {
        "parameters.json": json.dumps(parameter_lists(fit), indent=2) + "\n",
        "responsibilities.csv": table.getvalue(),
        "fit.png": picture.getvalue(),
    }
