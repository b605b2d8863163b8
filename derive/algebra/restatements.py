"""Other ways to say poly = 0. Each is equivalent to it, so they serve for facts and for goals alike."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from math import lcm

from derive.algebra import forms as f
from derive.algebra import indicators, matrices, powers, ranges, signs, substitution, sums
from derive.algebra.instances import as_one_sum

MOST_CASES = 36


def cleared(poly: f.Poly) -> f.Poly:
    """Without denominators, and without common factors that are known not to be zero."""
    while common := tuple(pair for pair in powers.content(poly) if signs.atom_bounds(pair[0]).nonzero):
        poly = powers.divided(poly, common)
    return poly


def written_out(variables: sums.Indices, poly: f.Poly) -> list[f.Poly]:
    """One equation for each value of the variables that have only a few."""
    few, count = {}, 1
    for index in variables:
        values = ranges.few_values(index) if index in poly.free and index.span[1] is not None else None
        if values and count * len(values) <= MOST_CASES and not any(value.free for value in values):
            few[index], count = values, count * len(values)
    return [
        substitution.substitute(poly, dict(zip(few, choice, strict=True)))
        for choice in product(*few.values())
    ]


def restatements(variables: sums.Indices, poly: f.Poly, depth: int = 3) -> list[f.Poly]:
    """What a few moves make of a cleared polynomial, each move applied to both sides."""
    found, fresh = {poly / poly.lead: None}, [poly]
    for _ in range(depth):
        moved = (cleared(other) for start in fresh for move in _MOVES for other in move(variables, start))
        fresh = [p for p in dict.fromkeys(p and p / p.lead for p in moved) if p not in found][:6]
        found |= dict.fromkeys(fresh)
        if f.ZERO in found:
            return [f.ZERO]
    return list(found)[1:]


def _cancelled(_: sums.Indices, poly: f.Poly) -> Iterator[f.Poly]:
    """a·b = 0 is b = 0, where a ≠ 0; and bⁿ = 0 is b = 0."""
    if len(poly.terms) <= 24:
        factors = powers.factored(poly)[1]
        if all(e > 0 for _, e in factors):
            yield f.times(f.lone(atom) for atom, _ in factors if not signs.atom_bounds(atom).nonzero)


def _exponentiated(_: sums.Indices, poly: f.Poly) -> Iterator[f.Poly]:
    """p = 0 is e^p = 1."""
    for monomial, c in poly.terms.items():
        if (atom := f.Poly({monomial: 1}).atom) and atom.head == "log" and len(poly.terms) <= 8:
            yield powers.exp(poly / c) - 1
            return


def _sides(poly: f.Poly, heads: tuple[str, ...], roots: bool) -> tuple[f.Poly, f.Poly, f.Monomial] | None:
    """left = right, where the left has the terms that share some roots or atoms of these heads, and those."""
    marks = {
        m: tuple((a, e % 1 if roots else e) for a, e in m if a.head in heads or (roots and e % 1))
        for m in poly.terms
    }
    mark = max(marks.values())
    left = f.Poly({m: c for m, c in poly.terms.items() if marks[m] == mark})
    return (left, left - poly, mark) if mark and left != poly and len(poly.terms) <= 16 else None


def _raised(_: sums.Indices, poly: f.Poly) -> Iterator[f.Poly]:
    """a = b is aⁿ = bⁿ, where a and b have one sign."""
    if sides := _sides(poly, ("abs",), roots=True):
        left, right, mark = sides
        n = lcm(*(e.denominator if e else 2 for _, e in mark))
        a, b = signs.sign_bounds(left), signs.sign_bounds(right)
        if n <= 4 and (min(a.low, b.low) >= 0 or max(a.high, b.high) <= 0):
            yield powers.power(left, n) - powers.power(right, n)


def _logarithm(_: sums.Indices, poly: f.Poly) -> Iterator[f.Poly]:
    """a = b is log|a| = log|b|, where a and b have one sign and are not zero."""
    if sides := _sides(poly, ("exp",), roots=False):
        left, right, _mark = sides
        if (signs.sign_bounds(left) * signs.sign_bounds(right)).positive:
            yield powers.log(left) - powers.log(right)


def _by_cases(_: sums.Indices, poly: f.Poly) -> Iterator[f.Poly]:
    """f(b) = b·f(1) + (1 - b)·f(0), for a symbol with two values that sits inside a function."""
    if not any(atom.head == "symbol" and atom.two_values for atom in poly.all_atoms()):
        return
    parts = []
    for monomial, c in poly.terms.items():
        indices, body = sums.flattened(monomial)
        nested = (atom for outer in body.atoms() for arg in outer.args for atom in arg.all_atoms())
        binary = next(
            (a for a in nested if a.head == "symbol" and a.two_values and a.free <= body.free), None
        )
        if binary is not None:
            body = f.total(weight * case for weight, case in indicators.cases(body, binary))
        parts.append(sums.summation(indices, body) * c)
    yield f.total(parts)


def _multiplied_by_matrix(variables: sums.Indices, poly: f.Poly) -> Iterator[f.Poly]:
    """v = 0 is A v = 0, for an invertible A that undoes a factor of v."""
    for index, matrix, exponent, from_left in dict.fromkeys(_undoings(variables, poly)):
        if matrices.new_axis(matrix).span == index.span and matrices.is_invertible(matrix):
            j = matrices.new_axis(matrix)
            place = (f.lone(index), f.lone(j))[:: 1 if from_left else -1]
            factor = matrices.matrix_power(matrix, f.constant(exponent), *place)
            result = sums.summation((j,), factor * substitution.substitute(poly, {index: f.lone(j)}))
            compound = exponent == 1 and not (factor.atom and factor.atom.head == "symbol")
            if compound or _size(result) <= _size(poly):
                yield result


def _undoings(variables: sums.Indices, poly: f.Poly) -> Iterator[tuple[f.Atom, f.Poly, int, bool]]:
    """For each matrix that a variable indexes: the variable, and what undoes it from which side."""
    for monomial in poly.terms:
        for inner, factors in as_one_sum(monomial):
            for atom, _ in factors:
                if atom.head == "matpow" and atom.args[1].value == -1:
                    matrix, exponent = atom.args[0], 1
                elif (square := matrices.around(atom)) is not None:
                    matrix, exponent = square, -1
                else:
                    continue
                for arg, from_left in zip(atom.args[-2:], (True, False), strict=True):
                    index = arg.atom
                    if index is not None and index in variables and matrix.free.isdisjoint((index, *inner)):
                        yield index, matrix, exponent, from_left or atom.symmetric


def _size(poly: f.Poly) -> int:
    """How many factors it has, counting those under sums."""
    return sum(_size(atom.args[0]) if atom.head == "sum" else atom.head != "equal" for atom in poly.atoms())


_MOVES = (_multiplied_by_matrix, _cancelled, _exponentiated, _raised, _logarithm, _by_cases)
