"""Indicators of comparisons. Kronecker's delta is one of them."""

from __future__ import annotations

from collections.abc import Sequence

from derive.algebra import forms as f
from derive.algebra import scope, signs, substitution


def holds(sign: str, difference: f.Poly) -> f.Poly:
    """[left sign right], from left - right."""
    match sign:
        case "=":
            return equal(difference)
        case "!=":
            return f.ONE - equal(difference)
        case ">=":
            return at_least(difference)
        case "<=":
            return at_least(-difference)
        case ">":
            return f.ONE - at_least(-difference)
        case "<":
            return f.ONE - at_least(difference)
    raise scope.Unsupported(f"{sign} is not a condition")


@scope.remembered
def equal(poly: f.Poly) -> f.Poly:
    """[poly = 0]."""
    if not poly or signs.bounds(poly).nonzero:
        return f.constant(int(not poly))
    return _by_values(poly, "=") or f.lone(f.Atom("equal", poly / poly.lead))


def at_least(poly: f.Poly) -> f.Poly:
    """[poly ≥ 0]."""
    interval = signs.bounds(poly)
    if interval.low >= 0 or interval.negative:
        return f.constant(int(interval.low >= 0))
    if interval.high <= 0:
        return equal(poly)
    if signs.is_integer(poly):
        if interval.low >= -1:
            return f.ONE - equal(poly + 1)
        if (poly - poly.terms.get((), 0)).lead < 0:
            return f.ONE - at_least(-poly - 1)
    else:
        poly /= max(poly.lead, -poly.lead)
    return _by_values(poly, ">=") or f.lone(f.Atom("atleast", poly))


def _by_values(poly: f.Poly, sign: str) -> f.Poly | None:
    """A condition on atoms with two values each is a polynomial in them."""
    pairs = [pair for monomial in poly.terms for pair in monomial]
    if len(pairs) > 4 or not all(atom.head == "symbol" and atom.two_values and e == 1 for atom, e in pairs):
        return None
    return f.total(weight * holds(sign, case) for weight, case in cases(poly, pairs[0][0]))


def cases(poly: f.Poly, atom: f.Atom) -> list[tuple[f.Poly, f.Poly]]:
    """For each of an atom's two values: the indicator of that value, and the polynomial there."""
    a, b = atom.two_values
    return [
        ((f.lone(atom) - other) / (value - other), substitution.substitute(poly, {atom: f.constant(value)}))
        for value, other in ((a, b), (b, a))
    ]


def given(delta: f.Atom, factors: Sequence[tuple[f.Atom, f.Rational]]) -> f.Poly | None:
    """[a = b]·f(a) = [a = b]·f(b): the other factors without a, or None if they have none."""
    difference = delta.args[0]
    lonely = [m[0][0] for m in difference.terms if len(m) == 1 and m[0][1] == 1]
    if not factors or not (unknowns := [atom for atom in lonely if atom.head in ("index", "symbol")]):
        return None
    subject = max(unknowns)  # symbols sort after indices
    if not any(subject in atom.free or subject.label in atom.symbols for atom, _ in factors):
        return None
    value = f.lone(subject) - difference / difference.terms[((subject, 1),)]
    if subject in value.all_atoms() or (signs.is_integer(f.lone(subject)) and not signs.is_integer(value)):
        return None
    rest = f.Poly({tuple(factors): 1})
    changed = substitution.substitute(rest, {subject: value})
    return None if changed == rest else changed
