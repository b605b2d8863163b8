"""The part of a sum that moves when one entry of a symbol does. A finite difference needs no other."""

from dataclasses import replace
from functools import lru_cache

from derive.notation import syntax as s
from derive.notation.trees import definition_of, walk


def slot_name(position: int) -> str:
    """The name under which a derivative binds one index of the entry that it moves."""
    return f"@{position}"


def moving_part(expr: s.Expr, declared: s.Declaration, depth: int = 2) -> s.Expr:
    """An expression that differs from this one by terms that the moved entry does not reach.

    Definitions are looked into to this depth.
    """

    def inside(part: s.Expr) -> s.Expr:
        return moving_part(part, declared, depth) if _uses(part, declared) else part

    match expr:
        case s.Add(terms) if kept := [term for term in terms if _uses(term, declared)]:
            return s.Add(tuple(map(inside, kept)))
        case s.Neg(operand):
            return s.Neg(inside(operand))
        case s.Mul(factors) if sum(bool(_uses(factor, declared)) for factor in factors) == 1:
            return s.Mul(tuple(map(inside, factors)))
        case s.Symbol(other) if depth and other != declared and (meaning := definition_of(expr)):
            return moving_part(meaning, declared, depth - 1)
        case s.Shorthand(_, _, meaning):
            return inside(meaning)
        case s.BigOp("sum", index, body, conditions) if index.range.last != s.INFINITY:
            return replace(expr, body=inside(body), conditions=_own(expr, declared) + conditions)
    return expr


def _own(total: s.BigOp, declared: s.Declaration) -> tuple[s.Relation, ...]:
    """If every use of the symbol has the summed index in one slot, only one term can move."""
    index, uses = total.index, _uses(total, declared)
    rebound = any(
        isinstance(part, s.BigOp | s.Limit) and part.index.name == index.name for part in walk(total.body)
    )
    slots = range(0 if rebound else len(declared.axes) - 2 * declared.domain.symmetric)
    return tuple(
        s.Relation("=", index, s.Index(slot_name(slot), index.range))
        for slot in slots
        if uses and all(use.indices[slot : slot + 1] == (index,) for use in uses)
    )


def _uses(expr: s.Expr, declared: s.Declaration) -> list[s.Symbol]:
    """A use inside a definition is given with no indices, as it may be of any entry."""
    found = []
    for part in walk(expr):
        if isinstance(part, s.Symbol):
            own = part.declaration
            if own == declared:
                found.append(part)
            elif _is_defined_by(own, declared):
                found.append(s.Symbol(declared))
    return found


@lru_cache(maxsize=1024)
def _is_defined_by(own: s.Declaration, declared: s.Declaration) -> bool:
    return own.definition is not None and bool(_uses(own.definition, declared))
