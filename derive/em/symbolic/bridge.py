"""The bridge from syntax trees to SymPy. Nothing here is trusted.

SymPy never sees a binder or an index. Each indexed symbol, sum, determinant and inner product is a plain
symbol to it, and each vector or matrix is a symbol that does not commute.
"""

from collections.abc import Mapping
from typing import Any, TypeAlias

import sympy

from derive.em.occurrences import holds, symbols_in
from derive.notation import syntax as s
from derive.notation.building import multiply
from derive.notation.shapes import SCALAR, Shape, length, shape_of
from derive.notation.syntax import Declaration, Expr, Symbol
from derive.notation.trees import definition_of, free_indices, walk

Term: TypeAlias = Any  # a SymPy expression

FUNCTIONS: Mapping[s.Function, Any] = {
    "exp": sympy.exp, "log": sympy.log, "sqrt": sympy.sqrt, "abs": sympy.Abs,
    "sin": sympy.sin, "cos": sympy.cos, "tanh": sympy.tanh,
    "factorial": sympy.factorial, "binomial": sympy.binomial, "gamma": sympy.gamma,
    "digamma": lambda x: sympy.polygamma(0, x), "trigamma": lambda x: sympy.polygamma(1, x),
}  # fmt: skip
CONSTANTS = {s.E: sympy.E, s.PI: sympy.pi, s.INFINITY: sympy.oo}


def inverse(matrix: Expr) -> Expr:
    return s.Pow(matrix, s.Neg(s.ONE))


def scaled(term: Term, number: Term) -> Term:
    """Term by term, which SymPy does by itself only for scalars."""
    return sympy.Add(*(number * part for part in sympy.Add.make_args(term)))


