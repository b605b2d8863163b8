"""Blocks as LaTeX that needs only amsmath, amssymb and graphicx."""

import re
from collections.abc import Iterable, Sequence
from typing import ClassVar

from derive.writeup import Chain
from reports.render.blocks import Block, Figure
from reports.render.formula import Command, Grid, Row, parse
from reports.render.layout import Line, arrange, chain_lines, display_lines, wrap
from reports.render.prose import Formula, Passage
from reports.render.source import escape, guarded, source
from reports.render.widths import width
from reports.render.writer import Writer, is_numeric

# Ems to a line, less a margin for error in measuring: on our page, and on the article class's narrowest.
PAGE, FRAGMENT = 39.0, 30.5
_LINES_KEPT_TOGETHER = 4  # on one page
_ROWS_TO_A_TABLE = 24  # a table cannot break over pages, so a longer one is set in pieces


class LatexWriter(Writer):
    AROUND: ClassVar = {
        "paragraph": ("", "\n\n"),
        "heading": ("\\deriveheading{", "}\n\n"),
        "note": ("\\derivenote{%\n", "}\n\n"),
        "em": ("\\emph{", "}"),
        "strong": ("\\textbf{\\boldmath ", "}"),
        "code_inline": ("\\texttt{", "}"),
        "fence": ("\\begin{flushleft}\\ttfamily\\small\\parskip=0pt\\obeyspaces\n", "\\end{flushleft}\n\n"),
        "code_line": ("\\mbox{}", "\\par\n"),
        "bullet_list": ("\\begin{itemize}\n", "\\end{itemize}\n\n"),
        "ordered_list": ("\\begin{enumerate}\n", "\\end{enumerate}\n\n"),
        "list_item": ("\\item ", ""),
        "numbered_item": ("\\item[{}.] ", ""),
        "blockquote": ("\\begin{quote}\n", "\\end{quote}\n\n"),
        "softbreak": ("\n", ""),
        "hardbreak": ("\\leavevmode\\newline\n", ""),
        "hr": ("\\noindent\\hrulefill\n\n", ""),
    }

    def __init__(self, room: float = PAGE) -> None:
        self.room = room

    def escape(self, text: str) -> str:
        return escape(text)

    def blocks(self, blocks: Iterable[Block]) -> str:
        """A blank line before a display would leave a blank line on the page."""
        return re.sub(r"\n\s*\n(?=\\begin\{align\*\}|\\\[)", "\n", super().blocks(blocks)).strip()

    def formula(self, formula: Formula) -> str:
        if formula.display:
            return "\n" + self._display(display_lines(formula.latex), self.room - 2) + " "
        rows = wrap(parse(formula.latex), self.room / 2, inline=True)
        return "$" + (r" \allowbreak ".join(self._fitted(row, self.room - 4) for row in rows) or "{}") + "$"

    def chain(self, chain: Chain, stop: str = "") -> str:
        lines = chain_lines(chain.steps, stop)
        if chain.boxed:
            lines = arrange(lines, self.room - 1.5)
            body = lines[0].left + lines[0].right if len(lines) == 1 else (Grid("aligned", tuple(lines)),)
            box = Command(r"\boxed", (body,))
            return f"\\[\n  {self._fitted((box,), self.room)}\n\\]\n"
        return self._display(lines, self.room) + "\n"

    def _display(self, lines: Sequence[Line], room: float) -> str:
        lines = arrange(lines, room)
        if len(lines) == 1:
            return f"\\[\n  {self._fitted(lines[0].left + lines[0].right, room)}\n\\]"
        spare = room - max(width(line.left) for line in lines)
        rows = (f"{guarded(source(left))} &{self._fitted(right, spare)}".strip() for left, right in lines)
        newline = r" \\*" if len(lines) <= _LINES_KEPT_TOGETHER else r" \\"
        return "\\begin{align*}\n  " + f"{newline}\n  ".join(rows) + "\n\\end{align*}"

    def _fitted(self, row: Row, room: float) -> str:
        """What could not be broken, such as a wide matrix, is shrunk."""
        if width(row) <= room:
            return source(row)
        return rf"\derivefit{{{room / self.room:.2f}}}{{$\displaystyle {{}}{source(row)}$}}"

    def table(self, rows: Sequence[Sequence[str]], sources: Sequence[Sequence[str]]) -> str:
        texts = list(zip(*sources, strict=True))
        columns = "".join("r" if is_numeric(column[1:]) else "l" for column in texts)
        shares = self._shares(texts)
        header, *body = (" & ".join(map(_cell, row, shares)) + " \\\\\n" for row in rows)
        starts = range(0, len(body) or 1, _ROWS_TO_A_TABLE)
        pieces = ("".join(body[start : start + _ROWS_TO_A_TABLE]) for start in starts)
        return "".join(f"\\derivetable{{{columns}}}{{%\n{header}}}{{%\n{piece}}}\n\n" for piece in pieces)

    def _shares(self, columns: Sequence[Sequence[str]]) -> list[float]:
        """How much of the line each column of long text gets, if they must wrap. Other columns get 0."""
        widths = [max(map(_text_width, column)) + 1.1 for column in columns]
        long = [size if size > 13 and sum(widths) > self.room else 0 for size in widths]
        spare = max(self.room - sum(widths) + sum(long), self.room / 3)
        return [size and size / sum(long) * spare / self.room - 0.02 for size in long]

    def figure(self, figure: Figure) -> str:
        return f"\\derivefigure{{{figure.name}.pdf}}{{{self.line(figure.description)}}}\n\n"


def _cell(text: str, share: float) -> str:
    return rf"\parbox[t]{{{share:.2f}\linewidth}}{{\raggedright {text}\strut}}" if share else text


def _text_width(text: str) -> float:
    passage = Passage(text)
    return sum(
        0.45 * len(piece) if isinstance(piece, str) else width(parse(piece.latex))
        for piece in passage.pieces(passage.text)
    )
