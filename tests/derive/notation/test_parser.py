import pickle
import random
from pathlib import Path

import pytest

from derive.evaluator.probing import probe
from derive.notation import syntax as s
from derive.notation.context import Context
from derive.notation.errors import NotationError, UndeclaredSymbol
from derive.notation.parser import (
    parse_expression,
    parse_relation,
    parse_statements,
    read_definition,
    read_step,
)
from derive.notation.printer import latex
from derive.notation.shapes import ShapeError, shape_of
from derive.notation.text import latex_to_unicode

LINES = Path(__file__).with_name("habits.txt").read_text(encoding="utf-8").splitlines()
HABITS = [line.split(" ==> ") for line in LINES if not line.startswith("#")]


def readings(text, context):
    (statement,) = parse_statements(text, context)
    return read_step(
        statement.sides[0], statement.signs[0], statement.sides[1], context, statement.conditions
    )


def definition(text, context):
    (statement,) = parse_statements(text, context)
    return read_definition(*statement.sides, context)


@pytest.mark.parametrize(("written", "plain"), HABITS)
def test_habits(rich, written, plain):
    assert parse_expression(written, rich) == parse_expression(plain, rich)


def test_the_tree_of_a_sum(rich):
    i, k = rich.index("i"), rich.index("k")
    summand = s.Mul((s.Symbol(rich.lookup("r", 2), (i, k)), s.Symbol(rich.lookup("x", 1), (i,))))
    assert parse_expression(r"-\sum_i r_{ik} x_i", rich) == s.Neg(s.BigOp("sum", i, summand))


def test_ways_to_count_iterations():
    context = Context().declare("s > 0")
    found = {parse_expression(text, context) for text in ("s^{(t+1)}", "s^{t+1}", "s(t+1)")}
    assert [symbol.declaration.mark for symbol in found] == ["(t+1)"]


def test_an_objective_takes_any_list_of_arguments(rich):
    context = rich.declare(definition(r"L(\pi_k, \{\mu_k\}_{k=1}^K) = \sum_k \log \pi_k", rich))
    assert parse_expression(r"L(\pi_l, \{\mu_k\}_{k=1}^K)", context) == parse_expression("L", context)
    assert parse_expression("L", context).declaration.indices == ()


def test_a_label_makes_another_unknown(rich):
    marks = [parse_expression(text, rich).declaration.mark for text in ("s", "s^{(t)}", r"\hat s", "s^*")]
    assert marks == ["", "(t)", "hat", "*"]
    assert parse_expression("s^{(a - 1)}", rich) == parse_expression("s^{a - 1}", rich)


def test_a_shape_mismatch_parses(rich):
    with pytest.raises(ShapeError):
        shape_of(parse_expression(r"x_i \mu_k", rich))


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        (r"f(2a) = 4a^2 + s", "held"),
        (r"f(2a) = 2a^2 + s", "refuted"),
        (r"\log_2 8 = 3", "held"),
        (r"\cosh^2 s - \sinh(s)^2 = 1", "held"),
        (r"\pi^T \mathbf{1} = \sum_k \pi_k", "held"),
        (r"\mathcal{N}(s \mid 0, a) = \frac{e^{-s^2/(2a)}}{\sqrt{2\pi a}}", "held"),
        (r"N(x_i; x_i, \Sigma_k) = (2\pi)^{-D/2} |\Sigma_k|^{-1/2}", "held"),
        (r"\sum_{n=0}^{N} \text{Bin}(n \mid N, \pi_k) = 1", "held"),
        (r"\text{Poisson}(2; a) = a^2 e^{-a} / 2", "held"),
        (r"\text{Gamma}(a; 1, b) = \text{Exp}(a; b)", "held"),
        (r"\text{Beta}(\pi_k; 2, 1) B(2, 1) = \pi_k", "held"),
        (r"\|\phi_k\|_1 = \sum_j \phi_k[j]", "held"),
    ],
)
def test_shorthand_has_its_meaning(rich, text, outcome):
    assert probe(parse_relation(text, rich)).outcome == outcome


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (r"Q(\theta^{(t+1)}, \theta^{(t)})", r"Q(\theta^{(t)}, \theta^{(t)})"),
        (r"p(x_i, z_i)", r"p(x_i \mid z_i)"),
        (r"p(x_i \mid \theta^{(t)})", r"p(x_i \mid \theta^{(t+1)})"),
    ],
)
def test_other_arguments_are_another_value(rich, first, second):
    assert parse_expression(first, rich) != parse_expression(second, rich)


