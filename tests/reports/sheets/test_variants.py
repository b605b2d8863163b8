import pytest

from derive.errors import InputError
from reports.sheets import solving
from reports.sheets.variants import variants

SHEET = """kind = 'boosting'
x = [[0, 0], [1, 1], [2, 0]]
y = [1, -1, 1]
claims = { rounds = 3 }
vary = { examples = [6, 8], coordinates = [0, 9], rounds = [3, 4] }
[[problem]]
kind = 'propagation'
edges = [[1, 2], [2, 3]]
labels = { 1 = 1, 3 = 2 }
vary = { nodes = [6, 9], edges = [8, 10] }
[[problem.part]]
show = ['iteration']
[[problem.part]]
show = ['limit']
[[problem]]
kind = 'information'
tests = { A = [[4, 0], [0, 4]], B = [[3, 1], [1, 3]] }
vary = { counts = [5, 9] }
[[problem]]
solution = 'Words.'
"""


def tasks(sheets):
    return [tuple(problem.task for problem in sheet.problems) for sheet in sheets]


def test_a_variant_depends_on_its_seed_and_number_alone(read):
    sheet = read(SHEET)
    assert tasks(variants(sheet, 2, 5)) == tasks(variants(sheet, 4, 5))[:2] != tasks(variants(sheet, 2, 6))


def test_draws_are_distinct_within_their_ranges_and_never_degenerate(read):
    sheet = read(SHEET)
    drawn = list(variants(sheet, 10, 0))
    assert [len(set(column)) for column in zip(*tasks(drawn), strict=True)] == [10, 10, 10, 1]
    for variant in drawn:
        boost, graph, counts, words = tasks([variant])[0]
        rounds, iteration, limit, gain, _ = solutions = solving.solve([variant])[0]
        assert not [fault for solution in solutions for fault in solution.faults()]
        assert 6 <= len(boost.x) <= 8 and 3 <= rounds.values["rounds"] <= 4
        assert all(round.ties == 1 for round in boost.run.rounds)
        assert 8 <= len(graph.edges) <= 10 and 6 <= len(graph.labels) == len(limit.values["limit"]) <= 9
        assert 0 not in iteration.values["classes"]
        assert all(5 <= sum(column) <= 9 for column in zip(*counts.splits[0], strict=True))
        assert len(gain.values["best"]) == 1
        assert words is sheet.problems[3].task


def test_ranges_that_allow_nothing_are_refused(read):
    with pytest.raises(InputError, match="degenerate"):
        next(variants(read(SHEET.replace("edges = [8, 10]", "edges = [2, 3]")), 1, 0))
    with pytest.raises(InputError, match="no problem has ranges"):
        next(variants(read("solution = 'Words.'"), 1, 0))
