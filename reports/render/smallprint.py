"""What a proof rests on, in Markdown: its assumptions, side conditions and lemmas, and its verdicts."""

from collections.abc import Iterable, Sequence

from derive.display import verdict_counts
from derive.proof.kernel import lemma_statement
from derive.proof.verdicts import Goal, Step, Verdict
from derive.wording import valuation
from reports.render.prose import as_markdown


def small_print(steps: Sequence[Step], goals: Sequence[Goal], stated: set[str]) -> list[str]:
    """Paragraphs of Markdown. `stated` gathers the lemmas set out so far, which later parts only name."""
    paragraphs = []
    if conditions := _unique(condition for step in steps for condition in step.side_conditions):
        paragraphs.append(f"**Side conditions.** {'; '.join(f'${condition}$' for condition in conditions)}.")
    lemmas = _unique(lemma for step in steps for lemma in step.lemmas)
    paragraphs += (
        f"**Lemma** ({as_markdown(name)}). {lemma_statement(name)}" for name in lemmas if name not in stated
    )
    if earlier := [as_markdown(name) for name in lemmas if name in stated]:
        paragraphs.append(f"**Lemmas** stated above: {'; '.join(earlier)}.")
    stated.update(lemmas)
    if steps:
        paragraphs.append(f"**Checked.** {verdict_counts(steps)} {_goals(goals)}".strip())
    return paragraphs


def _goals(goals: Sequence[Goal]) -> str:
    open = [
        f"The goal ${goal.latex}$ is **{goal.verdict}**, not proved."
        for goal in goals
        if goal.verdict != Verdict.PROVED
    ]
    if open or not goals:
        return " ".join(open)
    return (
        "The goal is proved."
        if len(goals) == 1
        else f"{'Both' if len(goals) == 2 else f'All {len(goals)}'} goals are proved."
    )


def assumptions(formulas: Iterable[str]) -> str:
    return f"**Assumptions.** {'; '.join(formulas)}."


def _unique(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(texts))


def evidence(step: Step) -> str:
    """Why a step is not proved, in plain words."""
    if not (example := step.counterexample):
        return step.reason
    point = valuation(example.values)
    return (
        f"{f'At {point}, the' if point else 'The'} left side is {example.left} and the right {example.right}."
    )
