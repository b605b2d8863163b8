import pytest

from derive.notation.tomlfile import parse_table
from reports.render.html import HtmlWriter
from reports.sheets import solving
from reports.sheets.page import make_page
from reports.sheets.reading import sheet_from_table


@pytest.fixture
def read(tmp_path):
    """A sheet whose first problem has these keys."""
    return lambda keys: sheet_from_table(
        parse_table(f'title = "T"\n[[problem]]\n{keys}', "hw.toml"), "hw", tmp_path
    )


@pytest.fixture
def solve(read):
    """The values that a one-problem sheet computes, and the words of its key."""

    def solved(keys):
        sheet = read(keys)
        solutions = solving.solve([sheet])[0]
        problem = make_page(sheet, "hw", solutions).problems[0]
        blocks = [block for block in (*problem.statement, *problem.solution) if not hasattr(block, "draw")]
        assert "<code>" not in HtmlWriter().blocks(blocks)
        assert not list(solutions[0].faults())
        return solutions[0].values, " ".join(getattr(block, "text", "") for block in blocks)

    return solved
