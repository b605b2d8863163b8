"""derive validate."""

import sys
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reports.options import PATH, assignments

if TYPE_CHECKING:
    from numeric.validation.validator import Validation

STYLES = {"agrees": "green", "convention": "yellow", "differs": "bold red", "failed": "bold red"}


@click.command("validate")
@click.argument("model")
@click.argument("code", metavar="CODE.py", type=PATH)
@click.option(
    "--set", "constants", multiple=True, metavar="NAME=JSON", help="A constant, as the code has it."
)
@click.option("-k", "--components", type=click.IntRange(1, 10), help="For code that serves only this K.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 3600, min_open=True),
    default=10,
    show_default=True,
    help="Seconds for each call.",
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="For the generated cases.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(
    model: str,
    code: Path,
    constants: tuple[str, ...],
    components: int | None,
    timeout: float,
    seed: int,
    as_json: bool,
) -> None:
    """Test EM code against the formulas derived from a model.

    CODE.py defines any of e_step(X, params), m_step(X, resp), fit(X, start, iterations) and
    log_likelihood(X, params). It is run, with your permissions.
    """
    from numeric.validation.validator import validate
    from reports.output import print_json

    known = assignments("--set", constants)
    result = validate(model, code, constants=known, components=components, seconds=timeout, seed=seed)
    if as_json:
        print_json(asdict(result))
    else:
        _print(result)
    sys.exit(0 if result.ok else 1)


def _print(result: "Validation") -> None:
    from rich.padding import Padding
    from rich.text import Text

    from reports.render.terminal import console

    out, said = console(), set()
    for check in result.checks:
        out.print(Text.assemble((f"{check.outcome:<12}", STYLES[check.outcome]), check.name))
        if check.outcome != "agrees" and check.detail not in said:
            out.print(Padding(Text(check.detail), (0, 0, 0, 12), expand=False))
        said.add(check.detail)
    counts = Counter(check.outcome for check in result.checks)
    out.print("\n" + ", ".join(f"{outcome}: {count}" for outcome, count in counts.items()))
