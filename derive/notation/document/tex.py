"""Finding the mathematics in LaTeX."""

import re
from pathlib import Path

from derive.notation.document.scanner import DEFINERS, ENVIRONMENTS, Findings, Scanner, group_end, read_source

MOST_NESTED_FILES = 16
_COST_OF_A_FILE = 5_000  # characters, so that the limit on length also bounds the number of files

_PROBLEM = r"(?i:problem|exercise|question|homeworkproblem|prob|task|subproblem)"
_HEADING = (
    r"\\(?:chapter|(?:sub){0,2}section|paragraph|part|subpart|titledquestion|"
    rf"{_PROBLEM})(?![A-Za-z])|\\begin\s*\{{{_PROBLEM}\*?\}}"
    r"|(?:\\textbf\s*\{|\{\\bf(?:series)?\s|\\item\s*\[|^[ \t]*)"
    rf"{_PROBLEM}[ ~]*\d+(?=[\w.()]*\s*[:.}}\]\n(])"
)
_CONDITIONALS = re.compile(r"\\(?:(if(?!f\b|thenelse)[A-Za-z]*)|(fi|else)(?![A-Za-z]))|\\.|%.*")


class TexScanner(Scanner):
    PATTERN = re.compile(
        r"(?P<comment>%.*)"
        r"|(?P<verbatim>\\begin\s*\{(?:[vV]erbatim\*?|lstlisting|minted|comment|alltt|filecontents\*?|tikzpicture)\})"
        r"|(?P<literal>\\(?:verb\*?|lstinline)(?P<mark>[^A-Za-z\s{[])[^\n]{0,500}?(?P=mark)"
        r"|\\(?:url|href|lstinline)\{[^{}\n]*\})"
        r"|(?P<unused>\\iffalse(?![A-Za-z]))"
        r"|(?P<preamble>\\documentclass|\\begin\s*\{document\})"
        r"|(?P<end>\\end\s*\{document\})"
        rf"|(?P<environment>\\begin\s*\{{{ENVIRONMENTS}\}})"
        rf"|(?P<definition>{DEFINERS})"
        r"|(?P<new_environment>\\(?:re)?newenvironment\s*\{\w+\*?\}(?:\s*\[[^\]]{0,200}\])*\s*)"
        r"|(?P<include>\\(?:input|include|subfile|usepackage)\s*(?:\[[^\]]{0,200}\])?\{[^{}]{1,500}\}"
        r"|\\input[ \t]+[\w./-]+)"
        rf"|(?P<heading>{_HEADING})"
        r"|(?P<bracket>\\[\[(]|\$\$)"
        r"|(?P<dollar>\$)"
        r"|(?P<command>\\begin\s*\{\w+\*?\}|\\[A-Za-z]+)"
        r"|(?P<text>\\.)",
        re.MULTILINE,
    )

    def __init__(self, text: str, findings: Findings, file: str = "", within: tuple[Path, ...] = ()) -> None:
        super().__init__(text, findings, file)
        self.within = within

    def on_comment(self, match: re.Match[str]) -> int:
        self.switch(match[0])
        return match.end()

    def on_literal(self, match: re.Match[str]) -> int:
        return match.end()

    def on_verbatim(self, match: re.Match[str]) -> int:
        end = self.text.find(r"\end{" + match[0].partition("{")[2], match.end())
        if end < 0:
            self.unclosed(match.end(), match[0])
        return len(self.text) if end < 0 else end

    def on_unused(self, match: re.Match[str]) -> int:
        depth = 1
        for found in _CONDITIONALS.finditer(self.text, match.end()):
            depth += bool(found[1]) - (found[2] == "fi" or (found[2] == "else" and depth == 1))
            if not depth:
                return found.end()
        self.unclosed(match.end(), match[0])
        return len(self.text)

    def on_preamble(self, match: re.Match[str]) -> int:
        self.findings.in_preamble = match[0] == r"\documentclass"
        return match.end()

    def on_end(self, match: re.Match[str]) -> int:
        return len(self.text)

    def on_dollar(self, match: re.Match[str]) -> int:
        end = self.closing_dollar(match.end())
        if end is None:
            return match.end() if self.findings.in_preamble else self.unclosed(match.end(), "$")
        self.take_formula(match.end(), end, display=False)
        return end + 1

    def on_new_environment(self, match: re.Match[str]) -> int:
        end = group_end(self.text, match.end())
        opening = self.text[match.end() : end]
        if re.search(rf"\\begin\{{{ENVIRONMENTS}\}}|\\\[|\\(?:equation|align)", opening):
            name = match[0].partition("{")[2].partition("}")[0]
            self.findings.shortcuts[rf"\begin{{{name}}}"] = r"\begin"
        space = re.compile(r"(?:\s|%.*)*").match(self.text, end)
        return group_end(self.text, space.end() if space else end)

    def on_command(self, match: re.Match[str]) -> int:
        """The author's own ways to open a display: \\beq ... \\eeq, \\eq{...} or a new environment."""
        body = self.findings.shortcuts.get(match[0], "")
        if r"\begin" not in body:
            return self.on_text(match)
        if r"\end" not in body:
            own = match[0].startswith(r"\begin{")
            return self.display(
                match.end(), match[0], (match[0] if own else body[1:-1]).replace("begin", "end")
            )
        end = group_end(self.text, match.end())
        if self.text.startswith("{", match.end()):
            self.take_formula(match.end() + 1, end - 1, display=True)
        return end

    def on_include(self, match: re.Match[str]) -> int:
        names = match[0].rpartition("{")[2].rstrip("}") if "{" in match[0] else match[0].split()[-1]
        if match[0].startswith(r"\usepackage"):
            for name in names.split(","):
                self.include(f"{name.strip()}.sty")
        elif cause := self.include(names.strip().strip('"')):
            message = f"{match[0]} was not read: {cause}"
            if self.findings.in_preamble:
                self.findings.warnings.append(message)
            else:
                self.fault(match.start(), match[0], message)
        return match.end()

    def include(self, name: str) -> str:
        """Scan a file of the document's folder, or say why not."""
        if self.findings.folder is None:
            return "only a file can include another"
        try:
            folder = self.findings.folder.resolve()
            paths = [(folder / name).resolve() for name in (f"{name}.tex", name)]
            if not all(path.is_relative_to(folder) for path in paths):
                return "it is outside the document's folder"
            path = next((path for path in paths if path.is_file()), None)
        except (OSError, RuntimeError):
            path = None
        if path is None:
            return "there is no such file"
        if path in self.within or path == Path(self.findings.name).resolve():
            return "it includes itself"
        if len(self.within) == MOST_NESTED_FILES:
            return f"files are nested more than {MOST_NESTED_FILES} deep"
        self.findings.characters += _COST_OF_A_FILE
        shown, formulas = str(self.findings.folder / path.relative_to(folder)), len(self.findings.formulas)
        TexScanner(read_source(path), self.findings, shown, (*self.within, path)).scan()
        if path.suffix == ".sty":
            del self.findings.formulas[formulas:]
        return ""
