"""Signs that a step which fails may not have been read as its author meant."""

import re
from collections.abc import Mapping, Set

from derive.checking.links import Link
from derive.checking.rewordings import runs_on
from derive.checking.symbols import derivatives_in, symbols_of, written_symbols
from derive.checking.trials import Outcome
from derive.notation.reading import fits
from derive.notation.syntax import Block, Declaration, Symbol

_FAR = 200  # characters of prose between two displays
_NEW_ITEM = re.compile(r"\\item\b|\n\s*\(?\w[.)] ")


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
    if runs_on(link):
        return r"two equations may have run together; part them with \\"
    resumed = link.passage.resumes
    if resumed and not link.position and resumed.formula is not link.formula:
        is_far = _NEW_ITEM.search(link.lead) or len(link.lead) > _FAR
        return "it has no left side, and the chain above may be another argument's" * bool(is_far)
    return ""
