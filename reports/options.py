"""Options that several commands have."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from derive.errors import InputError

PATH = click.Path(path_type=Path)


def assignments(option: str, texts: Sequence[str]) -> dict[str, Any]:
    """Options of the form NAME=JSON."""
    values = {}
    for text in texts:
        name, _, value = text.partition("=")
        try:
            values[name.strip().lstrip("\\")] = json.loads(re.sub(r"(?<!\d)\.(?=\d)", "0.", value))
        except (ValueError, RecursionError):
            raise InputError(
                f"{option} {text}: the value is not JSON.\nWrite a=2, or for a list 'c=[1,2]'."
            ) from None
    return values
