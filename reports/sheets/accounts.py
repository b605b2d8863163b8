"""What a key says of its own checking: the opening summary, and the tables of numeric checks."""

from collections.abc import Iterator, Sequence

from derive.display import tallied
from derive.proof.verdicts import Verdict, weakest
from derive.wording import listed
from reports.kinds.numerals import significant
from reports.render.blocks import Block, Note, Table
from reports.sheets.outline import Sheet
from reports.sheets.solving import Solution

_MEANINGS = {
    "proved": "**Proved**: a proof kernel derived every step for all sizes, and an independent evaluator"
    " tried to refute it. An assumed step is a definition, a hypothesis, or a derivative set to zero.",
    "tested": "**Tested**: some step or goal is not proved, though it held at every point tried.",
    "not settled": "**Not settled**: some step or goal could be neither proved nor tested.",
    "computed": "**Computed**: the numbers were worked out from the problem's data.",
    "in words": "**In words**: an argument that no machine checked.",
}


def summary(sheet: Sheet, solutions: Sequence[Solution]) -> tuple[Block, ...]:
    topics = {part.id: part.title or problem.title for problem in sheet.problems for part in problem.walk()}
    rows = [
        (
            solution.problem.id,
            topics[solution.problem.id],
            listed(_bases(solution) or ["no solution given"]).capitalize(),
            tallied(solution.steps),
            str(len(solution.checks + solution.claims) or ""),
        )
        for solution in solutions
    ]
    header = ("Part", "Topic", "Solution", "Steps", "Checks")
    filled = [column for column in zip(header, *rows, strict=True) if any(column[1:])]
    titles, *cells = zip(*filled, strict=True)
    used = {basis for solution in solutions for basis in _bases(solution)}
    return Table(titles, cells), Note(" ".join(text for basis, text in _MEANINGS.items() if basis in used))


def _bases(solution: Solution) -> list[str]:
    """How the solution is known to be right."""
    verdicts = solution.verdicts - {Verdict.ASSUMED}
    judged = {Verdict.PROVED: "proved", Verdict.TESTED: "tested"}.get(weakest(verdicts), "not settled")
    computed = any(answer.values for answer in solution.answers)
    words = bool(solution.problem.solution) or (
        any(answer.blocks for answer in solution.answers) and not verdicts and not computed
    )
    return [judged] * bool(verdicts) + ["computed"] * computed + ["in words"] * words


def checks_table(solution: Solution) -> Iterator[Block]:
    rows = [(check.name, check.detail, f"${significant(check.difference, 1)}$") for check in solution.checks]
    if rows:
        yield Table(("Numeric check", "Tried on", "Largest gap"), rows)
