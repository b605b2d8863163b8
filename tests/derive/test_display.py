from derive.display import array_latex, sections_markdown, steps_markdown
from derive.proof.verdicts import Step, Verdict
from derive.writeup import Chain, Section


def test_a_chain_continues_its_rows_and_flags_what_is_not_proved():
    steps = (Step("a = b + c", Verdict.PROVED, ""), Step("b + c = d", Verdict.TESTED, ""))
    shown = sections_markdown([Section("key", "Title", (Chain(steps),))])
    assert r"& a = b + c \\ & \quad = d \quad \text{(tested)}" in shown
    assert shown.endswith("2 steps: 1 proved, 1 tested.")


def test_a_step_cannot_break_out_of_its_cell():
    steps = [Step("|x| < 1", Verdict.PROVED, "a | b"), Step("<b>$ | *", Verdict.UNREAD, "<i>")]
    rows = steps_markdown(steps).splitlines()[2:4]
    assert [row.count("|") for row in rows] == [5, 5]
    assert not any("<" in row for row in rows)


def test_arrays():
    assert array_latex([0.25, 1.5e-7]) == r"\left(0.25,\ 1.5 \times 10^{-7}\right)"
    assert array_latex([[1, 2], [3, 4]]) == r"\begin{bmatrix} 1 & 2 \\ 3 & 4 \end{bmatrix}"
    assert array_latex(list(range(100))).endswith(r"\dots\right)")