def test_an_unknown_function_depends_on_the_indices_in_it(rich):
    assert set(parse_expression(r"p(z_i = k \mid \theta)", rich).arguments) == set(rich.indices[:2])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\sum_k \pi_k - \pi_k = 0", [r"\sum_k (\pi_k - \pi_k) = 0", r"(\sum_k \pi_k) - \pi_k = 0"]),
        (r"\log a b = 0", [r"\log(ab) = 0", r"\log(a) b = 0"]),
        (r"s/ab = 0", [r"\frac{s}{ab} = 0", r"\frac{s}{a} b = 0"]),
        (r"\sum r_{ik} = 1", [r"\sum_i r_{ik} = 1", r"\sum_k r_{ik} = 1"]),
        (r"\partial_s a s + s = 0", [r"\partial_s (a s) + s = 0", r"\partial_s (a s + s) = 0"]),
        (
            r"-\sum_k \pi_k + N_k = 0",
            [r"-\sum_k (\pi_k + N_k) = 0", r"-\sum_k \pi_k + \sum_k N_k = 0", r"-(\sum_k \pi_k) + N_k = 0"],
        ),
        (r"\partial_s (s) a = 0", [r"\partial_s (s a) = 0", r"(\partial_s s) a = 0"]),
        (r"A_j = 0", [r"(A)_j = 0", r"(A^T)_j = 0"]),
        (r"\diag A = 0", [r"A \circ I = 0", r"(A \circ I) \mathbf{1} = 0"]),
        (r"\log a b s = 0", [r"\log(abs) = 0", r"\log(a) b s = 0", r"\log(ab) s = 0"]),
        (r"\log 2\pi = 0", [r"\log(2\pi) = 0"]),
    ],
)
def test_two_readings(rich, text, expected):
    found = readings(text, rich)
    assert [reading.relation for reading in found] == [parse_relation(plain, rich) for plain in expected]
    assert all(bool(reading.note) == (len(found) > 1) for reading in found)


def test_a_symbol_without_its_sample_index_is_any_point(rich):
    (reading,) = readings(r"x^T \mu_k = \sum_j x_j \mu_{kj}", rich)
    assert reading.relation == parse_relation(r"x_i^T \mu_k = \sum_j x_{ij} \mu_{kj}", rich)


@pytest.mark.parametrize("constant", ["+ C", r"+ \text{const.}", "- const", "+ C_1"])
def test_a_dropped_constant(rich, constant):
    (reading,) = readings(f"s + a = s {constant}", rich)
    assert reading.up_to_constant and reading.relation == parse_relation("s + a = s", rich)


def test_fresh_symbols_are_defined(rich):
    assert definition(r"S_l = \sum_i r_{il} x_i", rich).axes == rich.lookup(r"\mu", 1).axes
    assert definition(r"\ell(\theta) = \sum_k \log \pi_k", rich).name == r"\ell"
    assert definition(r"\pi_k^{new} = N_k / N", rich).mark == "new"
    assert definition(r"p(x_i \mid k) = \mathcal{N}(x_i; \mu_k, \Sigma_k)", rich).indices == rich.indices[:2]
    for claim in (r"\pi_k = 1", "N = 2", "N_k = 1", "a + b = 1", r"\pi = 3", "p(x, z) = p(x) p(z)"):
        assert definition(claim, rich) is None
    with pytest.raises(NotationError, match="depends on k"):
        definition(r"S = \pi_k", rich)


