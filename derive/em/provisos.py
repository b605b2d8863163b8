"""Stating side conditions once: one that follows from the others gives way to them."""

from collections.abc import Sequence
from dataclasses import replace

from derive.algebra.equations import follows
from derive.notation.printer import latex
from derive.notation.syntax import Relation
from derive.proof.verdicts import Step
from derive.writeup import Chain, Section


def with_fewest_conditions(sections: Sequence[Section]) -> list[Section]:
    """μ ≠ 0, μ(1 − μ) ≠ 0 and π μˣ(1 − μ)¹⁻ˣ > 0 all become μ > 0 and 1 − μ > 0, where a step needs those."""
    steps = (step for section in sections for step in section.steps if step.theorem)
    texts = {each: latex(each) for step in steps if step.theorem for each in step.theorem.side_conditions}
    kept = sorted(texts, key=lambda each: (len(texts[each].replace(r"\neq", "> ")), texts[each]))
    grounds: dict[Relation, tuple[Relation, ...]] = {}
    for condition in reversed(kept.copy()):
        others = [each for each in kept if each != condition]
        if found := follows(condition, others):
            kept, grounds[condition] = others, found.used

    def resting_on(condition: Relation) -> list[str]:
        if condition not in grounds:
            return [texts[condition]]
        return [text for ground in grounds[condition] for text in resting_on(ground)]

    def restated(step: Step) -> Step:
        conditions = step.theorem.side_conditions if step.theorem else ()
        stated = dict.fromkeys(text for condition in conditions for text in resting_on(condition))
        return replace(step, side_conditions=tuple(stated))

    def rewritten(section: Section) -> Section:
        parts = (
            replace(part, steps=tuple(map(restated, part.steps))) if isinstance(part, Chain) else part
            for part in section.body
        )
        return replace(section, body=tuple(parts))

    return [rewritten(section) for section in sections]
