"""Lists and counts in English."""

from collections.abc import Iterable


def listed(items: Iterable[str], conjunction: str = "and") -> str:
    """a, b and c."""
    *others, last = items
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def counted(count: float, noun: str) -> str:
    """1 step, 2 steps, 2.5 points."""
    number = f"{count:g}" if isinstance(count, float) else count
    return f"{number} {noun}{'s' * (count != 1)}"
