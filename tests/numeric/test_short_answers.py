import math

import numpy as np
import pytest

from derive.errors import InputError
from numeric import demonstrations as shown
from numeric.clustering import kmeans, pca
from numeric.information import entropy, information_gain, mutual_information


def test_the_second_test_gains_more():
    assert entropy([43, 30]) == pytest.approx(0.977001, abs=1e-6)
    assert information_gain([[5, 15], [38, 15]]) == pytest.approx(0.130690, abs=1e-6)
    assert information_gain([[25, 5], [18, 25]]) == pytest.approx(0.132138, abs=1e-6)


def test_empty_classes_and_branches_count_for_nothing():
    assert entropy([7, 0]) == 0
    assert information_gain([[4, 0], [0, 0], [0, 4]]) == 1


@pytest.mark.parametrize("counts", [[[0, 0]], [[1, -1]], [1, 2], [[1], [1, 2]]])
def test_bad_counts_are_refused(counts):
    with pytest.raises(InputError):
        mutual_information(counts)


def test_zero_covariance_with_information():
    found = shown.dependence([-1, 0, 1], [1, 0, 1])
    assert (found.covariance, found.information) == (0, pytest.approx(math.log2(3) - 2 / 3))


def test_a_tree_learns_xor_and_no_line_does():
    assert shown.tree_on_xor() == shown.TreeFit(accuracy=1, depth=2, leaves=4, linear_accuracy=0.75)


def test_more_features_and_more_parameters():
    first, second, third = shown.errors_by_degree()
    assert first > second > third
    assert shown.parameter_counts(3, 2) == (17, 6)


@pytest.mark.parametrize("offset", [0, 1e9])
def test_kmeans_from_its_fixed_point_takes_one_iteration(offset):
    first, again = shown.kmeans_restart(shown.blobs() + offset, 3)
    assert first.iterations > again.iterations == 1
    assert first.cost == pytest.approx(kmeans(shown.blobs(), 3).cost)


def test_kmeans_needs_enough_distinct_points():
    with pytest.raises(InputError, match="2 distinct points"):
        kmeans([1, 1, 2, 2], 3)


def test_pca_loses_exactly_the_variance_that_it_leaves_out():
    X = shown.cloud(50, 4)
    lost = np.square(pca(X, 2).reconstruct(X) - X).sum(axis=1).mean()
    assert lost == pytest.approx(np.linalg.eigvalsh(np.cov(X.T, bias=True))[:2].sum())
