"""Pages through jinja2 templates, ours or the user's. What a template prints is escaped for its format."""

import traceback
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import (
    ChoiceLoader,
    FileSystemLoader,
    PrefixLoader,
    StrictUndefined,
    TemplateSyntaxError,
    pass_context,
)
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment
from markupsafe import Markup

from derive.errors import InputError
from reports.render.writer import Writer
from reports.sheets.page import Blocks, Page

TEMPLATES = Path(__file__).parent.parent / "templates"
# LaTeX is full of jinja2's usual braces.
_LATEX_SYNTAX: dict[str, Any] = {
    "block_start_string": r"\BLOCK{", "block_end_string": "}", "variable_start_string": r"\VAR{",
    "variable_end_string": "}", "comment_start_string": r"\#{", "comment_end_string": "}",
}  # fmt: skip
_WRITER = "the writer"  # no template can spell a name with a space


def is_html(template: Path) -> bool:
    return bool({".html", ".htm"} & set(template.suffixes))


def render_page(page: Page, template: Path, writer: Writer) -> str:
    if not template.is_file():
        raise InputError(
            f"{template}: there is no such template.\nGive the path of a .tex.j2 or .html.j2 file."
        )
    environment = _environment(template.parent.resolve(), is_html(template))
    try:
        return environment.get_template(template.name).render({"sheet": page, _WRITER: writer})
    except Exception as error:
        if template.parent == TEMPLATES or isinstance(error, InputError):
            raise
        raise InputError(f"{template}: {_line(error, template)}{error}\nCorrect the template.") from None


def _line(error: Exception, template: Path) -> str:
    if isinstance(error, TemplateSyntaxError):
        return f"line {error.lineno}: "
    lines = [
        frame.lineno
        for frame in traceback.extract_tb(error.__traceback__)
        if frame.filename.endswith(template.name)
    ]
    return f"line {lines[-1]}: " if lines else ""


@cache
def _environment(folder: Path, html: bool) -> SandboxedEnvironment:
    """The user's template may include or extend ours, which are also found under derive/."""
    ours = FileSystemLoader(TEMPLATES)
    loader = ChoiceLoader(
        [FileSystemLoader(folder, encoding="utf-8-sig"), PrefixLoader({"derive": ours}), ours]
    )
    return SandboxedEnvironment(
        loader=loader, autoescape=True, finalize=_typeset, undefined=StrictUndefined, trim_blocks=True,
        lstrip_blocks=True, keep_trailing_newline=True, **({} if html else _LATEX_SYNTAX),
    )  # fmt: skip


@pass_context
def _typeset(context: Context, value: object) -> Markup:
    writer: Writer = context[_WRITER]
    if isinstance(value, Markup):
        return value
    if isinstance(value, Blocks):
        return Markup(writer.blocks(value))
    return Markup(writer.line(f"{value:g}" if isinstance(value, float) else str(value)))
