"""Rules for limits and for the place of a maximum.

A limit that does not exist counts as a number of which nothing is known. So a theorem that gives a limit
a value, in terms that hold no other limit, shows that it exists; the rules ask for values of that kind.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from derive.algebra.suppositions import definedness
from derive.notation import syntax as s
from derive.notation.shapes import SCALAR, shape_of
from derive.notation.syntax import ZERO, Declaration, Expr, Node, Relation
from derive.notation.trees import children, free_indices, rebuild
from derive.proof.kernel.order import declared_bounds
from derive.proof.kernel.theorem import Search, Theorem, deduce
from derive.proof.relations import VARYING, fresh_index, is_finite, mentions, minus, opened, reach, replaced

_CONTINUOUS = {"exp", "abs", "max", "min", "sin", "cos", "tanh", "det", "trace", "norm", "diag", "hadamard"}
_SMOOTH = {"exp", "log", "sin", "cos", "tanh", "gamma", "digamma", "det", "trace", "diag", "hadamard"}


class _NoLimit(Exception):
    """The laws do not reach some part of a sequence."""


def limit_laws(claim: Relation, known: Mapping[Expr, Expr], search: Search) -> Theorem | None:
    """A continuous function of sequences tends to that function of their limits, which are `known`."""
    sequence = claim.left
    if claim.sign != "=" or not isinstance(sequence, s.Limit):
        return None
    index = sequence.index
    premises: list[Relation] = []

    def limit(expr: Expr) -> Expr:
        if index.name not in free_indices(expr):
            return expr
        if expr in known:
            if not is_finite(known[expr]) or index.name in free_indices(known[expr]):
                raise _NoLimit
            premises.append(Relation("=", s.Limit(index, expr), known[expr]))
            return known[expr] if known[expr] != ZERO or shape_of(expr) == SCALAR else _zero_like(expr)
        if not is_continuous(expr, index.name):
            raise _NoLimit
        value = rebuild(expr, limit)
        varies = isinstance(expr, s.Pow) and index.name in free_indices(expr.exponent)
        premises.extend(_continuous_at(value, varies))
        return value

    try:
        value = limit(sequence.body)
    except _NoLimit:
        return None
    return deduce(claim, "limit laws", [*premises, Relation("=", value, claim.right)], search)


def is_continuous(expr: Expr, name: str) -> bool:
    """Whether the outermost operation is continuous, within its domain, in the parts that hold the index."""
    match expr:
        case s.Pow(base, exponent):
            return name not in free_indices(exponent) or shape_of(base) == SCALAR
        case s.Entry(_, indices):
            return not any(name in free_indices(each) for each in indices)
        case s.Call(function):
            return function in _CONTINUOUS or function in ("log", "sqrt")
    return isinstance(expr, s.Add | s.Neg | s.Mul | s.Div | s.Transpose)


def _continuous_at(value: Expr, exponent_varies: bool) -> list[Relation]:
    match value:
        case s.Pow(_, s.Number(exponent)) if (
            exponent.denominator == 1 and exponent >= 0 and not exponent_varies
        ):
            return []
        case s.Pow(base) if shape_of(base) != SCALAR:
            return [Relation("!=", s.Call("det", (base,)), ZERO)]
        case s.Pow(base) | s.Call("log" | "sqrt", (base,)):
            return [Relation("<", ZERO, base)]
        case s.Div(_, denominator):
            return [Relation("!=", denominator, ZERO)]
    return []


def _zero_like(expr: Expr) -> Expr:
    rows, columns = shape_of(expr)
    return s.Mul(
        (ZERO, *([s.Ones(rows)] if rows else []), *([s.Transpose(s.Ones(columns))] if columns else []))
    )


def eventually(claim: Relation, start: int, search: Search) -> Theorem | None:
    """Sequences that agree from some term on have the same limit."""
    left, right = claim.left, claim.right
    if not (claim.sign == "=" and isinstance(left, s.Limit) and isinstance(right, s.Limit)):
        return None
    index = replace(fresh_index(left.index, claim), range=s.Range(s.number(start), s.INFINITY))
    agree = Relation("=", opened(left, index)[0], opened(right, index)[0])
    return deduce(claim, "equal sequences", [agree], search)


def maximiser(claim: Relation, search: Search) -> Theorem | None:
    """A smooth function on an interval is greatest where its derivative changes from positive to negative."""
    best, top = claim.left, claim.right
    if claim.sign != "=" or not isinstance(top, s.ArgMax) or not shape_of(best) == shape_of(top) == SCALAR:
        return None
    variable, declared = top.variable, top.variable.declaration
    domain = declared.domain
    if domain.integer or domain.values or domain.symmetric or declared.definition or mentions(best, declared):
        return None
    if not all(_is_smooth(part) for part in reach(top.body) if mentions(part, declared)):
        return None
    needed = definedness(Relation("=", top.body, top.body))
    if needed is None or any(mentions(condition, declared) for condition in needed):
        return None
    towards = s.Mul((minus(best, variable), s.Derivative(top.body, variable)))
    premises = [replaced(bound, variable, best) for bound in declared_bounds(variable)]
    premises += [Relation("<", ZERO, towards, (Relation(sign, variable, best),)) for sign in ("<", ">")]
    return _for_every_value(declared, deduce(claim, "the derivative changes sign once", premises, search))


def _is_smooth(part: Node) -> bool:
    match part:
        case s.Call(function):
            return function in _SMOOTH or function == "sqrt"
        case s.BigOp(operator, index):
            return operator in ("sum", "prod") and index.range.last != s.INFINITY
    return isinstance(
        part, s.Symbol | s.Add | s.Neg | s.Mul | s.Div | s.Pow | s.Transpose | s.Entry | s.Shorthand
    )


def same_maximiser(
    claim: Relation, scale: Expr, shift: Expr, function: Literal["log", "exp"] | None, search: Search
) -> Theorem | None:
    """g and c·h(g) + d are greatest at the same place, if c > 0 and h is log, exp or nothing."""
    left, right = claim.left, claim.right
    if not (claim.sign == "=" and isinstance(left, s.ArgMax) and isinstance(right, s.ArgMax)):
        return None
    declared = left.variable.declaration
    if left.variable != right.variable or mentions(scale, declared) or not _avoids(shift, left.variable):
        return None
    inner = s.Call(function, (right.body,)) if function else right.body
    premises = [Relation("<", ZERO, scale), Relation("=", left.body, s.Add((s.Mul((scale, inner)), shift)))]
    return _for_every_value(declared, deduce(claim, "an increasing function", premises, search))


def _avoids(node: Node, variable: s.Symbol, apart: frozenset[Relation] = frozenset()) -> bool:
    """Whether the node is free of μ_k. It may hold μ_l within a sum over l ≠ k."""
    if not mentions(node, variable.declaration):
        return True
    if isinstance(node, s.Symbol):
        pairs = zip(node.indices, variable.indices, strict=False)
        plain = node.declaration == variable.declaration and all(
            isinstance(each, s.Index) for each in node.indices
        )
        return plain and any(Relation("!=", own, other) in apart for own, other in pairs)
    if isinstance(node, s.BigOp | s.Limit):
        if any(node.index.name in free_indices(each) for each in (variable, *apart)):
            return False
        apart |= set(node.conditions) if isinstance(node, s.BigOp) else set()
    return not isinstance(node, VARYING) and all(_avoids(child, variable, apart) for child in children(node))


def _for_every_value(variable: Declaration, theorem: Theorem | None) -> Theorem | None:
    """The theorem, if it supposes nothing of the variable, so that its premises hold for all its values."""
    if theorem is None:
        return None
    domains = (part.declaration.domain for part in reach(theorem.claim) if isinstance(part, s.Symbol))
    limits = [limit for domain in domains for limit in (domain.low, domain.high) if limit]
    supposed = (*theorem.hypotheses, *theorem.side_conditions, *theorem.claim.where, *limits)
    return None if any(mentions(each, variable) for each in supposed) else theorem
