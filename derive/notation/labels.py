"""Superscripts that label an iterate, such as (t+1), new and *. A label is never a power."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from derive.notation import syntax as s
from derive.notation.forms import counter, label_word
from derive.notation.syntax import Expr
from derive.notation.tokens import Token, Tokens, spell

if TYPE_CHECKING:
    from derive.notation.grammar import Reader


def take_labels(reader: Reader, scripts: list[Token]) -> tuple[str, list[Token]]:
    """The label among superscripts, and what is left of them: 2(t) is the label (t) and the power 2."""
    marks, left = "", []
    for script in scripts:
        mark, rest = _peel(reader, script.inner)
        marks += mark
        if rest or not mark:
            left.append(
                script._replace(inner=tuple(token for token in rest if not mark or token.text != ","))
            )
    return marks, left


def _peel(reader: Reader, tokens: Tokens) -> tuple[str, Tokens]:
    if tokens and (mark := _label(reader, tokens)):
        return mark, ()
    for size in range(1, min(len(tokens), 5)):
        for label, rest in ((tokens[:size], tokens[size:]), (tokens[-size:], tokens[:-size])):
            if re.fullmatch(r"-?(\d|T|\\top)", spell(rest).strip(", ")) and label[0].text != "t":
                if mark := _label(reader, label):
                    return mark, rest
    return "", tokens


def _label(reader: Reader, tokens: Tokens) -> str:
    if word := label_word(tokens):
        return word
    if tokens[0].text == "t" and not reader.knows("t") and re.fullmatch(r"t([+-]\d)?", spell(tokens)):
        return f"({spell(tokens)})"
    if not (mark := counter(tokens)):
        return ""
    letter, *step = tokens[0].inner
    if letter.text in reader.bound or reader.context.lookup(letter.text, 0):
        return ""
    if step and letter.text != "t" and reader.knows(letter.text):
        return mark * reader.prefer("label", step[0].text == "+", *_READINGS)
    return mark


_READINGS = ("a superscript in brackets is read as a label", "a superscript in brackets is read as a power")


def marked(expr: Expr, mark: str) -> Expr | None:
    """A symbol, or a power of one, as the iterate with that label."""
    match expr:
        case s.Symbol(declaration, indices):
            return s.Symbol(replace(declaration, mark=declaration.mark + mark), indices)
        case s.Pow(base, exponent) if inner := marked(base, mark):
            return s.Pow(inner, exponent)
    return None