@pytest.mark.parametrize(
    ("text", "offset", "cause"),
    [
        (r"s = (a + b", 4, "never closed"),
        (r"s = a + b)", 9, "closes no bracket"),
        (r"s = (a + b]", 4, "closed by"),
        (r"s = \frac{a}{b", 12, "never closed"),
        (r"s = a +", 7, "missing"),
        (r"s = \foo", 4, "not known"),
        (r"s = a \pm b", 6, "two formulas"),
        (r"s = a + \dots + b", 8, "dots"),
        (r"s = 1\,000", 7, "side by side"),
        (r"s = \pi_1 + \pi_3 + \dots + \pi_K", 20, "dots"),
        (r"s = \arg\max_{s > 0} s", 14, "whole declared set"),
        (r"s = 0 \text{ or } s = 1", 6, "words"),
        (r"s = a \text{ if $A$ symmetric}", 18, "words"),
        (r"s = a \text{ if } b", 18, "no condition"),
        (r"s = a^10", 5, "first digit"),
        (r"s = \sum_l 1", 9, "range of l"),
        (r"s = \|A\|_2", 9, "norm"),
        (r"s = a \text{ if the matrix is symmetric}", 6, "words"),
        (r"s = a \text{ for some } a", 6, "words"),
        (r"s = \int_0^1 s \, ds", 4, "whole declared set"),
        (r"s = 9^{9^9}", 5, "limit"),
        (r"s = ((a^{99})^{99})^{99}", 19, "limit"),
        (r"s = 100000!", 10, "limit"),
    ],
)
def test_errors(rich, text, offset, cause):
    with pytest.raises(NotationError, match=cause) as caught:
        parse_relation(text, rich)
    assert caught.value.offset == offset and caught.value.remedy


@pytest.mark.parametrize("symbol", [r"\nu_k", "v", r"\mu_0", "s_k", r"\pi_{ik}", r"\Theta"])
def test_an_undeclared_symbol_is_named(rich, symbol):
    with pytest.raises(UndeclaredSymbol) as caught:
        parse_relation(f"s = 2 {symbol}", rich)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.symbol, error.offset) == (symbol, 6)


@pytest.mark.parametrize(
    "text",
    [
        "(" * 500 + "s" + ")" * 500,
        "{" * 500 + "s" + "}" * 500,
        "s" + "^{s" * 500,
        r"\log" * 500 + " s",
        r"\hat" * 5000 + " s",
        "s" + "/s" * 2000,
        "s" + "!" * 2000,
        "s+" * 30_000,
        "1" * 5000,
        r"\log_2(" * 30 + "s" + ")" * 30,
        "f(" * 30 + "s" + ")" * 30,
        r"\loop",
        r"\twice{" * 30 + "s" + "}" * 30,
    ],
    ids=lambda text: text[:8],
)
def test_limits(rich, text):
    context = rich.with_macros(r"\def\loop{\loop} \newcommand\twice[1]{#1#1}")
    with pytest.raises(NotationError, match="limit"):
        parse_expression(text, context)


def test_macros(rich):
    context = rich.with_macros(r"""
        \DeclareMathOperator*{\amax}{arg\,max} \DeclarePairedDelimiter{\len}{\lVert}{\rVert}
        \let\oldlog\log \renewcommand{\log}[1]{\oldlog(#1)} \def\half#1{\frac{#1}2}""")
    found = parse_expression(r"\amax_s \log{\half s} + \len*{m_0}", context)
    assert found == parse_expression(r"\arg\max_s \log(\frac{s}{2}) + \|m_0\|", rich)


def damaged(generator):
    """A habit with pieces cut out, repeated, or taken from another."""
    text = " = ".join(generator.choice(generator.choice(HABITS)) for _ in range(2))
    for _ in range(generator.randint(1, 3)):
        other = (
            generator.choice(generator.choice(HABITS)) + r" \\ & , \text{if } \quad \in \forall \Rightarrow"
        )
        cut, start = generator.randrange(len(text) + 1), generator.randrange(len(other))
        text = (
            text[:cut]
            + other[start : start + generator.randint(0, 9)]
            + text[cut + generator.randint(0, 9) :]
        )
    return text


def read_all(text, context):
    """Every step is read and printed, or refused at a place in the text."""
    latex_to_unicode(text)
    for statement in parse_statements(text, context):
        for left, sign, right in zip(statement.sides, statement.signs, statement.sides[1:], strict=False):
            try:
                read_definition(left, right, context)
                assert all(
                    latex(r.relation) for r in read_step(left, sign, right, context, statement.conditions)
                )
            except NotationError as error:
                assert 0 <= error.offset <= len(text) + 1


def test_damaged_formulas_are_read_or_refused(rich):
    generator = random.Random(0)
    for _ in range(600):
        read_all(damaged(generator), rich)
