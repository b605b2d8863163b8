"""Where a normal form's value lies: from declared sets, and from what the scope has learned."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import ceil, floor, inf

from derive.algebra import forms as f
from derive.algebra import lowering, matrices, powers, ranges, scope, substitution
from derive.algebra.intervals import NONNEGATIVE, NONZERO, POSITIVE, REAL, UNIT, Interval, point
from derive.notation.syntax import Declaration, Relation, Size


def bounds(poly: f.Poly) -> Interval:
    """An interval that holds every value of the polynomial."""
    if (number := poly.value) is not None:
        return point(number)
    if (atom := poly.atom) is not None:
        return atom_bounds(atom)
    cache = scope.current().intervals
    if poly.key not in cache:
        scope.spend(len(poly.terms))
        first, *others = (product_bounds(c, monomial) for monomial, c in poly.terms.items())
        cache[poly.key] = found = sum(others, first)
        if others:
            found &= _learned_of_sum(poly)
            if not found.nonzero:
                found &= _through_ends(poly)
        cache[poly.key] = found
    return cache[poly.key]


def sign_bounds(poly: f.Poly) -> Interval:
    """Like `bounds`, and where that leaves the sign open it also tries the factors."""
    found = bounds(poly)
    if len(poly.terms) < 2 or found.positive or found.negative:
        return found
    return found & product_bounds(*powers.factored(poly))


def product_bounds(coefficient: f.Rational, monomial: f.Monomial) -> Interval:
    found = point(coefficient)
    for atom, exponent in monomial:
        found *= atom_bounds(atom) if exponent == 1 else atom_bounds(atom) ** exponent
    return found


def atom_bounds(atom: f.Atom) -> Interval:
    if atom.head == "group":
        return bounds(atom.args[0])
    cache = scope.current().intervals
    if atom not in cache:
        cache[atom] = found = _by_nature(atom)
        found &= _learned(atom)
        cache[atom] = _whole(found) if is_integer(f.lone(atom)) else found
    return cache[atom]


def _by_nature(atom: f.Atom) -> Interval:
    match atom.head:
        case "index" | "symbol":
            (low, low_open), (high, high_open) = _ends(atom)
            below, above = REAL if low is None else bounds(low), REAL if high is None else bounds(high)
            ends = below.low, above.high, below.low_open or low_open, above.high_open or high_open
            return Interval(*ends, punctured=bool(atom.two_values) and 0 not in atom.two_values)
        case "size":
            assert isinstance(atom.source, Size)
            return Interval(atom.source.least)
        case "prime":
            return point(int(atom.label))
        case "pi":
            return Interval(Fraction(314159, 100000), Fraction(314160, 100000))
        case "equal" | "atleast":
            return UNIT
        case "abs":
            return abs(bounds(atom.args[0]))
        case "exp" if atom.args[0] == f.ONE:
            return Interval(Fraction(271828, 100000), Fraction(271829, 100000))
        case "exp":
            inner = bounds(atom.args[0])
            side = Interval(
                0 if inner.low >= 0 else -inf, 0 if inner.high <= 0 else inf, punctured=inner.nonzero
            )
            return POSITIVE & ((side & REAL) + point(1))
        case "log":
            size = abs(bounds(atom.args[0]))
            above = size + point(-1)
            nonzero = size.nonzero and above.nonzero
            return Interval(0 if above.low >= 0 else -inf, 0 if above.high <= 0 else inf, punctured=nonzero)
        case "power" | "prod":
            base = bounds(atom.args[0])
            small = base.within(UNIT) and (atom.head == "prod" or bounds(atom.args[1]).low >= 0)
            return Interval(0 if base.low >= 0 else -inf, 1 if small else inf, punctured=base.nonzero)
        case "sum":
            count = point(1)
            for index in atom.bound:
                count *= _count(index)
            return count * _hull(bounds(atom.args[0]))
        case "max" | "min":
            return bounds(atom.args[0])
        case "gamma" | "trigamma":
            return POSITIVE if bounds(atom.args[0]).positive else REAL
        case "sin" | "cos":
            return Interval(-1, 1)
        case "det":
            return POSITIVE if matrices.is_positive_definite(atom.args[0]) else REAL
        case "opaque":
            return POSITIVE
    return REAL


def _hull(interval: Interval) -> Interval:
    """Where a mean of members lies: they may straddle a zero that is left out."""
    tidy = interval & REAL
    return Interval(tidy.low, tidy.high, tidy.low_open, tidy.high_open)


def _count(index: f.Atom) -> Interval:
    length = bounds(ranges.length(index))
    return length if length.low >= 0 else NONNEGATIVE


def _whole(interval: Interval) -> Interval:
    low, high = interval.low, interval.high
    low = low if low == -inf else floor(low) + 1 if interval.low_open else ceil(low)
    high = high if high == inf else ceil(high) - 1 if interval.high_open else floor(high)
    return Interval(low, high, punctured=interval.nonzero)


def _ends(atom: f.Atom) -> list[tuple[f.Poly | None, bool]]:
    """The declared lower and upper end of an index or a symbol, and whether each is open."""
    if atom.head == "index":
        return [(end, False) for end in atom.span]
    if not isinstance(atom.source, Declaration):
        return [(None, False)] * 2
    domain = atom.source.domain
    if domain.positive_definite and atom.args[-1] == atom.args[-2]:
        return [(f.ZERO, True), (None, False)]
    ends = (domain.low, domain.low_open), (domain.high, domain.high_open)
    return [(lowering.end(end, lowering.filled(atom.source, atom.args)), is_open) for end, is_open in ends]


def _through_ends(poly: f.Poly) -> Interval:
    """K - k ≥ K - K: put an end that is not a number for an atom that occurs linearly."""
    for monomial, c in sorted(poly.terms.items(), reverse=True):
        if len(monomial) == 1 and monomial[0][1] == 1:
            atom, found = monomial[0][0], REAL
            for (end, is_open), side in zip(_ends(atom), (1, -1), strict=True):
                if end is not None and end.value is None:
                    gap = (POSITIVE if is_open else NONNEGATIVE) * point(c * side)
                    found &= bounds(poly + (end - f.lone(atom)) * c) + gap
            if found.signed:
                return found
    return REAL


def _learned(atom: f.Atom) -> Interval:
    found, now = REAL, scope.current()
    for known in now.known.get(atom.outline, ()):
        if any(True for _ in substitution.matches(known.atom, atom, known.variables, {})):
            found &= known.interval
            now.consulted |= known.sources
    return found


def _cores(poly: f.Poly) -> Iterator[tuple[f.Atom, f.Rational, f.Rational]]:
    """Ways to write it as scale · atom + shift, under which bounds on it are filed."""
    for shift in dict.fromkeys([poly.terms.get((), 0), 0]):
        scale = (poly - shift).lead
        core = (poly - shift) / scale
        yield core.atom or f.Atom("group", core), scale, shift


def _learned_of_sum(poly: f.Poly) -> Interval:
    found = REAL
    if scope.current().known:
        for core, scale, shift in _cores(poly):
            scaled = _learned(core) * point(scale)
            found &= scaled + point(shift) if shift else scaled
    return found


def learn(
    poly: f.Poly, interval: Interval, variables: Sequence[f.Atom], sources: frozenset[Relation]
) -> None:
    """Record that the polynomial lies in the interval for all values of the variables."""
    if poly.value is not None:
        return
    news = [
        (core, (interval + point(-shift) if shift else interval) * point(1 / Fraction(scale)))
        for core, scale, shift in _cores(poly)
    ]
    coefficient, factors = powers.factored(poly)
    if interval.nonzero:
        news += [(atom, NONZERO) for atom, _ in factors]
        for inner in (atom.args[0] for atom, _ in factors if atom.head == "abs"):
            learn(inner, NONZERO, variables, sources)
    for atom, exponent in factors:
        others = product_bounds(coefficient, tuple(pair for pair in factors if pair[0] != atom))
        if interval.nonzero:
            others &= NONZERO
        if exponent % 2 == 1 and others.nonzero and (sign := interval * others).signed:
            news.append((atom, (NONNEGATIVE if sign.low >= 0 else -NONNEGATIVE)))
    now = scope.current()
    for atom, within in news:
        # A variable that has dropped out may have had no values, and then nothing was said.
        if within != REAL and all(index in atom.free or has_values(index) for index in variables):
            now.known.setdefault(atom.outline, []).append(
                scope.Bound(atom, tuple(variables), within, sources)
            )
    now.intervals.clear()
    now.results.clear()


def has_values(index: f.Atom) -> bool:
    first, last = index.span
    return last is None or bounds(last - first).low >= 0


def in_range(value: f.Poly, index: f.Atom, binding: substitution.Binding) -> bool:
    """Whether the value is surely one of the index's, once its ends are read under the binding."""
    first, last = (None if end is None else substitution.substitute(end, binding) for end in index.span)
    if (atom := value.atom) is not None and atom.head == "index" and atom.span == (first, last):
        return True
    assert first is not None
    return (
        is_integer(value)
        and bounds(value - first).low >= 0
        and (last is None or bounds(last - value).low >= 0)
    )


