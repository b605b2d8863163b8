"""From a claim to a verdict: the shapes, then the kernel, then the evaluator's second opinion."""

from collections.abc import Sequence
from dataclasses import replace

from derive.errors import InternalError, TooMuchWork
from derive.evaluator.probing import Finding, holds, probe, rare_counterexample, satisfiable
from derive.notation import printer
from derive.notation.context import Context
from derive.notation.errors import NotationError
from derive.notation.parser import parse_relation
from derive.notation.shapes import Shape, ShapeError, common_shape, length
from derive.notation.syntax import Relation
from derive.notation.text import unicode
from derive.proof.kernel import Theorem
from derive.proof.prover import prove
from derive.proof.verdicts import Counterexample, Step, Verdict

Fact = Relation | Theorem


def judge(
    claim: Relation, facts: Sequence[Fact] = (), *, latex: str = "", line: int = 0, doubtful: bool = False
) -> Step:
    """Proved, tested, refuted or undecided. A theorem among the facts brings its hypotheses with it.

    The search for a proof is slow to fail, so an inequality or a `doubtful` claim is tested first.
    """
    step = _pending(claim, latex, line)
    if mismatch := _shape_mismatch(step, claim):
        return mismatch
    given = hypotheses_of(facts)
    finding = probe(claim, given) if doubtful or claim.sign != "=" else None
    if finding and finding.outcome == "refuted":
        return _tested(step, finding)
    if theorem := _theorem(claim, facts):
        return _second_opinion(step, theorem, given)
    finding = finding or probe(claim, given)
    return _tested(step, (finding.outcome == "held" and rare_counterexample(claim, given)) or finding)


def judge_if_it_holds(claim: Relation, facts: Sequence[Fact]) -> Step | None:
    """Proved or tested. Otherwise None, with no time spent on a proof or on a small counterexample."""
    step, given = (
        Step("", Verdict.TESTED, "it holds at every sampled point", claim=claim),
        hypotheses_of(facts),
    )
    if _shape_mismatch(step, claim) or not holds(claim, given):
        return None
    theorem = _theorem(claim, facts)
    if theorem and (not theorem.side_conditions or satisfiable([*given, *theorem.side_conditions])):
        return _proved(step, theorem)
    return None if rare_counterexample(claim, given) else step


def judge_latex(text: str, context: Context, facts: Sequence[Fact] = ()) -> Step:
    """Judge a relation as it is printed, under the context's assumptions and the facts."""
    try:
        claim = parse_relation(text, context)
    except NotationError as error:
        return Step(text, Verdict.UNREAD, error.cause, column=error.offset + 1)
    return judge(claim, [*context.assumptions, *facts], latex=text)


def confirm(theorem: Theorem, *, latex: str = "", line: int = 0) -> Step:
    """A theorem as a step, once the evaluator agrees with it."""
    return _second_opinion(_pending(theorem.claim, latex, line), theorem, theorem.hypotheses)


def assume(
    claim: Relation, reason: str, facts: Sequence[Fact] = (), *, latex: str = "", line: int = 0
) -> Step:
    """A premise, if some point satisfies it along with the facts."""
    step, given = _pending(claim, latex, line), hypotheses_of(facts)
    if mismatch := _shape_mismatch(step, claim):
        return mismatch
    if satisfiable([*given, claim]):
        return replace(step, verdict=Verdict.ASSUMED, reason=reason)
    return replace(step, reason="no point was found that satisfies this premise, so it is not used")


def _pending(claim: Relation, latex: str, line: int) -> Step:
    return Step(latex or printer.latex(claim), Verdict.UNDECIDED, "", line, claim=claim)


def hypotheses_of(facts: Sequence[Fact]) -> list[Relation]:
    """What the evaluator must satisfy. Consequences would only give it more to solve."""
    stated = [fact for fact in facts if isinstance(fact, Relation)]
    inherited = (rel for fact in facts if isinstance(fact, Theorem) for rel in fact.hypotheses)
    return stated + list(dict.fromkeys(relation for relation in inherited if relation not in stated))


def _shape_mismatch(step: Step, claim: Relation) -> Step | None:
    try:
        common_shape((claim.left, claim.right), "compare")
    except ShapeError as error:
        first, second = _describe(error.first), _describe(error.second)
        if error.operation in ("compare", "add", "multiply"):
            reason = f"the shapes do not fit: cannot {error.operation} {first} and {second}"
        else:
            reason = f"the shapes do not fit: cannot {error.operation} {first}, which should be {second}"
        shapes = Counterexample({}, first, second)
        return replace(step, verdict=Verdict.REFUTED, reason=reason, counterexample=shapes)
    return None


def _describe(shape: Shape) -> str:
    if not shape.axes:
        return "a scalar (1 × 1)"
    rows, columns = (unicode(length(axis)) if axis else "1" for axis in shape)
    kind = "matrix" if len(shape.axes) == 2 else "column" if shape.rows else "row"
    return f"a {kind} ({rows} × {columns})"


def _theorem(claim: Relation, facts: Sequence[Fact]) -> Theorem | None:
    try:
        return prove(claim, facts)
    except (TooMuchWork, RecursionError):
        return None


def _tested(step: Step, finding: Finding) -> Step:
    verdict = {"held": Verdict.TESTED, "refuted": Verdict.REFUTED}.get(finding.outcome, Verdict.UNDECIDED)
    return replace(step, verdict=verdict, reason=finding.reason, counterexample=finding.counterexample)


def _second_opinion(step: Step, theorem: Theorem, facts: Sequence[Relation]) -> Step:
    """A theorem counts only if it is about something: some point must meet its conditions."""
    conditions = [*facts, *theorem.side_conditions]
    finding = probe(theorem.claim, conditions)
    if finding.outcome == "refuted":
        raise InternalError(
            f"The kernel proved {step.latex} by {theorem.rule}, but the evaluator found "
            f"{finding.counterexample}."
        )
    if finding.outcome == "untestable":
        needed = conditions if theorem.side_conditions else theorem.hypotheses
        if not satisfiable(needed):
            what = "both sides are defined" if theorem.side_conditions else "the assumptions hold"
            return replace(step, reason=f"no point was found at which {what}")
    return _proved(step, theorem)


def _proved(step: Step, theorem: Theorem) -> Step:
    return replace(
        step,
        verdict=Verdict.PROVED,
        reason=theorem.rule,
        side_conditions=tuple(map(printer.latex, theorem.side_conditions)),
        lemmas=theorem.lemmas,
        theorem=theorem,
    )
