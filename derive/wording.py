"""Pieces of sentences: lists, counts, and the values at a point."""

from collections.abc import Iterable, Mapping

from derive.notation.text import latex_to_unicode


def listed(items: Iterable[str], conjunction: str = "and") -> str:
    """a, b and c."""
    *others, last = items
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def counted(count: float, noun: str) -> str:
    """1 step, 2 steps, 2.5 points."""
    number = f"{count:g}" if isinstance(count, float) else count
    return f"{number} {noun}{'s' * (count != 1)}"


def valuation(values: Mapping[str, object]) -> str:
    """N = 2, μ = 1/2, from each symbol's LaTeX and its value."""
    return ", ".join(f"{latex_to_unicode(name)} = {value}" for name, value in values.items())
