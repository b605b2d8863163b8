"""`derive check`: judge each step of LaTeX and Markdown files."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from derive.errors import InputError

if TYPE_CHECKING:
    from reports.checking.batch import Report

PATH = click.Path(path_type=Path, readable=False)
TABLE_NAME = "grades.csv"


@click.command("check")
@click.argument("paths", metavar="FILE...", nargs=-1, required=True, type=PATH)
@click.option("-c", "--context", metavar="C", help="A context file, a model file or a bundled model's name.")
@click.option("-o", "--output", metavar="DIR", type=PATH, help="Write an HTML page for each file.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--csv", "table", metavar="FILE", type=PATH, help="Grade, and write a row for each file.")
@click.option("--gradescope", metavar="FILE", type=PATH, help="Grade one submission, and write results.json.")
@click.option("-v", "--verbose", is_flag=True, help="Show every step, and every formula that is no step.")
def command(
    paths: tuple[Path, ...],
    context: str | None,
    output: Path | None,
    as_json: bool,
    table: Path | None,
    gradescope: Path | None,
    verbose: bool,
) -> None:
    """Check a derivation line by line, or grade a folder of them.

    FILE is .tex, .md or .Rmd. A folder is graded: its table goes to --csv, to DIR/grades.csv, or else
    to standard output. Grading ignores comments that switch checking off.
    """
    from derive.checking.loading import load_context
    from reports.checking.batch import Job, check_all, documents_in, worst_status
    from reports.cli import UNUSABLE_INPUT
    from reports.output import print_json

    folder = any(path.is_dir() for path in paths)
    job = Job(load_context(context) if context else None, bool(folder or table or gradescope), bool(output))
    documents = documents_in(paths)
    _refuse_to_overwrite([*documents, Path(context or "")], table, gradescope)
    if gradescope and not (job.setting and job.setting.goals):
        raise InputError(
            "--gradescope: only goals score.\nGive --context a model, or a context with `goals`."
        )
    nothing = f"{paths[0]}: there is no .tex, .md or .Rmd file in this folder."
    if not documents and not gradescope:
        raise InputError(nothing)
    reports = []
    for report in (
        check_all(job, documents) if documents else [job.failure(paths[0], UNUSABLE_INPUT, nothing)]
    ):
        reports.append(report)
        _show(report, quiet=as_json, brief=folder and not verbose, verbose=verbose)
    if output:
        _write_pages(output, reports, with_table=folder and not table)
    _write_grades(reports, table, gradescope, print_table=folder and not (output or as_json or verbose))
    if as_json:
        print_json({"files": [report.to_json() for report in reports]})
    sys.exit(worst_status(reports))


def _refuse_to_overwrite(inputs: Sequence[Path], *outputs: Path | None) -> None:
    """In `derive check --gradescope a.tex b.tex`, the first file was surely meant as input."""
    from derive.notation.document import SUFFIXES

    for path in filter(None, outputs):
        if path.suffix.lower() in SUFFIXES or path.resolve() in (one.resolve() for one in inputs):
            raise InputError(
                f"{path}: results would overwrite a document.\nName a .csv or .json file for them."
            )


def _show(report: Report, *, quiet: bool, brief: bool, verbose: bool) -> None:
    from reports.checking.diagnostics import diagnostics, summary

    if report.error:
        click.echo(report.error, err=True)
    elif brief and not quiet:
        click.echo(f"{report.result.path}: {summary(report.result)}", err=True)
    elif not quiet:
        click.echo(diagnostics(report.result, verbose=verbose))


def _write_pages(folder: Path, reports: Sequence[Report], *, with_table: bool) -> None:
    from reports.checking.grades import grade_table
    from reports.checking.page import page_names
    from reports.output import write_files

    names = page_names([Path(report.result.path) for report in reports])
    files = {name: report.page for name, report in zip(names, reports, strict=True) if report.page}
    files |= {TABLE_NAME: grade_table(reports)} if with_table else {}
    if files:
        write_files(folder, files)
        click.echo(f"Wrote {folder / next(iter(files)) if len(files) == 1 else folder}", err=True)


def _write_grades(
    reports: Sequence[Report], table: Path | None, results: Path | None, *, print_table: bool
) -> None:
    from reports.checking.grades import grade_table, gradescope
    from reports.output import write_file

    if table:
        write_file(table, grade_table(reports))
    if results:
        write_file(results, json.dumps(gradescope(reports), indent=2))
    if print_table and not (table or results):
        click.echo(grade_table(reports), nl=False)
