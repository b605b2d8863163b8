"""The sentence of reason that stands before each move of the M-step."""

from derive.em.elimination import Move
from derive.em.occurrences import holds
from derive.em.stationarity import Stationarity
from derive.em.symbolic.bridge import inverse
from derive.em.wording import math, maths
from derive.notation import syntax as s
from derive.notation.building import factors, multiply
from derive.notation.shapes import SCALAR, shape_of
from derive.notation.syntax import Expr, Relation, Symbol
from derive.notation.trees import walk
from derive.wording import listed


def differentiating(terms: Expr, unknown: Symbol, component: s.Index) -> str:
    if component in unknown.indices:
        which = f"Only the terms with this {maths(unknown.indices)} involve {math(unknown)}."
    elif any(isinstance(part, s.BigOp) and part.index.range == component.range for part in walk(terms)):
        which = f"All components share {math(unknown)}, so the sum over them stays."
    else:
        which = f"Keep only the terms that involve {math(unknown)}."
    rules = dict.fromkeys(filter(None, (_matrix_rule(part, unknown) for part in walk(terms))))
    return f"{which} Differentiate them" + (f", using {listed(rules)} for a symmetric $A$:" if rules else ":")


def _matrix_rule(node: s.Node, unknown: Symbol) -> str:
    if shape_of(unknown) == SCALAR:
        return ""
    match node:
        case s.Call("det", (matrix,)) if matrix == unknown and unknown.declaration.domain.symmetric:
            return r"$\nabla_A \log \det A = A^{-1}$"
        case s.Mul((*_, s.Transpose(row), matrix, column)) if row == column and shape_of(matrix) != SCALAR:
            if holds(row, unknown):
                return r"$\nabla_v \, v^\top A v = 2 A v$"
            if matrix == unknown:
                return r"$\nabla_A \, v^\top A v = v v^\top$"
            if matrix == inverse(unknown):
                return r"$\nabla_A \, v^\top A^{-1} v = -A^{-1} v v^\top A^{-1}$"
    return ""


def setting_to_zero(found: Stationarity, new: Symbol) -> str:
    """How the derivative is set to zero and loses its denominators."""
    moves = []
    if isinstance(scale := found.scale, s.Neg):
        scale = scale.operand
    if isinstance(scale, s.Div) and scale.numerator == s.ONE:
        moves.append(f"divide by {math(scale.denominator)}")
    elif scale != s.ONE:
        moves.append(f"multiply by {math(scale)}")
    sides = {"left": found.left, "right": found.right}
    used = [f"from the {side} by {math(matrix)}" for side, matrix in sides.items() if matrix != s.ONE]
    if used:
        both = f"by {math(found.left)} on both sides" if found.left == found.right else listed(used)
        moves.append(both if moves and moves[0].startswith("multiply") else f"multiply {both}")
    lead = "Set the derivative to zero" + (f" at the new value {math(new)}" if new != found.unknown else "")
    return f"{lead}, and {listed(moves)}:" if moves else f"{lead}:"


def moving(move: Move, before: Relation) -> str:
    """Why the move's lines follow from the line before."""
    unknown = math(move.unknown)
    match move.kind:
        case "split":
            return f"Split the sums, and collect the terms in {unknown}:"
        case "substitute":
            return f"Put the value of {maths(move.using)} into the equation for {unknown}:"
        case "return":
            return f"With this value of {maths(move.using)},"
    if move.dropped_root:
        squared = "Complete the square. " if len(move.lines) > 3 else ""
        return f"{squared}Only one of the roots lies in the range of {unknown}:"
    return _dividing(move, before) or f"Solve for {unknown}:"


def fixing(move: Move, settles: bool) -> str:
    """How a constraint gives its multiplier."""
    fact = ", using that each point's responsibilities add up to 1:" if settles else ":"
    return f"Put {maths(move.using)} into the constraint and solve for {math(move.unknown)}{fact}"


def _dividing(move: Move, before: Relation) -> str:
    """The reason for a move from c·θ = b."""
    others = [factor for factor in factors(before.left) if not holds(factor, move.unknown)]
    if not others or len(factors(before.left)) != len(others) + 1 or holds(before.right, move.unknown):
        return ""
    coefficient = multiply(*others)
    if shape_of(coefficient) != SCALAR:
        return "Multiply by the inverse of the matrix in this linear system:"
    name = math(coefficient) if len(list(walk(coefficient))) < 40 else "its coefficient"
    return f"Divide by {name}" + (
        f", and then solve for {math(move.unknown)}:" if len(move.lines) > 1 else ":"
    )
