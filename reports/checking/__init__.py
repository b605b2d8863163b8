"""Checking many files, and showing what was found in a terminal, a page, a table or Gradescope."""
