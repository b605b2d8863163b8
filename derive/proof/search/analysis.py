"""Tactics for limits and for arg max."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal

from derive.algebra import forms as f
from derive.algebra import lowering, powers, scope
from derive.algebra.suppositions import suppose
from derive.notation import syntax as s
from derive.notation.building import add, subtract
from derive.notation.syntax import Expr, Relation
from derive.notation.trees import free_indices, fresh_name, substitute, transform, walk
from derive.proof import kernel
from derive.proof.kernel import Search, Theorem
from derive.proof.relations import is_finite, mentions, opened
from derive.proof.search.citations import from_lemma
from derive.proof.search.instances import fact_instances
from derive.proof.search.matching import subterms, unfolded
from derive.proof.search.raising import Writer
from derive.proof.search.tasks import LINEAR, Tactic, Task, first


def tactics(task: Task) -> Iterator[Tactic]:
    claim = task.claim
    match claim.left, claim.right:
        case s.Limit(), s.Limit():
            yield lambda _: first(kernel.eventually(claim, start, task.same) for start in (0, 1, 2))
        case s.ArgMax(), s.ArgMax():
            yield same_place
            yield lambda _: kernel.mirror(claim, task.same)
        case s.Limit(), _ if task.depth:
            yield by_limit_laws
            yield from_lemma
            yield by_equal_sequence
        case _, s.ArgMax():
            yield lambda _: kernel.maximiser(claim, _free_of(task, claim.right))
        case (s.ArgMax(), _) | (_, s.Limit()):
            yield lambda _: kernel.mirror(claim, task.same)
    if task.depth:
        yield by_known_limits


def _known_limit(task: Task, sequence: s.Limit) -> Expr | None:
    """What a fact says that a sequence tends to; or 0, if that can be shown of a power or a quotient."""
    for fact in task.prover.facts:
        other, value = fact.claim.left, fact.claim.right
        if fact.claim.sign != "=" or not isinstance(other, s.Limit) or not is_finite(value):
            continue
        if substitute(other.body, {other.index.name: sequence.index}) == sequence.body:
            stated = task.relation("=", sequence, value)
            links = [Relation("=", sequence, other), replace(fact.claim, where=())]
            if theorem := kernel.transitivity(stated, links, task.search(LINEAR, fact)):
                task.prover.proved[stated] = theorem
                return value
    vanishing = isinstance(sequence.body, s.Pow | s.Div) and sequence != task.claim.left
    return s.ZERO if vanishing and task.deeper(task.relation("=", sequence, s.ZERO)) else None


def by_limit_laws(task: Task) -> Theorem | None:
    sequence = task.claim.left
    assert isinstance(sequence, s.Limit)
    moving = (
        term for term in subterms(sequence.body, binders=False) if sequence.index.name in free_indices(term)
    )
    limits = {term: _known_limit(task, replace(sequence, body=term)) for term in moving}
    known = {term: value for term, value in limits.items() if value is not None}
    return kernel.limit_laws(task.claim, known, task.deeper)


def by_equal_sequence(task: Task) -> Theorem | None:
    """Go by way of what a fact says that the terms equal."""
    sequence = task.claim.left
    assert isinstance(sequence, s.Limit)
    equations = [fact for fact in reversed(task.prover.facts) if fact.claim.sign == "="]
    for fact in fact_instances(task, equations, list(subterms(sequence.body, binders=False))):
        if fact.claim.left == sequence.body:
            other = replace(sequence, body=fact.claim.right)
            links = [Relation("=", sequence, other), Relation("=", other, task.claim.right)]
            if theorem := kernel.transitivity(task.claim, links, task.same):
                return theorem
    return None


def by_known_limits(task: Task) -> Theorem | None:
    """Put its value for a limit that is part of a larger expression."""
    for term in task.terms:
        if isinstance(term, s.Limit) and (value := _known_limit(task, term)) is not None:
            return kernel.rewrite(task.claim, term, value, task.same)
    return None


def _free_of(task: Task, top: Expr) -> Search:
    """A search that uses no hypothesis on the variable, which must be free to take every value."""
    assert isinstance(top, s.ArgMax)
    declared = top.variable.declaration
    facts = [
        fact for fact in task.prover.facts if not any(mentions(each, declared) for each in fact.hypotheses)
    ]
    prover = task.prover.with_facts(facts)
    return lambda claim: prover.attempt(claim, task.depth)


def same_place(task: Task) -> Theorem | None:
    """Find c and d with f = c·h(g) + d by comparing the terms that hold the variable."""
    left, right = task.claim.left, task.claim.right
    assert isinstance(left, s.ArgMax) and isinstance(right, s.ArgMax)
    functions: tuple[Literal["log"] | None, ...] = (None, "log")
    others = _other_entries(unfolded(left.body), left.variable)
    own = left.body if others is None else subtract(left.body, others)
    for function in functions:
        inner = s.Call(function, (right.body,)) if function else right.body
        if affine := _affine(task.relation("=", own, inner), left.variable):
            scale, shift = affine[0], add(affine[1], others or s.ZERO)
            if theorem := kernel.same_maximiser(task.claim, scale, shift, function, _free_of(task, left)):
                return theorem
    return None


def _other_entries(body: Expr, variable: s.Symbol) -> Expr | None:
    """Σ_l f(μ_l) without its term in μ_k. None if the body has no such sum."""
    taken = {part.name for part in walk(s.Add((body, variable))) if isinstance(part, s.Index)}
    found = []

    def restricted(part: Any) -> Any:
        if not isinstance(part, s.BigOp):
            return part
        uses = (
            each
            for each in walk(part)
            if isinstance(each, s.Symbol) and each.declaration == variable.declaration
        )
        pairs = (pair for use in uses for pair in zip(use.indices, variable.indices, strict=False))
        own = next((other for index, other in pairs if index == part.index), None)
        index = s.Index(fresh_name(part.index.name, taken), part.index.range)
        taken.add(index.name)
        inner, conditions = opened(part, index)
        found.append(own)
        return s.BigOp(
            part.operator, index, inner, (*conditions, *([Relation("!=", index, own)] if own else []))
        )

    others = transform(body, restricted)
    return others if any(found) else None


def _affine(bodies: Relation, variable: s.Symbol) -> tuple[Expr, Expr] | None:
    try:
        with scope.entered(scope.Scope()):
            values = suppose(bodies)
            whole, part = (lowering.lower(side, values) for side in (bodies.left, bodies.right))
            writer = Writer(bodies, values, subterms(bodies, binders=False))

            def varies(atom: f.Atom) -> bool:
                return any(each.source == variable.declaration for each in f.lone(atom).all_atoms())

            def split(poly: f.Poly) -> dict[f.Monomial, f.Poly]:
                shares: dict[f.Monomial, f.Poly] = {}
                for monomial, c in poly.terms.items():
                    key = tuple(pair for pair in monomial if varies(pair[0]))
                    shares[key] = shares.get(key, f.ZERO) + f.term((p for p in monomial if p not in key), c)
                return shares

            wholes, parts = split(whole), split(part)
            if (key := next((key for key in parts if key and key in wholes), None)) is None:
                return None
            scale = wholes[key] * powers.power(parts[key], -1)
            return writer.tree(scale), writer.tree(wholes.get((), f.ZERO) - scale * parts.get((), f.ZERO))
    except scope.Unsupported:
        return None
