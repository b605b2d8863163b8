"""The normal form: a polynomial with rational coefficients and exponents, in atoms.

Everything is a scalar here. A matrix is its entry at two indices, and a matrix product is a sum, so one
set of rules serves sums and matrices alike. Every atom is a total function, with 1/0 = 0 and
log x = log|x|, log 0 = 0; the rules keep the value wherever the original expression is defined.

    index, size, symbol(indices), pi     the unknowns
    prime, group(p)                      bases that cannot be multiplied out: 2^½, (1 - μ)⁻¹
    abs, exp, log, power(b, p)           see powers.py
    equal(p), atleast(p)                 the indicators [p = 0] and [p ≥ 0]
    sum, prod, max, min, array           these bind indices
    det(array), matpow(array, n, a, b)   see matrices.py
    gamma, digamma, ..., opaque          other functions
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from math import floor

from derive.algebra import scope
from derive.lazy import lazy
from derive.notation.syntax import Declaration, Size

Rational = int | Fraction
Monomial = tuple[tuple["Atom", Rational], ...]
Names = Mapping["Atom", str]
_NONE: frozenset[Atom] = frozenset()


class Atom(str):
    """An indeterminate. As a string it is its canonical text, the same however bound indices are named."""

    head: str
    args: tuple[Poly, ...]
    label: str
    bound: tuple[Atom, ...]
    symmetric: bool  # in its last two arguments
    source: Declaration | Size | None
    span: tuple[Poly, Poly | None]  # of an index: its first and last value
    free: frozenset[Atom]
    height: int  # how deeply binders nest inside

    def __new__(
        cls,
        head: str,
        *args: Poly,
        label: str = "",
        bound: tuple[Atom, ...] = (),
        symmetric: bool = False,
        source: Declaration | Size | None = None,
    ) -> Atom:
        if args:
            scope.spend(1)
        inner = [*args, *[end for index in bound for end in index.span if end is not None]]
        height = max([0] + [part.height for part in inner]) + bool(bound)
        atom = super().__new__(cls, _text(head + label, args, bound, symmetric, height, {}))
        atom.head, atom.args, atom.label, atom.bound = head, args, label, bound
        atom.symmetric, atom.source, atom.height = symmetric, source, height
        atom.free = _NONE.union(*[part.free for part in inner]).difference(bound)
        return atom

    def text(self, names: Names) -> str:
        if self.free.isdisjoint(names):
            return self
        if self.head == "index":
            return names[self]
        return _text(self.head + self.label, self.args, self.bound, self.symmetric, self.height, names)

    @lazy
    def itself(self) -> Poly:
        return self.args[0] if self.head == "group" else Poly({((self, 1),): 1})

    @lazy
    def outline(self) -> str:
        """What is left of the text without indices and numbers."""
        if self.head in ("index", "symbol"):
            return self.head + self.label * (self.head == "symbol")
        args = self.args[:1] if self.head == "matpow" else self.args
        inner = sorted(atom.outline for arg in args for atom in arg.atoms())
        return f"{self.head}{self.label}({' '.join(inner)})"

    @lazy
    def symbols(self) -> frozenset[str]:
        """The labels of the symbols in it."""
        own = [self.label] if self.head == "symbol" else []
        return frozenset(own).union(*(arg.symbols for arg in self.args))

    @lazy
    def slots(self) -> tuple[tuple[str, Poly], ...]:
        """Each place in it that takes an index, with what fills it, unless that is bound."""
        found = [slot for arg in self.args for atom in arg.atoms() for slot in atom.slots]
        if self.head in ("symbol", "matpow"):
            last = len(self.args) - 1 - self.symmetric
            places = [(f"{self.outline}{min(n, last)}", arg) for n, arg in enumerate(self.args)]
            found += places[self.head == "matpow" :]
        return tuple(slot for slot in found if slot[1].free.isdisjoint(self.bound))

    @lazy
    def two_values(self) -> tuple[Rational, ...]:
        """The values of an atom that has only two."""
        if self.head in ("equal", "atleast"):
            return 0, 1
        values = self.source.domain.listed if isinstance(self.source, Declaration) else ()
        return tuple(map(exact, values)) if len(values) == 2 else ()


def _text(
    name: str, args: tuple[Poly, ...], bound: tuple[Atom, ...], symmetric: bool, height: int, names: Names
) -> str:
    if bound:
        spans = (":".join("" if end is None else end.text(names) for end in index.span) for index in bound)
        name += f"[{','.join(spans)}]"
        names = {**names, **{index: f"#{height}.{n}" for n, index in enumerate(bound)}}
    texts = [arg.text(names) for arg in args]
    if symmetric:
        texts[-2:] = sorted(texts[-2:])
    return f"{name}({','.join(texts)})"


def new_index(first: Poly, last: Poly | None) -> Atom:
    """An index unlike all others, from `first` to `last`, or without end."""
    index = Atom("index", label=f"{next(scope.current().serials):06}")
    index.span, index.free = (first, last), frozenset([index])
    return index


class Poly:
    """A sum of terms. It is never changed once made."""

    def __init__(self, terms: dict[Monomial, Rational]) -> None:
        self.terms = terms

    @lazy
    def free(self) -> frozenset[Atom]:
        return _NONE.union(*[atom.free for atom in self.atoms()])

    @lazy
    def symbols(self) -> frozenset[str]:
        return frozenset[str]().union(*(atom.symbols for atom in self.atoms()))

    @lazy
    def height(self) -> int:
        return max((atom.height for atom in self.atoms()), default=0)

    @lazy
    def key(self) -> str:
        return self._text({})

    @lazy
    def value(self) -> Rational | None:
        """The number that it is, if it is one."""
        return None if any(self.terms) else self.terms.get((), 0)

    @lazy
    def atom(self) -> Atom | None:
        """The atom that it is, if it is one."""
        match list(self.terms.items()):
            case [(((atom, 1),), 1)]:
                return atom
        return None

    @lazy
    def lead(self) -> Rational:
        """The coefficient of the first term, in an order that renaming indices hardly ever changes."""
        return self.terms[min(self.terms, key=lambda m: (sorted((a.outline, e) for a, e in m), m))]

    def atoms(self) -> list[Atom]:
        return [atom for monomial in self.terms for atom, _ in monomial]

    def all_atoms(self) -> Iterator[Atom]:
        """Nested ones too."""
        for atom in self.atoms():
            yield atom
            for arg in atom.args:
                yield from arg.all_atoms()

    def text(self, names: Names) -> str:
        return self.key if self.free.isdisjoint(names) else self._text(names)

    def _text(self, names: Names) -> str:
        if self.atom is not None:
            return self.atom.text(names)
        terms = (
            f"{c}*" + "*".join(sorted(f"{atom.text(names)}^{e}" for atom, e in monomial))
            for monomial, c in self.terms.items()
        )
        return "+".join(sorted(terms))

    def __repr__(self) -> str:
        return self.key or "0"

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Poly) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(self.key)

    def __add__(self, other: Poly | Rational) -> Poly:
        return total([self, other if isinstance(other, Poly) else constant(other)])

    def __neg__(self) -> Poly:
        return Poly({monomial: -c for monomial, c in self.terms.items()})

    def __sub__(self, other: Poly | Rational) -> Poly:
        return self + -other

    def __truediv__(self, number: Rational) -> Poly:
        return self * exact(1 / Fraction(number))

    def __mul__(self, other: Poly | Rational) -> Poly:
        if not isinstance(other, Poly):
            if other == 1:
                return self
            return Poly({m: exact(c * other) for m, c in self.terms.items() if other})
        for a, b in (self, other), (other, self):
            if (number := a.value) is not None:
                return b * number
        scope.spend(len(self.terms) * len(other.terms))
        return total(term(m + n, c * d) for m, c in self.terms.items() for n, d in other.terms.items())


def exact(number: Rational) -> Rational:
    """Whole numbers as ints, which are much faster than fractions."""
    return number.numerator if number.denominator == 1 else number


def constant(number: Rational) -> Poly:
    return Poly({(): exact(number)} if number else {})


ZERO, ONE = constant(0), constant(1)


def lone(atom: Atom) -> Poly:
    return atom.itself


def total(polys: Iterable[Poly]) -> Poly:
    parts = [poly for poly in polys if poly.terms]
    if len(parts) == 1:
        return parts[0]
    terms: dict[Monomial, Rational] = {}
    for poly in parts:
        for monomial, c in poly.terms.items():
            terms[monomial] = terms[monomial] + c if monomial in terms else c
    return Poly({m: exact(c) for m, c in terms.items() if c})


def times(polys: Iterable[Poly]) -> Poly:
    result = ONE
    for poly in polys:
        result = result * poly
    return result


def term(factors: Iterable[tuple[Atom, Rational]], coefficient: Rational = 1) -> Poly:
    """A product of powers, with equal bases merged and each reduced as far as it goes."""
    merged: dict[Atom, Rational] = {}
    for atom, exponent in factors:
        merged[atom] = exact(merged[atom] + exponent) if atom in merged else exact(exponent)
    monomial = tuple(sorted(pair for pair in merged.items() if pair[1]))
    for atom, exponent in monomial:
        if atom.head in _REDUCIBLE or (exponent != 1 and atom.two_values):
            others = [pair for pair in monomial if pair[0] != atom]
            if (reduced := _reduced(atom, exponent)) is not None:
                return term(others, coefficient) * reduced
            if atom.head == "equal" and (rest := indicators.given(atom, others)) is not None:
                return rest * term([(atom, 1)], coefficient)
    return Poly({monomial: coefficient})


_REDUCIBLE = {"prime", "group", "abs", "equal"}


def _reduced(atom: Atom, exponent: Rational) -> Poly | None:
    whole = floor(exponent)
    if atom.head == "prime" and whole:
        return term([(atom, exponent - whole)]) * powers.power(constant(int(atom.label)), whole)
    if atom.head == "group" and whole > 0:
        return term([(atom, exponent - 1)]) * atom.args[0]
    if atom.head == "abs":
        return powers.reduced_magnitude(atom, exponent)
    if atom.two_values == (0, 1) and exponent > 0 and exponent != 1:
        return lone(atom)
    if atom.two_values == (-1, 1) and exponent == whole != 1:
        return term([(atom, whole % 2)])
    return None


# The rules are mutually recursive: a product may call for a power or a substitution, and those for products.
from derive.algebra import indicators, powers  # noqa: E402
