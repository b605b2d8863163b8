"""AdaBoost with decision stumps, worked round by round."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from random import Random
from typing import Self

import numpy as np

from derive.errors import InputError
from derive.notation import tomlfile
from derive.writeup import Prose
from numeric.boosting import TIE_RULE, Boosting, Stump, adaboost
from numeric.exhaustion import best_vote, every_tie_break
from reports import figures
from reports.kinds import settings
from reports.kinds.numerals import decimal, fraction, literal, point
from reports.kinds.task import Answer, Given, Sections, Surroundings, Task
from reports.render.blocks import Block, Figure, Table, counted, listed

MOST_EXAMPLES, MOST_ROUNDS = 200, 50
_EXACT_ROUNDS = 8  # the digits of exact weights can double with each round
_LARGEST_VOTE = 3  # that exhaustion can settle
_WEIGHTS_SHOWN = 10  # rounds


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
        limits = {"examples": (3, 40), "coordinates": (-1000, 1000), "rounds": (1, _EXACT_ROUNDS)}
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
        blocks: list[Block] = [Table(first, others) if len(rows) <= 10 else Table(header, rows)]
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
        rounds = random.randint(least, most) if self.rounds else 0
        run = adaboost(x, y, rounds or most, stop_at_zero=not rounds)
        complete = len(run.rounds) == rounds if rounds else (run.rounds_to_zero or 0) >= least
        clean = all(round.ties == 1 and round.error for round in run.rounds)
        return replace(self, x=x, y=y, rounds=rounds) if complete and clean and len(set(y)) == 2 else None

    @cached_property
    def run(self) -> Boosting:
        boost = partial(adaboost, self.x, self.y, self.rounds or MOST_ROUNDS, stop_at_zero=not self.rounds)
        rough = boost()
        return boost(exact=True) if len(rough.rounds) <= _EXACT_ROUNDS else rough

    def sections(self) -> Sections:
        return {"first-round": self._first_round, "rounds": self._rounds, "fewest": self._fewest}

    def _first_round(self) -> Answer:
        if not self.run.rounds:
            return Answer(
                "The first round", (Prose("No stump beats chance, so **no weight changes**."),), {"risen": []}
            )
        first, (before, after) = self.run.rounds[0], self.run.weights[:2]
        wrong = np.flatnonzero(first.stump(self.run.X) != self.run.y)
        text = (
            f"Every example starts with weight ${fraction(before[0])}$."
            f" The stump of least weighted error is {self._stump(first.stump, 1)}"
        )
        text += f" (one of {first.ties} that tie)." if first.ties > 1 else "."
        if not wrong.size:
            text += " It makes no mistake, so **no weight rises**, and boosting ends."
        else:
            names = listed(f"$x_{{{i + 1}}} = {point(self.x[i])}$" for i in wrong)
            text += (
                rf" It is wrong on {names} alone, so $$\epsilon_1 = {fraction(first.error)}, \qquad"
                rf" \alpha_1 = \frac12 \ln \frac{{1 - \epsilon_1}}{{\epsilon_1}}"
                rf" \approx {decimal(first.alpha)}.$$"
                r" A mistake's weight is multiplied by $e^{\alpha_1}$ and any other by $e^{-\alpha_1}$; after"
                " normalising, the mistakes hold half of the weight."
                f" So **only the weight of {names} rises, from"
                f" ${fraction(before[0])}$ to ${fraction(after[wrong[0]])}$**,"
                f" and every other falls to ${fraction(after.min())}$."
            )
        values = {
            "risen": (wrong + 1).tolist(),
            "weights_before": _floats(before),
            "weights_after": _floats(after),
        }
        return Answer("The first round", (Prose(text),), values)

    def _rounds(self) -> Answer:
        run = self.run
        if not run.rounds:
            return Answer("The rounds", (Prose(f"**{run.stopped}**"),), {"rounds": 0})
        rows = [
            (
                f"${t}$",
                self._stump(round.stump),
                *(
                    f"${cell}$"
                    for cell in (
                        fraction(round.error),
                        decimal(round.alpha),
                        decimal(round.normaliser),
                        fraction(round.training_error),
                    )
                ),
            )
            for t, round in enumerate(run.rounds, 1)
        ]
        method = (
            r"Each round takes the stump $h_t$ of least weighted error $\epsilon_t$, gives it the weight"
            r" $\alpha_t = \frac12 \ln \frac{1 - \epsilon_t}{\epsilon_t}$ in the vote,"
            " and multiplies the weight of"
            r" example $i$ by $e^{-\alpha_t y_i h_t(x_i)} / Z_t$, where $Z_t$ makes the weights sum to 1."
        )
        if len(self.x[0]) > 1:
            method += " Coordinate $j$ of $x$ is written $x[j]$."
        if any(round.ties > 1 for round in run.rounds):
            method += " " + TIE_RULE
        weights = run.weights[: min(len(run.rounds), _WEIGHTS_SHOWN)]
        blocks = (
            Prose(method),
            Table(("$t$", "Stump $h_t$", r"$\epsilon_t$", r"$\alpha_t$", "$Z_t$", "Training error"), rows),
            Prose("The weights that each round sees are these."),
            self._weights_table(weights),
            Figure(
                "rounds",
                "Each round's stump. A point's area is its weight, and a ring marks a mistake.",
                partial(figures.boosting_rounds, run),
            ),
            Prose(self._outcome()),
        )
        finite = [round.alpha for round in run.rounds if round.error]
        values = {
            "rounds": len(run.rounds),
            "errors": _floats(run.errors),
            "alphas": finite,
            "weights": [*map(_floats, run.weights)],
        }
        values["training_errors"] = [float(round.training_error) for round in run.rounds]
        return Answer("The rounds", blocks, values)

    def _weights_table(self, weights: np.ndarray) -> Table:
        cells = [[f"${fraction(weight)}$" for weight in row] for row in weights]
        examples = [f"$i = {i}$" for i in range(1, len(self.x) + 1)]
        lines = [("", *examples), *((f"$t = {t}$", *row) for t, row in enumerate(cells, 1))]
        header, *rows = lines if len(self.x) <= 10 else zip(*lines, strict=True)
        return Table(header, rows)

    def _outcome(self) -> str:
        run = self.run
        if not run.rounds[-1].error:
            return f"**{run.stopped}**"
        vote = " + ".join(rf"{decimal(round.alpha)}\, h_{{{t}}}(x)" for t, round in enumerate(run.rounds, 1))
        text = rf"The final classifier is $$H(x) = \operatorname{{sign}}\left({vote}\right).$$ "
        if run.rounds_to_zero:
            return (
                text
                + f"**The training error first reaches zero after {counted(run.rounds_to_zero, 'round')}.**"
            )
        return (
            text
            + f"{run.stopped} **The training error is then ${fraction(run.rounds[-1].training_error)}$.**"
        )

    def _fewest(self) -> Answer:
        needed = self.run.rounds_to_zero
        if not needed:
            return Answer(
                "Could fewer rounds do?", (Prose("These rounds do not bring the training error to zero."),)
            )
        text = " ".join([*self._tie_breaks(), *self._exhaustion(needed)])
        return Answer("Could fewer rounds do?", (Prose(text),), {"rounds_to_zero": needed})

    def _tie_breaks(self) -> Iterator[str]:
        if all(round.ties == 1 for round in self.run.rounds):
            yield "No two stumps tie for the least error in any round, so this run is the only one."
            return
        try:
            runs = every_tie_break(self.x, self.y, _EXACT_ROUNDS)
        except InputError:
            yield "There are too many ways of breaking ties to try them all."
            return
        lengths = sorted({run.rounds_to_zero or _EXACT_ROUNDS + 1 for run in runs})
        if len({tuple(run.errors) for run in runs}) == 1 and lengths[0] <= _EXACT_ROUNDS:
            yield (
                f"Ties do not matter: each of the {len(runs)} ways of breaking them"
                f" gives these errors and {counted(lengths[0], 'round')}."
            )
        else:
            told = listed((str(n) if n <= _EXACT_ROUNDS else f"more than {n - 1}" for n in lengths), "or")
            yield f"With the {len(runs)} ways of breaking ties, the number of rounds is {told}."

    def _exhaustion(self, needed: int) -> Iterator[str]:
        if needed == 1:
            yield "One round is the least possible."
            return
        size = min(needed - 1, _LARGEST_VOTE)
        try:
            vote = best_vote(self.x, self.y, size)
        except InputError:
            yield "There are too many stumps to try every shorter vote."
            return
        yield f"Stumps can label these points in {vote.stumps_tried} ways."
        if size > 1:
            yield (
                f"In a vote of at most {size}, either one stump outweighs"
                " the rest and decides alone, or the vote does no"
                f" better than with equal weights. That leaves {vote.votes_tried}"
                " votes to try, a tie counting as a mistake."
            )
        if vote.mistakes:
            yield (
                f"The best still makes {counted(vote.mistakes, 'mistake')},"
                f" so **no fewer than {size + 1} rounds can do**, whatever the weights."
            )
        else:
            stumps = listed(f"({self._stump(stump)})" for stump in vote.stumps)
            yield (
                f"**A vote of {counted(len(vote.stumps), 'stump')} gets every example right**:"
                f" {stumps}. AdaBoost, being greedy, does not find it."
            )

    def _stump(self, stump: Stump, round: int | None = None) -> str:
        name = f"h_{round}(x) = " if round else ""
        if stump.feature is None:
            return f"the constant ${name}{stump.sign:+d}$" if round else f"always ${stump.sign:+d}$"
        feature = f"x[{stump.feature + 1}]" if len(self.x[0]) > 1 else "x"
        return (
            f"${name}+1$ if ${feature} {'>' if stump.sign > 0 else '<'}"
            f" {literal(stump.threshold)}$, else $-1$"
        )


def _floats(numbers: np.ndarray) -> list[float]:
    return [float(number) for number in numbers]


KIND = Boost
