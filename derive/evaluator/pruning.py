"""The part of a sum that moves when one entry of a symbol does. A finite difference needs no other."""

from dataclasses import replace

from derive.notation import syntax as s
from derive.notation.trees import definition_of, walk


def slot_name(position: int) -> str:
    """The name under which a derivative binds one index of the entry that it moves."""
    return f"@{position}"


def moving_part(expr: s.Expr, declared: s.Declaration) -> s.Expr:
    """An expression that differs from this one by terms that the moved entry does not reach."""
    match expr:
        case s.Add(terms):
            kept = [moving_part(term, declared) for term in terms if _uses(term, declared)]
            return s.Add(tuple(kept)) if kept else expr
        case s.Neg(operand):
            return s.Neg(moving_part(operand, declared))
        case s.Mul(factors):
            uses = [bool(_uses(factor, declared)) for factor in factors]
            if sum(uses) == 1:
                parts = zip(factors, uses, strict=True)
                return s.Mul(tuple(moving_part(part, declared) if used else part for part, used in parts))
        case s.Symbol(other) if other != declared and (meaning := definition_of(expr)):
            return moving_part(meaning, declared)
        case s.Shorthand(_, _, meaning):
            return moving_part(meaning, declared)
        case s.BigOp("sum", index, body, conditions) if index.range.last != s.INFINITY:
            return replace(
                expr, body=moving_part(body, declared), conditions=_own(expr, declared) + conditions
            )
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
            elif own.definition and _uses(own.definition, declared):
                found.append(s.Symbol(declared))
    return found
