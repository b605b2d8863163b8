"""derive em"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from reports.options import PATH

if TYPE_CHECKING:
    from derive.em.derivation import Derivation


@click.command("em")
@click.argument("source", metavar="MODEL")
@click.option("--moments", is_flag=True, help="Add the mixture's mean and covariance.")
@click.option("--monotonicity", is_flag=True, help="Add the proof that EM never lowers the likelihood.")
@click.option(
    "-o",
    "--output",
    "folder",
    type=PATH,
    metavar="DIR",
    help="Write it here as a sheet, with numeric checks.",
)
@click.option("--pdf/--no-pdf", default=True, help="With -o, run TeX if it is installed.")
@click.option("--json", "as_json", is_flag=True, help="Print the responsibility, steps and updates as JSON.")
def command(
    source: str, moments: bool, monotonicity: bool, folder: Path | None, pdf: bool, as_json: bool
) -> None:
    """Derive EM for a mixture model, with every step checked.

    MODEL is a .toml file, or a name that `derive models` lists.
    """
    from derive.em.deriver import derive_em
    from derive.proof.verdicts import exit_status

    derivation = derive_em(source, moments=moments, monotonicity=monotonicity)
    if moments and not any(section.key == "moments" for section in derivation.sections):
        click.echo("This model's mean and covariance could not be found.", err=True)
    status = exit_status(derivation.steps)
    if folder:
        from reports.delivery import deliver_task
        from reports.kinds.em import Derived

        model = derivation.model
        status = (
            deliver_task(Derived(model, derivation), model.name, model.title, folder, pdf, quiet=as_json)
            or status
        )
    if as_json:
        from reports.output import print_json

        print_json(_as_json(derivation))
    elif not folder:
        from reports.render.terminal import print_writeup

        print_writeup(derivation.model.title, derivation.sections)
    sys.exit(status)


def _as_json(derivation: "Derivation") -> dict[str, Any]:
    from derive.notation.printer import latex

    return {
        "model": derivation.model.name,
        "responsibility": derivation.responsibility,
        "steps": [step.to_json() for step in derivation.steps],
        "updates": [
            {
                "parameter": update.parameter,
                "symbol": latex(update.symbol),
                "formula": update.formula,
                "equation": update.equation and latex(update.equation),
                "verdict": update.verdict,
                "optimum": update.optimum,
            }
            for update in derivation.updates
        ],
    }
