"""Finding a certificate: the slack of an inequality as a sum of products of what is known not to be negative.

Each known inequality and each multiple is a vector of coefficients, and a linear program picks among them.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import combinations_with_replacement, islice

from derive.algebra import forms as f
from derive.algebra import lowering, powers, scope, signs
from derive.algebra.suppositions import suppose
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
from derive.proof.search.columns import (
    Column,
    both_ways,
    common_factor,
    completed_squares,
    joined_sums,
    multiples,
    scaled,
    weights_for,
)
from derive.proof.search.instances import fact_instances
from derive.proof.search.matching import subterms
from derive.proof.search.raising import Writer
from derive.proof.search.tasks import LINEAR, PRODUCTS, Task, first, found

MOST_KNOWN = 40  # inequalities that are multiplied with each other
MOST_COLUMNS = 1500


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
        """Each stage learns more and tries again. What an earlier attempt tried is not tried again."""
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
                if self.learn(news):
                    learned = True
                    if theorem := self.solve(products=False):
                        return theorem
            if learned and (theorem := self.solve(products=True)):
                return theorem
        return None

    def new_terms(self) -> list[Expr]:
        """The terms that what is known brings in."""
        more = (term for theorem in self.theorems for term in subterms(bare(theorem.claim), binders=False))
        return [term for term in dict.fromkeys(more) if term not in self.terms]

    def lemmas(self) -> Iterator[list[Theorem]]:
        """Instances of the lemmas for the terms that have had none, then the bounds of their terms."""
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
                column = scaled(column, positive, c, monomial)
        below = tuple((atom, -e) for atom, e in powers.content(column.poly) if e < 0 and atom.head == "group")
        sign = signs.product_bounds(1, below)
        if not below or not (sign.positive or sign.negative):
            return column
        way = 1 if sign.positive else -1
        return scaled(column, Relation("<", ZERO, self.writer.term(below, way)), way, below)

    def solve(self, *, products: bool) -> Theorem | None:
        goal = self.cleared(Column(self.target, (), True))
        columns = list(islice(self.columns(goal.poly, products), MOST_COLUMNS))
        self.task.prover.spend(len(columns))
        weights = weights_for(goal.poly, columns, self.claim.sign == "<")
        if weights is None:
            return None if products else self.vacuous(columns)
        return self.checked(self.claim, Product(s.ONE, goal.factors), weights)

    def vacuous(self, columns: Sequence[Column]) -> Theorem | None:
        """The restrictions contradict each other."""
        weights = weights_for(f.ZERO, columns, True) if self.claim.where else None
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
        yield from both_ways(known)
        if not products:
            return
        yield from both_ways(multiples(known, target))
        few = [column for column in known[1:MOST_KNOWN] if len(column.poly.terms) < 12]
        yield from both_ways(a * b for a, b in combinations_with_replacement(few, 2))
        if len(few) < 7:
            yield from both_ways(a * b * c for a, b, c in combinations_with_replacement(few, 3))

    def squares(self) -> Iterator[Theorem]:
        for root in completed_squares(self.cleared(Column(self.target, (), True)).poly):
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
            case _ if len(self.target.terms) > 1 and (common := common_factor(self.target)):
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
        for index, body in joined_sums(self.cleared(Column(self.target, (), True)).poly, totals):
            named = self.writer.index(index)
            zero, total = (s.BigOp("sum", named, each) for each in (ZERO, self.writer.tree(body)))
            signs_wanted: list[s.Comparison] = ["<", "<="] if self.claim.sign == "<" else [self.claim.sign]
            claims = (self.task.relation(sign, zero, total) for sign in signs_wanted)
            if theorem := first(kernel.termwise(claim, self.task.same) for claim in claims):
                yield [theorem]


def _quadratic_form(term: Expr) -> Expr | None:
    """xᵀ…x, where the term is that times scalars."""
    parts = [part for part in factors(term) if shape_of(part) != SCALAR]
    return multiply(*parts) if parts and parts[0] == s.Transpose(parts[-1]) else None
