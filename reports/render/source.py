"""LaTeX source for text and for formulas, in which nothing that a user wrote acts as a command."""

import re
import unicodedata
from itertools import groupby

from reports.render import vocabulary as v
from reports.render.formula import Atom, Command, Fence, Grid, Row, Scripted, Sized, Words, roles
from reports.render.vocabulary import Glyph

OTHER_SCRIPT = r"\derivescript"  # takes a script's name and the text; where it occurs, XeLaTeX is needed

_ESCAPES = {
    **{character: "\\" + character for character in "#$%&_{}"},
    "\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\textquotedbl{}", "`": r"\textasciigrave{}",
    "\xa0": "~", "√": r"\ensuremath{\surd}",
}  # fmt: skip
_LATIN = re.compile(r"(?![ĦħĸĿŀŉŦŧſ])[ -~¡-ſȘ-ț–—‘’‚“”„†‡•…‰‹›€™\n]")  # what pdfLaTeX sets unaided
_EAST_ASIAN = re.compile(
    "[\u1100-\u11ff\u2e80-\ud7af\uf900-\ufaff\ufe30-\ufe4f\uff00-\uffef\U00020000-\U0003ffff]"
)
_SCRIPTS = {"Arabic", "Hebrew", "Devanagari", "Bengali", "Tamil", "Telugu", "Thai", "Cyrillic", "Greek"}
_GREEK_WORD = re.compile(r"[\u0386-\u03ce]{4,}|[\u0386-\u03ce]*[άέήίόύώ]")
_LONG_WORD = re.compile(r"\S{24,}")
_BREAK = "\u200b"
_DELIMITER_SIDES = {"open": "l", "close": "r", "relation": "m"}


def escape(text: str) -> str:
    text = unicodedata.normalize("NFC", text.replace("\t", " "))
    text = "".join(c for c in text if c == "\n" or unicodedata.category(c)[0] != "C")
    text = _LONG_WORD.sub(lambda word: _BREAK.join(re.findall(".{1,8}", word[0])), text)
    scripts = [_script(character, greek=bool(_GREEK_WORD.search(text))) for character in text]
    for place in range(1, len(text) - 1):  # a phrase is one run, so that it can be set from right to left
        if text[place] in (" ", _BREAK) and scripts[place - 1] == scripts[place + 1]:
            scripts[place] = scripts[place - 1]
    runs = groupby(zip(scripts, text, strict=True), key=lambda pair: pair[0])
    escaped = "".join(_run(script, "".join(c for _, c in run)) for script, run in runs)
    return guarded(re.sub(r"([-,'])(?=\1)", r"\1\\kern0pt", escaped))  # no ligatures: -- stays two hyphens


def _script(character: str, greek: bool) -> str:
    """The script for which the character needs a font of its own, if it needs one."""
    if _LATIN.match(character) or character in _ESCAPES or character.isspace() or character == _BREAK:
        return ""
    if _EAST_ASIAN.match(character):
        return "CJK"
    script = unicodedata.name(character, "").partition(" ")[0].title()
    is_symbol = character in v.GLYPHS and not (greek and script == "Greek")
    if is_symbol or character in v.RAISED + v.LOWERED + "ᵀ":
        return ""
    return script if script in _SCRIPTS else "Default"


def _run(script: str, text: str) -> str:
    return (
        f"{OTHER_SCRIPT}{{{script}}}{{{text.replace(_BREAK, '')}}}"
        if script
        else "".join(map(_character, text))
    )


def _character(character: str) -> str:
    if character in _ESCAPES or _LATIN.match(character):
        return _ESCAPES.get(character, character)
    if character in v.GLYPHS:
        return rf"\ensuremath{{{v.GLYPHS[character].latex}}}"
    if character == _BREAK or character.isspace():
        return r"\allowbreak{}" if character == _BREAK else " "
    command = r"\textsubscript" if character in v.LOWERED else r"\textsuperscript"
    return f"{command}{{{_character(unicodedata.normalize('NFKC', character))}}}"


def source(row: Row, spaced: bool = True) -> str:
    """The formula in LaTeX, as a person would space it."""
    text = ""
    for atom, role in zip(row, roles(row), strict=True):
        piece = _atom(atom)
        apart = spaced and role in ("binary", "relation", "operator", "space")
        if apart or (piece[0].isalnum() and re.search(r"\\[a-zA-Z]+$", text[-24:])):
            text += " " * (not text.endswith(" "))
        text += piece + " " * (apart or (spaced and (role == "punctuation" or isinstance(atom, Scripted))))
    return re.sub(r"(?<!\\) +(?=[),]|$)", "", text.lstrip())


def _atom(atom: Atom) -> str:
    match atom:
        case Glyph(latex):
            return latex
        case Words(command, text):
            text = escape(text)
            return command + "{" + (text.replace(" ", r"\,") if "operator" in command else text) + "}"
        case Sized(size, glyph):
            return size + _DELIMITER_SIDES.get(glyph.role, "") + glyph.latex
        case Command(r"\mathbb", ((Glyph(digit, _, "number"),),)):  # amssymb has no such digits
            return rf"\mathbf{{{digit}}}"
        case Command(r"\sqrt", (body, degree)):
            return rf"\sqrt[{{{source(degree)}}}]{{{source(body)}}}"
        case Command(r"\not", (negated,)):
            return rf"\not {source(negated)}"
        case Command(name, arguments):
            return name + "".join(f"{{{source(argument)}}}" for argument in arguments)
        case Scripted(base, lower, upper):
            return _atom(base) + _script_source("_", lower) + _script_source("^", upper)
        case Fence(left, body, right):
            return rf"\left{left.latex} {source(body)} \right{right.latex}"
        case Grid():
            return _grid(atom)


def _script_source(mark: str, row: Row | None) -> str:
    if row is None:
        return ""
    text = source(row, spaced=False)
    return mark + (text if len(text) == 1 and text.isalnum() else f"{{{text}}}")


def _grid(grid: Grid) -> str:
    body = r" \\ ".join(guarded(" & ".join(map(source, cells))) for cells in grid.rows)
    if grid.environment == "substack":
        return rf"\substack{{{body}}}"
    columns = max(map(len, grid.rows))
    most = {"cases": 2, "gathered": 1, "array": 0, "aligned": columns}.get(grid.environment, 10)
    if columns <= most:
        return rf"\begin{{{grid.environment}}} {body} \end{{{grid.environment}}}"
    left, right = (v.GLYPHS[side].latex if side else "." for side in v.ENVIRONMENTS[grid.environment])
    return rf"\left{left} \begin{{array}}{{{'c' * columns}}} {body} \end{{array}} \right{right}"


def guarded(row: str) -> str:
    r"""Source that \\ or \item will not take for its own option."""
    return "{}" + row if row.startswith(("[", "*")) else row
