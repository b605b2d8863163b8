"""The walk over blocks and Markdown that every output format shares."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise, starmap
from typing import ClassVar

from markdown_it.tree import SyntaxTreeNode

from derive.writeup import Chain, Prose
from reports.render.blocks import Block, Figure, Heading, Note, Table
from reports.render.prose import Formula, Passage


class Writer(ABC):
    # What stands before and after each kind of Markdown node, a "note" and a "numbered_item".
    AROUND: ClassVar[Mapping[str, tuple[str, str]]]

    @abstractmethod
    def escape(self, text: str) -> str: ...

    @abstractmethod
    def formula(self, formula: Formula) -> str: ...

    @abstractmethod
    def chain(self, chain: Chain, stop: str = "") -> str: ...

    @abstractmethod
    def table(self, rows: Sequence[Sequence[str]], sources: Sequence[Sequence[str]]) -> str:
        """The header and rows as already written, and as text to measure."""

    @abstractmethod
    def figure(self, figure: Figure) -> str: ...

    def link(self, text: str, address: str) -> str:
        shown = self.escape(address)
        return text if text == shown else f"{text} ({shown})"

    def blocks(self, blocks: Iterable[Block]) -> str:
        return "".join(starmap(self._block, pairwise([*blocks, Heading("")])))

    def line(self, text: str) -> str:
        """Plain text with mathematics, such as a title."""
        passage = Passage(" ".join(text.split()))
        return self._pieces(passage, passage.text.replace(r"\$", "$"), inline=True)

    def markdown(self, text: str) -> str:
        passage = Passage(text)
        return self._node(passage.tree(), passage)

    def _block(self, block: Block, after: Block) -> str:
        match block:
            case Prose(text):
                return self.markdown(text)
            case Chain():
                goes_on = isinstance(after, Chain) or (isinstance(after, Prose) and after.text[:1].islower())
                return self.chain(block, "" if block.boxed else "," if goes_on else ".")
            case Heading(text):
                return self._around("heading", self.line(text))
            case Note(text):
                return self._around("note", self.markdown(text))
            case Table(header, rows):
                return self.table([[*map(self.line, row)] for row in (header, *rows)], (header, *rows))
        return self.figure(block)

    def _around(self, kind: str, inside: str) -> str:
        before, after = self.AROUND.get(kind, ("", ""))
        return before + inside + after

    def _pieces(self, passage: Passage, text: str, inline: bool = False) -> str:
        return "".join(
            self.escape(piece)
            if isinstance(piece, str)
            else self.formula(Formula(piece.latex, piece.display and not inline))
            for piece in passage.pieces(text)
        )

    def _node(self, node: SyntaxTreeNode, passage: Passage) -> str:
        match node.type:
            case "text" | "code_inline":
                inline = (
                    node.parent is None
                    or node.parent.parent is None
                    or node.parent.parent.type != "paragraph"
                )
                return self._around(node.type, self._pieces(passage, node.content, inline))
            case "fence":
                lines = (self._pieces(passage, line, inline=True) for line in node.content.splitlines())
                return self._around("fence", "".join(self._around("code_line", line) for line in lines))
            case "ordered_list":
                before, after = self.AROUND["numbered_item"]
                items = (
                    before.format(number)
                    + "".join(self._node(child, passage) for child in item.children)
                    + after
                    for number, item in enumerate(node.children, int(node.attrs.get("start", 1)))
                )
                return self._around(node.type, "".join(items))
            case "table":
                rows = [row.children for group in node.children for row in group.children]
                sources = [[passage.restored(cell.children[0].content) for cell in row] for row in rows]
                return self.table([[self._node(cell, passage) for cell in row] for row in rows], sources)
        inside = "".join(self._node(child, passage) for child in node.children)
        if node.type == "link":
            return self.link(inside, str(node.attrs["href"]))
        return self._around(node.type, inside)


def is_numeric(cells: Iterable[str]) -> bool:
    """Whether a column holds numbers, which are set flush right."""
    return all(re.match(r"\$?([-+−]?[\d.]+(\$|$|/|\^| ?\\times)|\\t?frac|$)", cell) for cell in cells)
