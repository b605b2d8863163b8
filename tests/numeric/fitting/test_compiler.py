"""Trees as arrays, against the same formulas written by hand."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import comb, digamma, gammaln

from derive.errors import InputError
from derive.notation.context import Context
from derive.notation.parser import parse_expression
from numeric.compiler import evaluate
from numeric.compiler.contraction import with_strong_zero
from numeric.fitting.softmax import softmax_total
from numeric.formulas import softmax

CONTEXT = (
    Context().with_index("i", "N").with_index("k", "K").with_index("j", "D")
    .declare(
        r"x_i \in \mathbb{R}^{D}", r"\mu_k \in \mathbb{R}^{D}", r"S_k \in \mathbb{S}_{++}^{D}",
        r"r_{ik} \in [0, 1]", r"A \in \mathbb{R}^{D \times D}", r"y_i \in \{1, \dots, K\}",
        r"a_k \in (0, \infty)", r"t \in \mathbb{R}",
    )
    .define(r"N_k = \sum_i r_{ik}")
)  # fmt: skip
rng = np.random.default_rng(0)
x, mu, A, r = rng.normal(size=(7, 3)), rng.normal(size=(2, 3)), rng.normal(size=(3, 3)), rng.random((7, 2))
S = np.stack([A @ A.T + np.eye(3), A.T @ A + 2 * np.eye(3)])
y, a, t = np.array([1, 2, 2, 1, 2, 2, 1]), np.array([0.7, 400.0]), -1.5
VALUES = {"x": x, "mu": mu, "S": S, "r": r, "A": A, "y": y, "a": a, "t": t}
d = x[:, None] - mu

FORMULAS = {
    r"\frac{1}{N_k} \sum_i r_{ik} x_i": r.T @ x / r.sum(0)[:, None],
    r"\sum_i r_{ik} (x_i - \mu_k)(x_i - \mu_k)^\top": np.einsum("ik,ika,ikb->kab", r, d, d),
    r"(x_i - \mu_k)^\top S_k^{-1} (x_i - \mu_k)": np.einsum("ika,kab,ikb->ik", d, np.linalg.inv(S), d),
    r"A^{-2} + A^3 - A^\top + I": np.linalg.matrix_power(A, -2) + A @ A @ A - A.T + np.eye(3),
    r"\operatorname{tr}(A S_k) \det A": np.trace(A @ S, axis1=1, axis2=2) * np.linalg.det(A),
    r"A_{jj} + N": A.diagonal() + 7,
    r"\|x_i - \mu_{y_i}\|": np.linalg.norm(x - mu[y - 1], axis=1),
    r"\sum_{i : y_i = k} x_{i1}": [x[y == 1, 0].sum(), x[y == 2, 0].sum()],
    r"\max_{i : y_i = k} x_{i2}": [x[y == 1, 1].max(), x[y == 2, 1].max()],
    r"\sum_{l=1}^{j} \mu_{kl}": mu.cumsum(axis=1).T,
    r"\prod_j \mu_{kj}": mu.prod(axis=1),
    r"\operatorname{diag}(\mu_k) x_1": mu * x[0],
    r"\begin{cases} \sqrt{t} & t > 0 \\ t^2 & \text{otherwise} \end{cases}": 2.25,
    r"\binom{5}{2} + 4!": comb(5, 2) + 24,
    r"\log \frac{a_k^{1000} e^{-900 a_k}}{\Gamma(a_k)}": 1000 * np.log(a) - 900 * a - gammaln(a),
    r"\log(t (t - 1) a_k)": np.log(3.75 * a),
    r"\log t^2": np.log(2.25),
    r"\log(1 + e^{-1000 t})": 1500,
    r"[t > 0] \log [t > 0]": 0,
    r"\frac{\partial}{\partial a_k} \sum_l \log \Gamma(a_l)": digamma(a),
    r"\frac{\partial}{\partial S_k} \log \det S_k": np.linalg.inv(S),
    r"\frac{\partial}{\partial A} \operatorname{tr}(A^{-1} S_1)": -(
        np.linalg.inv(A) @ S[0] @ np.linalg.inv(A)
    ).T,
    r"\begin{bmatrix} t & \mu_1^\top \\ \mu_2 & A \end{bmatrix}": np.block([[t, mu[0]], [mu[1][:, None], A]]),
}


@pytest.mark.parametrize("latex", FORMULAS)
def test_formula(latex):
    assert_allclose(
        evaluate(parse_expression(latex, CONTEXT), VALUES, {"N": 7, "K": 2}),
        FORMULAS[latex],
        rtol=1e-10,
        atol=1e-12,
    )


def test_an_endless_sum_is_refused():
    with pytest.raises(InputError, match="limits"):
        evaluate(parse_expression(r"\sum_{n=0}^{\infty} t^n", CONTEXT), VALUES)


def test_zero_times_anything_is_zero_inside_a_matrix_product():
    values = np.array([0, 0, 0, 1.5, -2, np.inf, -np.inf, np.nan])
    left, right = rng.choice(values, (40, 3)), rng.choice(values, (3, 40))
    with np.errstate(all="ignore"):
        terms = np.where((left[:, :, None] == 0) | (right == 0), 0, left[:, :, None] * right)
        assert_allclose(with_strong_zero(np.matmul)(left, right), terms.sum(axis=1))


@pytest.mark.parametrize("counts", [np.empty(0), rng.random(777)])
def test_the_compiled_softmax_agrees_with_numpy(counts):
    logits = rng.normal(size=(5, 777)) * 10.0 ** rng.integers(-3, 4, 777)
    logits[2, ::3] = -np.inf
    expected = logits.copy()
    logs = softmax(expected)
    assert softmax_total(logits, counts) == pytest.approx(
        counts @ logs if counts.size else logs.sum(), rel=1e-13
    )
    assert_allclose(logits, expected, rtol=1e-14, atol=1e-307)
