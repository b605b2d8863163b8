"""The two kinds of premise: a derivative set to zero, and the line that opens a chain of arrows."""

import re
from collections.abc import Sequence
from dataclasses import replace

from derive.checking import prose
from derive.checking.argument import Argument, Chain, variables_of
from derive.checking.links import Link
from derive.checking.marks import drop_marks, with_marked_copies
from derive.checking.premises import Premise, unknowns_of
from derive.checking.symbols import bearing_on, derivatives_in, symbols_of
from derive.evaluator.probing import holds
from derive.notation import syntax as s
from derive.notation.building import addends, equation, factors, negate, subtract
from derive.notation.context import Context
from derive.notation.errors import NotationError
from derive.notation.syntax import ZERO, Expr, Relation
from derive.notation.trees import walk
from derive.proof.judge import assume, judge_if_it_holds
from derive.proof.verdicts import Step, Verdict

SET_TO_ZERO = "sets a derivative to zero"
OPENS_A_CHAIN = "opens a chain of implications"
_OPPOSITES: dict[str, tuple[s.Comparison, ...]] = {
    "=": (">", "<"), "!=": ("=",), "<": (">=",), "<=": (">",), ">": ("<=",), ">=": ("<",),
}  # fmt: skip
_SPEAKS_OF_A_DERIVATIVE = re.compile(r"derivative|gradient|differentiat", re.IGNORECASE)


def set_to_zero(argument: Argument, link: Link, chain: Chain, claim: Relation) -> Step | None:
    """The premise, if the link sets to zero a derivative or what one was just found to be."""
    if claim.sign != "=" or ZERO not in (claim.left, claim.right):
        return _balances_a_multiplier(argument, link, chain, claim)
    value = claim.right if claim.left == ZERO else claim.left
    if _is_derivative(value):
        variables, slips = variables_of(value), chain.slips
    elif chain.is_derivative:
        variables, slips = chain.variables, chain.slips
    elif gradient := _gradient_equal_to(argument, value):
        variables, slips = gradient.variables, gradient.slips
    elif _only_words_show_the_derivative(argument, link):
        variables, slips = frozenset(), ()
    else:
        return None
    step = _take(argument, link, chain, Premise(claim, link.line, slips, variables), SET_TO_ZERO)
    chain.anchor = ZERO if step.verdict == Verdict.ASSUMED else None
    return step


def _balances_a_multiplier(argument: Argument, link: Link, chain: Chain, claim: Relation) -> Step | None:
    """∂f = λ ∂g sets the derivative of f − λg to zero."""
    if claim.sign != "=" or not link.first or not isinstance(claim.left, s.Derivative):
        return None
    foreign = symbols_of(claim.right) - symbols_of(claim.left)
    if not link.before_arrow or not foreign or not foreign.isdisjoint(_declared_with_indices(claim.right)):
        return None
    return _take(
        argument, link, chain, Premise(claim, link.line, (), variables_of(claim.left)), OPENS_A_CHAIN
    )


def _declared_with_indices(expr: Expr) -> set[s.Declaration]:
    return {declared for declared in symbols_of(expr) if declared.axes}


def _is_derivative(value: Expr) -> bool:
    """A derivative, perhaps scaled, perhaps with a multiplier's term beside it."""
    match value:
        case s.Derivative():
            return True
        case s.Neg(inner) | s.Transpose(inner) | s.Div(inner) | s.BigOp("sum", _, inner):
            return _is_derivative(inner)
        case s.Add():
            return any(map(_is_derivative, addends(value)))
        case s.Mul():
            return any(map(_is_derivative, factors(value)))
        case s.Symbol(declaration) if declaration.definition:
            return _is_derivative(declaration.definition)
    return False


def _gradient_equal_to(argument: Argument, value: Expr) -> Chain | None:
    for gradient in reversed(argument.gradients):
        found = gradient.last
        if found and any(holds(equation(value, it), argument.assumptions) for it in (found, negate(found))):
            return gradient
    return None


def _only_words_show_the_derivative(argument: Argument, link: Link) -> bool:
    """With no model and no derivative written out, there is nothing to compare the line with."""
    said = prose.sets_to_zero(link.lead) and _SPEAKS_OF_A_DERIVATIVE.search(prose.last_sentence(link.lead))
    return bool(said) and link.first and argument.answers is None and not _unused_gradient(argument)


def _unused_gradient(argument: Argument) -> Chain | None:
    latest = argument.gradients[-1] if argument.gradients else None
    return latest if latest and latest.anchor is None and latest.last else None


