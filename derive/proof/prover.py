"""The search for a proof. It is not trusted: whatever it finds, the kernel has checked."""

from collections.abc import Sequence

from derive.algebra.inequalities import definedness
from derive.notation.syntax import Relation
from derive.proof import kernel
from derive.proof.kernel import Theorem
from derive.proof.relations import ORDERS
from derive.proof.search.tactics import tactics
from derive.proof.search.tasks import Prover, first

DEPTH = 3  # of lemmas within lemmas, and the like


def prove(claim: Relation, facts: Sequence[Relation | Theorem] = ()) -> Theorem | None:
    """A theorem with this claim whose hypotheses are among the facts, or None if none was found."""
    if claim.sign not in ORDERS:
        return None
    known = [fact if isinstance(fact, Theorem) else kernel.assume(fact) for fact in facts]
    known = [fact for fact in known if fact.claim.sign in ORDERS]
    if theorem := kernel.algebra(claim, known):
        return theorem
    if (conditions := definedness(claim)) is None:
        return None
    prover = Prover([*known, *map(kernel.assume, conditions)], tactics)
    prover.beyond_algebra.add(claim)
    theorem = first(prover.attempt(claim, depth) for depth in range(1, DEPTH + 1))
    return theorem and kernel.where_defined(claim, theorem)
