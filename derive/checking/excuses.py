"""Why a step that fails as it stands may still not be at fault."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from derive.checking.answers import Answers
from derive.checking.argument import Argument, Chain
from derive.checking.latent import is_hidden
from derive.checking.links import Link
from derive.checking.marks import unmarked
from derive.checking.premises import unknowns_of
from derive.checking.symbols import derivatives_in, redeclare, symbols_of
from derive.checking.trials import Ground, Outcome, Version, trial
from derive.evaluator.probing import holds, satisfiable
from derive.notation.building import equation
from derive.notation.context import Context
from derive.notation.syntax import ZERO, Derivative, Index, Relation, Symbol
from derive.notation.trees import free_indices, transform
from derive.proof.verdicts import Step, Verdict


def follow_through(argument: Argument, chain: Chain, outcome: Outcome) -> Outcome | None:
    """The step, if it is right once a symbol or derivative has the wrong value found for it earlier."""
    version, premises = outcome.version, argument.premises.related(outcome.version.claim)
    for slipped in reversed(argument.slipped):
        if slipped is chain or not slipped.equal or slipped.head in (version.written.left, chain.head):
            continue
        if chain.subject and not slipped.slips:
            continue  # no reading of the author's own definition can make an update right
        is_unknown = isinstance(slipped.head, Symbol) and slipped.head.declaration.definition is None
        changed = [
            replace(one, relation=_with_value(one.relation, slipped)) for one in premises if not is_unknown
        ]
        moved = any(new.relation != old.relation for new, old in zip(changed, premises, strict=False))
        for claim in _restatements(argument, version.claim, slipped):
            if claim == version.claim and not moved:
                continue
            grounds = [Ground(), Ground(tuple(changed))] if moved else [Ground()]
            found = trial([Version(version.written, claim, version.note)], grounds, argument.assumptions)
            if found.step.verdict.holds:
                slips = tuple(sorted({*found.step.depends_on, *slipped.slips}))
                source = (
                    f"the value found on line {slips[-1]}"
                    if slipped.slips
                    else "the definition's other reading"
                )
                reason = f"{found.step.reason}, with {source}"
                return replace(
                    found, step=replace(found.step, reason=reason, depends_on=slips), ground=Ground()
                )
    return None


def _restatements(argument: Argument, claim: Relation, slipped: Chain) -> Iterator[Relation]:
    """The claim with the wrong value put in; then, the claim as an earlier equation with it put in."""
    yield _with_value(claim, slipped)
    for earlier in reversed(argument.equations):
        changed = _with_value(earlier.relation, slipped)
        if claim.sign == changed.sign == "=" and claim.left == changed.left and changed != earlier.relation:
            yield equation(claim.right, changed.right)


def _with_value(claim: Relation, slipped: Chain) -> Relation:
    head, value = slipped.head, slipped.last
    if value is None:
        return claim
    if isinstance(head, Derivative):

        def change(node: Any) -> Any:
            return value if node == head else node

        return transform(claim, change)
    if not isinstance(head, Symbol) or head.declaration in symbols_of(value):
        return claim
    indices = tuple(index for index in head.indices if isinstance(index, Index))
    if len(indices) != len(head.declaration.indices) or not set(free_indices(value).values()) <= set(indices):
        return claim
    defined = replace(head.declaration, indices=indices, definition=value)
    return redeclare(claim, lambda declared: defined if declared == head.declaration else declared)


def is_a_proviso(answers: Answers | None, outcome: Outcome) -> bool:
    """Whether the step only rules out, as N_k > 0 does, that a weighted count or total is zero."""
    claim = outcome.version.claim
    if answers is None or claim.sign not in ("<", ">", "!=") or ZERO not in (claim.left, claim.right):
        return False
    model = answers.model
    shares = {model.responsibility, *([model.labels.symbol] if model.labels else [])}
    if shares.isdisjoint(symbols_of(claim)) or answers.has_parameters(claim):
        return False
    count = claim.right if claim.left == ZERO else claim.left
    never_negative = replace(claim, sign=">=", left=count, right=ZERO)
    return holds(never_negative, outcome.facts) and satisfiable([*outcome.facts, claim])


def doubt(argument: Argument, link: Link, chain: Chain, outcome: Outcome, context: Context) -> str:
    """Why the counterexample may not be one to what the author means, if there is a reason."""
    claim = outcome.version.claim
    if link.backwards:
        return "⇐ is not checked; write the lines in the other order"
    if link.objectives:
        return "the objectives differ, but their maximisers may not"
    if argument.answers and (reason := _doubt_under_a_model(argument.answers, chain, claim, context)):
        return reason
    if chain.subject:
        return ""
    if argument.follows_an_open_line(link):
        return "it may follow from the line before, which was not judged"
    if unknowns_of(claim) & argument.premises.unused:
        return "it may rest on an earlier premise that could not be used"
    return _doubt_from_suppositions(list(argument.suppositions), outcome)


def _doubt_under_a_model(answers: Answers, chain: Chain, claim: Relation, context: Context) -> str:
    subject = answers.subject(claim)
    if subject and not answers.knows(unmarked(subject.declaration)):
        return "no update could be derived to compare it with"
    if subject and not free_indices(claim) and subject.indices and not symbols_of(claim.right):
        return "it gives a figure, which depends on the data"
    if chain.subject and any(is_hidden(declared, context) for declared in symbols_of(claim)):
        return "it is in the hidden components, which no update can use"
    is_stationarity = ZERO in (claim.left, claim.right) or answers.multipliers_in(claim)
    if is_stationarity and not derivatives_in(claim) and answers.writes_a_posterior(claim):
        return "it may hold where the likelihood is stationary; write the responsibility as a symbol"
    return ""


def _doubt_from_suppositions(supposed: list[tuple[Relation, int]], outcome: Outcome) -> str:
    claim = outcome.version.claim
    for group in [*([one] for one in reversed(supposed)), *([supposed] * (len(supposed) > 1))]:
        relations = [relation for relation, _ in group]
        if claim not in relations and holds(claim, [*outcome.facts, *relations]):
            lines = ", ".join(dict.fromkeys(str(line) for _, line in group))
            return f"it needs what line {lines} supposes; if that is given, add it to the context"
    return ""


def undecided(step: Step, reason: str) -> Step:
    return replace(step, verdict=Verdict.UNDECIDED, reason=reason, counterexample=None, theorem=None)
