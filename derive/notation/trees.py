"""Walking and rebuilding syntax trees, with care for bound indices."""

from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import count
from typing import Any, TypeVar, cast

from derive.notation.syntax import (
    BigOp,
    Constant,
    Entry,
    Expr,
    Index,
    Limit,
    Node,
    Number,
    Size,
    Symbol,
    kept,
)

N = TypeVar("N", bound=Node)
_LEAVES = (Size, Number, Constant)


def _fields(node: Any) -> list[Any]:
    return [getattr(node, name) for name in node.__match_args__]


@kept("_children")
def children(node: Node) -> tuple[Node, ...]:
    """The nodes directly inside. A declaration is not a node, so definitions are not entered."""
    found, pending = [], _fields(node)
    for part in pending:
        if isinstance(part, Node):
            found.append(part)
        elif type(part) is tuple:
            pending += part
    return tuple(found)


def walk(node: Node) -> Iterator[Node]:
    """The node and all that it holds, parents first."""
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(reversed(children(node)))


def rebuild(node: N, change: Callable[[Any], Any]) -> N:
    """The same node with `change` applied to each child."""
    if type(node) in _LEAVES:
        return node

    def visit(part: Any) -> Any:
        if isinstance(part, Node):
            return change(part)
        return tuple(map(visit, part)) if isinstance(part, tuple) else part

    return type(node)(*map(visit, _fields(node)))


def transform(node: N, change: Callable[[Any], Any]) -> N:
    """Apply `change` to every node, children first. It must bring in no free index: see `substitute`."""
    return cast(N, change(rebuild(node, lambda child: transform(child, change))))


def free_indices(node: Node) -> dict[str, Index]:
    """The indices that no binder in the node binds, by name."""
    if isinstance(node, Index):
        plain = type(node.range.first) in _LEAVES and type(node.range.last) in _LEAVES
        return {node.name: node} if plain else free_indices(node.range) | {node.name: node}
    found: dict[str, Index] = {}
    for child in children(node):
        found |= free_indices(child)
    if isinstance(node, BigOp | Limit):
        del found[node.index.name]
        found |= free_indices(node.index.range)
    return found


def fresh_name(name: str, taken: Collection[str]) -> str:
    """The name with as many primes as make it new."""
    return next(new for primes in count() if (new := name + "'" * primes) not in taken)


def substitute(node: N, values: Mapping[str, Expr]) -> N:
    """Put values for free indices, all at once, renaming any binder that would capture one."""
    if isinstance(node, Index) and node.name in values:
        return cast(N, values[node.name])
    if isinstance(node, BigOp | Limit):
        free = free_indices(node)
        used = {name: value for name, value in values.items() if name in free}
        incoming = {name for value in used.values() for name in free_indices(value)}
        name = node.index.name
        name = fresh_name(name, incoming | free.keys()) if name in incoming else name
        values = used | {node.index.name: Index(name, substitute(node.index.range, used))}
    return rebuild(node, lambda child: substitute(child, values))


def definition_of(symbol: Symbol) -> Expr | None:
    """What a defined symbol stands for at its indices. None if it is not defined, or lacks an index."""
    declared = symbol.declaration
    arity = len(declared.indices)
    if declared.definition is None or len(symbol.indices) < arity:
        return None
    names = (index.name for index in declared.indices)
    value = substitute(declared.definition, dict(zip(names, symbol.indices, strict=False)))
    return Entry(value, symbol.indices[arity:]) if symbol.indices[arity:] else value
