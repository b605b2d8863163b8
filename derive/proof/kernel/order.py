"""Rules for inequalities."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise

from derive.notation import syntax as s
from derive.notation.shapes import SCALAR, shape_of
from derive.notation.syntax import ZERO, Comparison, Expr, Relation
from derive.notation.trees import substitute
from derive.proof.kernel.theorem import Search, Theorem, conclude, deduce
from derive.proof.relations import (
    ORDERS,
    ascending,
    bare,
    fresh_index,
    is_scalar,
    is_whole,
    opened,
    plus,
    slack,
    within,
)  # fmt: skip


def bounds(term: Expr) -> list[Theorem]:
    """What a scalar's declaration, or the definition of its outermost function, says of its size."""
    found = _bounds(term) if shape_of(term) == SCALAR else []
    return [conclude(claim, "definition") for claim in found]


def _bounds(term: Expr) -> list[Relation]:
    match term:
        case s.Symbol(declared) if declared.definition is None:
            return declared_bounds(term)
        case s.Size(_, least):
            return [Relation("<=", s.number(least), term)]
        case s.Index(_, axis):
            return within(term, axis)
        case s.Indicator():
            return [Relation("<=", ZERO, term), Relation("<=", term, s.ONE)]
        case s.Pow(_, s.Number(exponent)) if exponent > 0 and exponent % 2 == 0:
            return [Relation("<=", ZERO, term)]
        case s.Call("abs", (x,)):
            return [Relation("<=", x, term), Relation("<=", s.Neg(x), term)]
        case s.Call("max", arguments):
            return [Relation("<=", x, term) for x in arguments]
        case s.Call("min", arguments):
            return [Relation("<=", term, x) for x in arguments]
        case s.Call("floor", (x,)):
            return [Relation("<=", term, x), Relation("<", x, plus(term, s.ONE))]
        case s.Call("ceil", (x,)):
            return [Relation("<=", x, term), Relation("<", term, plus(x, s.ONE))]
        case s.BigOp("max" | "min" as operator, index) if index.range.last != s.INFINITY:
            body, conditions = opened(term, fresh_index(index, term))
            lesser, greater = (body, term) if operator == "max" else (term, body)
            return [Relation("<=", lesser, greater, conditions)]
    return []


def declared_bounds(entry: s.Symbol) -> list[Relation]:
    declared, domain = entry.declaration, entry.declaration.domain
    at = {index.name: value for index, value in zip(declared.indices, entry.indices, strict=False)}
    found = []
    if domain.low not in (None, s.Neg(s.INFINITY)):
        found.append(Relation("<" if domain.low_open else "<=", substitute(domain.low, at), entry))
    if domain.high not in (None, s.INFINITY):
        found.append(Relation("<" if domain.high_open else "<=", entry, substitute(domain.high, at)))
    return found


@dataclass(frozen=True)
class Product:
    """A coefficient times the slack of each of some relations: 2 (b − a)(d − c), from a ≤ b and c ≤ d."""

    coefficient: Expr
    factors: tuple[Relation, ...]

    @property
    def value(self) -> Expr:
        return s.Mul((self.coefficient, *map(slack, self.factors)))

    @property
    def sign(self) -> Comparison | None:
        """How zero compares with the product, if its relations hold."""
        signs = {ascending(factor).sign for factor in self.factors}
        if not all(is_scalar(factor) and not factor.where for factor in self.factors):
            return None
        if "=" in signs:
            return "="
        if "!=" in signs or not isinstance(self.coefficient, s.Number) or self.coefficient.value <= 0:
            return None
        return "<=" if "<=" in signs else "<"


def certificate(claim: Relation, scale: Product, terms: Sequence[Product], search: Search) -> Theorem | None:
    """a ≤ b, if a positive multiple of b − a is a sum of non-negative products; a < b if one is positive."""
    signs = {term.sign for term in terms}
    enough = {"<=": True, "<": "<" in signs, "=": signs <= {"="}}.get(claim.sign)
    if not enough or None in signs or scale.sign != "<" or not is_scalar(claim):
        return None
    total = reduce(plus, [ZERO, *(term.value for term in terms)])
    identity = Relation("=", s.Mul((scale.value, slack(claim))), total)
    known = dict.fromkeys(factor for product in (scale, *terms) for factor in product.factors)
    return deduce(claim, "a sum of non-negative terms", [identity, *known], search)


def trichotomy(claim: Relation, signs: Sequence[Comparison], search: Search) -> Theorem | None:
    """Of a < b, a = b and a > b exactly one holds: so a = b if a ≤ b and a ≥ b, and a ≠ b if a < b."""
    possible = frozenset("<=>").intersection(*(ORDERS[sign] for sign in signs))
    if not is_scalar(claim) or not possible <= ORDERS[claim.sign]:
        return None
    return deduce(claim, "order", [replace(bare(claim), sign=sign) for sign in signs], search)


