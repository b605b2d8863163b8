"""Rewriting: the normal form that the kernel decides equations with, and the bridge to SymPy."""
