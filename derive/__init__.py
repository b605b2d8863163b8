"""Symbolic derivation and verification for machine learning.

The public names load on first use, so that each command imports only what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from derive.errors import InputError

if TYPE_CHECKING:
    from derive.checking.checker import check
    from derive.checking.loading import load_context
    from derive.em.deriver import derive_em
    from derive.em.model import load_model

__all__ = ["InputError", "check", "derive_em", "load_context", "load_model"]

_HOMES = {
    "check": "derive.checking.checker",
    "load_context": "derive.checking.loading",
    "derive_em": "derive.em.deriver",
    "load_model": "derive.em.model",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'derive' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
