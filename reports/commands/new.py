"""derive new"""

import shlex
from pathlib import Path

import click

from derive.errors import InputError
from reports.options import PATH

STARTER = Path(__file__).parent.parent / "sheets" / "starter.toml"


@click.command("new")
@click.argument("path", metavar="[FILE]", type=PATH, default="homework.toml")
def command(path: Path) -> None:
    """Start a sheet: a commented file that builds as it is.

    FILE is homework.toml unless you name another. Nothing is overwritten.
    """
    from reports.output import write_file

    if path.is_dir():
        path /= "homework.toml"
    elif path.suffix != ".toml":
        path = path.with_name(path.name + ".toml")
    if path.exists() or path.is_symlink():
        raise InputError(f"{path}: this file exists, and is left as it is.\nName another: derive new FILE.")
    write_file(path, STARTER.read_bytes())
    click.echo(f"Wrote {path}. Edit it, then run: derive sheet {shlex.quote(str(path))} -o out")
