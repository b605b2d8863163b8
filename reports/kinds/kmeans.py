"""K-means run to its fixed point, and then started there."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from derive.notation import tomlfile
from derive.wording import counted, listed
from derive.writeup import Prose
from numeric.checks import within
from numeric.clustering import kmeans
from numeric.demonstrations import blobs
from numeric.theorems import check_kmeans
from reports.kinds import settings
from reports.kinds.numerals import decimal, point
from reports.kinds.task import Answer, Given, Sections, Surroundings, Task
from reports.render.blocks import Table


@dataclass(frozen=True)
class Cluster(Task):
    KEYS = ("clusters", "x", "start", "seed")

    clusters: int
    x: settings.Rows  # empty for points drawn from the seed
    start: settings.Rows
    seed: int

    @classmethod
    def read(cls, table: tomlfile.Table, surroundings: Surroundings) -> Self:
        x, start = (
            settings.rows(table, key, "[[0, 1], [2, 3]]") if key in table else () for key in ("x", "start")
        )
        return cls(
            settings.count(table, "clusters", 1, 50), x, start, settings.count(table, "seed", 0, 2**32, 0)
        )

    @cached_property
    def given(self) -> Given:
        values = {
            key: listed(f"${point(row)}$" for row in rows)
            for key, rows in (("x", self.x), ("start", self.start))
            if rows
        }
        statement = "Run $K$-means with $K = <<clusters>>$" + " on the points <<x>>" * bool(self.x)
        statement += ", from the centres <<start>>." if self.start else "."
        return Given(statement, values | {"clusters": f"${self.clusters}$"})

    def sections(self) -> Sections:
        return {"restart": self._restart, "checks": lambda: Answer("", checks=check_kmeans())}

    def _restart(self) -> Answer:
        X = self.x or blobs(k=self.clusters, seed=self.seed)
        first = kmeans(X, self.clusters, self.start or None, self.seed)
        again = kmeans(X, self.clusters, first.centres)
        data = f"these {len(X)} points" if self.x else f"{len(X)} random points of the plane"
        start = "the given centres" if self.start else "random centres"
        text = (
            f"On {data}, with $K = {self.clusters}$ and {start},"
            f" $K$-means takes {counted(first.iterations, 'iteration')}."
            " Started again from the centres at which it ended,"
            f" **it stops after {counted(again.iterations, 'iteration')}**."
        )
        runs = (("First run", first), ("Restarted", again))
        rows = [
            (name, f"${run.iterations}$", f"${decimal(run.costs[0])}$", f"${decimal(run.cost)}$")
            for name, run in runs
        ]
        centres = listed(
            f"${point(round(entry, 4) for entry in centre)}$" for centre in first.centres.tolist()
        )
        blocks = (
            Prose(text),
            Table(("", "Iterations", "Cost after the first", "Final cost"), rows),
            Prose(f"The centres are {centres}."),
        )
        values = {
            "iterations": first.iterations,
            "restart_iterations": again.iterations,
            "cost": first.cost,
            "centres": first.centres.tolist(),
        }
        still = within(
            "The restart moves no centre",
            [abs(again.centres - first.centres) / (1 + abs(first.centres))],
            "these points",
        )
        return Answer("A restart at the fixed point", blocks, values, checks=(still,))


KIND = Cluster
