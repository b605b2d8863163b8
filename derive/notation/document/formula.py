"""One piece of mathematics, and where it stands in its document."""

from bisect import bisect
from dataclasses import dataclass
from itertools import accumulate

from derive.lazy import lazy


@dataclass(frozen=True)
class Formula:
    """What stands between two delimiters. Comments are blanked out, so every offset is true."""

    text: str
    line: int  # of the first character; lines and columns count from 1
    column: int
    display: bool
    part: int = 0  # how many headings and problems come before it
    before: str = ""  # the prose that leads up to it
    after: str = ""
    file: str = ""  # set in a file that the document includes
    switches: tuple[int, ...] = ()  # the offsets at which comments turn checking off, on, off, ...
    fault: str = ""  # why it cannot be read at all

    @lazy
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.text.split("\n"))]

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column in the file."""
        row = bisect(self._line_starts, min(offset, len(self.text))) - 1
        return self.line + row, offset - self._line_starts[row] + (1 if row else self.column)

    def checked(self, offset: int) -> bool:
        """Whether checking is switched on there."""
        return bisect(self.switches, offset) % 2 == 0
