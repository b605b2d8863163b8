"""Label propagation on a small graph: the matrix, the iteration and its limit."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import combinations
from random import Random
from typing import Self

import numpy as np

from derive.notation import tomlfile
from derive.wording import listed
from numeric.propagation import adjacency, transition_matrix
from reports import figures
from reports.kinds import settings
from reports.kinds.numerals import literal
from reports.kinds.propagation_answers import Worked
from reports.kinds.task import Given, Sections, Surroundings, Task
from reports.render.blocks import Figure

MOST_NODES = 200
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
    def worked(self) -> Worked:
        return Worked(adjacency(len(self.labels), self.edges), self.labels, self.delta, self.tolerance)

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
            partial(figures.labelled_graph, self.worked.W, self.labels),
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
        ranked = np.sort(draw.worked.direct.probabilities)
        clear = ranked.shape[1] == 1 or (ranked[:, -1] - ranked[:, -2]).min() >= _CLEAR_LEAD
        won = set(draw.worked.direct.classes[np.equal(labels, 0)])
        return draw if clear and len(won) >= min(len(set(classes)), n - len(classes)) else None

    def sections(self) -> Sections:
        return {"matrix": self.worked.matrix, "iteration": self.worked.iteration, "limit": self.worked.limit}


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


_STATEMENT = r"""A graph of <<nodes>> nodes has the edges <<edges>>; <<labels>>. Let $W$ be its weights,
$\tilde{W} = W + \delta$ with $\delta = <<delta>>$, and $T_{ij} = \tilde{W}_{ij} / \sum_k \tilde{W}_{kj}$.
The rows of $Y^0$ are one-hot for labelled nodes and uniform for the others. An iteration multiplies by $T$,
scales each row to sum to 1 and resets the labelled rows, until
$\lVert Y^t - Y^{t-1} \rVert_F < <<tolerance>>$. Find $T$, the limit and each node's class."""
KIND = Propagate
