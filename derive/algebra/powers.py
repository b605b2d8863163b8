"""Factors, powers, absolute values, exponentials and logarithms."""

from __future__ import annotations

from collections import Counter
from fractions import Fraction
from functools import lru_cache
from math import floor, lcm

from derive.algebra import forms as f
from derive.algebra import scope, signs, sums

Factors = tuple["f.Rational", "f.Monomial"]  # here a group may have a positive exponent
Terms = tuple[tuple[tuple[int, ...], "f.Rational"], ...]  # the degrees and the coefficient of each
LARGEST_BITS = 40_000  # of a number that is multiplied out


@scope.remembered
def factored(poly: f.Poly) -> Factors:
    """A non-zero polynomial as a number times powers of atoms and of irreducible groups."""
    if len(poly.terms) == 1:
        [(monomial, c)] = poly.terms.items()
        return c, monomial
    common = content(poly)
    rest = divided(poly, common)
    if not rest:
        raise scope.Unsupported("a factor is zero")
    c, factors = factored(rest) if common else _irreducible(rest)
    return c, _merged(common + factors)


def content(poly: f.Poly) -> f.Monomial:
    """The powers that all terms share, and all denominators that are known not to be zero."""
    terms = [dict(monomial) for monomial in poly.terms]
    least = ((atom, min(t.get(atom, 0) for t in terms)) for atom in sorted(set(poly.atoms())))
    return tuple((atom, e) for atom, e in least if e > 0 or (e < 0 and signs.atom_bounds(atom).nonzero))


def divided(poly: f.Poly, monomial: f.Monomial) -> f.Poly:
    inverse = tuple((atom, -e) for atom, e in monomial)
    return f.total(f.term(m + inverse, c) for m, c in poly.terms.items()) if inverse else poly


def _merged(factors: f.Monomial) -> f.Monomial:
    exponents: dict[f.Atom, f.Rational] = {}
    for atom, exponent in factors:
        exponents[atom] = exponents.get(atom, 0) + exponent
    return tuple(sorted(pair for pair in exponents.items() if pair[1]))


def _irreducible(poly: f.Poly) -> Factors:
    """Factor a polynomial without content. One that is linear in an atom of a single term is prime."""
    uses = Counter(poly.atoms())
    exponents = [pair for monomial in poly.terms for pair in monomial]
    hard = any(e < 0 for _, e in exponents) or len(poly.terms) > 60 or max(e for _, e in exponents) > 24
    if hard or any(e == 1 and uses[atom] == 1 for atom, e in exponents):
        return _group(poly)
    atoms = sorted(uses)
    roots = [lcm(*(e.denominator for other, e in exponents if other == atom)) for atom in atoms]
    scope.spend(len(poly.terms) * len(atoms) ** 2)
    whole = (
        (tuple(int(dict(m).get(atom, 0) * root) for atom, root in zip(atoms, roots, strict=True)), c)
        for m, c in poly.terms.items()
    )
    coefficient, parts = _factor_list(tuple(sorted(whole)))
    factors: f.Monomial = ()
    for part, multiplicity in parts:
        terms = (f.term(zip(atoms, map(Fraction, degrees, roots), strict=True), c) for degrees, c in part)
        c, [(group, _)] = _group(f.total(terms))
        coefficient *= c**multiplicity
        factors += ((group, multiplicity),)
    return coefficient, _merged(factors)


@lru_cache(maxsize=1024)
def _factor_list(terms: Terms) -> tuple[f.Rational, list[tuple[Terms, int]]]:
    """SymPy's factorisation over the rationals."""
    from sympy import QQ, ring

    def rational(number: Fraction) -> f.Rational:
        return f.exact(Fraction(int(number.numerator), int(number.denominator)))

    polynomials, *_ = ring([f"x{n}" for n in range(len(terms[0][0]))], QQ)
    number, parts = polynomials(
        {degrees: QQ(c.numerator, c.denominator) for degrees, c in terms}
    ).factor_list()
    return rational(number), [(tuple((d, rational(c)) for d, c in part.items()), n) for part, n in parts]


def _group(poly: f.Poly) -> Factors:
    return poly.lead, ((f.Atom("group", poly / poly.lead), 1),)


def _primes(number: f.Rational) -> f.Monomial:
    """|number| as powers of small primes, and of what is left when they are divided out."""
    found: list[tuple[int, int]] = []
    for n, sign in (abs(number.numerator), 1), (number.denominator, -1):
        for p in range(2, min(n, 1000)):
            while n % p == 0:
                n //= p
                found.append((p, sign))
        found += [(n, sign)] * (n > 1)
    if any(p.bit_length() > 2000 for p, _ in found):
        raise scope.Unsupported("the number is too large")
    return _merged(tuple((f.Atom("prime", label=str(p)), e) for p, e in found))


def _unsigned(poly: f.Poly) -> f.Monomial:
    """|poly| as powers of non-negative atoms."""
    coefficient, factors = factored(poly)
    return _primes(coefficient) + tuple((_absolute(atom), e) for atom, e in factors)


