"""Sheets: reading their files, solving and varying them, and setting them as pages."""
