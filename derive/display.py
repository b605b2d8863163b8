"""Results as Markdown with mathematics, which Jupyter typesets."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from derive.proof.verdicts import Step, Verdict, tally
from derive.wording import counted
from derive.writeup import Chain, Prose, Section

_SHOWN = 12  # rows or columns of an array


def sections_markdown(sections: Sequence[Section]) -> str:
    parts = []
    for section in sections:
        parts.append(f"#### {section.title}")
        parts += [block.text if isinstance(block, Prose) else _chain(block) for block in section.body]
    return "\n\n".join([*parts, verdict_counts([step for section in sections for step in section.steps])])


def steps_markdown(steps: Sequence[Step]) -> str:
    """A row for each judged step."""
    rows = [(str(step.line), _formula(step), f"**{step.verdict}**", _why(step)) for step in steps]
    return table_markdown(("Line", "Step", "Verdict", "Why"), rows) + "\n\n" + verdict_counts(steps)


def verdict_counts(steps: Sequence[Step]) -> str:
    return f"{counted(len(steps), 'step')}{': ' if steps else ''}{tallied(steps)}."


def tallied(steps: Sequence[Step]) -> str:
    """3 proved, 1 assumed."""
    return ", ".join(f"{count} {verdict}" for verdict, count in tally(steps).items() if count)


def table_markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (header, [":--"] * len(header), *rows)
    return "\n".join("| " + " | ".join(" ".join(cell.split()) for cell in line) + " |" for line in lines)


def in_cell(latex: str) -> str:
    """A formula for a table, where a bar would end its cell."""
    return "$" + latex.replace(r"\|", r"\Vert ").replace("|", r"\vert ").strip() + "$"


def array_latex(array: object, digits: int = 4) -> str:
    """A number, or nested lists of them, to so many significant digits. A large array is cut short."""
    if not isinstance(array, Sequence):
        numeral = re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", f"{array:z.{digits}g}")
        return numeral.removeprefix(r"1 \times ")
    if array and all(isinstance(row, Sequence) and not isinstance(row[0], Sequence) for row in array):
        rows = [" & ".join(_entries(row, digits)) for row in array[:_SHOWN]] + [r"\vdots"] * (
            len(array) > _SHOWN
        )
        return r"\begin{bmatrix} " + r" \\ ".join(rows) + r" \end{bmatrix}"
    return r"\left(" + r",\ ".join(_entries(array, digits)) + r"\right)"


def _entries(array: Sequence[object], digits: int) -> list[str]:
    return [array_latex(entry, digits) for entry in array[:_SHOWN]] + [r"\dots"] * (len(array) > _SHOWN)


def _chain(chain: Chain) -> str:
    rows = [chain.steps[0].latex, *(_continued(before, step) for before, step in pairwise(chain.steps))]
    flags = [
        "" if s.verdict in (Verdict.PROVED, Verdict.ASSUMED) else rf" \quad \text{{({s.verdict})}}"
        for s in chain.steps
    ]
    body = r" \\ ".join(f"& {row}{flag}" for row, flag in zip(rows, flags, strict=True))
    body = rf"\begin{{aligned}} {body} \end{{aligned}}"
    return rf"$$\boxed{{{body}}}$$" if chain.boxed else f"$${body}$$"


def _continued(before: Step, step: Step) -> str:
    """The step without its left side, if the step before ended in it."""
    for sign in re.finditer(r" (=|<|>|\\leq?|\\geq?) ", step.latex):
        if before.latex.endswith(
            tuple(f"{s} {step.latex[: sign.start()]}" for s in ("=", "<", ">", r"\le", r"\ge"))
        ):
            return r"\quad" + step.latex[sign.start() :]
    return step.latex


def _formula(step: Step) -> str:
    return _text(step.latex) if step.verdict == Verdict.UNREAD else _mathematics(step.latex)


def _mathematics(latex: str) -> str:
    """A dollar or an angle bracket would end the formula."""
    return in_cell(latex.replace("$", "").replace("<", r"\lt ").replace(">", r"\gt "))


def _why(step: Step) -> str:
    sentences = [_text(step.reason), _text(step.hint)]
    if example := step.counterexample:
        point = ", ".join(_mathematics(f"{name} = {value}") for name, value in example.values.items())
        sides = f"the left side is {_text(example.left)} and the right {_text(example.right)}"
        sentences.append(f"At {point}, {sides}" if point else sides.capitalize())
    return "<br>".join(filter(None, sentences))


def _text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|$&]", lambda mark: f"&#{ord(mark[0])};", text)
