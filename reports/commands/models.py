"""derive models"""

from collections.abc import Iterable

import click


@click.command("models")
@click.argument("name", required=False)
@click.option("--gallery", is_flag=True, help="Derive the models, and print their updates as Markdown.")
@click.option("--json", "as_json", is_flag=True, help="Print each model's name, title and file as JSON.")
def command(name: str | None, gallery: bool, as_json: bool) -> None:
    """List the bundled models, or print one to start from.

    For example: derive models poisson > mine.toml
    """
    from derive.em.model import bundled_models
    from derive.errors import InputError
    from derive.notation.tomlfile import read_table
    from reports.output import print_json

    paths = bundled_models()
    if name is not None:
        if name not in paths:
            raise InputError(f"{name}: no bundled model has this name.\nThe models are {', '.join(paths)}.")
        paths = {name: paths[name]}
    if gallery:
        click.echo(_gallery(paths), nl=False)
        return
    titles = {model: read_table(path).text("title") for model, path in paths.items()}
    sources = {model: path.read_text(encoding="utf-8") for model, path in paths.items()}
    if as_json:
        print_json(
            {"models": [{"name": model, "title": titles[model], "source": sources[model]} for model in paths]}
        )
    elif name is not None:
        click.echo(sources[name], nl=False)
    else:
        column = max(map(len, paths))
        click.echo("\n".join(f"{model:{column}}  {title}" for model, title in titles.items()))


def _gallery(names: Iterable[str]) -> str:
    from derive.em.deriver import derive_em
    from derive.em.gallery import gallery

    return gallery(map(derive_em, names))
