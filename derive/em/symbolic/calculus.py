"""Derivatives through sums and matrices. SymPy differentiates only the scalar part between them."""

from collections.abc import Iterator
from dataclasses import dataclass

import sympy

from derive.em.occurrences import holds, is_instance, symbols_in
from derive.em.symbolic.bridge import Bridge, Term, inverse
from derive.em.symbolic.writing import Writer
from derive.notation import syntax as s
from derive.notation.building import add, addends, equation, log, multiply, negate, total
from derive.notation.shapes import SCALAR, shape_of
from derive.notation.syntax import Expr, Symbol
from derive.notation.trees import free_indices, fresh_name, substitute, walk


class NotSmooth(Exception):
    """The expression has a corner or a jump in the unknown, or a form with no rule here."""


def relevant(tree: Expr, unknown: Symbol) -> Expr:
    """The terms that hold the unknown: of Σ_k f(θ_k), only f(θ_k). No binder may shadow another."""
    if not holds(tree, unknown):
        return s.ZERO
    match tree:
        case s.Add(terms):
            return add(*(relevant(term, unknown) for term in terms))
        case s.Neg(operand):
            return negate(relevant(operand, unknown))
        case s.Mul(factors) if sum(holds(factor, unknown) for factor in factors) == 1:
            return multiply(*(relevant(each, unknown) if holds(each, unknown) else each for each in factors))
        case s.BigOp("sum", _, body):
            return _relevant_sum(tree, addends(body), unknown)
    return tree


def _relevant_sum(tree: s.BigOp, terms: tuple[Expr, ...], unknown: Symbol) -> Expr:
    index, single, kept = tree.index, [], []
    for term in terms:
        uses = [part for part in symbols_in(term) if is_instance(part, unknown)]
        wanted = [
            want
            for n, want in enumerate(unknown.indices)
            if all(use.indices[n : n + 1] == (index,) for use in uses)
        ]
        if uses and wanted and not tree.conditions:
            single.append(relevant(substitute(term, {index.name: wanted[0]}), unknown))
        else:
            kept.append(term)
    taken = free_indices(unknown)
    if index.name in taken:
        index = s.Index(fresh_name(index.name, {*taken, *_index_names(tree)}), index.range)
    renamed = {tree.index.name: index}
    conditions = (substitute(condition, renamed) for condition in tree.conditions)
    return add(*single, total(index, relevant(substitute(add(*kept), renamed), unknown), *conditions))


def _index_names(tree: Expr) -> set[str]:
    return {part.name for part in walk(tree) if isinstance(part, s.Index)}


def gradient(writer: Writer, tree: Expr, unknown: Symbol) -> Term:
    """∂tree/∂unknown, in the unknown's shape, and symmetrised if the unknown is symmetric."""
    slope = _Differential(writer, writer.bridge, unknown).of_scalar(tree)
    if unknown.declaration.domain.symmetric:
        return sympy.Add(
            *((term + writer.bridge.transposed(term)) / 2 for term in sympy.Add.make_args(slope))
        )
    return slope


@dataclass(frozen=True)
class _Differential:
    writer: Writer
    bridge: Bridge
    unknown: Symbol

    def of_scalar(self, tree: Expr) -> Term:
        """The chain rule, over each stand-in that holds the unknown."""
        term = self.bridge.read(tree)
        holders = self.bridge.holders(term, self.unknown)
        if any(part.has(*holders) for part in term.atoms(sympy.Abs)):
            raise NotSmooth
        term = term.replace(lambda part: part.func == sympy.factorial and part.has(*holders), _as_gamma)
        return sympy.Add(*(part for atom in holders for part in self._through(atom, term.diff(atom))))

    def _through(self, atom: Term, outer: Term) -> Iterator[Term]:
        tree = self.bridge.trees[atom]
        if isinstance(tree, Symbol):
            yield outer.xreplace({atom: self.bridge.atom(self.unknown)}) * self._delta(tree)
            return
        inner = self._of_atom(tree)
        if isinstance(tree, s.Call):  # so that its determinant or norm cancels
            outer = sympy.factor_terms(outer)
        for term in (inner,) if inner.is_commutative else sympy.Add.make_args(inner):
            if isinstance(tree, s.Call) and tree.function == "norm" and sympy.denom(outer * term).has(atom):
                raise NotSmooth
            yield outer * term

    def _delta(self, symbol: Symbol) -> Term:
        """∂θ_l/∂θ_k = [l = k]."""
        if len(symbol.indices) != len(self.unknown.indices):
            raise NotSmooth
        pairs = zip(symbol.indices, self.unknown.indices, strict=True)
        return sympy.Mul(*(self.bridge.atom(s.Indicator((equation(a, b),))) for a, b in pairs if a != b))

    def _of_atom(self, tree: Expr) -> Term:
        match tree:
            case s.BigOp("sum"):
                return sympy.Add(*map(self._of_sum, addends(relevant(tree, self.unknown))))
            case s.BigOp("prod", index, body, conditions):
                return self.bridge.atom(tree) * self.of_scalar(total(index, log(body), *conditions))
            case s.Call("det", (matrix,)):
                return self.traced(matrix, multiply(tree, inverse(matrix)))
            case s.Call("trace", (matrix,)):
                return self.traced(matrix, s.Identity(shape_of(matrix).axes[0]))
            case s.Call("norm", (vector,)):
                return self.traced(vector, s.Div(s.Transpose(vector), tree))
            case s.Mul():
                return self.traced(tree, s.ONE)
        raise NotSmooth

    def _of_sum(self, tree: Expr) -> Term:
        if not isinstance(tree, s.BigOp) or tree.operator != "sum":
            return self.of_scalar(tree)
        return self.bridge.atom(
            total(tree.index, self.writer.write(self.of_scalar(tree.body)), *tree.conditions)
        )

    def traced(self, tree: Expr, left: Expr) -> Term:
        """The gradient G for which tr(left · d tree) = tr(Gᵀ dθ)."""
        if not holds(tree, self.unknown):
            return sympy.S.Zero
        match tree:
            case Symbol():
                return self.bridge.read(s.Transpose(left)) * self._delta(tree)
            case s.Add(terms):
                return sympy.Add(*(self.traced(term, left) for term in terms))
            case s.Neg(operand):
                return -self.traced(operand, left)
            case s.Transpose(operand):
                return self.traced(operand, s.Transpose(left))
            case s.Div(numerator, denominator):
                return self.traced(s.Mul((s.Div(s.ONE, denominator), numerator)), left)
            case s.Pow(_, s.Neg(s.ONE)):
                return -self.traced(tree.base, s.Mul((tree, left, tree)))
            case s.Mul(factors):
                return sympy.Add(*(self._in_product(factors, n, left) for n in range(len(factors))))
        raise NotSmooth

    def _in_product(self, factors: tuple[Expr, ...], place: int, left: Expr) -> Term:
        """tr(L A dX B) = tr(B L A dX)."""
        factor, around = factors[place], s.Mul((*factors[place + 1 :], left, *factors[:place]))
        if not holds(factor, self.unknown):
            return sympy.S.Zero
        if shape_of(factor) != SCALAR:
            return self.traced(factor, around)
        scale = around if shape_of(around) == SCALAR else s.Call("trace", (around,))
        return self.bridge.read(scale) * self.of_scalar(factor)


def _as_gamma(factorial: Term) -> Term:
    return sympy.gamma(factorial.args[0] + 1)
