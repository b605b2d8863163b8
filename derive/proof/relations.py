"""Plain operations on relations and terms, shared by the kernel and the search. They prove nothing."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from derive.notation import syntax as s
from derive.notation.shapes import SCALAR, shape_of
from derive.notation.syntax import Comparison, Expr, Index, Node, Relation
from derive.notation.trees import N, definition_of, free_indices, fresh_name, rebuild, substitute, walk

# The orders of its two sides that each sign allows.
ORDERS: dict[Comparison, frozenset[str]] = {
    "=": frozenset("="),
    "<": frozenset("<"),
    ">": frozenset(">"),
    "<=": frozenset("<="),
    ">=": frozenset(">="),
    "!=": frozenset("<>"),
}
_OPPOSITE: dict[Comparison, Comparison] = {"=": "!=", "!=": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_MIRROR: dict[Comparison, Comparison] = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}

# Within these a symbol varies, so what is known of its value does not hold there.
VARYING = (s.Derivative, s.Integral, s.ArgMax)


def under(conditions: Iterable[Relation], relation: Relation) -> Relation:
    return replace(relation, where=tuple(dict.fromkeys((*conditions, *relation.where))))


def bare(relation: Relation) -> Relation:
    return replace(relation, where=())


def mirrored(relation: Relation) -> Relation:
    """The same statement, read from right to left."""
    return Relation(_MIRROR.get(relation.sign, relation.sign), relation.right, relation.left, relation.where)


def ascending(relation: Relation) -> Relation:
    """The same statement, with the smaller side first."""
    return mirrored(relation) if relation.sign in (">", ">=") else relation


def is_scalar(relation: Relation) -> bool:
    return relation.sign in ORDERS and shape_of(relation.left) == shape_of(relation.right) == SCALAR


def negation(condition: Relation) -> Relation | None:
    """The opposite of a comparison of two numbers. That of anything else is no relation."""
    if condition.where or not is_scalar(condition):
        return None
    return replace(condition, sign=_OPPOSITE[condition.sign])


def minus(left: Expr, right: Expr) -> Expr:
    return left if right == s.ZERO else plus(left, s.Neg(right))


def plus(left: Expr, right: Expr) -> Expr:
    return right if left == s.ZERO else s.Add((left, right))


def slack(relation: Relation) -> Expr:
    """The larger side less the smaller."""
    relation = ascending(relation)
    return minus(relation.right, relation.left)


def within(value: Expr, axis: s.Range) -> list[Relation]:
    upper = [Relation("<=", value, axis.last)] if axis.last != s.INFINITY else []
    return [Relation("<=", axis.first, value), *upper]


def opened(binder: s.BigOp | s.Limit, index: Index) -> tuple[Expr, tuple[Relation, ...]]:
    """The body and the conditions of a binder at another index."""
    values = {binder.index.name: index}
    conditions = binder.conditions if isinstance(binder, s.BigOp) else ()
    return substitute(binder.body, values), tuple(substitute(each, values) for each in conditions)


def fresh_index(index: Index, beside: Node) -> Index:
    return Index(fresh_name(index.name, free_indices(beside)), index.range)


def replaced(node: N, old: Expr, new: Expr) -> N:
    """The node with `new` for `old`, except where their indices are rebound or their symbols vary."""
    names = free_indices(old).keys() | free_indices(new).keys()

    def visit(part: Any) -> Any:
        if part == old:
            return new
        rebinds = isinstance(part, s.BigOp | s.Limit) and part.index.name in names
        return part if rebinds or isinstance(part, (*VARYING, Index)) else rebuild(part, visit)

    return rebuild(node, visit)


def reach(node: Node) -> Iterator[Node]:
    """All that the node holds, with the ranges, bounds and definitions of its symbols."""
    pending, seen = [node], set()
    while pending:
        for part in walk(pending.pop()):
            yield part
            if isinstance(part, s.Symbol) and (declared := part.declaration) not in seen:
                seen.add(declared)
                inner = (*declared.axes, declared.definition, declared.domain.low, declared.domain.high)
                pending.extend(each for each in inner if each is not None)


def mentions(node: Node, declared: s.Declaration) -> bool:
    """Whether a symbol occurs in the node, or in what the node's symbols mean."""
    return any(isinstance(part, s.Symbol) and part.declaration == declared for part in reach(node))


def is_whole(expr: Expr) -> bool:
    """Whether the form of a scalar shows it to be a whole number."""
    match expr:
        case s.Number(value):
            return value.denominator == 1
        case s.Size() | Index() | s.Indicator() | s.Call("floor" | "ceil" | "sign"):
            return True
        case s.Symbol(declared) if declared.definition is None:
            return declared.domain.integer
        case s.Symbol():
            return (meaning := definition_of(expr)) is not None and is_whole(meaning)
        case s.Add(parts) | s.Mul(parts) | s.Call("abs" | "max" | "min", parts):
            return all(map(is_whole, parts))
        case s.BigOp(_, index, body):
            return index.range.last != s.INFINITY and is_whole(body)
        case s.Pow(base, s.Number(exponent)):
            return exponent.denominator == 1 and exponent >= 0 and is_whole(base)
        case s.Neg(inner) | s.Shorthand(_, _, inner):
            return is_whole(inner)
    return False


def is_finite(expr: Expr) -> bool:
    """Whether a term is free of ∞, and of limits and series, which need not exist."""
    parts = list(reach(expr))
    ranges = sum(isinstance(part, s.Range) and part.last == s.INFINITY for part in parts)
    endless = (p.index.range.last == s.INFINITY for p in parts if isinstance(p, s.BigOp | s.Limit))
    return parts.count(s.INFINITY) == ranges and not any(endless)
