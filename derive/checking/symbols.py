"""Which symbols a formula depends on, and the same formula in other symbols."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from derive.notation.syntax import Declaration, Derivative, Integral, Node, Relation, Shorthand, Size, Symbol
from derive.notation.trees import N, children, transform, walk


@lru_cache(maxsize=1024)
def symbols_of(node: Node) -> frozenset[Declaration]:
    """The unknowns on which the value depends. Definitions are seen through."""
    found: set[Declaration] = set()
    for declared in written_symbols(node):
        found |= {declared} if declared.definition is None else symbols_of(declared.definition)
    return frozenset(found)


def written_symbols(node: Node) -> list[Declaration]:
    """The symbols that stand in the formula itself or in what a shorthand means, in the order of reading."""
    found, pending = [], [node]
    while pending:
        part = pending.pop()
        found += [part.declaration] if isinstance(part, Symbol) else []
        pending += [part.meaning] if isinstance(part, Shorthand) else reversed(children(part))
    return list(dict.fromkeys(found))


def sizes_of(node: Node) -> frozenset[Size]:
    return frozenset(part for part in walk(node) if isinstance(part, Size))


def bearing_on(claims: Sequence[Relation], facts: Sequence[Relation]) -> list[Relation]:
    """The facts that share a symbol with the claims or with such a fact, and those about sizes alone."""
    reached, count = {declared for claim in claims for declared in symbols_of(claim)}, -1
    if not all(map(symbols_of, claims)):
        return list(facts)
    while count != len(reached):
        count = len(reached)
        reached.update(*(symbols_of(fact) for fact in facts if reached & symbols_of(fact)))
    return [fact for fact in facts if symbols_of(fact) <= reached]


def derivatives_in(node: Node) -> list[Derivative]:
    return [part for part in walk(node) if isinstance(part, Derivative)]


def redeclare(node: N, change: Callable[[Declaration], Declaration]) -> N:
    """The formula with each symbol changed, inside definitions too."""
    changed: dict[Declaration, Declaration] = {}

    def declaration(old: Declaration) -> Declaration:
        if old not in changed:
            inner = old.definition and transform(old.definition, visit)
            changed[old] = change(old if inner == old.definition else replace(old, definition=inner))
        return changed[old]

    def visit(part: Any) -> Any:
        if isinstance(part, Symbol):
            return Symbol(declaration(part.declaration), part.indices)
        return Integral(declaration(part.variable), part.body) if isinstance(part, Integral) else part

    return transform(node, visit)
