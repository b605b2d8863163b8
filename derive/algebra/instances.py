"""Using an equation: each multiple of it, at indices in range and summed over any, is zero too."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from derive.algebra import forms as f
from derive.algebra import indicators, matrices, powers, signs, substitution, sums
from derive.algebra.substitution import Binding
from derive.lazy import lazy
from derive.notation.syntax import Relation

Sources = frozenset[Relation]


@dataclass(frozen=True)
class Equation:
    """poly = 0 for all values of the variables, by the facts in `sources`."""

    variables: sums.Indices
    poly: f.Poly
    sources: Sources = frozenset()

    @lazy
    def patterns(self) -> list[tuple[f.Monomial, sums.Indices, f.Monomial]]:
        """Each term that is not a number, with the indices and factors that it has as one sum."""
        return [(m, *flat) for m in self.poly.terms if m for flat in as_one_sum(m, self.variables)]


def as_one_sum(monomial: f.Monomial, taken: sums.Indices = ()) -> list[tuple[sums.Indices, f.Monomial]]:
    indices, body = sums.flattened(monomial, taken)
    return [(indices, factors) for factors in body.terms]


def instance(equation: Equation, binding: Binding, multiplier: f.Poly, over: sums.Indices) -> f.Poly | None:
    """Σ multiplier · equation, which is zero. None unless all is in range and defined."""
    for index in equation.variables:
        if index in binding and not signs.in_range(binding[index], index, binding):
            return None
        if index not in binding and (index in equation.poly.free or not signs.has_values(index)):
            return None
    for atom, exponent in (pair for monomial in multiplier.terms for pair in monomial):
        if (exponent < 0 and not signs.atom_bounds(atom).nonzero) or (
            exponent.denominator != 1 and signs.atom_bounds(atom).low < 0
        ):
            return None
    values = {index: binding[index] for index in equation.variables if index in binding}
    return sums.summation(over, multiplier * substitution.substitute(equation.poly, values))


def instances(
    equation: Equation,
    indices: sums.Indices,
    factors: f.Monomial,
    only: f.Monomial | None = None,
    near: frozenset[f.Atom] = frozenset(),
) -> Iterator[f.Poly]:
    """The instances of the equation that have Σ_indices factors as a term. `instance` vouches for each.

    `only` is the one term of the equation to match, and `near` holds indices for its variables to take.
    """
    outlines = {atom.outline for atom, _ in factors}
    for term, inner, pattern in equation.patterns:
        if only not in (None, term) or not all(atom.outline in outlines for atom, _ in pattern):
            continue
        for binding, rest in _embeddings(pattern, dict(factors), {*equation.variables, *inner}, {}):
            multiplier = f.term(rest.items())
            summed = [binding[index].atom if index in binding else None for index in inner]
            outside = multiplier.free.union(*(binding[v].free for v in equation.variables if v in binding))
            if len(set(summed)) == len(inner) and all(i in indices and i not in outside for i in summed):
                over = tuple(index for index in indices if index not in summed)
                for whole, more in _completions(equation, binding, outside | near.difference(indices)):
                    if (found := instance(equation, whole, multiplier, over + more)) is not None:
                        yield found


def _embeddings(
    pattern: f.Monomial, target: dict[f.Atom, f.Rational], variables: set[f.Atom], binding: Binding
) -> Iterator[tuple[Binding, dict[f.Atom, f.Rational]]]:
    """Each way in which the pattern divides the target, and the quotient."""
    if not pattern:
        yield binding, target
        return
    atom, exponent = pattern[0]
    for other, available in target.items():
        if 0 < exponent <= available or available <= exponent < 0:
            for extended in substitution.matches(atom, other, variables, binding):
                yield from _embeddings(
                    pattern[1:], {**target, other: available - exponent}, variables, extended
                )


def _completions(
    equation: Equation, binding: Binding, near: frozenset[f.Atom]
) -> Iterator[tuple[Binding, sums.Indices]]:
    """A variable that the match left open takes an index that is at hand, or is summed over."""
    left = [index for index in equation.variables if index in equation.poly.free and index not in binding]
    fresh = [f.new_index(*index.span) for index in left]
    options = [
        [other for other in sorted(near) if other.span == new.span] + [new] * is_summable(new)
        for new in fresh
    ]
    for choice in product(*options):
        chosen = dict(zip(left, map(f.lone, choice), strict=True))
        yield {**binding, **chosen}, tuple(index for index in choice if index in fresh)


def is_summable(index: f.Atom) -> bool:
    return all(end is not None and not end.free for end in index.span)


def meanings(factors: f.Monomial) -> Iterator[Equation]:
    """The equations that say what the denominators, inverses and matrix powers among the factors are."""
    for atom, exponent in factors:
        if atom.head == "group" and exponent < 0 and signs.atom_bounds(atom).nonzero:
            yield Equation((), atom.args[0] * powers.power(atom.args[0], -1) - 1)
        elif atom.head == "matpow":
            matrix, power = atom.args[:2]
            if power.value != -1:
                n = f.new_index(f.ZERO, None)
                yield from _one_more_factor(matrix, f.lone(n), (n,))
            elif matrices.is_invertible(matrix):
                yield from _one_more_factor(matrix, power, ())
        elif atom.head == "equal" and exponent == 1 and atom.args[0].symbols:
            yield Equation((), indicators.equal(atom.args[0]) * atom.args[0])


def _one_more_factor(matrix: f.Poly, n: f.Poly, variables: sums.Indices) -> Iterator[Equation]:
    """A·Aⁿ = Aⁿ·A = Aⁿ⁺¹."""
    row, column = matrices.new_axis(matrix), matrices.new_axis(matrix)
    whole = matrices.matrix_power(matrix, n + 1, f.lone(row), f.lone(column))
    for first, second in (f.ONE, n), (n, f.ONE):
        split = matrices.product_of_powers(matrix, first, second, f.lone(row), f.lone(column))
        yield Equation((*variables, row, column), split - whole)
