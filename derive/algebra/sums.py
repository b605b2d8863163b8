"""Finite sums and products.

A sum atom holds one monomial whose factors all hang together through its indices. Nested sums are
flattened into it, so the order of summation does not show.
"""

from __future__ import annotations

from collections.abc import Sequence

from derive.algebra import forms as f
from derive.algebra import indicators, matrices, powers, ranges, scope, signs, substitution

Indices = tuple["f.Atom", ...]


def summation(indices: Indices, body: f.Poly) -> f.Poly:
    """The sum over indices whose ranges do not depend on one another."""
    for index in indices:
        if (values := ranges.few_values(index)) is not None:
            written_out = f.total(substitution.substitute(body, {index: value}) for value in values)
            return summation(without(indices, index), written_out)
    if not indices:
        return body
    scope.spend(len(body.terms))
    return f.total(_sum_of_term(indices, monomial) * c for monomial, c in body.terms.items())


def without(indices: Indices, index: f.Atom) -> Indices:
    return tuple(other for other in indices if other != index)


def _parted(monomial: f.Monomial, indices: Sequence[f.Atom]) -> tuple[f.Monomial, f.Monomial]:
    """The factors that hold one of the indices, and the others."""
    inside = tuple(pair for pair in monomial if not pair[0].free.isdisjoint(indices))
    return inside, tuple(pair for pair in monomial if pair not in inside)


@scope.remembered
def _sum_of_term(indices: Indices, monomial: f.Monomial) -> f.Poly:
    """Σ_i c·f(i) = c·Σ_i f(i), and Σ_ij f(i)·g(j) = Σ_i f(i)·Σ_j g(j)."""
    inside, outside = _parted(monomial, indices)
    more, flat = flattened(inside, indices)
    if more:
        return f.term(outside) * summation(indices + more, flat)
    group, size = {indices[0]}, 0
    while size < len(group):
        size = len(group)
        group.update(*(atom.free.intersection(indices) for atom, _ in inside if group & atom.free))
    joined = tuple(index for index in indices if index in group)
    near, far = _parted(inside, joined)
    apart = summation(tuple(index for index in indices if index not in group), f.term(far))
    return f.term(outside) * _connected(joined, near) * apart


def flattened(monomial: f.Monomial, outer: Indices = ()) -> tuple[Indices, f.Poly]:
    """A product with sums in it as one sum: its indices, apart from the outer ones, and its body."""
    taken = set(outer).union(*(atom.free for atom, _ in monomial))
    indices: Indices = ()
    bodies, rest = [], []
    for atom, exponent in monomial:
        ends = (end for index in atom.bound for end in index.span if end)
        if atom.head == "sum" and exponent in range(1, 9) and all(end.free.isdisjoint(outer) for end in ends):
            for _ in range(int(exponent)):
                more, body = substitution.opened(atom, taken.union(indices))
                indices += more
                bodies.append(body)
        else:
            rest.append((atom, exponent))
    return indices, f.Poly({tuple(rest): 1}) * f.times(bodies)


def _connected(indices: Indices, monomial: f.Monomial) -> f.Poly:
    for rule in _RULES:
        for index in indices:
            inside, outside = _parted(monomial, [index])
            if (summed := rule(index, inside, outside)) is not None:
                return summation(without(indices, index), summed * f.term(outside))
    return f.lone(_sum_atom(indices, monomial))


def _count(index: f.Atom, inside: f.Monomial, _: f.Monomial) -> f.Poly | None:
    """Σ_{i=a}^b 1 = b - a + 1, where that is not negative."""
    return None if inside or signs.bounds(length := ranges.length(index)).low < 0 else length


def _collapse_delta(index: f.Atom, inside: f.Monomial, _: f.Monomial) -> f.Poly | None:
    """Σ_i [i = j]·f(i) = [j is in range]·f(j)."""
    for atom, exponent in inside:
        if atom.head == "equal" and exponent == 1 and (root := ranges.root(atom.args[0], index)):
            value = root[0]
            within = ranges.contains(index, value)
            if not within:
                return f.ZERO
            rest = substitution.substitute(f.term(pair for pair in inside if pair[0] != atom), {index: value})
            if within == f.ONE or signs.is_total(rest):
                return within * rest
    return None


def _narrow(index: f.Atom, inside: f.Monomial, _: f.Monomial) -> f.Poly | None:
    """Σ_{i=a}^b [i ≥ c]·f(i) = Σ_{i=c}^b f(i), where c ≥ a and c holds no index."""
    first, last = ranges.ends(index)
    for atom, exponent in inside:
        if atom.head == "atleast" and exponent == 1 and (root := ranges.root(atom.args[0], index)):
            cut, rising = root
            if not cut.free and signs.bounds(cut - first if rising else last - cut).low >= 0:
                narrow = f.new_index(cut, last) if rising else f.new_index(first, cut)
                rest = f.term(pair for pair in inside if pair[0] != atom)
                return summation((narrow,), substitution.substitute(rest, {index: f.lone(narrow)}))
    return None


def _align(index: f.Atom, inside: f.Monomial, _: f.Monomial) -> f.Poly | None:
    """Write the sum through sums over the usual range and single terms."""
    pieces = ranges.aligned(index, f.Poly({inside: 1}))
    return f.total(summation(indices, body) * sign for sign, indices, body in pieces) if pieces else None


