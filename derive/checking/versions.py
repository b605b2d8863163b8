"""The exact claims that a link may be making."""

from dataclasses import replace

from derive.checking import loose
from derive.checking.argument import Argument, Chain
from derive.checking.links import Link
from derive.checking.marks import drop_marks
from derive.checking.symbols import symbols_of
from derive.checking.trials import Version
from derive.notation.context import Context
from derive.notation.syntax import Declaration, Relation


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
        elif claim.sign == "=" and reading.up_to_constant:
            exact = [loose.up_to_a_constant(claim, parameters_of(claim, argument, context))]
        else:
            exact = [(claim, "")]
        versions += [
            Version(claim, one, ", ".join(filter(None, (reading.note, note)))) for one, note in exact
        ]
    if answers and not answers.is_about_r(chain.subject):
        fixed = [replace(one, claim=answers.with_responsibilities(one.claim)) for one in versions]
        versions += [
            replace(one, written=one.claim)
            for one in fixed
            if one not in versions and one.written.sign == "="
        ]
    return versions


def parameters_of(claim: Relation, argument: Argument, context: Context) -> set[Declaration]:
    """With no model to name them, they are the symbols without the first declared index, the sample's."""
    if argument.answers:
        return set(symbols_of(claim)).intersection(argument.answers.model.unknowns)
    sample = {index.range for index in context.indices[:1]}
    return {d for d in symbols_of(claim) if sample.isdisjoint(index.range for index in d.indices)}
