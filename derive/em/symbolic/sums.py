"""Splitting sums until the unknown stands outside them, while all else stays folded."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import product
from math import prod

import sympy

from derive.em.occurrences import holds
from derive.em.symbolic.bridge import Bridge, Term
from derive.em.symbolic.writing import Writer
from derive.errors import TooMuchWork
from derive.notation import syntax as s
from derive.notation.building import add, factors, multiply, total
from derive.notation.shapes import SCALAR, length, shape_of
from derive.notation.syntax import Expr, Symbol
from derive.notation.trees import definition_of, substitute

MOST_TERMS = 200


def multiplied_out(term: Term, options: Callable[[Term], Iterable[Term]]) -> list[Term]:
    """The terms of a sum of products, given the terms of each factor."""
    found: list[Term] = []
    for part in sympy.Add.make_args(term):
        choices = [list(options(factor)) for factor in sympy.Mul.make_args(part)]
        if len(found) + prod(map(len, choices)) > MOST_TERMS:
            raise TooMuchWork(f"multiplied out, it has over {MOST_TERMS} terms")
        found += [sympy.Mul(*chosen) for chosen in product(*choices)]
    return found


@dataclass(frozen=True)
class Separator:
    """Brings one unknown out of sums."""

    writer: Writer
    unknown: Symbol

    @property
    def bridge(self) -> Bridge:
        return self.writer.bridge

    def holds(self, term: Term) -> bool:
        return bool(self.bridge.holders(term, self.unknown))

    def separated(self, term: Term) -> Term:
        """Σ_i r_i (x_i − μ) = Σ_i r_i x_i − μ Σ_i r_i."""
        return sympy.Add(*self.terms(self.with_sums_split(term)))

    def with_sums_split(self, term: Term) -> Term:
        trees = {atom: self.bridge.trees[atom] for atom in self.bridge.atoms(term)}
        sums = {
            atom: tree for atom, tree in trees.items() if isinstance(tree, s.BigOp) and tree.operator == "sum"
        }
        return term.xreplace({atom: self._split(tree) for atom, tree in sums.items()})

    def terms(self, term: Term, *bound: str) -> list[Term]:
        """Multiply out each bracket that holds the unknown, and each with a bound index but no parameter."""
        return [
            self._absorbed(each) for each in multiplied_out(term, lambda part: self._options(part, bound))
        ]

    def _options(self, factor: Term, bound: tuple[str, ...]) -> list[Term]:
        base, exponent = factor.as_base_exp()
        if not self.holds(factor):
            plain = factor.is_Add and self.bridge.declarations(factor).isdisjoint(self.writer.unknowns)
            return (
                self.terms(factor, *bound) if plain and self.bridge.indices(factor) & {*bound} else [factor]
            )
        if base.is_Add and exponent.is_Integer and 0 < exponent <= MOST_TERMS:
            once = self.terms(base, *bound)
            return (
                multiplied_out(sympy.Mul(*[base] * exponent, evaluate=False), lambda _: once)
                if exponent > 1
                else once
            )
        opened = self._opened(factor)
        return [factor] if opened == factor else self.terms(opened, *bound)

    def _opened(self, factor: Term) -> Term:
        """(x/λ)ᶜ = xᶜ λ⁻ᶜ, eᵃ⁺ᵇ = eᵃ eᵇ, log ab = log a + log b and A(x − μ) = Ax − Aμ."""
        if factor.is_Symbol:
            spread = _distributed(self.bridge.trees[factor], self.unknown)
            return (
                sympy.Add(*(self.with_sums_split(self.bridge.read(each)) for each in spread))
                if spread
                else factor
            )
        if factor.func == sympy.log:
            return sympy.expand_log(factor)
        if factor.func == sympy.exp:
            return sympy.Mul(*map(sympy.exp, self.terms(factor.args[0])))
        if factor.is_Pow and factor.is_commutative:
            base, exponent = factor.args
            return sympy.Mul(
                *(sympy.expand_power_base(base**term, deep=False) for term in self.terms(exponent))
            )
        return factor

    def _absorbed(self, term: Term) -> Term:
        """(aᵀθ) v = v aᵀ θ, so that a vector unknown stands last."""
        scalars, matrices = term.args_cnc()
        if matrices and (found := self._linear_form(scalars)):
            atom, row = found
            return term / atom * row * self.bridge.atom(self.unknown)
        return term

    def _linear_form(self, scalars: list[Term]) -> tuple[Term, Term] | None:
        """The one factor aᵀθ, and its aᵀ."""
        holding = [factor for factor in scalars if self.holds(factor)]
        tree = self.bridge.trees.get(holding[0]) if len(holding) == 1 else None
        if not isinstance(tree, s.Mul):
            return None
        chain = sympy.Mul(*map(self.bridge.read, tree.factors))
        for each in (chain, self.bridge.transposed(chain)):
            *row, last = each.args
            if last == self.bridge.atom(self.unknown) and not self.holds(sympy.Mul(*row)):
                return holding[0], sympy.Mul(*row)
        return None

    def _split(self, tree: s.BigOp) -> Term:
        body = self.with_sums_split(self.bridge.read(tree.body))
        return sympy.Add(*(self._pulled_out(tree, term) for term in self.terms(body, tree.index.name)))

    def _pulled_out(self, tree: s.BigOp, term: Term) -> Term:
        """Σ_i c·A·F(i)·B = c·A (Σ_i F(i)) B, where c, A and B are free of i."""
        number, scalars, matrices = self.writer.split(term)
        bound = [factor for factor in scalars if tree.index.name in self.bridge.indices(factor)]
        free = sympy.Mul(number, *(factor for factor in scalars if factor not in bound))
        if not matrices and (found := self._linear_form(bound)):
            vector = sympy.Mul(*bound) / found[0] * self.bridge.transposed(found[1])
            column = self.writer.write(self._pulled_out(tree, vector))
            if tree.index.name not in self.bridge.indices(self.bridge.atom(self.unknown)):
                return free * self.bridge.read(s.Mul((s.Transpose(self.unknown), column)))
        places = [n for n, factor in enumerate(matrices) if tree.index.name in self.bridge.indices(factor)]
        start, end = (places[0], places[-1] + 1) if places else (0, 0)
        summand = self.writer.write(sympy.Mul(*bound, *matrices[start:end]))
        return sympy.Mul(free, *matrices[:start], self._total(tree, summand), *matrices[end:])

    def _total(self, tree: s.BigOp, summand: Expr) -> Term:
        """One sum that splits no further, under its name if it has one."""
        index, whole = tree.index, total(tree.index, summand, *tree.conditions)
        if summand == s.ONE and not tree.conditions:
            return self.bridge.read(length(index.range))
        for factor in factors(summand) if not tree.conditions else ():
            match factor:
                case s.Indicator((s.Relation("=", s.Index() as left, s.Index() as right),)) if left == index:
                    rest = multiply(*(other for other in factors(summand) if other != factor))
                    return self.bridge.read(substitute(rest, {index.name: right}))
        indices = summand.indices[1:] if isinstance(summand, Symbol) else ()
        names = (Symbol(each, indices) for each in self.writer.weights if len(each.indices) == len(indices))
        return self.bridge.atom(next((name for name in names if definition_of(name) == whole), whole))


def _distributed(tree: Expr, unknown: Symbol) -> list[Expr]:
    """The terms of a vector or matrix expression, once the first bracket around the unknown is opened."""
    match tree:
        case s.Add(terms) if shape_of(tree) != SCALAR:
            others = add(*(term for term in terms if not holds(term, unknown)))
            return [term for term in terms if holds(term, unknown)] + [others] * (others != s.ZERO)
        case s.Transpose(operand):
            return [s.Transpose(term) for term in _distributed(operand, unknown)]
        case s.Mul(parts):
            for n, part in enumerate(parts):
                if holds(part, unknown) and (opened := _distributed(part, unknown)):
                    return [s.Mul((*parts[:n], term, *parts[n + 1 :])) for term in opened]
    return []
