"""The instances of facts and of lemmas that speak of a claim's terms."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, product

from derive.notation import syntax as s
from derive.notation.shapes import SCALAR, shape_of
from derive.notation.syntax import Expr, Index, Relation
from derive.notation.trees import free_indices, fresh_name, walk
from derive.proof import kernel
from derive.proof.kernel import Lemma, Theorem, Value
from derive.proof.relations import ascending
from derive.proof.search.matching import Values, atoms, match, match_all, plain
from derive.proof.search.tasks import Task, found

MOST_INSTANCES = 8  # of one fact or one form of a lemma


def fact_instances(task: Task, facts: Iterable[Theorem], terms: Sequence[Expr]) -> Iterator[Theorem]:
    """Each fact at the indices with which its symbols occur among the terms."""
    for fact in facts:
        if not (free_indices(fact.claim) or fact.claim.where):
            yield fact
            continue
        choices = islice(_index_values(fact.claim, terms, free_indices(task.claim)), MOST_INSTANCES)
        yield from found(kernel.instance(fact, values, task.claim.where, task.search(0)) for values in choices)


def _index_values(fact: Relation, terms: Sequence[Expr], outer: dict[str, Index]) -> Iterator[dict[str, Expr]]:
    variables = free_indices(fact)
    triggers = [part for part in walk(fact) if isinstance(part, s.Symbol | s.Entry | s.Pow) and free_indices(part)]
    indexed = [term for term in terms if isinstance(term, s.Symbol | s.Entry | s.Pow)]
    matches = (values for trigger in triggers for term in indexed for values in match(trigger, term, {}))
    seen = []
    for values in matches if triggers else [{}]:
        options = [
            [values[name].body] if name in values else _stand_ins(index, outer) for name, index in variables.items()
        ]
        for choice in product(*options):
            clash = any(outer.get(name, index) != index for each in choice for name, index in free_indices(each).items())
            if not clash and choice not in seen:
                seen.append(choice)
                yield dict(zip(variables, choice, strict=True))


def _stand_ins(index: Index, outer: dict[str, Index]) -> list[Expr]:
    """The claim's indices over the same range, or else a new one."""
    alike: list[Expr] = [other for other in outer.values() if other.range == index.range]
    return alike or [Index(fresh_name(index.name, outer), index.range)]


def from_fact(task: Task) -> Theorem | None:
    """The claim is a fact at some values of its indices."""
    claim = task.claim
    for fact in task.prover.facts:
        if fact.proves(claim):
            return fact
        if fact.claim.sign == claim.sign:
            for values in match_all((fact.claim.left, fact.claim.right), (claim.left, claim.right), {}, False):
                chosen = {name: values.get(name, Value(index)).body for name, index in free_indices(fact.claim).items()}
                theorem = kernel.instance(fact, chosen, claim.where, task.search(max(task.depth - 1, 0)))
                if theorem and theorem.proves(claim):
                    return theorem
    return None


def all_lemmas() -> Iterator[Lemma]:
    return (lemma for name in kernel.lemma_names() for lemma in kernel.lemma_forms(name))


def lemma_instances(task: Task, terms: Sequence[Expr]) -> Iterator[Theorem]:
    """The inequalities that the lemmas give for the terms, where their hypotheses can be shown."""
    scalars = [term for term in terms if shape_of(term) == SCALAR and not _is_polynomial(term)]
    if not scalars:
        return
    candidates = list(dict.fromkeys([*scalars, *_relatives(scalars)]))
    for lemma in all_lemmas():
        if lemma.claim.sign in ("<", "<="):
            patterns = [atom for side in (lemma.claim.left, lemma.claim.right) for atom in _patterns(side)]
            choices = [
                values
                for start in patterns
                for term in scalars + [each for each in candidates if _is_reciprocal_log(each)]
                for begun in match(start, term, {}, schematic=True)
                for values in _completed(lemma, begun, patterns, candidates)
                if len({value.body for value in values.values()}) > 1 or len(values) == 1
            ]
            distinct = [values for at, values in enumerate(choices) if values not in choices[:at]]
            for values in distinct[: 3 * MOST_INSTANCES]:
                if _worth_citing(lemma, values) and (cited := kernel.cite(lemma, values, task.claim.where, task.deeper)):
                    yield cited


