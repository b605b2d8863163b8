"""The kernel: the only code that can make a theorem. Each name here is one of its rules or their data."""

from derive.proof.kernel.analysis import eventually, limit_laws, maximiser, same_maximiser
from derive.proof.kernel.entries import entries, from_entries
from derive.proof.kernel.lemmas import Lemma, Value, cite, lemma_forms, lemma_names, lemma_statement
from derive.proof.kernel.logic import (
    assume, branches, cases, contradiction, algebra, discharge, induction, induction_on, instance, mirror, restriction, rewrite, where_defined,
)
from derive.proof.kernel.order import Product, bounds, certificate, extremum, integrality, positivity, termwise, transitivity, trichotomy
from derive.proof.kernel.theorem import Search, Theorem

__all__ = [
    "Lemma", "Product", "Search", "Theorem", "Value", "assume", "bounds", "branches", "cases", "certificate", "cite",
    "contradiction", "algebra", "discharge", "entries", "eventually", "extremum", "from_entries",
    "induction", "induction_on", "instance", "integrality", "lemma_forms", "lemma_names", "lemma_statement",
    "limit_laws", "maximiser", "mirror", "positivity", "restriction", "rewrite", "same_maximiser", "termwise", "transitivity",
    "trichotomy", "where_defined",
]  # fmt: skip
