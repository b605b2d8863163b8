"""The side conditions of a relation: what must hold for both of its sides to be defined."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from derive.algebra import lowering, scope, signs
from derive.algebra.evident import evident, is_plainly_positive
from derive.algebra.hazards import hazards, symbols
from derive.algebra.intervals import NONNEGATIVE, NONZERO, POSITIVE, Interval
from derive.notation import syntax as s
from derive.notation.shapes import SCALAR, shape_of
from derive.notation.trees import free_indices

INTERVALS = {">": POSITIVE, ">=": NONNEGATIVE, "<": -POSITIVE, "<=": -NONNEGATIVE, "!=": NONZERO}


def assume_defined(
    relation: s.Relation, sources: frozenset[s.Relation] = frozenset(), fixed: lowering.Values | None = None
) -> list[s.Relation]:
    """Learn the relation's side conditions, and give those that were not known.

    With `fixed`, the relation's `where` is taken to hold at those values of its indices.
    """
    given = () if fixed is None else relation.where
    found: list[s.Relation] = []
    needs = (
        s.Relation(sign, expr, s.ZERO, guards)
        for node, guards, differentiated in hazards(relation)
        for need in _own_needs(node, differentiated)
        for sign, expr in _simplest(*need)
    )
    for need in dict.fromkeys(needs):
        under = all(guard in need.where for guard in given)
        indices, poly, values = lowering.difference(replace(need, where=()), (under and fixed) or {})
        wanted = INTERVALS[need.sign]
        if signs.sign_bounds(poly).within(wanted):
            continue
        plain = evident(need.left, values).within(wanted)
        guards = [guard for guard in need.where if guard not in given and not _is_apart(guard, need)]
        if guards and not plain:
            # Under a guard the rules stay valid only if they cannot bring the guard to bear on the condition.
            if any(not symbols(guard) or symbols(guard) & symbols(need.left) for guard in guards):
                raise scope.Unsupported("a side condition that holds only under a guard")
        elif _is_impossible(signs.sign_bounds(poly), wanted):
            raise scope.Unsupported("a side condition that cannot hold")
        else:
            signs.learn(poly, wanted, indices, frozenset() if plain else sources)
        if not plain:
            found.append(replace(need, where=(*(given if under else ()), *guards)))
    return found


def _is_impossible(found: Interval, wanted: Interval) -> bool:
    both = found & wanted
    return both.low > both.high or (both.low == both.high and (both.low_open or both.high_open))


def _is_apart(guard: s.Relation, need: s.Relation) -> bool:
    """Whether the guard picks values of an index that the condition does not hold: Σ_{i: y_i = 0} log π_k."""
    other_index = free_indices(guard).keys() - free_indices(need.left).keys()
    return bool(other_index) and not symbols(guard) & symbols(need.left)


def _own_needs(node: s.Node, differentiated: bool) -> Iterator[tuple[s.Comparison, s.Expr]]:
    match node:
        case s.Div(_, denominator):
            yield "!=", denominator
        case s.Call("log" | "gamma" | "digamma" | "trigamma", (argument,)):
            yield ">", argument
        case s.Call("factorial", (argument,)):
            yield ">", s.Add((argument, s.ONE))
        case s.Call("sqrt", (argument,)):
            yield ">" if differentiated else ">=", argument
        case s.Call("abs", (argument,)) if differentiated:
            yield "!=", argument
        case s.Pow(_, s.Number(n)) if n >= 0 and n.denominator == 1:
            return
        case s.Pow(base, exponent):
            _, power, _ = lowering.difference(s.Relation("=", exponent, s.ZERO))
            may_divide = signs.bounds(power).low < 0
            if shape_of(base) != SCALAR:
                if may_divide:
                    yield "!=", s.Call("det", (base,))
            elif not signs.is_integer(power):
                yield ">" if may_divide or differentiated else ">=", base
            elif may_divide or (differentiated and power.value is None):
                yield "!=", base


def _simplest(sign: s.Comparison, expr: s.Expr) -> list[tuple[s.Comparison, s.Expr]]:
    """The same condition, on as little of the expression as it concerns."""
    if is_plainly_positive(expr):
        return []
    match expr:
        case s.Mul(factors) if all(shape_of(factor) == SCALAR for factor in factors):
            unsure = [factor for factor in factors if not is_plainly_positive(factor)]
            if sign == "!=" or len(unsure) == 1:
                return [need for factor in unsure for need in _simplest(sign, factor)]
        case s.Div(numerator, denominator) if sign == "!=" or is_plainly_positive(denominator):
            return _simplest(sign, numerator)
        case s.Div(numerator, denominator) if is_plainly_positive(numerator):
            return _simplest(">", denominator)
        case s.Pow(base, s.Number(n)) if sign == "!=" and n:
            return _simplest(sign, base)
        case s.Call("sqrt", (argument,)) if sign != ">=":
            return _simplest(">", argument)
    return [(sign, expr)]
