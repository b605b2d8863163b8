"""One component's mean and covariance, from its density. The search is not trusted: the kernel checks it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import sympy

from derive.em.model import Model
from derive.em.occurrences import symbols_in
from derive.em.symbolic.bridge import Bridge, Term
from derive.em.symbolic.writing import Writer
from derive.em.wording import math, prose
from derive.errors import TooMuchWork
from derive.evaluator.probing import holds
from derive.notation import syntax as s
from derive.notation.building import add, equation, log, multiply, subtract
from derive.notation.printer import latex
from derive.notation.shapes import shape_of
from derive.notation.syntax import Declaration, Expr, Index, Relation, Symbol
from derive.notation.trees import transform
from derive.proof.kernel import Search
from derive.proof.kernel.expectations import Law, Moments, by_score, by_summing, independent, outer
from derive.writeup import Prose

Line = Prose | tuple[Relation, ...]  # words, or claims to be judged and shown together


@dataclass(frozen=True)
class Working:
    """Moments, and the lines that lead to them."""

    moments: Moments
    lines: tuple[Line, ...]


def work_out(model: Model, law: Law, search: Search) -> Working | None:
    try:
        if not law.variable.axes:
            return _summed(model, law, search) or _scored(model, law, search)
        return _entry_by_entry(model, law, search) or _scored(model, law, search)
    except TooMuchWork:
        return None


def _writer(model: Model) -> Writer:
    return Writer(Bridge(), (), model.data, model.parameters)


def _written(writer: Writer, term: Term) -> Expr:
    return writer.write(sympy.factor(sympy.powsimp(term)))


def _summed(model: Model, law: Law, search: Search) -> Working | None:
    """A number that takes a few values."""
    values = [s.Number(value) for value in law.variable.domain.listed]
    if not values:
        return None
    writer = _writer(model)
    writer.bridge.remember(law.density)
    chances = [writer.tidy(law.at(value)) for value in values]
    first = add(*map(s.Mul, zip(chances, values, strict=True)))
    mean = _written(writer, writer.bridge.read(first))
    second = add(*(multiply(outer(s.Add((v, s.Neg(mean)))), p) for v, p in zip(values, chances, strict=True)))
    variance = _written(writer, writer.bridge.read(second))
    moments = by_summing(law, mean, variance, search)
    words = f"Weighting each value of {math(Symbol(law.variable))} by its probability gives its mean,"
    lines = (
        prose(words),
        (equation(first, mean),),
        prose("and then its variance,"),
        (equation(second, variance),),
    )
    return moments and Working(moments, lines)


def _scored(model: Model, law: Law, search: Search) -> Working | None:
    """Any x of which some parameter's score is a linear function."""
    x = Symbol(law.variable)
    guesses = _vector_guesses if law.variable.axes else _guesses
    for parameter, scale, mean, covariance in guesses(model, law):
        score = s.Derivative(log(law.density), parameter)
        linear = equation(multiply(scale, score), subtract(x, mean))
        if holds(linear) and (moments := by_score(law, parameter, scale, mean, covariance, search)):
            own, theta = math(x), math(parameter)
            words = (
                f"A score has mean 0, as the density's total is 1 for every {theta}.",
                f"So the mean is {math(mean)}.",
                f"The mean's derivative by {theta} is the covariance of {own} with the score, so {own} has",
                "covariance" if law.variable.axes else "variance",
            )
            spread = equation(multiply(scale, s.Derivative(mean, parameter)), covariance)
            last: list[Line] = (
                [prose(*words, math(covariance) + ".")] if mean == parameter else [prose(*words), (spread,)]
            )
            lines = (prose(f"The score for {theta} is linear in {own}:"), (linear,), *last)
            return Working(moments, lines)
    return None


Guess = tuple[Symbol, Expr, Expr, Expr]  # θ, V, m and C, where x − m = V ∂ log p / ∂θ


def _symbols(law: Law) -> list[Symbol]:
    return list(dict.fromkeys(symbols_in(law.density)))


def _guesses(model: Model, law: Law) -> Iterator[Guess]:
    writer = _writer(model)
    writer.bridge.remember(law.density)
    density, x = writer.bridge.read(law.density), writer.bridge.read(Symbol(law.variable))
    for parameter in _symbols(law):
        if parameter.declaration in model.parameters:
            theta = writer.bridge.read(parameter)
            score = sympy.expand_log(sympy.log(density), force=True).diff(theta)
            slope = sympy.cancel(score.diff(x))
            if slope != 0 and not slope.has(x):
                mean = sympy.cancel(x - score / slope)
                terms = 1 / slope, mean, mean.diff(theta) / slope
                scale, centre, variance = (_written(writer, term) for term in terms)
                yield parameter, scale, centre, variance


def _vector_guesses(model: Model, law: Law) -> Iterator[Guess]:
    """A vector parameter is the mean, and a matrix, its inverse or a multiple of I is the covariance."""
    (axis,), symbols = law.variable.axes, _symbols(law)
    means = [
        each for each in symbols if each.declaration in model.parameters and shape_of(each).axes == (axis,)
    ]
    for mean in means:
        for each in symbols:
            axes = shape_of(each).axes
            exponents = (-1,) if axes else (2, -1)
            for scale in (each, *(s.Pow(each, s.number(n) if n > 0 else s.Neg(s.ONE)) for n in exponents)):
                if axes in ((), (axis, axis)):
                    yield mean, scale, mean, scale if axes else multiply(scale, s.Identity(axis))


def _entry_by_entry(model: Model, law: Law, search: Search) -> Working | None:
    """A vector whose density is a product over its entries."""
    vector, product = law.variable, law.density
    if not isinstance(product, s.BigOp) or product.operator != "prod" or product.conditions:
        return None
    index = product.index
    observed = model.data[0]
    bracketed = observed.template.endswith("[#2]")
    name = f"{vector.name}[{latex(index)}]" if bracketed else latex(Symbol(vector, (index,)))
    entry = Declaration(name, domain=vector.domain)
    factor = transform(product.body, lambda part: Symbol(entry) if part == Symbol(vector, (index,)) else part)
    own = work_out(model, Law(entry, factor), search)
    if own is None:
        return None
    mean, variances = (_vector(theorem.claim.right, index) for theorem in own.moments[1:3])
    moments = mean and variances and independent(own.moments, law, index, mean, variances, search)
    opening = prose("That is a product over the entries, so within a component they are independent.")
    closing = prose("Independent entries are uncorrelated.")
    return Working(moments, (opening, *own.lines, closing)) if moments else None


def _vector(entry: Expr, index: Index) -> Expr | None:
    """The vector that has this entry at the index."""
    match entry:
        case s.Symbol(_, (*others, last)) if last == index:
            return replace(entry, indices=tuple(others))
        case s.ONE:
            return s.Ones(index.range)
        case s.Neg(operand):
            return (inner := _vector(operand, index)) and s.Neg(inner)
        case s.Pow(base, s.Number(value)) if value == 2:
            return _vector(s.Mul((base, base)), index)
        case s.Add(parts) | s.Mul(parts):
            vectors = tuple(vector for part in parts if (vector := _vector(part, index)))
            if len(vectors) == len(parts):
                return s.Add(vectors) if isinstance(entry, s.Add) else s.Call("hadamard", vectors)
    return None
