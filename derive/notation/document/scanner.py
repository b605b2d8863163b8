"""One pass over a file: what LaTeX and Markdown have in common.

Each search for a closing delimiter stops at the next opening one, so time is linear in the file's length.
"""

import re
from bisect import bisect
from dataclasses import dataclass, field
from pathlib import Path

from derive.errors import InputError
from derive.notation.document.formula import Formula

MOST_CHARACTERS = 5_000_000
MOST_FORMULAS = 50_000
_PROSE_KEPT = 240

ENVIRONMENTS = (
    r"(?:equation|align|eqnarray|gather|multline|flalign|alignat|displaymath|math|dmath|IEEEeqnarray|empheq"
    r"|aligned|gathered|split)\*?"
)
_ENVIRONMENT_ARGUMENTS = re.compile(r"\s*(?:\[[^\]]{0,200}\])?\s*\{[^{}]{0,200}\}")
_TAKES_ARGUMENTS = ("alignat", "IEEEeqnarray", "empheq")
DEFINERS = (
    r"\\(?:(?:re)?newcommand|providecommand|DeclareMathOperator|DeclareRobustCommand"
    r"|DeclarePairedDelimiter|[gex]?def|let)(?![A-Za-z])"
)
_DEFINITION_HEAD = re.compile(
    r"\\[A-Za-z]+\*?\s*(?:\{\s*(\\(?:[A-Za-z@]+|.))\s*\}|(\\(?:[A-Za-z@]+|.)))"
    r"(?:\s*(?:\[[^\]]{0,200}\]|#\d))*\s*=?\s*"
)
_TOKEN = re.compile(r"\\[A-Za-z@]+|\\?.", re.DOTALL)
_BRACES = re.compile(r"\\.|%.*|[{}]")
_COMMENTS = re.compile(r"\\.|(%.*)")
_TITLE = re.compile(r"[ \t>]*#.*|\\[a-z]*(?:section|chapter|paragraph)\*?\s*\{[^{}]{0,200}\}")
_SWITCH = re.compile(r"\s*%*\s*derive\s*[:-]?\s*(off|on)\b", re.IGNORECASE)
_DOLLAR = re.compile(r"\\(?:text[a-z]*|mbox|tag)\s*\{[^{}]*\}|\\.|%.*|(\$)|(\n[ \t]*\n)")


@dataclass
class Findings:
    """What has been found in a document and in the files that it includes."""

    name: str
    folder: Path | None = None  # the only place from which files may be included
    formulas: list[Formula] = field(default_factory=list)
    macros: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    shortcuts: dict[str, str] = field(default_factory=dict)  # macros that open or close a display
    part: int = 0
    checking: bool = True
    in_preamble: bool = False
    characters: int = 0


