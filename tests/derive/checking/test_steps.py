import tomllib
from pathlib import Path

import pytest

import derive

HERE = Path(__file__).parent
SAMPLES = tomllib.loads((HERE.parents[1] / "cases" / "steps.toml").read_text("utf-8"))["case"]
LINES = tomllib.loads((HERE / "lines.toml").read_text("utf-8"))
ARGUMENTS = tomllib.loads((HERE / "arguments.toml").read_text("utf-8"))
for name, habits in tomllib.loads((HERE / "habits.toml").read_text("utf-8")).items():
    ARGUMENTS[name] = ARGUMENTS.get(name, {}) | habits


def explain(steps):
    return "\n".join(f"{step.line}: {step.verdict}: {step.reason}" for step in steps)


@pytest.mark.parametrize("case", SAMPLES, ids=range(len(SAMPLES)))
def test_sample_is_judged_as_labelled(case, setting):
    steps = derive.check(case["latex"], setting(case["context"])).steps
    assert sorted({step.line for step in steps if step.verdict == "refuted"}) == case["wrong"], explain(steps)
    assert steps and not any(step.verdict.open for step in steps), explain(steps)


@pytest.mark.parametrize("name", LINES)
def test_right_steps_hold_and_most_are_proved(name, setting):
    verdicts = {line: derive.check(line, setting(name)).steps[0].verdict for line in LINES[name]["right"]}
    assert {line: verdict for line, verdict in verdicts.items() if not verdict.holds} == {}
    tested = [line for line, verdict in verdicts.items() if verdict == "tested"]
    assert len(tested) <= 0.15 * len(verdicts), tested


@pytest.mark.parametrize(("name", "line"), [(name, line) for name in LINES for line in LINES[name]["wrong"]])
def test_wrong_step_is_refuted(name, line, setting):
    (step,) = derive.check(line, setting(name)).steps
    assert step.verdict == "refuted", step.reason
    assert step.counterexample


@pytest.mark.parametrize(
    ("name", "title"), [(name, title) for name in ARGUMENTS for title in ARGUMENTS[name]]
)
def test_argument(name, title, setting):
    text = ARGUMENTS[name][title]
    expected = [
        (number, label)
        for number, line in enumerate(text.splitlines(), 1)
        for label in line.partition("  % ")[2].split()
    ]
    steps = derive.check(text, setting(name)).steps
    found = [
        (s.line, ("ok" if s.verdict.holds else s.verdict.value) + "*" * bool(s.depends_on)) for s in steps
    ]
    assert found == expected, explain(steps)
