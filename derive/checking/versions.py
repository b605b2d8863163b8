"""The exact claims that a link may be making."""

from dataclasses import replace
from typing import Any

from derive.checking import loose
from derive.checking.answers import Answers
from derive.checking.argument import Argument, Chain
from derive.checking.links import Link
from derive.checking.marks import drop_marks
from derive.checking.symbols import symbols_of
from derive.checking.trials import Version
from derive.em.definitions import joint, marginal, marked
from derive.evaluator.probing import holds
from derive.notation.building import equation, multiply, symbol
from derive.notation.context import Context
from derive.notation.reading import fits
from derive.notation.shapes import shape_of
from derive.notation.syntax import ZERO, BigOp, Declaration, Div, Mul, Relation, Transpose
from derive.notation.trees import free_indices, substitute, transform


def versions_of(link: Link, chain: Chain, argument: Argument, context: Context) -> list[Version]:
    """Each reading, taken at the current iteration and made exact. The chain learns its head and subject."""
    readings, answers = link.readings(context), argument.answers
    if answers and (link.first or not chain.is_derivative):
        chain.subject = chain.subject or answers.subject(readings[0].relation)
    kept = argument.premises.marked_symbols() | {
        declared for declared in context.declarations if declared.mark
    }
    versions = []
    for reading in readings:
        if answers:
            claim = answers.at_current_values(reading.relation, kept, chain.subject)
        else:
            claim = drop_marks(reading.relation, kept)
        chain.head = chain.head or claim.left
        if link.objectives:
            exact = [loose.same_maximiser(claim, parameters_of(claim, argument, context), link.objectives[0])]
        elif claim.sign == "approx":
            exact = loose.to_the_digits_shown(claim)
        elif claim.sign == "propto":
            exact = loose.proportional(claim, chain.head, parameters_of(claim, argument, context))
            exact = [*_parallel(claim), *exact]
        elif claim.sign == "=" and reading.up_to_constant:
            exact = [loose.up_to_a_constant(claim, parameters_of(claim, argument, context))]
        else:
            exact = [(claim, "")]
        versions += [
            Version(claim, one, ", ".join(filter(None, (reading.note, note)))) for one, note in exact
        ]
    if answers and not answers.is_about_r(chain.subject):
        fixed = [
            replace(one, claim=_by_bayes(answers.with_responsibilities(one.claim), answers))
            for one in versions
        ]
        versions += [
            replace(one, written=one.claim)
            for one in fixed
            if one not in versions and one.written.sign == "="
        ]
    return versions


def _parallel(claim: Relation) -> list[tuple[Relation, str]]:
    """Two columns u and v are proportional if u vᵀ = v uᵀ."""
    u, v = claim.left, claim.right
    if not fits(claim) or ZERO in (u, v) or not (shape := shape_of(u)).rows or shape.columns:
        return []
    products = Mul((u, Transpose(v))), Mul((v, Transpose(u)))
    return [(Relation("=", *products, claim.where), "proportional from entry to entry")]


def _by_bayes(claim: Relation, answers: Answers) -> Relation:
    """With r_ik / p(x_i, k) for each 1 / p(x_i) that is left, at whichever iteration it is written."""
    model = answers.model

    def change(node: Any) -> Any:
        if not (isinstance(node, Div) and isinstance(node.denominator, BigOp)):
            return node
        free = {index.range: index for part in (claim, node) for index in free_indices(part).values()}
        if not {model.sample.range, model.component.range} <= free.keys():
            return node
        places = {own.name: free[own.range] for own in (model.sample, model.component)}
        mark = max((declared.mark for declared in symbols_of(node.denominator)), default="")
        mixture, share = (substitute(marked(it(model), model, mark), places) for it in (marginal, joint))
        if not holds(equation(node.denominator, mixture)):
            return node
        return Div(multiply(substitute(symbol(model.responsibility), places), node.numerator), share)

    return transform(claim, change)


def parameters_of(claim: Relation, argument: Argument, context: Context) -> set[Declaration]:
    """With no model to name them, they are the symbols without the first declared index, the sample's."""
    if argument.answers:
        return set(symbols_of(claim)).intersection(argument.answers.model.unknowns)
    sample = {index.range for index in context.indices[:1]}
    return {d for d in symbols_of(claim) if sample.isdisjoint(index.range for index in d.indices)}
