"""From a normal form back to a syntax tree, so that the search can state what it found. Not trusted."""

from collections.abc import Iterable
from functools import reduce
from typing import cast

from derive.algebra import forms as f
from derive.algebra import lowering, scope, signs
from derive.notation import syntax as s
from derive.notation.building import add, multiply, negate
from derive.notation.shapes import shape_of
from derive.notation.syntax import Expr
from derive.notation.trees import free_indices, fresh_name


class Writer:
    """Writes the normal forms of one claim, whose free indices have the given values."""

    def __init__(self, claim: s.Relation, values: lowering.Values, terms: Iterable[Expr]) -> None:
        self.known: dict[f.Atom, Expr] = {}
        self.taken = set(values)
        for name, index in free_indices(claim).items():
            self.known[cast(f.Atom, values[name].atom)] = index
        for term in terms:
            if isinstance(term, s.Opaque | s.BigOp | s.Entry | s.Call) and not shape_of(term).axes:
                try:
                    if atom := lowering.lower(term, values).atom:
                        self.known.setdefault(atom, term)
                except scope.Unsupported:
                    continue

    def tree(self, poly: f.Poly) -> Expr:
        return add(*(self.term(monomial, c) for monomial, c in poly.terms.items()))

    def term(self, monomial: f.Monomial, coefficient: f.Rational = 1) -> Expr:
        exponent = f.total(atom.args[0] * e for atom, e in monomial if atom.head == "exp")
        parts = [_power(self.atom(atom), e) for atom, e in monomial if atom.head != "exp"]
        parts += [s.Call("exp", (self.tree(exponent),))] if exponent else []
        product = multiply(s.number(max(coefficient, -coefficient)), *parts)
        return product if coefficient > 0 else negate(product)

    def index(self, atom: f.Atom) -> s.Index:
        """A name for a bound index."""
        if atom not in self.known:
            first, last = (s.INFINITY if end is None else self.tree(end) for end in atom.span)
            self.known[atom] = index = s.Index(fresh_name("i", self.taken), s.Range(first, last))
            self.taken.add(index.name)
        return cast(s.Index, self.known[atom])

    def atom(self, atom: f.Atom) -> Expr:
        if atom in self.known:
            return self.known[atom]
        indices = [self.index(index) for index in atom.bound]
        if atom.head in ("det", "matpow"):
            matrix = self.matrix(atom.args[0])
            if atom.head == "det":
                return s.Call("det", (matrix,))
            exponent, *place = map(self.tree, atom.args[1:])
            return s.Entry(s.Pow(matrix, exponent), tuple(place))
        args = tuple(map(self.tree, atom.args))
        match atom.head, atom.source:
            case _, s.Size() as size:
                return size
            case _, s.Declaration() as declared:
                return s.Symbol(declared, args)
            case "index", _:
                return self.index(atom)
            case "prime" | "pi", _:
                return s.number(int(atom.label)) if atom.label else s.PI
            case "group", _:
                return args[0]
            case "power", _:
                return s.Pow(*args)
            case "equal" | "atleast" as head, _:
                return s.Indicator((s.Relation("=" if head == "equal" else ">=", args[0], s.ZERO),))
            case "log", _:
                sign = signs.bounds(atom.args[0])
                size_of = (
                    args[0] if sign.low >= 0 else negate(args[0]) if sign.high <= 0 else s.Call("abs", args)
                )
                return s.Call("log", (size_of,))
            case "sum" | "prod" as operator, _:
                return reduce(lambda body, index: s.BigOp(operator, index, body), indices, args[0])
            case "max" | "min" as extreme, _:
                return s.BigOp(
                    extreme, indices[0], args[0], (s.Relation("=", args[1], s.ONE),) * (args[1] != s.ONE)
                )
            case "opaque", _:
                raise scope.Unsupported("an unknown function that the claim does not show")
        return s.Call(cast(s.Function, atom.head), args)

    def matrix(self, array: f.Poly) -> Expr:
        entry = array.atom and array.atom.args[0].atom
        if not (entry and isinstance(entry.source, s.Declaration)):
            raise scope.Unsupported("a matrix that is not one symbol")
        return s.Symbol(entry.source, tuple(map(self.tree, entry.args[:-2])))


def _power(base: Expr, exponent: f.Rational) -> Expr:
    return base if exponent == 1 else s.Pow(base, s.number(exponent))
