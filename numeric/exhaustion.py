"""Claims about boosting on a small data set, settled by trying every case."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, islice

import numpy as np
from numpy.typing import ArrayLike

from derive.errors import InputError
from numeric.arrays import points, require_count
from numeric.boosting import Boosting, advance, begin
from numeric.stumps import Stump, StumpSearch

MOST_RUNS = 2000
MOST_VOTES = 2_000_000


@dataclass(frozen=True)
class Vote:
    """A weighted vote with the fewest mistakes, and how many were tried to find it."""

    stumps: tuple[Stump, ...]
    alphas: tuple[int, ...]
    mistakes: int
    stumps_tried: int
    votes_tried: int


def distinct_stumps(X: ArrayLike) -> tuple[Stump, ...]:
    """One stump for each way in which stumps can label the points."""
    X = points(X)
    labellings: dict[bytes, Stump] = {}
    for stump in StumpSearch(X).every():
        labellings.setdefault(stump(X).tobytes(), stump)
    return tuple(labellings.values())


def every_tie_break(X: ArrayLike, y: ArrayLike, rounds: int = 20) -> tuple[Boosting, ...]:
    """The run that each way of breaking ties gives, in rationals, until every example is right."""
    require_count(rounds, "rounds", 200)
    start = begin(X, y, exact=True)
    search = StumpSearch(start.X)

    def endings(run: Boosting) -> Iterator[Boosting]:
        best = search.best(run.distribution * run.y)
        for number in best:
            after = advance(run, search.stump(number), len(best), rounds, stop_at_zero=True)
            yield from [after] if after.stopped else endings(after)
            if after.rounds == run.rounds:  # no stump helps, so there is no tie to break
                return

    runs = tuple(islice(endings(start), MOST_RUNS + 1))
    if len(runs) > MOST_RUNS:
        raise InputError(f"Ties give more than {MOST_RUNS} different runs.\nAsk for fewer rounds.")
    return runs


def best_vote(X: ArrayLike, y: ArrayLike, size: int) -> Vote:
    """The best weighted vote of at most `size` stumps, whatever the weights. A tied vote is a mistake.

    Weights can be taken positive, as the negative of a stump is a stump. Among three or fewer, either one
    outweighs the rest, and decides alone, or any two outweigh the third, as with equal weights; weights on
    the border between these only turn some votes into ties. So equal weights cover every case.
    """
    require_count(size, "The size of a vote", 3)
    data = begin(X, y, exact=False)
    stumps = distinct_stumps(data.X)
    tried = sum(math.comb(len(stumps), count) for count in range(1, size + 1))
    if tried > MOST_VOTES:
        raise InputError(f"That is {tried:,} votes, and the limit is {MOST_VOTES:,}.\nUse fewer points.")
    right = np.array([stump(data.X) * data.y for stump in stumps])
    fewest, chosen = len(data.y) + 1, [0]
    for count in range(size):
        for others in combinations(range(len(stumps) - 1), count):
            first = max(others, default=-1) + 1
            mistakes = (right[list(others)].sum(axis=0) + right[first:] <= 0).sum(axis=1)
            if mistakes.min() < fewest:
                fewest, chosen = int(mistakes.min()), [*others, first + int(mistakes.argmin())]
    return Vote(tuple(stumps[i] for i in chosen), (1,) * len(chosen), fewest, len(stumps), tried)
