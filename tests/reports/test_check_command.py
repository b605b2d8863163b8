import csv
import io
import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from reports.checking import batch
from reports.cli import main

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples" / "checking"
SCALAR = str(ROOT / "tests" / "cases" / "contexts" / "scalar.toml")

# Each row of a solution, with slips that may stand in its place.
SOLUTION = [
    (
        r"r_{ik} &= \frac{\pi_k \lambda_k^{x_i} e^{-\lambda_k}}{\sum_l \pi_l \lambda_l^{x_i} e^{-\lambda_l}}",
        [(r"\pi_k ", ""), (r"e^{-\lambda_k}", r"e^{\lambda_k}")],
    ),
    (
        r"\frac{\partial Q}{\partial \lambda_k} &= \sum_i r_{ik} \left(\frac{x_i}{\lambda_k} - 1\right) = 0",
        [("- 1", "+ 1"), ("r_{ik} ", "")],
    ),
    (r"\Rightarrow \sum_i r_{ik} x_i &= N_k \lambda_k", [("N_k", "N"), ("r_{ik} ", "")]),
    (r"\Rightarrow \lambda_k &= \frac{\sum_i r_{ik} x_i}{N_k}", [("N_k", "N"), (r"\sum_i ", "")]),
    (r"\pi_k &= \frac{N_k}{N}", [("{N}", "{K}"), ("N_k", "1")]),
]


def check(*arguments):
    return CliRunner().invoke(main, ["check", *map(str, arguments)])


