"""What must hold of every model, bundled or not."""

import numpy as np
from numpy.testing import assert_allclose

from derive.em.model import bare_name
from numeric.fitting import Search, fit_mixture
from numeric.formulas import Formulas
from numeric.maximising.domains import contains, regions_of
from numeric.maximising.guess import constrained
from numeric.maximising.mstep import derived_updates
from numeric.problem import problem_for, take_rows
from numeric.simulation import random_problem


def test_the_m_step_is_a_maximum(model):
    rng = np.random.default_rng(1)
    (data, start), formulas = random_problem(model, rng, rows=60, components=2), Formulas(model)
    shares = formulas.e_step(data, start)
    best = formulas.m_step(data, shares, start)
    problem = problem_for(model, data | best)
    regions, top = regions_of(problem, data), formulas.q(data, shares, best)
    assert contains(regions, best) and top > formulas.q(data, shares, start)
    assert_allclose(formulas.constraints(data, best), 0, atol=1e-12)
    for name in list(best) * 4:
        noise = rng.normal(size=best[name].shape) * 1e-4
        noise = noise + noise.swapaxes(-1, -2) if regions[name].declaration.domain.symmetric else noise
        near = constrained(problem, data, regions, best | {name: best[name] * (1 + noise)})
        assert not contains(regions, near) or not formulas.q(data, shares, near) > top + 1e-9


def test_the_fitter_takes_the_written_steps_and_counts_weights_as_repeats(model):
    rng = np.random.default_rng(2)
    (data, start), formulas = random_problem(model, rng, rows=60, components=2), Formulas(model)
    counts = rng.integers(0, 4, 60)
    repeated, expected = take_rows(model, data, np.repeat(np.arange(60), counts)), start
    for _ in range(2):
        expected = formulas.m_step(repeated, formulas.e_step(repeated, expected), expected)
    fit = fit_mixture(model, data, start=start, iterations=2, weights=counts)
    for name, value in expected.items():
        assert_allclose(fit.parameters[name], value, rtol=1e-6, atol=1e-9)
    assert_allclose(fit.log_likelihood, formulas.log_likelihood(repeated, fit.parameters), rtol=1e-11)


def test_a_fit_from_nothing_climbs_past_the_truth(model):
    data, truth = random_problem(model, np.random.default_rng(3), rows=120, components=2)
    steps = 8 if any(update.value is None for update in derived_updates(model)) else 60
    fit = fit_mixture(model, data, len(truth[bare_name(model.weight)]), search=Search(2, most_steps=steps))
    assert not fit.collapsed, fit.warnings
    assert np.diff(fit.history).min(initial=0) > -1e-9
    assert fit.history[-1] > Formulas(model).objective(data, truth)
