import subprocess
import sys
from dataclasses import replace

import pytest

from numeric import theorems
from numeric.checks import within

SUITES = ["boosting", "propagation", "pca", "kmeans", "information"]


@pytest.mark.parametrize("suite", SUITES)
@pytest.mark.parametrize("seed", range(3))
def test_each_theorem_holds_on_random_inputs(suite, seed):
    checks = getattr(theorems, f"check_{suite}")(seed)
    assert checks
    assert [check for check in checks if not check.passed] == []


def doubled_alphas(run):
    return replace(run, rounds=tuple(replace(round, alpha=2 * round.alpha) for round in run.rounds))


@pytest.mark.parametrize(
    ("suite", "function", "spoil"),
    [
        ("boosting", "adaboost", doubled_alphas),
        ("boosting", "rounds_needed", lambda bounds: bounds[::-1]),
        ("propagation", "propagate_labels", lambda run: replace(run, probabilities=run.probabilities**1.01)),
        ("propagation", "convergence", lambda record: replace(record, gamma=record.gamma / 2)),
        ("pca", "pca", lambda fit: replace(fit, axes=1.01 * fit.axes)),
        ("kmeans", "kmeans_restart", lambda runs: runs[::-1]),
        ("information", "information_gain", lambda gain: 0.693 * gain),
    ],
)
def test_a_wrong_algorithm_fails(monkeypatch, suite, function, spoil):
    right = getattr(theorems, function)
    monkeypatch.setattr(theorems, function, lambda *given, **options: spoil(right(*given, **options)))
    assert not all(check.passed for check in getattr(theorems, f"check_{suite}")())


def test_nan_never_passes():
    assert not within("", [0.0, [float("nan")], 0.0], "").passed


def test_small_inputs_import_no_heavy_library():
    code = (
        "import sys; from numeric import theorems as t; t.check_boosting(); t.check_propagation();"
        "t.check_pca(); print({'numba', 'sklearn', 'scipy', 'sympy'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
