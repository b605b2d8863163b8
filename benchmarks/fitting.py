"""EM beside the fastest peer: time for each step, time to the converged answer, memory, and growth with N."""

import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec

import numpy as np

from benchmarks.measure import Row, once, seconds
from numeric import Mixture
from numeric.arrays import Array, Arrays

Peer = Callable[[Array, Arrays, int], Arrays]  # the parameters after so many steps from a start


def gaussians(rng: np.random.Generator, n: int, d: int, k: int, full: bool = True) -> tuple[Array, Arrays]:
    means = rng.normal(0, 3 / np.sqrt(d), (k, d))
    X = rng.standard_normal((n, d))
    X += means[rng.integers(k, size=n)]
    spread = {"Sigma": np.tile(np.eye(d), (k, 1, 1))} if full else {"v": np.ones((k, d))}
    return X, {"pi": np.full(k, 1 / k), "mu": means + rng.normal(0, 0.2, (k, d)), **spread}


def bits(rng: np.random.Generator, n: int, d: int, k: int) -> tuple[Array, Arrays]:
    means, X = rng.uniform(0.11, 0.19, (k, d)), np.empty((n, d))
    for block in np.array_split(X, n // 2000):
        block[:] = rng.random(block.shape, np.float32) < means[rng.integers(k, size=len(block))]
    return X, {"pi": np.full(k, 1 / k), "mu": means * rng.uniform(0.8, 1.2, (k, d))}


def waits(rng: np.random.Generator, n: int, d: int, k: int) -> tuple[Array, Arrays]:
    scales = 3.0 ** np.arange(k)
    return rng.exponential(scales[rng.integers(k, size=(n, d))]), {
        "pi": np.full(k, 1 / k),
        "tau": 1.5 * scales,
    }


def scikit_learn(X: Array, start: Arrays, steps: int) -> Arrays:
    from sklearn.mixture import GaussianMixture

    full = "Sigma" in start
    fit = GaussianMixture(
        len(start["pi"]), covariance_type="full" if full else "diag", tol=0, reg_covar=0, max_iter=steps,
        init_params="random_from_data", weights_init=start["pi"], means_init=start["mu"],
        precisions_init=np.linalg.inv(start["Sigma"]) if full else 1 / start["v"],
    ).fit(X)  # fmt: skip
    return {"pi": fit.weights_, "mu": fit.means_, "Sigma" if full else "v": fit.covariances_}


def stepmix(X: Array, start: Arrays, steps: int) -> Arrays:
    """Its own loop, without its checks of the input: an E-step and an M-step for each iteration."""
    from stepmix.stepmix import StepMix

    fit = StepMix(n_components=len(start["pi"]), measurement="binary", max_iter=1, verbose=0, progress_bar=0)
    fit.fit(X[:100])
    fit.set_parameters(
        {"weights": start["pi"], "measurement": {"pis": start["mu"]}, "measurement_in": X.shape[1]}
    )
    for _ in range(steps):
        fit._m_step(X, np.exp(fit._e_step(X)[1]))
    return {"pi": fit.weights_, "mu": fit.get_parameters()["measurement"]["pis"]}


def pomegranate(X: Array, start: Arrays, steps: int) -> Arrays:
    import torch
    from pomegranate.distributions import Exponential
    from pomegranate.gmm import GeneralMixtureModel

    parts = [Exponential(torch.tensor([scale]), check_data=False) for scale in start["tau"]]
    fit = GeneralMixtureModel(parts, priors=torch.tensor(start["pi"]), check_data=False).double()
    for _ in range(steps):
        fit.summarize(torch.from_numpy(X))
        fit.from_summaries()
    return {"pi": fit.priors.numpy(), "tau": np.array([float(part.scales[0]) for part in parts])}


@dataclass(frozen=True)
class Workload:
    title: str
    model: str
    make: Callable[[np.random.Generator, int, int, int], tuple[Array, Arrays]]
    sizes: tuple[int, int, int]
    peer_name: str
    peer: Peer
    target: float
    steps: int  # that the peer is timed over; ours are timed over four times as many

    def data(self, times: int = 1) -> tuple[Array, Arrays]:
        n, d, k = self.sizes
        return self.make(np.random.default_rng(0), n * times, d, k)

    def ours(self, X: Array, start: Arrays, steps: int) -> Arrays:
        return Mixture(self.model, start=start, iterations=steps).fit(X).parameters_

    def label(self, times: int = 1) -> str:
        n, d, k = self.sizes
        return f"{self.title} ({n * times:,}, {d}, {k})"


WORKLOADS = (
    Workload("Gaussian full", "gaussian", gaussians, (1000, 2, 3), "scikit-learn", scikit_learn, 5, 200),
    Workload("Gaussian full", "gaussian", gaussians, (200_000, 16, 8), "scikit-learn", scikit_learn, 6, 3),
    Workload(
        "Gaussian diagonal", "gaussian-diagonal", partial(gaussians, full=False), (200_000, 16, 8),
        "scikit-learn", scikit_learn, 5, 8,
    ),
    Workload("Gaussian full", "gaussian", gaussians, (20_000, 64, 10), "scikit-learn", scikit_learn, 2, 3),
    Workload("Bernoulli", "bernoulli", bits, (60_000, 784, 10), "StepMix", stepmix, 3, 3),
    Workload("Exponential", "exponential", waits, (1_000_000, 1, 4), "pomegranate", pomegranate, 5, 8),
)  # fmt: skip


def for_each_step(fit: Peer, X: Array, start: Arrays, steps: int, repeats: int = 3) -> float:
    """What further steps add to a fit of one step, so that neither side's set-up counts."""
    short, long = (seconds(partial(fit, X, start, count), repeats) for count in (1, 1 + steps))
    return (long - short) / steps


def side_by_side(work: Workload) -> tuple[Row, float]:
    X, start = work.data()
    mine = work.ours(X, start, 3)
    ours = for_each_step(work.ours, X, start, 4 * work.steps)
    if work.peer is pomegranate and not find_spec("pomegranate"):
        return Row(f"{work.label()}, a step", ours, note="install the `bench` extra for the peer"), ours
    gap = max(
        abs(mine[name] - value).max() / abs(value).max() for name, value in work.peer(X, start, 3).items()
    )
    theirs = for_each_step(work.peer, X, start, work.steps)
    return Row(
        f"{work.label()}, a step",
        ours,
        work.peer_name,
        theirs,
        work.target,
        f"parameters differ by {gap:.0e}",
    ), ours


def tenfold(work: Workload, usual: float) -> Row:
    X, start = work.data(10)
    each = for_each_step(work.ours, X, start, work.steps, repeats=1)
    tracemalloc.start()
    work.ours(X, start, 1)
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    note = f"{each / usual:.1f}× the time at a tenth of N; {peak:.0f} MB beyond the data"
    note += " (missed)" * (peak >= 100)
    return Row(f"{work.label(10)}, a step", each, note=note)


def to_convergence() -> Iterator[Row]:
    """The peer is stopped at the very step that brings it within 0.001 of our log-likelihood."""
    rng = np.random.default_rng(1)
    centres = np.array([[0, 0], [2, 0.4], [0.7, 2.1]])
    X = rng.standard_normal((10_000, 2)) + centres[rng.choice(3, 10_000, p=[0.5, 0.3, 0.2])]
    start = {"pi": np.full(3, 1 / 3), "mu": 2 * centres - 0.7, "Sigma": np.tile(np.eye(2), (3, 1, 1))}
    given, own = Mixture("gaussian", start=start), Mixture("gaussian", 3)
    ours, ours_unaided = seconds(partial(given.fit, X)), seconds(partial(own.fit, X))
    plain = Mixture("gaussian", start=start, iterations=3000).fit(X).history_
    steps = int(min(np.count_nonzero(plain < given.log_likelihood_ - 1e-3), 3000))
    theirs, reached = once(partial(scikit_learn, X, start, steps))
    level = Mixture("gaussian", start=reached, iterations=0).fit(X).log_likelihood_
    note = f"{given.n_iter_} passes against {steps}, ending {given.log_likelihood_ - level:.0e} higher"
    yield Row("Slow mixing (10,000, 2, 3), to convergence", ours, "scikit-learn", theirs, 10, note)
    note = f"ending {own.log_likelihood_ - level:.0e} higher"
    yield Row(
        "The same, with ten starts of our own",
        ours_unaided,
        "scikit-learn, given the start",
        theirs,
        None,
        note,
    )


def run() -> Iterator[Row]:
    with warnings.catch_warnings(action="ignore"):
        for work in WORKLOADS:
            row, usual = side_by_side(work)
            yield row
            yield tenfold(work, usual)
        yield from to_convergence()
