"""A plain EM step for a textbook family, and the search for the family that a model is."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from derive.em.model import Model, bare_name
from derive.em.occurrences import symbols_in
from derive.notation.syntax import Declaration
from numeric.arrays import Array
from numeric.crosscheck.families import FAMILIES, Family
from numeric.parametrisations import OF_DEFINITE, OF_POSITIVE, OF_PROBABILITY, SAME, Form

Values = Mapping[str, Array]


@dataclass(frozen=True)
class Reference:
    model: Model
    family: Family
    observed: str
    arguments: tuple[tuple[Declaration, Form], ...]  # the symbol that stands for each of the family's

    def log_density(self, values: Values, k: int) -> Array:
        terms = self.family.log_density(values[self.observed], *self._arguments(values, k))
        return np.asarray(terms.reshape(len(terms), -1).sum(axis=1))

    def e_step(self, values: Values) -> Array:
        weights = values[bare_name(self.model.weight)]
        with np.errstate(divide="ignore"):
            joint = weights * np.exp([self.log_density(values, k) for k in range(len(weights))]).T
        if self.model.labels:
            labels = values[bare_name(self.model.labels.symbol)].astype(int)
            joint[labels > 0] = np.eye(len(weights))[labels[labels > 0] - 1]
        return np.asarray(joint / joint.sum(axis=1, keepdims=True))

    def m_step(self, values: Values, responsibilities: Array, factor: float) -> dict[str, Array] | None:
        """None where the textbook's estimates do not apply. Labelled rows count `factor` times."""
        model, family = self.model, self.family
        if model.prior or len(model.constraints) != family.constraints:
            return None
        shares = in_weights = responsibilities
        if model.labels:
            labelled = values[bare_name(model.labels.symbol)][:, None] > 0
            shares = responsibilities * np.where(labelled, factor, 1)
            in_weights = shares if model.labels.count_in_weights else shares * ~labelled
        totals, new = shares.sum(axis=0), {bare_name(model.weight): in_weights.sum(axis=0) / in_weights.sum()}
        for place, (symbol, form) in enumerate(self.arguments):
            if symbol not in model.parameters:
                continue
            if (estimate := family.estimates[place]) is None:
                return None
            x, name = values[self.observed], bare_name(symbol)
            each = [
                estimate(x, w, *self._arguments({**values, **new}, k))
                for k, w in enumerate((shares / totals).T)
            ]
            found, axis = np.array(each), self.model.component_axis(symbol)
            if found.ndim != values[name].ndim + (axis is None) or axis is None:
                if place != family.pooled:
                    return None
                found = found.mean(axis=tuple(range(values[name].ndim + (axis is None), found.ndim)))
            found = np.average(found, 0, totals) if axis is None else np.moveaxis(found, 0, axis)
            new[name] = form.forth(found)
        return new

    def _arguments(self, values: Values, k: int) -> Iterator[Array]:
        for symbol, form in self.arguments:
            value, axis = values[bare_name(symbol)], self.model.component_axis(symbol)
            yield form.back(value if axis is None else np.take(value, k, axis))


def find_reference(model: Model, values: Values, density: Array) -> Reference | None:
    """The family whose density, for the first component at these rows, is the model's.

    Names play no part: each symbol is tried in each role, and one parameter in each usual other form.
    """
    if len(model.densities) > 1:
        return None
    with np.errstate(all="ignore"):
        for candidate in _candidates(model):
            with suppress(ValueError, IndexError):  # shapes that do not fit
                found = np.exp(candidate.log_density(values, 0))
                if found.shape == density.shape and (abs(found - density) <= 1e-9 * density).all():
                    return candidate
    return None


def _candidates(model: Model) -> Iterator[Reference]:
    used = {symbol.declaration for symbol in symbols_in(*model.densities)}
    symbols = [symbol for symbol in (*model.data, *model.constants, *model.parameters) if symbol in used]
    changes: list[dict[Declaration, Form]] = [{}]
    for parameter in model.parameters:
        forms = OF_DEFINITE if parameter.domain.positive_definite else OF_POSITIVE + OF_PROBABILITY
        changes += [{parameter: form} for form in forms]
    families = [family for family in FAMILIES if len(family.estimates) == len(symbols) - 1]
    for change in changes if used >= set(model.parameters) else ():
        for family in families:
            for observed, *others in permutations(symbols):
                if observed in model.data:
                    arguments = tuple((symbol, change.get(symbol, SAME)) for symbol in others)
                    yield Reference(model, family, bare_name(observed), arguments)
