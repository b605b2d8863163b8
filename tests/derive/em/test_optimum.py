import pytest

from derive import derive_em
from derive.em.monotonicity import monotonicity


def optima(model):
    return {update.parameter: update.optimum for update in derive_em(model).updates}


@pytest.mark.parametrize("model", ["gaussian", "gamma"])
def test_a_maximum_is_proved(model):
    assert set(optima(model).values()) == {"maximum"}


@pytest.mark.parametrize(
    ("parameter", "density"),
    [
        (r"m_k \in \mathbb{R}", r"\frac{1}{\pi (1 + (x_i - m_k)^2)}"),
        (r"m_k \in \mathbb{R}", r"\frac{1}{\sqrt{2\pi}} e^{-(x_i - m_k^2)^2 / 2}"),
    ],
    ids=["Cauchy's location has many peaks", "a squared mean has a minimum at 0"],
)
def test_a_point_that_may_be_no_maximum_is_only_stationary(parameter, density, tmp_path):
    path = tmp_path / "model.toml"
    lines = [
        "title = 'A model'",
        r"data = ['x_i \in \mathbb{R}']",
        f"parameters = ['{parameter}']",
        f"density = '{density}'",
    ]
    path.write_text("\n".join(lines), encoding="utf-8")
    assert optima(path) == {"pi": "maximum", "m": "stationary"}


def test_the_likelihood_never_falls():
    section = monotonicity()
    assert [goal.verdict for goal in section.goals] == ["proved"]
    assert any("Jensen's inequality" in step.lemmas for step in section.steps)
