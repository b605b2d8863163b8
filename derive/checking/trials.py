"""Trying a claim: each reading of it on each ground, the weakest ground first."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from derive.checking.answers import Signs
from derive.checking.marks import with_marked_copies
from derive.checking.premises import Premise, slips_of
from derive.checking.symbols import bearing_on
from derive.notation.syntax import Relation
from derive.proof.judge import Fact, hypotheses_of, judge, judge_if_it_holds
from derive.proof.kernel import Theorem
from derive.proof.verdicts import Step, Verdict


@dataclass(frozen=True)
class Version:
    """One way to read a link: what it says, and the exact claim that this comes to."""

    written: Relation
    claim: Relation
    note: str = ""


@dataclass(frozen=True)
class Ground:
    """What a claim may rest on, beyond the context's assumptions."""

    premises: tuple[Premise, ...] = ()
    consequences: tuple[Theorem, ...] = ()
    answers: tuple[Relation, ...] = ()  # the model's
    source: str = ""  # the words for them
    decisive: bool = True  # a claim that holds nowhere gets its verdict from the last such ground
    signs: Signs = ()  # that the answers give to the multipliers

    @property
    def bare(self) -> bool:
        return not (self.premises or self.answers)


@dataclass(frozen=True)
class Outcome:
    step: Step
    ground: Ground
    version: Version
    facts: tuple[Relation, ...]

    @property
    def premises(self) -> tuple[Premise, ...]:
        """Those that were used. Only a theorem tells which were not."""
        theorem = self.step.theorem
        return tuple(one for one in self.ground.premises if not theorem or one.relation in theorem.hypotheses)


def trial(versions: Sequence[Version], grounds: Iterable[Ground], assumptions: Sequence[Relation]) -> Outcome:
    """A claim is refuted only if every reading of it is."""
    decisive = Ground()
    for ground in grounds:
        decisive = ground if ground.decisive else decisive
        for version in versions:
            facts = _facts(version, ground, assumptions)
            if step := judge_if_it_holds(version.claim, facts):
                return _outcome(step, ground, version, facts)
    failures = []
    for version in versions:
        facts = _facts(version, decisive, assumptions)
        failures.append(
            _outcome(judge(version.claim, facts, latex="?", doubtful=True), decisive, version, facts)
        )
    return min(failures, key=lambda it: (not it.step.verdict.holds, it.step.verdict == Verdict.REFUTED))


def _facts(version: Version, ground: Ground, assumptions: Sequence[Relation]) -> list[Fact]:
    given = [*(premise.relation for premise in ground.premises), *ground.answers]
    claims = [version.claim, *given]
    assumed = with_marked_copies(assumptions, claims)
    # Solving premises is hard enough without the assumptions on other symbols.
    return [*(bearing_on(claims, assumed) if given else assumed), *ground.consequences, *given]


def _outcome(step: Step, ground: Ground, version: Version, facts: Sequence[Fact]) -> Outcome:
    outcome = Outcome(step, ground, version, tuple(hypotheses_of(facts)))
    lines = sorted({premise.line for premise in outcome.premises})
    given = f"given line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}" if lines else ""
    reason = ", ".join(filter(None, (step.reason.rstrip("."), given, ground.source, version.note)))
    step = replace(step, reason=reason, depends_on=slips_of(outcome.premises), claim=version.written)
    return replace(outcome, step=step)
