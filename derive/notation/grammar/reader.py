"""The grammar of expressions, by recursive descent. Declarations and shapes decide what is ambiguous."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice, pairwise
from typing import TYPE_CHECKING, TypeVar

from derive.notation import syntax as s
from derive.notation.brackets import MAX_DEPTH, too_deep
from derive.notation.errors import NotationError, UndeclaredSymbol
from derive.notation.grammar import limits
from derive.notation.grammar.atoms import read_atom
from derive.notation.grammar.conditions import read_conditions
from derive.notation.grammar.dots import without_dots
from derive.notation.grammar.inference import Inference
from derive.notation.grammar.scripts import read_scripts, superscript
from derive.notation.shapes import SCALAR, Shape, ShapeError, shape_of
from derive.notation.syntax import Expr, Index, Node, Range
from derive.notation.tokens import (
    Cursor,
    Token,
    Tokens,
    has_sign,
    starts_factor,
    unexpected,
    unwrap,
)
from derive.notation.trees import walk
from derive.notation.vocabulary import BRACKETS, TIMES

if TYPE_CHECKING:
    from derive.notation.context import Context

Nodes = TypeVar("Nodes", bound=Sequence[Node])
MAX_PASSES = 6


class Reader:
    """One pass over one formula. `flipped` names the ambiguity that is to be read the other way."""

    def __init__(self, context: Context, inference: Inference | None = None, flipped: str = "") -> None:
        self.context, self.flipped = context, flipped
        self.inference = inference or Inference(context)
        self.bound: dict[str, tuple[Index, Hashable | None]] = {}
        self.notes: dict[str, str] = {}  # how each ambiguity that was met has been read
        self.doubt: UndeclaredSymbol | None = None  # the likelier cause, should the shapes not fit
        self.outside: set[str] = set()
        self.in_subscript = self.makes_sizes = self.has_unnamed = False
        self.unnamed = self.depth = self.work = 0

    def choose(self, ambiguity: str, usual: str, other: str) -> bool:
        """Whether to take the other reading."""
        self.notes[ambiguity] = other if ambiguity == self.flipped else usual
        return ambiguity == self.flipped

    def prefer(self, ambiguity: str, usual: bool, if_true: str, if_false: str) -> bool:
        """`usual`, unless the other reading is being taken."""
        notes = (if_true, if_false) if usual else (if_false, if_true)
        return usual != self.choose(ambiguity, *notes)

    # Indices

    def knows(self, letter: str) -> bool:
        """Whether the letter alone is an index, a size or a symbol."""
        context = self.context
        return bool(
            letter in self.bound
            or letter in context.sizes
            or context.index(letter)
            or context.lookup(letter, 0)
        )

    def index(self, name: str, token: Token) -> Index:
        if name in self.bound:
            return self.bound[name][0]
        if not self.unnamed:
            self.outside.add(name)
        declared = self.context.index(name) or self.context.index(name.rstrip("'"))
        error = UndeclaredSymbol(token.start, name, name)
        return Index(name, self.inference.range(name, declared.range if declared else None, error))

    @contextmanager
    def binding(self, index: Index, key: Hashable | None) -> Iterator[Index]:
        outer, self.bound = self.bound, self.bound | {index.name: (index, key)}
        try:
            yield index
        finally:
            self.bound = outer

    def subscript(self, tokens: Tokens, slot: Range | None) -> Expr:
        outer, self.in_subscript = self.in_subscript, True
        try:
            value = self.read(tokens, tokens[-1].end if tokens else 0)
        finally:
            self.in_subscript = outer
        if slot:
            self._fills(value, slot)
        return value

    def note_slots(self, expr: Expr) -> None:
        """Take evidence from a tree that was not read from tokens."""
        for node in walk(expr):
            if isinstance(node, s.Symbol):
                for value, slot in zip(node.indices, node.declaration.axes, strict=False):
                    self.inference.equate((value.range, slot) if isinstance(value, Index) else ())

    def _fills(self, value: Expr, slot: Range) -> None:
        match value:
            case Index(name):
                self.inference.fills(self.bound[name][1] if name in self.bound else name, slot)
            case s.Add((Index(_, axis), s.Number() | s.Neg(s.Number()))):
                self.inference.equate((axis, slot))

    # Shapes

    def shape(self, expr: Expr) -> Shape | None:
        """None where the parts do not fit. That is for the checker to refute."""
        try:
            return shape_of(expr)
        except ShapeError:
            return None

    def align(self, parts: Sequence[Expr]) -> None:
        """Note that the parts should have one shape."""
        if self.inference.unknown:
            shapes = [shape for part in parts if (shape := self.shape(part))]
            self.inference.equate(shape.rows for shape in shapes)
            self.inference.equate(shape.columns for shape in shapes)

    def add(self, terms: list[Expr]) -> Expr:
        self.align(terms)
        return terms[0] if len(terms) == 1 else s.Add(tuple(terms))

    def multiply(self, factors: list[Expr]) -> Expr:
        """A product, in which a run such as xᵀy is grouped as one scalar where it must be."""
        if len(factors) == 1:
            return factors[0]
        shapes = [self.shape(factor) or SCALAR for factor in factors]
        arrays = [place for place, shape in enumerate(shapes) if shape != SCALAR]
        for left, right in pairwise(arrays):
            self.inference.equate((shapes[left].columns, shapes[right].rows))
            opens_badly = shapes[left].columns and not shapes[right].rows
            closes = [place for place in arrays if place > right and not shapes[place].columns]
            if opens_badly and closes:
                scalar = self.multiply(factors[right : closes[0] + 1])
                return self.multiply([*factors[:right], scalar, *factors[closes[0] + 1 :]])
            opens = [place for place in arrays if place < left and not shapes[place].rows]
            if not shapes[left].columns and shapes[right].rows and opens and opens[-1] != arrays[0]:
                scalar = self.multiply(factors[opens[-1] : left + 1])
                return self.multiply([*factors[: opens[-1]], scalar, *factors[left + 1 :]])
        return s.Mul(tuple(factors))

    # The grammar

    def read(self, tokens: Tokens, end: int) -> Expr:
        """All the tokens as one expression. `end` is where to point if something is missing."""
        cursor = Cursor(without_dots(tokens), tokens[-1].end if tokens else end)
        expr = self.expression(cursor)
        if cursor:
            raise unexpected(cursor.peek())
        return expr

    def inside(self, group: Token) -> Expr:
        if BRACKETS.get(group.text, "}") != group.closer:
            raise NotationError(
                group.start, f"this {group.text} is closed by {group.closer}.", "Make them match."
            )
        if group.text == "[" and has_sign(group.inner):
            return s.Indicator(read_conditions(self, unwrap(group.inner, "[")))
        return self.read(group.inner, group.end - 1)

    def expression(self, cursor: Cursor) -> Expr:
        terms = [self.signed_term(cursor)]
        while cursor.peek().text in ("+", "-"):
            terms.append(self.signed_term(cursor))
        return self.add(terms)

    def signed_term(self, cursor: Cursor) -> Expr:
        return self._signed(cursor, self.term)

    def _signed(self, cursor: Cursor, read: Callable[[Cursor], Expr]) -> Expr:
        minuses = 0
        while sign := cursor.accept("+", "-"):
            minuses += sign.text == "-"
        expr = read(cursor)
        for _ in range(minuses and 2 - minuses % 2):
            expr = s.Neg(expr)
        return expr

    def term(self, cursor: Cursor) -> Expr:
        factors = [self.factor(cursor)]
        while True:
            token = cursor.peek()
            if starts_factor(token):
                factors.append(self.factor(cursor))
            elif cursor.accept(*TIMES):
                while cursor.accept(*TIMES):  # repeated across a line break
                    pass
                factor = self._signed(cursor, self.factor)
                if token.text == r"\cdot" and self._is_column(factors[-1]) and self._is_column(factor):
                    factor = s.Mul((s.Transpose(factors.pop()), factor))
                factors.append(factor)
            elif cursor.accept("/"):
                factors = [s.Div(self.multiply(factors), self._denominator(cursor, factors))]
            elif cursor.accept(r"\circ"):
                pair = self.multiply(factors), self.factor(cursor)
                self.align(pair)
                factors = [s.Call("hadamard", pair)]
            else:
                return self.multiply(factors)

    def _is_column(self, expr: Expr) -> bool:
        shape = self.shape(expr)
        return bool(shape and shape.rows and not shape.columns)

    def _denominator(self, cursor: Cursor, numerator: list[Expr]) -> Expr:
        """x/2σ² and 1/2π divide by the whole run of letters, but 1/2 x and 1/N x take a part of x."""
        starts_plainly = cursor.peek().kind in ("letter", "number")
        factors = [self._signed(cursor, self.factor)]
        is_long = cursor.peek().text == r"\pi" or not all(isinstance(part, s.Number) for part in numerator)
        readings = ("a/bc is read as a/(bc)", "a/bc is read as (a/b)c")
        while starts_plainly and (cursor.peek().kind == "letter" or cursor.peek().text == r"\sqrt"):
            start, factor = cursor.position, self.factor(cursor)
            if not self._is_coefficient(factor) or not self.prefer("slash", is_long, *readings):
                cursor.position = start
                break
            factors.append(factor)
        return self.multiply(factors)

    def _is_coefficient(self, factor: Expr) -> bool:
        is_exponential = isinstance(factor, s.Pow) and factor.base == s.E
        return self.shape(factor) == SCALAR and not (
            is_exponential or isinstance(factor, s.Shorthand | s.Opaque)
        )

    def factor(self, cursor: Cursor) -> Expr:
        start = cursor.peek().start
        self.spend(1, start)
        self.depth += 1
        try:
            if self.depth > MAX_DEPTH:
                raise too_deep(start)
            atom = read_atom(self, cursor)
            if isinstance(atom, s.Shorthand):  # it holds its arguments at least twice, so nesting multiplies
                self.spend(sum(1 for _ in islice(walk(atom), 10 * limits.MAX_WORK)) // 10, start)
            return read_scripts(self, cursor, atom)
        finally:
            self.depth -= 1

    def spend(self, work: int, offset: int) -> None:
        self.work += work
        if self.work > limits.MAX_WORK:
            raise NotationError(offset, "reading this passes the limit on work.", "Split it up.")

    def raise_to(self, base: Expr, scripts: list[Token]) -> Expr:
        for script in scripts:
            base = superscript(self, base, script)
        return base


def solve(context: Context, build: Callable[[Reader], Nodes], flipped: str = "") -> tuple[Nodes, Reader]:
    """Read until the ranges that were assumed agree with the evidence."""
    inference = Inference(context)
    for passes_left in reversed(range(MAX_PASSES)):
        inference.begin()
        reader = Reader(context, inference, flipped)
        try:
            nodes = build(reader)
        except RecursionError:
            raise too_deep(0) from None
        except NotationError as error:
            if passes_left and "limit" not in error.cause and inference.learn():
                continue
            raise
        inference.stale = reader.has_unnamed and inference.outside != reader.outside
        inference.outside = reader.outside
        if not inference.learn():
            break
    if reader.work > MAX_DEPTH and any(limits.height(node) > limits.MAX_HEIGHT for node in nodes):
        raise too_deep(0)
    inference.require_known(nodes)
    return nodes, reader
