import random
import re
from xml.etree import ElementTree

import pytest

from derive.notation.errors import NotationError
from derive.writeup import Prose
from reports.render import vocabulary
from reports.render.formula import parse
from reports.render.latex import LatexWriter
from reports.render.layout import arrange, display_lines, wrap
from reports.render.mathml import mathml
from reports.render.pdf import compile_pdf
from reports.render.source import source
from reports.render.widths import width
from reports.sheets.templating import TEMPLATES


def document(body):
    commands = (TEMPLATES / "commands.tex.j2").read_text()
    preamble = r"\documentclass[12pt]{article}\usepackage{amsmath, amssymb, graphicx}\emergencystretch=3em"
    return f"{preamble}\n{commands}\\begin{{document}}\n{body}\n\\end{{document}}"


def random_formula(rng, depth):
    if depth == 0:
        return rng.choice([r"\mu_{kj}^{(t+1)}", "x_i", r"\Sigma_k^{-1}", "2", r"\pi_k", "W", r"\log \tau_k"])
    a, b, c = (random_formula(rng, depth - rng.choice([1, 1, depth])) for _ in range(3))
    return rng.choice(
        [
            f"{a} + {b} - {c}",
            rf"\frac{{{a} + {b}}}{{{c}}}",
            rf"\sum_{{i=1}}^{{N}} {a} \left({b} - {c}\right)^\top",
            rf"\sqrt{{{a} {b}}} {c}",
            rf"\exp\left({a} - {b}\right) ({c})",
            rf"e^{{{a} + {b}}} {c}",
        ]
    )


@pytest.mark.parametrize(
    "latex",
    [
        r"\input{notes.txt}", r"\write18{ls}", r"\csname input\endcsname", r"^^5cinput{notes.txt}",
        r"\def\a{b}",
        r"\text{\input{notes.txt}}", r"\text{$\input{notes.txt}$}", r"\text{^^5cinput}", r"\catcode`\|=0",
        r"\begin{input}{notes.txt}\end{input}", r"\begin{filecontents}{a}b\end{filecontents}", r"\href{a}{b}",
        r"\operatorname{\include{a}}", r"\includegraphics{a}", r"\directlua{1}", r"\left\input{a}\right.",
        "x}", "{x", "x^", "x^a^b", r"\frac{a}", r"\left( x", r"{a & b}", "{" * 100 + "}" * 100,
    ],
)  # fmt: skip
def test_what_could_act_or_would_not_compile_is_refused(latex):
    with pytest.raises(NotationError):
        parse(latex)


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        (r"\bm{x}^T\mathbbm{1}", r"\boldsymbol{x}^T \mathbf{1}"),
        ("α ≤ Σ⁻¹x₁", r"\alpha \le \Sigma^{-1} x_1"),
        (r"5% \label{\input{a}} # $", r"5\%\#\$"),
        (r"\argmax_k \tr A", r"\operatorname*{arg\,max}_k \operatorname{tr}A"),
        (r"\text{a_b \& 100\% if $x$}", r"{\text{a\_b \& 100\% if }x\text{}}"),
        (r"\begin{array}{@{\input{a}}c} 1 \end{array}", r"\left. \begin{array}{c} 1 \end{array} \right."),
    ],
)
def test_printing_uses_stock_commands_only(written, printed):
    assert source(parse(written)) == printed


def test_every_allowed_command_compiles_and_has_mathml(tex):
    formulas = [
        *(f"a {name} b" for name in [*(g.latex for g in vocabulary.GLYPHS.values()), *vocabulary.CUSTOMARY]),
        *(name + "{x}" * count for name, count in vocabulary.ARITIES.items()),
        *(f"a {name}{{x}}{{y}}" for name in [*vocabulary.SYNONYMS, *vocabulary.WORDS]),
        *(rf"\begin{{{name}}}{{cc}} a & b & c \\ [c] & d \end{{{name}}}" for name in vocabulary.ENVIRONMENTS),
    ]
    for formula in formulas:
        ElementTree.fromstring(mathml(parse(formula)))
    pdf, _ = compile_pdf(document("\n\n".join(f"${source(parse(each))}$" for each in formulas)), {}, "all")
    assert pdf.startswith(b"%PDF")


def test_breaking_loses_and_reorders_nothing():
    def marks(latex):
        layout = r"\\(left|right|bigg?[lr]|quad|times|substack|(begin|end)\{aligned\}|\\)|[\s{}&]"
        return re.sub(layout, "", latex)

    rng = random.Random(0)
    for _ in range(60):
        latex = f"{random_formula(rng, 2)} = {random_formula(rng, 4)}"
        lines = arrange(display_lines(latex), rng.choice([18, 30, 40]))
        assert marks(" ".join(source(left + right) for left, right in lines)) == marks(source(parse(latex)))


def test_a_line_breaks_at_the_outermost_sign():
    rows = wrap(parse(r"a (b + c + d + e) - f (g + h + i + j)"), 12)
    assert [source(row) for row in rows] == ["a(b + c + d + e)", "-f(g + h + i + j)"]
    assert all(width(row) <= 12 for row in rows)


def test_no_times_sign_parts_a_derivative_or_a_function_from_its_argument():
    for room in range(3, 14):
        rows = wrap(parse(r"\frac{\partial}{\partial \mu_k} \sum_i \log p(x_i \mid z_i)"), room)
        assert r"\times" not in " ".join(map(source, rows))


def test_no_formula_makes_an_overfull_line(tex):
    rng = random.Random(1)
    formulas = [f"{random_formula(rng, rng.randint(0, 3))} = {random_formula(rng, 4)}" for _ in range(40)]
    formulas.append(r"T = \begin{bmatrix}" + " & ".join(["0.1234"] * 20) + r"\end{bmatrix}")
    body = LatexWriter(30.5).blocks(Prose(f"We have $${formula}$$") for formula in formulas)
    assert "Overfull \\hbox" not in compile_pdf(document(body), {}, "long")[1]
    assert body.count(r"\derivefit") < len(formulas) / 4
