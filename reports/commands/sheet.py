"""derive sheet"""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reports.options import PATH

if TYPE_CHECKING:
    from reports.sheets.publishing import Edition

MOST_VARIANTS = 999


@click.command("sheet")
@click.argument("sheets", nargs=-1, metavar="[SHEET]...")
@click.option(
    "-o",
    "--output",
    "folder",
    type=PATH,
    default="out",
    show_default=True,
    metavar="DIR",
    help="The folder to write to.",
)
@click.option("--student", is_flag=True, help="Write the student copy, NAME-student, instead of the key.")
@click.option("--key", is_flag=True, help="With --student, write the key as well.")
@click.option(
    "--variants", "count", type=click.IntRange(1, MOST_VARIANTS), metavar="N", help="Draw N variants."
)
@click.option("--seed", type=int, default=0, show_default=True, help="The seed of the variants.")
@click.option("--fragment", is_flag=True, help="Write LaTeX to \\input, with no preamble.")
@click.option(
    "--template",
    "templates",
    multiple=True,
    type=PATH,
    metavar="FILE",
    help="Your own .tex.j2 or .html.j2 template.",
)
@click.option("--pdf/--no-pdf", default=True, help="Run TeX, if it is installed.")
@click.option("--json", "as_json", is_flag=True, help="Print each problem's steps, goals and values as JSON.")
def command(
    sheets: tuple[str, ...], folder: Path, student: bool, key: bool, count: int | None, seed: int,
    fragment: bool, templates: tuple[Path, ...], pdf: bool, as_json: bool,
) -> None:  # fmt: skip
    """Solve, check and typeset homework sheets.

    A SHEET is a .toml file or a bundled name. With none, all bundled sheets are written.
    """
    from reports.delivery import deliver
    from reports.output import print_json
    from reports.sheets.publishing import Style
    from reports.sheets.reading import bundled_sheets

    copies = [True] * (key or not student) + [False] * student
    editions = list(_editions(dict.fromkeys(sheets or bundled_sheets()), copies, count, seed))
    status, files = deliver(editions, folder, Style(fragment, templates, pdf), quiet=as_json)
    if as_json:
        print_json({"sheets": [edition.to_json(files) for edition in editions]})
    sys.exit(status)


def _editions(
    sources: Iterable[str], copies: list[bool], count: int | None, seed: int
) -> Iterator["Edition"]:
    from reports.sheets.publishing import Edition
    from reports.sheets.reading import load_sheet
    from reports.sheets.solving import solve
    from reports.sheets.variants import variants

    sheets = [load_sheet(source) for source in sources]
    if count:
        sheets = [variant for sheet in sheets for variant in variants(sheet, count, seed)]
    for sheet, solutions in zip(sheets, solve(sheets), strict=True):
        name = f"{sheet.name}-{sheet.variant:02}" if count else sheet.name
        yield from (Edition(sheet, solutions, name if key else f"{name}-student", key) for key in copies)
