"""AdaBoost with decision stumps, with a record of each round."""

import math
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from derive.errors import InputError
from numeric.arrays import Array, Real, points, real_array, require_count
from numeric.stumps import ROUNDING, TIE_RULE, Stump, StumpSearch

__all__ = ["TIE_RULE", "Boosting", "Round", "Stump", "adaboost", "rounds_needed"]

MOST_EXACT_DIGITS = 2000  # the digits of exact weights can double with each round


@dataclass(frozen=True)
class Round:
    stump: Stump
    error: Real  # εₜ
    alpha: float  # ½ ln((1 − εₜ)/εₜ); infinite for a stump that makes no mistake
    normaliser: float  # Zₜ = 2√(εₜ(1 − εₜ))
    training_error: Real  # of the vote so far; a tied vote is a mistake
    bound: float  # Z₁ ⋯ Zₜ
    ties: int  # the stumps that have this error, the chosen one included


@dataclass(frozen=True, eq=False)
class Boosting:
    """The rounds so far. `distribution` and `margins` are what the next round would start from."""

    X: Array = field(repr=False)
    y: Array = field(repr=False)
    distribution: Array = field(repr=False)
    margins: Array = field(repr=False)
    rounds: tuple[Round, ...] = ()
    stopped: str = ""

    @property
    def alphas(self) -> Array:
        return np.array([round.alpha for round in self.rounds])

    @property
    def errors(self) -> Array:
        return np.array([round.error for round in self.rounds])

    @property
    def stumps(self) -> tuple[Stump, ...]:
        return tuple(round.stump for round in self.rounds)

    @property
    def rounds_to_zero(self) -> int | None:
        """The first round after which every example is right."""
        return next((t for t, round in enumerate(self.rounds, 1) if not round.training_error), None)

    @cached_property
    def weights(self) -> Array:
        """Row t is the distribution over the examples after t rounds."""
        rows = [_uniform(len(self.y), self.distribution.dtype == object)]
        for round in self.rounds:
            rows.append(_reweigh(rows[-1], round.stump(self.X) != self.y, round.error))
        return np.array(rows)

    def decision_function(self, X: ArrayLike) -> Array:
        """Σₜ αₜ hₜ(x)."""
        X = points(X)
        if X.shape[1] != self.X.shape[1]:
            raise InputError(f"X has {X.shape[1]} columns, but the training data had {self.X.shape[1]}.")
        return sum((round.alpha * round.stump(X) for round in self.rounds), np.zeros(len(X)))

    def predict(self, X: ArrayLike) -> Array:
        """The sign of the vote, and +1 where it is tied."""
        return np.where(self.decision_function(X) < -ROUNDING, -1, 1)


def adaboost(
    X: ArrayLike, y: ArrayLike, rounds: int = 50, *, exact: bool = False, stop_at_zero: bool = False
) -> Boosting:
    """Boost the stumps of least weighted error, the two constants included, on labels -1 and +1.

    Ties go by TIE_RULE. It ends early at an error of 0 or 1/2 and, with `stop_at_zero`, once every example
    is right; `stopped` says why. With `exact`, weights and errors are Fractions.
    """
    require_count(rounds, "rounds")
    run = begin(X, y, exact)
    search = StumpSearch(run.X)
    while not run.stopped:
        best = search.best(run.distribution * run.y)
        run = advance(run, search.stump(best[0]), len(best), rounds, stop_at_zero)
    return run


def rounds_needed(n: int, gamma: float) -> tuple[float, float]:
    """With every error at most 1/2 − γ, more rounds than either of these get all n examples right."""
    require_count(n, "n")
    if not 0 < gamma < 0.5:
        raise InputError(f"gamma is {gamma}.\nGive an edge strictly between 0 and 1/2.")
    return math.log(n) / (2 * gamma**2), -2 * math.log(n) / math.log1p(-4 * gamma**2)


def begin(X: ArrayLike, y: ArrayLike, exact: bool) -> Boosting:
    """The state before round one."""
    X, y = np.array(points(X), order="F"), real_array(y, "y")
    if y.shape not in ((len(X),), (len(X), 1)):
        raise InputError(f"X has {len(X)} rows, but y has shape {y.shape}.\nGive one label for each row.")
    if (others := np.flatnonzero(abs(y) != 1)).size:
        place = others[0]
        raise InputError(f"y[{place}] is {y.flat[place]:g}.\nUse labels -1 and +1; for 0 and 1, pass 2y - 1.")
    return Boosting(X, y.ravel().astype(np.int8), _uniform(len(X), exact), np.zeros(len(X)))


def advance(run: Boosting, stump: Stump, ties: int, rounds: int, stop_at_zero: bool) -> Boosting:
    """One more round, with this stump."""
    t, exact = len(run.rounds) + 1, run.distribution.dtype == object
    agreement = stump(run.X) * run.y
    wrong = agreement < 0
    error = (Fraction if exact else float)((run.distribution * wrong).sum())
    if 2 * error >= (1 if exact else 1 - 2 * ROUNDING):
        return replace(run, stopped=f"In round {t} no stump has an error below 1/2, so none can help.")
    if exact and error.as_integer_ratio()[1] > 10**MOST_EXACT_DIGITS:
        raise InputError(
            f"The exact weights pass {MOST_EXACT_DIGITS} digits in round {t}.\n"
            "Ask for fewer rounds, or use floating point."
        )
    alpha = math.log((1 - error) / error) / 2 if error else math.inf
    normaliser = 2 * math.sqrt(error * (1 - error))
    margins = run.margins + alpha * agreement
    missed = Fraction(int(np.count_nonzero(margins <= ROUNDING)), len(margins))
    bound = normaliser * (run.rounds[-1].bound if run.rounds else 1)
    record = Round(stump, error, alpha, normaliser, missed if exact else float(missed), bound, ties)
    stopped = ""
    if not error:
        stopped = f"The stump of round {t} makes no mistake, so it decides alone."
    elif stop_at_zero and not missed:
        stopped = f"After round {t} every example is right."
    elif t == rounds:
        stopped = f"Round {t} was the last one asked for."
    distribution = _reweigh(run.distribution, wrong, error)
    return Boosting(run.X, run.y, distribution, margins, (*run.rounds, record), stopped)


def _uniform(n: int, exact: bool) -> Array:
    return np.full(n, Fraction(1, n) if exact else 1 / n)


def _reweigh(weights: Array, wrong: Array, error: Real) -> Array:
    """wᵢ exp(−α yᵢh(xᵢ)) / Z, which is rational: the mistakes get half of the weight, and the rest half."""
    if not error:
        return weights
    scaled = weights * np.array([error, 1 - error]).take(wrong.view(np.int8))
    return np.asarray(scaled / scaled.sum())