def _worth_citing(lemma: Lemma, values: Values) -> bool:
    """A lemma that compares f(a) with f(b) says nothing when a is b."""
    return not ("a" in values and values.get("b") == values["a"] and not values["a"].indices)


def _is_polynomial(term: Expr) -> bool:
    match term:
        case s.Pow(base, exponent):
            return exponent in (s.number(2), s.number(-1)) and not isinstance(plain(base), s.BigOp)
        case s.Mul(factors):
            return all(shape_of(factor) == SCALAR for factor in factors)
    return not isinstance(term, s.Call | s.BigOp)


def _patterns(side: Expr) -> Iterator[Expr]:
    if isinstance(side, s.Mul) and not _is_polynomial(side):
        yield side
    else:
        yield from (atom for atom in atoms(side) if not isinstance(atom, s.Symbol | s.Size))


def _is_reciprocal_log(term: Expr) -> bool:
    match term:
        case s.Call("log", (s.Pow(_, s.Number(value)),)):
            return value == -1
        case s.BigOp("sum"):
            return any(_is_reciprocal_log(part) for part in walk(term.body) if isinstance(part, s.Call))
    return False


def _relatives(terms: Sequence[Expr]) -> Iterator[Expr]:
    """Terms that the normal form relates to these: log(1/x) to log x, and exp(log x) to x."""
    for term in terms:
        match term:
            case s.Call("log", (argument,)):
                yield from (s.Call("log", (s.Pow(argument, s.number(-1)),)), s.Call("log", (s.ONE,)))
            case s.Call("exp"):
                yield s.Call("exp", (s.ZERO,))
            case s.BigOp("sum", _, s.Mul((*weights, s.Call("log", (argument,))))):
                yield replace(term, body=s.Mul((*weights, s.Call("log", (s.Pow(argument, s.number(-1)),)))))


def _unknowns(lemma: Lemma, *parts: s.Node) -> set[str]:
    nodes = [node for part in parts or (lemma.claim, *lemma.hypotheses) for node in walk(part)]
    sizes = {node.name for node in nodes if isinstance(node, s.Size)}
    return sizes | {node.declaration.name for node in nodes if isinstance(node, s.Symbol)}


def _completed(lemma: Lemma, values: Values, patterns: Sequence[Expr], terms: Sequence[Expr]) -> Iterator[Values]:
    """Values for all of a lemma's unknowns, found by matching further patterns."""
    if not (missing := _unknowns(lemma) - values.keys()):
        yield values
        return
    pattern = next((each for each in patterns if _unknowns(lemma, each) & missing), None)
    for term in terms if pattern else ():
        for more in match(pattern, term, values, schematic=True):
            if len(more) > len(values):
                yield from _completed(lemma, more, patterns, terms)


def from_lemma(task: Task) -> Theorem | None:
    """The claim is a lemma's, and facts tell what the rest of the lemma stands for."""
    claim = task.claim
    for lemma in all_lemmas():
        if lemma.claim.sign == claim.sign:
            for begun in match_all((lemma.claim.left, lemma.claim.right), (claim.left, claim.right), {}, True):
                for values in islice(_from_facts(lemma, begun, task.prover.facts), MOST_INSTANCES):
                    cited = kernel.cite(lemma, values, claim.where, task.deeper)
                    if cited and (theorem := restated(task, cited)):
                        return theorem
    return None


def _from_facts(lemma: Lemma, values: Values, facts: Sequence[Theorem]) -> Iterator[Values]:
    if _unknowns(lemma) <= values.keys():
        yield values
        return
    for wanted, fact in product(lemma.hypotheses, reversed(facts)):
        have = ascending(fact.claim)
        if wanted.sign == have.sign == "=":
            for more in match_all((wanted.left, wanted.right), (have.left, have.right), values, True):
                if _unknowns(lemma) <= more.keys():
                    yield more


def restated(task: Task, theorem: Theorem) -> Theorem | None:
    """The claim, from a theorem that says the same in other letters."""
    claim, said = task.claim, theorem.claim
    if theorem.proves(claim):
        return theorem
    links = [Relation("=", claim.left, said.left), replace(said, where=()), Relation("=", said.right, claim.right)]
    needed = [link for link in links if link.left != link.right or link.sign != "="]
    return kernel.transitivity(claim, needed, task.search(0, theorem))
