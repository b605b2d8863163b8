"""The logarithm of a density, written as a sum. Not trusted."""

from typing import Any

import sympy

from derive.em.occurrences import symbols_in
from derive.em.symbolic.writing import Writer
from derive.evaluator import probing
from derive.notation import syntax as s
from derive.notation.building import add, addends, factors, log, multiply, negate, subtract, total
from derive.notation.shapes import SCALAR, shape_of
from derive.notation.syntax import Expr
from derive.notation.trees import N, transform


def spelled_out(node: N) -> N:
    """With each shorthand, such as N(x; μ, Σ), replaced by its meaning."""
    return transform(node, lambda part: part.meaning if isinstance(part, s.Shorthand) else part)


def expanded_log(writer: Writer, density: Expr) -> Expr:
    """log of a product is the sum of the logs, log aᵇ = b log a, and log eᵃ = a."""
    density = transform(spelled_out(density), _without_diagonals)
    writer.bridge.remember(density)
    return _log(writer, density)


def _log(writer: Writer, tree: Expr) -> Expr:
    """log |tree|."""
    match tree:
        case s.E:
            return s.ONE
        case s.Mul(parts) if all(shape_of(part) == SCALAR for part in parts) and not _is_numeric(tree):
            others = (part for part in parts if not _is_numeric(part))
            return add(*(_log(writer, part) for part in (multiply(*filter(_is_numeric, parts)), *others)))
        case s.Div(numerator, denominator):
            return add(_log(writer, numerator), *map(negate, addends(_log(writer, denominator))))
        case s.Neg(s.Mul() | s.Div() | s.Pow() | s.Call() as operand):
            return _log(writer, operand)
        case s.Pow(base, exponent) if not _may_change_sign(writer, base, exponent):
            return _scaled(writer, exponent, _log(writer, base))
        case s.Call("sqrt", (base,)):
            return _scaled(writer, s.Div(s.ONE, s.number(2)), _log(writer, base))
        case s.Call("exp", (exponent,)):
            return _scaled(writer, s.ONE, exponent)
        case s.BigOp("prod", index, body, conditions):
            return total(index, _log(writer, body), *conditions)
        case s.Cases(((value, conditions), *others)) if (
            others and conditions and _is_known(writer, *conditions)
        ):
            chosen, rest = s.Indicator(conditions), s.Cases(tuple(others)) if others[0][1] else others[0][0]
            return add(
                multiply(chosen, _log(writer, value)), multiply(subtract(s.ONE, chosen), _log(writer, rest))
            )
        case s.Cases(((value, _),)):
            return _log(writer, value)
        case s.Add() if (by_value := _by_value(writer, tree)) is not None:
            return by_value
        case s.Call("det", _) | s.Add() if (simpler := _as_product(writer, tree)) is not None:
            return _log(writer, simpler)
    is_logarithm = isinstance(tree, s.Call) and tree.function == "log"
    negative = (
        probing.holds(s.Relation("<", tree, s.ZERO)) if is_logarithm else writer.bridge.read(tree).is_negative
    )
    return log(negate(tree) if negative else tree)


def _is_known(writer: Writer, *nodes: s.Node) -> bool:
    return not any(each.declaration in writer.unknowns for each in symbols_in(*nodes))


def _by_value(writer: Writer, tree: Expr) -> Expr | None:
    """log f(x) = x log f(1) + (1 − x) log f(0) for x in {0, 1}, and likewise for any two values."""
    data = {each for each in symbols_in(tree) if each.declaration in writer.data}
    if len(data) != 1 or _is_known(writer, tree) or shape_of(x := data.pop()) != SCALAR:
        return None
    domain, bridge = x.declaration.domain, writer.bridge
    if (
        domain.low is None
        or domain.high is None
        or bridge.holders(term := bridge.read(tree), x) != [bridge.atom(x)]
    ):
        return None
    low, high, atom = bridge.read(domain.low), bridge.read(domain.high), bridge.atom(x)
    if len(domain.values) != 2 and not (domain.integer and high - low == 1):
        return None
    shares = {high: (atom - low) / (high - low), low: (high - atom) / (high - low)}
    logs = {end: _log(writer, writer.write(sympy.factor_terms(term.subs(atom, end)))) for end in shares}
    return add(*(multiply(writer.write(sympy.factor_terms(shares[end])), logs[end]) for end in shares))


