from click.testing import CliRunner

from derive.notation.context import read_context
from derive.notation.document import parse_document
from derive.notation.drafting import draft_context
from derive.notation.printer import declaration_latex
from reports.commands.init import command

HOMEWORK = r"""
\newcommand{\vx}{\mathbf{x}}
The points are $\vx_n \in \mathbb{R}^{m}$, and the weights have $\sum_{k=1}^K \pi_k = 1$.
\begin{align}
Q &= \sum_{n=1}^N \sum_k r_{nk} \left(\log \pi_k - (\vx_n - \mu_k)^T \Sigma_k^{-1} (\vx_n - \mu_k)\right) \\
\mu_k^{(t+1)} &= \frac{1}{N_k} \sum_n r_{nk} \vx_n \quad \text{where } N_k = \sum_n r_{nk}
\end{align}
"""


def test_the_guesses():
    context = draft_context(parse_document(HOMEWORK))
    assert sorted(map(declaration_latex, context.declarations)) == [
        r"N_k = \sum_{n=1}^{N} r_{nk}",
        r"\Sigma_k \in \mathbb{S}_{++}^{m}",
        r"\mu_k \in \mathbb{R}^{m}",
        r"\pi_k \in (0, 1)",
        r"r_{nk} \in \mathbb{R}",
        r"x_n \in \mathbb{R}^{m}",
    ]
    assert context.guessed and not context.assumptions


def test_init_writes_a_context_that_loads_and_never_overwrites(tmp_path):
    document, written = tmp_path / "homework.tex", tmp_path / "homework.toml"
    document.write_text(HOMEWORK)
    assert CliRunner().invoke(command, [str(document)]).exit_code == 0
    assert len(read_context(written).assumptions) == 1 and "# guess" in written.read_text()
    written.write_text("# mine")
    assert "exists already" in str(CliRunner().invoke(command, [str(document)]).exception)
    assert written.read_text() == "# mine"
    CliRunner().invoke(command, [str(document), "--force", "-o", str(document)])
    assert document.read_text() == HOMEWORK