def is_integer(poly: f.Poly) -> bool:
    if poly.atom is not None:
        return _is_integer(poly.atom)
    return all(
        c.denominator == 1 and all(e > 0 and e.denominator == 1 and _is_integer(atom) for atom, e in monomial)
        for monomial, c in poly.terms.items()
    )


def _is_integer(atom: f.Atom) -> bool:
    if isinstance(atom.source, Declaration):
        domain = atom.source.domain
        return all(v.denominator == 1 for v in domain.values) if domain.values else domain.integer
    if atom.head in ("sum", "prod", "abs"):
        return is_integer(atom.args[0])
    return atom.head in ("index", "size", "equal", "atleast", "floor")


def is_total(poly: f.Poly) -> bool:
    """Whether it is known to be defined: no denominator is 0, no matrix singular, no root of a negative."""
    return all(_is_total(atom, e) for monomial in poly.terms for atom, e in monomial)


def _is_total(atom: f.Atom, exponent: f.Rational) -> bool:
    if exponent < 0 and not atom_bounds(atom).nonzero:
        return False
    if exponent.denominator != 1 and atom_bounds(atom).low < 0:
        return False
    match atom.head:
        case "log":
            defined = bounds(atom.args[0]).nonzero
        case "gamma" | "digamma" | "trigamma":
            defined = bounds(atom.args[0]).positive
        case "power":
            base, power = map(bounds, atom.args)
            defined = (base.low >= 0 or is_integer(atom.args[1])) and (base.nonzero or power.low >= 0)
        case "matpow":
            defined = bounds(atom.args[1]).low >= 0 or matrices.is_invertible(atom.args[0])
        case _:
            defined = True
    return defined and all(map(is_total, atom.args))
