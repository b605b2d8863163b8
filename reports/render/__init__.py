"""Turning worked solutions into terminal text, LaTeX, PDF and HTML."""
