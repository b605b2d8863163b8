"""What a page is made of: a write-up's prose and chains, and what computed problems add to them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from derive.writeup import Chain, Prose

if TYPE_CHECKING:
    import matplotlib.figure


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Note:
    """Small print, in Markdown."""

    text: str


@dataclass(frozen=True)
class Table:
    """Each cell is text, with mathematics between dollar signs."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Figure:
    """Drawn only if it is shown. `name` becomes that of its file."""

    name: str
    description: str
    draw: Callable[[], matplotlib.figure.Figure]


Block = Prose | Chain | Heading | Note | Table | Figure
