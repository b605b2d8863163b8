"""The instances of facts that speak of a claim's terms."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product

from derive.notation import syntax as s
from derive.notation.syntax import Expr, Index, Relation
from derive.notation.trees import free_indices, fresh_name, walk
from derive.proof import kernel
from derive.proof.kernel import Theorem, Value
from derive.proof.search.matching import match, match_all
from derive.proof.search.tasks import LINEAR, Task, found

MOST_INSTANCES = 8  # of one fact


def fact_instances(task: Task, facts: Iterable[Theorem], terms: Sequence[Expr]) -> Iterator[Theorem]:
    """Each fact at the indices with which its symbols occur among the terms."""
    for fact in facts:
        if not (free_indices(fact.claim) or fact.claim.where):
            yield fact
            continue
        choices = islice(_index_values(fact.claim, terms, free_indices(task.claim)), MOST_INSTANCES)
        yield from found(
            kernel.instance(fact, values, task.claim.where, task.search(LINEAR)) for values in choices
        )


def _index_values(
    fact: Relation, terms: Sequence[Expr], outer: dict[str, Index]
) -> Iterator[dict[str, Expr]]:
    variables = free_indices(fact)
    triggers = [
        part for part in walk(fact) if isinstance(part, s.Symbol | s.Entry | s.Pow) and free_indices(part)
    ]
    indexed = [term for term in terms if isinstance(term, s.Symbol | s.Entry | s.Pow)]
    matches = (values for trigger in triggers for term in indexed for values in match(trigger, term, {}))
    seen = []
    for values in matches if triggers else [{}]:
        options = [
            [values[name].body] if name in values else _stand_ins(index, outer)
            for name, index in variables.items()
        ]
        for choice in product(*options):
            clash = any(
                outer.get(name, index) != index
                for each in choice
                for name, index in free_indices(each).items()
            )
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
            for values in match_all(
                (fact.claim.left, fact.claim.right), (claim.left, claim.right), {}, False
            ):
                chosen = {
                    name: values.get(name, Value(index)).body
                    for name, index in free_indices(fact.claim).items()
                }
                theorem = kernel.instance(fact, chosen, claim.where, task.search(max(task.depth - 1, LINEAR)))
                if theorem and theorem.proves(claim):
                    return theorem
    return None
