"""Signs that a step which fails may not have been read as its author meant."""

import re
from collections.abc import Set
from dataclasses import replace

from derive.checking.links import Link
from derive.checking.symbols import symbols_of
from derive.checking.trials import Outcome
from derive.evaluator.probing import holds
from derive.notation.reading import fits
from derive.notation.syntax import Declaration, Derivative, Transpose

_RUNS_INTO_AN_EQUATION = re.compile(r"[^\s&\\+-] *\n\s*\\?[A-Za-z]+(?:[_^](?:\w|\{[^{}]*\}))* *$")
_NEW_ITEM = re.compile(r"\\item\b|\n\s*\(?\w[.)] ")


def misreading(link: Link, outcome: Outcome, guessed: Set[Declaration]) -> str:
    if names := sorted(declared.name for declared in symbols_of(outcome.version.claim) & guessed):
        return f"it fails for {', '.join(names)} as guessed; add that to the context to decide"
    if link.compares_extremes:
        return "the objectives differ, but their extremes may not"
    if _is_a_row_gradient(link, outcome):
        return "it holds if the derivative is a row; here a gradient has its variable's shape"
    if _runs_on(link):
        return r"two equations may have run together; part them with \\"
    resumed = link.passage.resumes
    if resumed and not link.position and resumed.formula is not link.formula and _NEW_ITEM.search(link.lead):
        return "it has no left side, and the chain above belongs to another item"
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
