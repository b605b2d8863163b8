"""The search for a proof. It is untrusted: whatever it finds, the kernel has checked."""

from collections.abc import Sequence

from derive.notation.syntax import Relation
from derive.proof import kernel
from derive.proof.kernel import Theorem


def prove(claim: Relation, facts: Sequence[Relation | Theorem] = ()) -> Theorem | None:
    """A theorem with this claim whose hypotheses are among the facts, or None if none was found."""
    known = [fact if isinstance(fact, Theorem) else kernel.assume(fact) for fact in facts]
    return kernel.equality(claim, known) if claim.sign == "=" else None
