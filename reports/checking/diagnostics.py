"""What was found, as a compiler would say it."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from click import style

from derive.checking.result import Result
from derive.display import verdict_counts
from derive.errors import InputError
from derive.notation.document.scanner import read_source
from derive.notation.text import latex_to_unicode, unicode
from derive.proof.verdicts import Goal, Step, Verdict
from derive.wording import valuation

_COLOURS = {"proved": "green", "tested": "cyan", "refuted": "red", "assumed": "blue", "undecided": "yellow"}
_EXCERPT = 100  # characters of a source line
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def diagnostics(result: Result, *, verbose: bool = False) -> str:
    """Each step that needs a look, then the goals and the counts. `verbose` adds all the rest."""
    source = cache(_source_lines)
    lines = [f"{result.path}: warning: {_printable(warning)}" for warning in result.warnings]
    for step in result.steps:
        if step.verdict == Verdict.REFUTED or step.verdict.open:
            lines += [
                headline(result, step),
                *_excerpt(step, step.file or result.path, source),
                *details(step),
                "",
            ]
        elif verbose or step.verdict == Verdict.ASSUMED or step.depends_on:
            lines += [headline(result, step), *details(step)]
    if verbose:
        lines += [
            _printable(f"{aside.file or result.path}:{aside.line}: no step: {aside.latex} {aside.reason}")
            for aside in result.asides
        ]
    lines += [f"goal {latex_to_unicode(goal.latex)}: {progress(goal)}" for goal in result.goals]
    return "\n".join([*lines, f"{result.path}: {summary(result)}"])


def headline(result: Result, step: Step) -> str:
    place = ":".join(map(str, filter(None, (step.file or result.path, step.line, step.column))))
    verdict = style(step.verdict, fg=_COLOURS.get(step.verdict, "magenta"), bold=True)
    return f"{style(_printable(place), bold=True)}: {verdict}: {_printable(step.reason)}"


def details(step: Step) -> Iterator[str]:
    rows = {"read as": unicode(step.claim)} if step.claim else {"step": step.latex}
    if example := step.counterexample:
        point = valuation(example.values)
        rows |= {"at": point, "left": example.left, "right": example.right}
    rows["provided"] = ", ".join(map(latex_to_unicode, step.side_conditions))
    rows["lemmas"] = ", ".join(step.lemmas)
    rows["note"] = follows_through(step)
    rows["hint"] = step.hint
    return (f"  {label:>8}  {_printable(text)}" for label, text in rows.items() if text)


def follows_through(step: Step) -> str:
    lines = ", ".join(map(str, step.depends_on))
    return lines and f"it rests on the slip on line {lines}, so it reaches no goal"


def progress(goal: Goal) -> str:
    if goal.verdict.holds:
        return f"reached on line {goal.line}"
    return f"not reached; line {goal.line} is refuted" if goal.line else "not reached"


def summary(result: Result) -> str:
    asides = f" Formulas that are no step: {len(result.asides)}." * bool(result.asides)
    score = f" Score: {result.score:g} of {result.max_score:g}." * bool(result.goals)
    return verdict_counts(result.steps) + asides + score


def _excerpt(step: Step, path: str, source: Callable[[str], list[str]]) -> list[str]:
    """The line as it was written, with a caret under the sign or the fault."""
    lines = source(path)
    if not step.column or not 0 < step.line <= len(lines):
        return []
    text = lines[step.line - 1]
    indent = min(len(text) - len(text.lstrip()), step.column - 1)
    start = max(indent, min(step.column - _EXCERPT // 2, len(text) - _EXCERPT))
    cut = "…" * (start > indent)
    shown = cut + text[start : start + _EXCERPT] + "…" * (len(text) > start + _EXCERPT)
    return [
        f"{step.line:>8} | {_printable(shown)}",
        f"{'':>8} | {' ' * (step.column - 1 - start + len(cut))}^",
    ]


def _source_lines(path: str) -> list[str]:
    try:
        return read_source(Path(path)).split("\n")
    except InputError:
        return []


def _printable(text: str) -> str:
    """A document's control characters must not drive the terminal."""
    return _CONTROLS.sub(" ", text)
