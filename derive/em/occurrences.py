"""Where symbols and unknowns occur in a formula."""

from collections.abc import Iterator

from derive.notation.syntax import Node, Number, Symbol
from derive.notation.trees import walk


def symbols_in(*nodes: Node) -> Iterator[Symbol]:
    return (part for node in nodes for part in walk(node) if isinstance(part, Symbol))


def is_instance(node: Node, unknown: Symbol) -> bool:
    """Whether the node is the unknown's symbol, at indices that may be the unknown's."""
    return (
        isinstance(node, Symbol)
        and node.declaration == unknown.declaration
        and not any(
            isinstance(a, Number) and isinstance(b, Number) and a != b
            for a, b in zip(node.indices, unknown.indices, strict=False)
        )
    )


def holds(node: Node, unknown: Symbol) -> bool:
    """Whether the unknown may occur in the node. μ₁ is not μ₂, but μ_l may be μ_k."""
    return any(is_instance(part, unknown) for part in walk(node))
