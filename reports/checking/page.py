"""A document's steps and their verdicts as one HTML page."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from derive.checking.result import Result
from derive.notation.printer import latex
from derive.proof.verdicts import tally
from reports.checking.diagnostics import follows_through, progress
from reports.render.html import render


def page(result: Result) -> str:
    return render(
        "check.html.j2",
        name=Path(result.path).name,
        result=result,
        counts=tally(result.steps),
        latex=latex,
        follows_through=follows_through,
        progress=progress,
    )


def page_names(paths: Sequence[Path]) -> list[str]:
    """Each file's place below the folder that they share. Only names that would clash keep their suffix."""
    whole = [Path(os.path.abspath(path)) for path in paths]
    root = os.path.commonpath([path.parent for path in whole])
    names = [path.relative_to(root) for path in whole]
    stems = Counter(str(name.with_suffix("")).casefold() for name in names)
    return [
        f"{name if stems[str(name.with_suffix('')).casefold()] > 1 else name.with_suffix('')}.html"
        for name in names
    ]
