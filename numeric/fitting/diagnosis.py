"""What can be wrong with a fit: a component that collapses, and components that coincide."""

from itertools import combinations

import numpy as np

from derive.em.model import bare_name
from derive.wording import listed
from numeric.arrays import Array, Arrays, dense
from numeric.fitting.inputs import declared_set
from numeric.fitting.passes import Passes
from numeric.formulas import softmax
from numeric.maximising.domains import EPSILON

PROBE = 256  # rows
BLURRED = 1e-2  # the change in a component's log density that rounding its parameters must not reach
ALIKE = 1e-3  # the share by which two components' densities may differ and still coincide
REMEDY = (
    "Fit fewer components, start elsewhere, or drop columns that are constant or follow from others. "
    "A prior, or a bound in the model such as 'v_k \\in [0.01, \\infty)', rules it out."
)


def evenly_spaced(rows: int) -> Array:
    return np.unique(np.linspace(0, rows - 1, PROBE).astype(int))


def _posterior(passes: Passes, parameters: Arrays) -> Array:
    shares = passes.log_joint(parameters)
    with np.errstate(all="ignore"):
        softmax(shares)
    return np.asarray(np.nan_to_num(shares) * passes.counts)


def _holding(passes: Passes, parameters: Arrays, k: int) -> str:
    held = _posterior(passes, parameters)[k].sum()
    return f"{held:.3g} {'row' if f'{held:.3g}' == '1' else 'rows'}"


def collapse(passes: Passes, parameters: Arrays, following: Arrays | None) -> str:
    """Which component an M-step took out of the declared sets."""
    problem = passes.problem
    for name, value in (following or {}).items():
        if not (wrong := passes.regions[name].outside(value)).any():
            continue
        axes, declared = problem.unknowns[name].axes, declared_set(problem.declarations[name])
        cause = f"the update of {name} " + (
            "has no value" if np.isnan(value).any() else f"leaves its set, {declared}"
        )
        if problem.component not in axes:
            return f"Every component collapsed: {cause}. {REMEDY}"
        k = int(np.argwhere(wrong)[0][axes.index(problem.component)])
        if not _posterior(passes, parameters)[k].any():
            return f"Component {k + 1} collapsed: no row belongs to it. Fit fewer components, or move it."
        return f"Component {k + 1} collapsed onto {_holding(passes, parameters, k)}: {cause}. {REMEDY}"
    return "Some row of the data is impossible under every component."


def rounding(passes: Passes, parameters: Arrays) -> tuple[Array, Array]:
    """For each component: how much rounding its parameters changes its rows' log densities, and its rows."""
    nudged = dict(parameters)
    for name, region in passes.regions.items():
        if name not in passes.problem.in_support and name not in passes.fixed:
            entries = np.eye(region.shape[-1]) if region.declaration.domain.symmetric else 1
            nudged[name] = region.clipped(parameters[name] * (1 + 4 * EPSILON * entries))
    with np.errstate(all="ignore"):
        shares = passes.log_joint(parameters)
        change = abs(passes.log_joint(nudged) - shares)
        finite = (shares < np.inf).all(axis=1)
        softmax(shares)
        shares *= passes.counts
        change *= shares
        blur, rows = (each.sum(axis=1, where=shares > 0) for each in (change, shares))
        return np.where(finite, blur, np.inf), rows


def unresolved(passes: Passes, parameters: Arrays) -> str:
    """Names a component so narrow that rounding its parameters changes its density, if there is one.

    That is a collapse which rounding has stopped short, as when 0.1, 0.1, 0.1 get a variance of 10⁻³⁴.
    """
    blur, rows = rounding(passes, parameters)
    if (sharp := blur <= BLURRED * rows).all():
        return ""
    k = int(sharp.argmin())
    onto = f" onto {_holding(passes, parameters, k)}" if rows[k] else ""
    return f"Component {k + 1} collapsed{onto}: its density there grows without bound. {REMEDY}"


def redundancies(passes: Passes, parameters: Arrays) -> list[str]:
    """Warnings for components that add nothing to the others."""
    problem, probe = passes.problem, passes.on(evenly_spaced(passes.rows))
    model, weights = problem.model, parameters[problem.weight]
    if model.labels:
        probe.known = {**probe.known, bare_name(model.labels.symbol): np.zeros(probe.rows)}
    shares = _posterior(probe, parameters | {problem.weight: np.ones(len(weights))})
    group = list(range(len(weights)))
    for k, l in combinations(range(len(weights)), 2):
        if abs(shares[k] - shares[l]).sum() < ALIKE * (shares[k] + shares[l]).sum():
            group[l] = group[k]
    groups = [[str(k + 1) for k, each in enumerate(group) if each == first] for first in sorted({*group})]
    found = [
        f"Components {listed(same)} coincide. Fewer components fit as well."
        for same in groups
        if len(same) > 1
    ]
    if (
        not found
        and len(model.densities) == 1
        and not model.labels
        and (distinct := _distinct_rows(passes, len(weights))) < len(weights)
    ):
        found.append(
            f"The data have only {distinct} distinct rows for {len(weights)} components, "
            "so some components coincide in effect. Fewer fit as well."
        )
    empty = np.flatnonzero((weights * passes.total < 1e-6 * passes.counts.min()) & (not model.labels))
    return found + [f"Component {k + 1} is empty: its weight is {weights[k]:.3g}." for k in empty]


def _distinct_rows(passes: Passes, enough: int) -> int:
    """How many different rows the data have, counting no further than is needed to reach `enough`."""
    seen: set[bytes] = set()
    arrays = [passes.known[bare_name(symbol)] for symbol in passes.problem.model.data]
    start, size = 0, enough
    while start < passes.rows and len(seen) < enough:
        blocks = [dense(array[start : start + size]) for array in arrays]
        seen.update(map(bytes, np.hstack([block.reshape(len(block), -1) for block in blocks])))
        start, size = start + size, min(2 * size, 4096)
    return len(seen)
