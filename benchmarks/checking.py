"""Checking steps, beside Math-Verify; and how the time grows with a document's length."""

import logging
import sys
import tomllib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

import derive
from benchmarks.measure import Row, once, seconds
from derive.proof.verdicts import Verdict

ROOT = Path(__file__).parents[1]
CONTEXTS = ("scalar", "matrix")


def run() -> Iterable[Row]:
    yield from _against_math_verify()
    yield from _growth()


def _equalities() -> Iterator[tuple[str, str, bool]]:
    """Math-Verify compares two expressions, so the steps are those with one = and no condition."""
    lines = tomllib.loads((ROOT / "tests/derive/checking/lines.toml").read_text("utf-8"))
    for name in CONTEXTS:
        for label in ("right", "wrong"):
            for step in lines[name][label]:
                if step.count(" = ") == 1 and not any(part in step for part in (r"\text", "+ C")):
                    yield name, step, label == "right"


def _forget() -> None:
    """Empty every cache of both tools, so that no step gains from the one before."""
    import sympy.core.cache

    sympy.core.cache.clear_cache()
    for name, module in list(sys.modules.items()):
        if name.startswith(("derive", "math_verify", "latex2sympy2")):
            for value in list(vars(module).values()):
                if hasattr(value, "cache_clear") and "regex" not in getattr(value, "__name__", ""):
                    value.cache_clear()


def _timed(judge: Callable[[], bool], cold: bool) -> tuple[float, bool]:
    if cold:
        _forget()
    return once(judge)


def _against_math_verify() -> Iterator[Row]:
    from math_verify import parse, verify

    logging.getLogger("math_verify").setLevel(logging.CRITICAL)
    settings = {name: derive.load_context(ROOT / f"tests/cases/contexts/{name}.toml") for name in CONTEXTS}

    def ours(name: str, step: str) -> bool:
        return derive.check(step, settings[name]).steps[0].verdict in (Verdict.PROVED, Verdict.TESTED)

    def theirs(step: str) -> bool:
        left, right = (parse(f"${side}$") for side in step.split(" = "))
        return bool(verify(left, right))

    # Both load their modules first.
    for step in (r"\sum_i 2 s = 2 \sum_i s", r"\frac{s}{2} = \log(s^2 + 2)"):
        ours("scalar", step), theirs(step)
    steps = list(_equalities())
    for cold, workload in ((False, "each seen once"), (True, "all caches emptied before each")):
        runs = [
            (_timed(partial(ours, name, step), cold), _timed(partial(theirs, step), cold))
            for name, step, _ in steps
        ]
        mine, peer = zip(*runs, strict=True)
        labels = [right for _, _, right in steps]
        correct = [
            sum(said == right for (_, said), right in zip(tool, labels, strict=True)) for tool in (mine, peer)
        ]
        yield Row(
            f"The median of {len(steps)} equalities, {workload}",
            median(time for time, _ in mine),
            "Math-Verify",
            median(time for time, _ in peer),
            target=None if cold else 2,
            note=f"judged as labelled: derive {correct[0]}, Math-Verify {correct[1]}",
        )


def _document(problems: int) -> str:
    """Five steps to a problem, no two problems alike, and no heading to end the premises."""
    return "\n".join(
        rf"\[ \frac{{\partial}}{{\partial s}} \sum_i (x_i - {n} s)^2 = -{2 * n} \sum_i (x_i - {n} s) = 0 "
        rf"\Rightarrow \sum_i x_i = {n} N s \Rightarrow s = \frac{{\sum_i x_i}}{{{n} N}} \] "
        rf"\[ \sum_i \sum_k r_{{ik}} (x_i + {n}) = {n} N + \sum_i x_i \]"
        for n in range(2, problems + 2)
    )


def _growth() -> Iterator[Row]:
    setting = derive.load_context(ROOT / "tests/cases/contexts/scalar.toml")
    for problems in (10, 100):
        _forget()
        time = seconds(partial(derive.check, _document(problems), setting), repeats=1)
        yield Row(f"A document of {5 * problems} steps", time, note=f"{200 * time / problems:.1f} ms a step")
