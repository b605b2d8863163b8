"""Deriving EM for all sizes, checks included, beside plain SymPy at one small size."""

import subprocess
import sys
from collections.abc import Iterable

from benchmarks.measure import Row
from derive.em.model import bundled_models

# Each side runs once in a fresh process, after its imports, so that no cache carries over.
OURS = """
import sys, time
from derive.em.deriver import derive_em
start = time.perf_counter()
derivation = derive_em(sys.argv[1])
print(time.perf_counter() - start, len(derivation.steps))
assert all(step.verdict in ("proved", "assumed") for step in derivation.steps)
"""
PLAIN_SYMPY = """
import time
from sympy import log, solve, symbols
start = time.perf_counter()
N, K, D = range(20), range(2), range(2)
x, r = ([[symbols(f"{name}{i}_{j}") for j in columns] for i in N] for name, columns in (("x", D), ("r", K)))
mu = [[symbols(f"mu{k}_{j}") for j in D] for k in K]
pi, multiplier = symbols("pi:2"), symbols("lambda")
def log_density(i, k):
    return sum(x[i][j] * log(mu[k][j]) + (1 - x[i][j]) * log(1 - mu[k][j]) for j in D)
Q = sum(r[i][k] * (log(pi[k]) + log_density(i, k)) for i in N for k in K)
L = Q + multiplier * (1 - sum(pi))
roots = [solve(L.diff(each), each) for row in mu for each in row]
roots.append(solve([L.diff(each) for each in (*pi, multiplier)], (*pi, multiplier)))
print(time.perf_counter() - start, len(roots))
assert all(roots)
"""


def _timed(program: str, *arguments: str) -> tuple[float, int]:
    time, count = subprocess.check_output([sys.executable, "-c", program, *arguments], text=True).split()
    return float(time), int(count)


def run() -> Iterable[Row]:
    ours, theirs = _timed(OURS, "bernoulli")[0], _timed(PLAIN_SYMPY)[0]
    yield Row("Bernoulli, all sizes, checked", ours, "sympy.solve, N = 20, K = D = 2", theirs, 10)
    for name in bundled_models():
        time, steps = _timed(OURS, name)
        yield Row(name, time, note=f"{steps} steps")
