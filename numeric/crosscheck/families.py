"""Textbook densities and their weighted estimates, written out with no use of the derivation.

This is the only code that names a distribution. Each family is for one component. Its log-density works
entry by entry, so that it also serves a product over features. Each estimate takes the data, weights that
sum to 1, and the arguments, of which the earlier ones are already new.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy import log, pi

from numeric.arrays import Array

Formula = Callable[..., Array]
log_gamma = np.vectorize(lambda value: math.lgamma(value) if value > 0 else math.nan, otypes=[float])


@dataclass(frozen=True)
class Family:
    name: str
    log_density: Formula
    estimates: tuple[Formula | None, ...]  # one for each argument; None with no closed form
    pooled: int | None = None  # the argument whose estimates are averaged when it is shared
    constraints: int = 0


def mean(x: Array, w: Array, *_: Array) -> Array:
    return np.tensordot(w, x, axes=1)


def median(x: Array, w: Array, *_: Array) -> Array:
    losses = np.tensordot(abs(x[:, None] - x[None]), w, axes=(1, 0))
    return np.take_along_axis(x, losses.argmin(axis=0)[None], axis=0).squeeze(0)


def _normal(x: Array, centre: Array, variance: Array) -> Array:
    return np.asarray(-((x - centre) ** 2 / variance + log(2 * pi * variance)) / 2)


def _variance(x: Array, w: Array, centre: Array, *_: Array) -> Array:
    return mean((x - centre) ** 2, w)


def _multivariate_normal(x: Array, centre: Array, covariance: Array) -> Array:
    distances = ((x - centre) * np.linalg.solve(covariance, (x - centre).T).T).sum(axis=1)
    return np.asarray(-(distances + log(np.linalg.det(2 * pi * covariance))) / 2)


def _least_squares(y: Array, w: Array, X: Array, *_: Array) -> Array:
    return np.asarray(np.linalg.lstsq(X * np.sqrt(w)[:, None], y * np.sqrt(w))[0])


def _line(y: Array, w: Array, x: Array) -> Array:
    return _least_squares(y, w, np.column_stack([np.ones(len(x)), x]))


def _choose(n: Array, x: Array) -> Array:
    return np.asarray(log_gamma(n + 1) - log_gamma(x + 1) - log_gamma(n - x + 1))


def _poisson(x: Array, rate: Array) -> Array:
    return np.asarray(x * log(rate) - rate - log_gamma(x + 1))


def _one_hot(x: Array, p: Array) -> Array:
    return np.asarray(x[..., None] == np.arange(1, p.shape[-1] + 1))


def _student(x: Array, centre: Array, scale: Array, nu: Array) -> Array:
    constant = log_gamma((nu + 1) / 2) - log_gamma(nu / 2) - log(scale * np.sqrt(nu * pi))
    return np.asarray(constant - (nu + 1) / 2 * np.log1p(((x - centre) / scale) ** 2 / nu))


FAMILIES = (
    Family("Bernoulli", lambda x, p: log(x * p + (1 - x) * (1 - p)), (mean,)),
    Family("exponential", lambda x, scale: -x / scale - log(scale), (mean,)),
    Family("Poisson", _poisson, (mean,)),
    Family("Poisson", lambda x, t, rate: _poisson(x, rate * t), (None, lambda x, w, t, _: (w @ x) / (w @ t))),
    Family("geometric", lambda x, p: (x - 1) * log(1 - p) + log(p), (lambda x, w, _: 1 / mean(x, w),)),
    Family("geometric", lambda x, p: x * log(1 - p) + log(p), (lambda x, w, _: 1 / mean(x + 1, w),)),
    Family("Rayleigh", lambda x, v: log(x / v) - x**2 / (2 * v), (lambda x, w, _: mean(x**2, w) / 2,)),
    Family("uniform", lambda x, top: log((x <= top) / top), (lambda x, w, _: x[w > 0].max(axis=0),)),
    Family(
        "multinomial",
        lambda x, p: log_gamma(x.sum(axis=1) + 1) + (x * log(p) - log_gamma(x + 1)).sum(axis=1),
        (lambda x, w, _: mean(x, w) / mean(x, w).sum(),),
        constraints=1,
    ),
    Family(
        "categorical",
        lambda x, p: _one_hot(x, p) * log(p),
        (lambda x, w, p: mean(_one_hot(x, p), w),),
        constraints=1,
    ),
    Family("Gaussian", _normal, (mean, _variance), pooled=1),
    Family(
        "Gaussian",
        _multivariate_normal,
        (mean, lambda x, w, centre, _: (x - centre).T @ np.diag(w) @ (x - centre)),
        pooled=1,
    ),
    Family(
        "log-normal",
        lambda x, centre, variance: _normal(log(x), centre, variance) - log(x),
        (lambda x, w, *_: mean(log(x), w), lambda x, w, centre, _: _variance(log(x), w, centre)),
        pooled=1,
    ),
    Family(
        "inverse Gaussian",
        lambda x, centre, shape: _normal(x / centre, np.ones(1), x / shape) - log(x),
        (mean, lambda x, w, centre, _: 1 / mean((x / centre - 1) ** 2 / x, w)),
    ),
    Family(
        "Laplace",
        lambda x, centre, scale: -abs(x - centre) / scale - log(2 * scale),
        (median, lambda x, w, centre, _: mean(abs(x - centre), w)),
        pooled=1,
    ),
    Family(
        "binomial",
        lambda x, n, p: _choose(n, x) + x * log(p) + (n - x) * log(1 - p),
        (None, lambda x, w, n, _: mean(x, w) / mean(n + 0 * x, w)),
    ),
    Family(
        "negative binomial",
        lambda x, r, p: _choose(x + r - 1, x) + r * log(p) + x * log(1 - p),
        (None, lambda x, w, r, _: r / (r + mean(x, w))),
    ),
    Family(
        "Pareto",
        lambda x, least, a: log((x >= least) * a / x) - a * log(x / least),
        (lambda x, w, *_: x[w > 0].min(axis=0), lambda x, w, least, _: 1 / mean(log(x / least), w)),
    ),
    Family(
        "gamma",
        lambda x, a, rate: a * log(rate * x) - log(x) - rate * x - log_gamma(a),
        (None, lambda x, w, a, _: a / mean(x, w)),
    ),
    Family(
        "beta",
        lambda x, a, b: (
            log_gamma(a + b) - log_gamma(a) - log_gamma(b) + log(x ** (a - 1) * (1 - x) ** (b - 1))
        ),
        (None, None),
    ),
    Family(
        "Weibull",
        lambda x, c, scale: log(c / x) + c * log(x / scale) - (x / scale) ** c,
        (None, lambda x, w, c, _: mean(x**c, w) ** (1 / c)),
    ),
    Family("Student's t", _student, (None, None, None)),
    Family(
        "regression",
        lambda y, X, beta, variance: _normal(y, X @ beta, variance),
        (None, _least_squares, lambda y, w, X, beta, _: _variance(y, w, X @ beta)),
        pooled=2,
    ),
    Family(
        "regression",
        lambda y, x, intercept, slope, variance: _normal(y, intercept + slope * x, variance),
        (
            None,
            lambda y, w, x, *_: _line(y, w, x)[0],
            lambda y, w, x, *_: _line(y, w, x)[1],
            lambda y, w, x, intercept, slope, _: _variance(y, w, intercept + slope * x),
        ),
        pooled=3,
    ),
)
