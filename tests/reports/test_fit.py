import json

import numpy as np
import pytest
from click.testing import CliRunner
from pytest import approx

from reports.cli import main

DEATHS = "deaths,days\n" + "".join(
    f"{x},{n}\n" for x, n in enumerate([162, 267, 271, 185, 111, 61, 27, 8, 3, 1])
)
LINE = "a,b,c\n1,1,3.1\n1,2,4.9\n1,3,7.1\n1,4,8.9\n"


@pytest.fixture
def fit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(model, table, options="", status=0):
        (tmp_path / "data.csv").write_text(table, encoding="utf-8")
        result = CliRunner().invoke(main, ["fit", model, "data.csv", *options.split()])
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in options and not status else result.output

    return run


def test_the_published_fit_and_its_files(fit, tmp_path):
    text = fit("poisson", DEATHS, "-k 1-3 --weights days -o out")
    assert "0.3598854" in text and "-1989.945860" in text and "chosen" in text
    shares = np.loadtxt(tmp_path / "out/responsibilities.csv", delimiter=",", skiprows=1)
    assert shares[:, 2] @ np.loadtxt(tmp_path / "data.csv", delimiter=",", skiprows=1)[:, 1] == approx(
        0.3598854 * 1096
    )
    assert (tmp_path / "out/fit.png").read_bytes().startswith(b"\x89PNG")
    again = fit("poisson", DEATHS, "--weights days --start out/parameters.json --iterations 0 --json")
    assert again["parameters"] == json.loads((tmp_path / "out/parameters.json").read_text())
    assert again["log_likelihood"] == approx(-1989.945860)


def test_iterations_are_plain_steps_from_the_start(fit, tmp_path):
    (tmp_path / "start.json").write_text('{"pi": [0.5, 0.5], "tau": [1, 2]}', encoding="utf-8-sig")
    result = fit("exponential", "x\n1\n4\n", "--start start.json --iterations 1 --json")
    x = np.array([1, 4])
    first = np.exp(-x) / (np.exp(-x) + np.exp(-x / 2) / 2)
    assert result["parameters"]["tau"][0] == approx(first @ x / first.sum())
    assert (result["iterations"], result["converged"], result["warnings"]) == (1, False, [])


@pytest.mark.parametrize(
    ("model", "table", "options", "columns"),
    [
        ("regressions", LINE.replace("c", "y"), "", {"x": ["a", "b"], "y": ["y"]}),
        ("regressions", LINE, "--columns y=c", {"x": ["a", "b"], "y": ["c"]}),
        ("regressions", LINE, "--columns x=b,a --columns y=3", {"x": ["b", "a"], "y": ["c"]}),
        ("regressions", LINE, "--columns b,c", {"x": ["b"], "y": ["c"]}),
        ("regressions", LINE.partition("\n")[2], "", {"x": ["1", "2"], "y": ["3"]}),
        ("exponential", LINE.replace("b", "x"), "", {"x": ["x"]}),
        ("exponential", "name,wait\nu,1\nv,2\n", "", {"x": ["wait"]}),
        ("gaussian", "x,y\n1,1\n2,5\n3,2\n", "", {"x": ["x", "y"]}),
        ("gaussian", "x,y\n1,1\n2,5\n3,2\n", "--columns x", {"x": ["x"]}),
        ("gaussian-semi-supervised", "y,u\n1,1\n0,5\n0,2\n", "", {"x": ["u"], "y": ["y"]}),
    ],
)
def test_columns_bind_to_symbols(fit, model, table, options, columns):
    assert fit(model, table, f"-k 1 --json {options}")["columns"] == columns


def test_constants_and_held_parameters(fit):
    result = fit("bernoulli-map", "x\n1\n1\n0\n", "-k 1 --set a=3 --set b=2 --set c=2 --json")
    assert result["parameters"]["mu"] == [[approx(4 / 6)]]
    result = fit("gaussian-univariate", "x\n1\n2\n11\n12\n13\n", "-k 2 --fix pi --fix sigma=.5 --json")
    assert result["parameters"] == {"pi": [0.5, 0.5], "mu": approx([1.5, 12]), "sigma": [0.5, 0.5]}


@pytest.mark.parametrize(
    ("model", "table"),
    [
        ("gaussian-univariate", "$_$\n1\n2\n4\n"),
        ("exponential", "x\n0.001\n0.002\n900\n"),
        ("gaussian", "u,v\n1,1\n2,5\n3,2\n"),
        ("regressions", LINE.replace("c", "y")),
        ("gaussian-diagonal", "u,v,w\n1,1,0\n2,5,3\n3,2,1\n"),
        ("bernoulli", "u,v,w\n1,1,0\n0,0,1\n"),
    ],
)
def test_every_kind_of_plot(fit, tmp_path, model, table):
    fit(model, table, "-k 1 -o out")
    assert (tmp_path / "out/fit.png").stat().st_size > 5000


@pytest.mark.parametrize(
    ("model", "table", "options", "message"),
    [
        ("bernoulli", "u,v\n1,1\n1,2\n", "-k 1", "data.csv: row 3, column v: 2 is outside the declared set"),
        ("poisson", "x,w\n1,1\n1,-2\n", "-k 1 --weights w", "row 3, column w: -2 is no weight"),
        ("poisson", DEATHS, "-k 2", "the columns left are deaths, days"),
        ("poisson", DEATHS, "-k 2 --weights day", "Did you mean `days`?"),
        ("poisson", DEATHS, "-k two", "no number of components"),
        ("poisson", DEATHS, "-k 2 --set a=[1", "not JSON"),
        ("poisson", DEATHS, "--start data.csv", "not JSON"),
        ("gaussian-semi-supervised", LINE, "-k 2", "No column is named y"),
    ],
)
def test_bad_input_gets_one_message(fit, model, table, options, message):
    assert message in fit(model, table, options, status=2)
