"""The polynomials from which a certificate is put together, and the choice among them. Not trusted."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from derive.algebra import forms as f
from derive.algebra import powers, signs, sums
from derive.notation.syntax import Relation
from derive.proof.search.simplex import combination


@dataclass(frozen=True)
class Column:
    """A product of slacks and of a monomial, with its normal form."""

    poly: f.Poly
    factors: tuple[Relation, ...]
    strict: bool
    vanishes: bool = False  # one factor is an equation
    multiplier: f.Poly = f.ONE

    def __mul__(self, other: "Column") -> "Column":
        strict, vanishes = self.strict and other.strict, self.vanishes or other.vanishes
        return Column(
            self.poly * other.poly,
            self.factors + other.factors,
            strict,
            vanishes,
            self.multiplier * other.multiplier,
        )


def common_factor(poly: f.Poly) -> f.Monomial:
    """The powers that all terms share, if some may be zero or negative. The rest is left to `multiples`."""
    common = powers.content(poly)
    return () if signs.product_bounds(1, common).nonzero else common


def scaled(column: Column, positive: Relation, c: f.Rational, monomial: f.Monomial) -> Column:
    """The column times the slack of a strict inequality, which is c times the monomial."""
    poly = powers.divided(column.poly, tuple((atom, -e) for atom, e in monomial)) * c
    return replace(column, poly=poly, factors=(*column.factors, positive))


def both_ways(columns: Iterable[Column]) -> Iterator[Column]:
    """An equation may be taken with either sign."""
    for column in columns:
        yield column
        if column.vanishes:
            yield replace(column, poly=-column.poly, multiplier=-column.multiplier)


def multiples(known: Sequence[Column], target: f.Poly) -> Iterator[Column]:
    """Multiples of each column by a monomial of known sign, that share a term with the target."""
    for column in known:
        quotients = (
            f.term([*wanted, *((atom, -e) for atom, e in own)])
            for wanted in target.terms
            for own in column.poly.terms
            if all(dict(wanted).get(atom, 0) >= e or signs.atom_bounds(atom).nonzero for atom, e in own)
        )
        for quotient in dict.fromkeys(quotients):
            sign = signs.bounds(quotient)
            if quotient.value is None and (sign.signed or column.vanishes):
                multiplier = -quotient if sign.high <= 0 else quotient
                yield column * Column(multiplier, (), sign.nonzero, multiplier=multiplier)


def weights_for(
    target: f.Poly, columns: Sequence[Column], strict: bool
) -> list[tuple[Column, Fraction]] | None:
    """A combination of columns that is the target. For a strict claim, a strict column must take part."""
    vectors: list[dict[Hashable, f.Rational]] = [dict(column.poly.terms.items()) for column in columns]
    wanted: dict[Hashable, f.Rational] = dict(target.terms.items())
    if strict:
        # Σ λ·column = (1 + μ)·target, where the strict columns' weights come to 1 or more.
        for vector, column in zip(vectors, columns, strict=True):
            vector.update({"strict": 1} if column.strict else {})
        vectors += [dict((-target).terms.items()), {"strict": -1}]
        wanted["strict"] = 1
    weights = combination(wanted, vectors)
    if weights is None:
        return None
    scale = 1 + weights.get(len(columns), 0)
    return [(columns[place], weight / scale) for place, weight in weights.items() if place < len(columns)]


def completed_squares(poly: f.Poly) -> Iterator[f.Poly]:
    """The roots of the squares that completing the square takes out, one leading term after another."""
    for _ in range(len(poly.terms)):
        roots = [
            (monomial, root) for monomial, c in poly.terms.items() if c > 0 and (root := _root(monomial))
        ]
        if not roots:
            return
        monomial, half = max(roots, key=lambda pair: (sum(e for _, e in pair[1]), pair[1]))
        c = poly.terms[monomial]
        others = {other for _, other in roots} | {()}
        cross = (
            f.Poly({other: value}) * f.term((atom, -e) for atom, e in half)
            for other, value in poly.terms.items()
            if other != monomial and (_divides(half, other) or _is_between(other, half, others))
        )
        base = f.term(half) + f.total(cross) / (2 * c)
        yield base
        poly -= base * base * c


def _root(monomial: f.Monomial) -> f.Monomial | None:
    if all(e % 2 == 0 or signs.atom_bounds(atom).low >= 0 for atom, e in monomial):
        return tuple((atom, f.exact(Fraction(e, 2))) for atom, e in monomial)
    return None


def _divides(half: f.Monomial, monomial: f.Monomial) -> bool:
    own = dict(monomial)
    return all(e.denominator == 1 and 0 < e <= own.get(atom, 0) for atom, e in half)


def _is_between(monomial: f.Monomial, half: f.Monomial, halves: Iterable[f.Monomial]) -> bool:
    """Whether it is the product of this root and another."""
    return any(monomial in f.term(half + other).terms for other in halves if other != half)


def joined_sums(target: f.Poly, totals: Sequence[f.Poly]) -> Iterator[tuple[f.Atom, f.Poly]]:
    """Bodies whose sum over one index is the target, or the part of it that holds such sums."""
    spans = dict.fromkeys(index.span for atom in target.atoms() if atom.head == "sum" for index in atom.bound)
    for span in spans:
        index = f.new_index(*span)
        body, rest = _under_one_sum(target, index)
        if not body:
            continue
        nested = any(
            own.span == span for atom in rest.all_atoms() if atom.head == "sum" for own in atom.bound
        )
        if rest and not nested and span[1] is not None:
            # What stands outside is spread over the terms: evenly, or by weights that are known to sum to 1.
            for total in totals:
                weight, one = _under_one_sum(total, index)
                if weight and one.value:
                    yield index, body - rest * weight / one.value
            if signs.bounds(length := span[1] - span[0] + 1).positive:
                yield index, body * length + rest
        yield index, body


def _under_one_sum(poly: f.Poly, index: f.Atom) -> tuple[f.Poly, f.Poly]:
    """The polynomial as Σ body + rest."""
    body, rest = f.ZERO, f.ZERO
    for monomial, c in poly.terms.items():
        fits = [
            (a, own)
            for a, e in monomial
            if a.head == "sum" and e == 1
            for own in a.bound
            if own.span == index.span
        ]
        if not fits:
            rest += f.Poly({monomial: c})
            continue
        atom, own = fits[0]
        inner = sums.body_at(atom, *(f.lone(index if each == own else each) for each in atom.bound))
        outer = f.term((pair for pair in monomial if pair[0] != atom), c)
        body += outer * sums.summation(sums.without(atom.bound, own), inner)
    return body, rest
