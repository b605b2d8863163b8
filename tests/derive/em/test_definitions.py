from math import log

import pytest

from derive.em import definitions
from derive.em.model import load_model
from derive.evaluator.values import evaluate
from derive.notation.building import symbol
from derive.notation.parser import parse_expression
from derive.notation.syntax import Opaque

POINT = {"N": 2, "K": 2, "x": [1, 2], r"\pi": [0.25, 0.75], "r": [[0.5, 0.5], [0.25, 0.75]], "p": [0.5, 0.25]}
JOINT = [[0.25 * 0.5, 0.75 * 0.25], [0.25 * 0.25, 0.75 * 0.1875]]  # π_k (1 − p_k)^(x_i − 1) p_k


def geometric(model_of, **keys):
    return model_of(r"x_i \in \{1, 2, \dots\}", r"p_k \in (0, 1)", "(1 - p_k)^{x_i - 1} p_k", **keys)


def test_posterior_likelihood_and_q_have_their_textbook_values(model_of):
    model = geometric(model_of)
    q = sum(POINT["r"][i][k] * log(JOINT[i][k]) for i in (0, 1) for k in (0, 1))
    assert evaluate(definitions.posterior(model), POINT | {"i": 1, "k": 2}) == pytest.approx(0.6)
    assert evaluate(definitions.log_likelihood(model), POINT) == pytest.approx(
        sum(log(sum(row)) for row in JOINT)
    )
    assert evaluate(definitions.objective(model), POINT) == pytest.approx(q)


@pytest.mark.parametrize(("counted", "weight"), [(True, 0.75), (False, 1)])
def test_labels_and_the_prior_enter_q(model_of, counted, weight):
    labels = {"symbol": "y_i", "count_in_weights": counted, "factor": 3}
    model = geometric(model_of, labels=labels, prior=r"\prod_k p_k")
    expected = 0.5 * log(JOINT[0][0] * JOINT[0][1]) + 3 * log(weight * 0.1875) + log(0.125)
    assert evaluate(definitions.objective(model), POINT | {"y": [0, 2]}) == pytest.approx(expected)


def test_an_indicator_factor_is_the_support():
    (condition,), rest = definitions.split_support(load_model("uniform").densities[0])
    assert condition.sign == "<=" and evaluate(rest, {"K": 1, "k": 1, "b": [4]}) == 0.25


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        (r"p(x_i \mid z_i = k)", definitions.density),
        (r"p(x_i \mid \tau_k)", definitions.density),
        (r"p(x_i, z_i = k; \theta)", definitions.joint),
        (r"p(x_i \mid \theta)", definitions.marginal),
        (r"p(z_i = k)", lambda model: symbol(model.weight)),
        (r"p(z_{ik} = 1 \mid x_i)", lambda model: symbol(model.responsibility)),
    ],
)
def test_the_context_reads_the_models_probabilities(text, meaning):
    model = load_model("exponential")
    assert parse_expression(text, definitions.model_context(model)).meaning == meaning(model)


def test_a_probability_given_only_a_covariate_is_not_taken_for_the_posterior():
    context = definitions.model_context(load_model("regressions"))
    assert isinstance(parse_expression(r"p(z_i = k \mid x_i)", context), Opaque)
