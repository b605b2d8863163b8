"""A graph as a list of NumPy calls, run a block of rows at a time where the data are long."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from math import prod
from typing import Any

import numpy as np

from numeric.arrays import Array, dense
from numeric.compiler.blocks import fold, row_blocks
from numeric.compiler.contraction import aligner, contraction, pairwise, with_strong_zero
from numeric.compiler.functions import COMPARISONS, FUNCTIONS, OF_MATRICES, REDUCTIONS
from numeric.compiler.tensors import Node, Tensor, ancestors, axes_of, build, rewritten

Step = tuple[int, Callable[..., Array], tuple[int, ...]]  # where the result goes, the call, its arguments
BLOCK = 400_000  # numbers that the intermediate results of one block may hold
ARITHMETIC = {"add": np.add, "subtract": np.subtract, "times": np.multiply, "divide": np.divide}
# Only a product that holds one of these can meet 0 · ∞ and still mean something.
SINGULAR = frozenset({"log", "log1p", "log slope", "power", "exp", *COMPARISONS})


class Program:
    """Computes some tensors from arrays given by name. An input that has rows has them first."""

    def __init__(self, outputs: Sequence[Tensor]) -> None:
        roots = [tensor.node for tensor in rewritten(outputs, lambda part: _two_at_a_time(pairwise(part)))]
        self.nodes = ancestors(roots)
        self.slot = {node: n for n, node in enumerate(self.nodes)}
        self.outputs = [self.slot[root] for root in roots]
        inputs = [node for node in self.nodes if node.op == "input"]
        self.whole = [(self.slot[node], str(node.detail)) for node in inputs if not node.by_row]
        self.by_row = [(self.slot[node], str(node.detail)) for node in inputs if node.by_row]
        width = sum(-prod(node.shape) for node in self.nodes if node.by_row)
        self.block_rows = max(BLOCK // max(width, 1), 192)
        self.calls = _calls(self.nodes)
        self.constants: list[Any] = [None] * len(self.nodes)
        with np.errstate(all="ignore"):
            _run(self._steps(node for node in self.nodes if not node.inputs), self.constants)
        self.steps = self._steps(node for node in self.nodes if node.inputs)

    def __call__(self, arrays: Mapping[str, Any]) -> list[Array]:
        values = self.constants.copy()
        for slot, name in self.whole:
            values[slot] = arrays[name]
        rows = arrays[self.by_row[0][1]].shape[0] if self.by_row else 0
        with np.errstate(all="ignore"):
            if rows <= self.block_rows:
                for slot, name in self.by_row:
                    values[slot] = dense(arrays[name])
                _run(self.steps, values)
            else:
                for once, by_block, results in self._passes:
                    _run(once, values)
                    if results:
                        self._pass(by_block, results, arrays, values, rows)
        return [values[slot] for slot in self.outputs]

    def _steps(self, nodes: Iterable[Node]) -> list[Step]:
        return [
            (self.slot[node], self.calls[node], tuple(self.slot[part.node] for part in node.operands))
            for node in nodes
            if node.op != "input"
        ]

    @cached_property
    def _passes(self) -> list[tuple[list[Step], list[Step], list[Node]]]:
        """For each pass over the rows: what to compute before it, what for each block, and what it yields."""
        waits: dict[Node, int] = {}
        for node in self.nodes:
            waits[node] = max((waits[part] + part.reduces_rows for part, _ in node.operands), default=0)
        passes = []
        for number in range(max(waits.values()) + 1):
            due = [node for node in self.nodes if waits[node] == number and node.inputs]
            results = [n for n in due if n.reduces_rows or (n.by_row and self.slot[n] in self.outputs)]
            needed = ancestors(results, lambda node, results=results: node.by_row or node in results)  # type: ignore[misc]
            once = self._steps(node for node in due if not node.by_row and not node.reduces_rows)
            passes.append((once, self._steps(n for n in needed if n.by_row or n in results), results))
        return passes

    def _pass(
        self, steps: list[Step], results: list[Node], arrays: Mapping[str, Any], values: list[Any], rows: int
    ) -> None:
        totals = [node for node in results if not node.by_row]
        filled = {self.slot[node]: node.shape for node in results if node.by_row}
        for slot, shape in filled.items():
            values[slot] = np.empty([rows if length < 0 else length for length in shape])
        used = {slot for _, _, arguments in steps for slot in arguments} | filled.keys()

        def work(block: slice) -> list[Array]:
            local = values.copy()
            for slot, name in self.by_row:
                if slot in used:
                    local[slot] = np.asfortranarray(dense(arrays[name][block]))
            _run(steps, local)
            for slot, shape in filled.items():
                values[slot][tuple(block if length < 0 else slice(None) for length in shape)] = local[slot]
            return [local[self.slot[node]] for node in totals]

        def join(first: list[Array], second: list[Array]) -> list[Array]:
            return [REDUCTIONS.get(n.op, np.add)(a, b) for n, a, b in zip(totals, first, second, strict=True)]

        for node, total in zip(totals, fold(work, row_blocks(rows, self.block_rows), join), strict=True):
            values[self.slot[node]] = total


def _run(steps: Sequence[Step], values: list[Any]) -> None:
    fetch = values.__getitem__
    for slot, call, arguments in steps:
        values[slot] = call(*map(fetch, arguments))


def _two_at_a_time(tensor: Tensor) -> Tensor:
    """A sum of many terms as sums and differences of two, the terms with fewest axes first."""
    if tensor.node.op != "add":
        return tensor
    total, *terms = sorted(tensor.parts()[0], key=lambda term: (term.node.by_row, len(term.axes)))
    for number, term in enumerate(terms, 1):
        axes = tensor.axes if number == len(terms) else axes_of([total, term])
        if negated := _negation_of(term):
            total = build("subtract", [total, negated], axes)
        elif negated := _negation_of(total):
            total = build("subtract", [term, negated], axes)
        else:
            total = build("add", [total, term], axes)
    return total


def _negation_of(tensor: Tensor) -> Tensor | None:
    parts = tensor.parts()[0] if tensor.node.op == "times" else []
    others = [part for part in parts if part.value != -1]
    return others[0] if len(others) == 1 else None


def _calls(nodes: Sequence[Node]) -> dict[Node, Callable[..., Array]]:
    singular: set[Node] = set()
    calls = {}
    for node in nodes:
        if node.op in SINGULAR or any(part in singular for part, _ in node.operands):
            singular.add(node)
        if node.op != "input":
            scaling = any(part.op == "constant" for part, _ in node.operands)
            guard = node.op == "times" and node in singular and not scaling
            calls[node] = with_strong_zero(_call(node)) if guard else _call(node)
    return calls


def _call(node: Node) -> Callable[..., Array]:
    if node.op == "constant":
        return partial(np.array, node.detail)
    if node.op == "positions":
        return partial(np.arange, node.shape[0], dtype=float)
    if node.op in OF_MATRICES:
        return OF_MATRICES[node.op]
    rank, subscripts = len(node.shape), node.operands[0].subscripts
    if node.op in ("sum", "transpose", *REDUCTIONS):
        order = sorted(range(len(subscripts)), key=subscripts.__getitem__)
        reduce, over = REDUCTIONS.get(node.op, np.add).reduce, tuple(range(rank, len(order)))
        return (lambda x: reduce(x.transpose(order), over)) if over else (lambda x: x.transpose(order))
    if max(subscripts, default=-1) >= rank:
        return contraction(node)
    function: Callable[..., Array] = ARITHMETIC.get(node.op) or FUNCTIONS[node.op].evaluate
    if node.by_row and node.op in ARITHMETIC:
        function = partial(function, order="C")
    aligners = [aligner(part.subscripts, rank) for part in node.operands]
    if not any(aligners):
        return function
    first, second = (align or np.asanyarray for align in (aligners[0], aligners[-1]))
    return (
        (lambda x, y: function(first(x), second(y))) if len(aligners) == 2 else (lambda x: function(first(x)))
    )
