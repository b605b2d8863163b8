"""Finding a certificate: the slack of an inequality as a sum of products of what is known not to be negative.

Each known inequality is a vector of coefficients, so are its multiples, and a linear program picks among them.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations_with_replacement, islice

from derive.algebra import forms as f
from derive.algebra import lowering, powers, scope, signs, sums
from derive.algebra.inequalities import suppose
from derive.algebra.inequalities_simplex import combination
from derive.algebra.inequalities_trees import Writer
from derive.lazy import lazy
from derive.notation import syntax as s
from derive.notation.building import factors, multiply
from derive.notation.shapes import SCALAR, shape_of
from derive.notation.syntax import ZERO, Expr, Relation
from derive.notation.trees import free_indices
from derive.proof import kernel
from derive.proof.kernel import Product, Theorem
from derive.proof.relations import ascending, bare, is_scalar, is_whole, plus, slack
from derive.proof.search.citations import lemma_instances
from derive.proof.search.instances import fact_instances
from derive.proof.search.matching import subterms
from derive.proof.search.tasks import LINEAR, PRODUCTS, Task, first, found

MOST_KNOWN = 40  # inequalities that are multiplied with each other
MOST_COLUMNS = 1500


@dataclass(frozen=True)
class Column:
    """A product of slacks and of a monomial, with its normal form."""

    poly: f.Poly
    factors: tuple[Relation, ...]
    strict: bool
    vanishes: bool = False  # one factor is an equation
    multiplier: f.Poly = f.ONE

    def __mul__(self, other: "Column") -> "Column":
        strict, vanishes = self.strict and other.strict, self.vanishes or other.vanishes
        return Column(
            self.poly * other.poly,
            self.factors + other.factors,
            strict,
            vanishes,
            self.multiplier * other.multiplier,
        )


def by_certificate(task: Task) -> Theorem | None:
    try:
        with scope.entered(scope.Scope(align=False)):
            return _Workspace(task).search()
    except scope.Unsupported:
        return None


class _Workspace:
    """The normal forms of one claim and of what is known of its terms."""

    def __init__(self, task: Task) -> None:
        self.task, self.claim = task, task.claim
        self.values = suppose(task.claim, [fact.claim for fact in task.facts])
        self.target = lowering.lower(slack(task.claim), self.values)
        self.theorems: list[Theorem] = []
        self.known: dict[tuple[f.Poly, bool, bool], Column] = {}
        self.terms = list(task.terms)
        self.divisors: list[Relation] = []  # that a denominator, or its negative, is positive
        self.cited: set[Expr] = set()

    @lazy
    def writer(self) -> Writer:
        return Writer(self.claim, self.values, self.task.terms)

    def search(self) -> Theorem | None:
        """Each stage learns more and tries again. Those that an earlier attempt went through are not solved."""
        task = self.task
        if signs.bounds(self.target).negative and not self.claim.where:
            return None
        self.learn(self.given(task.all_terms))
        if task.earlier < LINEAR and (theorem := self.solve(products=False)):
            return theorem
        if task.depth == LINEAR:
            return None
        self.learn(self.given(self.new_terms()))
        self.learn(self.squares())
        if task.earlier < PRODUCTS and (theorem := self.solve(products=True)):
            return theorem
        if theorem := self.by_factors():
            return theorem
        lemmas = [self.lemmas] * (task.depth - PRODUCTS)
        for stage in self.signs_of_terms, *lemmas[:1], self.sums, *lemmas[1:]:
            learned = False
            for news in stage():
                if self.learn(news) and (learned := True) and (theorem := self.solve(products=False)):
                    return theorem
            if learned and (theorem := self.solve(products=True)):
                return theorem
        return None

    def new_terms(self) -> list[Expr]:
        """The terms that what is known brings in."""
        more = (term for theorem in self.theorems for term in subterms(bare(theorem.claim), binders=False))
        return [term for term in dict.fromkeys(more) if term not in self.terms]

    def lemmas(self) -> Iterator[list[Theorem]]:
        """Instances of the lemmas for the terms that have had none, and then the bounds of their own terms."""
        relations = [self.claim, *(theorem.claim for theorem in self.theorems)]
        for terms in self.task.terms, [*self.terms]:
            fresh = [term for term in terms if term not in self.cited]
            self.cited.update(fresh)
            for theorem in lemma_instances(self.task, fresh, terms, relations, self.may_help):
                yield [theorem]
        yield list(self.given(self.new_terms()))

    def may_help(self, relation: Relation) -> bool:
        """Whether an inequality says something, and is not turned against the claim wherever the two meet."""
        try:
            poly = lowering.lower(slack(relation), self.values)
        except scope.Unsupported:
            return False
        shared = [c * self.target.terms[m] > 0 for m, c in poly.terms.items() if m and m in self.target.terms]
        return poly.value is None and (any(shared) or not shared)

    def given(self, terms: Sequence[Expr]) -> Iterator[Theorem]:
        """What the restrictions, the facts and the declarations say of some terms."""
        task, indices = self.task, free_indices(self.claim)
        outside = [term for term in terms if free_indices(term).items() <= indices.items()]
        self.terms += [term for term in outside if term not in self.terms]
        for condition in filter(is_scalar, self.claim.where):
            yield from found([kernel.restriction(replace(condition, where=self.claim.where))])
        general = [bound for term in outside for bound in kernel.bounds(term)]
        closed = [each for each in general if free_indices(each.claim).keys() <= indices.keys()]
        yield from closed
        facts = [fact for fact in task.prover.entry_facts if fact.claim.sign != "!="]
        yield from fact_instances(task, [*facts, *(each for each in general if each not in closed)], terms)

    def learn(self, theorems: Iterable[Theorem]) -> bool:
        """Keep the theorems that have a normal form here. Tells whether any was new."""
        before = len(self.known)
        for theorem in theorems:
            relation = ascending(bare(theorem.claim))
            usable = relation.sign in ("<", "<=", "=") and set(theorem.claim.where) <= set(self.claim.where)
            if not usable or not free_indices(relation).items() <= free_indices(self.claim).items():
                continue
            try:
                poly = lowering.lower(slack(relation), self.values)
            except scope.Unsupported:
                continue
            self.theorems.append(theorem)
            column = Column(poly, (bare(theorem.claim),), relation.sign == "<", relation.sign == "=")
            if column.strict and is_whole(relation.left) and is_whole(relation.right):
                column = Column(
                    poly - 1, (Relation("<=", plus(relation.left, s.ONE), relation.right),), False
                )
                self.theorems += found([self.tightened(theorem, column.factors[0])])
            column = self.cleared(column)
            if column.poly.value is None or column.poly.value < column.strict:
                self.known.setdefault((column.poly, column.strict, column.vanishes), column)
        return len(self.known) > before

    def tightened(self, strict: Theorem, weak: Relation) -> Theorem | None:
        """a + 1 ≤ b, from a < b in whole numbers."""
        search = self.task.search(LINEAR, strict)

        def shifted(claim: Relation) -> Theorem | None:
            return kernel.certificate(
                claim, Product(s.ONE, ()), [Product(s.ONE, (bare(strict.claim),))], search
            )

        return kernel.integrality(replace(weak, where=self.claim.where), shifted)

    def cleared(self, column: Column) -> Column:
        """The column times those of its denominators whose signs are known."""
        for positive in self.divisors:
            c, monomial = powers.factored(lowering.lower(slack(positive), self.values))
            if any(e < 0 and atom in dict(monomial) for each in column.poly.terms for atom, e in each):
                column = _scaled(column, positive, c, monomial)
        below = tuple((atom, -e) for atom, e in powers.content(column.poly) if e < 0 and atom.head == "group")
        sign = signs.product_bounds(1, below)
        if not below or not (sign.positive or sign.negative):
            return column
        way = 1 if sign.positive else -1
        return _scaled(column, Relation("<", ZERO, self.writer.term(below, way)), way, below)

    def solve(self, *, products: bool) -> Theorem | None:
        goal = self.cleared(Column(self.target, (), True))
        columns = list(islice(self.columns(goal.poly, products), MOST_COLUMNS))
        self.task.prover.spend(len(columns))
        weights = _weights(goal.poly, columns, self.claim.sign == "<")
        if weights is None:
            return None if products else self.vacuous(columns)
        return self.checked(self.claim, Product(s.ONE, goal.factors), weights)

    def vacuous(self, columns: Sequence[Column]) -> Theorem | None:
        """The restrictions contradict each other."""
        weights = _weights(f.ZERO, columns, True) if self.claim.where else None
        absurd = Relation("<", ZERO, ZERO)
        theorem = weights and self.checked(
            replace(absurd, where=self.claim.where), Product(s.ONE, ()), weights
        )
        return (
            kernel.contradiction(self.claim, absurd, self.task.search(LINEAR, theorem)) if theorem else None
        )

    def checked(
        self, claim: Relation, scale: Product, weights: Sequence[tuple[Column, Fraction]]
    ) -> Theorem | None:
        terms = [self.product(column, weight) for column, weight in weights]
        return kernel.certificate(claim, scale, terms, self.task.search(LINEAR, *self.theorems))

    def product(self, column: Column, weight: Fraction) -> Product:
        if column.vanishes:
            return Product(self.writer.tree(column.multiplier * weight), column.factors)
        if column.multiplier == f.ONE:
            return Product(s.number(weight), column.factors)
        sign = Relation("<" if column.strict else "<=", ZERO, self.writer.tree(column.multiplier))
        return Product(s.number(weight), (*column.factors, sign))

    def columns(self, target: f.Poly, products: bool) -> Iterator[Column]:
        known = [Column(f.ONE, (), True), *self.known.values()]
        yield from _both_ways(known)
        if not products:
            return
        yield from _both_ways(_multiples(known, target))
        few = [column for column in known[1:MOST_KNOWN] if len(column.poly.terms) < 12]
        yield from _both_ways(a * b for a, b in combinations_with_replacement(few, 2))
        if len(few) < 7:
            yield from _both_ways(a * b * c for a, b, c in combinations_with_replacement(few, 3))

    def squares(self) -> Iterator[Theorem]:
        for root in _completed_squares(self.cleared(Column(self.target, (), True)).poly):
            yield from kernel.bounds(s.Pow(self.writer.tree(root), s.number(2)))

    def signed(self, term: Expr, depth: int, strict: bool = True) -> Theorem | None:
        """The strongest that can be shown of a term's sign, by as short a search as will do."""
        for level in dict.fromkeys((LINEAR, depth)):
            for sides in (ZERO, term), (term, ZERO):
                if weak := self.task.prover.attempt(self.task.relation("<=", *sides), level):
                    wanted = strict and self.task.prover.attempt(self.task.relation("<", *sides), level)
                    return wanted or weak
        return None

    def by_factors(self) -> Theorem | None:
        """A product has the sign that its factors give it."""
        shown = slack(self.claim)
        while isinstance(shown, s.Neg):
            shown = shown.operand
        match shown:
            case s.Mul(parts) if scalars := [each for each in parts if shape_of(each) == SCALAR]:
                matrices = [each for each in parts if each not in scalars]
                parts = (*scalars, *([multiply(*matrices)] if matrices else []))
            case s.Div(numerator, denominator):
                parts = (numerator, s.Pow(denominator, s.number(-1)))
            case _ if len(self.target.terms) > 1 and (common := _common_factor(self.target)):
                parts = (self.writer.term(common), self.writer.tree(powers.divided(self.target, common)))
            case _:
                return None
        theorems = []
        for part in parts:
            if len(parts) < 2 or not (theorem := self.signed(part, self.task.depth, self.claim.sign == "<")):
                return None
            theorems.append(theorem)
        product = Product(s.ONE, tuple(bare(theorem.claim) for theorem in theorems))
        if lowering.lower(product.value, self.values) == -self.target:
            return None
        return kernel.certificate(
            self.claim, Product(s.ONE, ()), [product], self.task.search(LINEAR, *theorems)
        )

    def signs_of_terms(self) -> Iterator[list[Theorem]]:
        """The signs of denominators, powers, roots and sums, where intervals do not tell them."""
        terms = self.task.terms
        below = [term.denominator for term in terms if isinstance(term, s.Div)]
        for form in filter(None, map(_quadratic_form, terms)):
            if theorem := self.task.search(PRODUCTS)(self.task.relation("<=", ZERO, form)):
                yield [theorem]
        for term in dict.fromkeys([*below, *(each for each in terms if isinstance(each, s.Pow | s.BigOp))]):
            if shape_of(term) != SCALAR or term == slack(self.claim):
                continue
            if signs.bounds(lowering.lower(term, self.values)).signed:
                continue
            if theorem := self.signed(term, self.task.depth if term in below else self.task.depth - 1):
                if term in below and theorem.claim.sign == "<":
                    self.divisors.append(bare(theorem.claim))
                yield [theorem]

    def sums(self) -> Iterator[list[Theorem]]:
        """Sums over one range, joined into one whose terms are not negative."""
        totals = [column.poly for column in self.known.values() if column.vanishes]
        for index, body in _joined_sums(self.cleared(Column(self.target, (), True)).poly, totals):
            named = self.writer.index(index)
            zero, total = (s.BigOp("sum", named, each) for each in (ZERO, self.writer.tree(body)))
            signs_wanted = dict.fromkeys([self.claim.sign, "<="] if self.claim.sign != "=" else ["="])
            claims = (self.task.relation(sign, zero, total) for sign in signs_wanted)
            if theorem := first(kernel.termwise(claim, self.task.same) for claim in claims):
                yield [theorem]


