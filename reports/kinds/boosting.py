"""AdaBoost with decision stumps, worked round by round."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from random import Random
from typing import Self

import numpy as np

from derive.notation import tomlfile
from derive.wording import counted
from numeric.boosting import Boosting, adaboost
from reports import figures
from reports.kinds import settings
from reports.kinds.boosting_answers import ACROSS, EXACT_ROUNDS, fewest, first_round, rounds
from reports.kinds.numerals import point
from reports.kinds.task import Given, Sections, Surroundings, Task
from reports.render.blocks import Block, Figure, Table

MOST_EXAMPLES, MOST_ROUNDS = 200, 50


@dataclass(frozen=True)
class Boost(Task):
    KEYS = ("x", "y", "rounds", "vary")
    OPTIONAL = ("first-round", "fewest")

    x: settings.Rows
    y: settings.Vector
    rounds: int  # 0: until every example is right
    vary: tuple[tuple[str, settings.Span], ...]

    @classmethod
    def read(cls, table: tomlfile.Table, surroundings: Surroundings) -> Self:
        x, y = settings.rows(table, "x", "[[0, 1], [2, 3]]"), settings.vector(table, "y", "[1, -1]")
        if len(x) > MOST_EXAMPLES:
            raise table.error("x", f"a sheet works at most {MOST_EXAMPLES} examples.", "Give fewer.")
        if len(y) != len(x) or not set(y) <= {1, -1}:
            raise table.error("y", f"x has {counted(len(x), 'example')}.", "Give each a label, 1 or -1.")
        limits = {"examples": (3, 40), "coordinates": (-1000, 1000), "rounds": (1, EXACT_ROUNDS)}
        return cls(x, y, settings.count(table, "rounds", 1, MOST_ROUNDS, 0), settings.spans(table, limits))

    @cached_property
    def given(self) -> Given:
        values = {"examples": f"${len(self.x)}$", "features": f"${len(self.x[0])}$"}
        values |= {"rounds": f"${self.rounds}$"} if self.rounds else {}
        until = f"for {counted(self.rounds, 'round')}" if self.rounds else "until every example is right"
        statement = (
            f"Run AdaBoost with decision stumps on these examples {until}."
            " Give each round's stump, error and weight."
        )
        rows = [
            (f"${i}$", f"${point(x)}$", f"${y:+g}$")
            for i, (x, y) in enumerate(zip(self.x, self.y, strict=True), 1)
        ]
        header = ("$i$", "$x_i$", "$y_i$")
        first, *others = zip(header, *rows, strict=True)
        blocks: list[Block] = [Table(first, others) if len(rows) <= ACROSS else Table(header, rows)]
        if len(self.x[0]) <= 2:
            blocks.append(
                Figure("examples", "The examples.", partial(figures.labelled_points, self.x, self.y))
            )
        return Given(statement, values, tuple(blocks))

    @property
    def varies(self) -> bool:
        return bool(self.vary)

    def drawn(self, random: Random) -> Self | None:
        """A draw serves if its points are distinct, no round has a tie, and it takes the rounds asked for."""
        spans, seen = dict(self.vary), np.ravel(self.x)
        n = random.randint(*spans.get("examples", (len(self.x),) * 2))
        low, high = spans.get("coordinates", (int(np.floor(seen.min())), int(np.ceil(seen.max()))))
        x = tuple(sorted({tuple(random.randint(low, high) for _ in self.x[0]) for _ in range(2 * n)}))
        if len(x) < n:
            return None
        x, y = tuple(sorted(random.sample(x, n))), tuple(random.choice((1, -1)) for _ in range(n))
        least, most = spans.get("rounds", (self.rounds or 2, self.rounds or 4))
        asked = random.randint(least, most) if self.rounds else 0
        run = adaboost(x, y, asked or most, stop_at_zero=not asked)
        complete = len(run.rounds) == asked if asked else (run.rounds_to_zero or 0) >= least
        clean = all(round.ties == 1 and round.error for round in run.rounds)
        return replace(self, x=x, y=y, rounds=asked) if complete and clean and len(set(y)) == 2 else None

    @cached_property
    def run(self) -> Boosting:
        boost = partial(adaboost, self.x, self.y, self.rounds or MOST_ROUNDS, stop_at_zero=not self.rounds)
        rough = boost()
        return boost(exact=True) if len(rough.rounds) <= EXACT_ROUNDS else rough

    def sections(self) -> Sections:
        answers = {"first-round": first_round, "rounds": rounds, "fewest": fewest}
        return {key: partial(answer, self.run) for key, answer in answers.items()}


KIND = Boost
