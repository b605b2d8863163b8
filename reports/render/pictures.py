"""Figures as files: PDF for LaTeX, and SVG for the page. The same figure gives the same bytes."""

from collections.abc import Sequence
from io import BytesIO
from typing import NamedTuple

from reports.parallel import in_processes
from reports.render.blocks import Figure


class Picture(NamedTuple):
    pdf: bytes
    svg: bytes


def pictures(figures: Sequence[Figure]) -> dict[str, Picture]:
    """By name. Figures that share their `draw`, as in a key and its student copy, are drawn once."""
    distinct = list({figure.draw: figure for figure in figures}.values())
    drawn = in_processes(_picture, distinct)
    by_draw = {figure.draw: picture for figure, picture in zip(distinct, drawn, strict=True)}
    return {figure.name: by_draw[figure.draw] for figure in figures}


def _picture(figure: Figure) -> Picture:
    from matplotlib import rc_context

    pdf, svg = BytesIO(), BytesIO()
    with rc_context({"svg.hashsalt": "derive", "font.family": "STIXGeneral", "mathtext.fontset": "stix"}):
        drawing = figure.draw()
        if engine := drawing.get_layout_engine():  # left in place, it would make each saving draw twice
            engine.execute(drawing)
            drawing.set_layout_engine(None)
        drawing.savefig(pdf, format="pdf", metadata={"CreationDate": None})
        drawing.savefig(svg, format="svg", metadata={"Date": None})
    return Picture(pdf.getvalue(), svg.getvalue())
