"""Relations that differ from a given one in a single place."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import count
from typing import Any

from derive.notation import syntax as s
from derive.notation.building import multiply, negate
from derive.notation.shapes import ShapeError, common_shape
from derive.notation.syntax import Expr, Index, Relation
from derive.notation.trees import children, free_indices, rebuild

Change = Callable[[Expr, tuple[Index, ...]], Iterable[Expr]]  # of a part, and the indices in scope there


def variants(relation: Relation, change: Change) -> Iterator[Relation]:
    """The relation with one part changed, on the right side first, wherever the shapes still fit."""
    scope = tuple(free_indices(relation).values())
    for side in ("right", "left"):
        for changed in _changed(getattr(relation, side), change, scope):
            try:
                common_shape((changed, relation.left if side == "right" else relation.right))
            except ShapeError:
                continue
            yield replace(relation, right=changed) if side == "right" else replace(relation, left=changed)


def _changed(expr: Expr, change: Change, scope: tuple[Index, ...]) -> Iterator[Expr]:
    yield from (new for new in change(expr, scope) if new != expr)
    if isinstance(expr, s.Symbol | s.Index | s.Shorthand | s.Opaque):
        return
    if isinstance(expr, s.BigOp | s.Limit):
        scope = (*(index for index in scope if index.name != expr.index.name), expr.index)
    parts = [expr.body] if isinstance(expr, s.Derivative | s.ArgMax) else children(expr)
    for child in dict.fromkeys(parts):
        if isinstance(child, Expr) and child is not getattr(expr, "index", None):
            for new in _changed(child, change, scope):
                yield _with_child(expr, child, new)


def _with_child(parent: Expr, old: Expr, new: Expr) -> Expr:
    matches = count()

    def swap(child: Any) -> Any:
        return new if child is old and next(matches) == 0 else child

    return rebuild(parent, swap)


def other_sign(expr: Expr, _: tuple[Index, ...]) -> Iterator[Expr]:
    """The whole of a side, a term or an exponent, negated."""
    if isinstance(expr, s.Add):
        for place, term in enumerate(expr.terms):
            yield s.Add((*expr.terms[:place], negate(term), *expr.terms[place + 1 :]))
    if isinstance(expr, s.Add | s.Neg | s.Mul | s.Div | s.BigOp | s.Symbol | s.Size | s.Call):
        yield negate(expr)


def other_index(expr: Expr, scope: tuple[Index, ...]) -> Iterator[Expr]:
    """A subscript changed to another index of the same range, or to its first value."""
    if isinstance(expr, s.Symbol):
        for place, old in enumerate(expr.indices):
            if isinstance(old, Index):
                for new in (*(index for index in scope if index.range == old.range), old.range.first):
                    yield replace(expr, indices=(*expr.indices[:place], new, *expr.indices[place + 1 :]))


def without_a_factor(expr: Expr) -> Iterator[tuple[Expr, Expr]]:
    """Each factor or divisor, and what is left without it."""
    if isinstance(expr, s.Mul):
        for place, factor in enumerate(expr.factors):
            yield factor, multiply(*expr.factors[:place], *expr.factors[place + 1 :])
    if isinstance(expr, s.Div):
        yield expr.denominator, expr.numerator
        yield expr.numerator, s.Div(s.ONE, expr.denominator)


def other_factor(expr: Expr, _: tuple[Index, ...]) -> Iterator[Expr]:
    yield from (rest for _, rest in without_a_factor(expr))
    if isinstance(expr, s.Mul | s.Div | s.Symbol):
        yield multiply(s.number(2), expr)


def mutations(relation: Relation) -> Iterator[Relation]:
    """The relation with one sign, index or factor changed. Some may still be true."""
    for change in (other_sign, other_index, other_factor):
        yield from variants(relation, change)
