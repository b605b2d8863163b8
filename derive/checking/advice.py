"""A hint for a refuted step: a looser sign that would make it right, or else a slip that explains it."""

from dataclasses import replace

from derive.checking import loose
from derive.checking.argument import Argument
from derive.checking.hints import hint
from derive.checking.marks import with_marked_copies
from derive.checking.symbols import derivatives_in, symbols_of
from derive.checking.trials import Outcome
from derive.checking.versions import parameters_of
from derive.evaluator.probing import holds
from derive.notation.context import Context
from derive.notation.reading import fits
from derive.notation.syntax import Call, Number, Relation, Transpose
from derive.notation.trees import walk


def advice(outcome: Outcome, argument: Argument, context: Context) -> str:
    claim = outcome.version.written
    has_decimals = any(isinstance(side, Number) and side.decimals for side in (claim.left, claim.right))
    if claim.sign == "=" and has_decimals and holds(loose.to_the_digits_shown(claim)[0][0], outcome.facts):
        return r"It is right to the digits shown: write \approx."
    if _is_a_row_gradient(claim, outcome):
        return "its transpose is right: a gradient has its variable's shape"
    if slip := claim == outcome.version.claim and hint(claim, outcome.facts):
        return slip
    has_log = any(isinstance(part, Call) and part.function == "log" for part in walk(claim))
    parameters = parameters_of(claim, argument, context) & symbols_of(claim.left) & symbols_of(claim.right)
    if claim.sign in ("=", "propto") and has_log and parameters and not derivatives_in(claim):
        exact, words = loose.up_to_a_constant(
            replace(claim, sign="="), parameters_of(claim, argument, context)
        )
        if holds(exact, with_marked_copies(context.assumptions, [exact])):
            return rf"The sides are equal {words}: write = and + \text{{const}}."
    return ""


def _is_a_row_gradient(claim: Relation, outcome: Outcome) -> bool:
    if not derivatives_in(claim) or fits(claim):
        return False
    transposed = replace(claim, left=Transpose(claim.left))
    return fits(transposed) and holds(transposed, outcome.facts)
