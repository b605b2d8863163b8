import math
from fractions import Fraction as F
from itertools import product

import numpy as np
import pytest

from derive.errors import InputError
from numeric.boosting import Stump, adaboost, rounds_needed
from numeric.checks import check_reported
from numeric.exhaustion import best_vote, distinct_stumps, every_tie_break

LINE = range(10), [1, 1, 1, -1, -1, -1, 1, 1, 1, -1]
CORNERS = [[1, 1], [1, -1], [-1, 1], [-1, -1], [0, 0]], [-1, -1, -1, -1, 1]
XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [-1, 1, 1, -1]


def noisy(seed, n, levels):
    rng = np.random.default_rng(seed)
    X = rng.integers(levels, size=(n, 3)).astype(float)
    return X, np.where(X[:, 0] + rng.normal(size=n) * levels > X[:, 1], 1, -1)


def test_li_hangs_example():
    assert list(adaboost(*LINE, rounds=3, exact=True).errors) == [F(3, 10), F(3, 14), F(2, 11)]
    run = adaboost(*LINE, rounds=3)
    assert run.alphas == pytest.approx([0.423649, 0.649641, 0.752039], abs=1e-6)
    assert list(run.predict(LINE[0])) == LINE[1]


def test_only_the_centre_gains_weight_in_round_one():
    run = adaboost(*CORNERS, rounds=1, exact=True)
    assert run.stumps == (Stump(None, -math.inf, -1),)
    assert run.weights.tolist() == [[F(1, 5)] * 5, [F(1, 8)] * 4 + [F(1, 2)]]


def test_three_rounds_under_every_tie_break_and_no_vote_of_two():
    runs = every_tie_break(*CORNERS)
    assert len({run.stumps for run in runs}) == 4
    assert {(tuple(run.errors), run.rounds_to_zero) for run in runs} == {((F(1, 5), F(1, 4), F(1, 6)), 3)}
    assert [best_vote(*CORNERS, size).mistakes for size in (1, 2, 3)] == [1, 1, 0]


@pytest.mark.parametrize("seed", range(3))
def test_no_weights_beat_the_best_vote(seed):
    X, y = noisy(seed, 9, 2)
    right = np.array([stump(X) * y for stump in distinct_stumps(X)])
    alphas = np.array(list(product(range(4), repeat=3)))
    votes = (alphas @ right[list(three)] for three in product(range(len(right)), repeat=3))
    assert best_vote(X, y, 3).mistakes == min((vote <= 0).sum(axis=1).min() for vote in votes)


def test_the_published_alpha_and_inequality_are_caught():
    alpha = adaboost(*CORNERS, rounds=3).alphas[2]
    assert not check_reported("α₃", "0.822", alpha).passed
    assert check_reported("α₃", "0.805", alpha).passed
    assert rounds_needed(100, 0.3) == pytest.approx((25.58, 20.64), abs=0.005)


@pytest.mark.parametrize(("n", "levels"), [(7, 3), (32, 50), (33, 2), (200, 5), (300, 10**6)])
def test_each_stump_has_the_least_error(n, levels):
    X, y = noisy(n, n, levels)
    run = adaboost(X, y, rounds=12)
    above = np.hstack([X[:, [j]] > np.append(X[:, j], -1) for j in range(3)])
    for round, weights in zip(run.rounds, run.weights, strict=False):
        errors = weights @ (above != (y > 0)[:, None])
        assert round.error == pytest.approx(min(errors.min(), 1 - errors.max()), abs=1e-12)
    assert run.rounds[-1].training_error == pytest.approx(np.mean(run.decision_function(X) * y <= 0))


@pytest.mark.parametrize("seed", range(8))
def test_floats_break_ties_as_rationals_do_in_any_order_of_the_rows(seed):
    X, y = noisy(seed, 14, 4)
    exact = adaboost(X, y, rounds=6, exact=True)
    assert exact.stumps == adaboost(X, y, rounds=6).stumps == adaboost(X[::-1], y[::-1], rounds=6).stumps


def test_a_tie_goes_to_the_first_feature_and_the_lowest_threshold():
    first = adaboost(np.column_stack([LINE[0]] * 2), LINE[1], rounds=1).rounds[0]
    assert (first.stump, first.ties) == (Stump(0, 2.5, -1), 4)


def test_it_says_why_it_stopped():
    perfect = adaboost([1, np.nextafter(1, 2)], [-1, 1])
    assert "no mistake" in perfect.stopped
    assert (list(perfect.alphas), list(perfect.predict([0, 2]))) == ([math.inf], [-1, 1])
    useless = adaboost(*XOR)
    assert not useless.rounds
    assert "no stump has an error below 1/2" in useless.stopped
    assert len(every_tie_break(*XOR)) == 1
    assert adaboost(*LINE, stop_at_zero=True).stopped == "After round 3 every example is right."


@pytest.mark.parametrize(
    ("X", "y", "options", "message"),
    [
        ([1, 2], [0, 1], {}, r"y\[0\] is 0"),
        ([1, np.nan], [1, -1], {}, r"X\[1\] is nan"),
        ([1, 2], [1], {}, "one label for each row"),
        ([], [], {}, "one row for each point"),
        (["a"], [1], {}, "real numbers"),
        ([1, 2], [1, -1], {"rounds": 0}, "rounds is 0"),
        (*noisy(0, 40, 9), {"rounds": 500, "exact": True}, "digits"),
    ],
)
def test_bad_input_is_refused(X, y, options, message):
    with pytest.raises(InputError, match=message):
        adaboost(X, y, **options)
