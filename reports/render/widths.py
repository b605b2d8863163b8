"""How wide a formula is, in ems, by Computer Modern's metrics and TeX's spacing."""

from enum import Enum, auto
from itertools import pairwise, zip_longest

from reports.render import vocabulary as v
from reports.render.formula import Atom, Command, Fence, Grid, Row, Scripted, Sized, Words, roles
from reports.render.vocabulary import Glyph, Role

SCRIPT = 0.8  # a script's letters are 70% as tall, and drawn a little wider
THIN, MEDIUM, THICK = 0.17, 0.22, 0.28
_WIDTHS = {
    **dict.fromkeys(".,;:!|[]", 0.28), **dict.fromkeys("(){}⟨⟩⌊⌋⌈⌉iltjι‖/", 0.42), "⋅": 0.28, "′": 0.3,
    **dict.fromkeys("mMWNKH∞→←⇒⇔…⋯", 1.0), "⟹": 2.2, "⟺": 2.4, "w": 0.75,
}  # fmt: skip
_MARGINS = {r"\dfrac": 0.24, r"\tfrac": 0.24, r"\sqrt": 1.0, r"\boxed": 1.0}
_BY_ROLE = {"number": 0.5, "operator": 1.45, "binary": 0.78, "relation": 0.78}


class Style(Enum):
    DISPLAY = auto()
    TEXT = auto()  # as inside a displayed fraction
    SCRIPT = auto()


def width(row: Row, style: Style = Style.DISPLAY) -> float:
    spaces = 0.0 if style == Style.SCRIPT else sum(gap(*pair) for pair in pairwise(roles(row)))
    return sum(atom_width(atom, style) for atom in row) + spaces


def gap(before: Role, after: Role) -> float:
    """The space that TeX leaves between neighbours."""
    if "relation" in (before, after):
        return THICK * (before != after)
    if "binary" in (before, after):
        return MEDIUM
    if before == "name":
        return THIN * (after not in ("open", "close", "punctuation"))
    return THIN * (
        before in ("operator", "punctuation") or (after in ("name", "operator") and before != "open")
    )


def atom_width(atom: Atom, style: Style = Style.DISPLAY) -> float:
    match atom:
        case Glyph(latex, _, "space"):
            return v.SPACES[latex]
        case Glyph(_, text, "name") | Words(_, text):
            return sum(1.0 if ord(character) > 0x2E80 else 0.5 for character in text)
        case Glyph(_, text, role):
            return _WIDTHS.get(text) or _BY_ROLE.get(role, 0.8 if text.isupper() else 0.56)
        case Sized():
            return 0.75
        case Fence(_, body, _):
            return width(body, style) + (1.8 if is_tall(body) else 1.1)
        case Scripted(base, lower, upper):
            scripts = SCRIPT * max(width(lower or (), Style.SCRIPT), width(upper or (), Style.SCRIPT))
            own = atom_width(base, style)
            return max(own, scripts) if has_limits(base) and style == Style.DISPLAY else own + scripts + 0.05
        case Command(r"\frac", arguments):
            inner, scale = (Style.TEXT, 1.0) if style == Style.DISPLAY else (Style.SCRIPT, SCRIPT)
            return scale * max(width(argument, inner) for argument in arguments) + 0.24
        case Command(name, arguments):
            extra = 1.5 if "binom" in name else _MARGINS.get(name, 0)
            return max(width(argument, style) for argument in arguments) + extra
        case Grid(environment, rows):
            columns = [
                max(width(cell, style) for cell in cells) for cells in zip_longest(*rows, fillvalue=())
            ]
            between = {"aligned": THICK, "substack": 0}.get(environment, 1.0) * (len(columns) - 1)
            return sum(columns) + between + 0.8 * len("".join(v.ENVIRONMENTS.get(environment, "")))


def has_limits(base: Atom) -> bool:
    """Whether scripts go above and below it in a display."""
    match base:
        case Glyph(latex, text, role):
            return text in v.WITH_LIMITS or (role == "operator" and "int" not in latex)
        case Words(name) | Command(name):
            return name in (r"\operatorname*", r"\mathop", r"\underbrace", r"\overbrace")
    return False


def is_tall(row: Row) -> bool:
    """Whether it holds a fraction, a large operator or a matrix."""
    return any(map(_is_tall, row))


def _is_tall(atom: Atom) -> bool:
    match atom:
        case Glyph(role=role):
            return role == "operator"
        case Scripted(base):
            return _is_tall(base)
        case Fence(_, body, _):
            return is_tall(body)
        case Command(name, arguments):
            return name in v.FRACTIONS or any(map(is_tall, arguments))
    return isinstance(atom, Grid | Sized)
