"""Refusing a density whose total depends on the parameters, since EM would then maximise the wrong thing.

A density may be conditional on covariates or on a total count, and may drop a constant factor. So every
reading of it is tried, and it is refused only if some reading has a total and none has a steady one.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, product

from derive.em import definitions
from derive.em.model import Model
from derive.errors import InputError
from derive.evaluator.totals import Total, totals
from derive.notation.syntax import Declaration, Expr, Symbol
from derive.notation.text import latex_to_unicode, unicode
from derive.notation.trees import walk

TOLERANCE = 2e-3


def check_normalised(model: Model) -> None:
    for density in model.densities:
        if fault := _fault(model, density):
            raise InputError(_message(model, *fault))


def _fault(model: Model, density: Expr) -> tuple[Sequence[Declaration], Total, Total] | None:
    """The likeliest reading, with two totals that differ. None if some reading may be right."""
    faults = []
    for size in (1, 2):
        for observed, count in _readings(model, density):
            found = totals(density, observed, model.unknowns, definitions.constraints(model), size, count)
            if not found:
                continue
            low, high = min(found, key=_value), max(found, key=_value)
            if high.value - low.value <= TOLERANCE * high.value:
                break
            faults.append((observed, low, high))
        else:
            if faults:
                return faults[0]
        faults.clear()
    return None


def _value(total: Total) -> float:
    return total.value


def _readings(model: Model, density: Expr) -> Iterator[tuple[Sequence[Declaration], int | None]]:
    """Which data the density is of, the rest being covariates, and what total count is given."""
    used = {part.declaration for part in walk(density) if isinstance(part, Symbol)}
    data = [declared for declared in reversed(model.data) if declared in used] or list(model.data)
    subsets = (subset for size in range(1, len(data) + 1) for subset in combinations(data, size))
    for observed, count in product(subsets, (None, 1, 3)):
        counted = all(d.domain.integer for d in observed) and sum(len(d.axes) for d in observed) > 1
        if count is None or counted:
            yield observed, count


def _message(model: Model, observed: Sequence[Declaration], low: Total, high: Total) -> str:
    verb = "sums" if all(declared.domain.integer for declared in observed) else "integrates"
    over = ", ".join(unicode(Symbol(declared, declared.indices)) for declared in observed)

    def described(total: Total) -> str:
        values = ", ".join(f"{latex_to_unicode(name)} = {value}" for name, value in total.point.items())
        return f"{total.value:.4g} at {values}"

    return (
        f"{model.name}.toml: density: over {over} it {verb} to {described(high)}, and to {described(low)}, "
        "not to 1.\nCheck its normalising factor: one that depends on the parameters changes the updates."
    )
