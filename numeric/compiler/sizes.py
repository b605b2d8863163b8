"""Reading the sizes N, K and D from the shapes of arrays."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from derive.em.model import bare_name
from derive.notation.syntax import Declaration, Node, Size
from derive.notation.trees import walk
from numeric.compiler.lowering import Scope


def sizes_in(node: Node) -> list[str]:
    return list(dict.fromkeys(part.name for part in walk(node) if isinstance(part, Size)))


def read_sizes(declarations: Iterable[Declaration], arrays: Mapping[str, Any]) -> dict[str, int]:
    """Each size, from the first array that shows it."""
    sizes: dict[str, int] = {}
    for declaration in declarations:
        shape = np.shape(arrays.get(bare_name(declaration), 0))
        for axis, length in zip(declaration.axes, shape, strict=False):
            unknown = [name for name in sizes_in(axis) if name not in sizes]
            if len(unknown) == 1:  # the axis may be longer or shorter than its size, as 0..n is
                sizes[unknown[0]] = length + 1 - Scope(sizes | {unknown[0]: 1}).axis(axis).length
    return sizes
