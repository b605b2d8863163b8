"""Which rule of the kernel to try on a claim, and with what."""

from collections.abc import Iterator
from dataclasses import replace

from derive.errors import TooMuchWork
from derive.notation import syntax as s
from derive.notation.syntax import Expr, Relation
from derive.notation.trees import children, free_indices
from derive.proof import kernel
from derive.proof.kernel import Theorem
from derive.proof.relations import VARYING, bare, is_scalar, mirrored
from derive.proof.search import analysis
from derive.proof.search.certificates import by_certificate
from derive.proof.search.citations import from_lemma
from derive.proof.search.instances import fact_instances, from_fact
from derive.proof.search.matching import head, unfolded
from derive.proof.search.tasks import LEMMAS, LINEAR, PRODUCTS, WORK_LIMIT, Tactic, Task, first


def tactics(task: Task) -> Iterator[Tactic]:
    """The tactics that suit a claim, cheapest first."""
    claim = task.claim
    yield lambda _: kernel.restriction(claim)
    if task.earlier < PRODUCTS:
        yield from_fact
    if claim.sign in (">", ">="):
        yield lambda _: kernel.mirror(claim, task.same)
    elif claim.sign == "=":
        yield from _for_equations(task)
    elif not is_scalar(claim):
        yield lambda _: kernel.from_entries(claim, task.same)
    else:
        yield by_algebra
        yield lambda _: kernel.numerically(claim)
        yield from _for_inequalities(task) if claim.sign != "!=" else _for_differences(task)
    if task.depth and claim.sign in ("=", "!="):
        yield by_cases


def _for_equations(task: Task) -> Iterator[Tactic]:
    claim = task.claim
    if task.holds(s.Limit, s.ArgMax):
        yield from analysis.tactics(task)
    yield by_algebra
    if not task.depth:
        return
    if task.holds(s.Block, s.Limit) and not is_scalar(claim):
        yield lambda _: kernel.from_entries(claim, task.same)
    yield by_parts
    yield with_instances
    bounded = any(each.sign != "=" for each in (*claim.where, *(fact.claim for fact in task.prover.facts)))
    if bounded and is_scalar(claim) and s.ZERO in (claim.left, claim.right):
        yield lambda _: kernel.trichotomy(claim, ("<=", ">="), task.same)


def _for_inequalities(task: Task) -> Iterator[Tactic]:
    claim = task.claim
    if task.depth and task.prover.is_false(claim):
        return
    if task.depth:
        yield lambda _: kernel.termwise(claim, task.same)
        yield by_signs_of_terms
        yield lambda _: kernel.positivity(claim, task.deeper)
        yield by_extremum
        yield by_cases
        yield from_lemma
    yield by_certificate
    if not task.depth:
        return
    if claim.sign == "<" and any(fact.claim.sign == "!=" for fact in task.prover.facts):
        yield lambda _: kernel.trichotomy(claim, ("<=", "!="), task.deeper)
    yield lambda _: kernel.integrality(claim, task.same)
    yield by_rewriting


def _for_differences(task: Task) -> Iterator[Tactic]:
    yield lambda _: first(kernel.trichotomy(task.claim, [sign], task.same) for sign in (">", "<"))
    if task.depth:
        yield by_contradiction
        yield from_lemma


