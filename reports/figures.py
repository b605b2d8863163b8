"""The figures of a sheet. Each is a matplotlib figure as wide as the text, the same on every run."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, to_rgb
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from numeric.arrays import Array, Real, points
from numeric.boosting import Boosting, Stump
from numeric.clustering import PCA
from numeric.graphs import Matrix
from numeric.layout import edges_of, layout
from numeric.propagation import Convergence, Propagation

WIDTH = 6.3  # inches
# Okabe and Ito's colours, which stay distinct with colour blindness.
COLOURS = BLUE, ORANGE, *_ = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#F0E442"
INK, GREY = "#222222", "#999999"
MOST_PANELS = 6
MOST_NAMED_POINTS = 12
MOST_NAMED_NODES = 40


def labelled_points(X: ArrayLike, y: ArrayLike) -> Figure:
    """The data of a boosting problem, with nothing of its solution."""
    X = points(X)
    figure = _figure(1.2 if X.shape[1] == 1 else 2.6)
    axes = figure.add_subplot(box_aspect=None if X.shape[1] == 1 else 1)
    _draw_points(axes, X, np.ravel(y), np.full(len(X), 1 / len(X)), _shown_features(X, None))
    axes.legend(loc="center left", bbox_to_anchor=(1.02, 0.5), frameon=False)
    return figure


def boosting_rounds(boosting: Boosting) -> Figure:
    """Each round's stump over the weights that it saw. Of a long run, the first rounds and the last."""
    X, count = boosting.X, len(boosting.rounds)
    if not count:
        return labelled_points(X, boosting.y)
    shown = [*range(min(count, MOST_PANELS) - 1), count - 1]
    columns = 1 if X.shape[1] == 1 else 2 if len(shown) == 4 else min(len(shown), 3)
    rows = math.ceil(len(shown) / columns)
    figure = _figure(rows * (1.35 if X.shape[1] == 1 else 2.45) + 0.3)
    for panel, t in enumerate(shown, 1):
        round, weights = boosting.rounds[t], boosting.weights[t]
        axes = figure.add_subplot(rows, columns, panel, box_aspect=None if X.shape[1] == 1 else 1)
        features = _shown_features(X, round.stump.feature)
        where = _draw_points(axes, X, boosting.y, weights, features)
        _shade(axes, round.stump, features)
        wrong = round.stump(X) != boosting.y
        rings = 2.2 * _areas(weights)[wrong] + 40 * (len(X) <= MOST_NAMED_POINTS)
        axes.scatter(
            *_xy(where[wrong]), s=rings, facecolors="none", edgecolors=INK, linewidths=0.7, label="wrong"
        )
        if len(X) <= MOST_NAMED_POINTS:
            for place, weight, area in zip(where, weights, _areas(weights), strict=True):
                offset = (0, 3 + 0.75 * math.sqrt(area))
                axes.annotate(_short(weight), place, offset, textcoords="offset points", ha="center", size=9)
        between = ": " if columns == 1 else "\n"
        axes.set_title(f"Round {t + 1}{between}ε = {_short(round.error)}, α = {round.alpha:.3f}", size=10)
    legend = figure.legend(
        *axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False
    )
    for handle in legend.legend_handles:
        handle.set_sizes([50])  # type: ignore[union-attr]
    return figure


def labelled_graph(W: Matrix, labels: ArrayLike, propagation: Propagation | None = None) -> Figure:
    """The graph, with labelled nodes as squares. The others are white, or coloured by their probabilities."""
    labels, where = np.asarray(labels, dtype=int), layout(W)
    classes = max(labels.max(), 1)
    palette = np.array([to_rgb(COLOURS[c % len(COLOURS)]) for c in range(classes)])
    given = labels[:, None] == np.arange(1, classes + 1)
    Y = np.nan_to_num((given if propagation is None else propagation.probabilities).astype(float))
    lead = Y.max(axis=1) - (np.sort(Y)[:, -2] if classes > 1 else 0)  # a tie is white
    colours = 1 - lead[:, None] * (1 - palette[Y.argmax(axis=1)])
    named = len(labels) <= MOST_NAMED_NODES
    spans = np.ptp(where, axis=0)
    figure = _figure(float(np.clip(1.1 + 5 * spans[1] / max(spans[0], 1), 2, 4.5)))
    axes = figure.add_subplot(aspect="equal", adjustable="datalim")
    axes.set_axis_off()
    axes.margins(0.08, 0.18)
    axes.add_collection(LineCollection(list(where[edges_of(W)]), colors=GREY, linewidths=1 if named else 0.3))
    area = min(420, 6000 / len(labels) + 4)
    for marker, nodes in (("o", labels == 0), ("s", labels > 0)):
        style: dict[str, Any] = {"edgecolors": INK, "linewidths": 0.9 if named else 0.2, "zorder": 3}
        axes.scatter(*_xy(where[nodes]), s=area, c=colours[nodes].reshape(-1, 3), marker=marker, **style)
    for node, (x, y) in enumerate(where if named else ()):
        ink = "white" if colours[node].mean() < 0.55 else INK
        axes.text(
            x, y, str(node + 1), ha="center", va="center_baseline", color=ink, size=min(11, area**0.5 / 1.7)
        )
    if propagation is not None and classes == 2:
        scale = LinearSegmentedColormap.from_list("", [ORANGE, "white", BLUE])
        shades = axes.scatter([], [], c=[], cmap=scale, vmin=0, vmax=1)
        figure.colorbar(shades, label="P(class 1)", ticks=[0, 0.5, 1], shrink=0.8, pad=0.01)
    for c in np.unique(labels[labels > 0]):
        axes.scatter([], [], color=palette[c - 1], marker="s", s=60, label=f"labelled {c}")
    figure.legend(loc="outside lower center", ncols=min(classes, 4), frameon=False)
    return figure