def _cancel(index: f.Atom, inside: f.Monomial, outside: f.Monomial) -> f.Poly | None:
    """Sum this index first if that gives a sum which the other factors divide by."""
    denominators = [atom for atom, e in outside if atom.head == "sum" and e < 0]
    if denominators and (atom := _sum_atom((index,), inside)) in denominators:
        return f.lone(atom)
    return None


def _invert(index: f.Atom, inside: f.Monomial, _: f.Monomial) -> f.Poly | None:
    """Σ_j A_ij (A⁻¹)_jk = [i = k]."""
    pair = matrices.contracted(index, inside)
    return None if pair is None else indicators.equal(pair[0] - pair[1])


def _telescope(index: f.Atom, inside: f.Monomial, _: f.Monomial) -> f.Poly | None:
    """Sums of powers of the index, and geometric sums: Σ_{i=a}^b g(i+1) - g(i) = g(b+1) - g(a)."""
    body, i = f.Poly({inside: 1}), f.lone(index)
    is_power = len(inside) == 1 and inside[0][0] == index and inside[0][1] in range(1, 5)
    is_exponential = all(atom.head == "exp" and not atom.slots for atom, _ in inside)
    if not inside or not (is_power or is_exponential) or signs.bounds(ranges.length(index)).low < 0:
        return None
    first, last = ranges.ends(index)
    g = body * i if is_power else body
    following, start, end = (substitution.substitute(g, {index: at}) for at in (i + 1, first, last + 1))
    if is_power:
        n = inside[0][1] + 1
        return (end - start - summation((index,), following - g - body * n)) / n
    growth = following * powers.power(body, -1) - 1
    if index in growth.free or not signs.bounds(growth).nonzero or not signs.is_total(body):
        return None
    return (end - start) * powers.power(growth, -1)


_RULES = (_count, _collapse_delta, _narrow, _invert, _cancel, _telescope, _align)


def _sum_atom(indices: Indices, monomial: f.Monomial) -> f.Atom:
    return f.Atom("sum", f.Poly({monomial: 1}), bound=_ordered(indices, monomial))


def _ordered(indices: Indices, monomial: f.Monomial) -> Indices:
    """The indices in an order that does not depend on their names, by colour refinement.

    Where refinement leaves a tie, one index is picked out. The tied ones are nearly always interchangeable;
    if not, two equal sums keep different texts, which loses a proof and never makes a false one.
    """
    if len(indices) == 1:
        return indices
    places = [
        (atom.outline, e, {i: sorted(place for place, at in atom.slots if i in at.free) for i in atom.free})
        for atom, e in monomial
    ]
    colours = {index: str(index.span) for index in indices}
    while True:
        views = [
            (outline, e, sorted((where, colours.get(i, i)) for i, where in roles.items()))
            for outline, e, roles in places
        ]
        marks = {
            i: (
                colours[i],
                sorted(
                    (roles[i], view) for (*_, roles), view in zip(places, views, strict=True) if i in roles
                ),
            )
            for i in indices
        }
        order = sorted(sorted(indices), key=marks.__getitem__)
        ranks = [marks[index] for index in order]
        refined = {index: f"{ranks.index(marks[index]):03}" for index in order}
        if len(set(refined.values())) == len(indices):
            return tuple(order)
        if len(set(refined.values())) == len(set(colours.values())):
            refined[next(index for index in order if ranks.count(marks[index]) > 1)] += "'"
        colours = refined


def body_at(binder: f.Atom, *values: f.Poly) -> f.Poly:
    return substitution.substitute(binder.args[0], dict(zip(binder.bound, values, strict=True)))


def product(index: f.Atom, body: f.Poly) -> f.Poly:
    """Π_i f(i)·g(i) = Π_i f(i)·Π_i g(i). A product of positive factors is the exponential of a sum."""
    if (values := ranges.few_values(index)) is not None:
        return f.times(substitution.substitute(body, {index: value}) for value in values)
    if not body:
        return _product_of(index, body)
    coefficient, factors = powers.factored(body)
    parts = [_product_of(index, f.constant(coefficient))]
    for atom, exponent in factors:
        base = f.lone(atom)
        if signs.bounds(base).high <= 0:  # a group may have come out as N - 1 or as 1 - N
            base, coefficient = -base, -coefficient if exponent % 2 else coefficient
            parts[0] = _product_of(index, f.constant(coefficient))
        parts.append(powers.power(_product_of(index, base), exponent))
    return f.times(parts)


def _product_of(index: f.Atom, base: f.Poly) -> f.Poly:
    if signs.bounds(base).positive:
        return powers.exp(summation((index,), powers.log(base)))
    if index not in base.free and signs.bounds(length := ranges.length(index)).low >= 0:
        return powers.raised(base, length)
    if (
        (atom := base.atom)
        and atom.head == "power"
        and index not in atom.args[0].free
        and signs.is_total(base)
    ):
        return powers.raised(atom.args[0], summation((index,), atom.args[1]))
    if (pieces := ranges.aligned(index, base)) and all(sign > 0 for sign, _, _ in pieces):
        return f.times(product(indices[0], part) if indices else part for _, indices, part in pieces)
    return f.lone(f.Atom("prod", base, bound=(index,)))
