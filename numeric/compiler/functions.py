"""The functions that a graph may apply, each with its derivatives."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from numeric.arrays import Array
from numeric.compiler.tensors import Tensor, apply, constant, power


class Function(NamedTuple):
    evaluate: Callable[..., Any]
    slopes: Callable[..., Sequence[Tensor]] | None = None  # of (result, *arguments); None: piecewise constant


def _special(name: str, *leading: int) -> Callable[..., Any]:
    """One of SciPy's special functions, imported only by models that use it."""
    return lambda *arguments: getattr(import_module("scipy.special"), name)(*leading, *arguments)


def _comparison(compare: np.ufunc) -> Function:
    return Function(lambda left, right: compare(left, right).astype(float))


def _polygamma(order: int) -> Function:
    return Function(_special("polygamma", order), lambda _, x: [apply(f"polygamma{order + 1}", x)])


def _choice(choose: np.ufunc) -> Function:
    return Function(choose, lambda y, a, _: [apply("=", y, a), apply("!=", y, a)])


COMPARISONS = {
    "=": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}

FUNCTIONS: dict[str, Function] = {
    "exp": Function(np.exp, lambda y, _: [y]),
    "log": Function(np.log, lambda _, x: [apply("log slope", x)]),
    "log1p": Function(np.log1p, lambda _, x: [apply("log slope", x + 1)]),
    "log slope": Function(lambda x: 1 / x, lambda y, _: [-y * y]),
    "logaddexp": Function(np.logaddexp, lambda y, a, b: [apply("exp", a - y), apply("exp", b - y)]),
    "reciprocal": Function(lambda x: 1 / x, lambda y, _: [-y * y]),
    "square": Function(np.square, lambda _, x: [x * 2]),
    "sqrt": Function(np.sqrt, lambda y, _: [constant(0.5) / y]),
    "power": Function(np.power, lambda y, x, a: [a * power(x, a - 1), y * apply("log", x)]),
    "abs": Function(np.abs, lambda _, x: [apply("sign", x)]),
    "max": _choice(np.maximum),
    "min": _choice(np.minimum),
    "sin": Function(np.sin, lambda _, x: [apply("cos", x)]),
    "cos": Function(np.cos, lambda _, x: [-apply("sin", x)]),
    "tanh": Function(np.tanh, lambda y, _: [-y * y + 1]),
    "gamma": Function(_special("gamma"), lambda y, x: [y * apply("digamma", x)]),
    "loggamma": Function(_special("gammaln"), lambda _, x: [apply("digamma", x)]),
    "digamma": Function(_special("digamma"), lambda _, x: [apply("trigamma", x)]),
    "trigamma": _polygamma(1),
    "polygamma2": _polygamma(2),
    "polygamma3": Function(_special("polygamma", 3)),
    "sign": Function(np.sign),
    "floor": Function(np.floor),
    "ceil": Function(np.ceil),
    "ones": Function(lambda x: np.ones(x.shape)),
    # These two take log 0 as the imaginary unit, so that a linear formula counts its infinities apart.
    "marked log": Function(lambda x: np.where(x == 0, 1j, np.log(x))),
    "marked log1p": Function(lambda x: np.where(x == -1, 1j, np.log1p(x))),
    **{sign: _comparison(compare) for sign, compare in COMPARISONS.items()},
}
NOT_SMOOTH = frozenset({"abs", "max", "min", "sign", "floor", "ceil", "greatest", "least", *COMPARISONS})
REDUCTIONS = {"greatest": np.maximum, "least": np.minimum, "multiplied": np.multiply}


def inverse(matrices: Array) -> Array:
    """Each inverse, or NaN where there is none."""
    if matrices.dtype == object:  # mpmath's numbers
        context = matrices.item(0).context
        each = [
            (context.matrix(one.tolist()) ** -1).tolist()
            for one in matrices.reshape(-1, *matrices.shape[-2:])
        ]
        return np.array(each).reshape(matrices.shape)
    with suppress(np.linalg.LinAlgError):
        return np.linalg.inv(matrices)
    return np.full(matrices.shape, np.nan) if matrices.ndim == 2 else np.stack([*map(inverse, matrices)])


def log_determinant(matrices: Array) -> Array:
    sign, size = np.linalg.slogdet(matrices)
    return np.asarray(size + np.log(sign))


OF_MATRICES: dict[str, Callable[[Array], Any]] = {
    "inverse": inverse,
    "logdet": log_determinant,
    "det": np.linalg.det,
}
