"""Compiling LaTeX, where an engine is installed."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from derive.errors import InputError
from reports.output import Files, write_files
from reports.render.source import OTHER_SCRIPT

_SECONDS = 300  # only a user's own template can loop
# No shell, and no reading or writing outside the folder. The log's lines are kept whole.
_CONFINED = {"openin_any": "p", "openout_any": "p", "max_print_line": "1000"}


class NoPdf(Exception):
    """This machine lacks something that the PDF needs. The message says what."""


def engines_for(tex: str) -> tuple[str, ...]:
    """The engines that can set the document, the quickest first."""
    asks = re.match(r"% !TeX program = xelatex", tex, re.I)
    if asks or re.search(re.escape(OTHER_SCRIPT) + r"\{\w+\}", tex):
        return ("xelatex",)
    return ("pdflatex", "xelatex", "lualatex")


def compile_pdf(tex: str, figures: Files, name: str) -> tuple[bytes, str]:
    """The PDF and the engine's log."""
    engines = engines_for(tex)
    engine = next(filter(shutil.which, engines), None)
    if engine is None:
        need = (
            "its text needs XeLaTeX, which is not installed"
            if len(engines) == 1
            else "no TeX engine is installed"
        )
        raise NoPdf(
            f"{need}. Install TeX Live or MiKTeX and run `{engines[0]}` on the .tex file, "
            "or upload its folder to Overleaf."
        )
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_files(folder, {"sheet.tex": tex, **figures})
        failed, log = _run(engine, folder, name)
        if not failed and re.search(r"Rerun to get|undefined references|[Rr]erun LaTeX", log):
            failed, log = _run(engine, folder, name)
        _explain(log, failed, engine, name)
        return (folder / "sheet.pdf").read_bytes(), log


def _run(engine: str, folder: Path, name: str) -> tuple[bool, str]:
    command = [engine, "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "sheet.tex"]
    try:
        run = subprocess.run(
            command,
            cwd=folder,
            env=os.environ | _CONFINED,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise InputError(f"{name}: {engine} did not finish.\nLook for a loop in the template.") from None
    log = folder / "sheet.log"
    failed = run.returncode != 0 or not (folder / "sheet.pdf").exists()
    return failed, (log.read_bytes() if log.exists() else run.stdout).decode(errors="replace")


def _explain(log: str, failed: bool, engine: str, name: str) -> None:
    """Raise what the log shows to be wrong, if anything is."""
    if missing := re.search(r"File `(\S+\.(?:sty|cls))' not found", log):
        raise NoPdf(
            f"this TeX installation lacks {missing[1]}. Install it, or upload the folder to Overleaf."
        )
    if failed:
        cause = re.search(r"^! .*(?:\n.*){0,8}?\nl\.\d+.*|^! .*", log, re.M)
        raise InputError(
            f"{name}: {engine} stopped:\n{cause[0] if cause else log[-400:]}\n"
            "Run again with --no-pdf to get the .tex file and look at that line."
        )
    if lost := re.findall(r"Missing character: There is no (\S+)", log):
        characters = "".join(dict.fromkeys(lost))[:12]
        raise NoPdf(
            f"no installed font has {characters}. Install the Noto fonts of that script, for XeLaTeX."
        )