def _quadratic_form(term: Expr) -> Expr | None:
    """xᵀ…x, where the term is that times scalars."""
    parts = [part for part in factors(term) if shape_of(part) != SCALAR]
    return multiply(*parts) if parts and parts[0] == s.Transpose(parts[-1]) else None


def _common_factor(poly: f.Poly) -> f.Monomial:
    """The powers that all terms share, if some may be zero or negative. The rest is left to `_multiples`."""
    common = powers.content(poly)
    return () if signs.product_bounds(1, common).nonzero else common


def _scaled(column: Column, positive: Relation, c: f.Rational, monomial: f.Monomial) -> Column:
    """The column times the slack of a strict inequality, which is c times the monomial."""
    poly = powers.divided(column.poly, tuple((atom, -e) for atom, e in monomial)) * c
    return replace(column, poly=poly, factors=(*column.factors, positive))


def _both_ways(columns: Iterable[Column]) -> Iterator[Column]:
    """An equation may be taken with either sign."""
    for column in columns:
        yield column
        if column.vanishes:
            yield replace(column, poly=-column.poly, multiplier=-column.multiplier)


def _multiples(known: Sequence[Column], target: f.Poly) -> Iterator[Column]:
    """Multiples of each column by a monomial of known sign, that share a term with the target."""
    for column in known:
        quotients = (
            f.term([*wanted, *((atom, -e) for atom, e in own)])
            for wanted in target.terms
            for own in column.poly.terms
            if all(dict(wanted).get(atom, 0) >= e or signs.atom_bounds(atom).nonzero for atom, e in own)
        )
        for quotient in dict.fromkeys(quotients):
            sign = signs.bounds(quotient)
            if quotient.value is None and (sign.signed or column.vanishes):
                multiplier = -quotient if sign.high <= 0 else quotient
                yield column * Column(multiplier, (), sign.nonzero, multiplier=multiplier)


