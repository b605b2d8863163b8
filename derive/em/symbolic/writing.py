"""From SymPy back to syntax trees, in the order and with the signs that a person would choose."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import sympy

from derive.em.symbolic.bridge import CONSTANTS, FUNCTIONS, Bridge, Term, scaled
from derive.errors import TooMuchWork
from derive.notation import syntax as s
from derive.notation.building import add, multiply, negate
from derive.notation.shapes import shape_of
from derive.notation.syntax import Declaration, Expr

_NAMES = {function: name for name, function in FUNCTIONS.items()}
_CONSTANTS = {constant: tree for tree, constant in CONSTANTS.items()}

# The places of the factors in a product.
NUMBER, WEIGHT, LETTER, BRACKET, FUNCTION, LOGARITHM, MATRIX, SUM = range(8)


@dataclass(frozen=True)
class Writer:
    """Writes terms of one bridge. `weights` lead a product, and data come before unknowns in a difference."""

    bridge: Bridge
    weights: Collection[Declaration]
    data: Collection[Declaration]
    unknowns: Collection[Declaration]

    def tidy(self, tree: Expr) -> Expr:
        return self.write(self.bridge.read(tree))

    def write(self, term: Term) -> Expr:
        if term.is_Symbol:
            return self.bridge.trees[term]
        if term in _CONSTANTS:
            return _CONSTANTS[term]
        if term.is_Add:
            return self.bridge.written.get(term) or self._sum(term)
        if term.is_Mul or term.is_Rational or term.is_Pow:
            return self._product(term)
        if term.func == sympy.polygamma and term.args[0] in (0, 1):
            return s.Call("trigamma" if term.args[0] else "digamma", (self.write(term.args[1]),))
        if term.func == sympy.Abs:
            return s.Call("abs", (self.write(self.oriented(term.args[0])[1]),))
        if term.func == sympy.exp and sympy.denom(term.exp) == 1 and sympy.count_ops(term.exp) < 3:
            return s.Pow(s.E, self.write(term.exp))
        if term.func in _NAMES:
            return s.Call(_NAMES[term.func], tuple(map(self.write, term.args)))
        raise TooMuchWork(f"the notation has no way to write {term.func}")

    def oriented(self, term: Term) -> tuple[Term, Term]:
        """A sum of terms as a number times the sum that a person would write: 2μ − 2x is −2 (x − μ)."""
        if not term.is_Add or term in self.bridge.written:
            return sympy.S.One, term
        sizes = {abs(part.as_coeff_Mul()[0]) for part in term.args}
        content = sizes.pop() if len(sizes) == 1 else sympy.S.One
        plain = scaled(term, 1 / content)
        if plain in self.bridge.written:
            return content, plain
        ranked = sorted(plain.args, key=self._lead)
        leaders = [part for part in ranked if self._lead(part)[0] == self._lead(ranked[0])[0]]
        signs = [-1 if part.as_coeff_Mul()[0] < 0 else 1 for part in leaders]
        backwards = -plain in self.bridge.written or (sum(signs) or signs[0]) < 0
        return (-content, -plain) if backwards else (content, plain)

    def split(self, term: Term) -> tuple[Term, list[Term], list[Term]]:
        """A product's number, its scalar factors with their differences oriented, and its matrices."""
        number, rest = term.as_coeff_Mul()
        scalars: list[Term] = []
        matrices: list[Term] = []
        for factor in sympy.Mul.make_args(rest) if rest != 1 else ():
            base, exponent = factor.as_base_exp()
            if base.is_Add and exponent.is_Integer and rest is not base:
                content, base = self.oriented(base)
                number, factor = number * content**exponent, base**exponent
            (scalars if factor.is_commutative else matrices).append(factor)
        return number, scalars, matrices

    def _sum(self, term: Term) -> Expr:
        def place(part: Term) -> tuple[object, ...]:
            leads = part == 1 and len(term.args) == 2 and not (term - 1).is_Symbol
            return bool(self.split(part)[0].is_negative), not leads, bool(part.is_number), self._lead(part)

        if not term.is_commutative and shape_of(self.write(term.args[0])).rows is None:
            return s.Transpose(self.write(self.bridge.transposed(term)))
        return add(*map(self.write, sorted(term.args, key=place)))

    def _lead(self, part: Term) -> tuple[object, ...]:
        """Least for the term of a sum that should be positive and come first."""
        symbols = self.bridge.declarations(part)
        kinds = (self.unknowns, self.data, self.weights)
        unknown, data, weight = (not symbols.isdisjoint(kind) for kind in kinds)
        places = sorted(map(self._place, sympy.Mul.make_args(part.as_coeff_Mul()[1])))
        kind = (unknown and not data, not data, unknown, not weight, bool(part.is_number))
        return kind, 0 if data else len(places), places

    def _place(self, factor: Term) -> tuple[int, int, str]:
        base = factor.as_base_exp()[0] if factor.is_Pow else factor
        tree, symbols = self.bridge.trees.get(base), self.bridge.declarations(factor)
        role = max(
            (n for n, each in enumerate((*self.unknowns, *self.data), 1) if each in symbols), default=0
        )
        if isinstance(tree, s.Symbol | s.Size | s.Index):
            kind = WEIGHT if not symbols.isdisjoint(self.weights) else LETTER
        elif tree is not None:
            kind = {s.BigOp: SUM, s.Indicator: BRACKET}.get(type(tree), MATRIX)
        elif base.is_Atom:
            kind = NUMBER
        else:
            kind = LOGARITHM if base.func == sympy.log else FUNCTION if base.is_Function else BRACKET
        return kind, role, "".join(atom.name for atom in self.bridge.atoms(factor))

    def _product(self, term: Term) -> Expr:
        """Sums, matrices and logarithms stand after a simple fraction, not on top of it."""
        number, scalars, matrices = self.split(term)
        scalars.sort(key=self._place)
        if number < 0 and (place := self._reversible(scalars)) is not None:
            base, exponent = scalars[place].as_base_exp()
            number, scalars[place] = -number, (-base) ** exponent
        above = [factor for factor in scalars if not _is_reciprocal(factor)]
        below = [1 / factor for factor in scalars if _is_reciprocal(factor)]
        simple = all(self._place(factor)[0] <= LETTER for factor in below)
        after = [each for each in above if simple and self._place(each)[0] >= LOGARITHM]
        above = [each for each in above if each not in after]
        before = [each for each in above[:-1] if below and self._is_share(each)]
        top = multiply(s.number(abs(number.p)), *self._factors(above[len(before) :]))
        bottom = multiply(s.number(number.q), *self._factors(below))
        fraction = top if bottom == s.ONE else s.Div(top, bottom)
        tree = multiply(*self._factors(before), fraction, *self._factors(after + matrices))
        return negate(tree) if number < 0 else tree

    def _is_share(self, factor: Term) -> bool:
        tree = self.bridge.trees.get(factor)
        return isinstance(tree, s.Symbol) and tree.declaration in self.weights and len(tree.indices) == 2

    def _reversible(self, scalars: list[Term]) -> int | None:
        """The place of a difference of sums, which can take a product's minus sign: −(S − N) is N − S."""
        for place, factor in enumerate(scalars):
            base, exponent = factor.as_base_exp()
            signs = {part.could_extract_minus_sign() for part in sympy.Add.make_args(base)}
            if (
                exponent.is_odd
                and len(signs) == 2
                and not self.bridge.declarations(base).isdisjoint(self.weights)
            ):
                return place
        return None

    def _factors(self, factors: Iterable[Term]) -> list[Expr]:
        return [self._power(*factor.args) if factor.is_Pow else self.write(factor) for factor in factors]

    def _power(self, base: Term, exponent: Term) -> Expr:
        if exponent == sympy.S.Half:
            return s.Call("sqrt", (self.write(base),))
        return s.Pow(self.write(base), self.write(exponent))


def _is_reciprocal(factor: Term) -> bool:
    return bool(factor.is_Pow and factor.exp.as_coeff_Mul()[0] < 0)
