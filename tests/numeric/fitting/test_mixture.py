"""Mixture as an estimator."""

import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pytest import approx
from scipy import sparse, stats
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from derive.errors import InputError
from numeric import FitWarning, Mixture

pytestmark = pytest.mark.filterwarnings("error")
CLASSES = np.random.default_rng(0).integers(3, size=150)
X = np.random.default_rng(1).normal(size=(150, 2)) + np.array([[0, 0], [6, 0], [12, 6]])[CLASSES]


def test_it_predicts_pickles_and_shows_itself():
    fit = pickle.loads(pickle.dumps(Mixture("gaussian", 3).fit(X)))
    assert (fit.predict(X) == CLASSES).mean() > 0.98
    assert fit.score(X) * len(X) == approx(fit.log_likelihood_)
    assert fit.bic(X) == approx(GaussianMixture(3, tol=1e-10, random_state=0).fit(X).bic(X))
    assert r"\Sigma" in fit._repr_mimebundle_()["text/markdown"]
    with pytest.raises(NotFittedError):
        clone(fit).predict(X)


def test_a_grid_search_over_a_pipeline(named):
    pipeline = make_pipeline(StandardScaler(), Mixture(named("gaussian"), n_init=2))
    search = GridSearchCV(pipeline, {"mixture__n_components": [1, 3]}, cv=2).fit(X, CLASSES)
    assert search.best_params_ == {"mixture__n_components": 3}


def test_a_range_chooses_by_bic():
    fit = Mixture("gaussian-diagonal", range(1, 5), n_init=3).fit(X)
    assert fit.n_components_ == 3 and min(fit.candidates_.values()) == approx(fit.bic(X))


def test_frames_bind_by_name():
    frame = pd.DataFrame({"y": X[:, 1], "one": 1, "length": X[:, 0]})
    fit = Mixture("regressions", 1).fit(frame)
    assert_allclose(fit.parameters_["beta"][0], np.polyfit(X[:, 0], X[:, 1], 1)[::-1])
    assert fit.score(frame[["length", "y", "one"]]) == fit.score(frame)
    with pytest.raises(InputError, match=r"lacks columns.*one"):
        fit.predict(frame[["y", "length"]])


@pytest.mark.parametrize("name", ["bernoulli", "multinomial", "gaussian-diagonal"])
def test_sparse_and_mapped_data_give_the_same_fit(name, tmp_path):
    bits = (np.random.default_rng(0).random((600, 40)) < np.repeat([0.2, 0.5], 300)[:, None]).astype(np.uint8)
    np.save(tmp_path / "bits.npy", bits)
    expected = Mixture(name, 2, iterations=3).fit(bits * 1.0).log_likelihood_
    for form in (
        sparse.csr_matrix(bits),
        sparse.coo_array(bits),
        np.load(tmp_path / "bits.npy", mmap_mode="r"),
    ):
        assert Mixture(name, 2, iterations=3).fit(form).log_likelihood_ == approx(expected, rel=1e-12)


@pytest.mark.parametrize(("rows", "width"), [(20_000, 8), (2000, 48)])
def test_many_blocks_give_scikit_learns_steps(rows, width):
    data = np.random.default_rng(0).normal(size=(rows, width))
    start = {"pi": [0.3, 0.7], "mu": data[:2] / 3, "Sigma": [np.eye(width)] * 2}
    peer = GaussianMixture(
        2, reg_covar=0, max_iter=2, init_params="random", weights_init=start["pi"], means_init=start["mu"],
        precisions_init=start["Sigma"],
    )  # fmt: skip
    with pytest.warns(UserWarning, match="did not converge"):
        theirs = peer.fit(data)
    fit = Mixture("gaussian", start=start, iterations=2).fit(data)
    assert_allclose(fit.parameters_["Sigma"], theirs.covariances_, atol=1e-12)
    assert fit.log_likelihood_ == approx(theirs.score(data) * rows, rel=1e-12)


