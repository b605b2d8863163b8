"""Formulas as NumPy: the fitter, cross-validation, boosting, label propagation and information."""
