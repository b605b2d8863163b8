"""Checking a document line by line."""

from pathlib import Path

from derive.checking.loading import Setting, Source, load_context
from derive.checking.result import Result
from derive.checking.review import Review
from derive.errors import InputError
from derive.notation.document import Document, parse_document, read_document

NO_CONTEXT = (
    "No context was given, so the symbols were guessed and few steps can be refuted. "
    "`derive init FILE` drafts one."
)


def check(latex: str, context: Source | None = None) -> Result:
    """Judge each step of LaTeX, Markdown, or the bare body of an `align` environment."""
    return _check("", parse_document(latex), context, grading=False)


def check_file(path: str | Path, context: Source | None = None, *, grading: bool = False) -> Result:
    """Judge each step of a file. `grading` ignores comments that switch checking off."""
    document = read_document(path)
    if not document.formulas:
        raise InputError(
            f"{path}: there is no mathematics in this file.\n"
            "Put formulas between $ signs, or in an environment such as align."
        )
    return _check(str(path), document, context, grading=grading)


def _check(path: str, document: Document, context: Source | None, *, grading: bool) -> Result:
    if context is None:
        from derive.notation.drafting import draft_context

        setting, warnings = Setting(draft_context(document)), (NO_CONTEXT, *document.warnings)
    else:
        setting, warnings = load_context(context), document.warnings
    review = Review(setting, document, grading=grading)
    return Result(path, tuple(review.steps), tuple(review.scoreboard.goals), tuple(review.asides), warnings)