def test_no_array_of_responsibilities_is_kept():
    data, fit = np.random.default_rng(0).exponential(size=300_000), Mixture("exponential", 20, iterations=1)
    fit.fit(data)
    tracemalloc.start()
    fit.fit(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < data.nbytes * 20 / 2


def test_a_small_fit_imports_neither_numba_nor_scikit_learn():
    code = (
        "import sys, derive; from numeric.binding import bind; from numeric.fitting import fit_mixture\n"
        "model = derive.load_model('exponential'); fit_mixture(model, bind(model, [1, 2, 30]), 2)\n"
        "assert not {'numba', 'sklearn'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_labels_name_the_components():
    labels = np.where(np.arange(150) < 20, 3 - CLASSES, 0)
    fit = Mixture("gaussian-semi-supervised").fit(X, labels)
    assert (fit.predict(X) == 2 - CLASSES).mean() > 0.98
    assert_allclose(fit.weights_, fit.predict_proba(X[20:]).mean(axis=0), rtol=1e-7)
    with pytest.raises(InputError, match=r"(?s)row 1.*0 for an unlabelled row"):
        fit.fit(X, labels - 4)


def test_with_every_row_labelled_the_weights_are_unknown():
    with pytest.warns(FitWarning, match="Every row is labelled"):
        fit = Mixture("gaussian-semi-supervised").fit(X, CLASSES + 1)
    assert_allclose(fit.parameters_["mu"][2], X[CLASSES == 2].mean(axis=0))


def test_a_prior_gives_the_map_estimate():
    fit = Mixture("bernoulli-map", 1, constants={"a": 3, "b": 2, "c": 2}).fit([[1], [1], [0]])
    assert fit.parameters_["mu"].item() == approx(4 / 6)
    assert fit.log_likelihood_ == approx(np.log(4 / 6 * 4 / 6 * 2 / 6))


def test_a_held_parameter_leaves_the_others_maximal(named):
    x, y = X.T
    fit = Mixture(named("lines"), 1, start={"a": [2]}, fixed=["a"]).fit(x, y)
    assert fit.parameters_["a"] == 2 and fit.parameters_["b"] == approx(x @ (y - 2) / (x @ x))
    fit = Mixture("gamma", 1, start={"b": [2]}, fixed="b").fit(abs(x))
    assert fit.parameters_["a"] == approx(stats.gamma.fit(abs(x), floc=0, fscale=0.5)[0])
    fit = Mixture("gaussian", 3, fixed=["pi"]).fit(X)
    assert fit.weights_.tolist() == [1 / 3] * 3 and fit.result_.free_parameters == 15
    fit = Mixture("gaussian", 1, start={"Sigma": 2}, fixed=["Sigma"]).fit(X)
    assert fit.parameters_["Sigma"].tolist() == [[[2, 0], [0, 2]]]


def test_corners_and_edges_are_found_exactly(named):
    rows = np.array([0.3, 1.1, 2.7, 2.9, 50.0])
    assert Mixture("laplace", 1).fit(rows).parameters_["mu"].item() == 2.7
    assert Mixture("uniform", 1).fit(rows).parameters_["b"].item() == 50
    assert Mixture(named("shifted-exponential"), 1).fit(rows).parameters_["a"].item() == 0.3
    line = Mixture(named("median-regressions"), 1).fit(
        [[1, 10], [1, 11], [1, 12], [1, 13], [1, 14]], [1, 3, 9, 7, 9]
    )
    assert_allclose(line.parameters_["w"], [[-19, 2]], rtol=1e-9)


def test_a_bound_in_the_model_prevents_a_collapse(named):
    fit = Mixture(named("floored"), 2).fit([1, 2, 3, 4, 20])
    assert fit.converged_ and fit.parameters_["v"] == approx([1.25, 1])


def test_crossing_lines_are_found():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, 200)
    fit = Mixture("regressions", 2).fit(x, x * rng.choice([-3, 3], 200) + 0.1 * rng.normal(size=200))
    assert_allclose(fit.parameters_["beta"].ravel(), [-3, 3], atol=0.05)
    with pytest.raises(InputError, match="Pass y too"):
        fit.predict(x)


def test_a_new_row_that_no_component_allows():
    fit = Mixture("bernoulli", start={"mu": [[0, 0, 0], [1, 1, 0]]}).fit([[0, 0, 0], [1, 1, 0]])
    assert fit.score_samples([[1, 1, 1]]) == -np.inf
    with pytest.warns(FitWarning, match="density 0"):
        assert fit.predict([[1, 1, 1]]) == 1


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("poisson", {}, "number of components is not known"),
        ("poisson", {"n_components": 2.5}, "whole number"),
        ("poisson", {"start": {"lamda": [1, 2]}, "n_components": 2}, "Did you mean `lambda`"),
        ("poisson", {"start": {"lambda": [1, 2]}, "n_components": 3}, r"shape \(2,\)"),
        ("poisson", {"start": {"lambda": [1, -2]}}, r"lambda\[1\] = -2 is outside"),
        ("poisson", {"start": {"pi": [0.5, 0.6]}}, "sum to 1"),
        ("poisson", {"start": {"lambda": [0, 0]}}, "row 2: its density is 0"),
        ("poisson", {"fixed": ["lambda"], "n_components": 2}, "fixed but has no value"),
        ("zero-inflated-poisson", {"n_components": 3}, "exactly 2"),
        ("bernoulli-map", {"n_components": 1, "constants": {"a": 2}}, "needs a value for b, c"),
        ("bernoulli-map", {"n_components": 1, "constants": {"a": 1, "b": 2, "c": 2}}, "a = 1 is outside"),
    ],
)
def test_bad_settings(name, settings, message):
    with pytest.raises(InputError, match=message):
        Mixture(name, **settings).fit([0, 1, 1])
