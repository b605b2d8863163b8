from concurrent.futures import ThreadPoolExecutor

import pytest

import derive
from derive.checking.premises import MOST_PREMISES
from derive.errors import InputError, InternalError
from derive.notation.parser import parse_relation
from derive.proof import judge, kernel

GOALS = r"""
indices = { i = "N" }
symbols = ['x_i \in \mathbb{R}', 's \in \mathbb{R}']
goals = [
  { latex = 's = \frac{1}{N} \sum_i x_i', points = 2 },
  { latex = '\sum_i (x_i + s) = N s + \sum_i x_i', points = 0.5 },
]
"""
STATIONARY = r"\frac{\partial}{\partial s} \sum_i (x_i - s)^2 = 0 \Rightarrow "


@pytest.mark.parametrize(
    ("latex", "score"),
    [
        ("1 = 1", 0),
        ("s = s", 0),
        (r"N s + \sum_i x_i = N s + \sum_i x_i", 0),
        (r"\sum_n x_n + s N = \sum_n (s + x_n)", 0.5),
        (r"\sum_i (x_i + s) = \sum_i x_i + \sum_i s = N s + \sum_i x_i", 0.5),
        (r"\sum_i (x_i + s) = \sum_i x_i = N s + \sum_i x_i", 0),
        (STATIONARY + r"s = \sum_n \frac{x_n}{N}", 2),
        (STATIONARY + r"N s = 2 \sum_i x_i \Rightarrow s = \frac{2}{N} \sum_i x_i", 0),
        (r"s = \frac{1}{N} \sum_i x_i \Rightarrow s = \frac{1}{N} \sum_i x_i", 0),
    ],
)
def test_only_reaching_a_goal_scores(tmp_path, latex, score):
    (tmp_path / "c.toml").write_text(GOALS)
    assert derive.check(latex, tmp_path / "c.toml").score == score


@pytest.mark.parametrize(
    ("latex", "score"),
    [
        (r"\pi_k = \frac{N_k}{\lambda}", 0),
        (r"\pi_k = \frac{N_k}{\lambda} = \frac{N_k}{N}", 1),
        (r"\pi_1 = \frac{N_1}{N}", 0),
        (r"r_{ik} = p(z_i = k \mid x_i)", 0),
        (r"r_{ik} \propto \pi_k p(x_i \mid z_i = k)", 0),
        (r"\hat\tau_l = \frac{\sum_n r_{nl} x_n}{N_l}", 1),
    ],
)
def test_a_model_sets_its_own_goals(setting, latex, score):
    result = derive.check(latex, setting("exponential"))
    assert (result.score, result.max_score, result.status) == (score, 3, 0)


@pytest.mark.parametrize(
    ("model", "latex", "score"),
    [
        ("gaussian-diagonal", r"\mu_{kj}^2 = \left(\frac{\sum_i r_{ik} x_{ij}}{N_k}\right)^2", 0),
        ("gaussian-univariate", r"\sigma_k^2 = \frac{1}{N_k} \sum_i r_{ik} (x_i - \mu_k)^2", 1),
        ("gamma", r"b_k = a_k N_k / \sum_i r_{ik} x_i \\ a_k = \frac{b_k}{N_k} \sum_i r_{ik} x_i", 1),
    ],
)
def test_an_update_scores_only_if_it_determines_its_parameter(setting, model, latex, score):
    result = derive.check(latex, setting(model))
    assert (result.score, result.status) == (score, 0)


@pytest.mark.parametrize(
    "latex",
    [
        r"\sum_{k=1}^K \pi_k = 1",
        r"\sum_{k=1}^K \sum_{i=1}^N r_{ik} = N",
        r"\sum_{i=1}^N \sum_{k=1}^K r_{ik} x_i = \sum_{i=1}^N x_i",
        r"\sum_{k=1}^K \pi_k (a_k + 1) = 1 + \sum_{k=1}^K \pi_k a_k",
        r"\sqrt{s^2} = s",
        r"\sqrt{s^2} t = s t",
        r"b^2 c = b c",
        r"p + q = 1",
        r"U^T U = I",
        r"s \ge 0",
    ],
)
def test_with_no_context_a_missing_assumption_refutes_nothing(latex):
    assert "refuted" not in [step.verdict for step in derive.check(latex).steps]


@pytest.mark.parametrize("latex", ["1 + 1 = 3", "(a + b)^2 = a^2 + b^2", r"\frac{d}{dx} x^3 = 2 x^2"])
def test_with_no_context_plain_slips_are_still_refuted(latex):
    assert [step.verdict for step in derive.check(latex).steps] == ["refuted"]


def test_with_no_context_matrices_are_not_commuted():
    assert not derive.check("AB = BA").steps[0].verdict.holds


