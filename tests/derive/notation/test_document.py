import random

import pytest

from derive.errors import InputError
from derive.notation.document import parse_document, read_document
from derive.notation.document.scanner import MOST_CHARACTERS


def bodies(text):
    return [" ".join(formula.text.split()) for formula in parse_document(text).formulas]


@pytest.mark.parametrize(
    "text",
    [
        "$a = b$",
        "$$a = b$$",
        r"\(a = b\)",
        r"\[a = b\]",
        r"\begin{equation}a = b\end{equation}",
        r"\begin{eqnarray*}a = b\end{eqnarray*}",
        r"\begin{alignat}{2}a = b\end{alignat}",
        r"\begin{IEEEeqnarray}{rCl}a = b\end{IEEEeqnarray}",
        r"\newcommand{\be}{\begin{equation}}\def\ee{\end{equation}} \be a = b \ee",
        r"\newcommand{\eq}[1]{\begin{align*}#1\end{align*}} \eq{a = b}",
        r"\newenvironment{eqs}{\begin{align}}{\end{align}} \begin{eqs}a = b\end{eqs}",
        "a = b",
        "a = b % $c$",
        "% $c = d$\n$a = b$",
        r"It costs \$5, or 10\%: $a = b$",
        r"\verb|$c = d$| \url{x.org/a%20b} $a = b$",
        r"\begin{verbatim}$c = d$\end{verbatim} $a = b$",
        r"\iffalse \ifx $c = d$ \fi $c \iff d$ \fi $a = b$",
        r"\begin{document}$a = b$\end{document} $c = d$",
        r"A break\\[2mm] $a = b$",
        "\\[a % \\]\n= b\\]",
        "# Title\n```python\nx = '$c = d$'\n```\n$a = b$",
        "# Title\n```{r}\nframe$x = other$y\n```\n$a = b$",
        "# Title\n```math\na = b\n```",
        "# Title\n`$c = d$` $`a = b`$",
        "# Title\n\n    $c = d$\n\n- item\n\n    $a = b$",
        "# Title\n\n    $$a = b$$",
        "# Title\n> $$a\n> = b$$",
        "# Title\n100% of $5 and $10.\n\n$ a = b $",
        "<!-- $c = d$ --> $a = b$",
        "# Title\n\\\\[ a = b \\\\]",
    ],
)
def test_finds_the_one_formula(text):
    assert bodies(text) == ["a = b"]


def test_words_in_a_formula_may_hold_dollars():
    assert bodies(r"a = b \text{ if $c = d$}") == [r"a = b \text{ if $c = d$}"]
    assert bodies(r"So $a = b \text{ if $c = d$}$.") == [r"a = b \text{ if $c = d$}"]


def test_positions_are_those_of_the_file():
    (formula,) = parse_document("One\r\nTwo \\[ a % note = \r\n  = b \\]").formulas
    assert formula.position(formula.text.index("a")) == (2, 8)
    assert formula.position(formula.text.index("=")) == (3, 3)


@pytest.mark.parametrize(
    "heading",
    [
        r"\section*{B}",
        r"\question",
        r"\begin{problem}",
        r"\textbf{Problem 2.}",
        "## B",
        "**Exercise 2**",
        "Problem 2:",
    ],
)
def test_a_heading_starts_a_part(heading):
    start = "" if heading.startswith("\\") else "# A\n"
    first, second = parse_document(f"{start}$a$\n\n{heading}\n$b$").formulas
    assert second.part == first.part + 1


def test_a_mention_of_a_problem_starts_no_part():
    first, second = parse_document("$a$\nProblem 2 showed that $b$").formulas
    assert first.part == second.part


def test_comments_switch_checking():
    text = "$a$\n% derive: off\n$b$ \\[c \\\\ % derive: on\n d\\] $e$"
    formulas = parse_document(text).formulas
    assert [formula.checked(0) for formula in formulas] == [True, False, False, True]
    assert formulas[2].checked(formulas[2].text.index("d"))
    assert not parse_document("<!-- derive: off -->$a$").formulas[0].checked(0)


def test_definitions_are_collected_and_are_no_formulas():
    document = parse_document(r"\newcommand{\f}[1]{$#1 = 2$} \def\g#1{{#1}} $\newcommand\h{3} a = b$")
    assert document.macros == (r"\newcommand{\f}[1]{$#1 = 2$}", r"\def\g#1{{#1}}", r"\newcommand\h{3}")
    assert [formula.text.strip() for formula in document.formulas] == ["a = b"]


def test_an_unclosed_delimiter_loses_nothing_after_it():
    broken, whole = parse_document("\\[ a = \n\\[ b = c \\]").formulas
    assert "never closed" in broken.fault
    assert (whole.text.strip(), whole.line) == ("b = c", 2)


def test_input_stays_inside_the_folder(tmp_path):
    folder = tmp_path / "work"
    folder.mkdir()
    (tmp_path / "secret.tex").write_text("$s = 1$")
    (folder / "link.tex").symlink_to(tmp_path / "secret.tex")
    (folder / "own.sty").write_text(r"\newcommand{\f}{1}")
    (folder / "part.tex").write_text("\n$a = b$ \\input{main}")
    (folder / "main.tex").write_text(r"\usepackage{amsmath,own}\input{part}\input{../secret}\input{link}")
    document = read_document(folder / "main.tex")
    included, *refused = document.formulas
    assert (included.text, included.line, included.file) == ("a = b", 2, str(folder / "part.tex"))
    assert [formula.fault.rpartition(": ")[2] for formula in refused] == [
        "it includes itself",
        *["it is outside the document's folder"] * 2,
    ]
    assert document.macros == (r"\newcommand{\f}{1}",)


def test_files_that_multiply_are_refused(tmp_path):
    for level in range(12):
        (tmp_path / f"{level}.tex").write_text(f"\\input{{{level + 1}}}" * 10)
    with pytest.raises(InputError, match="longer than"):
        read_document(tmp_path / "0.tex")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("$a$".encode("utf-16"), "not UTF-8"),
        (b"%PDF-1.5", "not UTF-8"),
        (b"a" * (MOST_CHARACTERS + 1), "longer than"),
    ],
    ids=["utf-16", "pdf", "long"],
)
def test_unusable_files_are_refused(tmp_path, content, cause):
    (tmp_path / "a.tex").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_document(tmp_path / "a.tex")


def test_a_windows_file_reads_alike(tmp_path):
    (tmp_path / "a.tex").write_bytes("Café\r\n$a = b$".encode("cp1252"))
    (formula,) = read_document(tmp_path / "a.tex").formulas
    assert (formula.text, formula.line) == ("a = b", 2)


def test_random_text_gives_formulas_at_their_true_places():
    marks = r"$ $$ \[ \] \( \) { } % \ ` ``` <!-- --> # \def \def\a \a \begin{align} \end{align} \input x ="
    pieces = marks.split()
    generator = random.Random(0)
    for _ in range(2000):
        text = "".join(generator.choices([*pieces, "\n", "\n\n", "    "], k=generator.randrange(25)))
        for formula in parse_document(text).formulas:
            if not formula.fault and "=" in formula.text:
                line, column = formula.position(formula.text.index("="))
                assert text.split("\n")[line - 1][column - 1] == "="
