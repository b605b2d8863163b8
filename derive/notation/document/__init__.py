"""The mathematics of a LaTeX or Markdown document. Nothing in a document is ever run."""

import re
from dataclasses import dataclass
from pathlib import Path

from derive.notation.document.formula import Formula
from derive.notation.document.markdown import MarkdownScanner
from derive.notation.document.scanner import Findings, Scanner, read_source
from derive.notation.document.tex import TexScanner

MARKDOWN_SUFFIXES = (".md", ".markdown", ".rmd", ".qmd")
SUFFIXES = (".tex", ".ltx", *MARKDOWN_SUFFIXES)

_LOOKS_LIKE_MARKDOWN = re.compile(r"^ {0,3}(?:#{1,6} |```|~~~)|<!--", re.MULTILINE)
_WORDS_IN_A_FORMULA = re.compile(r"\\(?:text|textrm|mbox|intertext|tag)\s*\{[^{}]*\}")


@dataclass(frozen=True)
class Document:
    formulas: tuple[Formula, ...]
    macros: tuple[str, ...]  # each definition as it was written
    warnings: tuple[str, ...] = ()


def read_document(path: str | Path) -> Document:
    """A file, with the files that it includes from its own folder."""
    path = Path(path)
    findings = Findings(str(path), path.parent)
    scanner = MarkdownScanner if path.suffix.lower() in MARKDOWN_SUFFIXES else TexScanner
    scanner(read_source(path), findings).scan()
    return _document(findings)


def parse_document(text: str) -> Document:
    """LaTeX, Markdown, or the bare body of an `align` environment. It can include no file."""
    text = text.replace("\r\n", "\n").removeprefix("\ufeff")
    scanner = MarkdownScanner if _LOOKS_LIKE_MARKDOWN.search(text) else TexScanner
    findings = _scanned(scanner, text)
    if findings.part or r"\begin{document}" in text:
        return _document(findings)
    if any(not formula.display for formula in findings.formulas):
        delimited = _scanned(scanner, _WORDS_IN_A_FORMULA.sub("", text)).formulas
    else:
        delimited = findings.formulas
    if not delimited and text.strip():
        findings = Findings("the text")
        TexScanner(text, findings).take_formula(0, len(text), display=True)
    return _document(findings)


def _scanned(scanner: type[Scanner], text: str) -> Findings:
    findings = Findings("the text")
    scanner(text, findings).scan()
    return findings


def _document(findings: Findings) -> Document:
    return Document(tuple(findings.formulas), tuple(findings.macros), tuple(findings.warnings))
