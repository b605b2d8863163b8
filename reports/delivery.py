"""What the commands that typeset have in common: writing sheets, and telling the user how it went."""

from collections.abc import Sequence
from pathlib import Path

import click

from derive.display import verdict_counts
from derive.notation.tomlfile import Table
from reports.kinds.task import Task
from reports.sheets.outline import Problem, Sheet
from reports.sheets.publishing import Edition, Style, faults, is_settled, publish
from reports.sheets.solving import solve

_FILES_LISTED = 12


def deliver(
    editions: Sequence[Edition], folder: Path, style: Style, quiet: bool
) -> tuple[int, tuple[Path, ...]]:
    """The exit status, and the files written. With `quiet`, standard output is left to the caller."""
    if found := faults(editions):
        click.echo("\n".join([*found, "Nothing was written."]), err=True)
        return 1, ()
    published = publish(editions, folder, style)
    if not quiet:
        files = published.files
        click.echo(
            "\n".join(map(str, files)) if len(files) <= _FILES_LISTED else f"{len(files)} files in {folder}"
        )
        solutions = (solution for edition in editions for solution in edition.solutions)
        steps = list({id(step): step for solution in solutions for step in solution.steps}.values())
        if steps:
            click.echo(verdict_counts(steps))
    for note in published.notes:
        click.echo(note, err=True)
    if not (settled := is_settled(editions)):
        click.echo("Some steps or goals are undecided or unread. The key marks them.", err=True)
    return 0 if settled else 3, published.files


def deliver_task(task: Task, name: str, title: str, folder: Path, pdf: bool, quiet: bool) -> int:
    """Write a sheet of one problem, and give the exit status."""
    sheet = Sheet(name, title, (Problem("1", task, Table(name, {})),))
    return deliver([Edition(sheet, solve([sheet])[0], name)], folder, Style(pdf=pdf), quiet)[0]
