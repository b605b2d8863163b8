import tomllib
from functools import cache
from pathlib import Path

import pytest

from derive.em.model import bundled_models, load_model, model_from_table
from derive.notation.tomlfile import Table

UNBUNDLED = tomllib.loads((Path(__file__).parent / "densities.toml").read_text(encoding="utf-8"))


@cache
def _named(name):
    return model_from_table(Table(name, UNBUNDLED[name]), name) if name in UNBUNDLED else load_model(name)


@pytest.fixture
def named():
    """A bundled model, or one of densities.toml."""
    return _named


@pytest.fixture(params=sorted({*bundled_models(), *UNBUNDLED}))
def model(request):
    return _named(request.param)
