import json
import re
from pathlib import Path

from IPython.core.formatters import DisplayFormatter
from IPython.core.interactiveshell import InteractiveShell

import derive

EXAMPLES = Path(__file__).parents[2] / "examples"
HOMEWORK = EXAMPLES / "homework"


def test_the_notebook_runs_and_shows_mathematics(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    shell = InteractiveShell()
    cells = json.loads((EXAMPLES / "tour.ipynb").read_text(encoding="utf-8"))["cells"]
    results = [shell.run_cell("".join(cell["source"])) for cell in cells if cell["cell_type"] == "code"]
    assert all(result.success for result in results)
    shown = [DisplayFormatter().format(result.result)[0] for result in results]
    assert not any("text/html" in bundle for bundle in shown)  # Jupyter would prefer it
    derivation, check, fit = (bundle["text/markdown"] for bundle in shown)
    assert r"$$\boxed{" in derivation
    assert "**proved**" in check and "**refuted**" in check
    assert r"$\lambda_k$" in fit and "1.256" in fit


def test_the_homework_gives_variants_whose_keys_match_their_student_copies(run):
    result = run(
        "sheet", HOMEWORK / "homework.toml", "--student", "--key", "--variants", 2, "--no-pdf", "--json"
    )
    assert result.exit_code == 0, result.stderr
    texts = [Path(sheet["tex"]).read_text(encoding="utf-8") for sheet in json.loads(result.stdout)["sheets"]]
    edges = [re.search("friendships are (.*?)\\.", text)[1] for text in texts]
    assert edges[0] == edges[1] != edges[2] == edges[3]
    assert [r"\boxed" in text for text in texts] == [True, False, True, False]


def test_the_homeworks_context_scores_a_right_answer_and_not_a_slip():
    context = derive.load_context(HOMEWORK / "context.toml")
    answer = (HOMEWORK / "submission.tex").read_text(encoding="utf-8")
    assert derive.check(answer, context).score == 3.5
    assert derive.check(answer.replace(r"\frac{2 N_k}{\sum", r"\frac{N_k}{\sum"), context).score == 2