class Bridge:
    """One derivation's table of stand-ins.

    A stand-in that cannot be negative is taken to be positive: the kernel finds the side conditions.
    """

    def __init__(self) -> None:
        self.trees: dict[Term, Expr] = {}
        self.written: dict[Term, Expr] = {}  # sums of terms, in the order that a person gave them
        self._atoms: dict[Expr, Term] = {}

    def read(self, tree: Expr) -> Term:
        match tree:
            case s.Number(value):
                return sympy.Rational(value.numerator, value.denominator)
            case s.Constant():
                return CONSTANTS[tree]
            case s.Shorthand(_, _, meaning):
                return self.read(meaning)
            case s.Add(terms) if shape_of(tree) == SCALAR:
                return sympy.Add(*map(self.read, terms))
            case s.Neg(operand):
                return -self.read(operand)
            case s.Mul(factors):
                return self._product([self.read(factor) for factor in factors], shape_of(tree))
            case s.Div(numerator, denominator):
                return self.read(numerator) / self.read(denominator)
            case s.Pow(base, exponent):
                return self._power(base, self.read(exponent))
            case s.Transpose(operand):
                return self.transposed(self.read(operand))
            case s.Call("det" | "trace" as function, (matrix,)):
                return self._invariant(function, matrix)
            case s.Indicator((s.Relation("=", s.Number() as left, s.Number() as right),)):
                return sympy.Integer(left == right)
            case s.Call(function, arguments) if function in FUNCTIONS:
                return FUNCTIONS[function](*map(self.read, arguments))
        return self.atom(tree)

    def atom(self, tree: Expr) -> Term:
        """The stand-in for a tree, whatever is inside it."""
        if tree not in self._atoms:
            kind = {self._sign(tree): True} if shape_of(tree) == SCALAR else {"commutative": False}
            atom = self._atoms[tree] = sympy.Symbol(f"t{len(self._atoms):04}", **kind)
            self.trees[atom] = tree
        return self._atoms[tree]

    def remember(self, tree: Expr) -> None:
        """Note which way round each difference is written, so that 1 − μ does not come back as −(μ − 1)."""
        sums = {self.read(part): part for part in walk(tree) if isinstance(part, s.Add)}
        self.written |= {term: part for term, part in sums.items() if len(term.args) == len(part.terms)}

    def holders(self, term: Term, unknown: Symbol) -> list[Term]:
        """The stand-ins of a term in which the unknown occurs."""
        return [atom for atom in self.atoms(term) if holds(self.trees[atom], unknown)]

    def atoms(self, term: Term) -> list[Term]:
        return sorted(term.free_symbols, key=lambda atom: atom.name)

    def indices(self, term: Term) -> set[str]:
        return {name for atom in term.free_symbols for name in free_indices(self.trees[atom])}

    def declarations(self, term: Term) -> set[Declaration]:
        return {part.declaration for atom in term.free_symbols for part in symbols_in(self.trees[atom])}

    def matrix(self, factor: Term) -> Expr:
        """The tree of one vector or matrix, or of a power of one."""
        base, exponent = factor.as_base_exp()
        if exponent == 1:
            return self.trees[base]
        power = s.number(abs(int(exponent)))
        return s.Pow(self.trees[base], s.Neg(power) if exponent < 0 else power)

    def transposed(self, term: Term) -> Term:
        if term.is_Add:
            return sympy.Add(*map(self.transposed, term.args))
        scalars, matrices = term.args_cnc()
        return sympy.Mul(*scalars, *map(self._flipped, reversed(matrices)))

    def _flipped(self, factor: Term) -> Term:
        base, exponent = factor.as_base_exp()
        if base.is_Add:
            return self.transposed(base) ** exponent
        tree = self.trees[base]
        if self._is_symmetric(tree):
            return factor
        return self.atom(tree.operand if isinstance(tree, s.Transpose) else s.Transpose(tree)) ** exponent

    def _is_symmetric(self, tree: Expr) -> bool:
        if isinstance(tree, s.Add):
            return all(self.transposed(term) == term for term in map(self.read, tree.terms))
        return isinstance(tree, s.Identity) or (
            isinstance(tree, Symbol) and tree.declaration.domain.symmetric
        )

    def _product(self, parts: list[Term], shape: Shape) -> Term:
        """Each run from a row vector to a column vector is a scalar, and an identity matrix is dropped."""
        scalars = [factor for part in parts for factor in part.args_cnc()[0]]
        matrices = [factor for part in parts for factor in part.args_cnc()[1]]
        chain: list[Term] = []
        for factor in matrices:
            if isinstance(self.trees[factor.as_base_exp()[0]], s.Identity):
                continue
            chain.append(factor)
            rows = [n for n, each in enumerate(chain) if shape_of(self.matrix(each)).rows is None]
            if rows and shape_of(self.matrix(factor)).columns is None:
                scalars.append(self._inner_product(sympy.Mul(*chain[rows[-1] :])))
                del chain[rows[-1] :]
        rest = sympy.Mul(*chain)
        return sympy.Mul(*scalars, self.atom(s.Identity(shape.rows)) if rest == 1 and shape.rows else rest)

    def _inner_product(self, chain: Term) -> Term:
        """aᵀb and bᵀa share one stand-in."""
        tree, mirror = (multiply(*map(self.matrix, each.args)) for each in (chain, self.transposed(chain)))
        return self.atom(mirror if mirror in self._atoms else tree)

    def _power(self, base: Expr, exponent: Term) -> Term:
        term = self.read(base)
        if term.is_commutative:
            return term**exponent
        scalars, matrices = term.args_cnc()
        matrix = matrices[0] if len(matrices) == 1 else self.atom(multiply(*map(self.matrix, matrices)))
        return sympy.Mul(*scalars) ** exponent * matrix ** (1 if self._is_identity(matrix) else exponent)

    def _is_identity(self, factor: Term) -> bool:
        return isinstance(self.trees.get(factor), s.Identity)

    def _invariant(self, function: s.Function, matrix: Expr) -> Term:
        """det(cA) = cⁿ det A, det Aᵖ = (det A)ᵖ and tr(cA) = c tr A."""
        scalars, matrices = self.read(matrix).args_cnc()
        scale, size = sympy.Mul(*scalars), self.read(length(shape_of(matrix).axes[0]))
        if not matrices or self._is_identity(matrices[0]):
            return scale**size if function == "det" else scale * size
        if function == "det" and len(matrices) == 1:
            base, exponent = matrices[0].as_base_exp()
            return scale**size * self.atom(s.Call("det", (self.trees[base],))) ** exponent
        whole = self.atom(s.Call(function, (multiply(*map(self.matrix, matrices)),)))
        return whole * (scale**size if function == "det" else scale)

    def _sign(self, tree: Expr) -> str:
        match tree:
            case Symbol() if (definition := definition_of(tree)) is not None:
                term = self.read(definition)
            case Symbol(Declaration(domain=domain)):
                if domain.low is not None and self.read(domain.low).is_nonnegative:
                    return "positive"
                return (
                    "negative"
                    if domain.high is not None and self.read(domain.high).is_nonpositive
                    else "real"
                )
            case s.BigOp(_, _, body):
                term = self.read(body)
            case s.Size() | s.Indicator() | s.Call("norm" | "det", _):
                return "positive"
            case s.Mul((s.Transpose(first), *_, last)) if first == last:
                return "positive"
            case s.Add() | s.Mul() | s.Div() if shape_of(tree) == SCALAR and not _has_matrix(tree):
                term = self.read(tree)
            case _:
                return "real"
        return "positive" if term.is_nonnegative else "real"


def _has_matrix(tree: Expr) -> bool:
    return isinstance(tree, s.Mul) and any(shape_of(factor) != SCALAR for factor in tree.factors)
