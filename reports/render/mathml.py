"""Formulas as MathML Core, which browsers set with no script and no network."""

import unicodedata
from collections.abc import Iterator
from html import escape
from itertools import groupby

from reports.render import vocabulary as v
from reports.render.formula import Atom, Command, Fence, Grid, Row, Scripted, Sized, Words, roles
from reports.render.vocabulary import Glyph, Role
from reports.render.widths import THIN, gap, has_limits, is_tall

_TIGHT = ' lspace="0" rspace="0"'  # spacing is TeX's, and is put between the atoms
_LEANING = "FHKMNPTUVWXYfτ"  # browsers leave out the italic correction that these need
_LEANS = ' class="leans"'
_STRETCHED = (r"\wide", r"\over", r"\under")


def mathml(row: Row, display: bool = False) -> str:
    style = ' displaystyle="true"' if display else ""
    return f"<math{style}>{_row(row)}</math>"


def _row(row: Row, font: str | None = None, script: bool = False) -> str:
    pieces = list(_pieces(_numbers_joined(row), font, script))
    return pieces[0] if len(pieces) == 1 else f"<mrow>{''.join(pieces)}</mrow>"


def _pieces(row: Row, font: str | None, script: bool) -> Iterator[str]:
    before: Role = "open"
    for atom, role in zip(row, roles(row), strict=True):
        space = gap(before, role) if not script or "name" in (before, role) else 0
        if before == "name" and isinstance(atom, Fence):
            space = THIN
        if space and before != "open":
            yield _space(space)
        yield _atom(atom, font, script)
        before = role


def _numbers_joined(row: Row) -> Row:
    joined: list[Atom] = []
    runs = groupby(row, lambda a: isinstance(a, Glyph) and (a.role == "number" or a.text == "."))
    for numeric, atoms in runs:
        run = list(atoms)
        digits = "".join(atom.text for atom in run if isinstance(atom, Glyph))
        joined += [Glyph(digits, digits, "number")] if numeric else run
    return tuple(joined)


def _space(ems: float) -> str:
    return f'<mspace width="{ems}em"/>' if ems > 0 else "<mrow/>"


def _operator(text: str, attributes: str = ' stretchy="false"') -> str:
    return f"<mo{_TIGHT}{attributes}>{escape(text)}</mo>"


def _atom(atom: Atom, font: str | None, script: bool) -> str:
    match atom:
        case Glyph():
            return _glyph(atom, font)
        case Words(r"\operatorname*", text):
            return _operator(text, ' movablelimits="true"')
        case Words(_, text):
            return f"<mtext>{escape(text).replace(' ', '&#160;')}</mtext>"
        case Sized(r"\big", glyph):
            return _operator(glyph.text)
        case Sized(size, glyph):
            height = f"{v.HEIGHTS[size]}em"
            sized = _operator(
                glyph.text, f' stretchy="true" symmetric="true" minsize="{height}" maxsize="{height}"'
            )
            return f"<mrow>{sized}<mi/></mrow>"  # in a row of its own, it keeps its size under a script
        case Fence(left, body, right):
            return _fenced(left.text, _row(body, font, script), right.text, is_tall(body))
        case Scripted(base, lower, upper):
            tags = ("munder", "mover", "munderover") if has_limits(base) else ("msub", "msup", "msubsup")
            tag = tags[0 if upper is None else 1 if lower is None else 2]
            if upper is None and isinstance(base, Glyph):  # a subscript tucks in under its letter
                return (
                    f"<{tag}>{_glyph(base, font).replace(_LEANS, '')}{_row(lower or (), font, True)}</{tag}>"
                )
            scripts = "".join(_row(row, font, True) for row in (lower, upper) if row is not None)
            return f"<{tag}>{_atom(base, font, script)}{scripts}</{tag}>"
        case Command():
            return _command(atom, font, script)
        case Grid(environment, rows):
            cells = ("".join(f"<mtd>{_cell(cell, font, script)}</mtd>" for cell in row) for row in rows)
            table = f'<mtable class="{environment}">{"".join(f"<mtr>{row}</mtr>" for row in cells)}</mtable>'
            opening, closing = v.ENVIRONMENTS.get(environment, ("", ""))
            return _fenced(opening, table, closing, True)


