"""A model fitted to a table of data, with the updates derived from it."""

import json
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from random import Random
from typing import Any, Self

import numpy as np

from derive.display import array_latex
from derive.em.model import Model, bare_name
from derive.notation import tomlfile
from derive.notation.syntax import ZERO
from derive.wording import counted, listed
from derive.writeup import Prose
from numeric.binding import bind
from numeric.checks import within
from numeric.fitting import Fit, fit_mixture
from numeric.problem import row_symbols, take_rows
from numeric.tables import read_table
from reports.fits.columns import bind_table
from reports.fits.plot import draw
from reports.fits.summary import parameter_lists
from reports.kinds import settings
from reports.kinds.em import describe, read_model
from reports.kinds.numerals import decimal, literal, point
from reports.kinds.task import Answer, Given, Sections, Surroundings, Task
from reports.render.blocks import Block, Figure, Table
from reports.render.prose import as_markdown

_ROWS_SHOWN, _COLUMNS_SHOWN, _ROWS_IN_A_TABLE = 60, 8, 12


@dataclass(frozen=True, eq=False)
class Data:
    """All the rows, of which a variant takes some."""

    arrays: dict[str, Any]
    columns: dict[str, list[str]]
    weights: Any = None
    file: str = ""

    def __len__(self) -> int:
        return len(self.arrays[next(iter(self.columns))])


