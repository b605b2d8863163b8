import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from derive.errors import InputError
from numeric import assert_agrees, validate
from reports.cli import main

WRAPPERS = Path(__file__).parents[2] / "examples" / "wrappers"
GAUSSIAN = (WRAPPERS / "gaussian_numpy.py").read_text()
SOFTMAX = "np.exp(logs - logs.max(axis=1, keepdims=True))"
LOOP = "params = m_step(X, e_step(X, params))"
EXPONENTIAL = f"""
import numpy as np

def e_step(X, params):
    logs = np.log(params["pi"]) - X[:, None] / params["tau"] - np.log(params["tau"])
    resp = {SOFTMAX}
    return resp / resp.sum(axis=1, keepdims=True)

def m_step(X, resp):
    return {{"pi": resp.mean(axis=0), "tau": X @ resp / resp.sum(axis=0)}}

def fit(X, params, iterations):
    start = params
    for _ in range(iterations):
        {LOOP}
    return params

def total(X, params):
    pi, tau = params["pi"], params["tau"]
    return np.logaddexp.reduce(np.log(pi / tau) - X[:, None] / tau, axis=1).sum()
"""
BERNOULLI = f"""
import numpy as np

def e_step(X, params):
    logs = np.log(params["pi"]) + X @ np.log(params["mu"]).T + (1 - X) @ np.log(1 - params["mu"]).T
    resp = {SOFTMAX}
    return resp / resp.sum(axis=1, keepdims=True)

def m_step(X, resp):
    return {{"pi": resp.mean(axis=0), "mu": resp.T @ X / resp.sum(axis=0)[:, None]}}
"""
CODE = {"gaussian": GAUSSIAN, "exponential": EXPONENTIAL, "bernoulli": BERNOULLI}
RATES = {'X[:, None] / params["tau"] - np.log(': 'X[:, None] * params["tau"] + np.log('}
RATES_OUT = {"X @ resp / resp.sum(axis=0)": "resp.sum(axis=0) / (X @ resp)"}


@pytest.fixture
def run(tmp_path):
    def run(model, changes=None, code=None, only="e_step m_step fit log_likelihood", **options):
        code = code or CODE[model]
        for old, new in (changes or {}).items():
            assert old in code
            code = code.replace(old, new)
        for name in {"e_step", "m_step", "fit", "log_likelihood"} - {*only.replace(":", "").split()}:
            code = code.replace(name, f"_{name}")
        (tmp_path / "code.py").write_text(code)
        return {check.name: check for check in validate(model, tmp_path / "code.py", **options).checks}

    return run


def outcomes(checks):
    return {check.outcome for check in checks.values()}


@pytest.mark.parametrize("model", CODE)
def test_right_code_agrees_on_usual_and_extreme_input(run, model):
    checks = run(model)
    assert outcomes(checks) == {"agrees"}
    assert checks.keys() & {"e_step: wide data", "e_step: an outlier"}


