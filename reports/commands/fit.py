"""derive fit."""

import json
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from time import monotonic
from typing import Any

import click

from derive.errors import InputError
from reports.options import PATH, assignments


@click.command("fit")
@click.argument("model_name", metavar="MODEL")
@click.argument("path", metavar="DATA", type=PATH)
@click.option(
    "-k", "--components", metavar="K", help="How many components: 2, or a range such as 1-5 to choose by BIC."
)
@click.option(
    "--columns", multiple=True, help="The columns to use: a,b or, by symbol, x=a,b. May be repeated."
)
@click.option("--weights", metavar="COLUMN", help="A column that says how often each row counts.")
@click.option("--set", "constants", multiple=True, metavar="NAME=JSON", help="A constant: a=2 or c=[1,2].")
@click.option("--start", type=PATH, help="Start from these parameters (JSON), with no restarts.")
@click.option(
    "--fix", multiple=True, metavar="NAME[=JSON]", help="Hold a parameter at its start, or at this value."
)
@click.option("--iterations", type=click.IntRange(0), help="Take exactly this many plain EM steps.")
@click.option(
    "--restarts", type=click.IntRange(1), default=10, show_default=True, help="How many starts to compare."
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="For the random starts.")
@click.option("--separator", help="The table's separator, if it cannot be told.")
@click.option(
    "--decimal", type=click.Choice([".", ","]), help="The table's decimal mark, if it cannot be told."
)
@click.option("--header/--no-header", default=None, help="Whether the first row names the columns.")
@click.option("--sheet", help="Which sheet of a workbook to read.")
@click.option(
    "-o", "--output", type=PATH, metavar="DIR", help="Write the parameters, responsibilities and a plot here."
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(model_name: str, path: Path, output: Path | None, as_json: bool, **options: Any) -> None:
    """Fit a model to a table of data, with the updates derived from it."""
    from derive.em.model import load_model
    from numeric.fitting import Search, fit_mixture
    from numeric.tables import read_table
    from reports.fits import summary
    from reports.fits.columns import bind_table
    from reports.output import print_json, write_files

    model, components = load_model(model_name), _components(options["components"])
    constants = assignments("--set", options["constants"])
    held = assignments("--fix", [text for text in options["fix"] if "=" in text])
    fixed = [name.strip() for text in options["fix"] if "=" not in text for name in text.split(",")]
    start = (_read_start(options["start"]) if options["start"] else {}) | held
    table = read_table(path, **{name: options[name] for name in ("separator", "decimal", "header", "sheet")})
    bound = bind_table(model, table, options["columns"], options["weights"], constants)
    with bound.naming_cells(), _progress() as progress:
        fit = fit_mixture(
            model,
            bound.data,
            components,
            start=start,
            iterations=options["iterations"],
            weights=bound.weights,
            fixed=[*fixed, *held],
            seed=options["seed"],
            search=Search(options["restarts"]),
            progress=progress,
        )
    files = summary.files(fit, bound) if output else {}
    if output:
        write_files(output, files)
    if as_json:
        print_json(summary.as_json(fit, bound))
        return
    click.echo(summary.as_text(fit, bound))
    if output:
        click.echo(f"\nWrote {', '.join(files)} in {output}.")
    for warning in (*fit.warnings, *bound.notes):
        click.echo(f"Warning: {warning}", err=True)


def _components(text: str | None) -> Sequence[int] | int | None:
    if text is None:
        return None
    if ends := re.fullmatch(r"\s*(\d{1,9})\s*(?:-|–|:|\.\.\.?)\s*(\d{1,9})\s*", text):
        return range(min(map(int, ends.groups())), max(map(int, ends.groups())) + 1)
    if re.fullmatch(r"\s*\d{1,9}\s*(,\s*\d{1,9}\s*)*", text):
        return [int(part) for part in text.split(",")] if "," in text else int(text)
    raise InputError(
        f"-k {text}: this is no number of components.\nWrite 3, a range such as 1-5, or a list such as 2,4,8."
    )


def _read_start(path: Path) -> dict[str, Any]:
    """Parameters by bare name, or all that --json printed."""
    example = 'It should read like {"pi": [0.4, 0.6], "mu": [[0], [1]]}.'
    try:
        start = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: this is not JSON: {error}.\n{example}") from None
    start = start.get("parameters", start) if isinstance(start, dict) else None
    if not isinstance(start, dict) or not start:
        raise InputError(f"{path}: it names no parameters.\n{example}")
    return start


@contextmanager
def _progress() -> Iterator[Callable[[str], None]]:
    """Long work shows on standard error: in one line of a terminal, or else a line every few seconds."""
    terminal = sys.stderr.isatty()
    due, shown = monotonic() + (1 if terminal else 5), False

    def report(text: str) -> None:
        nonlocal due, shown
        if monotonic() >= due:
            click.echo(f"\r{text}\x1b[K" if terminal else text, nl=not terminal, err=True)
            due, shown = monotonic() + (0.1 if terminal else 5), True

    try:
        yield report
    finally:
        if shown and terminal:
            click.echo("\r\x1b[K", nl=False, err=True)
