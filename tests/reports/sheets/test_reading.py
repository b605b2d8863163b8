import pytest

from derive.errors import InputError
from reports.sheets import solving
from reports.sheets.page import make_page

BOOST = "kind = 'boosting'\nx = [0, 1, 2]\ny = [1, -1, 1]\n"
GRAPH = "kind = 'propagation'\nedges = [[1, 2], [2, 3]]\n"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("statment = 'x'", r"problem\[1\].statment: this key is unknown.\nDid you mean `statement`"),
        ("kind = 'bosting'", "Did you mean `boosting`"),
        (r"statement = 'See $x \input{a}$.'", r"statement, column 8: \\input is not among"),
        ("points = -1", "points: this is negative"),
        ("points = 3\n[[problem.part]]\npoints = 1\n[[problem.part]]\npoints = 1.5", "add up to 2.5"),
        ("[[problem]]\nid = 1", r"problem\[2\].id: 1 is already taken"),
        ("solution = 'x'\n[[problem.part]]", "solved in its parts"),
        ("kind = 'em'\nmodel = 'missing.toml'", r"problem\[1\].model: .*missing.toml"),
        ("kind = 'boosting'\nx = [[0], [1, 2]]\ny = [1, 1]", "x: its rows differ"),
        ("kind = 'boosting'\nx = [0, 1]\ny = [0, 1]", "Give each a label, 1 or -1"),
        (BOOST + "vary = { examples = [9, 4] }", "vary.examples"),
        (BOOST + "show = ['round']", "The sections are first-round, rounds, fewest"),
        (BOOST + "claims = { 'alphas[9]' = 1 }", r"no value alphas\[9\]"),
        (BOOST + "claims = { alphas = 1 }", "alphas is a list"),
        (BOOST + "claims = { rounds = 'many' }", "is not a number"),
        (BOOST + "statement = 'It takes <<alphas>>.'", "cannot name what the solution computes"),
        (GRAPH + "labels = { 4 = 1 }", "labels.4: there is no such node"),
        (GRAPH + "labels = { 1 = 1 }\ndelta = -1", "delta"),
        ("kind = 'propagation'\nedges = [[1, 2, -1]]\nlabels = { 1 = 1 }", "edges: .*negative weight"),
        ("kind = 'information'\ntests = { A = [[1, 2]], B = [[1, 3]] }", "same examples"),
    ],
)
def test_a_bad_sheet_gets_the_file_the_key_and_the_cause(read, keys, message):
    with pytest.raises(InputError, match=f"(?s)^hw.toml: .*{message}"):
        sheet = read(keys)
        make_page(sheet, "hw", solving.solve([sheet])[0])


def test_ids_and_points_have_defaults(read):
    problem = read("[[problem.part]]\npoints = 0.5\n[[problem.part]]\npoints = 2").problems[0]
    assert [each.id for each in problem.walk()] == ["1", "1a", "1b"]
    assert problem.worth == 2.5


def test_macros_are_expanded_and_then_held_to_the_same_rules(run, tmp_path):
    text = "title = 'T'\nmacros = '\\newcommand{\\vx}[1]{%s}'\n[[problem]]\nstatement = '$\\vx{y} \\in \\R$'"
    (tmp_path / "a.toml").write_text(text % r"\mathbf{#1}")
    assert run("sheet", "a.toml", "--no-pdf").exit_code == 0
    assert r"$\mathbf{y} \in \mathbb{R}$" in (tmp_path / "out/a.tex").read_text()
    (tmp_path / "a.toml").write_text(text % r"\input{#1}")
    assert run("sheet", "a.toml", "--no-pdf").exit_code == 2
