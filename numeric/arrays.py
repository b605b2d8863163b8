"""Arrays: dense or sparse, and of floats or of exact rationals, so that one algorithm serves both."""

from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from derive.errors import InputError

Array = NDArray[Any]
Arrays = dict[str, Array]  # by bare name
Real = float | Fraction


def is_sparse(array: Any) -> bool:
    return hasattr(array, "toarray")


def dense(array: Any) -> Array:
    """Rows of an array of any type, a memory map or a sparse matrix, as floats."""
    return np.asarray(array.toarray() if is_sparse(array) else array, dtype=float)


def rational(values: ArrayLike | Fraction) -> Array:
    """The values as Fractions. A float is read as it is printed, so 0.01 is 1/100."""
    fraction = np.frompyfunc(lambda value: Fraction(str(value + 0)), 1, 1)
    return np.asarray(fraction(np.asarray(values, dtype=object)), dtype=object)


def real_array(values: ArrayLike, name: str) -> Array:
    """The values as floats, all finite."""
    try:
        if np.iscomplexobj(values):
            raise TypeError("they are complex")
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of real numbers: {error}.") from None
    if not np.isfinite(array).all():
        place = np.argwhere(~np.isfinite(array))[0].tolist()
        raise InputError(f"{name}{place or ''} is {array[tuple(place)]}.\nRemove or replace it.")
    return array


def points(X: ArrayLike) -> Array:
    """A matrix with one point in each row. A flat list is a list of points on a line."""
    array = real_array(X, "X")
    if array.ndim not in (1, 2) or not array.size:
        raise InputError(f"X has shape {array.shape}.\nGive one row for each point, and at least one column.")
    return array.reshape(len(array), -1)


def require_count(value: object, name: str, most: float = np.inf) -> None:
    if not isinstance(value, int | np.integer) or not 1 <= value <= most:
        limit = "1 or more" if most == np.inf else f"from 1 to {most}"
        raise InputError(f"{name} is {value!r}.\nGive a whole number, {limit}.")