def _cell(cell: Row, font: str | None, script: bool) -> str:
    return _space(gap("symbol", "relation") * (roles(cell[:1]) == ["relation"])) + _row(cell, font, script)


def _fenced(left: str, inside: str, right: str, tall: bool) -> str:
    attributes = ' stretchy="true" symmetric="true"' if tall else ' stretchy="false"'
    opening, closing = (_operator(side, attributes) if side else "" for side in (left, right))
    return f"<mrow>{opening}{inside}{closing}</mrow>"


def _glyph(glyph: Glyph, font: str | None) -> str:
    text = glyph.text
    match glyph.role:
        case "space":
            return _space(v.SPACES[glyph.latex])
        case "name":
            return _operator(text, ' movablelimits="true"')
        case "number":
            return f"<mn>{''.join(_styled(digit, font) for digit in text)}</mn>"
        case "letter" if font is None:
            return f"<mi{_LEANS * (text in _LEANING)}>{text}</mi>"
        case "symbol" if text == "′":
            return '<mi class="prime">′</mi>'
        case "letter" | "symbol":
            return f'<mi mathvariant="normal">{escape(_styled(text, font))}</mi>'
    return _operator(text)


def _styled(character: str, font: str | None) -> str:
    """MathML Core has no fonts: a bold or script letter is a character of its own."""
    if not font:
        return character
    letter = unicodedata.name(character).removeprefix("LATIN ").removeprefix("GREEK ").replace("LETTER ", "")
    upright = font.removesuffix(" ITALIC")
    fonts = (upright, font) if not character.isascii() and character.isupper() else (font, upright)
    for name in (f"{prefix}{style} {letter}" for style in fonts for prefix in ("MATHEMATICAL ", "")):
        try:
            return unicodedata.lookup(name)
        except KeyError:
            continue
    return character


def _command(command: Command, font: str | None, script: bool) -> str:
    name = command.name
    first, *others = (_row(row, v.FONTS.get(name, font), script) for row in command.arguments)
    both = first + "".join(others)
    if name in (r"\bar", r"\overline", r"\underline"):  # a border is the one rule that every font agrees on
        return f'<mrow class="{name[1:]}">{first}</mrow>'
    if name in v.ACCENTS:
        stretchy = str(name.startswith(_STRETCHED)).lower()
        mark = _operator(v.ACCENTS[name], f' stretchy="{stretchy}"')
        below = name.startswith(r"\under")
        return (
            f'<munder accentunder="true">{first}{mark}</munder>'
            if below
            else f'<mover accent="true">{first}{mark}</mover>'
        )
    if name.endswith("binom"):
        return _fenced("(", f'<mfrac linethickness="0">{both}</mfrac>', ")", True)
    forms = {
        r"\frac": f"<mfrac>{both}</mfrac>",
        r"\dfrac": f'<mfrac displaystyle="true">{both}</mfrac>',
        r"\tfrac": f'<mfrac displaystyle="false">{both}</mfrac>',
        r"\sqrt": f"<mroot>{both}</mroot>" if others else f"<msqrt>{first}</msqrt>",
        r"\overset": f"<mover>{''.join(others)}{first}</mover>",
        r"\underset": f"<munder>{''.join(others)}{first}</munder>",
        r"\xrightarrow": f"<mover>{_operator('⟶')}{first}</mover>",
        r"\boxed": f'<mrow class="boxed">{first}</mrow>',
        r"\phantom": f"<mphantom>{first}</mphantom>",
        r"\vphantom": "<mrow/>",
        r"\pmod": _fenced("(", f"<mtext>mod&#160;</mtext>{first}", ")", False),
        r"\not": first.replace("</mo>", "\u0338</mo>"),
    }
    return forms.get(name, first)
