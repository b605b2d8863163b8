from functools import cache

import pytest

from derive.em.deriver import derive_em
from derive.em.model import model_from_table
from derive.notation.tomlfile import Table


@pytest.fixture(scope="session")
def derived():
    """A bundled model's derivation, made once."""
    return cache(derive_em)


@pytest.fixture(scope="session")
def model_of():
    """A model from its data and parameters, each separated by semicolons, its density and other keys."""

    def build(data, parameters, density, **keys):
        values = {"data": data.split("; "), "parameters": parameters.split("; "), "density": density, **keys}
        return model_from_table(Table("model.toml", values))

    return build