def read_source(path: Path) -> str:
    """A document's text. A byte that is not UTF-8 harms no prose, and makes a formula unread."""
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: this is not a file.\nGive a .tex or Markdown file.")
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(MOST_CHARACTERS + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.\nGive the path of a .tex or Markdown file.") from None
    if "\0" in text or text.startswith("%PDF-"):
        raise InputError(
            f"{path}: this is not UTF-8 text.\nGive the .tex or Markdown source, saved as UTF-8."
        )
    return text


def blank(text: str) -> str:
    """Spaces in place of the text, with its line breaks kept."""
    return re.sub(r"[^\n]", " ", text)


class Scanner:
    """Each named group of `PATTERN` has a method `on_NAME`, which returns where to go on."""

    PATTERN: re.Pattern[str]

    def __init__(self, text: str, findings: Findings, file: str = "") -> None:
        findings.characters += len(text)
        if findings.characters > MOST_CHARACTERS:
            raise InputError(
                f"{findings.name}: the document is longer than {MOST_CHARACTERS:,} characters.\n"
                "Split it, and check each part."
            )
        self.text, self.findings, self.file = text, findings, file
        self.line_starts = [0, *(match.end() for match in re.finditer("\n", text))]
        self.prose = ""
        self.title_end = 0  # a heading's words lead up to no formula

    def scan(self) -> None:
        position = 0
        while match := self.PATTERN.search(self.text, position):
            self.note_prose(self.text[max(position, self.title_end) : match.start()])
            position = getattr(self, f"on_{match.lastgroup}")(match)

    def note_prose(self, text: str) -> None:
        self.prose = (self.prose + text)[-_PROSE_KEPT:]

    def on_text(self, match: re.Match[str]) -> int:
        self.note_prose(match[0])
        return match.end()

    def on_heading(self, match: re.Match[str]) -> int:
        self.findings.part += 1
        title = _TITLE.match(self.text, match.start())
        self.prose, self.title_end = "", title.end() if title else 0
        return match.end()

    def switch(self, comment: str) -> bool:
        """Obey `derive: off` or `derive: on`, and say whether that changed anything."""
        was = self.findings.checking
        if order := _SWITCH.match(comment):
            self.findings.checking = order[1].lower() == "on"
        return was != self.findings.checking

    def on_environment(self, match: re.Match[str]) -> int:
        name, start = match[0].partition("{")[2].rstrip("}"), match.end()
        if name.startswith(_TAKES_ARGUMENTS) and (
            arguments := _ENVIRONMENT_ARGUMENTS.match(self.text, start)
        ):
            start = arguments.end()
        return self.display(start, match[0], rf"\end{{{name}}}")

    def on_bracket(self, match: re.Match[str]) -> int:
        closing = match[0].replace("[", "]").replace("(", ")")
        return self.display(match.end(), match[0], closing, display=")" not in closing)

    def display(self, start: int, opening: str, closing: str, *, display: bool = True) -> int:
        """Take the formula that runs from `start` to the closing delimiter."""
        closers = [closing, *(name for name, body in self.findings.shortcuts.items() if r"\end" in body)]
        ends, again = "|".join(map(_delimiter, closers)), _delimiter(opening)
        for match in re.compile(rf"({ends})|({again})|\\.|%.*").finditer(self.text, start):
            if match[1]:
                self.take_formula(start, match.start(), display=display)
                return match.end()
            if match[2]:
                break
        return self.unclosed(start, opening)

    def closing_dollar(self, start: int) -> int | None:
        """Where inline mathematics ends, if it does within its paragraph."""
        for match in _DOLLAR.finditer(self.text, start):
            if match.lastindex:
                return match.start() if match[1] else None
        return None

    def unclosed(self, start: int, opening: str) -> int:
        self.fault(start - len(opening), opening, f"{opening} is never closed")
        return start

    def fault(self, start: int, text: str, cause: str) -> None:
        switches = () if self.findings.checking else (0,)
        place = self.place(start)
        self.add(Formula(text, *place, True, self.findings.part, "", "", self.file, switches, cause))

    def place(self, offset: int) -> tuple[int, int]:
        line = bisect(self.line_starts, offset)
        return line, offset - self.line_starts[line - 1] + 1

    def take_formula(self, start: int, end: int, *, display: bool) -> None:
        switches = [] if self.findings.checking else [0]

        def without_comment(match: re.Match[str]) -> str:
            if match[1] and self.switch(match[1]):
                switches.append(match.start())
            return blank(match[0]) if match[1] else match[0]

        text = self.without_definitions(_COMMENTS.sub(without_comment, self.source(start, end)))
        after = self.text[end : end + _PROSE_KEPT // 2]
        place, part = self.place(start), self.findings.part
        if text.strip():
            self.add(Formula(text, *place, display, part, self.prose, after, self.file, tuple(switches)))
        if display:
            self.prose = ""
        else:
            self.note_prose(f"${text}$")

    def source(self, start: int, end: int) -> str:
        return self.text[start:end]

    def add(self, formula: Formula) -> None:
        if len(self.findings.formulas) == MOST_FORMULAS:
            raise InputError(
                f"{self.findings.name}: the document has more than {MOST_FORMULAS:,} formulas.\n"
                "Split it, and check each part."
            )
        self.findings.formulas.append(formula)

    def without_definitions(self, text: str) -> str:
        """Markdown has no preamble, so its macros are defined inside formulas."""
        kept, position = [], 0
        for match in re.finditer(DEFINERS, text):
            if match.start() >= position:
                end = self.take_definition(text, match)
                kept += [text[position : match.start()], blank(text[match.start() : end])]
                position = end
        return "".join(kept) + text[position:]

    def on_definition(self, match: re.Match[str]) -> int:
        return self.take_definition(self.text, match)

    def take_definition(self, text: str, match: re.Match[str]) -> int:
        head = _DEFINITION_HEAD.match(text, match.start())
        if not head:
            return match.end()
        end = group_end(text, head.end())
        if "Paired" in match[0]:
            end = group_end(text, end)
        body = text[head.end() : end]
        if re.search(rf"\\(?:begin|end)\s*\{{(?!aligned|split){ENVIRONMENTS}\}}", body):
            self.findings.shortcuts[head[1] or head[2]] = body
        else:
            self.findings.macros.append(
                _COMMENTS.sub(lambda m: "" if m[1] else m[0], text[match.start() : end])
            )
        return end


def _delimiter(text: str) -> str:
    pattern = re.escape(text).replace(r"\{", r"\s*\{")
    return pattern + "(?![A-Za-z])" if text[-1].isalpha() else pattern


def group_end(text: str, start: int, longest: int = 20_000) -> int:
    """Where the braced group, or else the single token, at `start` ends."""
    if not text.startswith("{", start):
        token = _TOKEN.match(text, start)
        return token.end() if token else start
    depth = 0
    for match in _BRACES.finditer(text, start, start + longest):
        depth += {"{": 1, "}": -1}.get(match[0], 0)
        if not depth:
            return match.end()
    return min(len(text), start + longest)
