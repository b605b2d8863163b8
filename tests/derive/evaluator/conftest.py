from pathlib import Path

import pytest

from derive.notation.context import read_context


@pytest.fixture(scope="session")
def context():
    return read_context(Path(__file__).with_name("context.toml"))
