"""The two bundled sheets, against the answers that their assignments call for."""

import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner
from pytest import approx

from reports.cli import main
from reports.render.pdf import compile_pdf
from reports.sheets.reading import bundled_sheets

PROVED = {
    "em-and-boosting": ["1", "2a", "2b", "3.2", "4.1", "4.2", "5.3", "5.4", "5.5", "5.6", "5.7"],
    "mixtures-and-pca": ["1.1", "1.2", "2"],
}
COMPUTED = {"em-and-boosting": ["3.1a", "3.1b", "5.1", "5.2", "5.8"], "mixtures-and-pca": ["3a", "3b", "3c"]}


@pytest.fixture(scope="module")
def sheets(tmp_path_factory):
    result = CliRunner().invoke(
        main, ["sheet", "-o", str(tmp_path_factory.mktemp("out")), "--no-pdf", "--json"]
    )
    assert result.exit_code == 0, result.stderr
    return {sheet["name"]: sheet for sheet in json.loads(result.stdout)["sheets"]}


def parts(sheet):
    return {problem["id"]: problem for problem in sheet["problems"]}


@pytest.mark.parametrize("name", PROVED)
def test_every_part_is_there_and_every_step_and_goal_is_proved(sheets, name):
    found = parts(sheets[name])
    assert list(found) == sorted(PROVED[name] + COMPUTED[name])
    for id in PROVED[name]:
        assert {goal["verdict"] for goal in found[id]["goals"]} == {"proved"}, id
        assert {step["verdict"] for step in found[id]["steps"]} - {"assumed"} == {"proved"}, id


def test_the_computed_answers(sheets):
    values = {id: part["values"] for sheet in sheets.values() for id, part in parts(sheet).items()}
    assert values["3.1a"]["risen"] == [5] and values["3.1a"]["weights_after"][4] == 0.5
    assert values["3.1b"]["errors"] == approx([1 / 5, 1 / 4, 1 / 6])
    assert values["3.1b"]["alphas"] == approx([0.6931, 0.5493, 0.8047], abs=5e-5)
    assert [row[0] for row in values["5.1"]["T"][:2]] == approx([0.0032, 0.3258], abs=5e-5)
    assert values["5.2"]["iterations"] == 71 and values["5.2"]["classes"] == [1, 1, 1, 1, 2, 2, 2, 1, 2, 2]
    assert values["5.8"]["limit"][7][0] == approx(0.6412941158, abs=1e-10)
    assert values["3a"]["restart_iterations"] == 1
    assert [values["3b"]["entropy"], *values["3b"]["gains"]] == approx(
        [0.977001, 0.130690, 0.132138], abs=1e-6
    )
    assert (values["3c"]["covariance"], values["3c"]["mutual_information"]) == approx((0, 0.918296), abs=1e-6)


@pytest.mark.parametrize("name", PROVED)
def test_the_page_needs_no_network_and_typesets_every_formula(sheets, name):
    page = Path(sheets[name]["html"]).read_text(encoding="utf-8")
    assert not re.search(r'<script|<link|<code|(src|href)="(?!data:|#)|url\(', page)
    assert "Errata" in page and "<<" not in page


@pytest.mark.parametrize("name", PROVED)
def test_the_latex_compiles_from_its_folder_with_no_overfull_line(sheets, tex, name):
    path = Path(sheets[name]["tex"])
    figures = {f"figures/{figure.name}": figure.read_bytes() for figure in path.parent.glob("figures/*")}
    assert "Overfull" not in compile_pdf(path.read_text(encoding="utf-8"), figures, name)[1]


def test_the_published_solutions_figures_are_caught(run):
    text = bundled_sheets()["em-and-boosting"].read_text(encoding="utf-8")
    for shown, claim in (
        ('["iteration"]', "iterations = 65"),
        ('["rounds", "fewest"]', '"alphas[3]" = 0.822'),
    ):
        text = text.replace(f"show = {shown}", f"show = {shown}\nclaims = {{ {claim} }}")
    computed = [
        table for table in re.split(r"(?=\[\[problem)", text) if not re.search(r'"(em|proof|2.|4..)"', table)
    ]
    Path("published.toml").write_text("".join(computed), encoding="utf-8")
    result = run("sheet", "published.toml")
    assert result.exit_code == 1 and not Path("out").exists()
    assert "reported 65, computed 71" in result.stderr and "reported 0.822, computed 0.805" in result.stderr
