"""The places at which a relation may be undefined, and the conditions under which each is reached."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from derive.algebra import scope
from derive.notation import syntax as s
from derive.notation.trees import children, definition_of, free_indices, fresh_name, substitute, walk

Guards = tuple[s.Relation, ...]


class Hazard(NamedTuple):
    node: s.Expr  # a quotient, a power or a function
    guards: Guards
    differentiated: bool


@lru_cache(maxsize=1024)
def hazards(relation: s.Relation) -> tuple[Hazard, ...]:
    """Innermost first, and through definitions."""
    parts = [(condition, ()) for condition in relation.where]
    with scope.entered(scope.Scope()):
        places = (*parts, (relation.left, relation.where), (relation.right, relation.where))
        return tuple(dict.fromkeys(h for part, guards in places for h in _hazards(part, guards, frozenset())))


@lru_cache(maxsize=4096)
def symbols(node: s.Node) -> frozenset[s.Declaration]:
    """The undefined symbols that a node's value depends on."""
    return frozenset[s.Declaration]().union(
        *(_under(n.declaration) for n in walk(node) if isinstance(n, s.Symbol))
    )


@lru_cache(maxsize=1024)
def _under(declaration: s.Declaration) -> frozenset[s.Declaration]:
    return frozenset([declaration]) if declaration.definition is None else symbols(declaration.definition)


def _hazards(node: s.Node, guards: Guards, varying: frozenset[s.Declaration]) -> Iterator[Hazard]:
    """`varying` holds the variables of the derivatives around the node."""
    scope.spend(1)
    match node:
        case s.Number() | s.Size() | s.Index():
            return
        case s.Symbol() if (meaning := definition_of(node)) is not None:
            yield from _hazards(meaning, guards, varying)
        case s.Symbol(declaration) if declaration.definition is not None:
            yield from _hazards(declaration.definition, (), varying)
        case s.Shorthand(_, _, meaning):
            yield from _hazards(meaning, guards, varying)
            return
        case s.Derivative(body, variable):
            yield from _hazards(variable, guards, varying)
            yield from _hazards(body, guards, varying | symbols(variable))
            return
        case s.BigOp(operator, index, body, conditions):
            taken = {name for part in (*guards, node) for name in free_indices(part)}
            new = (
                {index.name: s.Index(fresh_name(index.name, taken), index.range)}
                if index.name in taken
                else {}
            )
            conditions = tuple(substitute(condition, new) for condition in conditions)
            _refuse_jumps([*conditions, *[body] * (operator in ("max", "min"))], varying)
            for part in (index.range, *conditions):
                yield from _hazards(part, guards, varying)
            yield from _hazards(substitute(body, new) if new else body, guards + conditions, varying)
            return
        case s.Cases(cases):
            for value, conditions in cases:
                _refuse_jumps(list(conditions), varying)
                for condition in conditions:
                    yield from _hazards(condition, guards, varying)
                # A later case holds only where the earlier ones fail, which no list of relations can say.
                yield from _hazards(value, (*guards, *conditions, s.Relation("=", value, value)), varying)
            return
        case s.Indicator() | s.Call("floor" | "ceil" | "sign" | "max" | "min"):
            _refuse_jumps([node], varying)
        case s.Opaque() | s.Limit() | s.Integral() | s.ArgMax() if varying:
            raise scope.Unsupported("the derivative of something that the algebra cannot see into")
        case s.Integral() | s.ArgMax():
            return
        case s.Limit(index, body):
            yield from _hazards(s.BigOp("sum", index, body), guards, varying)
            return
    for child in children(node):
        yield from _hazards(child, guards, varying)
    if isinstance(node, s.Div | s.Pow | s.Call):
        yield Hazard(node, guards, bool(varying and varying & symbols(node)))


def _refuse_jumps(nodes: list[s.Node], varying: frozenset[s.Declaration]) -> None:
    if varying and any(varying & symbols(node) for node in nodes):
        raise scope.Unsupported("the derivative of a function with jumps or corners")
