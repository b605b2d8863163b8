"""Published fits, and inputs that other tools get wrong. All under default settings."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx
from scipy import stats

from derive.errors import InputError
from numeric import FitWarning, Mixture

pytestmark = pytest.mark.filterwarnings("error")
DEATHS, DAYS = np.arange(10), np.array([162, 267, 271, 185, 111, 61, 27, 8, 3, 1])  # Hasselblad 1969
GAUSSIANS = ["gaussian", "gaussian-diagonal"]


def spread(fit):
    return fit.parameters_.get("Sigma", fit.parameters_.get("v"))


@pytest.mark.parametrize("seed", range(3))
def test_hasselblad(seed):
    fit = Mixture("poisson", 2, random_state=seed).fit(np.repeat(DEATHS, DAYS))
    assert fit.converged_ and fit.n_iter_ < 300
    assert fit.weights_[0] == approx(0.3598854, abs=1e-7)
    assert fit.parameters_["lambda"] == approx([1.2560951, 2.6634044], abs=1e-7)
    assert fit.log_likelihood_ == approx(-1989.945860, abs=1e-6)


def test_counts_as_weights_are_repeated_rows():
    rows = np.repeat(DEATHS, DAYS)
    weighted, repeated = (
        Mixture("poisson", 2).fit(DEATHS, sample_weight=DAYS),
        Mixture("poisson", 2).fit(rows),
    )
    assert_allclose(weighted.parameters_["lambda"], repeated.parameters_["lambda"], rtol=1e-7)
    assert weighted.result_.bic == approx(3 * np.log(1096) + 2 * 1989.945860)
    for criterion in ("bic", "aic", "score"):
        assert getattr(weighted, criterion)(DEATHS, sample_weight=DAYS) == approx(
            getattr(repeated, criterion)(rows)
        )


@pytest.mark.parametrize("name", GAUSSIANS)
def test_a_large_offset_costs_no_digits(name):
    assert spread(Mixture(name, 1).fit(1e9 + np.array([1, 2, 3]))).item() == approx(2 / 3, rel=1e-12)


@pytest.mark.parametrize(("name", "slope"), [("lines", "b"), ("regressions", "beta")])
def test_an_offset_in_a_covariate_costs_none(name, slope):
    x, y = np.arange(8.0), np.array([0, 3, 3, 7, 8, 9, 13, 14])
    X = 1e9 + x if name == "lines" else np.column_stack([np.ones(8), 1e9 + x])
    assert Mixture(name, 1).fit(X, y).parameters_[slope].flat[-1] == approx(np.polyfit(x, y, 1)[0], rel=1e-12)


@pytest.mark.parametrize("offset", [0, 1e9])
def test_a_shape_whose_best_value_is_infinite(named, offset):
    student, rng = named("student"), np.random.default_rng(0)
    free = replace(student, parameters=student.parameters + student.constants, constants=())
    clusters = rng.uniform(size=(2, 50)) + np.array([[0], [30]])
    gaussian = sum(stats.norm(x.mean(), x.std()).logpdf(x).sum() for x in clusters) - 100 * np.log(2)
    assert Mixture(free, 2, n_init=1).fit(clusters.ravel() + offset).log_likelihood_ == approx(
        gaussian, abs=1e-4
    )


def test_huge_counts_converge_despite_rounding():
    counts = np.random.default_rng(0).poisson(np.repeat([1e9, 1.0001e9], 250))
    fit = Mixture("poisson", 2).fit(counts)
    assert fit.converged_ and fit.parameters_["lambda"] == approx([1e9, 1.0001e9], rel=1e-5)


def test_an_offset_inside_a_function_costs_none_either():
    logs = 300 + 1e-5 * np.array([1, 2, 3])
    fit = Mixture("log-normal", 1).fit(np.exp(logs))
    assert fit.log_likelihood_ == approx(stats.norm(logs.mean(), logs.std()).logpdf(logs).sum() - logs.sum())


@pytest.mark.parametrize("unit", [1e-5, 1e-100, 1e100])
@pytest.mark.parametrize("name", GAUSSIANS)
def test_units_never_matter(name, unit):
    fit = Mixture(name, 2).fit(unit * np.array([1, 2, 3, 11, 12, 13]))
    assert_allclose(fit.parameters_["mu"].ravel(), [2 * unit, 12 * unit], rtol=1e-12)
    assert_allclose(spread(fit), 2 / 3 * unit**2, rtol=1e-9)


@pytest.mark.parametrize("unit", [1e-12, 1e12])
@pytest.mark.parametrize("name", ["gamma", "weibull", "gumbel", "laplace", "uniform"])
def test_units_do_not_matter_to_numeric_steps(named, name, unit):
    x = np.random.default_rng(0).gamma(9, np.repeat([1, 6], 30))
    plain, scaled = (Mixture(named(name), 2, n_init=1).fit(x * factor) for factor in (1, unit))
    assert scaled.log_likelihood_ + 60 * np.log(unit) == approx(plain.log_likelihood_, abs=1e-6)


def test_each_column_has_its_own_units():
    X = np.random.default_rng(0).normal(size=(80, 2)) + np.repeat([[0, 0], [1, 7]], 40, axis=0)
    plain, scaled = (Mixture("gaussian", 2).fit(X * units) for units in (1, [1e9, 1e-9]))
    assert_allclose(scaled.parameters_["mu"] / [1e9, 1e-9], plain.parameters_["mu"], rtol=1e-7)


@pytest.mark.parametrize("name", GAUSSIANS)
def test_clusters_far_apart_keep_full_precision(name):
    clusters = np.random.default_rng(0).normal(size=(3, 50, 2)) + np.array([0, 30, 1e8])[:, None, None]
    fit = Mixture(name, 3).fit(np.vstack(clusters))
    exact = np.array([np.cov(cluster.T, bias=True) for cluster in clusters])
    assert_allclose(spread(fit), exact if name == "gaussian" else exact.diagonal(0, 1, 2), rtol=1e-12)


def test_a_regression_with_hardly_any_noise_keeps_its_noise():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(50, 2))
    y = X @ [3, -2] + 1e-8 * rng.normal(size=50)
    residual = np.linalg.lstsq(X, y)[1].item()
    assert Mixture("regressions", 1).fit(X, y).parameters_["sigma"] == approx(
        np.sqrt(residual / 50), rel=1e-6
    )


@pytest.mark.parametrize(
    ("name", "rows", "start"),
    [
        ("gaussian", [1, 2, 3, 4, 20], {"mu": [2.5, 20], "Sigma": [1, 1]}),
        ("gaussian-diagonal", [5, 6, 7, 8, 0.1, 0.1, 0.1], {"mu": [6, 0.2], "v": [1, 1]}),
        ("gaussian", [[0, 0], [1, 0], [0, 1], [1, 2], [20.1, 20.3], [21.7, 22.9]],
         {"mu": [[0, 0], [20, 20]], "Sigma": [np.eye(2)] * 2}),
        ("exponential", [0, 0, 3, 4, 5], {"tau": [4, 0.1]}),
        ("gamma", [1, 2, 3, 4, 20], {"a": [4, 400], "b": [2, 20]}),
        ("laplace", [1, 2, 3, 4, 20.3], {"mu": [2, 20], "b": [1, 1]}),
        ("gumbel", [1, 2, 3, 4, 20.3], {"m": [2, 20], "s": [1, 1]}),
        ("gaussian", [1, 2, 3, 4], {"mu": [2, 1e6], "Sigma": [1, 1]}),
    ],
)  # fmt: skip
def test_a_collapse_is_named_and_never_converged(named, name, rows, start):
    with pytest.warns(FitWarning, match="Component 2 collapsed.*fewer components"):
        fit = Mixture(named(name), start=start | {"pi": [0.7, 0.3]}).fit(rows)
    assert not fit.converged_
    assert fit.score_samples(rows).sum() == approx(fit.log_likelihood_)


def test_other_starts_are_tried_when_one_collapses():
    x = np.concatenate([np.random.default_rng(0).normal(np.repeat([0, 6], 40)), [16]])
    assert Mixture("gaussian", 2).fit(x).converged_


def test_data_on_which_every_start_collapses():
    with pytest.warns(FitWarning, match="collapsed"):
        fit = Mixture("gaussian", 2).fit([[0.1, n] for n in range(20)])
    assert not fit.converged_ and np.isfinite(fit.log_likelihood_)


@pytest.mark.parametrize(
    ("name", "rows", "k"), [("bernoulli", [[0, 1, 1], [1, 0, 1]] * 5, 4), ("poisson", [2, 3, 3, 4], 2)]
)
def test_components_that_coincide_are_named(name, rows, k):
    with pytest.warns(FitWarning, match="coincide"):
        Mixture(name, k).fit(rows)


@pytest.mark.parametrize(
    ("name", "rows", "message"),
    [
        ("bernoulli", [[1, 1], [1, 1], [1, 2]], r"row 3, column 2: 2 is outside .*\{0, 1\}"),
        ("poisson", [1, 2.5], "row 2, column 1: 2.5 is outside"),
        ("exponential", [-1, 2], "row 1, column 1: -1 is outside"),
        ("gamma", [3, 0], "row 2, column 1: 0 is outside"),
        ("gaussian", [[1, np.nan]], "row 1, column 2: nan is outside"),
        ("binomials", [[1, 2], [3, 2]], "row 2, column 1: 3 is outside"),
    ],
)
def test_values_outside_the_declared_set_are_refused(named, name, rows, message):
    with pytest.raises(InputError, match=message):
        Mixture(named(name), 1).fit(rows)


def test_a_rate_of_zero_is_valid():
    fit = Mixture("poisson", start={"pi": [0.5, 0.5], "lambda": [0, 3]}).fit([0, 0, 0, 0, 3, 4])
    assert fit.converged_ and fit.parameters_["lambda"][0] == 0
    assert Mixture("poisson", 2).fit([0, 0, 0, 0, 3, 4]).log_likelihood_ == approx(fit.log_likelihood_)
    assert fit.predict_proba([3]).tolist() == [[0, 1]]


@pytest.mark.parametrize("width", [2, 50])
def test_means_of_zero_and_one_are_valid(width):
    rows = np.repeat([[0, 1], [0, 1], [0, 1], [1, 0]], width // 2, axis=1)
    fit = Mixture("bernoulli", start={"pi": [0.5, 0.5], "mu": rows[2:]}).fit(rows)
    assert fit.log_likelihood_ == approx(3 * np.log(0.75) + np.log(0.25))
    assert_allclose(fit.parameters_["mu"], rows[2:], atol=1e-15)


def test_an_extreme_row_gets_exact_responsibilities():
    fit = Mixture("poisson", start={"pi": [0.5, 0.5], "lambda": [1, 6]}, iterations=0).fit([1, 400])
    assert_allclose(fit.predict_proba([400]), [[0, 1]], atol=1e-300)
    assert fit.score_samples([400]) == approx(np.log(0.5) + stats.poisson(6).logpmf(400))
