"""Breaking formulas over lines: at the outermost sign that will do, and inside brackets only if need be."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from math import inf
from typing import NamedTuple

from derive.notation import printer
from derive.notation.errors import NotationError
from derive.notation.syntax import Derivative
from derive.proof.verdicts import Step, Verdict
from reports.render import vocabulary as v
from reports.render.formula import (
    EMPTY,
    Atom,
    Command,
    Fence,
    Grid,
    Row,
    Scripted,
    Sized,
    Words,
    parse,
    role,
    roles,
)
from reports.render.vocabulary import Glyph, Role
from reports.render.widths import SCRIPT, atom_width, gap, is_tall, width

QUAD, TIMES = v.GLYPHS[r"\quad"], v.GLYPHS[r"\times"]
_HENCE = (QUAD, v.GLYPHS[r"\Longrightarrow"], *[v.GLYPHS[r"\enspace"]] * 2)
_TRAILING = 3.5  # a step as short as "≤ 0" ends the line before it
INDENT = 2.3  # of a continued line, with its sign
_LINE_COST, _DEPTH_COST, _OVERFLOW_COST = 30, 25, 300
_SPLIT_COST = 130  # of breaking inside brackets that would fit on a line


class Line(NamedTuple):
    """Lines are aligned where `left` meets `right`."""

    left: Row
    right: Row


def step_lines(steps: Sequence[Step]) -> list[Line]:
    """A line for each step, without a left side that only repeats the right side before it."""
    sides = [split_relation(_drawn(step)) for step in steps]
    return sides[:1] + [
        Line((), line.right) if line.left == before.right[1:] else line for before, line in pairwise(sides)
    ]


def chain_lines(steps: Sequence[Step], stop: str = "") -> list[Line]:
    """The steps as a typeset display. One that is neither proved nor assumed says so."""
    lines: list[Line] = []
    for place, (step, (left, right)) in enumerate(zip(steps, step_lines(steps), strict=True)):
        if step.verdict not in (Verdict.PROVED, Verdict.ASSUMED):
            right += (QUAD, Words(r"\text", f"({step.verdict})"))
        if len(steps) == 2 and place and left and _sets_to_zero(steps[0]):
            left, right = lines[0].left, (*lines.pop().right, *_HENCE, *left, *right)
        elif lines and not left and width(right) < _TRAILING:
            left, right = lines[-1].left, lines.pop().right + right
        elif left and lines:
            lines[-1] = Line(lines[-1].left, (*lines[-1].right, v.GLYPHS[","]))
        lines.append(Line(left, right))
    return [*lines[:-1], Line(lines[-1].left, lines[-1].right + parse(stop))]


def _sets_to_zero(step: Step) -> bool:
    claim = step.claim
    return step.verdict == Verdict.ASSUMED and bool(claim and isinstance(claim.left, Derivative))


def _drawn(step: Step) -> Row:
    """The step as written or, if that needs a command that we do not set, as it was read."""
    try:
        return parse(step.latex)
    except NotationError:
        return parse(printer.latex(step.claim)) if step.claim else (Words(r"\texttt", step.latex),)


def display_lines(latex: str) -> list[Line]:
    """The lines of a display as its author wrote them."""
    match parse(latex):
        case (Grid("aligned" | "gathered", rows),):
            return [_joined(cells) for cells in rows]
        case row:
            return [split_relation(row)]


def _joined(cells: Sequence[Row]) -> Line:
    if len(cells) == 1:
        return split_relation(cells[0])
    pairs = (
        (QUAD, QUAD, *cell) if place % 2 and len(cells) > 3 else cell for place, cell in enumerate(cells[1:])
    )
    return Line(cells[0], sum(pairs, ()))


def split_relation(row: Row) -> Line:
    """Cut before the first relation sign that no bracket encloses."""
    for place, (atom, depth) in enumerate(zip(row, _depths(row), strict=False)):
        if depth == 0 and role(atom) == "relation":
            return Line(row[:place], row[place:])
    return Line((), row)


def arrange(lines: Sequence[Line], room: float) -> list[Line]:
    """The same mathematics within `room` ems. Left sides keep a column only while that costs little."""
    column = max(width(line.left) for line in lines)
    if column + max(width(line.right) for line in lines) < room - 0.3 or column < room / 6:
        pieces = [(line.left, _continued(wrap(line.right, room - column - 0.3))) for line in lines]
        return [Line(() if n else left, row) for left, rows in pieces for n, row in enumerate(rows)]
    return [Line((), row) for line, after in _with_next(lines) for row in _hanging(line, after, room)]


def _with_next(lines: Sequence[Line]) -> list[tuple[Line, Line | None]]:
    return list(zip(lines, [*lines[1:], None], strict=True))


def _hanging(line: Line, after: Line | None, room: float) -> list[Row]:
    """The left side on a line of its own, and the rest indented below it."""
    continued = after is not None and not after.left
    if line.left and not continued and width(line.left + line.right) <= room:
        return [line.left + line.right]
    head = _continued(wrap(line.left, room)) if line.left else []
    return head + [(QUAD, *row) for row in _continued(wrap(line.right, room - 1.3))]


def _continued(rows: list[Row]) -> list[Row]:
    """Indent all but the first row. An empty group keeps a leading + or − spaced as an operator."""
    return rows[:1] + [row if role(row[0]) == "relation" else (QUAD, EMPTY, *row) for row in rows[1:]]


def wrap(row: Row, room: float, inline: bool = False) -> list[Row]:
    """The cheapest way to break the row. In running text, pieces may rejoin, so no × is put between them."""
    if width(row) <= room:
        return [row]
    row = _opened(row, max(room - INDENT, 6))
    kinds, depths = roles(row), _depths(row)
    gaps = [0.0, *map(gap, kinds, kinds[1:])]
    edges = [0.0, *accumulate(atom_width(atom) + space for atom, space in zip(row, gaps, strict=True))]
    whole = {
        place
        for start, end in _brackets(kinds)
        if edges[end + 1] - edges[start] < room - INDENT - 1
        for place in range(start + 1, end + 1)
    }
    breaks = {
        place: cost + _DEPTH_COST * depths[place] + _SPLIT_COST * (place in whole)
        for place in range(1, len(row))
        if (cost := _break_cost(row, kinds, place)) < inf
    }
    best: dict[int, tuple[float, list[int]]] = {0: (0, [])}
    for end, cost in (breaks | {len(row): 0}).items():
        options: list[tuple[float, list[int]]] = []
        for start in reversed(best):
            spare = room - (edges[end] - edges[start]) - INDENT * (start > 0)
            if spare < 0 and options:
                break
            fit = -spare * _OVERFLOW_COST if spare < 0 else 12 * (spare / room) ** 2
            options.append((best[start][0] + _LINE_COST + cost + fit, [*best[start][1], start]))
        best[end] = min(options)
    starts = best[len(row)][1]
    return [
        (TIMES,) * (not inline and start > 0 and _is_product(row, kinds, start)) + row[start:end]
        for start, end in zip(starts, [*starts[1:], len(row)], strict=True)
    ]


def _depths(row: Row) -> list[int]:
    """How many brackets are open before each atom."""
    return [0, *accumulate({"open": 1, "close": -1}.get(role(atom), 0) for atom in row)]


def _brackets(kinds: Sequence[Role]) -> Iterator[tuple[int, int]]:
    """The places of each pair."""
    opened = []
    for place, kind in enumerate(kinds):
        if kind == "open":
            opened.append(place)
        elif kind == "close" and opened:
            yield opened.pop(), place


def _break_cost(row: Row, kinds: Sequence[Role], place: int) -> float:
    before, after = role(row[place - 1]), kinds[place]
    if before in ("open", "binary", "relation", "name") or after in ("close", "punctuation", "space"):
        return inf
    if row[place - 1] in (QUAD, v.GLYPHS[r"\qquad"]):
        return -45
    if after == "relation":
        return 0
    if after == "binary" or before == "punctuation":
        return 5 if row[place] in (v.GLYPHS["+"], v.GLYPHS["-"]) else 15
    if _is_product(row, kinds, place):
        return 45 if after == "operator" or before == "close" else 70
    opens = after in ("open", "operator") or isinstance(row[place], Fence | Command | Words)
    return 90 if opens else inf


def _is_product(row: Row, kinds: Sequence[Role], place: int) -> bool:
    """Whether two neighbours are surely multiplied, and not an operator or a function and its argument."""
    before, after = row[place - 1], row[place]
    if kinds[place - 1] not in ("letter", "number", "symbol", "close") or _is_no_factor(before):
        return False
    if kinds[place] == "open" or isinstance(after, Fence):
        return kinds[place - 1] == "close" or isinstance(before, Fence) or is_tall((before,))
    if isinstance(after, Glyph) and after.role in ("number", "symbol"):
        return False
    return kinds[place] in ("letter", "symbol", "operator", "name") and not _is_no_factor(after)


def _is_no_factor(atom: Atom) -> bool:
    match atom:
        case Scripted(inner) | Command(r"\frac" | r"\dfrac", ((inner, *_), _)):
            return _is_no_factor(inner)
        case Glyph(_, text):
            return text in ("∂", "∇", "d", "|", "‖", "/", "−", "+", ".")
    return isinstance(atom, Words)


def _opened(row: Row, room: float) -> Row:
    return tuple(part for atom in row for part in _open(atom, room))


def _open(atom: Atom, room: float) -> Row:
    """A wide atom as smaller ones, or with its own contents stacked."""
    size = atom_width(atom)
    match atom:
        case Fence(left, body, right) if size > room / 2:
            height = r"\bigg" if is_tall(body) else r"\big"
            opening, closing = replace(left, role="open"), replace(right, role="close")
            return (Sized(height, opening), *_opened(body, room), Sized(height, closing))
        case Scripted(Fence() as base) if size > room / 2:
            *inside, last = _open(base, room)
            return (*inside, replace(atom, base=last))
        case _ if size <= room:
            return (atom,)
        case Scripted(base, lower, upper):
            spare = max(room - atom_width(base), 6) / SCRIPT
            lower, upper = (row and _stacked(row, spare, "substack") for row in (lower, upper))
            return (Scripted(base, lower, upper),)
        case Command(name, arguments):
            return (Command(name, tuple(_stacked(row, room - 1, "aligned") for row in arguments)),)
        case Words(r"\text", text):
            return tuple(Words(r"\text", word + " ") for word in text.split())
    return (atom,)


def _stacked(row: Row, room: float, environment: str) -> Row:
    rows = wrap(row, room)
    if len(rows) == 1:
        return rows[0]
    indent = ((),) if environment == "aligned" else ()
    return (Grid(environment, tuple((*indent, row) for row in _continued(rows))),)
