"""Signs that a step which fails may not have been read as its author meant."""

import re
from collections.abc import Mapping, Set
from dataclasses import replace

from derive.checking.links import Link
from derive.checking.symbols import derivatives_in, symbols_of, written_symbols
from derive.checking.trials import Outcome
from derive.evaluator.probing import holds
from derive.notation.context import Context
from derive.notation.document import Document
from derive.notation.reading import fits
from derive.notation.syntax import Block, Declaration, Derivative, Symbol, Transpose

_RUNS_INTO_AN_EQUATION = re.compile(r"[^\s&\\+-] *\n\s*\\?[A-Za-z]+(?:[_^](?:\w|\{[^{}]*\}))* *$")
_EIGEN_BEFORE = re.compile(r"eigen-?(?:value|vector)s?\s*$", re.IGNORECASE)
_EIGEN_AFTER = re.compile(r"\W*(?:is|are|be|denotes?) (?:\S+ ){0,3}eigen", re.IGNORECASE)
_FAR = 200  # characters of prose between two displays
_NEW_ITEM = re.compile(r"\\item\b|\n\s*\(?\w[.)] ")


def eigen_letters(document: Document, context: Context) -> frozenset[Declaration]:
    """The indexed symbols that the words call eigenvalues or eigenvectors, but no assumption mentions."""
    named = {
        declared
        for formula in document.formulas
        if _EIGEN_BEFORE.search(formula.before[-30:]) or _EIGEN_AFTER.match(formula.after)
        for letter in re.findall(r"(\\?[A-Za-z]+)\}?_", formula.text)[:1]
        if (declared := context.lookup(letter, 1)) and declared.definition is None
    }
    return frozenset(named.difference(*map(symbols_of, context.assumptions)))


def misreading(
    link: Link, outcome: Outcome, unsure: Mapping[Declaration, str], eigen: Set[Declaration]
) -> str:
    """Why the step is no refutation, if there is a reason."""
    claim = outcome.version.claim
    for declared, reason in unsure.items():
        if declared in symbols_of(claim) or declared in written_symbols(claim):
            return f"it fails for {declared.name} as it stands, but {reason}"
    is_a_fact = fits(claim) and symbols_of(claim.left) != symbols_of(claim.right)
    if is_a_fact and eigen & symbols_of(claim) and not (outcome.ground.premises or derivatives_in(claim)):
        return "it may rest on what the words say of eigenvectors, which the context does not assume"
    if isinstance(claim.right, Block) and not symbols_of(claim.right) and isinstance(claim.left, Symbol):
        return "it gives figures, which the context does not" * (claim.left.declaration.definition is None)
    if link.compares_extremes:
        return "the objectives differ, but their extremes may not"
    if _is_a_row_gradient(link, outcome):
        return "it holds if the derivative is a row; here a gradient has its variable's shape"
    if _runs_on(link):
        return r"two equations may have run together; part them with \\"
    resumed = link.passage.resumes
    if resumed and not link.position and resumed.formula is not link.formula:
        is_far = _NEW_ITEM.search(link.lead) or len(link.lead) > _FAR
        return "it has no left side, and the chain above may be another argument's" * bool(is_far)
    return ""


def _is_a_row_gradient(link: Link, outcome: Outcome) -> bool:
    claim = outcome.version.claim
    if not isinstance(claim.left, Derivative) or r"\nabla" in link.left.latex or fits(claim):
        return False
    transposed = replace(claim, left=Transpose(claim.left))
    return fits(transposed) and holds(transposed, outcome.facts)


def _runs_on(link: Link) -> bool:
    """Whether a side of a chain ends in a lone symbol that opens a line of the source."""
    text, base, sides = link.formula.text, link.passage.base, link.statement.sides
    before_a_sign = [side for side in (link.left, link.right) if side is not sides[-1] and side.start >= base]
    ends_so = (
        _RUNS_INTO_AN_EQUATION.search(text[side.start - base : side.end - base]) for side in before_a_sign
    )
    return len(sides) > 2 and any(ends_so)
