import pickle
import random

import pytest

from derive.em.model import bare_name, bundled_models, load_model
from derive.errors import InputError
from derive.notation.building import symbol
from derive.notation.printer import latex

POISSON = bundled_models()["poisson"].read_text()


def load(tmp_path, text):
    path = tmp_path / "mine.toml"
    path.write_text(text, encoding="utf-8")
    return load_model(path)


@pytest.mark.parametrize("name", bundled_models())
def test_a_bundled_model_is_the_same_from_its_path_where_its_density_is_checked(name):
    model = load_model(name)
    assert load_model(bundled_models()[name]) == model == pickle.loads(pickle.dumps(model))


def test_an_undeclared_symbol_is_placed_and_given_a_remedy(tmp_path):
    with pytest.raises(InputError) as caught:
        load(tmp_path, POISSON.replace(r"['\lambda_k \in [0, \infty)']", "[]"))
    cause, remedy = str(caught.value).split("\n")
    assert cause.endswith(r"mine.toml: density, column 7: \lambda_k is not declared.")
    assert "`parameters`" in remedy


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("density", "densty", "Did you mean `density`"),
        ("data =", "# data =", "data: it is missing"),
        ("['x_i", "['x_k", "must have i as its first index"),
        (r"['\lambda_k", r"['\theta_i \in \mathbb{R}', '\lambda_k", "has the index i of a data point"),
        (r"['\lambda_k", r"['\theta_k \in \mathbb{R}', '\lambda_k", r"\theta_k is not in the density"),
        (r"['\lambda_k", r"['\lambda \in \mathbb{R}', '\lambda_k", "would both be called `lambda`"),
        (r"['\lambda_k", r"['\pi_k \in (0, 1)', '\lambda_k", "The weights come with every model"),
        (r"['\lambda_k", r"['N \in (0, 1)', '\lambda_k", "N is already an index or a size"),
        (r"'\frac", r"'\pi_k \frac", r"\pi_k cannot stand here"),
        (r"e^{-\lambda_k}", "", "it sums to"),
        (r"e^{-\lambda_k}", r"e^{-\lambda}", r"\lambda lacks its index"),
        (r"'\frac", r"'p(x_i) = \frac", "only the right-hand side"),
        ("title", "constraints = ['\\lambda_k \\le 3']\ntitle", "is not a plain equality"),
        ("title", "constraints = ['\\sum_k \\lambda_k = -1']\ntitle", "constraints: no values were found"),
        ("title", "prior = '\\lambda_k'\ntitle", "the index k is left free"),
        ("title", "labels = { symbol = 'y_k' }\ntitle", "each point has one label"),
        ("title", "labels = { symbol = 'y_i', factor = -1 }\ntitle", "labels.factor"),
        ("title", "notation = { weight = 'w_i' }\ntitle", "notation.weight: it has the wrong indices"),
        ("title", "notation = { first = 2 }\ntitle", "counting starts at 0 or at 1"),
    ],
)
def test_a_slip_gets_a_cause_and_a_remedy(tmp_path, old, new, message):
    with pytest.raises(InputError) as caught:
        load(tmp_path, POISSON.replace(old, new, 1))
    assert message in str(caught.value) and "mine.toml" in str(caught.value) and "\n" in str(caught.value)


def test_a_misspelt_name_is_met_with_the_nearest():
    with pytest.raises(InputError, match="Did you mean `gaussian`"):
        load_model("gausian")


def test_shapes_that_do_not_fit_are_refused(model_of):
    with pytest.raises(InputError, match="not one number"):
        model_of(r"x_i \in \mathbb{R}^D", r"\mu_k \in \mathbb{R}^D", r"\exp(-(x_i - \mu_k)^2)")


def test_a_set_may_name_a_symbol_that_is_listed_later(model_of):
    density = r"\binom{n_i}{x_i} p_k^{x_i} (1 - p_k)^{n_i - x_i}"
    successes, trials = model_of(
        r"x_i \in \{0, \dots, n_i\}; n_i \in \{1, 2, \dots\}", r"p_k \in (0, 1)", density
    ).data
    assert successes.domain.high == symbol(trials)


def test_a_multiplier_avoids_the_letter_of_a_shared_parameter(model_of):
    model = model_of(r"x_i \in (0, \infty)", r"\lambda \in (0, \infty)", r"\lambda e^{-\lambda x_i}")
    assert model.multipliers[0].name == r"\nu"


def test_a_list_of_densities_fixes_the_number_of_components():
    assert load_model("zero-inflated-poisson").fixed_components == 2
    assert load_model("poisson").fixed_components is None


def test_a_file_is_written_in_its_own_letters(model_of):
    notation = {"sample": "n", "component": "j", "weight": r"\phi_j", "responsibility": r"\gamma_{nj}"}
    model = model_of(r"x_n \in (0, \infty)", r"a_j \in (0, \infty)", r"a_j e^{-a_j x_n}", notation=notation)
    assert [bare_name(each) for each in model.unknowns] == ["phi", "a"]
    assert latex(symbol(model.responsibility)) == r"\gamma_{nj}"


def test_another_notation_swaps_letters_that_are_in_use():
    model = load_model("bernoulli", {"component": "j", "sizes": {"D": "m"}, "first": 0})
    assert latex(model.densities[0]).startswith(r"\prod_{k=0}^{m - 1} \mu_{jk}")


def test_labels_cannot_be_counted_from_zero():
    with pytest.raises(InputError, match="first"):
        load_model("gaussian-semi-supervised", {"first": 0})


def test_a_damaged_file_loads_or_is_refused(tmp_path):
    chance, refused = random.Random(0), 0
    texts = [
        bundled_models()[name].read_text()
        for name in ("poisson-map", "multinomial", "gaussian-semi-supervised")
    ]
    for _ in range(60):
        text = chance.choice(texts)
        start = chance.randrange(len(text))
        try:
            load(
                tmp_path, text[:start] + chance.choice(["", "_", "k", "{", "^", "'", "0"]) + text[start + 1 :]
            )
        except InputError:
            refused += 1
    assert 20 < refused < 60
