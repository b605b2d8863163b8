"""The usual densities, as shorthand for the formulas of densities.toml."""

from __future__ import annotations

import tomllib
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from derive.notation import syntax as s
from derive.notation.errors import NotationError
from derive.notation.forms import SEPARATORS, Written
from derive.notation.grammar.calls import replace_symbols
from derive.notation.lexer import tokenize
from derive.notation.shapes import length
from derive.notation.syntax import Declaration, Expr
from derive.notation.tokens import Token, spell, split

if TYPE_CHECKING:
    from derive.notation.grammar.reader import Reader

_RANKS = {"u": 1, "v": 1, "S": 2}


@cache
def _entries(name: str) -> tuple[dict[str, Any], ...]:
    return tuple(entry for entry in _table() if name in entry["names"])


@cache
def _table() -> list[dict[str, Any]]:
    return list(tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))["density"])


def is_density(name: str) -> bool:
    return bool(_entries(name))


def read_density(reader: Reader, written: Written, group: Token) -> Expr | None:
    """None if no density has this name and this many arguments."""
    name, parts = written.letter.text, split(group.inner, SEPARATORS)
    separators = [{r"\mid": r" \mid "}.get(t.text, t.text + " ") for t in group.inner if t.text in SEPARATORS]
    counts = [len(entry["arguments"].split()) for entry in _entries(name)]
    if reader.context.point and len(parts) not in counts and set(separators) <= {", "}:
        parts, separators = [list(tokenize(reader.context.point)), *parts], ["; ", *separators]
    entries = [entry for entry, count in zip(_entries(name), counts, strict=True) if count == len(parts)]
    if not entries or written.upper or (written.lower and written.latex[-1] not in reader.context.sizes):
        return None
    values = tuple(_vector_of_weights(reader, reader.read(part, group.end - 1)) for part in parts)
    axes = [shape.axes if (shape := reader.shape(value)) else () for value in values]
    reader.inference.equate(axis for shape in axes for axis in shape)
    ranks = [len(shape) for shape in axes]
    last = values[-1].declaration.name if isinstance(values[-1], s.Symbol) else ""
    fitting = [
        entry
        for entry in entries
        if ranks == [_RANKS.get(letter, 0) for letter in entry["arguments"].split()]
        and entry.get("last", last) == last
    ]
    if not fitting:
        cause = f"the shapes of the arguments do not fit {name}."
        raise reader.doubt or NotationError(
            group.start, cause, "A vector needs a vector mean and a covariance matrix."
        )
    entry = fitting[len(fitting) > 1 and reader.choose(name, fitting[0]["note"], fitting[1]["note"])]
    holes = "".join(f"#{place}{separator}" for place, separator in enumerate([*separators, ""], 1))
    return s.Shorthand(f"{entry['names'][0]}({holes})", values, _meaning(reader, entry, values, axes))


def derived_function(reader: Reader, name: Token, argument: Expr) -> Expr | None:
    """A function such as cosh, if the table has it."""
    for entry in _entries(name.text):
        meaning = _meaning(reader, entry, (argument,), [()])
        return s.Shorthand(rf"{spell([name])}\left(#1\right)", (argument,), meaning)
    return None


def _vector_of_weights(reader: Reader, value: Expr) -> Expr:
    """As a whole argument, π is the weights and not the constant."""
    weights = reader.context.lookup(r"\pi", 1)
    return s.Symbol(weights) if value == s.PI and weights else value


def _meaning(
    reader: Reader, entry: dict[str, Any], values: tuple[Expr, ...], axes: list[tuple[s.Range, ...]]
) -> Expr:
    letters, axis = entry["arguments"].split(), next(iter(axes[0]), s.Range(s.ONE, s.ONE))
    declared = [Declaration(letter, shape=shape) for letter, shape in zip(letters, axes, strict=True)]
    context = type(reader.context)((s.Index(r"\jmath", axis),), (*declared, Declaration("D")))
    formula = type(reader)(context).read(tokenize(entry["formula"]), 0)
    places = {letter: place for place, letter in enumerate([*letters, "D"])}
    return replace_symbols(formula, lambda symbol: places[symbol.declaration.name], (*values, length(axis)))
