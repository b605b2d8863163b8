"""Differentiating Q by one parameter, and clearing the result of all that cannot vanish. Not trusted."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import sympy

from derive.em.objective import Objective
from derive.em.occurrences import holds
from derive.em.symbolic.bridge import Term, scaled
from derive.em.symbolic.calculus import gradient, relevant
from derive.em.symbolic.solving import common_factor, is_transcendental, sandwich
from derive.em.symbolic.sums import Separator, multiplied_out
from derive.em.symbolic.writing import Writer
from derive.notation import syntax as s
from derive.notation.building import add, addends, factors, multiply, negate, total
from derive.notation.syntax import Expr, Symbol
from derive.notation.trees import walk


@dataclass(frozen=True)
class Group:
    """Σ share · body, where the sum runs over `binders`, whose own bodies mean nothing."""

    binders: tuple[s.BigOp, ...]
    share: Expr
    body: Term

    def summed(self, summand: Expr) -> Expr:
        if isinstance(summand, s.Neg):
            return negate(self.summed(summand.operand))
        for binder in reversed(self.binders):
            summand = total(binder.index, summand, *binder.conditions)
        return summand


@dataclass(frozen=True)
class Stationarity:
    """∂/∂unknown = 0. Multiplied by `scale`, `left` and `right`, the derivative is `cleared`."""

    unknown: Symbol
    constrained: bool
    derivative: tuple[Expr, ...]  # its successive forms
    cleared: Expr
    scale: Expr
    left: Expr
    right: Expr


def grouped_terms(objective: Objective, unknown: Symbol) -> list[Group]:
    """The terms of Q that hold the unknown, with trees for bodies: the data's first, then the prior's."""
    bodies: dict[Group, list[Expr]] = defaultdict(list)
    for term in addends(relevant(objective.expanded, unknown)):
        for group, body in _peeled(objective, term, unknown, ()):
            bodies[group].append(body)
    return [replace(group, body=add(*terms)) for group, terms in bodies.items()]


def _peeled(
    objective: Objective, term: Expr, unknown: Symbol, binders: tuple[s.BigOp, ...]
) -> Iterator[tuple[Group, Expr]]:
    if isinstance(term, s.Neg):
        yield from (
            (group, negate(body)) for group, body in _peeled(objective, term.operand, unknown, binders)
        )
    elif isinstance(term, s.BigOp) and term.operator == "sum":
        for each in addends(term.body):
            yield from _peeled(objective, each, unknown, (replace(term, body=s.ONE), *binders))
    else:
        first, *rest = factors(term)
        shared = isinstance(first, Symbol) and first.declaration in objective.writer.weights
        yield (
            (Group(binders, first, None), multiply(*rest)) if shared else (Group(binders, s.ONE, None), term)
        )


def stationarity(objective: Objective, unknown: Symbol) -> Stationarity:
    """Raises NotSmooth where there is no derivative."""
    writer, separator = objective.writer, Separator(objective.writer, unknown)
    terms, penalty = grouped_terms(objective, unknown), relevant(objective.penalties, unknown)
    groups = [
        replace(each, body=separator.with_sums_split(gradient(writer, each.body, unknown))) for each in terms
    ]
    pull = [Group((), s.ONE, separator.with_sums_split(gradient(writer, penalty, unknown)))]
    forms = [_written(writer, groups + pull)]
    if not all(_is_one_logarithm(each.body) for each in terms):
        chosen = (each.summed(multiply(each.share, s.Derivative(each.body, unknown))) for each in terms)
        forms.insert(0, add(*chosen, _written(writer, pull)))
    groups, factor, (left, right), merged = cleared(
        separator, [each for each in groups + pull if each.body != 0]
    )
    numerator = _written(writer, groups)
    if merged and left == right == 1:
        forms.append(multiply(writer.write(factor), numerator))
    scale, *sides = map(writer.write, (1 / factor, left, right))
    return Stationarity(unknown, holds(penalty, unknown), tuple(forms), numerator, scale, *sides)


def _is_one_logarithm(tree: Expr) -> bool:
    return isinstance(tree, s.Call) and isinstance(tree.arguments[0], Symbol)


def _written(writer: Writer, groups: Iterable[Group]) -> Expr:
    """Each sum, with its numeric factor in front."""
    sums = []
    for group in groups:
        if group.binders and group.body.is_Add and group.body not in writer.bridge.written:
            number = abs(writer.oriented(group.body)[0])
            summand = multiply(group.share, writer.write(scaled(group.body, 1 / number)))
            sums.append(multiply(writer.write(number), group.summed(summand)))
        else:
            sums.append(group.summed(writer.write(writer.bridge.read(group.share) * group.body)))
    return add(*sums)


def cleared(
    separator: Separator, groups: Sequence[Group]
) -> tuple[list[Group], Term, tuple[Term, Term], bool]:
    """The groups without their common factor; that factor; the matrices by which they were multiplied from
    the left and the right; and whether terms cancelled on the way."""
    writer = separator.writer
    bound = {binder.index.name for group in groups for binder in group.binders}
    algebraic = not any(is_transcendental(separator, group.body) for group in groups)
    parts = [multiplied_out(group.body, _fractions if algebraic else lambda part: [part]) for group in groups]
    left, right = sandwich(writer, [term for terms in parts for term in terms], bound)
    parts = [[left * term * right for term in terms] for terms in parts]
    factor, bodies = _divided(writer, parts, bound, algebraic)
    merged = False
    if algebraic:
        inner = common_factor(writer, [term for body in bodies for term in separator.terms(body)], bound)
        shortest = [_shortest(separator, body, inner, bound) for body in bodies]
        outer, shortest = _divided(writer, list(map(sympy.Add.make_args, shortest)), bound)
        if merged := _size(shortest) < _size(bodies) or not (inner * outer).is_number:
            factor, bodies = factor * inner * outer, shortest
    sign = -1 if bodies and writer.oriented(bodies[0])[0] * writer.split(bodies[0])[0] < 0 else 1
    divided = [replace(group, body=scaled(body, sign)) for group, body in zip(groups, bodies, strict=True)]
    return divided, sign * factor, (left, right), merged


def _fractions(factor: Term) -> list[Term]:
    """A bracket's terms, if it hides a denominator."""
    hides = factor.is_Add and any(
        power.base.is_Add and power.exp.is_negative for power in factor.atoms(sympy.Pow)
    )
    return multiplied_out(factor, _fractions) if hides else [factor]


