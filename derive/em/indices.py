"""Choosing letters for bound indices."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from derive.notation import syntax as s
from derive.notation.trees import N, free_indices, fresh_name, rebuild, substitute, walk

_LETTERS = "lmnhuvw"


def unshadowed(node: N, reserved: Collection[str] = ()) -> N:
    """The same formula, in which no binder reuses a letter that is free or bound around it, or has a prime.

    A new letter is not among the `reserved` ones.
    """
    used = {part.name for part in walk(node) if isinstance(part, s.Index)}

    def visit(part: Any, around: frozenset[str]) -> Any:
        if not isinstance(part, s.BigOp):
            return rebuild(part, lambda child: visit(child, around))
        index = part.index
        if index.name in around or "'" in index.name:
            taken = {*around, *used, *reserved}
            name = next((letter for letter in _LETTERS if letter not in taken), fresh_name(index.name, taken))
            index = replace(index, name=name)
            renamed = {part.index.name: index}
            conditions = tuple(substitute(condition, renamed) for condition in part.conditions)
            part = s.BigOp(part.operator, index, substitute(part.body, renamed), conditions)
        return rebuild(part, lambda child: visit(child, around | {index.name}))

    result: N = visit(node, frozenset(free_indices(node)))
    return result
