"""Blocks as HTML, and whole pages that need no script and no network."""

import re
from base64 import b64encode
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from html import escape
from typing import Any, ClassVar

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from derive.notation.errors import NotationError
from derive.writeup import Chain
from reports.render.blocks import Block, Figure
from reports.render.formula import EMPTY, parse
from reports.render.layout import Line, arrange, chain_lines, display_lines, wrap
from reports.render.mathml import mathml
from reports.render.prose import Formula
from reports.render.writer import Writer, is_numeric

DESKTOP, PHONE, INLINE = 40.0, 19.5, 13.0  # ems to a line, and to a piece of mathematics in running text
_STOPPED = re.compile(r"<math>(?:(?!</math>).)*</math>[.,;:?)]+")


class HtmlWriter(Writer):
    AROUND: ClassVar = {
        "paragraph": ("<p>", "</p>\n"),
        "heading": ("<h4>", "</h4>\n"),
        "note": ('<div class="note">', "</div>\n"),
        "em": ("<em>", "</em>"),
        "strong": ("<strong>", "</strong>"),
        "code_inline": ("<code>", "</code>"),
        "fence": ("<pre>", "</pre>\n"),
        "code_line": ("", "\n"),
        "bullet_list": ("<ul>\n", "</ul>\n"),
        "ordered_list": ("<ol>\n", "</ol>\n"),
        "list_item": ("<li>", "</li>\n"),
        "numbered_item": ('<li value="{}">', "</li>\n"),
        "blockquote": ("<blockquote>", "</blockquote>\n"),
        "softbreak": ("\n", ""),
        "hardbreak": ("<br>\n", ""),
        "hr": ("<hr>\n", ""),
    }

    def __init__(self, pictures: Mapping[str, bytes] | None = None) -> None:
        self.pictures = pictures or {}  # each figure's SVG, by its name

    def escape(self, text: str) -> str:
        return escape(text)

    def blocks(self, blocks: Iterable[Block]) -> str:
        """A browser would break the line between a formula and the stop after it."""
        return _STOPPED.sub(r'<span class="whole">\g<0></span>', super().blocks(blocks))

    def link(self, text: str, address: str) -> str:
        return f'<a href="{escape(address)}">{text}</a>'

    def formula(self, formula: Formula) -> str:
        """What cannot be typeset, such as a student's unread line, is shown as code."""
        try:
            if formula.display:
                return _display(display_lines(formula.latex))
            first, *others = wrap(parse(formula.latex), INLINE, inline=True)
            return "<wbr>".join([mathml(first), *(mathml((EMPTY, *row)) for row in others)])
        except NotationError:
            return f"<code>{escape(formula.latex)}</code>"

    def chain(self, chain: Chain, stop: str = "") -> str:
        return _display(chain_lines(chain.steps, stop), chain.boxed) + "\n"

    def table(self, rows: Sequence[Sequence[str]], sources: Sequence[Sequence[str]]) -> str:
        styles = [' class="number"' * is_numeric(column[1:]) for column in zip(*sources, strict=True)]

        def written(row: Sequence[str], tag: str) -> str:
            cells = (f"<{tag}{style}>{cell}</{tag}>" for cell, style in zip(row, styles, strict=True))
            return f"<tr>{''.join(cells)}</tr>\n"

        body = "".join(written(row, "td") for row in rows[1:])
        return f'<div class="scroll"><table>\n<thead>{written(rows[0], "th")}</thead>\n{body}</table></div>\n'

    def figure(self, figure: Figure) -> str:
        source = "data:image/svg+xml;base64," + b64encode(self.pictures[figure.name]).decode()
        image = f'<img src="{source}" alt="{escape(figure.description.replace("$", ""))}">'
        return f"<figure>{image}<figcaption>{self.line(figure.description)}</figcaption></figure>\n"


def _display(lines: Sequence[Line], boxed: bool = False) -> str:
    """Browsers do not break mathematics, so the page holds a layout for each width of screen."""
    wide, narrow = (arrange(lines, room - 2 * boxed) for room in (DESKTOP, PHONE))
    layouts = {"": wide} if wide == narrow else {" wide": wide, " narrow": narrow}
    return "".join(
        f'<span class="display{name}"><span class="lines{" boxed" * boxed}">'
        + "".join(
            mathml(left, display=True) + mathml((EMPTY, *right), display=True) for left, right in layout
        )
        + "</span></span>"
        for name, layout in layouts.items()
    )


def _trusted(write: Callable[[Any], str]) -> Callable[[Any], Markup]:
    return lambda value: Markup(write(value))


def filters() -> dict[str, Callable[[Any], Markup]]:
    writer = HtmlWriter()
    return {
        "math": _trusted(lambda latex: writer.formula(Formula(latex, display=False))),
        "display": _trusted(lambda latex: writer.formula(Formula(latex, display=True))),
        "markdown": _trusted(writer.markdown),
    }


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(filters())
    return environment


def render(template: str, **values: object) -> str:
    """A page from one of reports/templates."""
    return _environment().get_template(template).render(values)