def test_a_shape_mismatch_names_both_shapes(setting):
    (step,) = derive.check("x_i x_i^T = x_i^T x_i", setting("matrix")).steps
    assert "D × D" in step.reason and "scalar" in step.reason


def test_an_unread_step_gives_line_and_column(setting):
    (step,) = derive.check("\n$$ s = 2 w $$", setting("scalar")).steps
    assert (step.verdict, step.line, step.column) == ("unread", 2, 10)


def test_nothing_is_dropped_silently(setting):
    result = derive.check(r"$x_i$, $k = 1, \dots, K$, $s \in \mathbb{R}$", setting("scalar"))
    assert (len(result.steps), len(result.asides)) == (0, 3)


def test_forgotten_premises_refute_nothing():
    lines = [rf"$$a_{{{n}}} = {n} \Rightarrow 2 a_{{{n}}} = {2 * n}$$" for n in range(1, MOST_PREMISES + 3)]
    context = derive.load_context("poisson").context.declare(
        *(rf"a_{{{n}}} \in \mathbb{{R}}" for n in range(1, 30))
    )
    assert derive.check("\n".join([*lines, "$$3 a_1 = 3$$"]), context).steps[-1].verdict == "undecided"


def test_contradictory_assumptions_are_refused(tmp_path):
    (tmp_path / "c.toml").write_text("symbols = ['s \\in \\mathbb{R}']\nassume = ['s = 1', 's = 2']")
    with pytest.raises(InputError, match="assum"):
        derive.load_context(tmp_path / "c.toml")


def test_a_side_condition_that_cannot_hold_proves_nothing(setting):
    for latex in (r"\frac{\sum_k \pi_k - 1}{\sum_k \pi_k - 1} = 1", r"e^{\log(-x_i)} = -x_i"):
        assert not derive.check(latex, setting("scalar")).steps[0].verdict.holds


def test_a_false_theorem_is_an_internal_error(setting, monkeypatch):
    monkeypatch.setattr(judge, "prove", lambda claim, facts: kernel.assume(claim))
    with pytest.raises(InternalError):
        judge.judge(parse_relation("s = 2 s", setting("scalar").context))


def test_threads_get_the_same_results(setting):
    texts = [STATIONARY + rf"s = \frac{{{n % 2 + 1}}}{{N}} \sum_i x_i" for n in range(8)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda text: derive.check(text, setting("scalar")), texts))
    assert results == [derive.check(text, setting("scalar")) for text in texts]


def test_an_update_that_is_argued_in_words_is_not_refuted():
    result = derive.check(r"m_k = \min_{i : r_{ik} > 0} x_i", derive.load_context("pareto"))
    assert [step.verdict for step in result.steps] == ["undecided"]


@pytest.mark.parametrize(
    ("gradient", "is_right"), [(r"\mu_k^T (A + A^T)", True), (r"2 \mu_k^T A", False)], ids=["right", "wrong"]
)
def test_row_gradient_is_refuted_and_told_if_its_transpose_is_right(gradient, is_right, setting):
    line = rf"\frac{{\partial}}{{\partial \mu_k}} \mu_k^T A \mu_k = {gradient}"
    (step,) = derive.check(line, setting("matrix")).steps
    assert step.verdict == "refuted"
    assert ("its transpose is right" in step.hint) == is_right


@pytest.mark.parametrize(("note", "verdict"), [("=1", "proved"), ("=K", "refuted")])
def test_note_on_a_brace_is_judged(note, verdict, setting):
    result = derive.check(rf"\sum_i \underbrace{{\sum_k r_{{ik}}}}_{{{note}}} = N", setting("scalar"))
    assert [step.verdict for step in result.steps] == ["proved", verdict]


@pytest.mark.parametrize(
    "side",
    [
        r"\underbrace{\sum_i b_{ij}}_{\text{a count}}",
        r"\underbrace{\sum_i b_{ij}}_{= \text{const}}",
        r"\sum_{i: b_{ij} = 1} \underbrace{b_{ij}}_{=1}",
    ],
)
def test_note_that_cannot_stand_alone_is_listed(side, setting):
    result = derive.check(side + r" = \sum_i b_{ij}", setting("scalar"))
    assert [step.verdict.holds for step in result.steps] == [True]
    assert [aside.reason for aside in result.asides] == ["is a note on a brace"]


@pytest.mark.parametrize("model", ["gaussian", "uniform", "gaussian-semi-supervised"])
def test_proviso_is_not_refuted(model, setting):
    for line in ("N_k > 0", r"N_k \ne 0", "0 < N_k"):
        assert all(step.verdict.holds for step in derive.check(line, setting(model)).steps)
    for line in ("N_k > 1", "N_k < 0", "N_k - 1 > 0"):
        assert derive.check(line, setting(model)).status == 1
