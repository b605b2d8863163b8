"""The solver alone, on densities that are not bundled. Expected formulas were worked out on paper."""

import pytest

from derive.em import definitions
from derive.em.model import load_model
from derive.em.updates import find_updates
from derive.errors import InputError
from derive.notation.building import equation
from derive.notation.parser import parse_expression
from derive.notation.syntax import ArgMax
from derive.proof.prover import prove

R, P, V = r" \in \mathbb{R}", r" \in (0, \infty)", r" \in \mathbb{R}^D"
COUNT, BIT = r" \in \{0, 1, \dots\}", r" \in \{0, 1\}"
S = r"\left(\sum_i r_{ik} x_i\right)"
MEAN = rf"\frac{{{S}}}{{N_k}}"

CASES = {
    "natural rate": (
        "x_i" + P,
        r"\eta_k \in (-\infty, 0)",
        r"-\eta_k e^{\eta_k x_i}",
        {},
        [rf"-\frac{{N_k}}{{{S}}}"],
    ),
    "log rate": ("x_i" + COUNT, "a_k" + R, r"\frac{\exp(a_k x_i - e^{a_k})}{x_i!}", {}, [rf"\log {MEAN}"]),
    "logit": (
        "x_i" + BIT,
        "a_k" + R,
        r"(\frac{1}{1 + e^{-a_k}})^{x_i} (1 - \frac{1}{1 + e^{-a_k}})^{1 - x_i}",
        {},
        [rf"\log \frac{{{S}}}{{N_k - {S}}}"],
    ),
    "constant for each component, shared scale": (
        "x_i" + P,
        "s" + P,
        r"\frac{x_i^{a_k - 1} e^{-x_i/s}}{s^{a_k} \Gamma(a_k)}",
        {"constants": ["a_k" + P]},
        [r"\frac{\sum_i x_i}{\sum_k N_k a_k}"],
    ),
    "identity covariance": (
        "x_i" + V,
        "m_k" + V + "; v" + P,
        r"\mathcal{N}(x_i; m_k, v I)",
        {},
        [MEAN, r"\frac{\sum_k \sum_i r_{ik} \|x_i - m_k\|^2}{N D}"],
    ),
    "ridge": (
        f"x_i{V}; y_i{R}",
        "w_k" + V,
        r"\mathcal{N}(y_i; w_k^\top x_i, 1)",
        {"prior": r"\prod_k e^{-\|w_k\|^2}"},
        [r"(\sum_i r_{ik} x_i x_i^\top + 2 I)^{-1} \sum_i r_{ik} y_i x_i"],
    ),
    "regression by entries": (
        f"x_{{ij}}{R}; y_i{R}",
        "w_{kj}" + R,
        r"\mathcal{N}(y_i; \sum_j w_{kj} x_{ij}, 1)",
        {"indices": {"j": "D"}},
        [r"(\sum_i r_{ik} x_i x_i^\top)^{-1} \sum_i r_{ik} y_i x_i"],
    ),
    "matrix of coefficients": (
        rf"x_i \in \mathbb{{R}}^q; y_i{V}",
        r"B_k \in \mathbb{R}^{D \times q}",
        r"\mathcal{N}(y_i; B_k x_i, I)",
        {},
        [r"(\sum_i r_{ik} y_i x_i^\top) (\sum_i r_{ik} x_i x_i^\top)^{-1}"],
    ),
    "data as an index": (
        r"x_i \in \{1, \dots, C\}",
        r"p_{kc} \in (0, 1)",
        "p_{k, x_i}",
        {"indices": {"c": "C"}, "constraints": [r"\sum_c p_{kc} = 1"]},
        [r"\frac{\sum_i r_{ik} [x_i = c]}{\sum_c \sum_i r_{ik} [x_i = c]}"],
    ),
    "constraint on two parameters": (
        "x_i" + BIT,
        r"p_k \in (0, 1); q_k \in (0, 1)",
        "p_k^{x_i} q_k^{1 - x_i}",
        {"constraints": ["p_k + q_k = 1"]},
        [f"1 - {MEAN}", MEAN],
    ),
    "quadratic": (
        "x_i" + R,
        "m_k" + P,
        r"\mathcal{N}(x_i; m_k, m_k^2)",
        {},
        [rf"\frac{{\sqrt{{{S}^2 + 4 N_k \sum_i r_{{ik}} x_i^2}} - {S}}}{{2 N_k}}"],
    ),
    "one density for each component": (
        "x_i" + R,
        "m" + R,
        [r"\mathcal{N}(x_i; m, 1)", r"\mathcal{N}(x_i; -m, 1)"],
        {},
        [r"\frac{\sum_i (r_{i1} - r_{i2}) x_i}{N_1 + N_2}"],
    ),
    "both edges": (
        "x_i" + R,
        f"a_k{R}; b_k{R}",
        r"\frac{[a_k < x_i < b_k]}{b_k - a_k}",
        {},
        [r"\min_{i: r_{ik} > 0} x_i", r"\max_{i: r_{ik} > 0} x_i"],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_update_is_the_one_worked_out_on_paper(model_of, case):
    data, parameters, density, keys, expected = CASES[case]
    model = model_of(data, parameters, density, **keys)
    context = definitions.model_context(model)
    for update, formula in zip(find_updates(model)[1:], expected, strict=True):
        assert prove(equation(update.value, parse_expression(formula, context))), update.formula


def test_a_numeric_shape_comes_before_the_formula_that_uses_it():
    _, shape, rate = find_updates(load_model("gamma"))
    assert (shape.parameter, shape.value, rate.parameter) == ("a", None, "b")
    assert shape.equation and "a_k" in rate.formula


def test_a_density_with_no_logarithm_is_bad_input(model_of):
    with pytest.raises(InputError, match="has no value"):
        find_updates(model_of("x_i" + P, "a_k" + P, r"0^{a_k x_i}"))


def test_a_corner_gives_a_median_and_no_stationarity_equation():
    _, location, _ = find_updates(load_model("laplace"))
    assert isinstance(location.value, ArgMax) and location.equation is None


@pytest.mark.parametrize(
    ("data", "parameters", "density"),
    [
        ("x_i" + P, "b_k" + P, r"\frac{2 (b_k - x_i)}{b_k^2} [x_i \le b_k]"),
        (f"x_i{V}; y_i{R}", "w_k" + V, r"\frac{1}{2} e^{-|y_i - w_k^\top x_i|}"),
        ("x_i" + V, "m_k" + V, r"e^{-\|x_i - m_k\|}"),
        ("x_i" + R, "a_k" + R, r"[a_k \le x_i \le a_k + 1] \cdot 2 (x_i - a_k) (a_k + 1 - x_i) \cdot 3"),
        ("x_i" + COUNT, r"n_k \in \{1, 2, \dots\}", r"\frac{n_k^{x_i} e^{-n_k}}{x_i!}"),
    ],
)
def test_no_false_stationary_point_is_offered(model_of, data, parameters, density):
    _, update = find_updates(model_of(data, parameters, density))
    assert (update.value, update.equation) == (None, None)