def _weights(target: f.Poly, columns: Sequence[Column], strict: bool) -> list[tuple[Column, Fraction]] | None:
    """A combination of columns that is the target. For a strict claim, a strict column must take part."""
    vectors: list[dict[object, f.Rational]] = [{**column.poly.terms} for column in columns]
    wanted: dict[object, f.Rational] = {**target.terms}
    if strict:
        # Σ λ·column = (1 + μ)·target, where the strict columns' weights come to 1 or more.
        for vector, column in zip(vectors, columns, strict=True):
            vector.update({"strict": 1} if column.strict else {})
        vectors += [{**(-target).terms}, {"strict": -1}]
        wanted["strict"] = 1
    weights = combination(wanted, vectors)
    if weights is None:
        return None
    scale = 1 + weights.get(len(columns), 0)
    return [(columns[place], weight / scale) for place, weight in weights.items() if place < len(columns)]


def _completed_squares(poly: f.Poly) -> Iterator[f.Poly]:
    """The roots of the squares that completing the square takes out, one leading term after another."""
    for _ in range(len(poly.terms)):
        roots = [
            (monomial, root) for monomial, c in poly.terms.items() if c > 0 and (root := _root(monomial))
        ]
        if not roots:
            return
        monomial, half = max(roots, key=lambda pair: (sum(e for _, e in pair[1]), pair[1]))
        c = poly.terms[monomial]
        others = {other for _, other in roots} | {()}
        cross = (
            f.Poly({other: value}) * f.term((atom, -e) for atom, e in half)
            for other, value in poly.terms.items()
            if other != monomial and (_divides(half, other) or _is_between(other, half, others))
        )
        root = f.term(half) + f.total(cross) / (2 * c)
        yield root
        poly -= root * root * c


