import subprocess
import sys

import pytest

from derive.errors import InputError
from reports.commands import models


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from reports.cli import main; main(['--help'], standalone_mode=False);"
        "print(*sorted({'sympy', 'numpy', 'jinja2', 'rich', 'mpmath',"
        " 'matplotlib'} & set(sys.modules)), end='.')"
    )
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert output.endswith("\n.")
    assert all(f"  {name} " in output for name in ("sheet", "em", "check", "fit", "models", "new", "prove"))


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (InputError("bad.toml: no."), 2, "bad.toml: no."),
        (ZeroDivisionError("oops"), 4, "Internal error: ZeroDivisionError: oops"),
        (KeyboardInterrupt(), 130, "Interrupted."),
    ],
)
def test_each_way_of_stopping_has_its_status_and_no_traceback(run, monkeypatch, error, status, message):
    def stop(**options):
        raise error

    monkeypatch.delenv("DERIVE_TRACEBACK", raising=False)
    monkeypatch.setattr(models.command, "callback", stop)
    result = run("models")
    assert (result.exit_code, result.stdout) == (status, "")
    assert result.stderr.startswith(message) and "Traceback" not in result.stderr


def test_a_closed_pipe_is_quiet():
    command = [sys.executable, "-c", "from reports.cli import main; main(['em', 'poisson'])"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
        assert process.wait() == 141


def test_a_mistyped_command_gets_a_suggestion(run):
    result = run("shet")
    assert result.exit_code == 2 and "sheet" in result.stderr


def test_models_lists_and_prints_a_starting_point(run, tmp_path):
    assert "gaussian-diagonal" in run("models").stdout
    (tmp_path / "mine.toml").write_text(run("models", "poisson").stdout)
    assert run("em", "mine.toml").exit_code == 0
    assert run("models", "poison").exit_code == 2


def test_new_writes_a_sheet_that_builds_and_overwrites_nothing(run, tmp_path):
    assert run("new", "week3").exit_code == 0
    path = tmp_path / "week3.toml"
    start, commented = path.read_text().split("Remove the # signs to use one.")
    path.write_text(text := start + commented.replace("\n#", "\n"))
    result = run("sheet", path, "--no-pdf")
    assert result.exit_code == 0, result.output
    assert run("new", "week3.toml").exit_code == 2
    assert path.read_text() == text
