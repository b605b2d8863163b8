"""Sheets, figures and the command line."""
