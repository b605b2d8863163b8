from functools import cache
from pathlib import Path

import pytest

import derive

CONTEXTS = Path(__file__).parents[2] / "cases" / "contexts"


@pytest.fixture(scope="session")
def setting():
    """Loads a sample context or a bundled model by name, once."""

    @cache
    def load(name):
        path = CONTEXTS / f"{name}.toml"
        return derive.load_context(path if path.exists() else name)

    return load
