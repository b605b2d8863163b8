"""Sets, as they stand right of ∈."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import TYPE_CHECKING

from derive.notation import syntax as s
from derive.notation.errors import NotationError
from derive.notation.forms import Written
from derive.notation.syntax import Domain, Expr, Range
from derive.notation.tokens import Cursor, Token, Tokens, is_group, spell, split, texts, unexpected, unwrap

if TYPE_CHECKING:
    from derive.notation.grammar.reader import Reader

_POSITIVE, _NOT_NEGATIVE = Domain(s.ZERO, low_open=True), Domain(s.ZERO)
_COUNTS, _COUNTS_FROM_ONE = Domain(s.ZERO, integer=True), Domain(s.ONE, integer=True)
_NAMED = {
    "R": Domain(), "R_+": _NOT_NEGATIVE, r"R_\ge0": _NOT_NEGATIVE, "R_++": _POSITIVE, "R_>0": _POSITIVE,
    "R^+": _POSITIVE, "Z": Domain(integer=True), "N": _COUNTS, "N_0": _COUNTS, r"Z_\ge0": _COUNTS,
    "Z_+": _COUNTS, "N_+": _COUNTS_FROM_ONE, "N^+": _COUNTS_FROM_ONE, "Z^+": _COUNTS_FROM_ONE,
    "Z_>0": _COUNTS_FROM_ONE, "S": Domain(symmetric=True),
    "S_++": Domain(symmetric=True, positive_definite=True),
}  # fmt: skip
_SETS = (
    r"Write \mathbb{R}, \mathbb{R}^{D}, \mathbb{R}^{D \times q}, an interval such as (0, \infty), "
    r"\{0, 1\}, \{0, \dots, n\}, \{1, 2, \dots\} or \mathbb{S}_{++}^{D}."
)


def read_set(reader: Reader, tokens: Tokens, end: int) -> tuple[tuple[Range, ...], Domain]:
    """The shape of a member, and the set of each of its entries."""
    cursor = Cursor(unwrap(tokens), end)
    written = Written.take(cursor)
    head = written.letter
    if head.kind == "fault":
        raise unexpected(head)
    powers = [script for script in written.upper if texts(script.inner) != ["+"]]
    name = head.text.removeprefix(r"\mathbb{").removesuffix("}")
    name += ("_" + "".join(t.text for item in written.lower for t in item)) * bool(written.lower)
    domain = _NAMED.get(name + "^+" * (powers != written.upper)) if head.kind == "letter" else None
    if is_group(head, ("(", "[", r"\{")) and not written.lower:
        domain = (_listed if head.text == r"\{" else _interval)(reader, head)
    if domain is None or cursor or len(powers) > 1 or (domain.symmetric and not powers):
        raise NotationError(head.start, f"{spell(tokens)[:60] or 'this'} is not a set that is known.", _SETS)
    shape = _shape(reader, powers[0]) if powers else ()
    return (shape[:1] * 2 if domain.symmetric else shape), domain


def _shape(reader: Reader, power: Token) -> tuple[Range, ...]:
    sizes = [reader.read(part, power.end) for part in split(power.inner, (r"\times", "*"))]
    if len(sizes) > 2 or (len(sizes) == 2 and sizes[0] == s.ONE != sizes[1]):
        remedy = "Declare a column vector or a matrix; put any further axis in a subscript."
        raise NotationError(power.start, "this shape is neither a column nor a matrix.", remedy)
    for size in sizes:
        if (value := constant(size)) is not None and (value < 1 or value.denominator > 1):
            raise NotationError(power.start, "a size must be a whole number, at least 1.", "Correct it.")
    return tuple(reader.context.axis(size) for size in sizes if size != s.ONE)


def constant(expr: Expr) -> Fraction | None:
    """The value of a signed number or fraction."""
    match expr:
        case s.Number(value):
            return value
        case s.Neg(operand) if (inner := constant(operand)) is not None:
            return -inner
        case s.Div(numerator, s.Number(denominator)) if (
            denominator and (top := constant(numerator)) is not None
        ):
            return top / denominator
    return None


def _interval(reader: Reader, group: Token) -> Domain | None:
    bounds = [reader.read(part, group.end - 1) for part in split(group.inner, ",;")]
    if len(bounds) == 1 and group.text == "[":
        return Domain(s.ONE, bounds[0], integer=True)
    if len(bounds) != 2:
        return None
    low, high = (None if bound in (s.INFINITY, s.Neg(s.INFINITY)) else bound for bound in bounds)
    domain = Domain(
        low, high, low is not None and group.text == "(", high is not None and group.closer == ")"
    )
    if bounds[0] == s.INFINITY or bounds[1] == s.Neg(s.INFINITY) or _is_empty(domain):
        raise NotationError(group.start, "this interval is empty.", "Put the lower bound first.")
    return domain


def _is_empty(domain: Domain) -> bool:
    low, high = (None if bound is None else constant(bound) for bound in (domain.low, domain.high))
    if low is None or high is None:
        return False
    return low > high or (low == high and (domain.low_open or domain.high_open))


def _listed(reader: Reader, group: Token) -> Domain | None:
    if any(token.text == r"\dots" for token in group.inner):
        run = read_run(reader, group.inner)
        return None if run is None or _is_empty(run) else run
    if texts(group.inner) == [r"\pm", "1"]:
        return _finite({Fraction(-1), Fraction(1)})
    values = [constant(reader.read(part, group.end - 1)) for part in split(group.inner, ",")]
    return None if None in values else _finite({value for value in values if value is not None})


def _finite(members: set[Fraction]) -> Domain:
    values = sorted(members)
    low, high = (s.number(end) if end >= 0 else s.Neg(s.number(-end)) for end in (values[0], values[-1]))
    domain = Domain(low, high, integer=all(value.denominator == 1 for value in values))
    has_gaps = not domain.integer or values[-1] - values[0] >= len(values)
    return replace(domain, values=tuple(values)) if has_gaps else domain


def read_run(reader: Reader, tokens: Tokens) -> Domain | None:
    """1, 2, ..., n as a set. None if it does not go up by one."""
    before, *after = split(tokens, (r"\dots",))
    if len(after) != 1:
        return None
    first, last = ([reader.read(part, 0) for part in split(side, ",") if part] for side in (before, after[0]))
    values = [constant(member) for member in first]
    if not first or any(a is None or b != a + 1 for a, b in pairwise(values)):
        return None
    return Domain(first[0], last[-1] if last and last[-1] != s.INFINITY else None, integer=True)
