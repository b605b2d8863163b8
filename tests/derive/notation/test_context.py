import pickle
from fractions import Fraction
from pathlib import Path

import pytest

from derive.errors import InputError
from derive.notation import syntax as s
from derive.notation.context import Context, read_context
from derive.notation.declarations import parse_declaration
from derive.notation.parser import parse_expression
from derive.notation.syntax import ONE, ZERO, Domain

SAMPLES = Path(__file__).parents[2] / "cases" / "contexts"


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "c.toml").write_bytes(text.encode(encoding))
        return read_context(tmp_path / "c.toml")

    return load


def test_a_sample_context():
    context = read_context(SAMPLES / "matrix.toml")
    assert set(context.sizes) == {"N", "K", "D", "q"} and len(context.assumptions) == 3
    assert context.lookup("m", 0).shape == context.lookup("x", 1).shape
    assert pickle.loads(pickle.dumps(context)) == context


@pytest.mark.parametrize(
    ("members", "domain"),
    [
        (r"\mathbb{R}", Domain()),
        (r"[0, \infty)", Domain(ZERO)),
        (r"\left(0, 1\right]", Domain(ZERO, ONE, low_open=True)),
        (r"\{0, 1\}", Domain(ZERO, ONE, integer=True)),
        (r"\{-1, +1\}", Domain(s.Neg(ONE), ONE, integer=True, values=(Fraction(-1), Fraction(1)))),
        (r"\{0, \dots, n\}", Domain(ZERO, s.Size("n"), integer=True)),
        (r"\{1, 2, \dots\}", Domain(ONE, integer=True)),
        (r"\mathbb{S}_{++}^{D}", Domain(symmetric=True, positive_definite=True)),
        ("ℝ₊", Domain(ZERO)),
    ],
)
def test_sets(members, domain):
    assert parse_declaration(rf"x \in {members}", Context()).domain == domain


def test_a_vector_counts_from_where_its_index_does():
    context = Context().with_index("j", "0..D-1").declare(r"x \in \mathbb{R}^{D}")
    assert parse_expression(r"\sum_l x_l", context).index.range == context.index("j").range


def test_goals_and_macros(load):
    context = load(r"""
        symbols = ['x > 0']
        macros = { half = '\frac{#1}{2}' }
        goals = ['x = x', { statement = '\half x < x', points = 2.5 }]""")
    assert [(goal.claim.sign, goal.points) for goal in context.goals] == [("=", 1), ("<", 2.5)]


def test_a_file_from_a_windows_editor_reads_alike(load):
    text = (SAMPLES / "scalar.toml").read_text(encoding="utf-8")
    assert load(text.replace("\n", "\r\n"), "utf-8-sig") == load(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("symbol = []", "symbol: this key is unknown.\nDid you mean `symbols`?"),
        ("symbols = 3", "symbols: this must be a list"),
        (r"assume = ['1 < \lambda_k']", "assume, column 5: \\lambda_k is not declared.\nAdd it to `symbols`"),
        (r"symbols = ['a > 0', 'b \in Q']", "symbols, entry 2, column 7: Q is not a set"),
        (r"symbols = ['x_i > 0']", "column 3: i is not a declared index"),
        (r"symbols = ['a > 0', 'a \in \mathbb{R}']", "a is declared twice"),
        (r"symbols = ['a \in (1, 0)']", "interval is empty"),
        (r"symbols = ['a \in \{0, 2, \dots\}']", "is not a set"),
        (r'symbols = ["a \in (0, 1)"]', "single quotes"),
        (r'symbols = ["\beta > 0"]', "lost its backslash"),
        ("indices = { i = '1.5' }", "indices.i, column 1: 1.5 is not a range"),
        ("define = ['a = a + 1']", "a is not declared"),
        (r"symbols = ['x \in \mathbb{R}^D']" + "\nassume = ['x = 1']", "shapes"),
        ("goals = [{ statement = '1 = 1', point = 1 }]", "goals[1].point: this key is unknown"),
        ("macros = ['x']", "defines no macro"),
        ("symbols = [", "TOML"),
    ],
)
def test_errors_name_the_file_the_key_and_the_cause(load, text, message):
    with pytest.raises(InputError, match=r"c\.toml: ") as caught:
        load(text)
    assert message in str(caught.value)
