from fractions import Fraction

import pytest

from derive.em.model import load_model
from derive.em.moments import mixture_moments, moments_section
from derive.evaluator.values import evaluate
from derive.notation import syntax as s
from derive.notation.context import Context
from derive.notation.parser import parse_expression
from derive.proof.kernel.expectations import Law, by_score, by_summing, mixed
from derive.proof.prover import prove

HALVES = {"K": 2, r"\pi": [Fraction(1, 2)] * 2}


@pytest.mark.parametrize(
    ("name", "values", "mean", "covariance"),
    [
        ("bernoulli", {"D": 2, r"\mu": [[0, 0], [1, 1]]}, [0.5, 0.5], [[0.25, 0.25], [0.25, 0.25]]),
        ("poisson", {r"\lambda": [1, 3]}, 2, 3),
        ("gamma", {"a": [2, 2], "b": [1, 2]}, 1.5, 1.5),
        ("gaussian-spherical", {"D": 2, r"\mu": [[1, 0], [-1, 0]], "v": [1, 3]}, [0, 0], [[3, 0], [0, 2]]),
    ],
)
def test_the_moments_are_proved_and_right(name, values, mean, covariance):
    model = load_model(name)
    section = moments_section(model)
    assert {each.verdict for each in (*section.steps, *section.goals)} == {"proved"}
    assert [evaluate(moment, HALVES | values) for moment in mixture_moments(model)] == [mean, covariance]


def test_a_support_that_moves_has_no_moments_by_the_score():
    assert moments_section(load_model("uniform")) is None


def law_of(variable, density, *others):
    context = Context().with_index("k", "K").declare(variable, *others)
    return Law(context.declarations[0], parse_expression(density, context)), context


def test_the_kernel_refuses_wrong_moments_and_a_density_that_is_not_one():
    law, context = law_of(r"x \in \{0, 1\}", "p^x (1 - p)^{1 - x}", r"p \in (0, 1)", r"w_k \in (0, 1)")
    p, variance, weight = (parse_expression(text, context) for text in ("p", "p (1 - p)", "w_k"))
    moments = by_summing(law, p, variance, prove)
    assert moments
    assert not by_summing(law, p, p, prove)
    assert not by_summing(law._replace(density=parse_expression("p^x", context)), p, variance, prove)
    assert not mixed(moments, weight, context.index("k"), prove)  # the weights need not sum to 1


def test_the_score_says_nothing_where_the_support_moves():
    law, context = law_of(r"x \in \mathbb{R}", r"[x > m] e^{-(x - m)^2 / 2}", r"m \in \mathbb{R}")
    m = parse_expression("m", context)
    assert not by_score(law, m, s.ONE, m, s.ONE, prove)
