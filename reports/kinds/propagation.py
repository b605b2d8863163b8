"""Label propagation on a small graph: the matrix, the iteration and its limit."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import combinations
from random import Random
from typing import Literal, Self

import numpy as np

from derive.notation import tomlfile
from derive.writeup import Prose
from numeric.checks import within
from numeric.propagation import Propagation, adjacency, convergence, propagate_labels, transition_matrix
from numeric.rationals import Array
from reports import figures
from reports.kinds import settings
from reports.kinds.numerals import braced, decimal, literal, significant
from reports.kinds.task import Answer, Given, Sections, Surroundings, Task
from reports.render.blocks import Block, Figure, Table, counted, listed

MOST_NODES = 200
_MATRIX_SHOWN = 12  # nodes
_EXACT_NODES = 30
_CLEAR_LEAD = 0.05  # in a drawn graph, by how much each node's class must beat the next


@dataclass(frozen=True)
class Propagate(Task):
    KEYS = ("nodes", "edges", "labels", "delta", "tolerance", "vary")

    edges: settings.Rows
    labels: tuple[int, ...]  # each node's class, or 0
    delta: float
    tolerance: float
    vary: tuple[tuple[str, settings.Span], ...]

    @classmethod
    def read(cls, table: tomlfile.Table, surroundings: Surroundings) -> Self:
        edges = settings.rows(table, "edges", "[[1, 2], [2, 3]]", ragged=True)
        largest = max(int(node) for edge in edges for node in edge[:2])
        nodes = settings.count(table, "nodes", 2, MOST_NODES, min(largest, MOST_NODES))
        with settings.placed(table, "edges"):
            transition_matrix(adjacency(nodes, edges))
        delta, tolerance = table.number("delta", 0), table.number("tolerance", 1e-8)
        if delta < 0:
            raise table.error("delta", "a negative weight gives no probabilities.", "Give 0 or more.")
        if not 1e-14 <= tolerance < 1:
            raise table.error("tolerance", "this is out of range.", "Give a number from 1e-14 to below 1.")
        spans = settings.spans(table, {"nodes": (3, 40), "edges": (2, 780)})
        return cls(edges, _read_labels(table, nodes), delta, tolerance, spans)

    @cached_property
    def W(self) -> Array:
        return adjacency(len(self.labels), self.edges)

    @cached_property
    def given(self) -> Given:
        known = [(node, label) for node, label in enumerate(self.labels, 1) if label]
        values = {
            "nodes": f"${len(self.labels)}$",
            "edges": listed(
                f"{i}–{j}" + "".join(f" (weight ${literal(w)}$)" for w in weight)
                for i, j, *weight in self.edges
            ),
            "labels": listed(f"node {node} is in class {label}" for node, label in known),
            "classes": f"${max(self.labels)}$",
            "delta": f"${literal(self.delta)}$",
            "tolerance": f"${literal(self.tolerance)}$",
        }
        graph = Figure(
            "graph",
            "The graph. Squares are the labelled nodes.",
            partial(figures.labelled_graph, self.W, self.labels),
        )
        return Given(_STATEMENT, values, (graph,))

    @property
    def varies(self) -> bool:
        return bool(self.vary)

    def drawn(self, random: Random) -> Self | None:
        """A connected graph serves if each node's class is clear, and each class wins some node."""
        spans, classes = dict(self.vary), [label for label in self.labels if label]
        n = random.randint(*spans.get("nodes", (len(self.labels),) * 2))
        size = random.randint(*spans.get("edges", (n, n + 2)))
        if not n - 1 <= size <= n * (n - 1) // 2 or n <= len(classes):
            return None
        order = random.sample(range(1, n + 1), n)
        tree = {
            tuple(sorted((node, random.choice(order[:place])))) for place, node in enumerate(order) if place
        }
        others = [pair for pair in combinations(range(1, n + 1), 2) if pair not in tree]
        labels = classes + [0] * (n - len(classes))
        random.shuffle(labels)
        draw = replace(
            self, edges=tuple(sorted([*tree, *random.sample(others, size - len(tree))])), labels=tuple(labels)
        )
        ranked = np.sort(draw.limit.probabilities)
        clear = ranked.shape[1] == 1 or (ranked[:, -1] - ranked[:, -2]).min() >= _CLEAR_LEAD
        won = set(draw.limit.classes[np.equal(labels, 0)])
        return draw if clear and len(won) >= min(len(set(classes)), n - len(classes)) else None

    def _propagate(self, method: Literal["direct", "iterative"], exact: bool = False) -> Propagation:
        with warnings.catch_warnings(action="ignore"):  # the solution says the same in words
            return propagate_labels(
                self.W, self.labels, self.delta, method=method, tolerance=self.tolerance, exact=exact
            )

    @cached_property
    def limit(self) -> Propagation:
        return self._propagate("direct")

    @cached_property
    def iteration(self) -> Propagation:
        return self._propagate("iterative")

    def sections(self) -> Sections:
        return {"matrix": self._matrix, "iteration": self._iteration, "limit": self._limit}

    def _matrix(self) -> Answer:
        T, n = transition_matrix(self.W, self.delta), len(self.labels)
        degrees, delta = self.W.sum(axis=0), literal(self.delta)
        text = "Column $j$ of $W$ sums to the degree $d_j$ of node $j$, so"
        if self.delta:
            text += (
                rf" that of $\tilde{{W}}$ sums to $d_j + {n} \times {delta}$,"
                rf" and $$T_{{ij}} = \frac{{W_{{ij}} + {delta}}}{{d_j + {literal(n * self.delta)}}}.$$"
            )
        else:
            text += " $T_{ij} = W_{ij} / d_j$."
        blocks: list[Block] = [Prose(text)]
        if np.isin(self.W, (0, 1)).all():
            kinds = [(degree, np.flatnonzero(degrees == degree)) for degree in np.unique(degrees)]
            rows = [
                (
                    f"${degree:g}$",
                    ", ".join(map(str, nodes + 1)),
                    f"${decimal(T[:, nodes[0]].max())}$" if degree else "",
                    f"${decimal(T[:, nodes[0]].min())}$" if degree < n else "",
                )
                for degree, nodes in kinds
            ]
            blocks.append(Table(("Degree", "Columns", "On an edge", "Elsewhere"), rows))
        if n <= _MATRIX_SHOWN:
            entries = r" \\ ".join(" & ".join(decimal(entry).removeprefix("0") for entry in row) for row in T)
            blocks.append(Prose(rf"In full, $$T = \begin{{bmatrix}} {entries} \end{{bmatrix}}$$"))
        return Answer("The transition matrix", tuple(blocks), {"T": T.tolist()})

    def _iteration(self) -> Answer:
        run, t = self.iteration, self.iteration.iterations
        change = r"\lVert Y^t - Y^{t-1} \rVert_F"
        if not run.converged:
            text = (
                f"The iteration has not stopped after ${t}$ steps,"
                f" when ${change}$ is ${significant(run.changes[-1], 3)}$."
            )
        else:
            text = (
                f"**The iteration stops at $t = {t}$**, when ${change} = {significant(run.changes[-1], 3)}$"
            )
            text += f"; one step earlier it was ${significant(run.changes[-2], 3)}$." if t > 1 else "."
        header = ("Node", *self._columns(f"Y^{{{t}}}"), "Class")
        rows = [
            (str(node), *_cells(row, 4), str(label or "none"))
            for node, (row, label) in enumerate(zip(run.probabilities, run.classes, strict=True), 1)
        ]
        draw = partial(figures.labelled_graph, self.W, self.labels, self.limit)
        blocks = (
            Prose(text),
            Table(header, rows),
            Prose(self._classes(run)),
            Figure("classes", "The graph, coloured by the limit $Y^*$.", draw),
        )
        return Answer(
            "The iteration", blocks, {"iterations": t, "Y": _listed(run), "classes": run.classes.tolist()}
        )

    def _classes(self, run: Propagation) -> str:
        members = {c: np.flatnonzero(run.classes == c) + 1 for c in range(1, max(self.labels) + 1)}
        text = "So **" + listed(f"class {c} is ${braced(nodes)}$" for c, nodes in members.items()) + "**."
        if run.unreachable:
            text += (
                f" No label reaches ${braced(node + 1 for node in run.unreachable)}$,"
                " which therefore get no class."
            )
        if tied := [
            int(node) + 1 for node in np.flatnonzero(run.classes == 0) if node not in run.unreachable
        ]:
            text += f" The classes tie at ${braced(tied)}$."
        ends = [(int(i), int(j)) for i, j, *_ in self.edges]
        cut = [f"{i}–{j}" for i, j in ends if 0 != run.classes[i - 1] != run.classes[j - 1] != 0]
        if not cut:
            return text + " In the picture, no edge joins two classes."
        return text + (
            f" In the picture, the classes meet at {len(cut)} of the"
            f" {counted(len(ends), 'edge')}: {listed(cut)}."
        )

    def _limit(self) -> Answer:
        limit, run = self.limit, self.iteration
        gaps = np.nan_to_num(abs(limit.probabilities - run.probabilities)).max(axis=1)
        bound = convergence(self.W, self.labels, self.delta, self.tolerance)
        rows = [
            (str(node), *_cells(row, 10), *_cells(before[:1], 10))
            for node, (row, before) in enumerate(zip(limit.probabilities, run.probabilities, strict=True), 1)
        ]
        iterate = f"Y^{{{run.iterations}}}"
        text = (
            r"Let $\bar{T}$ be $T$ with its rows scaled to sum to 1."
            r" Solving $(I - \bar{T}_{uu}) Y_U^* = \bar{T}_{ul} Y_L$"
            " for the unlabelled rows gives the limit at once."
        )
        agreement = (
            f"No entry of ${iterate}$ is further than ${significant(gaps.max(), 2)}$"
            " from the limit, and the classes"
        )
        agreement += (
            " are the same."
            if (limit.classes == run.classes).all()
            else " differ only where they all but tie."
        )
        agreement += rf" The largest row sum of $\bar{{T}}_{{uu}}$ is $\gamma = {decimal(bound.gamma)}$"
        agreement += (
            r", so the distance to the limit shrinks at least as fast as $\gamma^t$."
            if bound.gamma < 1 - 1e-12
            else "."
        )
        blocks = (
            Prose(text),
            Table(("Node", *self._columns("Y^*"), self._columns(iterate)[0]), rows),
            Prose(agreement),
            Figure(
                "convergence",
                r"The distance to the limit, under the bound $\gamma^t \max |Y^0 - Y^*|$.",
                partial(figures.convergence_plot, bound),
            ),
        )
        checks = [
            within(
                "The iteration stays within the bound",
                [np.subtract(bound.distances, bound.bounds)],
                "this graph",
            )
        ]
        if len(self.labels) <= _EXACT_NODES:
            exact = self._propagate("direct", exact=True).probabilities.astype(float)
            checks.append(
                within(
                    "The limit equals the one in exact fractions",
                    [np.nan_to_num(abs(exact - limit.probabilities))],
                    "this graph",
                )
            )
        return Answer(
            "The limit", blocks, {"limit": _listed(limit), "gamma": bound.gamma}, checks=tuple(checks)
        )

    def _columns(self, matrix: str) -> list[str]:
        return [f"${matrix}_{{i{',' * (c > 9)}{c}}}$" for c in range(1, max(self.labels) + 1)]


