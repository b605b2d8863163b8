"""Guesses at what a context leaves out, where the use of a letter makes its role plain.

A guess is as general as the step allows, and serves for that step alone.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from derive.checking.latent import Latent
from derive.checking.links import Link
from derive.em import definitions
from derive.em.model import Model
from derive.notation import syntax as s
from derive.notation.building import add, negate
from derive.notation.context import Context
from derive.notation.errors import NotationError, UndeclaredSymbol
from derive.notation.grammar.calls import OBJECTIVES
from derive.notation.syntax import Declaration, Index, Range, Size

_MOST_GUESSES = 6
_HAS_ARRAYS = re.compile(r"\^\{?-?(?:T|\\top)|'|\\(?:lVert|langle|tr|det|diag)")
_NEEDS_A_SQUARE = re.compile(r"\\det|\\lvert|\^\{-")
_DENSITY = re.compile(r"f_|N\}?\(|\\mathrm\{[A-Z]\w+\}\(")
_NEVER_GUESSED = (r"\theta", r"\Theta", "z", "Z", "E", "p", "P", "q", "f", "g", "h")

Guess = tuple[Context, str]  # the context with it, and the guess in words


def stand_ins(link: Link, context: Context, cause: NotationError | None) -> Iterator[Guess]:
    """Contexts in which to try again a step that was undecided, or unread for that cause."""
    latent = context.interpret if isinstance(context.interpret, Latent) else None
    if latent and _DENSITY.search(link.latex):
        context, words = _with_loose_densities(link, context, latent)
        try:
            link.readings(context)
        except NotationError as error:
            cause = error
        else:
            yield context, words
            return
    if not isinstance(cause, UndeclaredSymbol):
        return
    if cause.symbol in (*OBJECTIVES, "E") and link.differentiates:
        for name, meaning in _objectives(latent.model) if latent else ():
            yield context.declare(Declaration(cause.symbol, definition=meaning)), f"{cause.symbol} is {name}"
    elif guess := _all_declared(link, context, cause):
        yield guess


def _with_loose_densities(link: Link, context: Context, latent: Latent) -> Guess:
    """N(μ_k, Σ_k) is at the point that the step speaks of, and f_(μ_k, Σ_k) is the model's density."""
    model = latent.model
    named = re.search(rf"[xX]_([a-z])|_\{{([a-z]),? ?{re.escape(model.component.name)}\}}", link.latex)
    point = f"{model.data[0].name}_{{{(named[1] or named[2]) if named else model.sample.name}}}"
    loose = replace(context, point=point, interpret=replace(latent, loosely=True))
    return loose, "a function of one component's parameters is its density at the point"


def _objectives(model: Model) -> Iterator[tuple[str, s.Expr]]:
    penalties = add(*map(definitions.penalty, definitions.constraints(model), model.multipliers))
    for name, value in (("Q", definitions.objective), ("the log-likelihood", definitions.log_likelihood)):
        yield name, value(model)
        yield from (
            (f"{name} with the multipliers' terms", add(value(model), it))
            for it in (penalties, negate(penalties))
        )


def _all_declared(link: Link, context: Context, cause: UndeclaredSymbol) -> Guess | None:
    """One guess after another, until the step can be read."""
    said = []
    ways: tuple[Callable[[Link, Context, UndeclaredSymbol], Guess | None], ...] = (_size, _sibling, _by_use)
    for _ in range(_MOST_GUESSES):
        guess = next(filter(None, (way(link, context, cause) for way in ways)), None)
        if not guess:
            return None
        context = guess[0]
        said.append(guess[1])
        try:
            link.readings(context)
        except UndeclaredSymbol as error:
            cause = error
        except NotationError:
            return None
        else:
            return context, ", ".join(said)
    return None


def _size(link: Link, context: Context, cause: UndeclaredSymbol) -> Guess | None:
    """The upper limit of a sum over a declared index is its size."""
    limits = re.search(rf"\\(?:sum|prod)_\{{(\w) = 1\}}\^{re.escape(cause.symbol)}(?![_^])", link.latex)
    index = context.index(limits[1]) if limits else None
    if not index or index.range.first != s.ONE or not isinstance(size := index.range.last, Size):
        return None
    if re.search(rf"(?<!mathcal\{{){re.escape(size.name)}(?![_(])", link.latex):
        return None  # the step tells the two apart
    return replace(
        context, aliases=(*context.aliases, (cause.symbol, size))
    ), f"{cause.symbol} is {size.name}"


def like_a_declared(name: str, context: Context) -> Declaration | None:
    """Σ beside a declared Σ_k is another of the same kind."""
    like = next((it for it in context.by_letter.get(name, ()) if it.indices and not it.definition), None)
    if not like or context.lookup(name, 0):
        return None
    return Declaration(name, shape=like.axes[1:], domain=like.domain)


def _sibling(link: Link, context: Context, cause: UndeclaredSymbol) -> Guess | None:
    declared = like_a_declared(cause.symbol, context)
    words = f"{cause.symbol} is like the indexed {cause.symbol}"
    return (context.declare(declared), words) if declared else None


def _in_a_product(name: str, latex: str) -> bool:
    """Whether a capital stands beside it, with at most a power between."""
    power, letter = r"(?:\^(?:\w|\{[^{}]*\}))?", re.escape(name)
    return bool(re.search(rf"{letter}{power}\\?[A-Z]|[A-Z]{power}{letter}", latex))


def _by_use(link: Link, context: Context, cause: UndeclaredSymbol) -> Guess | None:
    """A capital is a matrix. Beside a transpose or a norm a small Latin letter is a vector; else a number."""
    name = cause.name
    is_plain = re.fullmatch(r"\\?[A-Za-z]+", name) and all(re.fullmatch("[i-n]", it) for it in cause.indices)
    if not is_plain or name in _NEVER_GUESSED or name in context.by_letter or context.index(name):
        return None
    if re.search(re.escape(cause.symbol) + r"[(\[]", link.latex):
        return None  # it may be a function
    is_the_variable = re.search(rf"(?:\\nabla_\{{?|\}}\{{\\partial ?){re.escape(cause.symbol)}", link.latex)
    if link.differentiates and not is_the_variable and cause.symbol not in link.right.latex:
        return None  # it may depend on the variable
    if (
        name.lstrip("\\")[0].isupper()
        and _NEEDS_A_SQUARE.search(link.latex)
        and _in_a_product(name, link.latex)
    ):
        return None  # the step may be wrong just because it is not square
    axis = next((known.shape[0] for known in context.declarations if known.shape), Range(s.ONE, Size("D_0")))
    rank = (
        2
        if name.lstrip("\\")[0].isupper()
        else int(len(name) == 1 and len(cause.indices) < 2 and bool(_HAS_ARRAYS.search(link.latex)))
    )
    indices = tuple(context.index(it) or Index(it, Range(s.ONE, Size(f"N_{it}"))) for it in cause.indices)
    kind = ("a real number", "a vector", "a square matrix")[rank]
    return context.declare(Declaration(name, indices, (axis,) * rank)), f"{cause.symbol} is {kind}"
