"""Label propagation on one graph, told in words and tables."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from derive.wording import counted, listed
from derive.writeup import Prose
from numeric.arrays import Array
from numeric.checks import Check, within
from numeric.propagation import Convergence, Propagation, convergence, propagate_labels, transition_matrix
from reports.figures import convergence_plot, labelled_graph
from reports.kinds.numerals import braced, decimal, literal, significant
from reports.kinds.task import Answer
from reports.render.blocks import Block, Figure, Table

_MATRIX_SHOWN, _EXACT_NODES = 12, 30  # the most nodes for which T is printed, and Y* found in fractions
_CHANGE = r"\lVert Y^t - Y^{t-1} \rVert_F"
_SOLVING = r"""Let $\bar{T}$ be $T$ with its rows scaled to sum to 1. Solving
$(I - \bar{T}_{uu}) Y_U^* = \bar{T}_{ul} Y_L$ for the unlabelled rows gives the limit at once."""


@dataclass(frozen=True, eq=False)
class Worked:
    W: Array
    labels: tuple[int, ...]  # each node's class, or 0
    delta: float
    tolerance: float

    def _propagate(self, **options: Any) -> Propagation:
        with warnings.catch_warnings(action="ignore"):  # the solution says the same in words
            return propagate_labels(self.W, self.labels, self.delta, tolerance=self.tolerance, **options)

    @cached_property
    def direct(self) -> Propagation:
        return self._propagate(method="direct")

    @cached_property
    def iterated(self) -> Propagation:
        return self._propagate(method="iterative")

    def matrix(self) -> Answer:
        T, n, delta = transition_matrix(self.W, self.delta), len(self.labels), literal(self.delta)
        text = "Column $j$ of $W$ sums to the degree $d_j$ of node $j$, so "
        if self.delta:
            text += rf"that of $\tilde{{W}}$ sums to $d_j + {n} \times {delta}$, and"
            text += rf" $$T_{{ij}} = \frac{{W_{{ij}} + {delta}}}{{d_j + {literal(n * self.delta)}}}.$$"
        else:
            text += "$T_{ij} = W_{ij} / d_j$."
        blocks: list[Block] = [Prose(text)]
        if np.isin(self.W, (0, 1)).all():
            blocks.append(Table(("Degree", "Columns", "On an edge", "Elsewhere"), list(self._by_degree(T))))
        if n <= _MATRIX_SHOWN:
            entries = r" \\ ".join(" & ".join(map(_entry, row)) for row in T)
            blocks.append(Prose(rf"In full, $$T = \begin{{bmatrix}} {entries} \end{{bmatrix}}.$$"))
        return Answer("The transition matrix", tuple(blocks), {"T": T.tolist()})

    def _by_degree(self, T: Array) -> Iterator[tuple[str, ...]]:
        degrees = self.W.sum(axis=0)
        for degree in np.unique(degrees):
            nodes = np.flatnonzero(degrees == degree)
            column, edges = T[:, nodes[0]], self.W[:, nodes[0]] > 0
            entries = ("".join(_cells(column[where][:1], 4)) for where in (edges, ~edges))
            yield f"${degree:g}$", ", ".join(map(str, nodes + 1)), *entries

    def iteration(self) -> Answer:
        run, t = self.iterated, self.iterated.iterations
        last = f"${_CHANGE} = {significant(run.changes[-1], 3)}$"
        text = (
            f"**The iteration {'stops' if run.converged else 'has not stopped'} at $t = {t}$**, when {last}"
        )
        text += f"; one step earlier it was ${significant(run.changes[-2], 3)}$." if t > 1 else "."
        rows = [
            (str(node + 1), *_cells(row, 4), str(run.classes[node] or "none"))
            for node, row in enumerate(run.probabilities)
        ]
        draw = partial(labelled_graph, self.W, self.labels, self.direct)
        blocks = (
            Prose(text),
            Table(("Node", *self._columns(f"Y^{{{t}}}"), "Class"), rows),
            Prose(" ".join(self._classes(run))),
            Figure("classes", "The graph, coloured by the limit $Y^*$.", draw),
        )
        values = {"iterations": t, "Y": _rows(run), "classes": run.classes.tolist()}
        return Answer("The iteration", blocks, values, checks=(self._redone(run),))

    def _redone(self, run: Propagation) -> Check:
        """The algorithm word for word, with T and the rescaling kept apart."""
        T, labels = transition_matrix(self.W, self.delta), np.array(self.labels)[:, None]
        Y = start = np.where(labels > 0, labels == np.arange(1, labels.max() + 1), 1 / labels.max())
        for _ in range(run.iterations):
            product = T @ Y
            sums = product.sum(axis=1, keepdims=True)
            Y = np.where(labels > 0, start, product / np.where(sums > 0, sums, 1))
        return within(
            "The same $Y^t$, by the steps as stated", [np.nanmax(abs(Y - run.probabilities))], "this graph"
        )

    def _classes(self, run: Propagation) -> Iterator[str]:
        members = {c: np.flatnonzero(run.classes == c) + 1 for c in range(1, max(self.labels) + 1)}
        yield f"So **{listed(f'class {c} is ${braced(nodes)}$' for c, nodes in members.items())}**."
        if unreached := [node + 1 for node in run.unreachable]:
            yield f"No label reaches ${braced(unreached)}$, which therefore get no class."
        if tied := [node for node, c in enumerate(run.classes, 1) if not c and node not in unreached]:
            yield f"The classes tie at ${braced(tied)}$."
        edges = np.argwhere(np.triu(self.W))
        if cut := [f"{i + 1}–{j + 1}" for i, j in edges if 0 != run.classes[i] != run.classes[j] != 0]:
            share = f"{len(cut)} of the {counted(len(edges), 'edge')}"
            yield f"In the picture, the classes meet at {share}: {listed(cut)}."
        else:
            yield "In the picture, no edge joins two classes."

    def limit(self) -> Answer:
        limit, run = self.direct, self.iterated
        bound = convergence(self.W, self.labels, self.delta, self.tolerance)
        iterate = f"Y^{{{run.iterations}}}"
        rows = [
            (str(node + 1), *_cells([*row, run.probabilities[node, 0]], 10))
            for node, row in enumerate(limit.probabilities)
        ]
        gap = significant(np.nanmax(abs(limit.probabilities - run.probabilities)), 2)
        classes = "are the same" if (limit.classes == run.classes).all() else "differ at some nodes"
        rate = r", so the distance shrinks at least as fast as $\gamma^t$" * (bound.gamma < 1 - 1e-12)
        caption = r"The distance to the limit, under the bound $\gamma^t \max |Y^0 - Y^*|$."
        blocks = (
            Prose(_SOLVING),
            Table(("Node", *self._columns("Y^*"), self._columns(iterate)[0]), rows),
            Prose(
                f"${iterate}$ is within about ${gap}$ of the limit in every entry; the classes {classes}."
                rf" The largest row sum of $\bar{{T}}_{{uu}}$ is $\gamma = {decimal(bound.gamma)}${rate}."
            ),
            Figure("convergence", caption, partial(convergence_plot, bound)),
        )
        values = {"limit": _rows(limit), "gamma": bound.gamma}
        return Answer("The limit", blocks, values, checks=tuple(self._checks(bound)))

    def _checks(self, bound: Convergence) -> Iterator[Check]:
        excess = np.subtract(bound.distances, bound.bounds)
        yield within("The iteration stays within the bound", [excess], "this graph")
        if len(self.labels) <= _EXACT_NODES:
            gaps = self._propagate(exact=True).probabilities.astype(float) - self.direct.probabilities
            yield within("The limit equals the one in exact fractions", [np.nanmax(abs(gaps))], "this graph")

    def _columns(self, matrix: str) -> list[str]:
        return [f"${matrix}_{{i{',' * (c > 9)}{c}}}$" for c in range(1, max(self.labels) + 1)]


def _entry(probability: float) -> str:
    """Short enough for ten columns on a page."""
    return f"{probability:g}" if probability in (0, 1) else decimal(probability).removeprefix("0")


def _cells(probabilities: Iterable[float], places: int) -> list[str]:
    return ["" if np.isnan(p) else f"${decimal(p, places)}$" for p in probabilities]


def _rows(run: Propagation) -> list[list[float]]:
    """JSON has no NaN, so an unreachable node's row is empty."""
    return [[] if node in run.unreachable else row for node, row in enumerate(run.probabilities.tolist())]