@pytest.mark.parametrize(
    ("model", "changes", "name", "cause"),
    [
        ("exponential", {'np.log(params["pi"]) - X': "-X"}, "e_step", "leaves out the mixing weights"),
        ("exponential", {'np.log(params["pi"]) - X': "-X"}, "fit", "leaves out the mixing weights"),
        ("exponential", {LOOP: LOOP + " | {'pi': start['pi']}"}, "fit", "never refreshes the weights"),
        (
            "exponential",
            {"e_step(X, params))": "e_step(X, params | {'pi': start['pi']}))"},
            "fit: 2 iterations",
            "never refreshes",
        ),
        (
            "bernoulli",
            {"resp.mean(axis=0)": "np.eye(resp.shape[1])[resp.argmax(1)].mean(0)"},
            "m_step",
            "hard assignments",
        ),
        ("bernoulli", {SOFTMAX: "np.exp(logs)"}, "e_step: wide data", "exponentiates before normalising"),
        ("exponential", {SOFTMAX: "np.exp(logs)"}, "e_step: an outlier", "exponentiates before normalising"),
        (
            "exponential",
            {"range(iterations)": "range(iterations + 1)"},
            "fit",
            "Asked for 1 iteration, it does 2",
        ),
        (
            "exponential",
            {LOOP: f"old = total(X, params); {LOOP}", "return params": "return params, old"},
            "fit: log-likelihood",
            "one step old",
        ),
        (
            "gaussian",
            {"np.logaddexp.reduce(": "np.sum(e_step(X, params) * "},
            "log_likelihood",
            "is Q",
        ),
        ("exponential", {"/ resp.sum(axis=0)}": "/ len(X)}"}, "m_step", "divided by N, and not by Nₖ"),
        ("gaussian", {"counts[:, None, None]": "(counts - 1)[:, None, None]"}, "m_step", "Nₖ − 1"),
        ("exponential", {' - np.log(params["tau"])': ""}, "e_step", "normalising constant"),
        ("exponential", {"X @ resp / resp.sum": "X[1:] @ resp[1:] / resp[1:].sum"}, "m_step", "tau["),
        ("exponential", RATES_OUT, "e_step after m_step", "do not fit together"),
        ("bernoulli", {'"mu": resp': '"mu": 0.9 * resp'}, "m_step", "0.9 times"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_bug_is_caught_and_named(run, model, changes, name, cause):
    check = run(model, changes, only=name)[name]
    assert check.outcome == "differs"
    assert cause in check.detail


def test_a_named_fault_is_not_also_called_a_convention(run, tmp_path):
    (tmp_path / "half-normal.toml").write_text(r"""
data = ['u_i \in [0, \infty)']
parameters = ['\kappa_k \in (0, \infty)']
density = '\sqrt{\frac{2 \kappa_k}{\pi}} \exp(-\kappa_k u_i^2 / 2)'
""")
    code = "def m_step(X, resp): return {'pi': resp.mean(axis=0), 'kappa': len(X) / (X**2 @ resp)}"
    detail = run(tmp_path / "half-normal.toml", code=code)["m_step"].detail
    assert "N where Nₖ belongs" in detail and "square" not in detail


@pytest.mark.parametrize(
    ("model", "changes", "said"),
    [
        (
            "bernoulli",
            {"return resp /": "return np.transpose(resp /", "keepdims=True)\n\n": "keepdims=True))\n\n"},
            "K × N",
        ),
        ("bernoulli", {"def m_step(X, resp):": "def m_step(X, resp):\n    resp = resp.T"}, "transpose"),
        ("exponential", {'params["tau"]': '(params["tau"] + 1e-3)'}, "adds 0.001 to tau"),
        ("exponential", RATES | RATES_OUT, "rate for scale"),
        (
            "bernoulli",
            {"def m_step(X, resp):": "def m_step(X, resp):\n    resp = resp[:, ::-1]"},
            "numbers the components",
        ),
        (
            "bernoulli",
            {"resp.T @ X / resp.sum(axis=0)": "(resp.T @ X + 1) / (2 + resp.sum(axis=0))"},
            "pseudo-counts",
        ),
        (
            "gaussian",
            {'"Sigma": Sigma': '"Sigma": Sigma + 1e-3 * np.eye(X.shape[1])'},
            "0.001 to the diagonal",
        ),
        ("exponential", {"X[:, None] / params": "X / params", "X @ resp": "X[:, 0] @ resp"}, "N × 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_convention_is_no_bug(run, model, changes, said):
    checks = run(model, changes, only="e_step m_step")
    assert outcomes(checks) <= {"agrees", "convention"}
    assert any(said in check.detail for check in checks.values())


def test_the_input_shown_is_small_and_shows_the_fault(run):
    check = run("bernoulli", {'np.log(params["pi"]) + ': ""})["e_step"]
    [[x]], pi, mu = check.input["x"], np.array(check.input["pi"]), np.ravel(check.input["mu"])
    joint = pi * (mu if x else 1 - mu)
    assert len(pi) == 2
    assert any(f"the formulas give {share:.6g}" in check.detail for share in joint / joint.sum())


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("1 / 0", "ZeroDivisionError at code.py, line 3"),
        ("while True: pass", "time limit of 0.5 s"),
        ("os._exit(7)", "status 7"),
        ("raise SystemExit", "SystemExit"),
        ("input()", "EOFError"),
    ],
)
def test_crashes_and_hangs_fail_and_the_rest_is_still_checked(run, body, said):
    code = f"import os\ndef e_step(X, params):\n    {body}\n" + BERNOULLI[BERNOULLI.index("def m_step") :]
    checks = run("bernoulli", code=code, seconds=0.5)
    assert (checks["e_step"].outcome, checks["m_step"].outcome) == ("failed", "agrees")
    assert said in checks["e_step"].detail


def test_code_that_does_not_load_or_has_nothing_to_test(run):
    assert "SyntaxError" in run("bernoulli", code="def e_step(")["import"].detail
    with pytest.raises(InputError, match="defines nothing to test"):
        run("bernoulli", code="x = 1")


def test_constants_come_from_an_option_the_code_or_an_argument(run):
    code = "def m_step(X, resp):\n    return {'pi': resp.mean(0), 'p': X @ resp / resp.sum(0) / 12}"
    with pytest.raises(InputError, match="--set n="):
        run("binomial", code=code)
    assert outcomes(run("binomial", code=code, constants={"n": 12})) == {"agrees"}
    assert outcomes(run("binomial", code="n = 12\n" + code)) == {"agrees"}
    assert outcomes(run("binomial", {"X, resp": "X, n, resp", "12": "n"}, code)) == {"agrees"}


def test_functions_from_a_test_module():
    def m_step(X, resp):
        return {"pi": np.mean(resp, axis=0), "lambda": X @ resp / resp.sum(axis=0)}

    assert_agrees("poisson", {"m_step": m_step}, strict=True)
    with pytest.raises(AssertionError, match="m_step: differs"):
        assert_agrees("poisson", {"m_step": lambda X, resp: m_step(X * 2, resp)})


def test_code_that_prints_leaves_the_json_whole(tmp_path, capfd):
    (tmp_path / "noisy.py").write_text(BERNOULLI.replace(SOFTMAX, "print(1) or np.exp(logs)") + "print('hi')")
    result = CliRunner().invoke(main, ["validate", "bernoulli", str(tmp_path / "noisy.py"), "--json"])
    found = {check["name"]: check["outcome"] for check in json.loads(result.stdout)["checks"]}
    assert (result.exit_code, found["e_step"], found["e_step: wide data"]) == (1, "agrees", "differs")
    assert capfd.readouterr().out == ""


def test_a_loop_bug_is_seen_through_smoothing(run):
    changes = {"X @ resp /": "(X @ resp + 1) /", "(X, params))": "(X, params | {'pi': start['pi']}))"}
    checks = run("exponential", changes, only="fit")
    assert (checks["fit"].outcome, checks["fit: 2 iterations"].outcome) == ("convention", "differs")


def test_a_singular_problem_is_never_posed(run):
    code = """
import numpy as np

def m_step(X, y, resp):
    beta = np.array([np.linalg.solve(X.T * r @ X, X.T * r @ y) for r in resp.T])
    squares = resp * (y[:, None] - X @ beta.T) ** 2
    return {"pi": resp.mean(axis=0), "beta": beta, "sigma": np.sqrt(squares.sum() / len(y))}
"""
    assert outcomes(run("regressions", code=code)) == {"agrees"}