def _read_labels(table: tomlfile.Table, nodes: int) -> tuple[int, ...]:
    given, labels = table.table("labels"), [0] * nodes
    if not given.values:
        raise table.error(
            "labels", "no node is labelled.", "Give node = class, as in labels = { 1 = 1, 7 = 2 }."
        )
    for node in given.values:
        if node not in map(str, range(1, nodes + 1)):
            raise given.error(node, "there is no such node.", f"The nodes are 1 to {nodes}.")
        labels[int(node) - 1] = settings.count(given, node, 1, nodes)
    return tuple(labels)


def _cells(probabilities: Iterable[float], places: int) -> list[str]:
    return ["" if np.isnan(p) else f"${decimal(p, places)}$" for p in probabilities]


def _listed(run: Propagation) -> list[list[float]]:
    """JSON has no NaN, so an unreachable node's row is empty."""
    return [[] if node in run.unreachable else row for node, row in enumerate(run.probabilities.tolist())]


_STATEMENT = r"""A graph of <<nodes>> nodes has the edges <<edges>>; <<labels>>. Let $W$ be its weights,
$\tilde{W} = W + \delta$ with $\delta = <<delta>>$, and $T_{ij} = \tilde{W}_{ij} / \sum_k \tilde{W}_{kj}$.
The rows of $Y^0$ are one-hot for labelled nodes and uniform for the others. An iteration multiplies by $T$,
scales each row to sum to 1 and resets the labelled rows, until
$\lVert Y^t - Y^{t-1} \rVert_F < <<tolerance>>$. Find $T$, the limit and each node's class."""
KIND = Propagate
