"""Write-ups in a terminal, with their mathematics in Unicode."""

import re
import textwrap
from collections.abc import Sequence
from html import unescape
from typing import Any

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from derive.notation.text import latex_to_unicode
from derive.proof.verdicts import Verdict
from derive.writeup import Chain, Prose, Section
from reports.render.layout import step_lines
from reports.render.prose import Formula, replace_formulas
from reports.render.smallprint import assumptions, evidence, small_print
from reports.render.source import source

WIDEST, _MARGIN = 100, 11  # columns; the margin holds a verdict
_GLUE = "\xa0"  # a space at which textwrap does not break
VERDICT_STYLES = {
    Verdict.PROVED: "green",
    Verdict.TESTED: "cyan",
    Verdict.REFUTED: "bold red",
    Verdict.ASSUMED: "blue",
    Verdict.UNDECIDED: "yellow",
    Verdict.UNREAD: "magenta",
}


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit with status 1, which here means that something is refuted."""
        self.quiet = True
        raise BrokenPipeError


def console() -> Console:
    """Users' text is printed as it is: square brackets are no markup, and colons no emoji."""
    return _Console(markup=False, highlight=False, emoji=False)


def print_writeup(title: str, sections: Sequence[Section], assumed: Sequence[str] = ()) -> None:
    screen = console()
    room = min(screen.width, WIDEST)
    blocks = [
        [Text(plain(title), "bold")],
        *([_prose(assumptions(f"${each}$" for each in assumed), room)] if assumed else []),
    ]
    for section in sections:
        heading = plain(section.title)
        blocks.append([Text(f"{heading}\n{'─' * min(cell_len(heading), room)}", "bold")])
        blocks += (_prose(b.text, room) if isinstance(b, Prose) else _chain(b, room) for b in section.body)
    steps = [step for section in sections for step in section.steps]
    goals = [goal for section in sections for goal in section.goals]
    blocks += (_prose(paragraph, room) for paragraph in small_print(steps, goals, set()))
    screen.print(Text("\n\n").join(Text("\n").join(lines) for lines in blocks), soft_wrap=True)


def plain(text: str) -> str:
    """The text with its formulas in Unicode."""
    return replace_formulas(text, lambda formula, _: latex_to_unicode(formula.latex))


def _prose(markdown: str, room: int) -> list[Text]:
    """Paragraphs and the items of lists, wrapped with no break inside a short formula."""

    def glued(formula: Formula, offset: int) -> str:
        text = latex_to_unicode(formula.latex).strip()
        return text.replace(" ", _GLUE) if len(text) < room / 2 else text

    text = re.sub(r"\*\*?(\S.*?)\*\*?", r"\1", replace_formulas(markdown.strip(), glued), flags=re.S)
    lines = []
    for paragraph in re.split(r"\n\n+|\n(?= *(?:-|\d+\.) )", text):
        marker = re.match(r" *(?:-|\d+\.) |", paragraph)
        lines += _wrapped(unescape(paragraph), room, " " * len(marker[0] if marker else ""))
    return [Text(line) for line in lines]


def _chain(chain: Chain, room: int) -> list[Text]:
    """Each step with its verdict in the margin. Long left sides have no column of their own."""
    sides = [[latex_to_unicode(source(side)).strip() for side in line] for line in step_lines(chain.steps)]
    room = max(room - _MARGIN, 20)
    column = max(cell_len(left) for left, _ in sides)
    column = column if column + max(cell_len(right) for _, right in sides) + 4 <= room or column < 10 else 0
    lines: list[Text] = []
    for (left, right), step in zip(sides, chain.steps, strict=True):
        indent = 3 + max(column - cell_len(left), 0) if left or column else 5
        formula = re.sub(r"(?<=\S) (?![-+−=≤≥<>] )", _GLUE, f"{left} {right}")
        *first, last = _wrapped(" " * indent + formula, room, " " * (column + 8))
        style, colour = "bold" if chain.boxed else "", VERDICT_STYLES[step.verdict]
        lines += (Text(line, style) for line in first)
        lines.append(
            Text.assemble((last, style), " " * max(room + 2 - cell_len(last), 2), (step.verdict, colour))
        )
        if step.verdict not in (Verdict.PROVED, Verdict.ASSUMED):
            lines.append(Text(" " * 6 + evidence(step), colour))
    return lines


def _wrapped(text: str, room: int, indent: str) -> list[str]:
    """Glued spaces give way only where nothing else will."""
    options: dict[str, Any] = {
        "subsequent_indent": indent,
        "break_on_hyphens": False,
        "break_long_words": False,
    }
    lines = (line.replace(_GLUE, " ") for line in textwrap.wrap(text, room, **options))
    return [piece for line in lines for piece in textwrap.wrap(line, room, **options)] or [""]
