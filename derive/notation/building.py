"""Building syntax trees as a person would write them: flat, with no factor of 1 and no term of 0."""

from derive.notation.syntax import (
    ONE,
    ZERO,
    Add,
    BigOp,
    Call,
    Declaration,
    Expr,
    Index,
    Mul,
    Neg,
    Relation,
    Symbol,
)


def symbol(declaration: Declaration) -> Symbol:
    """The symbol at the indices with which it was declared."""
    return Symbol(declaration, declaration.indices)


def addends(expr: Expr) -> tuple[Expr, ...]:
    """The terms of a sum, each with its sign."""
    match expr:
        case Add(terms):
            return tuple(part for term in terms for part in addends(term))
        case Neg(operand):
            return tuple(map(negate, addends(operand)))
    return () if expr == ZERO else (expr,)


def factors(expr: Expr) -> tuple[Expr, ...]:
    if isinstance(expr, Mul):
        return tuple(part for factor in expr.factors for part in factors(factor))
    return () if expr == ONE else (expr,)


def negate(expr: Expr) -> Expr:
    if isinstance(expr, Neg):
        return expr.operand
    return ZERO if expr == ZERO else Neg(expr)


def add(*terms: Expr) -> Expr:
    flat = [part for term in terms for part in (term.terms if isinstance(term, Add) else (term,))]
    kept = tuple(term for term in flat if term != ZERO) or (ZERO,)
    return kept[0] if len(kept) == 1 else Add(kept)


def subtract(left: Expr, right: Expr) -> Expr:
    return add(left, negate(right))


def multiply(*parts: Expr) -> Expr:
    """The product in the order given, with any minus sign in front."""
    if ZERO in parts:
        return ZERO
    flat = [factor for part in parts for factor in factors(part)]
    for place, factor in enumerate(flat):
        if isinstance(factor, Neg):
            return negate(multiply(*flat[:place], factor.operand, *flat[place + 1 :]))
    return Mul(tuple(flat)) if len(flat) > 1 else (*flat, ONE)[0]


def total(index: Index, body: Expr, *conditions: Relation) -> Expr:
    return ZERO if body == ZERO else BigOp("sum", index, body, conditions)


def log(argument: Expr) -> Expr:
    return ZERO if argument == ONE else Call("log", (argument,))


def equation(left: Expr, right: Expr = ZERO) -> Relation:
    return Relation("=", left, right)