def implied_zero(argument: Argument, link: Link, claim: Relation) -> Step | None:
    """The premise that words or an arrow leave unwritten between a derivative and the equation after it."""
    gradient = _unused_gradient(argument)
    if not gradient or not gradient.last or not link.first or gradient.last == ZERO:
        return None
    opens = link.before_arrow and claim.sign == "=" and not _is_a_constraint(claim, gradient.variables)
    opens = opens and not derivatives_in(claim) and symbols_of(claim) <= symbols_of(gradient.last)
    by_arrow = (link.statement.arrow or opens) and argument.previous_chain is gradient
    if not (by_arrow or prose.sets_to_zero(link.lead) or prose.sets_to_zero(gradient.lead)):
        return None
    restates = ZERO in (claim.left, claim.right) and _gradient_equal_to(
        argument, subtract(claim.left, claim.right)
    )
    if restates or gradient.variables.isdisjoint(symbols_of(claim)) or holds(claim, argument.assumptions):
        return None
    premise = Premise(equation(gradient.last), link.line, gradient.slips, gradient.variables)
    step = _take(argument, link, gradient, premise, f"sets the derivative of line {gradient.line} to zero")
    gradient.anchor = ZERO
    return replace(step, line=link.line, file=link.formula.file) if step.verdict == Verdict.ASSUMED else None


def opening(argument: Argument, link: Link, chain: Chain, claim: Relation, context: Context) -> Step | None:
    """The premise, if the link is the one open question in the line that starts a chain of arrows."""
    if not link.before_arrow or link.statement.arrow or chain.anchor or chain.slips or chain.subject:
        return None
    if derivatives_in(claim) or chain.is_derivative or claim.sign in ("approx", "propto"):
        return None
    if _goes_on(argument, link, claim) or not _rest_holds(link, context):
        return None
    step = _take(argument, link, chain, Premise(claim, link.line), OPENS_A_CHAIN)
    chain.anchor = claim.left if step.verdict == Verdict.ASSUMED and claim.sign == "=" else None
    return step


def _goes_on(argument: Argument, link: Link, claim: Relation) -> bool:
    """Whether the line is drawn from the equation before it, though an arrow follows."""
    latest = argument.equations[-1] if argument.equations else None
    source = latest if latest and latest.chain == link.passage.chain else argument.source_of(link)
    if not source or not symbols_of(claim) <= symbols_of(source.relation):
        return False
    variables = frozenset().union(*(premise.variables for premise in source.premises))
    if _is_a_constraint(claim, variables) and symbols_of(source.relation) != symbols_of(claim):
        return False
    return source.formula is link.formula or prose.concludes(link.lead) or bool(variables & symbols_of(claim))


def _is_a_constraint(claim: Relation, variables: frozenset[s.Declaration]) -> bool:
    """uᵀu = 1 speaks of the variable alone, and does not solve for it."""
    return symbols_of(claim) <= variables and not isinstance(claim.left, s.Symbol)


def _rest_holds(link: Link, context: Context) -> bool:
    later = (replace(link, position=n) for n in range(link.position + 1, len(link.statement.signs)))
    try:
        return all(
            any(holds(drop_marks(it.relation, ()), context.assumptions) for it in one.readings(context))
            for one in later
        )
    except NotationError:
        return False


def _take(argument: Argument, link: Link, chain: Chain, premise: Premise, reason: str) -> Step:
    """Assume it beside the premises in force or, if no point satisfies them all, in their place."""
    claim, related = premise.relation, argument.premises.related(premise.relation)
    claims = [claim, *(one.relation for one in related)]
    assumptions = bearing_on(claims, with_marked_copies(argument.assumptions, claims))
    rivals = [
        one for one in related if (one.variables or one.unknowns) & (premise.variables or premise.unknowns)
    ]
    solved_again = [one for one in rivals if _fixes_every_entry(one) and one.variables == premise.variables]
    for dropped in dict.fromkeys(map(tuple, (solved_again, rivals, related))):
        lines = ", ".join(str(one.line) for one in dropped)
        kept = [one.relation for one in related if one not in dropped]
        step = assume(claim, reason + f", in place of line {lines}" * bool(dropped), [*assumptions, *kept])
        if step.verdict == Verdict.ASSUMED:
            argument.suppose(link, chain, premise, dropped)
            return replace(step, depends_on=premise.slips)
    if step.verdict == Verdict.REFUTED or _is_impossible(claim, assumptions):
        return replace(step, verdict=Verdict.REFUTED)
    argument.premises.unused |= premise.variables or premise.unknowns
    return step


def _fixes_every_entry(premise: Premise) -> bool:
    """Whether it is a stationarity equation for all of its variable, so that another one starts afresh."""
    symbols = (part for part in walk(premise.relation) if isinstance(part, s.Symbol))
    indices = (index for part in symbols if part.declaration in premise.variables for index in part.indices)
    return bool(premise.variables) and all(isinstance(index, s.Index) for index in indices)


def _is_impossible(claim: Relation, assumptions: Sequence[Relation]) -> bool:
    """Whether the kernel proves the opposite. That no point was found shows less."""
    opposites = (replace(claim, sign=sign) for sign in _OPPOSITES.get(claim.sign, ()))
    steps = (judge_if_it_holds(opposite, assumptions) for opposite in opposites)
    return not unknowns_of(claim) or any(step and step.theorem for step in steps)
