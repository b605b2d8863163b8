"""What follows an operand: powers, transposes, labels, entries and factorials."""

from __future__ import annotations

from typing import TYPE_CHECKING

from derive.notation import syntax as s
from derive.notation.errors import NotationError
from derive.notation.forms import items
from derive.notation.grammar import limits
from derive.notation.grammar.calls import entry
from derive.notation.grammar.labels import marked, take_labels
from derive.notation.shapes import SCALAR
from derive.notation.syntax import Expr
from derive.notation.tokens import Cursor, Token, spell, texts

if TYPE_CHECKING:
    from derive.notation.grammar.reader import Reader


def read_scripts(reader: Reader, cursor: Cursor, base: Expr) -> Expr:
    while (token := cursor.peek()).kind == "script" or token.text in ("'", "!"):
        cursor.take()
        reader.spend(1, token.start)
        if token.text == "!":
            limits.check_factorial(base, token.start)
            base = s.Call("factorial", (base,))
        elif token.text == "_":
            base = _subscript(reader, base, token)
        elif cursor.peek().text == "_" and reader.shape(base) == SCALAR:
            base = superscript(reader, _subscript(reader, base, cursor.take()), token)  # ‖x‖²₂
        else:
            base = superscript(reader, base, token)
    return base


def _subscript(reader: Reader, base: Expr, script: Token) -> Expr:
    if isinstance(base, s.Call) and base.function == "norm":
        return _norm(reader, base, script)
    shape, indices = reader.shape(base), items(script.inner)
    if shape is not None and not 0 < len(indices) <= len(shape.axes):
        cause = f"the subscript {spell(script.inner)} does not fit the shape of what it stands on."
        raise reader.doubt or NotationError(
            script.start, cause, "A vector takes one index, and a matrix two."
        )
    slots = shape.axes if shape else [None] * len(indices)
    return entry(base, tuple(reader.subscript(*pair) for pair in zip(indices, slots, strict=False)))


def _norm(reader: Reader, norm: s.Call, script: Token) -> Expr:
    kind, (operand,) = spell(script.inner), norm.arguments
    axes = (reader.shape(operand) or SCALAR).axes
    if kind == "F" or (kind == "2" and len(axes) < 2):
        return norm
    if len(axes) == 1 and kind in ("1", r"\infty"):
        index = s.Index(r"\jmath", axes[0])
        meaning = s.BigOp("sum" if kind == "1" else "max", index, s.Call("abs", (entry(operand, (index,)),)))
        return s.Shorthand(rf"\lVert #1 \rVert_{{{kind}}}", (operand,), meaning)
    remedy = "The norms that are read are 1, 2 and \\infty for a vector, and F for a matrix."
    raise NotationError(script.start, f"the norm {kind} is not known.", remedy)


def superscript(reader: Reader, base: Expr, script: Token) -> Expr:
    written, is_scalar = texts(script.inner), reader.shape(base) == SCALAR
    if script.text == "'":
        return _primed(base, script) if is_scalar else s.Transpose(base)
    mark, left = take_labels(reader, [script])
    if mark and (labelled := marked(base, mark)):
        return reader.raise_to(labelled, left)
    if written == ["t"] and mark and not is_scalar:
        return s.Transpose(base)
    if mark and not mark.strip("()").isdigit():
        raise NotationError(
            script.start, "this label stands on more than one symbol.", "Put it on each symbol."
        )
    is_transpose = written[-1:] in (["T"], [r"\top"]) and written[:-1] in ([], ["-"], ["-", "1"])
    if is_transpose and (transposed := _transposed(reader, base, written[-1])) is not None:
        return s.Pow(transposed, s.Neg(s.ONE)) if written[:-1] else transposed
    exponent = reader.read(script.inner, script.end)
    limits.check_power(base, exponent, script.start)
    return s.Pow(base, exponent)


def _primed(scalar: Expr, prime: Token) -> Expr:
    """A prime on a scalar symbol makes another symbol of its kind."""
    if isinstance(scalar, s.Symbol) and scalar.declaration.definition is None:
        return marked(scalar, "'") or scalar
    raise NotationError(prime.start, "this prime cannot be read.", r"Write \frac{d}{dx} for a derivative.")


def _transposed(reader: Reader, base: Expr, sign: str) -> Expr | None:
    """None where T is a number, and so an exponent."""
    shape = reader.shape(base)
    declared = reader.context.lookup("T", 0)
    is_number = sign == "T" and reader.knows("T") and not (declared and declared.shape)
    if shape == SCALAR:
        return None if is_number else base
    readings = ("^T is read as a transpose", "^T is read as a power")
    if is_number and shape and shape.rows == shape.columns and reader.choose("transpose", *readings):
        return None
    return s.Transpose(base)
