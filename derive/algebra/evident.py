"""Signs that show in how an expression is written."""

from __future__ import annotations

from derive.algebra import forms as f
from derive.algebra import lowering, signs
from derive.algebra.intervals import NONNEGATIVE, REAL, Interval
from derive.notation import syntax as s
from derive.notation.shapes import SCALAR, shape_of


def is_plainly_positive(expr: s.Expr) -> bool:
    """Where it is defined. This spares most conditions the cost of a normal form."""
    match expr:
        case s.Number(value):
            return value > 0
        case s.Size(_, least):
            return least > 0
        case s.Constant("e" | "pi") | s.Call("exp" | "gamma" | "factorial"):
            return True
        case s.Symbol(s.Declaration(domain=s.Domain(s.Number(low), _, is_open), definition=None)):
            return (low > 0 or (low == 0 and is_open)) and shape_of(expr) == SCALAR
        case s.Call("det", (matrix,)):
            return _is_definite(matrix)
        case s.Symbol(s.Declaration(definition=s.Expr() as meaning)):
            return shape_of(expr) == SCALAR and is_plainly_positive(meaning)
        case s.BigOp("sum", s.Index(_, s.Range(s.ONE, s.Size(_, 1))), body, ()):
            return is_plainly_positive(body)
        case s.Add(parts) | s.Mul(parts) | s.Call("sqrt", parts):
            return all(map(is_plainly_positive, parts))
        case s.Div(numerator, denominator):
            return is_plainly_positive(numerator) and is_plainly_positive(denominator)
        case (
            s.Pow(inner) | s.BigOp("prod", s.Index(_, s.Range(_, s.Size())), inner) | s.Shorthand(_, _, inner)
        ):
            return is_plainly_positive(inner)
    return False


def evident(expr: s.Expr, values: lowering.Values) -> Interval:
    """Bounds that show as an expression is written, and not once multiplied out: Σ_i r_i (x_i - μ)²."""
    match expr:
        case s.Add(terms) if shape_of(expr) == SCALAR:
            first, *others = (evident(term, values) for term in terms)
            return sum(others, first)
        case s.Mul(factors) if all(shape_of(factor) == SCALAR for factor in factors):
            found = evident(factors[0], values)
            for factor in factors[1:]:
                found *= evident(factor, values)
            return found
        case s.Mul((s.Transpose(left), *middle, right)) if left == right and all(map(_is_definite, middle)):
            return NONNEGATIVE if len(middle) < 2 and shape_of(expr) == SCALAR else REAL
        case s.Div(numerator, denominator):
            return evident(numerator, values) * evident(denominator, values).reciprocal()
        case s.Pow(base, s.Number(n)):
            return evident(base, values) ** n
        case s.BigOp("sum", index, body):
            inner = {**values, index.name: f.lone(f.new_index(*lowering.span(index.range, values)))}
            return NONNEGATIVE if evident(body, inner).low >= 0 else REAL
        case s.Call("norm"):
            return NONNEGATIVE
    return signs.bounds(lowering.lower(expr, values))


def _is_definite(expr: s.Expr) -> bool:
    base = expr.base if isinstance(expr, s.Pow) else expr
    return (
        isinstance(base, s.Symbol) and base.declaration.domain.positive_definite and shape_of(base) != SCALAR
    )
