"""Each command from a cold start, beside `import sympy` in the same run, and the same work from Python."""

import subprocess
import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import derive
import numeric
from benchmarks.measure import Row, seconds
from derive.proof.written import check_proof

EXAMPLES = Path(__file__).parents[1] / "examples"
HOMEWORK = EXAMPLES / "checking/homework.tex"
CODE = EXAMPLES / "wrappers/gaussian_numpy.py"


def run() -> Iterable[Row]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        start_up = seconds(partial(_run, folder, sys.executable, "-c", "import sympy"), repeats=7)
        for workload, arguments, most in _commands(folder):
            call = partial(_run, folder, Path(sys.executable).with_name("derive"), *arguments)
            time = seconds(call, repeats=3 if most else 1)
            note = f"{time / start_up:.1f} imports" + (f"; the limit is {most}" if most else "")
            yield Row(workload, time, "import sympy", start_up, most and 1 / most, note)
        for workload, call in _calls():
            yield Row(f"Python: {workload}", seconds(call, repeats=1))


def _run(folder: Path, *command: object) -> None:
    subprocess.run(list(map(str, command)), cwd=folder, check=True, capture_output=True)


def _points(rows: int) -> np.ndarray:
    rng = np.random.default_rng(rows)
    return rng.normal(size=(rows, 4)) + 5 * rng.normal(size=(3, 4))[rng.integers(3, size=rows)]


def _commands(folder: Path) -> Iterable[tuple[str, list[object], float | None]]:
    """Each with the most that it may take, in imports of SymPy."""
    yield "`derive --help`", ["--help"], 0.5
    yield "`derive em gaussian`", ["em", "gaussian"], 4
    yield "`derive check`, 50 steps", ["check", HOMEWORK, "-c", "poisson"], 4
    yield "`derive sheet`, both sheets, no TeX run", ["sheet", "--no-pdf"], 20
    yield "`derive init`", ["init", HOMEWORK, "-o", "-"], None
    yield "`derive prove gradient-descent`", ["prove", "gradient-descent"], None
    yield "`derive validate gaussian`", ["validate", "gaussian", CODE], None
    for count in 3, 30:
        sheet = EXAMPLES / "homework/homework.toml"
        yield f"`derive sheet`, {count} variants", ["sheet", sheet, "--variants", count, "--no-pdf"], None
    for count in 4, 40:
        (handed_in := folder / f"submissions-{count}").mkdir()
        for n in range(count):
            (handed_in / f"{n}.tex").write_bytes((EXAMPLES / "homework/submission.tex").read_bytes())
        context = EXAMPLES / "homework/context.toml"
        yield f"`derive check`, {count} submissions", ["check", handed_in, "-c", context], None
    for rows in 1_000, 100_000, 1_000_000:
        np.savetxt(table := folder / f"{rows}.csv", _points(rows), "%.6f", ",", header="a,b,c,d", comments="")
        yield f"`derive fit gaussian -k 3`, {rows:,} rows", ["fit", "gaussian", table, "-k", 3], None


def _calls() -> Iterable[tuple[str, Callable[[], object]]]:
    """First calls, so they include what each imports."""
    yield "`derive_em`, Gaussian", lambda: derive.derive_em("gaussian")
    yield (
        "`check`, 50 steps",
        lambda: derive.check(HOMEWORK.read_text("utf-8"), derive.load_context("poisson")),
    )
    yield "`check_proof`, gradient descent", lambda: check_proof("gradient-descent")
    yield "`validate`, Gaussian", lambda: numeric.validate("gaussian", CODE)
    for rows in 1_000, 100_000, 1_000_000:
        yield f"`Mixture.fit`, {rows:,} rows", partial(numeric.Mixture("gaussian", 3).fit, _points(rows))
