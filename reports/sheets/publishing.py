"""From sheets to the files that hold them. Nothing is written unless everything is right."""

import os
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import count, filterfalse
from pathlib import Path
from typing import Any

from derive.errors import InputError
from reports.output import Files, holds, write_files
from reports.parallel import cores
from reports.render.html import HtmlWriter
from reports.render.latex import FRAGMENT, PAGE, LatexWriter
from reports.render.pdf import NoPdf, compile_pdf
from reports.render.pictures import pictures
from reports.sheets.outline import Sheet
from reports.sheets.page import Page, make_page
from reports.sheets.solving import Solution
from reports.sheets.templating import TEMPLATES, is_html, render_page


@dataclass(frozen=True)
class Style:
    fragment: bool = False
    templates: tuple[Path, ...] = ()
    pdf: bool = True

    def template(self, html: bool) -> Path:
        ours = "sheet.html.j2" if html else "fragment.tex.j2" if self.fragment else "sheet.tex.j2"
        return next((path for path in self.templates if is_html(path) == html), TEMPLATES / ours)


@dataclass(frozen=True)
class Edition:
    """One copy of a solved sheet: its key, or the students'."""

    sheet: Sheet
    solutions: tuple[Solution, ...]
    name: str
    key: bool = True

    def page(self) -> Page:
        return make_page(self.sheet, self.name, self.solutions if self.key else None)

    def to_json(self, written: Sequence[Path]) -> dict[str, Any]:
        """A path is null if that file was not written. A student copy's problems hold no solution."""
        paths = {path.name: str(path) for path in written}
        solutions = self.solutions if self.key else (Solution(each.problem, ()) for each in self.solutions)
        return {
            "name": self.name,
            **{suffix: paths.get(f"{self.name}.{suffix}") for suffix in ("tex", "html", "pdf")},
            "problems": [solution.to_json() for solution in solutions],
        }


@dataclass(frozen=True)
class Published:
    files: tuple[Path, ...]
    notes: tuple[str, ...]  # why some PDF is missing, and what became of an earlier one


def faults(editions: Iterable[Edition]) -> list[str]:
    found = (
        f"{solution.problem.table.name}: {f'variant {edition.sheet.variant}, ' * bool(edition.sheet.variant)}"
        f"problem {solution.problem.id}: {fault}"
        for edition in editions
        for solution in edition.solutions
        for fault in solution.faults()
    )
    return list(dict.fromkeys(found))


def is_settled(editions: Iterable[Edition]) -> bool:
    """Whether no step or goal is left for a person to judge."""
    solutions = (solution for edition in editions for solution in edition.solutions)
    return not any(verdict.open for solution in solutions for verdict in solution.verdicts)


def publish(editions: Sequence[Edition], folder: Path, style: Style) -> Published:
    pages = [edition.page() for edition in editions]
    _require_distinct(pages)
    drawn = pictures([figure for page in pages for figure in page.figures])
    html = HtmlWriter({name: picture.svg for name, picture in drawn.items()})
    latex = LatexWriter(FRAGMENT if style.fragment or style.template(False).parent != TEMPLATES else PAGE)
    figures = {f"{name}.pdf": picture.pdf for name, picture in drawn.items()}
    sources = {page.name: render_page(page, style.template(False), latex) for page in pages}
    files: dict[str, str | bytes] = {f"{name}.tex": tex for name, tex in sources.items()}
    files |= {f"{page.name}.html": render_page(page, style.template(True), html) for page in pages}

    def compiled(name: str) -> bytes | NoPdf:
        own = {path: content for path, content in figures.items() if path in sources[name]}
        try:
            return compile_pdf(sources[name], own, f"{name}.tex")[0]
        except NoPdf as reason:
            return reason

    pool = ThreadPoolExecutor(cores())
    try:
        pdfs = (
            dict(zip(sources, pool.map(compiled, sources), strict=True))
            if style.pdf and not style.fragment
            else {}
        )
    finally:
        pool.shutdown(cancel_futures=True)
    files |= {f"{name}.pdf": pdf for name, pdf in pdfs.items() if isinstance(pdf, bytes)}
    outdated = _outdated_pdfs(folder, sources, {**files, **figures})
    write_files(folder, {**files, **figures}, outdated.items())
    notes = dict.fromkeys(f"No PDF was made: {pdf}" for pdf in pdfs.values() if isinstance(pdf, NoPdf))
    moved = (f"{old} shows an earlier version, and is now {new.name}." for old, new in outdated.items())
    return Published(tuple(folder / name for name in sorted(files)), (*notes, *moved))


def _outdated_pdfs(folder: Path, sources: Mapping[str, str], files: Files) -> dict[Path, Path]:
    """An unused name for each earlier PDF whose sources change while it is not made again.

    Left in place it would pass for the new sheet. It may be the only copy, so it is not deleted.
    """
    outdated = {}
    for name, tex in sources.items():
        pdf = folder / f"{name}.pdf"
        inputs = (path for path in files if path == f"{name}.tex" or path in tex)
        remains = pdf.name not in files and os.path.isfile(pdf)
        if remains and not all(holds(folder / path, files[path]) for path in inputs):
            names = (folder / f"{name}.outdated-{number}.pdf" for number in count(1))
            outdated[pdf] = next(filterfalse(os.path.lexists, names))
    return outdated


def _require_distinct(pages: Sequence[Page]) -> None:
    names = [
        name.casefold() for page in pages for name in (page.name, *(figure.name for figure in page.figures))
    ]
    if len(set(names)) < len(names):
        clash = next(name for name in names if names.count(name) > 1)
        raise InputError(
            f"Two sheets would both write {clash}.\nRename one, or give each a folder of its own."
        )
