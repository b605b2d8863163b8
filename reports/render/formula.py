"""A formula as it is drawn, with no thought of what it means.

Mathematics reaches LaTeX and HTML only by way of this tree, which can hold nothing but the vocabulary.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, replace

from derive.notation.errors import NotationError
from reports.render import vocabulary as v
from reports.render.vocabulary import Glyph, Role

MAX_NESTING = 60
_TOKEN = re.compile(
    r"\\operatorname\*|\\tag\*|\\[a-zA-Z]+|\\\\(?:\[[-\d."
    rf" ]+[a-z][a-z]\])?|\\.|:=|[{v.RAISED}]+|[{v.LOWERED}]+|\S",
    re.S,
)
_SIZE = re.compile(r"(\\[bB]igg?)([lrm]?)")
_SIDES: dict[str, Role] = {"l": "open", "r": "close", "m": "relation", "": "symbol"}
_NO_DELIMITER = Glyph(".", "", "symbol")
_CLOSERS = ("}", r"\right", r"\end", "&", "\\\\", "")


@dataclass(frozen=True)
class Words:
    command: str
    text: str


@dataclass(frozen=True)
class Sized:
    r"""A delimiter of a fixed height, such as \Bigl(."""

    size: str
    glyph: Glyph


@dataclass(frozen=True)
class Command:
    """With no name, a group in braces. A root's second argument is its degree."""

    name: str
    arguments: tuple[Row, ...]


@dataclass(frozen=True)
class Scripted:
    base: Atom
    lower: Row | None = None
    upper: Row | None = None


@dataclass(frozen=True)
class Fence:
    left: Glyph
    body: Row
    right: Glyph


@dataclass(frozen=True)
class Grid:
    environment: str  # or "substack"
    rows: tuple[tuple[Row, ...], ...]


Atom = Glyph | Words | Sized | Command | Scripted | Fence | Grid
Row = tuple[Atom, ...]
EMPTY = Command("", ((),))


def parse(latex: str) -> Row:
    """Raises NotationError for anything that is not allowed, or that TeX would stumble on."""
    if (place := latex.find("^^")) >= 0:
        raise NotationError(place, "^^ is not allowed in mathematics.", "Write the character itself.")
    reader = _Reader(latex)
    rows = reader.rows("")
    return rows[0][0] if len(rows) == len(rows[0]) == 1 else (Grid("aligned", rows),)


def role(atom: Atom) -> Role:
    match atom:
        case Glyph():
            return atom.role
        case Scripted(inner) | Sized(_, inner) | Command(r"\overset" | r"\underset", (_, (inner,))):
            return role(inner)
        case Words(r"\operatorname" | r"\operatorname*") | Command(r"\mathop"):
            return "name"
        case Command(r"\mathrel" | r"\xrightarrow" | r"\not"):
            return "relation"
        case Command(r"\mathbin"):
            return "binary"
    return "symbol"


def roles(row: Row) -> list[Role]:
    """Each atom's role in its place: a sign with nothing to its left is no binary operator."""
    found: list[Role] = []
    before: Role = "open"
    for own in map(role, row):
        unary = own == "binary" and before in ("open", "binary", "relation", "punctuation", "operator")
        found.append("symbol" if unary else own)
        before = before if own == "space" else found[-1]
    return found


class _Reader:
    def __init__(self, latex: str) -> None:
        self.latex, self.depth = latex, 0
        self.pending = [
            (token, match.start()) for match in _TOKEN.finditer(latex) for token in _spelled(match[0])
        ][::-1]
        self.offset = 0

    @property
    def next(self) -> str:
        return self.pending[-1][0] if self.pending else ""

    def take(self) -> str:
        token, self.offset = self.pending.pop() if self.pending else ("", len(self.latex))
        return token

    def error(self, cause: str, remedy: str = "Check the braces and brackets.") -> NotationError:
        return NotationError(self.offset, cause, remedy)

    def expect(self, token: str) -> None:
        if (found := self.take()) != token:
            raise self.error(f"expected {token or 'the end'}, but found {found or 'the end'}.")

    def rows(self, end: str) -> tuple[tuple[Row, ...], ...]:
        rows = [[self.row()]]
        while self.next in ("&", "\\\\"):
            if self.take() != "&":
                rows.append([])
            rows[-1].append(self.row())
        self.expect(end)
        return tuple(map(tuple, rows[:-1] if rows[1:] and rows[-1] == [()] else rows))

    def row(self, closers: Collection[str] = _CLOSERS) -> Row:
        atoms: list[Atom] = []
        while self.next not in closers:
            if self.next in v.IGNORED:
                self.take()
            elif self.next in v.IGNORED_WITH_ARGUMENT:
                self.take()
                self.verbatim()
            elif self.next in ("^", "_", "'"):
                atoms.append(self.script(atoms.pop() if atoms else EMPTY))
            else:
                atoms.append(self.atom())
        return tuple(atoms)

    def script(self, base: Atom) -> Scripted:
        scripted = base if isinstance(base, Scripted) else Scripted(base)
        mark, prime = self.take(), v.GLYPHS[r"\prime"]
        if mark == "_" and scripted.lower is None:
            return replace(scripted, lower=self.argument())
        if mark != "_" and set(upper := scripted.upper or ()) <= {prime}:
            return replace(scripted, upper=upper + ((prime,) if mark == "'" else self.argument()))
        raise self.error(f"a second {mark} on one symbol.", "Put the first in braces: {x^a}^b.")

    def argument(self) -> Row:
        braced, atom = self.next == "{", self.atom()
        return atom.arguments[0] if braced and isinstance(atom, Command) else (atom,)

    def verbatim(self) -> str:
        """What stands between the next braces."""
        self.expect("{")
        start, depth = self.offset + 1, 1
        while depth:
            if not self.next:
                self.expect("}")
            depth += {"{": 1, "}": -1}.get(self.take(), 0)
        return self.latex[start : self.offset]

    def atom(self) -> Atom:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise self.error(f"nested more than {MAX_NESTING} deep.", "Give a part of the formula a name.")
        atom = self.starting_with(self.take())
        self.depth -= 1
        return atom

    def starting_with(self, token: str) -> Atom:
        if token == "{":
            body = self.row()
            self.expect("}")
            return Command("", (body,))
        if token == r"\left":
            left, body = self.delimiter(), self.row()
            self.expect(r"\right")
            return Fence(left, body, self.delimiter())
        if token == r"\middle":
            return Sized(r"\Big", replace(self.delimiter(), role="relation"))
        if token == r"\begin":
            return self.environment()
        if token == r"\substack":
            self.expect("{")
            return Grid("substack", tuple((sum(cells, ()),) for cells in self.rows("}")))
        if size := _SIZE.fullmatch(token):
            return Sized(size[1], replace(self.delimiter(), role=_SIDES[size[2]]))
        if token in v.WORDS:
            return self.words(token)
        return self.command(token) if token in v.ARITIES else self.glyph(token)

    def command(self, name: str) -> Command:
        degree: tuple[Row, ...] = ()
        if name == r"\sqrt" and self.next == "[":
            self.take()
            degree = (self.row((*_CLOSERS, "]")),)
            self.expect("]")
        return Command(name, tuple(self.argument() for _ in range(v.ARITIES[name])) + degree)

    def glyph(self, token: str) -> Atom:
        if token in (*_CLOSERS, "^", "_", "'"):
            raise self.error(f"something is missing before {token or 'the end'}.")
        if token in v.GLYPHS:
            return v.GLYPHS[token]
        if token in v.CUSTOMARY:
            return Words(r"\operatorname" + "*" * ("arg" in token), token[1:].replace("arg", "arg "))
        if token.startswith("\\"):
            raise self.error(
                f"{token} is not among the commands that a sheet may typeset.",
                "Use those of LaTeX, amsmath and amssymb that draw mathematics, or define it in `macros`.",
            )
        if token.isascii() and token.isalnum():
            return Glyph(token, token, "number" if token.isdigit() else "letter")
        return Words(r"\text", token)

    def delimiter(self) -> Glyph:
        token = self.take()
        glyph = v.GLYPHS.get({"<": r"\langle", ">": r"\rangle", r"\mid": "|"}.get(token, token))
        if glyph and (glyph.role in ("open", "close") or glyph.text in ("|", "‖", "/", ".")):
            return _NO_DELIMITER if token == "." else glyph
        raise self.error(f"expected a bracket, but found {token or 'the end'}.")

    def environment(self) -> Grid:
        name = self.verbatim()
        environment = "aligned" if name.rstrip("*") in v.DISPLAYS else name
        if environment not in v.ENVIRONMENTS:
            raise self.error(
                f"{name} is not an environment of mathematics.", "Use aligned, cases or bmatrix."
            )
        if environment == "array":
            self.verbatim()
        rows = self.rows(r"\end")
        if self.verbatim() != name:
            raise self.error(f"{name} is not the environment that ends here.")
        return Grid(environment, rows)

    def words(self, command: str) -> Atom:
        """Words are taken letter for letter, apart from escaped characters and mathematics in dollars."""
        pieces = re.split(r"(?<!\\)\$(.*?)(?<!\\)\$", self.verbatim(), flags=re.S)
        atoms: list[Atom] = []
        for place, piece in enumerate(pieces):
            if place % 2:
                atoms += parse(piece)
                continue
            piece = re.sub(r"\\[ ,;:]|\\q?quad\b|~|\s+", " ", piece)
            if unknown := re.search(r"\\[a-zA-Z]+", piece):
                raise self.error(f"{unknown[0]} is not allowed inside {command}.", "Write plain words there.")
            atoms.append(Words(command, re.sub(r"\\(.)|[{}]", r"\1", piece)))
        return atoms[0] if len(atoms) == 1 else Command("", (tuple(atoms),))


def _spelled(token: str) -> list[str]:
    """The stock tokens that a token stands for."""
    if token.startswith("\\\\"):
        return ["\\\\"]
    if token[1:].isspace():
        return ["\\ "]
    if token in v.SYNONYMS:
        return _TOKEN.findall(v.SYNONYMS[token])
    if token[0] in v.RAISED + v.LOWERED:
        return ["^" if token[0] in v.RAISED else "_", "{", *unicodedata.normalize("NFKC", token), "}"]
    return [token]
