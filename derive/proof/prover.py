"""The search for a proof. It is not trusted: whatever it finds, the kernel has checked."""

from collections.abc import Sequence

from derive.algebra.inequalities import definedness
from derive.notation.syntax import Relation
from derive.proof import kernel
from derive.proof.kernel import Theorem
from derive.proof.relations import ORDERS
from derive.proof.search.instances import from_fact
from derive.proof.search.tactics import by_algebra, tactics
from derive.proof.search.tasks import DEEPEST, LINEAR, Prover, Task, first


def prove(
    claim: Relation, facts: Sequence[Relation | Theorem] = (), *, depth: int = DEEPEST
) -> Theorem | None:
    """A theorem with this claim whose hypotheses are among the facts, or None if none was found."""
    if claim.sign not in ORDERS:
        return None
    known = [fact if isinstance(fact, Theorem) else kernel.assume(fact) for fact in facts]
    known = [fact for fact in known if fact.claim.sign in ORDERS]
    prover = Prover(known, tactics)
    task = Task(prover, claim, LINEAR)
    if not (theorem := from_fact(task)) and (theorem := by_algebra(task)):
        return theorem
    if (conditions := definedness(claim)) is None:
        return None
    prover.add(map(kernel.assume, conditions))
    theorem = theorem or first(prover.attempt(claim, level) for level in range(LINEAR, depth + 1))
    return theorem and kernel.where_defined(claim, theorem)
