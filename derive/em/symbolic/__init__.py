"""Differentiating and solving with SymPy, between the binders of a syntax tree."""
