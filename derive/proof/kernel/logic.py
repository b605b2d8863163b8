"""Rules that hold of any relation: assumption, algebra, instances, rewriting, cases and induction."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from derive.algebra.equations import follows
from derive.algebra.suppositions import definedness
from derive.notation import syntax as s
from derive.notation.shapes import SCALAR, shape_of
from derive.notation.syntax import Expr, Index, Node, Relation, Size
from derive.notation.trees import free_indices, fresh_name, substitute, transform, walk
from derive.proof.kernel.theorem import Search, Theorem, conclude, deduce, establish
from derive.proof.relations import (
    VARYING,
    bare,
    is_finite,
    is_whole,
    minus,
    mirrored,
    negation,
    plus,
    reach,
    replaced,
    under,
    within,
)  # fmt: skip

Branch = tuple[Expr, tuple[Relation, ...]]


def assume(claim: Relation) -> Theorem:
    """A relation follows from itself."""
    return conclude(claim, "hypothesis", hypotheses=[claim])


def restriction(claim: Relation) -> Theorem | None:
    """P holds where P does."""
    return conclude(claim, "restriction") if bare(claim) in claim.where else None


def algebra(claim: Relation, facts: Sequence[Theorem] = ()) -> Theorem | None:
    """An equation whose sides have one normal form, or an inequality that intervals show, given the facts."""
    if (found := follows(claim, [fact.claim for fact in facts])) is None:
        return None
    used = [fact for fact in facts if fact.claim in found.used]
    conditions = [*found.side_conditions, *(condition for fact in used for condition in fact.side_conditions)]
    rule = "algebra" if claim.sign == "=" else "the signs of its parts"
    return conclude(claim, rule, used, side_conditions=conditions)


def mirror(claim: Relation, search: Search) -> Theorem | None:
    """b ≥ a says that a ≤ b."""
    theorems = establish([mirrored(claim)], search)
    return (theorems and conclude(claim, theorems[0].rule, theorems)) or None


def instance(
    fact: Theorem, values: Mapping[str, Expr], where: tuple[Relation, ...], search: Search
) -> Theorem | None:
    """A fact at whole values of all its free indices, which lie in their ranges and meet its restrictions."""
    indices = free_indices(fact.claim)
    if indices.keys() != values.keys() or not all(
        is_whole(v) and shape_of(v) == SCALAR for v in values.values()
    ):
        return None
    symbolic = any(isinstance(part, s.Symbol) for value in values.values() for part in walk(value))
    if symbolic and any(isinstance(part, VARYING) for part in reach(fact.claim)):
        return None
    general = substitute(fact.claim, values)
    premises = list(general.where)
    for name, value in values.items():
        axis = substitute(indices[name].range, values)
        premises += [] if isinstance(value, Index) and value.range == axis else within(value, axis)
    claim = replace(general, where=where)
    if any(free_indices(value).keys() - free_indices(claim).keys() for value in values.values()):
        return None
    met = deduce(claim, fact.rule, premises, search)
    return met and conclude(claim, fact.rule, [fact, met])


def rewrite(claim: Relation, old: Expr, new: Expr, search: Search) -> Theorem | None:
    """Equals may be put for equals."""
    if shape_of(old) != shape_of(new):
        return None
    return deduce(claim, "substitution", [Relation("=", old, new), replaced(bare(claim), old, new)], search)


def contradiction(claim: Relation, absurdity: Relation, search: Search) -> Theorem | None:
    """A claim holds if, without it, some comparison and its opposite would both hold."""
    opposite, denial = negation(absurdity), negation(bare(claim))
    if opposite is None:
        return None
    supposed = [denial] if denial and is_finite(claim.left) and is_finite(claim.right) else []
    return deduce(claim, "contradiction", [under(supposed, absurdity), under(supposed, opposite)], search)


def cases(claim: Relation, term: Expr, search: Search) -> Theorem | None:
    """A claim holds if it does with each value that a term can take."""
    if not (possible := branches(term)) or not is_finite(term):
        return None
    premises = [under(conditions, replaced(bare(claim), term, value)) for value, conditions in possible]
    return deduce(claim, "cases", premises, search)


def branches(term: Expr) -> list[Branch]:
    """The values of a piecewise term, with conditions of which one set always holds. Else none."""
    match term:
        case s.Symbol(declared) if declared.definition is None and shape_of(term) == SCALAR:
            return [(value, (Relation("=", term, value),)) for value in _members(declared.domain)]
        case s.Indicator(conditions):
            return _either(conditions, s.ONE, s.ZERO)
        case s.Cases(((value, conditions), *rest)) if shape_of(value) == shape_of(term):
            return _either(conditions, value, s.Cases(tuple(rest)) if rest else term)
        case s.Call("abs", (x,)):
            return _either((Relation("<=", s.ZERO, x),), x, s.Neg(x))
        case s.Call("sign", (x,)):
            signs: dict[int, s.Comparison] = {-1: "<", 0: "=", 1: ">"}
            return [(s.number(value), (Relation(sign, x, s.ZERO),)) for value, sign in signs.items()]
        case s.Call("max" | "min" as function, (first, *rest)) if rest:
            other = s.Call(function, tuple(rest)) if rest[1:] else rest[0]
            return _either((Relation(">=" if function == "max" else "<=", first, other),), first, other)
    return []


def _either(conditions: tuple[Relation, ...], then: Expr, otherwise: Expr) -> list[Branch]:
    denials = [denial for condition in conditions if (denial := negation(condition))]
    if len(denials) < len(conditions):
        return []
    return [(then, conditions), *((otherwise, (denial,)) for denial in denials)]


def _members(domain: s.Domain) -> list[Expr]:
    match domain:
        case s.Domain(values=values) if values:
            return [s.Number(value) for value in values]
        case s.Domain(s.Number(low), s.Number(high), integer=True) if high - low < 8:
            return [s.number(value) for value in range(int(low), int(high) + 1)]
    return []


@dataclass(frozen=True)
class Induction:
    """What induction on an index asks for: the base case, and the step from the hypotheses at `fixed`."""

    fixed: Size
    base: Relation
    hypotheses: tuple[Relation, ...]
    step: Relation


def induction_on(claim: Relation, name: str) -> Induction | None:
    """None unless the index is free in the claim, starts at a number, and ends where no other index says."""
    index = free_indices(claim).get(name)
    if index is None or not isinstance(first := index.range.first, s.Number) or free_indices(index.range):
        return None
    taken = {part.name for part in reach(claim) if isinstance(part, Size | Index)}
    fixed = Size(fresh_name(name, taken), int(first.value))
    following = plus(fixed, s.ONE)
    hypotheses = (substitute(claim, {name: fixed}), *within(following, index.range)[1:])
    return Induction(
        fixed, substitute(claim, {name: first}), hypotheses, substitute(claim, {name: following})
    )


def induction(claim: Relation, name: str, search: Search) -> Theorem | None:
    """P(t) for all t, from P(first), and P(n + 1) given P(n) for an n of which nothing else is supposed."""
    plan = induction_on(claim, name)
    theorems = plan and establish([plan.base, plan.step], search)
    if not plan or not theorems:
        return None
    base, step = theorems
    axis = free_indices(claim)[name].range
    steps = s.Range(axis.first, axis.last if axis.last == s.INFINITY else minus(axis.last, s.ONE))
    hypotheses = [*base.hypotheses, *(each for each in step.hypotheses if each not in plan.hypotheses)]
    conditions = [
        *base.side_conditions,
        *(_for_all(each, plan.fixed, name, steps) for each in step.side_conditions),
    ]
    if any(_mentions(each, plan.fixed) for each in hypotheses + conditions):
        return None
    return conclude(claim, "induction", theorems, hypotheses=hypotheses, side_conditions=conditions)


def _for_all(relation: Relation, fixed: Size, name: str, axis: s.Range) -> Relation:
    index = Index(fresh_name(name, {part.name for part in walk(relation) if isinstance(part, Index)}), axis)
    return transform(relation, lambda part: index if part == fixed else part)


def _mentions(node: Node, size: Size) -> bool:
    return any(isinstance(part, Size) and part.name == size.name for part in reach(node))


def abstraction(
    claim: Relation, facts: Sequence[Theorem], prove: Callable[[Relation, list[Relation]], Theorem | None]
) -> Theorem | None:
    """What follows whatever the defined symbols stand for follows with their definitions.

    Not so for derivatives and the like, which depend on what varies inside a definition, nor for a symbol
    that stands for a limit, which need not exist.
    """
    relations = [claim, *(fact.claim for fact in facts)]
    parts = [part for relation in relations for part in walk(relation)]
    defined = dict.fromkeys(
        p.declaration for p in parts if isinstance(p, s.Symbol) and p.declaration.definition
    )
    free = {each: _unknown_like(each, f"?{n}") for n, each in enumerate(defined)}
    if any(isinstance(part, VARYING) for part in parts) or not all(is_finite(s.Symbol(d)) for d in defined):
        return None
    general, *given = (_renamed(relation, free) for relation in relations)
    theorem = prove(general, given)
    if theorem is None or not theorem.proves(general) or not set(theorem.hypotheses) <= set(given):
        return None
    used = [fact for fact, each in zip(facts, given, strict=True) if each in theorem.hypotheses]
    back = {new: old for old, new in free.items()}
    conditions = [_renamed(each, back) for each in theorem.side_conditions]
    conditions += [each for fact in used for each in fact.side_conditions]
    hypotheses = [each for fact in used for each in fact.hypotheses]
    return conclude(claim, theorem.rule, [*used, theorem], hypotheses=hypotheses, side_conditions=conditions)


def _unknown_like(defined: s.Declaration, mark: str) -> s.Declaration:
    whole = not defined.shape and is_whole(s.Symbol(defined, defined.indices))
    return replace(defined, domain=s.Domain(integer=whole), definition=None, mark=mark)


def _renamed(relation: Relation, names: Mapping[s.Declaration, s.Declaration]) -> Relation:
    def rename(part: Node) -> Node:
        known = isinstance(part, s.Symbol) and part.declaration in names
        return (
            s.Symbol(names[part.declaration], part.indices) if known and isinstance(part, s.Symbol) else part
        )

    return transform(relation, rename)


def where_defined(claim: Relation, theorem: Theorem) -> Theorem | None:
    """A claim is only made where it is defined, so those conditions are side conditions and no hypotheses."""
    if (conditions := definedness(claim)) is None or not theorem.proves(claim):
        return None
    hypotheses = [each for each in theorem.hypotheses if each not in conditions]
    conditions = (*conditions, *theorem.side_conditions)
    return conclude(claim, theorem.rule, [theorem], hypotheses=hypotheses, side_conditions=conditions)


def defined(hypothesis: Relation) -> list[Theorem]:
    """To suppose a relation is to suppose that its sides are defined."""
    return [conclude(each, "hypothesis", hypotheses=[hypothesis]) for each in definedness(hypothesis) or ()]


def discharge(theorem: Theorem, proof: Theorem) -> Theorem:
    """A side condition that has been proved gives way to whatever its proof rests on."""
    kept = [condition for condition in theorem.side_conditions if not proof.proves(condition)]
    conditions = [*kept, *proof.side_conditions]
    return conclude(theorem.claim, theorem.rule, [theorem, proof], side_conditions=conditions)
