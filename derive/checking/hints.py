"""Common slips. One is named only if undoing it makes a refuted step hold."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise

from derive.evaluator.mutations import other_index, other_sign, variants, without_a_factor
from derive.evaluator.probing import holds
from derive.lazy import lazy
from derive.notation import syntax as s
from derive.notation.building import multiply, total
from derive.notation.shapes import SCALAR, shape_of
from derive.notation.syntax import Expr, Index, Relation, Symbol
from derive.notation.text import unicode
from derive.notation.trees import free_indices, substitute, walk

Scope = tuple[Index, ...]
MOST_REPAIRS = 24  # tried for each slip
_REVERSED: dict[s.Comparison, s.Comparison] = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


@dataclass(frozen=True)
class Material:
    """What a repair may bring in: the things that the step and its facts speak of."""

    claim: Relation
    facts: Sequence[Relation]

    @lazy
    def parts(self) -> list[s.Node]:
        stated = [part for relation in (self.claim, *self.facts) for part in walk(relation)]
        definitions = {part.declaration.definition: None for part in stated if isinstance(part, Symbol)}
        return stated + [part for definition in definitions if definition for part in walk(definition)]

    @lazy
    def sizes(self) -> list[s.Size]:
        return list(dict.fromkeys(part for part in self.parts if isinstance(part, s.Size)))

    @lazy
    def weights(self) -> list[s.Declaration]:
        """Indexed numbers between 0 and 1, such as r_ik and π_k."""
        declared = dict.fromkeys(part.declaration for part in self.parts if isinstance(part, Symbol))
        unit = [
            d for d in declared if (d.domain.low, d.domain.high, d.domain.integer) == (s.ZERO, s.ONE, False)
        ]
        return [d for d in unit if d.indices and not d.shape]

    def weights_at(self, scope: Scope) -> Iterator[Symbol]:
        by_range = {index.range: index for index in scope}
        for declared in self.weights:
            if all(axis in by_range for axis in declared.axes):
                yield Symbol(declared, tuple(by_range[axis] for axis in declared.axes))

    def counts(self, size: s.Size, scope: Scope) -> Iterator[Expr]:
        """Σ_i r_ik, for the index i that runs up to this size."""
        for first in dict.fromkeys(d.indices[0] for d in self.weights if d.axes[0].last == size):
            weights = self.weights_at((*scope, first))
            yield from (total(first, weight) for weight in weights if weight.indices[0] == first)


def lost_weight(expr: Expr, scope: Scope, material: Material) -> Iterator[Expr]:
    if isinstance(expr, s.BigOp) and expr.operator == "sum":
        for weight in material.weights_at((*scope, expr.index)):
            if expr.index in weight.indices:
                yield replace(expr, body=multiply(weight, expr.body))


def size_for_count(expr: Expr, scope: Scope, material: Material) -> Iterator[Expr]:
    if isinstance(expr, s.Size):
        yield from material.counts(expr, scope)


def unweighted_mean(expr: Expr, scope: Scope, material: Material) -> Iterator[Expr]:
    """Both at once: (1/N) Σ_i x_i for Σ_i r_ik x_i / Σ_i r_ik."""
    match expr:
        case s.Div(s.BigOp() as terms, s.Size() as size) | s.Mul((s.Div(s.ONE, s.Size() as size), terms)):
            for count in material.counts(size, scope):
                yield from (s.Div(weighted, count) for weighted in lost_weight(terms, scope, material))


def count_for_size(expr: Expr, _: Scope, __: Material) -> Iterator[Expr]:
    meaning = expr.declaration.definition if isinstance(expr, Symbol) else expr
    if isinstance(meaning, s.BigOp) and isinstance(meaning.body, Symbol):
        yield from [last] if isinstance(last := meaning.index.range.last, s.Size) else []


def spurious_size(expr: Expr, _: Scope, __: Material) -> Iterator[Expr]:
    yield from (rest for factor, rest in without_a_factor(expr) if isinstance(factor, s.Size))


def lost_size(expr: Expr, _: Scope, material: Material) -> Iterator[Expr]:
    claim = material.claim
    if any(expr is part for side in (claim.left, claim.right) for part in getattr(side, "terms", (side,))):
        yield from (way for size in material.sizes for way in (multiply(size, expr), s.Div(expr, size)))


def surviving_sum(expr: Expr, scope: Scope, _: Material) -> Iterator[Expr]:
    if isinstance(expr, s.BigOp) and expr.operator == "sum":
        same = (index for index in scope if index.range == expr.index.range)
        yield from (substitute(expr.body, {expr.index.name: index}) for index in same)


def stray_index(expr: Expr, _: Scope, material: Material) -> Iterator[Expr]:
    claim = material.claim
    shared = free_indices(claim.left).keys() & free_indices(claim.right).keys()
    stray = {name: index for name, index in free_indices(claim).items() if name not in shared}
    yield from (total(stray[name], expr) for name in free_indices(expr) if name in stray)


def swapped_product(expr: Expr, _: Scope, __: Material) -> Iterator[Expr]:
    """aᵀb for abᵀ, or the reverse."""
    for place, pair in _neighbours(expr):
        match pair:
            case s.Transpose(a), b:
                yield _with_pair(expr, place, a, s.Transpose(b))
            case a, s.Transpose(b):
                yield _with_pair(expr, place, s.Transpose(a), b)


def commuted(expr: Expr, _: Scope, __: Material) -> Iterator[Expr]:
    for place, (a, b) in _neighbours(expr):
        yield _with_pair(expr, place, b, a)


def _neighbours(expr: Expr) -> Iterator[tuple[int, tuple[Expr, Expr]]]:
    factors = expr.factors if isinstance(expr, s.Mul) else ()
    for place, pair in enumerate(pairwise(factors)):
        if not any(isinstance(part, s.Number | s.Div) for part in pair) and _are_arrays(pair):
            yield place, pair


def _are_arrays(parts: Sequence[Expr]) -> bool:
    try:
        return SCALAR not in map(shape_of, parts)
    except ValueError:
        return False


def _with_pair(product: Expr, place: int, first: Expr, second: Expr) -> Expr:
    assert isinstance(product, s.Mul)
    return s.Mul((*product.factors[:place], first, second, *product.factors[place + 2 :]))


def split_log(expr: Expr, _: Scope, __: Material) -> Iterator[Expr]:
    match expr:
        case s.Call("log", (s.BigOp("sum") as inner,)):
            yield replace(inner, body=s.Call("log", (inner.body,)))
        case s.Call("log", (s.Add(terms),)):
            yield s.Add(tuple(s.Call("log", (term,)) for term in terms))


def reciprocal(expr: Expr, _: Scope, material: Material) -> Iterator[Expr]:
    if expr is material.claim.right:
        yield s.Pow(expr, s.number(-1))


def factor_of_two(expr: Expr, _: Scope, __: Material) -> Iterator[Expr]:
    if isinstance(expr, s.Mul | s.Div | s.BigOp | Symbol):
        yield from (multiply(s.number(2), expr), s.Div(expr, s.number(2)))


Repair = Callable[[Expr, Scope, Material], Iterator[Expr]]
# Each slip has its words, and says whether the repaired step is worth showing.
SLIPS: tuple[tuple[Repair, str, bool], ...] = (
    (lambda expr, scope, _: other_sign(expr, scope), "a sign is wrong", True),
    (lost_weight, "a weight was lost from a sum", True),
    (size_for_count, "the number of all points stands where a component's weighted count belongs", True),
    (unweighted_mean, "the responsibility weights were lost from the mean", True),
    (spurious_size, "there is a spurious factor of a size such as N", True),
    (count_for_size, "a weighted count stands where the number of all points belongs", True),
    (surviving_sum, "a sum survived where only one of its terms should", True),
    (stray_index, "an index is left free that should be summed over", True),
    (swapped_product, "inner and outer products were confused", True),
    (commuted, "matrices were commuted, but their order matters", True),
    (split_log, "the log of a sum is not the sum of the logs", False),
    (reciprocal, "this is the reciprocal of the right value, as when a rate is taken for a scale", False),
    (lost_size, "a factor of a size such as N is missing", True),
    (lambda expr, scope, _: other_index(expr, scope), "an index is wrong", True),
    (factor_of_two, "a factor of 2 is wrong", True),
)


def hint(claim: Relation, facts: Sequence[Relation] = ()) -> str:
    """The slip that explains a refuted claim, or "" if none does."""
    if claim.sign in _REVERSED and holds(replace(claim, sign=_REVERSED[claim.sign]), facts):
        return "the inequality is the wrong way round"
    material = Material(claim, facts)
    for repair, words, shown in SLIPS:
        repairs = variants(claim, lambda expr, scope: repair(expr, scope, material))  # noqa: B023
        for repaired in islice(repairs, MOST_REPAIRS):
            if (claim.sign == "=" or not shown) and holds(repaired, facts):
                side = "right" if repaired.left is claim.left else "left"
                return words + f"; it holds with {unicode(getattr(repaired, side))} on the {side}" * shown
    return ""
