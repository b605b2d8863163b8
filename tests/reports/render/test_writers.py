import re

import pytest

from derive.proof.verdicts import Step, Verdict
from derive.writeup import Chain
from reports.render.html import HtmlWriter
from reports.render.latex import LatexWriter
from reports.render.prose import Passage, as_markdown


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        ("$a_1 * b_1$ and $ c $", ["a_1 * b_1", " c "]),
        ("from $5 to $6, or \\$7", []),
        ("pay $5 for $x$", ["x"]),
        ("`$x$` is code", []),
        ("so\n$$a\n+ b$$\nand \\(c\\), \\[d\\]", ["a\n+ b", "c", "d"]),
        ("\\begin{align*}a &= b\\end{align*}", ["\\begin{align*}a &= b\\end{align*}"]),
    ],
)
def test_formulas_are_told_from_money_and_code(text, formulas):
    assert [formula.latex for formula in Passage(text).formulas] == formulas


def test_users_text_makes_no_tags():
    text = r"<script>1</script> $\text{<img src=x>}$ $\nope{<b>}$ ![a](http://a.test/a.png) [a](javascript:1)"
    page = HtmlWriter().markdown(text)
    assert set(re.findall(r"<(\w+)", page)) <= {"p", "math", "mtext", "code", "a"}
    assert 'href="javascript' not in page


def test_plain_text_survives_markdown():
    line = "1. *a*_b_ [c] <d> & `e` #"
    assert HtmlWriter().markdown(as_markdown(line)) == f"<p>{HtmlWriter().line(line)}</p>\n"


def test_a_chain_continues_its_rows_and_flags_what_is_not_proved():
    steps = (Step("a = b + c", Verdict.PROVED, ""), Step(r"b + c \le d", Verdict.TESTED, ""))
    rows = LatexWriter().chain(Chain(steps)).splitlines()[1:-1]
    assert [row.strip() for row in rows] == [r"a &= b + c \\*", r"&\le d \quad \text{(tested)}"]


def test_a_long_display_has_a_layout_for_phones():
    long = " + ".join(["x_i"] * 14)
    assert 'class="display narrow"' in HtmlWriter().markdown(f"$$y = {long}$$")
    assert "narrow" not in HtmlWriter().markdown("$$y = x$$")


def test_a_list_keeps_its_numbers():
    assert r"\item[4.] b" in LatexWriter().markdown("3. a\n4. b")