def _shortest(separator: Separator, body: Term, factor: Term, bound: set[str]) -> Term:
    """body/factor, with brackets multiplied out only where that makes it shorter."""

    def opened(part: Term) -> list[Term]:
        free = part.is_Add and separator.bridge.indices(part).isdisjoint(bound)
        return list(part.args) if free else [part]

    def divided(terms: Iterable[Term]) -> Term:
        return sympy.Add(*(_over(separator.writer, term, factor) for term in terms))

    full = sympy.Add(*separator.terms(divided(separator.terms(body, *bound)), *bound))
    forms = [full, sympy.Add(*multiplied_out(full, opened))]
    if factor.is_number:
        forms.insert(0, divided(sympy.Add.make_args(body)))
    return min(forms, key=lambda form: _size([form]))


def _divided(
    writer: Writer, parts: Sequence[Sequence[Term]], bound: set[str], clear: bool = True
) -> tuple[Term, list[Term]]:
    factor = common_factor(writer, [term for terms in parts for term in terms], bound, clear)
    return factor, [sympy.Add(*(_over(writer, term, factor) for term in terms)) for terms in parts]


def _over(writer: Writer, term: Term, factor: Term) -> Term:
    number, scalars, matrices = writer.split(term)
    return sympy.Mul(number, *scalars, *(1 / each for each in sympy.Mul.make_args(factor)), *matrices)


def _size(bodies: Iterable[Term]) -> int:
    return sum(node.is_Symbol for body in bodies for node in sympy.preorder_traversal(body))


def size(node: s.Node) -> int:
    """How many symbols a formula has."""
    return sum(isinstance(part, Symbol) for part in walk(node))
