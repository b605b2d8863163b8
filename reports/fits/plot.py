"""A picture of a fit, drawn from the model's density alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from derive.em.model import bare_name
from numeric.arrays import Array, dense
from numeric.fitting import Fit
from numeric.problem import take_rows

MOST_POINTS = 5000  # in a scatter
MOST_BARS = 80


@dataclass(frozen=True)
class Column:
    symbol: str
    place: int
    label: str
    integer: bool
    values: Array


def draw(
    fit: Fit,
    data: Mapping[str, Any],
    names: Mapping[str, Sequence[str]] | None = None,
    weights: Array | None = None,
) -> Figure:
    """The data under the fitted density if one column varies, and else the rows coloured by component."""
    with rc_context(
        {"text.parse_math": False, "font.size": 9, "axes.spines.top": False, "axes.spines.right": False}
    ):
        figure = Figure(figsize=(6.3, 3.8), layout="constrained")
        if len(fit.candidates) > 1:
            axes, side = figure.subplots(1, 2, width_ratios=(3, 1))
            _criterion(side, fit)
        else:
            axes = figure.subplots()
        picture = Picture(axes, fit, data, names or {}, weights)
        match picture.varying:
            case [column]:
                picture.histogram(column)
            case [across, up]:
                picture.scatter(across.values, up.values, across.label, up.label)
                picture.contours(across, up)
            case columns if all(column.integer for column in columns):
                picture.profiles()
            case _:
                picture.projection()
        axes.set_title(fit.model.title + " (not converged)" * (not fit.converged), loc="left")
        if axes.get_legend_handles_labels()[0] and fit.components <= 10:
            axes.legend(frameon=False)
    return figure


def _criterion(axes: Axes, fit: Fit) -> None:
    axes.plot(list(fit.candidates), list(fit.candidates.values()), "o-", color="0.5", markersize=3)
    axes.plot(fit.components, fit.bic, "o", color="black")
    axes.set(xlabel="components", ylabel="BIC")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, nbins=5))


class Picture:
    def __init__(
        self,
        axes: Axes,
        fit: Fit,
        data: Mapping[str, Any],
        names: Mapping[str, Sequence[str]],
        weights: Array | None,
    ) -> None:
        self.axes, self.fit, model = axes, fit, fit.model
        self.data = dict(data) if weights is None else take_rows(model, data, weights > 0)
        self.columns = []
        for symbol in model.data:
            name = bare_name(symbol)
            values = dense(self.data[name]).reshape(self.data[name].shape[0], -1)
            labels = names.get(name) or [
                name + f"{n + 1}" * (values.shape[1] > 1) for n in range(values.shape[1])
            ]
            self.columns += [
                Column(name, n, label, symbol.domain.integer, values[:, n]) for n, label in enumerate(labels)
            ]
        self.varying = [column for column in self.columns if np.ptp(column.values)] or self.columns[:1]
        self.weights = np.ones(len(self.columns[0].values)) if weights is None else weights[weights > 0]
        self.colours = colormaps["tab10" if fit.components <= 10 else "tab20"](np.arange(fit.components) % 20)
        shares = fit.parameters[bare_name(model.weight)]
        self.labels = [f"component {k + 1} ({share:.0%})" for k, share in enumerate(shares)]

    def _log_joint(self, *moved: tuple[Column, Array]) -> Array:
        """At unlabelled rows that are like the first but for some columns."""
        model, count = self.fit.model, len(moved[0][1])
        data = take_rows(model, self.data, np.zeros(count, int))
        for column, values in moved:
            data[column.symbol] = dense(data[column.symbol])
            data[column.symbol].reshape(count, -1)[:, column.place] = values
        if model.labels:
            data[bare_name(model.labels.symbol)] = np.zeros(count)
        return np.nan_to_num(self.fit.log_joint(data), nan=-np.inf, neginf=-np.inf, posinf=-np.inf)

    def histogram(self, column: Column) -> None:
        values = column.values
        low, middle, high = values.min(), np.median(values), values.max()
        bars = column.integer and high - low < MOST_BARS
        logarithmic = bool(not bars and low > 0 and high > 30 * middle)
        count = int(np.clip(2 * np.sqrt(self.weights.sum()), 8, MOST_BARS))
        if bars:
            grid = np.arange(low, high + 1)
            edges = np.append(grid, high + 1) - 0.5
            self.axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        else:
            spaced = np.geomspace if logarithmic else np.linspace
            ends = (low, high) if high > low else (low - 1, high + 1)
            edges, grid = spaced(*ends, count + 1), spaced(*ends, 600)
            grid = np.unique(grid.round()) if column.integer else grid
            if np.array_equal(values, values.round()) and not logarithmic and high > low:
                # No bar gets an extra value.
                edges = np.arange(low - 0.5, high + (width := np.ceil((high - low) / count)), width)
        heights = np.histogram(values, edges, weights=self.weights)[0] / self.weights.sum()
        heights /= np.diff(np.log(edges) if logarithmic else edges)
        self.axes.stairs(heights, edges, fill=True, color="0.85", label="data")
        curves = np.exp(self._log_joint((column, grid))) * (grid if logarithmic else 1)
        style: dict[str, Any] = {"marker": "o", "markersize": 3} if bars else {}
        self.axes.plot(grid, curves.sum(axis=0), color="black", linewidth=2, label="mixture", **style)
        for curve, colour, label in zip(curves, self.colours, self.labels, strict=True):
            self.axes.plot(grid, curve, color=colour, linewidth=1.2, label=label, **style)
        self.axes.set_ylim(0, min(self.axes.get_ylim()[1], 3 * heights.max()))
        if logarithmic:
            self.axes.set_xscale("log")
        self.axes.set(
            xlabel=column.label, ylabel="probability" if bars else "density" + " of the log" * logarithmic
        )

    def scatter(self, across: Array, up: Array, *labels: str) -> None:
        shown = slice(None, None, len(across) // MOST_POINTS + 1)
        classes = self.fit.log_joint(take_rows(self.fit.model, self.data, shown)).argmax(axis=0)
        size = np.clip(3000 / len(classes), 3, 14)
        for k, (colour, label) in enumerate(zip(self.colours, self.labels, strict=True)):
            members = across[shown][classes == k], up[shown][classes == k]
            self.axes.scatter(*members, s=size, color=colour, alpha=0.7, linewidths=0, label=label)
        self.axes.set(xlabel=labels[0], ylabel=labels[1])

    def contours(self, across: Column, up: Column) -> None:
        """Where each component's log density is ½ and 2 below its peak: one and two deviations of a Gaussian.

        For two symbols, such as a covariate and a response, the likeliest value of the second instead.
        """
        if across.integer or up.integer:
            return
        x, y = np.meshgrid(np.linspace(*self.axes.get_xlim(), 240), np.linspace(*self.axes.get_ylim(), 800))
        for surface, colour in zip(
            self._log_joint((across, x.ravel()), (up, y.ravel())), self.colours, strict=True
        ):
            if across.symbol != up.symbol:
                peaks = surface.reshape(x.shape).argmax(axis=0)
                inside = (peaks > 0) & (peaks < len(y) - 1)
                self.axes.plot(
                    x[0], np.where(inside, y[peaks, 0], np.nan), color=colour, scalex=False, scaley=False
                )
            elif np.isfinite(surface.max()):
                depth = np.maximum(surface - surface.max(), -50).reshape(x.shape)
                self.axes.contour(
                    x, y, depth, [-2, -0.5], colors=[colour], linewidths=0.8, linestyles="solid"
                )

    def projection(self) -> None:
        points = np.column_stack(
            [column.values[:: len(self.weights) // MOST_POINTS + 1] for column in self.varying]
        )
        points = (points - points.mean(axis=0)) / np.array([column.values.std() for column in self.varying])
        across, up = np.linalg.svd(points, full_matrices=False)[2][:2] @ points.T
        self.data = take_rows(
            self.fit.model, self.data, slice(None, None, len(self.weights) // MOST_POINTS + 1)
        )
        self.scatter(across, up, "first principal component", "second principal component")

    def profiles(self) -> None:
        """The mean of each column within each component."""
        shares = self.fit.responsibilities(self.data).T * self.weights
        means = np.array([shares @ column.values for column in self.columns]) / np.maximum(
            shares.sum(axis=1), 1e-300
        )
        image = self.axes.imshow(means.T, aspect="auto", cmap="Blues", interpolation="nearest")
        self.axes.figure.colorbar(image, label="mean within the component")
        self.axes.set_yticks(range(self.fit.components), self.labels)
        if len(self.columns) <= 30:
            self.axes.set_xticks(
                range(len(self.columns)), [column.label for column in self.columns], rotation=45, ha="right"
            )
        else:
            self.axes.set_xlabel("column")
