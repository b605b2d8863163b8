"""What only the words say of eigenvectors."""

import re
from collections.abc import Iterator, Set

from derive.checking.symbols import symbols_of
from derive.evaluator.probing import holds
from derive.notation.building import equation, multiply, symbol
from derive.notation.context import Context
from derive.notation.document import Document
from derive.notation.shapes import shape_of
from derive.notation.syntax import Declaration, Index, Indicator, Relation, Symbol, Transpose

_EIGEN_BEFORE = re.compile(r"eigen-?(?:value|vector)s?\s*$", re.IGNORECASE)
_EIGEN_AFTER = re.compile(r"\W*(?:is|are|be|denotes?) (?:\S+ ){0,3}eigen", re.IGNORECASE)


def eigen_letters(document: Document, context: Context) -> frozenset[Declaration]:
    """The indexed symbols that the words call eigenvalues or eigenvectors, but no assumption mentions."""
    named = {
        declared
        for formula in document.formulas
        if _EIGEN_BEFORE.search(formula.before[-30:]) or _EIGEN_AFTER.match(formula.after)
        for letter in re.findall(r"(\\?[A-Za-z]+)\}?_", formula.text)[:1]
        if (declared := context.lookup(letter, 1)) and declared.definition is None
    }
    return frozenset(named.difference(*map(symbols_of, context.assumptions)))


def with_a_spectrum(eigen: Set[Declaration], context: Context) -> Iterator[tuple[Context, str]]:
    """The context in which they are the eigenpairs of its one matrix, if that is symmetric."""
    values, vectors = ([it for it in eigen if len(it.shape) == rank] for rank in (0, 1))
    if len(values) != 1 or len(vectors) != 1 or values[0].axes != vectors[0].axes[:1]:
        return
    square, (k,) = vectors[0].shape * 2, vectors[0].indices
    matrices = [it for it in map(symbol, context.declarations) if tuple(shape_of(it).axes) == square]
    if len(matrices) != 1 or (matrix := matrices[0]).indices:
        return
    if not holds(equation(matrix, Transpose(matrix)), context.assumptions):
        return
    j = Index(k.name + "'", k.range)
    (value, later), (vector, other) = ([Symbol(it, (at,)) for at in (k, j)] for it in values + vectors)
    facts = (
        equation(multiply(matrix, vector), multiply(value, vector)),
        equation(multiply(Transpose(vector), other), Indicator((equation(k, j),))),
        Relation(">=", value, later, (Relation("<", k, j),)),
    )
    names = f"{values[0].name} and {vectors[0].name} are the eigenpairs of {matrix.declaration.name}"
    yield context.assume(*facts), f"{names}, orthonormal and largest first"
