"""Markdown with mathematics. Formulas are set aside first, so that Markdown never sees their _, * or |."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from reports.render import vocabulary as v

_PARAGRAPH = r"(?:\\.|[^\\$\n]|\n(?![ \t]*\n))"
_MATHEMATICS = re.compile(
    rf"""
    (?P<ticks>`+)(?:.+?)(?P=ticks) | \\[\\$]                # code, and an escaped dollar, hold no formula
    | \$\$(?P<display>.+?)\$\$ | \\\[(?P<bracketed>.+?)\\\]
    | (?P<environment>\\begin\{{(?P<name>(?:{"|".join(v.DISPLAYS)})\*?)\}}.+?\\end\{{(?P=name)\}})
    | \\\((?P<rounded>.+?)\\\)
    | \$(?P<inline>(?!\s){_PARAGRAPH}+?(?<!\s) | \ {_PARAGRAPH}+?\ )\$(?!\d)   # "$5 and $6" is money
    """,
    re.S | re.X,
)
_OPEN, _CLOSE = "\ue000", "\ue001"  # of private use, so no text holds them
_STAND_IN = re.compile(f"{_OPEN}(\\d+){_CLOSE}")
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["image", "code", "lheading"])


class Formula(NamedTuple):
    latex: str
    display: bool

    def __str__(self) -> str:
        return f"$${self.latex}$$" if self.display else rf"\({self.latex}\)"


def replace_formulas(text: str, change: Callable[[Formula, int], str]) -> str:
    """Put `change(formula, offset)` for each formula and its delimiters."""

    def replaced(match: re.Match[str]) -> str:
        for group in ("display", "bracketed", "environment", "rounded", "inline"):
            if match[group]:
                return change(Formula(match[group], group not in ("rounded", "inline")), match.start(group))
        return match[0]

    return _MATHEMATICS.sub(replaced, text)


class Passage:
    """A text with stand-ins for its formulas."""

    def __init__(self, text: str) -> None:
        self.formulas: list[Formula] = []
        self.text = replace_formulas(text.replace(_OPEN, "").replace(_CLOSE, ""), self._set_aside)

    def _set_aside(self, formula: Formula, offset: int) -> str:
        self.formulas.append(formula)
        return f"{_OPEN}{len(self.formulas) - 1}{_CLOSE}"

    def tree(self) -> SyntaxTreeNode:
        return SyntaxTreeNode(_MARKDOWN.parse(self.text))

    def pieces(self, text: str) -> Iterator[str | Formula]:
        """Any part of the text, with its formulas put back."""
        for place, piece in enumerate(_STAND_IN.split(text)):
            yield self.formulas[int(piece)] if place % 2 and int(piece) < len(self.formulas) else piece

    def restored(self, text: str) -> str:
        return "".join(map(str, self.pieces(text)))


def as_markdown(line: str) -> str:
    """Markdown that shows a line of plain text, with its mathematics, as it is."""
    passage = Passage(" ".join(line.split()))
    return passage.restored(
        re.sub(r"(?!\\\$)[\\`*_\[\]<>&#+.)-]", lambda mark: f"&#{ord(mark[0])};", passage.text)
    )
