"""The scope in which a claim is read, and what a relation needs in order to be defined."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

from derive.algebra import equations, lowering, scope
from derive.algebra.definedness import INTERVALS, assume_defined
from derive.notation.shapes import ShapeError
from derive.notation.syntax import Relation


def suppose(claim: Relation, facts: Sequence[Relation] = ()) -> lowering.Values:
    """Let the scope learn the bounds that facts give, and that the claim is defined. Gives its indices."""
    for fact in facts:
        if fact.sign in INTERVALS:
            with suppress(scope.Unsupported, ShapeError):
                equations.suppose(fact)
    fixed = equations.suppose_where(claim)[0]
    assume_defined(claim, fixed=fixed)
    return lowering.general_indices(claim, fixed)[1]


@lru_cache(maxsize=4096)
def definedness(claim: Relation) -> tuple[Relation, ...] | None:
    """What must hold for both sides to have a value. None if that cannot be said."""
    with scope.entered(scope.Scope()), suppress(scope.Unsupported, ShapeError):
        return tuple(assume_defined(claim, fixed=equations.suppose_where(claim)[0]))
    return None