def by_algebra(task: Task) -> Theorem | None:
    """Within a larger search, an equation that takes too much work is only one that was not proved."""
    prover, claim = task.prover, task.claim
    facts = [fact for fact in task.facts if claim.sign == "=" or fact.claim.sign != "="]
    if task.depth < LEMMAS and _is_better_taken_apart(claim):
        return None
    if prover.beyond_algebra.get(claim, -1) == len(facts):
        return None
    prover.beyond_algebra[claim] = len(facts)
    try:
        return kernel.algebra(claim, facts)
    except TooMuchWork:
        prover.spend(WORK_LIMIT // 4)
        return None


def _is_better_taken_apart(claim: Relation) -> bool:
    """The algebra is slow to fail, and a limit is seldom its to find."""
    return claim.sign == "=" and isinstance(claim.left, s.Limit) and claim.left != claim.right


def with_instances(task: Task) -> Theorem | None:
    """Give the algebra the facts that have restrictions, at indices where these can be shown to be met."""
    restricted = [fact for fact in task.facts if fact.claim.sign == "=" and fact.claim.where]
    instances = list(fact_instances(task, restricted, task.all_terms))
    others = [fact for fact in task.facts if fact not in restricted]
    return kernel.algebra(task.claim, [*instances, *others]) if instances else None


def by_parts(task: Task) -> Theorem | None:
    """The two sides have the same form, and the parts in which they differ are equal."""
    claim = task.claim
    if isinstance(claim.left, s.BigOp):
        return kernel.termwise(claim, task.same)
    if head(claim.left) != head(claim.right) or isinstance(claim.left, (*VARYING, s.Limit, s.Shorthand)):
        return None
    for old, new in zip(children(claim.left), children(claim.right), strict=True):
        if old != new and isinstance(old, Expr) and isinstance(new, Expr):
            return kernel.rewrite(claim, old, new, task.same)
    return None


def by_rewriting(task: Task) -> Theorem | None:
    """Put for a term of the claim what the latest facts say that it equals."""
    equations = [fact for fact in reversed(task.prover.facts) if fact.claim.sign == "="]
    for fact in fact_instances(task, equations, task.terms):
        old, new = fact.claim.left, fact.claim.right
        if old in task.terms and (
            theorem := kernel.rewrite(task.claim, old, new, task.search(task.depth - 1, fact))
        ):
            return theorem
    return None


def by_cases(task: Task) -> Theorem | None:
    """Split on the innermost piecewise term, or else on a restriction of a fact."""
    indices = free_indices(task.claim)
    sides = set(Task(task.prover, bare(task.claim), 0).terms)
    piecewise = [term for term in reversed(task.terms) if term in sides and kernel.branches(term)]
    decided = {bare(each) for each in task.claim.where}
    for term in [*piecewise, *_restrictions(task)]:
        fresh = not any(set(conditions) <= decided for _, conditions in kernel.branches(term))
        if fresh and free_indices(term).items() <= indices.items():
            return kernel.cases(task.claim, term, task.same if len(decided) < 4 else task.deeper)
    return None


def _restrictions(task: Task) -> Iterator[Expr]:
    for fact in reversed(task.prover.facts):
        if len(fact.claim.where) == 1 and (fact.claim.left, fact.claim.right) == (
            task.claim.left,
            task.claim.right,
        ):
            yield s.Indicator(fact.claim.where)


def by_signs_of_terms(task: Task) -> Theorem | None:
    """A sum has the sign that all its terms have."""
    claim = task.claim
    if claim.left == s.ZERO and isinstance(claim.right, s.BigOp) and claim.right.operator == "sum":
        zeros = replace(claim.right, body=s.ZERO)
        links = [Relation("=", s.ZERO, zeros), Relation(claim.sign, zeros, claim.right)]
        theorem = kernel.termwise(replace(claim, left=zeros), task.same)
        return theorem and kernel.transitivity(claim, links, task.search(LINEAR, theorem))
    return None


def by_extremum(task: Task) -> Theorem | None:
    """A maximum is below a bound if each term is, and a minimum above."""
    claim = task.claim
    for side, oriented, operator in (claim.left, claim, "max"), (claim.right, mirrored(claim), "min"):
        binder = unfolded(side)
        if isinstance(binder, s.BigOp) and binder.operator == operator:
            theorem = kernel.extremum(replace(oriented, left=binder), task.same)
            if theorem:
                restated = kernel.rewrite(oriented, side, binder, task.search(0, theorem))
                return (
                    restated
                    if oriented is claim
                    else restated and kernel.mirror(claim, task.search(0, restated))
                )
    return None


def by_contradiction(task: Task) -> Theorem | None:
    """a ≠ b, if a = b would make equal what is known to differ."""
    facts = [fact for fact in task.prover.entry_facts if fact.claim.sign == "!="]
    known = [bare(fact.claim) for fact in fact_instances(task, facts, task.terms)]
    known += [condition for condition in task.claim.where if condition.sign == "!="]
    return first(kernel.contradiction(task.claim, each, task.deeper) for each in known)
