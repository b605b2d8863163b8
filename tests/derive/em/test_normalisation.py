import pytest

from derive.em.model import bundled_models, load_model
from derive.em.normalisation import check_normalised, covariates
from derive.errors import InputError


@pytest.mark.parametrize("name", bundled_models())
def test_every_bundled_density_is_normalised(name):
    assert check_normalised(load_model(name)) is None


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("exponential", r"\frac{1}{\tau_k} ", ""),
        ("poisson", r" e^{-\lambda_k}", ""),
        ("bernoulli", "^{1 - x_{ij}}", ""),
        ("gaussian", r" \det \Sigma_k", ""),
        ("gaussian-spherical", "-D/2", "-1/2"),
        ("regressions", r"2\pi\sigma^2", r"2\pi\sigma"),
        ("multinomial", "constraints =", "#"),
        ("uniform", "}{b_k}", "}{b_k^2}"),
    ],
)
def test_a_total_that_depends_on_the_parameters_is_refused(tmp_path, name, old, new):
    path = tmp_path / "slip.toml"
    path.write_text(bundled_models()[name].read_text().replace(old, new))
    with pytest.raises(InputError, match=r"slip.toml: density: over .* to [\d.]+ at .* not to 1"):
        load_model(path)


@pytest.mark.parametrize(
    ("data", "density"),
    [
        ([r"x_i \in \mathbb{R}"], r"\frac{1}{a_k} e^{-x_i^2 / a_k^2}"),  # drops a constant
        ([r"x_i \in \mathbb{R}"], r"\frac{a_k}{\pi (a_k^2 + x_i^2)}"),  # heavy tails
        ([r"x_i \in [0, \infty)"], r"[x_i = 0] q_k + [x_i > 0] (1 - q_k) a_k e^{-a_k x_i}"),  # an atom
        ([r"x_i \in (0, \infty)", r"c_i \in \{0, 1, \dots\}"], r"a_k e^{-a_k x_i} q_k^{c_i} (1 - q_k)"),
    ],
)
def test_a_right_density_is_not_refused(tmp_path, data, density):
    parameters = [r"a_k \in (0, \infty)"] + [r"q_k \in (0, 1)"] * ("q_k" in density)
    path = tmp_path / "right.toml"
    listed = ["[" + ", ".join(f"'{each}'" for each in group) + "]" for group in (data, parameters)]
    path.write_text(f"title = 'A'\ndata = {listed[0]}\nparameters = {listed[1]}\ndensity = '{density}'\n")
    assert load_model(path).densities


def test_covariates_are_told_from_what_is_modelled():
    assert [each.name for each in covariates(load_model("regressions"))] == ["x"]
    assert [each.name for each in covariates(load_model("poisson-exposure"))] == ["t"]