@dataclass(frozen=True)
class Fitting(Task):
    KEYS = (
        "model", "notation", "data", "columns", "weights", "constants", "components", "start",
        "iterations", "seed", "vary",
    )  # fmt: skip

    model: Model
    data: Data
    rows: tuple[int, ...]
    components: int | None
    iterations: int | None
    seed: int
    vary: tuple[tuple[str, settings.Span], ...]
    start: dict[str, Any] = field(compare=False)

    @classmethod
    def read(cls, table: tomlfile.Table, surroundings: Surroundings) -> Self:
        model = read_model(table, surroundings)
        with settings.placed(table, "data"):
            data = _read_data(table, model, surroundings)
        components = settings.count(table, "components", 1, 50) if "components" in table else None
        iterations = settings.count(table, "iterations", 0, 10_000) if "iterations" in table else None
        seed = settings.count(table, "seed", 0, 2**32, 0)
        vary = settings.spans(table, {"rows": (2, len(data))})
        return cls(
            model,
            data,
            tuple(range(len(data))),
            components,
            iterations,
            seed,
            vary,
            dict(table.table("start").values),
        )

    @cached_property
    def arrays(self) -> dict[str, Any]:
        return dict(take_rows(self.model, self.data.arrays, np.array(self.rows)))

    @property
    def weights(self) -> Any:
        return None if self.data.weights is None else self.data.weights[list(self.rows)]

    @cached_property
    def given(self) -> Given:
        model = describe(self.model)
        values = {**model.values, "rows": f"${len(self.rows)}$"}
        values |= {
            key: f"${n}$" for key in ("components", "iterations") if (n := getattr(self, key)) is not None
        }
        statement = (
            model.statement + " Fit it" + " with <<components>> components" * bool(self.components) + " by EM"
        )
        if self.start:
            values["start"] = listed(
                f"{as_markdown(name)} = {as_markdown(json.dumps(value))}"
                for name, value in self.start.items()
            )
            statement += ", starting from <<start>>"
        statement += "." if self.iterations is None else f", for {counted(self.iterations, 'iteration')}."
        return Given(statement, values, (self._shown_data(),))

    def _shown_data(self) -> Block:
        names = [name for columns in self.data.columns.values() for name in columns]
        cells = np.column_stack([self.arrays[symbol] for symbol in self.data.columns])
        if self.weights is not None:
            names, cells = [*names, "count"], np.column_stack([cells, self.weights])
        if self.data.file and not self.vary and (len(cells) > _ROWS_SHOWN or len(names) > _COLUMNS_SHOWN):
            return Prose(f"The data are the {len(cells)} rows of {as_markdown(self.data.file)}.")
        if len(names) == 1 or len(cells) > _ROWS_IN_A_TABLE:
            named = f" ({', '.join(map(as_markdown, names))})" if self.data.file else ""
            return Prose(f"The data{named} are {', '.join(f'${point(row)}$' for row in cells)}.")
        lines = [names, *([f"${literal(entry)}$" for entry in row] for row in cells)]
        numbered = [("$i$", *map(str, range(1, len(cells) + 1))), *zip(*lines, strict=True)]
        return Table(numbered[0], numbered[1:])

    @property
    def varies(self) -> bool:
        return bool(self.vary)

    def drawn(self, random: Random) -> Self | None:
        """Some of the rows. They serve if the fit has no warning, such as a collapsed component."""
        size = random.randint(*dict(self.vary)["rows"])
        draw = replace(self, rows=tuple(sorted(random.sample(range(len(self.data)), size))))
        return None if draw.fit.warnings else draw

    @cached_property
    def fit(self) -> Fit:
        return fit_mixture(
            self.model,
            self.arrays,
            self.components,
            start=self.start,
            iterations=self.iterations,
            weights=self.weights,
            seed=self.seed,
        )

    def sections(self) -> Sections:
        return {"fit": self._fit}

    @property
    def _first(self) -> int:
        """The number of the first component."""
        return int(self.model.component.range.first != ZERO)

    def _fit(self) -> Answer:
        fit = self.fit
        if self.iterations is not None:
            text = f"After {counted(fit.iterations, 'iteration')} of EM, the parameters are these."
        elif fit.converged:
            text = "EM, run with the updates derived from the density, converges to these parameters."
        else:
            text = "**EM does not converge.** These are its last sound parameters."
        parameters = list(fit.table())
        rows = [
            (f"${name}$", *(f"${array_latex(v)}$" for v in values), *[""] * (fit.components - len(values)))
            for name, values in parameters
        ]
        table = Table(
            ("", *(f"${self.model.component.name} = {k + self._first}$" for k in range(fit.components))), rows
        )
        outcome = " ".join(
            [f"**The log-likelihood is ${decimal(fit.log_likelihood)}$.**", *map(as_markdown, fit.warnings)]
        )
        figure = Figure(
            "fit",
            "The data and the fitted mixture.",
            partial(draw, fit, self.arrays, self.data.columns, self.weights),
        )
        values = parameter_lists(fit)
        values |= {"log_likelihood": fit.log_likelihood, "iterations": fit.iterations}
        falls = -np.diff(fit.history) / (1 + abs(fit.history[-1]))
        rising = within("No iteration lowers the objective", [falls], "this fit")
        return Answer("The fit", (Prose(text), table, Prose(outcome), figure), values, checks=(rising,))


def _read_data(table: tomlfile.Table, model: Model, surroundings: Surroundings) -> Data:
    constants = table.table("constants").values
    if isinstance(table.values.get("data"), str):
        path = surroundings.folder / table.text("data")
        bound = bind_table(
            model, read_table(path), table.texts("columns"), table.text("weights", "") or None, constants
        )
        return Data(bound.data, bound.columns, bound.weights, path.name)
    if "columns" in table:
        raise table.error("columns", "these data are not in a file.", "Leave this key out.")
    rows = settings.rows(table, "data", '[1, 2, 7, 9] or "data.csv"')
    weights = np.array(settings.vector(table, "weights", "[3, 1, 2, 1]")) if "weights" in table else None
    if weights is not None and len(weights) != len(rows):
        raise table.error("weights", f"the data have {counted(len(rows), 'row')}.", "Give each a weight.")
    arrays = bind(model, np.array(rows, dtype=float), constants=constants)
    widths = {name: arrays[name][0].size for name in map(bare_name, row_symbols(model))}
    columns = {
        name: [name] if width == 1 else [f"{name}{j + 1}" for j in range(width)]
        for name, width in widths.items()
    }
    return Data(arrays, columns, weights)


KIND = Fitting
