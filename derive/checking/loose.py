"""Loose statements made exact: a dropped constant, ∝ and ≈."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from fractions import Fraction

from derive.checking.marks import marking
from derive.checking.symbols import symbols_of
from derive.notation import syntax as s
from derive.notation.building import equation, subtract
from derive.notation.printer import latex
from derive.notation.shapes import ShapeError, common_shape, shape_of
from derive.notation.syntax import Declaration, Expr, Index, Relation
from derive.notation.trees import free_indices, fresh_name, substitute

Exact = tuple[Relation, str]  # a claim, and the words for what it says
_OTHER = "other"


def up_to_a_constant(claim: Relation, parameters: Collection[Declaration]) -> Exact:
    """The difference of the sides is the same at two values of the parameters that both sides hold.

    But log r_ik = … + C says that r_ik is proportional to the rest, so C is free of the last index.
    """
    match claim.left:
        case s.Call("log", (inner,)) if symbols_of(inner).isdisjoint(symbols_of(claim.right)):
            if index := _last_index(inner):
                return _same_difference(claim, _at_another(claim, index), index.name)
    shared = symbols_of(claim.left) & symbols_of(claim.right)
    varying = (
        shared.intersection(parameters) or symbols_of(claim).intersection(parameters) or symbols_of(claim)
    )
    return _free_of(claim, varying)


def _free_of(claim: Relation, varying: Collection[Declaration]) -> Exact:
    return _same_difference(claim, marking(claim, varying, _OTHER), _names(varying))


def _same_difference(claim: Relation, other: Relation, varying: str) -> Exact:
    exact = equation(subtract(claim.left, claim.right), subtract(other.left, other.right))
    return replace(
        exact, where=tuple(dict.fromkeys(claim.where + other.where))
    ), f"up to terms free of {varying}"


def same_maximiser(objectives: Relation, parameters: Collection[Declaration], below: str) -> Exact:
    """It is enough that the objectives differ by terms free of the variable, or of every parameter."""
    named = {
        declared for declared in symbols_of(objectives) if declared.name in re.findall(r"\\?[A-Za-z]+", below)
    }
    return _free_of(objectives, named or set(parameters) or symbols_of(objectives))


def proportional(claim: Relation, head: Expr, parameters: Collection[Declaration]) -> list[Exact]:
    """The ratio of the sides is free of what varies: after r_ik or π_k, that is the last index."""
    if last := _last_index(head):
        return [_in_index(claim, last)] if last.name in free_indices(claim) else []
    shared = symbols_of(claim.left) & symbols_of(claim.right)
    indices = [index for name, index in free_indices(claim.left).items() if name in free_indices(claim.right)]
    groups = [group for group in (shared.intersection(parameters), shared.difference(parameters)) if group]
    of_parameters = {
        index.range for declared in shared.intersection(parameters) for index in declared.indices
    }
    return [
        *(_cross(claim, marking(claim, group, _OTHER), _names(group)) for group in groups),
        *(_in_index(claim, index) for index in indices if index.range in of_parameters),
    ] or [_cross(claim, marking(claim, symbols_of(claim), _OTHER), _names(symbols_of(claim)))]


def _last_index(head: Expr) -> Index | None:
    while isinstance(head, s.Shorthand):
        head = head.meaning
    last = head.indices[-1] if isinstance(head, s.Symbol) and head.indices else None
    return last if isinstance(last, Index) else None


def _in_index(claim: Relation, index: Index) -> Exact:
    return _cross(claim, _at_another(claim, index), index.name)


def _at_another(claim: Relation, index: Index) -> Relation:
    return substitute(claim, {index.name: Index(fresh_name(index.name, free_indices(claim)), index.range)})


def _cross(claim: Relation, other: Relation, varying: str) -> Exact:
    """a ∝ b says that a·b′ = a′·b, entry by entry."""
    note = f"proportional as a function of {varying}"
    try:
        axes = common_shape((claim.left, claim.right)).axes
    except ShapeError:
        return replace(claim, sign="="), note
    a, b = _entries((claim.left, claim.right), axes, "p")
    a_other, b_other = _entries((other.left, other.right), axes, "q")
    where = tuple(dict.fromkeys(claim.where + other.where))
    return Relation("=", s.Mul((a, b_other)), s.Mul((a_other, b)), where), note


def _entries(sides: Sequence[Expr], axes: Sequence[s.Range], letter: str) -> list[Expr]:
    indices = tuple(Index(f"{letter}_{place}", axis) for place, axis in enumerate(axes))
    return [s.Entry(side, indices) if axes and shape_of(side).axes else side for side in sides]


def to_the_digits_shown(claim: Relation) -> list[Exact]:
    """The sides differ by at most half a unit in the last place shown. Nothing if neither is a figure."""
    units = [unit for side in (claim.left, claim.right) if (unit := _last_place(side)) is not None]
    if not units:
        return []
    gap = s.Call("abs", (subtract(claim.left, claim.right),))
    return [(Relation("<=", gap, s.Number(max(units) / 2), claim.where), "to the digits shown")]


def _last_place(side: Expr) -> Fraction | None:
    match side:
        case s.Number(_, decimals):
            return Fraction(1, 10 ** (decimals or 0))
        case s.Neg(operand):
            return _last_place(operand)
        case s.Mul((s.Number() as figure, s.Pow(s.Number(base), exponent))) if base == 10:
            sign, size = (-1, exponent.operand) if isinstance(exponent, s.Neg) else (1, exponent)
            if isinstance(size, s.Number) and size.value.denominator == 1 and abs(size.value) < 1000:
                return Fraction(10) ** (sign * int(size.value) - (figure.decimals or 0))
    return None


def _names(symbols: Collection[Declaration]) -> str:
    return ", ".join(sorted(latex(s.Symbol(declared, declared.indices)) for declared in symbols))