def written(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path


def rows(table):
    return {Path(row["file"]).name: row for row in csv.DictReader(io.StringIO(table))}


def test_the_homework_is_right_in_fifty_steps():
    result = check(EXAMPLES / "homework.tex", "--context", "poisson", "--json")
    (file,) = json.loads(result.stdout)["files"]
    assert (result.exit_code, len(file["steps"])) == (0, 50)
    assert [goal["verdict"] for goal in file["goals"]] == ["proved"] * 3
    assert {"line", "latex", "verdict", "reason", "side_conditions", "lemmas", "depends_on"} <= set(
        file["steps"][0]
    )


def test_a_slip_is_shown_as_a_compiler_would():
    result = check(EXAMPLES / "slip.tex", "--context", "poisson")
    assert result.exit_code == 1
    source, caret = result.stdout.split("slip.tex:4:32: refuted")[1].splitlines()[1:3]
    assert source[caret.index("^")] == "="
    assert all(
        word in result.stdout for word in ("read as", "left", "right", "hint", "slip on line 4", "1 refuted")
    )


@pytest.mark.parametrize(
    ("text", "status"),
    [("$2s = s + s$", 0), ("$2s = s$", 1), ("Words only.", 2), ("$2s = (s$", 3), ("$s$", 3), ("$c = s$", 3)],
)
def test_exit_status(tmp_path, text, status):
    assert check(written(tmp_path / "a.tex", text), "--context", SCALAR).exit_code == status


def test_a_missing_file_or_context_gets_one_message(tmp_path):
    for arguments in ([tmp_path / "none.tex"], [EXAMPLES / "slip.tex", "--context", "poison"]):
        result = check(*arguments)
        assert (result.exit_code, result.stdout) == (2, "")
    assert "poisson" in result.stderr


def test_no_context_is_said():
    result = check(EXAMPLES / "pca.md")
    assert "No context" in result.stdout
    assert result.exit_code in (0, 3)


def test_the_page_keeps_text_as_text(tmp_path):
    path = written(tmp_path / "<b>.md", r"$2s = s$ $s = \text{<script>alert(1)</script>} ($")
    check(path, "--context", SCALAR, "-o", tmp_path / "out")
    page = (tmp_path / "out" / "<b>.html").read_text("utf-8")
    assert "<math" in page and "refuted" in page
    assert "<script" not in page and "<b>" not in page


def test_pages_of_like_named_files_are_all_kept(tmp_path):
    paths = [written(tmp_path / name, "$2s = s + s$") for name in ("a/hw.tex", "b/hw.tex", "b/hw.md")]
    check(*paths, "--context", SCALAR, "-o", tmp_path / "out")
    assert len(list((tmp_path / "out").rglob("*.html"))) == 3


def test_results_never_overwrite_a_document(tmp_path):
    first, second = (written(tmp_path / name, "$2s = s + s$") for name in ("a.tex", "b.tex"))
    assert check("--gradescope", first, second, "--context", "poisson").exit_code == 2
    assert first.read_text() == "$2s = s + s$"


def test_planted_slips_are_found_on_their_lines(tmp_path):
    generator, planted = random.Random(0), {}
    for number in range(5):
        lines, place = [row for row, _ in SOLUTION], number % len(SOLUTION)
        lines[place] = lines[place].replace(*generator.choice(SOLUTION[place][1]), 1)
        blank = generator.randrange(5)
        written(
            tmp_path / f"{number}.tex",
            "\n" * blank + "\\begin{align}\n" + " \\\\\n".join(lines) + "\\end{align}",
        )
        planted[f"{number}.tex"] = str(blank + 2 + place)
    found = rows(check(tmp_path, "--context", "poisson").stdout)
    assert {name: row["refuted_lines"] for name, row in found.items()} == planted


def test_a_folder_is_graded_whatever_is_in_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written(Path("=cmd.tex"), "$1 = 1$ $\\pi_k = \\pi_k$ Show that $\\pi_k = N_k / N$.")
    written(Path("hidden.tex"), "% derive: off\n$\\pi_k = 1/K$")
    written(Path("nested/right.md"), "$\\pi_k = N_k / N$")
    Path("broken.tex").write_bytes(b"\0\1")
    result = check(".", "--context", "poisson", "--csv", "grades.csv")
    found = rows(Path("grades.csv").read_text("utf-8"))
    assert result.exit_code == 2
    assert {name: row["score"] for name, row in found.items()} == {
        "'=cmd.tex": "0", "broken.tex": "0", "hidden.tex": "0", "right.md": "1",
    }  # fmt: skip
    assert found["hidden.tex"]["refuted_lines"] == "2"
    assert found["broken.tex"]["needs_review"] == "yes"


class Fragile(batch.Job):
    def __call__(self, path):
        if path.name == "fatal.tex":
            os._exit(1)
        return super().__call__(path)


def test_a_dead_process_loses_only_its_file(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)
    paths = [written(tmp_path / f"{name}.tex", "$1 + 1 = 2$") for name in ("a", "b", "fatal", "c", "d")]
    assert [report.status for report in batch.check_all(Fragile(None, False, False), paths)] == [
        0,
        0,
        4,
        0,
        0,
    ]


def test_an_internal_error_stops_no_other_file(tmp_path, monkeypatch):
    real = batch.check_file
    monkeypatch.delenv("DERIVE_TRACEBACK", raising=False)
    monkeypatch.setattr(
        batch, "check_file", lambda path, *a, **k: real(path, *a, **k) if path.stem == "b" else 1 / 0
    )
    result = check(*(written(tmp_path / f"{name}.tex", "$1 + 1 = 2$") for name in "ab"), "--json")
    assert result.exit_code == 4
    assert [file["status"] for file in json.loads(result.stdout)["files"]] == [4, 0]


@pytest.mark.skipif(not shutil.which("bash"), reason="the autograder is a bash script")
def test_the_example_autograder(tmp_path):
    shutil.copytree(ROOT / "examples" / "gradescope", tmp_path / "source")
    written(tmp_path / "submission" / "hw.tex", (EXAMPLES / "slip.tex").read_text("utf-8") + "$N = (N$")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"AUTOGRADER": str(tmp_path), "PATH": path}
    subprocess.run(["bash", tmp_path / "source" / "run_autograder"], env=environment, check=True)
    results = json.loads((tmp_path / "results" / "results.json").read_text("utf-8"))
    *goals, refuted, assumed, review = results["tests"]
    assert [(test["score"], test["status"]) for test in goals] == [
        (0, "failed"),
        (1, "passed"),
        (0, "failed"),
    ]
    assert ":4:" in refuted["output"] and ":3:" in assumed["output"]
    assert ":8:" in review["output"] and review["status"] == "passed"


def test_a_student_who_sends_only_a_pdf_is_told_what_is_missing(tmp_path):
    written(tmp_path / "submission" / "hw.pdf", "%PDF")
    check(tmp_path / "submission", "--context", "poisson", "--gradescope", tmp_path / "results.json")
    assert "there is no .tex, .md or .Rmd file" in (tmp_path / "results.json").read_text("utf-8")
