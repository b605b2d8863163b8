"""Superscripts that label an iterate, such as (t+1), new and *. A label is never a power."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from derive.notation import syntax as s
from derive.notation.forms import Written, counter, is_one_name, label_word
from derive.notation.syntax import Expr
from derive.notation.tokens import Cursor, Token, Tokens, is_group, spell

if TYPE_CHECKING:
    from derive.notation.grammar.reader import Reader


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
    if len(tokens) > 1 and tokens[-1].text == "^" and (mark := _label(reader, tokens[:-1])):
        return mark, tokens[-1].inner
    for size in range(1, min(len(tokens), 5)):
        for label, rest in ((tokens[:size], tokens[size:]), (tokens[-size:], tokens[:-size])):
            is_power = re.fullmatch(r"-?(\d|T|\\top)", spell(rest).strip(", "))
            if is_power and label[0].text != "t" and (mark := _label(reader, label)):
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


def label_in_brackets(reader: Reader, group: Token) -> str | None:
    """The label of μ(t+1), or of r(θ_old) where θ names all the parameters. None for other brackets."""
    if counter([group]).startswith("(t") and not reader.knows("t"):
        return counter([group])
    if not is_group(group, "(") or not is_one_name(group.inner):
        return None
    written = Written.take(Cursor(group.inner, 0))
    if written.letter.text not in (r"\theta", r"\Theta") or written.letter.text in reader.context.by_letter:
        return None
    lowered = [written.letter._replace(inner=tuple(item)) for item in written.lower]
    mark, others = take_labels(reader, written.upper + lowered)
    return None if others else mark


def marked(expr: Expr, mark: str) -> Expr | None:
    """A symbol, or a power of one, as the iterate with that label."""
    match expr:
        case s.Symbol(declaration, indices):
            return s.Symbol(replace(declaration, mark=declaration.mark + mark), indices)
        case s.Pow(base, exponent) if inner := marked(base, mark):
            return s.Pow(inner, exponent)
    return None
