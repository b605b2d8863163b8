"""Partial derivatives of normal forms by one entry of a symbol."""

from __future__ import annotations

from derive.algebra import forms as f
from derive.algebra import functions, indicators, matrices, powers, scope, signs, substitution, sums


def derivative(poly: f.Poly, by: f.Atom) -> f.Poly:
    """The product rule and the power rule."""
    slopes = {atom: _slope(atom, by) for atom in dict.fromkeys(poly.atoms()) if by.label in atom.symbols}
    parts = []
    for monomial, c in poly.terms.items():
        for atom, exponent in monomial:
            if slopes.get(atom):
                if exponent < 1:
                    _require_nonzero(f.lone(atom))
                parts.append(f.term((*monomial, (atom, -1)), c * exponent) * slopes[atom])
    return f.total(parts)


def _require_nonzero(poly: f.Poly) -> f.Poly:
    if not signs.sign_bounds(poly).nonzero:
        raise scope.Unsupported("a derivative at a point where it may not exist")
    return poly


def _relative_slope(poly: f.Poly, by: f.Atom) -> f.Poly:
    """(log f)' = f'/f."""
    return derivative(poly, by) * powers.power(_require_nonzero(poly), -1)


def _slope(atom: f.Atom, by: f.Atom) -> f.Poly:
    itself = f.lone(atom)
    if atom.head == "symbol":
        if atom.label != by.label:
            raise scope.Unsupported("a derivative by something that serves as an index")
        orders = [atom.args, (*atom.args[:-2], *atom.args[:-3:-1])] if atom.symmetric else [atom.args]
        deltas = (
            f.times(indicators.equal(a - b) for a, b in zip(args, by.args, strict=True)) for args in orders
        )
        return f.total(deltas) / len(orders)
    x = atom.args[0]
    match atom.head:
        case "group":
            return derivative(x, by)
        case "sum":
            indices, body = substitution.opened(atom, by.free)
            return sums.summation(indices, derivative(body, by))
        case "prod":
            indices, body = substitution.opened(atom, by.free)
            return itself * sums.summation(indices, _relative_slope(body, by))
        case "log":
            return _relative_slope(x, by)
        case "abs":
            return itself * _relative_slope(x, by)
        case "power" if by.label not in atom.args[1].symbols:
            return itself * atom.args[1] * _relative_slope(x, by)
        case "exp":
            return itself * derivative(x, by)
        case "gamma":
            return itself * functions.apply("digamma", x) * derivative(x, by)
        case "digamma":
            return functions.apply("trigamma", x) * derivative(x, by)
        case "sin":
            return functions.apply("cos", x) * derivative(x, by)
        case "cos":
            return -functions.apply("sin", x) * derivative(x, by)
        case "det" if matrices.is_invertible(x):
            a, b = matrices.new_axis(x), matrices.new_axis(x)
            return itself * sums.summation((a, b), _inverse(x, f.lone(b), f.lone(a)) * _change(x, a, b, by))
        case "matpow" if atom.args[1].value == -1:
            a, b = matrices.new_axis(x), matrices.new_axis(x)
            left, right = _inverse(x, atom.args[2], f.lone(a)), _inverse(x, f.lone(b), atom.args[3])
            return -sums.summation((a, b), left * _change(x, a, b, by) * right)
    raise scope.Unsupported(f"the derivative of {atom.head}")


def _inverse(matrix: f.Poly, row: f.Poly, column: f.Poly) -> f.Poly:
    return matrices.matrix_power(matrix, -f.ONE, row, column)


def _change(matrix: f.Poly, row: f.Atom, column: f.Atom, by: f.Atom) -> f.Poly:
    return derivative(matrices.entry(matrix, f.lone(row), f.lone(column)), by)
