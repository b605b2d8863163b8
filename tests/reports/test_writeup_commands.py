import json
from pathlib import Path

import pytest

from derive.proof.written import bundled_proofs


def test_em_prints_json_and_nothing_else(run):
    result = run("em", "gamma", "--json")
    output = json.loads(result.stdout)
    updates = {update["parameter"]: update for update in output["updates"]}
    assert result.exit_code == 0 and "r_{ik}" in output["responsibility"]
    assert updates["a"]["formula"] is None and updates["a"]["equation"] and updates["b"]["formula"]
    assert updates["pi"]["verdict"] == "proved" and updates["pi"]["optimum"] == "maximum"
    assert {step["verdict"] for step in output["steps"]} == {"proved", "assumed"}


def test_em_reads_without_latex_in_a_narrow_terminal(run, monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    text = run("em", "exponential").stdout
    assert "τ" in text and "proved" in text and "\\" not in text and "$" not in text
    assert max(map(len, text.splitlines())) <= 64  # accents take no room


def test_em_writes_a_sheet_with_its_optional_sections(run):
    result = run("em", "poisson", "--moments", "--monotonicity", "-o", "out", "--no-pdf")
    assert result.exit_code == 0, result.output
    page = Path("out/poisson.html").read_text(encoding="utf-8")
    assert all(words in page for words in ("Numeric check", "variance", "Jensen"))


def test_a_bad_model_gets_one_message(run):
    Path("bad.toml").write_text("data = ['x_i \\in \\mathbb{R}']\ndensity = 'a_k x_i'")
    result = run("em", "bad.toml", "--json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.startswith("bad.toml: density, column 1")


def test_prove_prints_assumptions_and_goals(run):
    result = run("prove", "pca")
    assert result.exit_code == 0 and "Assumptions" in result.stdout and "The goal is proved" in result.stdout
    assert json.loads(run("prove", "pca", "--json").stdout)["goals"][0]["verdict"] == "proved"


@pytest.mark.parametrize("output", [(), ("-o", "out")])
def test_a_refuted_proof_fails_and_writes_nothing(run, output):
    text = bundled_proofs()["pca"].read_text(encoding="utf-8")
    Path("wrong.toml").write_text(text.replace("z_i - z_i", "z_i + z_i"), encoding="utf-8")
    result = run("prove", "wrong.toml", *output)
    assert result.exit_code == 1 and "refuted" in result.output and "left side is" in result.output
    assert not Path("out").exists()


@pytest.mark.parametrize(("said", "status"), [(r"\vx", 0), (r"\input{a}", 2)])
def test_a_proofs_sentences_may_use_its_macros_and_nothing_that_acts(run, said, status):
    Path("own.toml").write_text(rf"""macros = '\newcommand{{\vx}}{{y}}'
symbols = ['\vx \in \R']
[[part]]
goals = ['\vx + \vx = 2 \vx']
[[part.step]]
say = 'Add ${said}$ to itself:'
show = '\vx + \vx = 2 \vx'
""")
    result = run("prove", "own.toml", "-o", "out", "--no-pdf")
    assert result.exit_code == status, result.output
    assert "own.toml" in result.stderr if status else r"\vx" not in Path("out/own.tex").read_text()
