"""The search for a proof. It is not trusted: whatever it finds, the kernel has checked."""

from collections.abc import Sequence

from derive.algebra.suppositions import definedness
from derive.notation import syntax as s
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
    """A theorem with this claim whose hypotheses are among the facts, or None if none was found.

    Raises TooMuchWork if the search passes its limit.
    """
    if claim.sign not in ORDERS:
        return None
    given = (fact if isinstance(fact, Theorem) else kernel.assume(fact) for fact in facts)
    known = [fact for fact in given if fact.claim.sign in ORDERS]
    prover = Prover(known, tactics)
    task = Task(prover, claim, LINEAR)
    if not (theorem := from_fact(task)) and (theorem := by_algebra(task)):
        return theorem
    if (conditions := definedness(claim)) is None:
        return None
    prover.add(map(kernel.assume, conditions))
    theorem = theorem or first(prover.attempt(claim, level) for level in range(LINEAR, depth + 1))
    theorem = theorem and kernel.where_defined(claim, theorem)
    return theorem if theorem and _needs_only_definedness(theorem, conditions, known) else None


def _needs_only_definedness(theorem: Theorem, own: Sequence[Relation], facts: Sequence[Theorem]) -> bool:
    """Whether the side conditions come from the claim and the facts, and none from a detour of the search."""
    others = [each for each in theorem.side_conditions if each not in own and not _is_count(each)]
    if not others:
        return True
    given = [
        *own,
        *(each for fact in facts for each in (*fact.side_conditions, *(definedness(fact.claim) or ()))),
    ]
    known = [*facts, *map(kernel.assume, given)]
    return all(each in given or kernel.algebra(each, known) for each in others)


def _is_count(condition: Relation) -> bool:
    """That a maximum has some term."""
    return isinstance(condition.left, s.BigOp) and condition.left.body == s.ONE
