from pathlib import Path

import pytest

from derive.notation.context import read_context


@pytest.fixture(scope="session")
def rich():
    """A context with a symbol of every kind."""
    return read_context(Path(__file__).with_name("rich.toml"))
