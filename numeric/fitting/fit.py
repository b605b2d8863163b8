"""Fitting a model to data: one fit for each number of components, and the best by BIC."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np

from derive.em.model import Model, bare_name
from derive.em.normalisation import check_normalised
from derive.errors import InputError
from numeric.arrays import dense
from numeric.binding import numbers, require_known
from numeric.compiler.blocks import single_threaded_blas
from numeric.compiler.tensors import WEIGHTS
from numeric.fitting.fitter import Fitter
from numeric.fitting.inputs import checked_weights
from numeric.fitting.result import Fit
from numeric.fitting.selection import Search
from numeric.problem import problem_for, with_weights

MOST_COMPONENTS = 1000
_check_normalised = lru_cache(maxsize=64)(check_normalised)


def fit_mixture(
    model: Model,
    data: Mapping[str, Any],
    components: int | Iterable[int] | None = None,
    *,
    start: Mapping[str, Any] | None = None,
    iterations: int | None = None,
    weights: Any = None,
    fixed: Collection[str] = (),
    seed: Any = 0,
    search: Search = Search(),  # noqa: B008
    progress: Callable[[str], None] | None = None,
) -> Fit:
    """Fit to what `bind` gives. Of several numbers of components, the one with the least BIC is kept."""
    if iterations is not None and not (isinstance(iterations, int | np.integer) and iterations >= 0):
        raise InputError(f"The number of iterations must be a whole number from 0 on, not {iterations}.")
    _check_normalised(model)
    names = [*map(bare_name, model.unknowns)]
    require_known((*(start or {}), *fixed), "a parameter of this model", names)
    known = with_weights(model, data)
    start = {name: dense(numbers(value, f"The start's {name}")) for name, value in (start or {}).items()}
    if weights is not None:
        known[WEIGHTS] = checked_weights(weights, len(known[WEIGHTS]))
    fits = []
    for count in _counts(model, known, components, start):
        report = (lambda text, count=count: progress(f"k = {count}: {text}")) if progress else None
        with single_threaded_blas():  # its threads only spin on matrices this narrow
            fitter = Fitter(problem_for(model, known, count), known, start, fixed, search, report)
            fits.append(fitter.fit(iterations, np.random.default_rng(seed)))
    sound = [fit for fit in fits if not fit.collapsed]
    best = min(sound or fits[:1], key=lambda fit: fit.bic)
    skipped = [
        f"k = {fit.components} was passed over. {fit.warnings[0]}"
        for fit in fits
        if fit.collapsed and fit is not best
    ]
    return replace(
        best, warnings=(*best.warnings, *skipped), candidates={fit.components: fit.bic for fit in sound}
    )


def _counts(model: Model, known: Mapping[str, Any], components: Any, start: Mapping[str, Any]) -> list[int]:
    """The numbers of components to try. With none given, the model, the start or the labels must tell."""
    labels = known[bare_name(model.labels.symbol)] if model.labels else np.zeros(1)
    classes = int(np.clip(np.nanmax(abs(labels), initial=0), 0, MOST_COMPONENTS))
    if components is None:
        try:
            components = problem_for(model, {**known, **start}).component.length
        except ValueError:
            if classes < 1:
                raise InputError(
                    "The number of components is not known.\nGive it: -k 2, or n_components=2."
                ) from None
            components = classes
    counts = (
        list(islice(components, MOST_COMPONENTS + 1)) if isinstance(components, Iterable) else [components]
    )
    if not counts or not all(isinstance(n, int | np.integer) and 1 <= n <= MOST_COMPONENTS for n in counts):
        raise InputError(
            f"The number of components must be a whole number from 1 to {MOST_COMPONENTS}, not {components}."
        )
    if model.fixed_components:
        if model.fixed_components not in counts:
            raise InputError(
                f"{model.name} has exactly {model.fixed_components} components.\nLeave their number out."
            )
        return [model.fixed_components]
    return sorted({int(n) for n in counts if n >= classes}) or [max(counts)]
