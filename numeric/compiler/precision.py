"""Running a small program in 60 digits, where its formula would cancel in floats."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from numeric.arrays import Array
from numeric.compiler.program import Program


@cache
def _context() -> Any:
    from mpmath import MPContext

    context = MPContext()
    context.dps = 60
    return context


def precisely(program: Program, arrays: Mapping[str, Any]) -> list[Array]:
    """Floats serve where the program needs more than arithmetic, roots and inverses, or divides by zero."""
    widen = np.vectorize(_context().mpf, otypes=[object])
    try:
        results = program({name: widen(arrays[name]) for _, name in program.whole})
    except (ArithmeticError, AttributeError, TypeError):
        return program(arrays)
    return [np.asarray(result, dtype=float) for result in results]