def convergence_plot(convergence: Convergence) -> Figure:
    """The distance from the limit at each iteration, under the proved bound."""
    figure = _figure(2.7)
    axes = figure.add_subplot(xlabel="iteration $t$", ylabel=r"$\max |Y^t - Y^*|$")
    axes.plot(convergence.bounds, "--", color=ORANGE, label=f"proved bound, γ = {convergence.gamma:.4g}")
    axes.plot(convergence.distances, color=BLUE, label="measured")
    if max(convergence.distances) > 0:
        axes.set_yscale("log", nonpositive="mask")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower left")
    return figure


def right_angle(X: ArrayLike, pca: PCA) -> Figure:
    """The point that PCA rebuilds worst, in the plane that holds it, its reconstruction and the mean."""
    X = points(X)
    rebuilt, errors = pca.reconstruct(X) - pca.mean, X - pca.reconstruct(X)
    i = (np.linalg.norm(errors, axis=1) * np.linalg.norm(rebuilt, axis=1)).argmax()
    plane = np.column_stack([_direction(rebuilt[i]), _direction(errors[i])])
    flat = X.shape[1] == 2 and pca.axes.shape[1] == 1  # then the plane is the data's own
    plane, mean = (np.eye(2), pca.mean) if flat else (plane, np.zeros(2))
    cloud, foot = mean + (X - pca.mean) @ plane, mean + rebuilt[i] @ plane
    along, across = _direction(foot - mean), _direction(cloud[i] - foot)
    figure = _figure(3.2)
    axes = figure.add_subplot(aspect="equal", adjustable="datalim")
    axes.set_axis_off()
    axes.margins(0.1)
    axes.scatter(*_xy(cloud), s=10, color=GREY, linewidths=0)
    span = np.outer(np.quantile((cloud - mean) @ along, [0, 1]) * 1.15, along)
    axes.plot(*(mean + span).T, color=GREY, linewidth=0.8, label="the span of $U$, through $\\mu$")
    axes.plot(*np.transpose([mean, foot]), color=BLUE, linewidth=2, label=r"$\tilde{x}_i - \mu$")
    axes.plot(*np.transpose([cloud[i], foot]), color=ORANGE, linewidth=2, label=r"$\tilde{x}_i - x_i$")
    side = 0.2 * min(math.dist(cloud[i], foot), math.dist(mean, foot))
    axes.plot(*(foot + side * np.array([across, across - along, -along])).T, color=INK, linewidth=0.8)
    for text, place, away in (
        (r"\mu", mean, -across),
        (r"\tilde{x}_i", foot, -across),
        ("x_i", cloud[i], across),
    ):
        axes.scatter(*_xy(place), s=28, color=INK, zorder=3)
        axes.annotate(
            f"${text}$",
            _xy(place),
            _xy(13 * away),
            textcoords="offset points",
            ha="center",
            va="center",
            size=13,
        )
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure


def _figure(height: float) -> Figure:
    return Figure(figsize=(WIDTH, height), layout="constrained")


def _xy(places: Array) -> tuple[Array, Array]:
    return places[..., 0], places[..., 1]


def _direction(vector: Array) -> Array:
    return np.asarray(vector / (np.linalg.norm(vector) or 1))


def _short(value: Real) -> str:
    return str(value) if len(str(value)) <= 5 else f"{float(value):.2g}"


def _areas(weights: Array) -> Array:
    return np.asarray(weights.astype(float) * min(420, 60 * len(weights)) + 2)


def _shown_features(X: Array, used: int | None) -> list[int]:
    """The first two features, or the first and the one that the stump uses."""
    return [0] if X.shape[1] == 1 else [0, max(used or 0, 1)]


def _draw_points(axes: Axes, X: Array, y: Array, weights: Array, features: list[int]) -> Array:
    """Points with areas in proportion to their weights. Returns where each was drawn."""
    where = np.column_stack([X[:, features], np.zeros(len(X))])[:, :2]
    for label, name, colour, marker in ((1, "+1", BLUE, "o"), (-1, "−1", ORANGE, "s")):
        these = y == label
        style: dict[str, Any] = {
            "color": colour,
            "marker": marker,
            "linewidths": 0,
            "zorder": 3,
            "rasterized": len(X) > 2000,
        }
        axes.scatter(*_xy(where[these]), s=_areas(weights)[these], label=f"y = {name}", **style)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(10 if len(features) == 1 else 4, integer=True))
    if len(features) == 1:
        axes.set(yticks=[], ylim=(-0.7, 1.3))
        axes.set_xlabel("$x$", loc="right", labelpad=-4)
    else:
        axes.margins(0.28 if len(X) <= MOST_NAMED_POINTS else 0.08)
        axes.set_xlabel(f"$x[{features[0] + 1}]$", labelpad=0)
        axes.set_ylabel(f"$x[{features[1] + 1}]$", labelpad=0)
    return where


def _shade(axes: Axes, stump: Stump, features: list[int]) -> None:
    """Tint each side of the stump with the colour of the label that it predicts."""
    limits = axes.get_xlim(), axes.get_ylim()
    upright = stump.feature in (None, features[0])
    low, high = limits[0] if upright else limits[1]
    span, line = (axes.axvspan, axes.axvline) if upright else (axes.axhspan, axes.axhline)
    cut = max(stump.threshold, low)
    for ends, sign in (((low, cut), -stump.sign), ((cut, high), stump.sign)):
        span(*ends, color=BLUE if sign > 0 else ORANGE, alpha=0.13, linewidth=0)
    if stump.feature is not None:
        line(cut, color=INK, linewidth=0.9)
    axes.set(xlim=limits[0], ylim=limits[1])