def _absolute(atom: f.Atom) -> f.Atom:
    return atom if signs.atom_bounds(atom).low >= 0 else f.Atom("abs", f.lone(atom))


def magnitude(poly: f.Poly) -> f.Poly:
    sign = signs.bounds(poly)
    return poly if sign.low >= 0 else -poly if sign.high <= 0 else f.term(_unsigned(poly))


def reduced_magnitude(atom: f.Atom, exponent: f.Rational) -> f.Poly | None:
    """|b|² = b², and |b| = ±b where the sign is known."""
    base, sign = atom.args[0], signs.bounds(atom.args[0])
    whole = floor(exponent) if sign.signed else 2 * floor(exponent / Fraction(2))
    if not whole:
        return None
    return f.term([(atom, exponent - whole)]) * power(base if sign.low >= 0 else -base, whole)


def power(base: f.Poly, exponent: f.Rational) -> f.Poly:
    """A rational power. A root is of a base that is not negative, so it is the root of |base|."""
    if exponent in (0, 1):
        return base if exponent else f.ONE
    if not base:
        if exponent < 0:
            raise scope.Unsupported("division by zero")
        return f.ZERO
    if exponent.denominator != 1:
        return f.term((atom, e * exponent) for atom, e in _unsigned(base))
    if exponent > 0 and len(base.terms) > 1:
        scope.spend(int(exponent) ** 2)
        return f.times([base] * int(exponent))
    c, factors = factored(base)
    if (max(abs(c.numerator), c.denominator).bit_length() - 1) * abs(int(exponent)) > LARGEST_BITS:
        raise scope.Unsupported("the number is too large")
    return f.term(((atom, e * exponent) for atom, e in factors), f.exact(Fraction(c) ** int(exponent)))


def raised(base: f.Poly, exponent: f.Poly) -> f.Poly:
    """Any power. That of a positive number is an exponential."""
    if (number := exponent.value) is not None:
        return power(base, number)
    if not base:
        return f.ZERO if signs.bounds(exponent).positive else f.lone(f.Atom("power", base, exponent))
    if signs.is_integer(exponent) and signs.sign_bounds(base).low < 0:
        return _power_atoms(base, exponent)
    return f.times(_atom_raised(atom, exponent * e) for atom, e in _unsigned(base))


def _atom_raised(atom: f.Atom, exponent: f.Poly) -> f.Poly:
    if signs.atom_bounds(atom).positive:
        return exp(exponent * _atom_log(atom))
    if atom.head == "power" and signs.bounds(atom.args[0]).low >= 0:
        return raised(atom.args[0], atom.args[1] * exponent)
    if atom.head == "prod" and signs.bounds(atom.args[0]).low >= 0:
        index = f.new_index(*atom.bound[0].span)
        return sums.product(index, raised(sums.body_at(atom, f.lone(index)), exponent))
    return _power_atoms(f.lone(atom), exponent)


def _power_atoms(base: f.Poly, exponent: f.Poly) -> f.Poly:
    """b^(p + q) = b^p b^q, where b ≠ 0 or neither p nor q is negative."""
    parts = exponent.terms.items()
    if not signs.bounds(base).nonzero and any(c < 0 or signs.product_bounds(c, m).low < 0 for m, c in parts):
        return f.lone(f.Atom("power", base, exponent))
    return f.times(f.term([(f.Atom("power", base, f.term(m)), c)]) if m else power(base, c) for m, c in parts)


def exp(poly: f.Poly) -> f.Poly:
    """e^(Σ c·m) = Π (e^m)^c, and e^(log b) = |b| where b ≠ 0."""
    factors: list[tuple[f.Atom, f.Rational]] = []
    for monomial, c in poly.terms.items():
        inner = f.Poly({monomial: 1})
        if inner.atom and inner.atom.head == "log" and signs.bounds(inner.atom.args[0]).nonzero:
            factors += [(atom, e * c) for atom, e in _unsigned(inner.atom.args[0])]
        else:
            factors.append((f.Atom("exp", inner), c))
    return f.term(factors)


@scope.remembered
def log(poly: f.Poly) -> f.Poly:
    """log|ab| = log|a| + log|b|, whatever the signs, since the argument is not zero."""
    if not poly:
        raise scope.Unsupported("the logarithm of zero")
    coefficient, factors = factored(poly)
    return f.total(_atom_log(atom) * e for atom, e in _primes(coefficient) + factors)


def _atom_log(atom: f.Atom) -> f.Poly:
    match atom.head:
        case "exp":
            return atom.args[0]
        case "abs":
            return log(atom.args[0])
        case "power":
            return atom.args[1] * log(atom.args[0])
        case "prod":
            return sums.summation(atom.bound, log(atom.args[0]))
        case "equal" | "atleast":
            return f.ZERO
    return f.lone(f.Atom("log", f.constant(int(atom.label)) if atom.head == "prime" else f.lone(atom)))
