"""derive init"""

from pathlib import Path

import click

from reports.options import PATH


@click.command("init")
@click.argument("document", type=PATH)
@click.option("-o", "output", type=PATH, help="The file to write, or - to print it.")
@click.option("--force", is_flag=True, help="Replace that file if it exists.")
@click.option("--json", "as_json", is_flag=True, help="Print the path and the text of the draft as JSON.")
def command(document: Path, output: Path | None, force: bool, as_json: bool) -> None:
    """Draft a context for a .tex or .md document, with its guesses marked.

    For example, derive init homework.tex writes homework.toml.
    """
    from derive.errors import InputError
    from derive.notation.document import read_document
    from derive.notation.drafting import draft
    from reports.output import print_json, write_file

    found = read_document(document)
    if not found.formulas:
        raise InputError(
            f"{document}: the file holds no mathematics.\nGive a .tex or .md file with formulas."
        )
    text, path = draft(found).toml(document.name), output or document.with_suffix(".toml")
    is_printed = str(path) == "-"
    if not is_printed:
        if path.exists() and (not force or path.samefile(document)):
            raise InputError(
                f"{path} exists already.\nChoose another file with -o, or replace a context with --force."
            )
        write_file(path, text)
    if as_json:
        print_json({"path": None if is_printed else str(path), "context": text})
    else:
        click.echo(text, nl=False)
        if not is_printed:
            click.echo(
                f"\nWrote {path}. Correct its guesses, then run: derive check {document} --context {path}"
            )
