from fractions import Fraction as F

import numpy as np
import pytest
from scipy import sparse

from derive.errors import InputError
from numeric.checks import check_reported
from numeric.propagation import adjacency, convergence, propagate_labels, transition_matrix

EDGES = [(1, 2), (1, 3), (1, 4), (2, 4), (2, 8), (3, 8), (5, 6), (5, 7), (7, 10), (8, 9), (9, 10)]
GRAPH, LABELS = adjacency(10, EDGES), [1, 0, 0, 0, 0, 0, 2, 0, 0, 0]
LIMIT = [1, 0.8295651755, 0.7938311247, 0.8815314973, 0.0916131560]
LIMIT += [0.1220645511, 0, 0.6412941158, 0.3823856749, 0.2024241223]
forms = pytest.mark.parametrize("form", [np.array, sparse.csr_array, sparse.coo_matrix])


def path(n):
    return sparse.diags_array([np.ones(n - 1)] * 2, offsets=[1, -1]), [1, *[0] * (n - 2), 2]


def by_the_formula(W, labels, delta):
    T = (W + delta) / (W + delta).sum(axis=0)
    T /= T.sum(axis=1, keepdims=True)
    Y, u = np.eye(labels.max() + 1)[labels, 1:], labels == 0
    Y[u] = np.linalg.solve(np.eye(u.sum()) - T[u][:, u], T[u] @ Y)
    return Y


@forms
def test_the_ten_node_graph(form):
    direct = propagate_labels(form(GRAPH), LABELS, delta=0.01)
    iterated = propagate_labels(form(GRAPH), LABELS, delta=0.01, method="iterative")
    assert direct.probabilities[:, 0] == pytest.approx(LIMIT, abs=1e-10)
    assert iterated.probabilities[:, 0] == pytest.approx(LIMIT, abs=1e-7)
    assert list(np.flatnonzero(direct.classes == 1) + 1) == [1, 2, 3, 4, 8]
    assert iterated.iterations == 71
    assert not check_reported("t", "65", iterated.iterations).passed


def test_rationals():
    assert set(transition_matrix(GRAPH, 0.01, exact=True)[:, 0]) == {F(101, 310), F(1, 310)}
    result = propagate_labels(*path(5), exact=True)
    assert list(result.probabilities[1]) == [F(5, 6), F(1, 6)]
    assert list(result.classes) == [1, 1, 0, 2, 2]


@forms
@pytest.mark.parametrize(("n", "delta"), [(30, 0.1), (700, 0), (700, 1e-4)])
def test_directed_graphs_agree_with_the_formula(form, n, delta):
    rng = np.random.default_rng(n)
    W = rng.random((n, n)) * (rng.random((n, n)) < 8 / n) + np.roll(np.eye(n), 1, axis=0)
    labels = np.where(np.arange(n) % 10 == 0, np.arange(n) % 3 + 1, 0)
    found = propagate_labels(form(W), labels, delta).probabilities
    assert abs(found - by_the_formula(W, labels, delta)).max() < 1e-9


@pytest.mark.parametrize("delta", [0, 1e-9])
def test_a_long_path_is_factorised(delta):
    W, labels = path(900)
    found = propagate_labels(W, labels, delta).probabilities
    assert abs(found - by_the_formula(W.toarray(), np.array(labels), delta)).max() < 1e-8


def test_delta_leaves_a_large_graph_sparse():
    W, labels = path(60_000)  # dense, it would take 29 GB
    result = propagate_labels(W, np.arange(60_000) % 3, delta=1e-6)
    assert result.probabilities[len(labels) // 2] == pytest.approx([0.5, 0.5], abs=1e-6)


@forms
@pytest.mark.parametrize("n", [5, 700])
def test_the_weakest_links_still_decide(form, n):
    W = np.eye(n) + np.pad(path(n - 2)[0].toarray(), (2, 0))
    W[0, 2] = W[2, 0] = 3e-40
    W[1, 2] = W[2, 1] = 1e-40
    result = propagate_labels(form(W), [1, 2, *[0] * (n - 2)])
    assert result.probabilities[-1] == pytest.approx([0.75, 0.25], abs=1e-12)


@forms
@pytest.mark.parametrize("method", ["direct", "iterative"])
def test_a_node_that_no_label_reaches_is_reported(form, method):
    with pytest.warns(RuntimeWarning, match="row 3, 4, 5"):
        result = propagate_labels(form(adjacency(6, [(1, 2), (4, 5)])), [1, 0, 2, 0, 0, 0], method=method)
    assert result.unreachable == (3, 4, 5)
    assert list(result.classes) == [1, 1, 2, 0, 0, 0]
    assert np.isnan(result.probabilities[3:]).all()


def test_an_unfinished_iteration_says_so():
    with pytest.warns(RuntimeWarning, match="not converged"):
        assert not propagate_labels(GRAPH, LABELS, method="iterative", max_iterations=5).converged


def test_the_distance_stays_under_its_bound():
    record = convergence(GRAPH, LABELS, 0.01)
    assert record.gamma < 1
    assert record.distances[71] < 1e-7
    assert (np.array(record.distances) <= record.bounds).all()


@forms
@pytest.mark.parametrize(
    ("W", "labels", "delta", "message"),
    [
        ([[0, -1], [1, 0]], [1, 0], 0, r"W\[0, 1\] is -1"),
        ([[0, np.nan], [1, 0]], [1, 0], 0, "nan"),
        ([[0, 1]], [1], 0, "square"),
        (GRAPH, [0] * 10, 0, "No node is labelled"),
        (GRAPH, [1, 2], 0, "one label a node"),
        (GRAPH, [1] + [-1] * 9, 0, "Use 0 for an unlabelled node"),
        (GRAPH, LABELS, -0.1, "delta is -0.1"),
    ],
)
def test_bad_input_is_refused(form, W, labels, delta, message):
    with pytest.raises(InputError, match=message):
        propagate_labels(form(np.array(W)), labels, delta)
