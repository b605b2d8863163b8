import os
import shutil

import pytest
from click.testing import CliRunner

from reports.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs `derive ...` in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(main, [str(argument) for argument in arguments])


@pytest.fixture
def tex():
    """Skips a test that compiles where TeX is missing, but never in CI."""
    if not os.environ.get("CI") and not all(map(shutil.which, ("pdflatex", "xelatex", "pdftotext"))):
        pytest.skip("TeX is not installed")
