"""What one decision knows, and how much work it has left. Each thread has its own."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import wraps
from itertools import count
from typing import TYPE_CHECKING, Any, TypeVar, cast

from derive.errors import TooMuchWork

if TYPE_CHECKING:
    from derive.algebra.forms import Atom
    from derive.algebra.intervals import Interval
    from derive.notation.syntax import Relation

WORK_LIMIT = 300_000  # products of terms, and the like


class Unsupported(Exception):
    """The algebra has no rule for this. It says nothing about whether the claim is true."""


@dataclass(frozen=True)
class Bound:
    """The atom lies in the interval, for all values of `variables`."""

    atom: Atom
    variables: tuple[Atom, ...]
    interval: Interval
    sources: frozenset[Relation]


@dataclass
class Scope:
    work: int = WORK_LIMIT
    align: bool = True  # whether sums over neighbouring ranges are brought to one range
    known: dict[str, list[Bound]] = field(default_factory=dict)  # by the atom's outline
    consulted: set[Relation] = field(default_factory=set)  # the facts whose bounds were looked at
    intervals: dict[str, Interval] = field(default_factory=dict)
    results: dict[Hashable, Any] = field(default_factory=dict)  # of the functions that are `remembered`
    serials: Iterator[int] = field(default_factory=count)


_current: ContextVar[Scope] = ContextVar("scope")
current = _current.get


@contextmanager
def entered(scope: Scope) -> Iterator[Scope]:
    """Normal forms are made, and have meaning, only inside one scope."""
    token = _current.set(scope)
    try:
        yield scope
    except RecursionError:
        raise TooMuchWork("the expression is nested too deeply") from None
    finally:
        _current.reset(token)


F = TypeVar("F", bound=Callable[..., Any])


def remembered(function: F) -> F:
    """Keep a function's results until the scope learns something new."""

    @wraps(function)
    def recall(*args: Hashable) -> Any:
        results, key = current().results, (function, *args)
        if key not in results:
            results[key] = found = function(*args)
            return found
        return results[key]

    return cast(F, recall)


def spend(work: int) -> None:
    scope = current()
    scope.work -= work
    if scope.work < 0:
        raise TooMuchWork("the algebra passed its limit on work")
