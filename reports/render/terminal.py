"""Write-ups in a terminal, with their mathematics in Unicode."""

import re
from collections.abc import Sequence
from html import unescape

from derive.notation.text import latex_to_unicode
from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from derive.proof.verdicts import Verdict
from derive.writeup import Chain, Prose, Section
from reports.render.layout import chain_lines
from reports.render.prose import replace_formulas
from reports.render.smallprint import assumptions, evidence, small_print
from reports.render.source import source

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


def console(stderr: bool = False) -> Console:
    """Users' text is printed as it is: square brackets are no markup, and colons no emoji."""
    return _Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def print_writeup(title: str, sections: Sequence[Section], assumed: Sequence[str] = ()) -> None:
    screen = console()
    screen.print(plain(title), style="bold")
    if assumed:
        screen.print("", _prose(assumptions(assumed)))
    for section in sections:
        heading = plain(section.title)
        screen.print(f"\n{heading}\n{'─' * min(cell_len(heading), screen.width)}", style="bold")
        for block in section.body:
            screen.print(_prose(block) if isinstance(block, Prose) else _chain(block, screen.width))
    steps = [step for section in sections for step in section.steps]
    for paragraph in small_print(steps, [goal for section in sections for goal in section.goals], set()):
        screen.print("", _prose(Prose(paragraph)))


def plain(text: str) -> str:
    """The text with its formulas in Unicode."""
    return replace_formulas(
        text,
        lambda formula, _: ("\n    {}\n" if formula.display else "{}").format(
            latex_to_unicode(formula.latex)
        ),
    )


def _prose(prose: Prose) -> Text:
    text = Text()
    unwrapped = re.sub(r"(?<=\S)\n(?![\n*-]|\d+\.)", " ", prose.text.strip())
    for place, piece in enumerate(unwrapped.split("**")):
        text.append(unescape(plain(piece)), "bold" if place % 2 else "")
    return text


def _chain(chain: Chain, room: int) -> RenderableType:
    """Each step with its verdict in the margin. A long left side has a line to itself."""
    rows = Table.grid(padding=(0, 1), expand=True)
    rows.add_column(justify="right", no_wrap=True)
    rows.add_column(ratio=1, overflow="fold", style="bold" if chain.boxed else "")
    rows.add_column(no_wrap=True, vertical="bottom")
    for line, step in zip(chain_lines(chain.steps, flagged=False), chain.steps, strict=True):
        left, right = (latex_to_unicode(source(side)).strip() for side in line)
        if len(left) > room / 5:
            left, right = "", f"{left} {right}" if len(left + right) < room - 16 else f"{left}\n{right}"
        verdict = Text(step.verdict, VERDICT_STYLES[step.verdict])
        rows.add_row(Text(left, "bold" if chain.boxed else ""), right, verdict)
        if step.verdict not in (Verdict.PROVED, Verdict.ASSUMED):
            rows.add_row("", Text(evidence(step), VERDICT_STYLES[step.verdict]))
    return Padding(rows, (1, 0, 1, 3))