def _root(monomial: f.Monomial) -> f.Monomial | None:
    if all(e % 2 == 0 or signs.atom_bounds(atom).low >= 0 for atom, e in monomial):
        return tuple((atom, f.exact(Fraction(e, 2))) for atom, e in monomial)
    return None


def _divides(half: f.Monomial, monomial: f.Monomial) -> bool:
    own = dict(monomial)
    return all(e.denominator == 1 and 0 < e <= own.get(atom, 0) for atom, e in half)


def _is_between(monomial: f.Monomial, half: f.Monomial, halves: Iterable[f.Monomial]) -> bool:
    """Whether it is the product of this root and another."""
    return any(monomial in f.term(half + other).terms for other in halves if other != half)


def _joined_sums(target: f.Poly, totals: Sequence[f.Poly]) -> Iterator[tuple[f.Atom, f.Poly]]:
    """Bodies whose sum over one index is the target, or the part of it that holds such sums."""
    spans = dict.fromkeys(index.span for atom in target.atoms() if atom.head == "sum" for index in atom.bound)
    for span in spans:
        index = f.new_index(*span)
        body, rest = _under_one_sum(target, index)
        if not body:
            continue
        nested = any(
            own.span == span for atom in rest.all_atoms() if atom.head == "sum" for own in atom.bound
        )
        if rest and not nested and span[1] is not None:
            # What stands outside is spread over the terms: evenly, or by weights that are known to sum to 1.
            for total in totals:
                weight, one = _under_one_sum(total, index)
                if weight and one.value:
                    yield index, body - rest * weight / one.value
            if signs.bounds(length := span[1] - span[0] + 1).positive:
                yield index, body * length + rest
        yield index, body


def _under_one_sum(poly: f.Poly, index: f.Atom) -> tuple[f.Poly, f.Poly]:
    """The polynomial as Σ body + rest."""
    body, rest = f.ZERO, f.ZERO
    for monomial, c in poly.terms.items():
        fits = [
            (a, own)
            for a, e in monomial
            if a.head == "sum" and e == 1
            for own in a.bound
            if own.span == index.span
        ]
        if not fits:
            rest += f.Poly({monomial: c})
            continue
        atom, own = fits[0]
        inner = sums.body_at(atom, *(f.lone(index if each == own else each) for each in atom.bound))
        outer = f.term((pair for pair in monomial if pair[0] != atom), c)
        body += outer * sums.summation(sums.without(atom.bound, own), inner)
    return body, rest
