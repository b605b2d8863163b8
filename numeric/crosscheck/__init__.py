"""A derivation's compiled formulas, tried against computations that share nothing with it."""

from numeric.crosscheck.table import cross_check

__all__ = ["cross_check"]
