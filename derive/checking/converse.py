"""The way back across ⇔."""

from dataclasses import replace

from derive.checking.argument import Argument
from derive.checking.guesses import with_caution
from derive.checking.links import Link
from derive.checking.premises import Premise
from derive.checking.trials import Ground, Outcome, Version, trial
from derive.proof.verdicts import Step, weakest


def both_ways(argument: Argument, link: Link, forwards: Outcome, *, guessed: bool) -> Step:
    """The line before must follow from this one, without the premise that it came from."""
    source, step = argument.source_of(link), forwards.step
    if source is None:
        return step
    origin = max(source.premises, key=lambda premise: premise.line, default=None)
    others = [one for one in argument.premises.related(source.relation) if one is not origin]
    ground = Ground((*others, Premise(forwards.version.claim, link.line)))
    outcome = trial([Version(source.relation, source.relation)], [ground], argument.assumptions)
    back = outcome.step
    if back.verdict.holds:
        conditions = tuple(dict.fromkeys(step.side_conditions + back.side_conditions))
        verdict = weakest((step.verdict, back.verdict))
        return replace(step, verdict=verdict, reason=f"{step.reason}, both ways", side_conditions=conditions)
    back = with_caution(outcome) if guessed else back
    reason = f"it follows, but the line before is not shown to follow back from it: {back.reason}"
    return replace(
        back, reason=reason, depends_on=step.depends_on, claim=step.claim, hint=r"Write \Rightarrow."
    )