def _is_numeric(tree: Expr) -> bool:
    return isinstance(tree, s.Number | s.Constant) or (
        isinstance(tree, s.Mul) and all(map(_is_numeric, tree.factors))
    )


def _may_change_sign(writer: Writer, base: Expr, exponent: Expr) -> bool:
    """Whether an even power may hide a negative base, so that log aᵇ is not b log a."""
    even = isinstance(exponent, s.Number) and exponent.value % 2 == 0
    return even and isinstance(base, s.Symbol | s.Call) and not writer.bridge.read(base).is_nonnegative


def _scaled(writer: Writer, factor: Expr, tree: Expr) -> Expr:
    if writer.bridge.read(factor).is_number:
        return add(*(writer.tidy(multiply(factor, term)) for term in addends(tree)))
    return writer.tidy(multiply(factor, tree))


def _as_product(writer: Writer, tree: Expr) -> Expr | None:
    """det(σ²I) = σ²ᴰ, and 1 − a/(a + b) = b/(a + b)."""
    term = writer.bridge.read(tree)
    if term.is_Add:
        named = {each: sympy.Dummy(positive=True) for each in term.atoms(sympy.exp)}
        parts = sympy.fraction(sympy.together(term.xreplace(named)))
        numerator, denominator = (
            part.xreplace({name: each for each, name in named.items()}) for part in parts
        )
        numerator = sympy.expand_mul(numerator)
        return None if numerator.is_Add or denominator == 1 else writer.write(numerator / denominator)
    return None if term.is_Symbol else writer.write(term)


def _without_diagonals(node: Any) -> Any:
    """det diag(v) = Π_j v_j and aᵀ diag(v)⁻¹ b = Σ_j a_j b_j / v_j."""
    match node:
        case s.Entry(operand, (s.Index() as index,)):
            return _entry(operand, index)
        case s.Call("det", (s.Call("diag", (vector,)),)):
            j = s.Index("j'", shape_of(vector).axes[0])
            return s.BigOp("prod", j, _entry(vector, j))
        case s.Mul((*before, s.Transpose(row), s.Pow(s.Call("diag", (vector,)), s.Neg(s.ONE)), column)):
            j = s.Index("j'", shape_of(vector).axes[0])
            square = s.Pow(_entry(row, j), s.number(2))
            top = square if row == column else multiply(_entry(row, j), _entry(column, j))
            return multiply(*before, total(j, s.Div(top, _entry(vector, j))))
    return node


def _entry(vector: Expr, index: s.Index) -> Expr:
    match vector:
        case s.Symbol(declaration, indices):
            return s.Symbol(declaration, (*indices, index))
        case s.Add(terms):
            return add(*(_entry(term, index) for term in terms))
        case s.Neg(operand):
            return negate(_entry(operand, index))
        case s.Pow(base, exponent):
            return s.Pow(_entry(base, index), exponent)
    return s.Entry(vector, (index,))


def with_inner_products(tree: Expr, unknowns: tuple[s.Declaration, ...]) -> Expr:
    """Σ_j β_j x_j as βᵀx, for a parameter that occurs in no other way: its entries are found together."""

    def joined(node: Any) -> Any:
        if not isinstance(node, s.BigOp) or node.operator != "sum" or node.conditions:
            return node
        pair = [part for part in factors(node.body) if isinstance(part, s.Symbol)]
        vectors = [
            s.Symbol(part.declaration, part.indices[:-1])
            for part in pair
            if part.indices[-1:] == (node.index,)
        ]
        if (
            len(factors(node.body)) != 2
            or len(vectors) != 2
            or any(node.index in each.indices for each in vectors)
        ):
            return node
        return s.Mul((s.Transpose(vectors[0]), vectors[1]))

    changed = transform(tree, joined)
    uses = {(part.declaration, len(part.indices)) for part in symbols_in(changed)}
    mixed = any(sum(declaration == each for declaration, _ in uses) > 1 for each in unknowns)
    return tree if mixed else changed
