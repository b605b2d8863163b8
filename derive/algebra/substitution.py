"""Putting values for atoms, without capturing an index."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import product

from derive.algebra import forms as f
from derive.algebra import functions, indicators, matrices, powers, scope, signs, sums

Binding = Mapping["f.Atom", "f.Poly"]


def remade(atom: f.Atom, args: Sequence[f.Poly], bound: tuple[f.Atom, ...]) -> f.Poly:
    """The same function of other arguments, in normal form."""
    match atom.head:
        case "group":
            return args[0]
        case "sum":
            return sums.summation(bound, args[0])
        case "prod":
            return sums.product(bound[0], args[0])
        case "abs":
            return powers.magnitude(args[0])
        case "exp":
            return powers.exp(args[0])
        case "log":
            return powers.log(args[0])
        case "power":
            if not signs.is_integer(args[1]) and signs.bounds(atom.args[0]).low < 0:
                raise scope.Unsupported("a power of a negative number that no longer shows that it is whole")
            return powers.raised(*args)
        case "equal":
            return indicators.equal(args[0])
        case "atleast":
            return indicators.at_least(args[0])
        case "det":
            return matrices.det(args[0])
        case "matpow":
            return matrices.matrix_power(*args)
        case head if head in functions.KNOWN:
            return functions.apply(head, *args)
    return f.lone(
        f.Atom(atom.head, *args, label=atom.label, bound=bound, symmetric=atom.symmetric, source=atom.source)
    )


def replaced(poly: f.Poly, change: Callable[[f.Atom], f.Poly | None]) -> f.Poly:
    """The polynomial with each atom for which `change` gives a value replaced by it."""
    values = {atom: value for atom in dict.fromkeys(poly.atoms()) if (value := change(atom)) is not None}
    if not values:
        return poly
    if (atom := poly.atom) is not None:
        return values[atom]
    scope.spend(len(poly.terms))
    return f.total(
        f.term((pair for pair in monomial if pair[0] not in values), c)
        * f.times(powers.power(values[atom], e) for atom, e in monomial if atom in values)
        for monomial, c in poly.terms.items()
    )


def substitute(poly: f.Poly, values: Binding) -> f.Poly:
    """Put values for indices or for symbols, all at once."""
    values = {atom: value for atom, value in values.items() if value.atom != atom}
    labels = {atom.label for atom in values if atom.head == "symbol"}

    def change(atom: f.Atom) -> f.Poly | None:
        if atom in values:
            return values[atom]
        if atom.free.isdisjoint(values) and (not labels or atom.symbols.isdisjoint(labels)):
            return None
        renamed = {}
        for index in atom.bound:
            first, last = index.span
            span = substitute(first, values), None if last is None else substitute(last, values)
            if span != index.span or any(index in a.free or index in v.free for a, v in values.items()):
                renamed[index] = f.new_index(*span)
        args: Sequence[f.Poly] = atom.args
        if renamed:
            args = [substitute(arg, {old: f.lone(new) for old, new in renamed.items()}) for arg in args]
        bound = tuple(renamed.get(index, index) for index in atom.bound)
        return remade(atom, [substitute(arg, values) for arg in args], bound)

    return replaced(poly, change) if values else poly


def rewritten(poly: f.Poly, rule: Callable[[f.Atom], f.Poly | None]) -> f.Poly:
    """Apply a rule for atoms at every depth, innermost first."""

    def change(atom: f.Atom) -> f.Poly | None:
        args = [rewritten(arg, rule) for arg in atom.args]
        if all(new is old for new, old in zip(args, atom.args, strict=True)):
            return rule(atom)
        return replaced(remade(atom, args, atom.bound), rule)

    return replaced(poly, change)


def opened(binder: f.Atom, taken: Collection[f.Atom]) -> tuple[tuple[f.Atom, ...], f.Poly]:
    """The indices and the body of a binder, renamed apart from those taken."""
    renamed = {index: f.new_index(*index.span) for index in binder.bound if index in taken}
    body = substitute(binder.args[0], {old: f.lone(new) for old, new in renamed.items()})
    return tuple(renamed.get(index, index) for index in binder.bound), body


def offset(poly: f.Poly, atom: f.Atom) -> f.Poly | None:
    """c, where the polynomial is index + c and c is free of that index."""
    if poly.terms.get(((atom, 1),)) != 1:
        return None
    rest = poly - f.lone(atom)
    return None if atom in rest.free else rest


def matches(
    pattern: f.Atom, target: f.Atom, variables: Collection[f.Atom], given: Binding
) -> Iterator[Binding]:
    """Each way to extend a binding of the variables, in range, that makes the pattern the target."""
    if pattern.outline != target.outline:
        return
    unknown = sorted(index for index in pattern.free if index in variables and index not in given)
    for choice in product(*(_candidates(index, pattern, target) for index in unknown)):
        scope.spend(1)
        binding = {**given, **dict(zip(unknown, choice, strict=True))}
        try:
            fits = all(signs.in_range(binding[index], index, binding) for index in unknown)
            if fits and substitute(f.lone(pattern), binding) == f.lone(target):
                yield binding
        except scope.Unsupported:
            continue


def _candidates(index: f.Atom, pattern: f.Atom, target: f.Atom) -> list[f.Poly]:
    for place, filler in pattern.slots:
        if index in filler.free and (shift := offset(filler, index)) is not None and not shift.free:
            return list(dict.fromkeys(value - shift for other, value in target.slots if other == place))
    return [f.lone(other) for other in sorted(target.free)]
