"""The three ways in which work stops."""


class InputError(ValueError):
    """Input that cannot be used. The message gives the place, the cause and the remedy."""


class InternalError(RuntimeError):
    """A fault of derive's own, such as the evaluator contradicting the kernel. Never a verdict."""


class TooMuchWork(Exception):
    """A search passed its limit. Limits count work, not seconds, so the same input always stops here."""
