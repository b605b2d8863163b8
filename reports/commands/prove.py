"""derive prove"""

import sys
from pathlib import Path

import click

from reports.options import PATH


@click.command("prove")
@click.argument("source", metavar="PROOF")
@click.option("-o", "--output", "folder", type=PATH, metavar="DIR", help="Write it here as a sheet.")
@click.option("--pdf/--no-pdf", default=True, help="With -o, run TeX if it is installed.")
@click.option("--json", "as_json", is_flag=True, help="Print the assumptions, steps and goals as JSON.")
def command(source: str, folder: Path | None, pdf: bool, as_json: bool) -> None:
    """Check a written proof, for all sizes.

    PROOF is a .toml file, or a bundled name such as pca.
    """
    from derive.proof.verdicts import Verdict, exit_status, weakest
    from reports.kinds.proof import Written

    task = Written(source)
    proof = task.proof
    reached = weakest(goal.verdict for goal in proof.goals) if proof.goals else Verdict.PROVED
    statuses = {
        exit_status(proof.steps),
        1 if reached == Verdict.REFUTED else 3 * (reached != Verdict.PROVED),
    }
    if folder:
        from reports.delivery import deliver_task

        statuses.add(deliver_task(task, Path(source).stem, proof.title, folder, pdf, quiet=as_json))
    if as_json:
        from reports.output import print_json

        judged = {key: [each.to_json() for each in getattr(proof, key)] for key in ("steps", "goals")}
        print_json({"title": proof.title, "assumptions": proof.assumptions, **judged})
    elif not folder:
        from reports.render.terminal import print_writeup

        print_writeup(proof.title, proof.sections, proof.assumptions)
    sys.exit(1 if 1 in statuses else max(statuses))
