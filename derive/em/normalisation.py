"""Refusing a density whose total depends on the parameters, since EM would then maximise the wrong thing.

A density may be conditional on covariates or on a total count, and may drop a constant factor. So every
reading of it is tried, and it is refused only if some reading has a total and none has a steady one.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from operator import attrgetter

from derive.em import definitions
from derive.em.model import Model
from derive.em.occurrences import symbols_in
from derive.errors import InputError
from derive.evaluator.totals import Total, totals
from derive.notation.syntax import ONE, Declaration, Expr, Relation, Symbol
from derive.notation.text import unicode
from derive.notation.trees import walk
from derive.wording import valuation

TOLERANCE = 5e-3


def check_normalised(model: Model) -> None:
    for density in model.densities:
        if not _has_atom(model, density) and (fault := _fault(model, density)):
            raise InputError(_message(model, *fault))


def covariates(model: Model) -> tuple[Declaration, ...]:
    """The data on which the density is conditional: those over which it need not be totalled to give 1."""
    density = model.densities[-1]
    for observed, count in _readings(model, density) if len(model.data) > 1 else ():
        found = _totals(model, density, observed, 1, count)
        if found and all(abs(total.value - 1) < TOLERANCE for total in found):
            return tuple(declared for declared in model.data if declared not in observed)
    return ()


def _has_atom(model: Model, density: Expr) -> bool:
    """A hurdle model gives one value of a continuous observation a mass, which no integral sees."""
    tests = (part for part in walk(density) if isinstance(part, Relation) and part.sign in ("=", "!="))
    tested = (part.declaration for part in symbols_in(*tests))
    return any(declared in model.data and not declared.domain.integer for declared in tested)


def _totals(
    model: Model, density: Expr, observed: Sequence[Declaration], size: int, count: int | None
) -> list[Total] | None:
    return totals(density, observed, model.unknowns, definitions.constraints(model), size, count)


def _fault(model: Model, density: Expr) -> tuple[Sequence[Declaration], Total, Total] | None:
    """The likeliest reading, with two totals that differ. None if some reading may be right.

    Vectors are tried with one entry and with two, since a wrong power of the dimension is right at one.
    """
    vectors = any(len(declared.axes) > 1 for declared in model.data)
    for size in (1, 2) if vectors else (1,):
        faults = []
        for observed, count in _readings(model, density):
            found = _totals(model, density, observed, size, count)
            if (found is None and not _has_covariates(density, observed)) or (found and _is_steady(found)):
                break
            if found:
                value = attrgetter("value")
                faults.append((observed, min(found, key=value), max(found, key=value)))
        else:
            if faults:
                return max(faults, key=lambda fault: len(fault[0]))
    return None


def _has_covariates(density: Expr, data: Sequence[Declaration]) -> bool:
    """Whether the total over one of these symbols is the same whatever the others are."""
    for own in data if len(data) > 1 else ():
        found = totals(density, [own], [other for other in data if other != own], (), 1)
        if found and _is_steady(found) and all(a.point != b.point for a, b in pairwise(found)):
            return True
    return False


def _is_steady(found: Sequence[Total]) -> bool:
    values = [total.value for total in found]
    return max(values) - min(values) <= TOLERANCE * max(values)


def _readings(model: Model, density: Expr) -> Iterator[tuple[Sequence[Declaration], int | None]]:
    """Which data the density is of, the rest being covariates, and what total count is given."""
    used = {part.declaration for part in symbols_in(density)}
    data = [declared for declared in reversed(model.data) if declared in used] or list(model.data)
    subsets = (subset for size in range(1, len(data) + 1) for subset in combinations(data, size))
    for observed in subsets:
        if sum(len(declared.axes) for declared in observed) > 1:
            if all(declared.domain.integer for declared in observed):
                yield from ((observed, count) for count in (3, 1))
            elif all(declared.domain.high == ONE for declared in observed):
                yield observed, 1  # shares of a whole
        yield observed, None


def _message(model: Model, observed: Sequence[Declaration], low: Total, high: Total) -> str:
    verb = "sums" if all(declared.domain.integer for declared in observed) else "integrates"
    over = ", ".join(unicode(Symbol(declared, declared.indices)) for declared in observed)

    def described(total: Total) -> str:
        return f"{total.value:.4g} at {valuation(total.point)}"

    return (
        f"{model.name}.toml: density: over {over} it {verb} to {described(high)}, and to {described(low)}, "
        "not to 1.\nCheck its normalising factor: one that depends on the parameters changes the updates."
    )
