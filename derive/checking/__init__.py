"""Judging a document, step by step."""
