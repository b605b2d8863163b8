from dataclasses import replace
from fractions import Fraction as F
from functools import cache

import numpy as np
import pytest

from derive.em.derivation import Derivation
from derive.em.model import bundled_models, load_model
from derive.em.updates import find_updates
from derive.notation.parser import parse_expression
from numeric.crosscheck import cross_check
from numeric.enumeration import check_moments, enumerate_moments
from numeric.formulas import Formulas


@cache
def derived(source):
    model = load_model(source)
    return Derivation(model, "", find_updates(model), ())


def failures(derivation):
    return [check.name for check in cross_check(derivation) if not check.passed]


def with_update(name, parameter, formula):
    derivation = derived(name)
    value = parse_expression(formula, derivation.model.context)
    updates = [replace(u, value=value) if u.parameter == parameter else u for u in derivation.updates]
    return replace(derivation, updates=tuple(updates))


@pytest.mark.parametrize("name", bundled_models())
def test_every_bundled_model_passes(name):
    checks = cross_check(derived(name))
    assert [check for check in checks if not check.passed] == []
    assert "textbook" in checks[0].name or len(load_model(name).densities) > 1


def test_a_reference_is_matched_by_its_density_and_not_by_names(tmp_path):
    path = tmp_path / "poisson.toml"
    path.write_text(
        "data = ['t_i \\in (0, \\infty)']\n"
        "parameters = ['c_k \\in (0, \\infty)']\ndensity = 'c_k e^{-c_k t_i}'"
    )
    checks = cross_check(derived(path))
    assert [check.name for check in checks[:2]] == [
        f"{step}-step against a textbook exponential mixture" for step in "EM"
    ]
    assert all(check.passed for check in checks)


@pytest.mark.parametrize(
    ("name", "parameter", "formula"),
    [
        ("exponential", "tau", r"\frac{\sum_i r_{ik} x_i}{N}"),
        ("exponential", "tau", r"1.002 \frac{\sum_i r_{ik} x_i}{\sum_i r_{ik}}"),
        ("exponential", "pi", r"\frac{\sum_i r_{ik}}{N - 1}"),
        ("bernoulli", "mu", r"\frac{\sum_i x_{ij}}{N}"),
        ("uniform", "b", r"2 \max_i x_i"),
    ],
)
def test_a_wrong_update_fails_the_reference_and_the_optimiser(name, parameter, formula):
    found = failures(with_update(name, parameter, formula))
    assert any(name.startswith("M-step against a textbook") for name in found)
    assert "M-step against an optimiser of $Q$" in found


def test_a_falling_likelihood_fails():
    wrong = with_update("exponential", "tau", r"\frac{\sum_i r_{ik} x_i}{N^2}")
    assert "The log-likelihood never falls" in failures(wrong)


@pytest.mark.parametrize("name", ["exponential", "zero-inflated-poisson"])
def test_a_wrong_e_step_fails(monkeypatch, name):
    right = Formulas.log_joint
    monkeypatch.setattr(Formulas, "log_joint", lambda self, data, p: right(self, data, p) - np.log(p["pi"]))
    assert failures(derived(name))[0].startswith("E-step")


def test_enumeration_is_exact():
    values = {"pi": [F(1, 2), F(1, 2)], "mu": [[F(1, 4), F(1, 4)], [F(3, 4), F(3, 4)]]}
    mean, covariance, outcomes = enumerate_moments(load_model("bernoulli"), values)
    assert (outcomes, list(mean)) == (4, [F(1, 2), F(1, 2)])
    assert covariance.tolist() == [[F(1, 4), F(1, 16)], [F(1, 16), F(1, 4)]]


def test_moments_are_confirmed_and_a_lost_term_is_not():
    model = load_model("binomial")
    mean = r"\left(\sum_k \pi_k n p_k\right)"
    within = r"\sum_k \pi_k n p_k (1 - p_k)"
    between = rf"\left(\sum_k \pi_k n^2 p_k^2\right) - {mean}^2"
    first, right, wrong = (
        parse_expression(text, model.context) for text in (mean, f"{between} + {within}", within)
    )
    assert check_moments(model, first, right).difference == 0
    assert not check_moments(model, first, wrong).passed
    assert check_moments(load_model("poisson"), first, right) is None