def transitivity(claim: Relation, links: Sequence[Relation], search: Search) -> Theorem | None:
    """a = b ≤ c < d gives a < d."""
    signs = {link.sign for link in links} - {"="}
    joined = all(a.right == b.left for a, b in pairwise(links)) and not any(link.where for link in links)
    if not links or not joined or (links[0].left, links[-1].right) != (claim.left, claim.right):
        return None
    if len({shape_of(side) for link in links for side in (link.left, link.right) if side != ZERO}) > 1:
        return None
    allowed = ORDERS.get(claim.sign, frozenset())
    one_way = signs <= {"<", "<="} or signs <= {">", ">="}
    possible = frozenset("=").union(*(ORDERS[sign] for sign in signs if one_way))
    if not one_way or not (possible - {"="} if signs & {"<", ">"} else possible) <= allowed:
        return None
    return deduce(claim, "transitivity", links, search)


def integrality(claim: Relation, search: Search) -> Theorem | None:
    """For whole numbers, a < b + 1 gives a ≤ b."""
    if claim.sign != "<=" or not (is_scalar(claim) and is_whole(claim.left) and is_whole(claim.right)):
        return None
    return deduce(claim, "whole numbers", [Relation("<", claim.left, plus(claim.right, s.ONE))], search)


def termwise(claim: Relation, search: Search) -> Theorem | None:
    """Sums and products over the same values compare as their terms do, and equal terms have equal maxima.

    A strict comparison needs a term, and one of products needs factors that are not negative.
    """
    left, right = claim.left, claim.right
    if not (isinstance(left, s.BigOp) and isinstance(right, s.BigOp) and claim.sign in ("=", "<=", "<")):
        return None
    index = fresh_index(left.index, claim)
    (lesser, conditions), (greater, others) = opened(left, index), opened(right, index)
    if (left.operator, left.index.range, conditions) != (right.operator, right.index.range, others):
        return None
    premises = [Relation(claim.sign, lesser, greater, conditions)]
    if claim.sign != "=" and (index.range.last == s.INFINITY or left.operator in ("max", "min")):
        return None
    if claim.sign != "=" and left.operator == "prod":
        premises.append(Relation("<=", ZERO, lesser, conditions))
    if claim.sign == "<":
        if conditions:
            return None
        premises.append(Relation("<=", index.range.first, index.range.last))
    return deduce(claim, "term by term", premises, search, bound=[index.name])


def extremum(claim: Relation, search: Search) -> Theorem | None:
    """A maximum or minimum of finitely many terms is one of them, so what holds of each term holds of it.

    It is defined only if some term meets its conditions.
    """
    binder = claim.left
    if not (isinstance(binder, s.BigOp) and binder.operator in ("max", "min") and is_scalar(claim)):
        return None
    index = fresh_index(binder.index, claim)
    body, conditions = opened(binder, index)
    if index.range.last == s.INFINITY:
        return None
    premises = [
        Relation(claim.sign, body, claim.right, conditions),
        *within(index.range.first, index.range)[1:],
    ]
    theorem = deduce(claim, "true of each term", premises, search, bound=[index.name])
    if theorem is None or not conditions:
        return theorem
    some = Relation(">", replace(binder, operator="sum", body=s.ONE), ZERO, claim.where)
    return conclude(claim, theorem.rule, [theorem], side_conditions=[*theorem.side_conditions, some])


def positivity(claim: Relation, search: Search) -> Theorem | None:
    """Powers, roots and products of positive numbers are positive, and so is an even power of any but 0."""
    if claim.left != ZERO or claim.sign not in ("<", "<=") or not is_scalar(claim):
        return None
    match claim.right:
        case s.Pow(base, s.Number(exponent)) if exponent % 2 == 0:
            return deduce(claim, "a square", [Relation("!=", base, ZERO)], search)
        case s.Pow(base, exponent):
            defined = [Relation("<=", ZERO, exponent)] * (claim.sign == "<=")
            return deduce(claim, "a power", [Relation(claim.sign, ZERO, base), *defined], search)
        case s.Call("sqrt", (base,)):
            return deduce(claim, "a root", [Relation(claim.sign, ZERO, base)], search)
        case s.BigOp("prod", index) as binder if index.range.last != s.INFINITY:
            index = fresh_index(index, claim)
            factor = Relation(claim.sign, ZERO, *opened(binder, index))
            return deduce(claim, "a product", [factor], search, bound=[index.name])
    return None
