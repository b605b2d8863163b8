"""Corners that tie coordinates together, as in |y − wᵀx|, where moving one coordinate at a time gets stuck.

Newton's method follows the maximum of Q with each |t| rounded off to √(t² + ε²), as ε shrinks to nothing.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from numeric.arrays import Arrays
from numeric.compiler import tensors as t
from numeric.compiler.program import Program
from numeric.compiler.tensors import Tensor
from numeric.maximising.domains import Regions, contains
from numeric.maximising.newton import Newton
from numeric.problem import Problem

STAGES = 8  # ε is a tenth of the usual |t| in the first, and shrinks tenfold in each


class Smoothing:
    def __init__(self, problem: Problem, objective: Tensor, names: Sequence[str]) -> None:
        usual: list[Tensor] = []

        def rounded(tensor: Tensor) -> Tensor:
            op, parts = tensor.node.op, tensor.parts()[0]
            if (
                op not in ("abs", "max", "min")
                or not tensor.node.by_row
                or tensor.node.inputs.isdisjoint(names)
            ):
                return tensor
            gap = parts[0] if op == "abs" else parts[0] - parts[1]
            size = t.apply("abs", gap)
            mean = t.product(size, t.variable(t.WEIGHTS, gap.axes[-1:]), over=gap.axes)
            usual.append(mean / t.product(t.variable(t.WEIGHTS, gap.axes[-1:]), over=gap.axes))
            size = t.apply(
                "sqrt", t.apply("square", gap) + t.apply("square", t.variable(f"#width {len(usual)}"))
            )
            return size if op == "abs" else (parts[0] + parts[1] + size * (1 if op == "max" else -1)) * 0.5

        self.newton = Newton(problem, t.rewritten([objective], rounded)[0], names)
        self.usual, self.value = Program(usual), Program([objective])

    def __call__(self, arrays: Mapping[str, Any], regions: Regions, rows: float) -> Arrays:
        """The maximum moves nearly in proportion to ε, which tells where the next one, and the limit, lie."""
        usual = self.usual(arrays)
        found: Arrays = {}
        ahead: Arrays = {}
        for stage in range(1, STAGES + 1):
            widths = {f"#width {n}": size / 10**stage for n, size in enumerate(usual, 1)}
            before, found = found, self.newton({**arrays, **ahead, **widths}, regions, rows)
            share = 1 / 9 if stage == STAGES else 1 / 10
            ahead = {name: value + share * (value - before.get(name, value)) for name, value in found.items()}
            ahead = ahead if contains(regions, ahead) else found
        return max({}, found, ahead, key=lambda values: float(self.value({**arrays, **values})[0]))
