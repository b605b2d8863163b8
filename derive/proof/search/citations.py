"""The instances of lemmas that speak of a claim's terms."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice, permutations, product

from derive.notation import syntax as s
from derive.notation.building import factors, log, multiply
from derive.notation.shapes import SCALAR, length, shape_of
from derive.notation.syntax import Expr, Relation
from derive.notation.trees import free_indices, walk
from derive.proof import kernel
from derive.proof.kernel import Lemma, Theorem, Value
from derive.proof.relations import bare
from derive.proof.search.matching import Values, atoms, match, match_all, plain
from derive.proof.search.tasks import LINEAR, PRODUCTS, Task

MOST_INSTANCES = 12  # of one form of a lemma


@dataclass(frozen=True)
class _Form:
    """A form of a lemma, with the terms by which it is recognised and the names that need values."""

    lemma: Lemma
    patterns: tuple[Expr, ...]
    unknowns: frozenset[str]


@cache
def _forms() -> tuple[_Form, ...]:
    lemmas = [lemma for name in kernel.lemma_names() for lemma in kernel.lemma_forms(name)]
    return tuple(
        _Form(
            each,
            (*_patterns(each.claim.left), *_patterns(each.claim.right)),
            _unknowns(each.claim, *each.hypotheses),
        )
        for each in lemmas
    )


def _patterns(side: Expr) -> Iterator[Expr]:
    if isinstance(side, s.Mul) and not _is_arithmetic(side):
        yield side
    else:
        yield from (atom for atom in atoms(side) if not isinstance(atom, s.Symbol | s.Size))


def _unknowns(*parts: s.Node) -> frozenset[str]:
    nodes = [node for part in parts for node in walk(part)]
    sizes = frozenset(node.name for node in nodes if isinstance(node, s.Size))
    return sizes | {node.declaration.name for node in nodes if isinstance(node, s.Symbol)}


def _is_arithmetic(term: Expr) -> bool:
    match term:
        case s.Pow(base, exponent):
            small = exponent in (s.number(2), s.number(-1), s.Neg(s.ONE))
            return small and not isinstance(plain(base), s.BigOp)
        case s.Mul(parts):
            return all(shape_of(part) == SCALAR for part in parts)
    return not isinstance(term, s.Call | s.BigOp | s.Limit)


def lemma_instances(
    task: Task,
    fresh: Sequence[Expr],
    terms: Sequence[Expr],
    relations: Sequence[Relation],
    may_help: Callable[[Relation], bool],
) -> Iterator[Theorem]:
    """The inequalities that lemmas give of the fresh terms, where they may help and their hypotheses hold."""
    starts = [term for term in fresh if not _is_arithmetic(term) and shape_of(term) == SCALAR]
    starts += [each for pair in permutations(starts, 2) for each in _log_ratios(*pair)]
    inverses = [each for relation in relations for each in _inverses(relation, starts)]
    starts = list(
        dict.fromkeys([*starts, *(each for term in starts for each in _rewritings(term)), *inverses])
    )
    constants = s.Call("log", (s.ONE,)), s.Call("exp", (s.ZERO,))
    others = list(dict.fromkeys([*starts, *(term for term in terms if not _is_arithmetic(term)), *constants]))
    wanted = ("<", "<=") if task.claim.sign == "<" else ("<=",)
    for form in sorted(_forms(), key=lambda each: len(each.lemma.hypotheses)) if starts else ():
        if form.lemma.claim.sign in wanted:
            matches = (
                match(pattern, term, {}, schematic=True) for pattern in form.patterns for term in starts
            )
            choices = (
                each
                for found in matches
                for values in found
                for each in _completed(task, form, values, others)
            )
            for values in islice(_helpful(task, form.lemma, choices, may_help), MOST_INSTANCES):
                if cited := kernel.cite(form.lemma, values, task.claim.where, task.deeper):
                    yield cited


def _helpful(
    task: Task, lemma: Lemma, choices: Iterable[Values], may_help: Callable[[Relation], bool]
) -> Iterator[Values]:
    seen = []
    for values in choices:
        if values not in seen:
            seen.append(values)
            if may_help(kernel.instantiated(lemma.claim, values, free_indices(task.claim).keys())):
                yield values


def _rewritings(term: Expr) -> Iterator[Expr]:
    """Terms that are this one but for a factor: log(1/x), a mean for a sum, e^(p log a) for a^p."""
    match term:
        case s.Call("log", (argument,)):
            yield log(s.Pow(argument, s.number(-1)))
        case s.Mul(parts):
            yield multiply(*(part for part in parts if shape_of(part) != SCALAR))
        case s.Pow(base, exponent) if not isinstance(exponent, s.Number):
            yield s.Call("exp", (multiply(exponent, log(base)),))
        case s.BigOp("sum", index, body) if factors(body) and _is_logarithm(last := factors(body)[-1]):
            weights = factors(body)[:-1] or (s.Div(s.ONE, length(index.range)),)
            yield from (replace(term, body=multiply(*weights, each)) for each in (last, *_rewritings(last)))


def _log_ratios(first: Expr, second: Expr) -> Iterator[Expr]:
    """Σ w log(a/b), from Σ w log a and Σ w log b."""
    match first, second:
        case (
            s.BigOp("sum", index, s.Mul((*weights, s.Call("log", (a,))))),
            s.BigOp("sum", other, s.Mul((*same, s.Call("log", (b,))))),
        ) if (index, weights) == (other, same):
            yield s.BigOp("sum", index, multiply(*weights, log(s.Div(a, b))))


def _is_logarithm(term: Expr) -> bool:
    return isinstance(term, s.Call) and term.function == "log"


def _inverses(relation: Relation, terms: Sequence[Expr]) -> Iterator[Expr]:
    """Where f(a) is compared with b: f(f⁻¹(b)), and f⁻¹ of both sides."""
    for side, other in (relation.left, relation.right), (relation.right, relation.left):
        *scale, term = map(plain, factors(side) or (side,))
        bound = s.Div(other, multiply(*scale)) if scale else other
        if term not in terms or other == s.ZERO:
            continue
        if not isinstance(term, s.Call):
            yield from (log(term), log(bound)) if isinstance(term, s.Pow) else ()
        elif term.function == "sqrt":
            yield s.Call("sqrt", (s.Pow(bound, s.number(2)),))
        elif term.function in ("exp", "log"):
            inverse: s.Function = "log" if term.function == "exp" else "exp"
            undone = s.Call(inverse, (bound,))
            yield from (replace(term, arguments=(undone,)), s.Call(inverse, (term,)), undone)


def _completed(task: Task, form: _Form, values: Values, terms: Sequence[Expr]) -> Iterator[Values]:
    """Values for all of a lemma's unknowns: from further patterns, or else from the claim's indices."""
    if not (missing := form.unknowns - values.keys()):
        yield values
    elif patterns := [each for each in form.patterns if _unknowns(each) & missing]:
        for pattern, term in product(patterns, terms):
            for more in match(pattern, term, values, schematic=True):
                yield from _completed(task, form, more, terms) if len(more) > len(values) else ()
    elif missing == {"j"}:
        inside = (each for each in free_indices(task.claim).values() if each.range.last == values["n"].body)
        yield from ({**values, "j": Value(index)} for index in inside)


def from_lemma(task: Task) -> Theorem | None:
    """The claim is a lemma's, and facts tell what the rest of the lemma stands for."""
    claim = task.claim
    if claim.sign != "!=" and all(_is_arithmetic(plain(side)) for side in (claim.left, claim.right)):
        return None
    for form in _forms():
        stated = form.lemma.claim
        if stated.sign == claim.sign:
            for begun in match_all((stated.left, stated.right), (claim.left, claim.right), {}, True):
                for values in islice(_from_facts(form, begun, task.prover.facts), MOST_INSTANCES):
                    cited = kernel.cite(
                        form.lemma, values, claim.where, task.search(max(task.depth - 1, PRODUCTS))
                    )
                    if cited and (theorem := _restated(task, cited)):
                        return theorem
    return None


def _from_facts(form: _Form, values: Values, facts: Sequence[Theorem]) -> Iterator[Values]:
    if form.unknowns <= values.keys():
        yield values
        return
    for wanted, fact in product(form.lemma.hypotheses, reversed(facts)):
        if wanted.sign == fact.claim.sign == "=":
            found = match_all((wanted.left, wanted.right), (fact.claim.left, fact.claim.right), values, True)
            yield from (more for more in found if form.unknowns <= more.keys())


def _restated(task: Task, theorem: Theorem) -> Theorem | None:
    """The claim, from a theorem that says the same in other letters."""
    claim = task.claim
    if theorem.proves(claim):
        return theorem
    said = bare(theorem.claim)
    links = [Relation("=", claim.left, said.left), said, Relation("=", said.right, claim.right)]
    needed = [link for link in links if link is said or link.left != link.right]
    return kernel.transitivity(claim, needed, task.search(LINEAR, theorem))
