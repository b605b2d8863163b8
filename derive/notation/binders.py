"""Operators that bind a variable: sums, products, extrema, limits and integrals."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Hashable
from contextlib import ExitStack
from itertools import pairwise, takewhile
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, cast

from derive.notation import syntax as s
from derive.notation.conditions import clauses, read_clause, read_span
from derive.notation.derivatives import read_variable
from derive.notation.errors import NotationError
from derive.notation.forms import Written, is_one_name, items
from derive.notation.symbols import find, is_exact
from derive.notation.syntax import Expr, Index, Range
from derive.notation.tokens import (
    NOTHING,
    Cursor,
    Token,
    Tokens,
    end_of_term,
    ends_operand,
    is_group,
    spell,
    split,
    starts_factor,
    texts,
    unwrap,
    walk_tokens,
)
from derive.notation.trees import free_indices
from derive.notation.vocabulary import SIGNS, TIMES

if TYPE_CHECKING:
    from derive.notation.grammar import Reader

Operator = Literal["sum", "prod", "max", "min"]


class Binding(NamedTuple):
    name: str
    token: Token
    first: Expr | None = None
    last: Expr | None = None


def read_binder(reader: Reader, cursor: Cursor) -> Expr:
    start, operator, scripts = cursor.position, cursor.take(), {}
    while cursor.peek().kind == "script":
        script = cursor.take()
        scripts[script.text] = unwrap(script.inner)
    lower, upper = scripts.get("_", ()), scripts.get("^", ())
    name = {r"\Sigma": "sum", r"\Pi": "prod"}.get(operator.text, operator.text[1:])
    if name.startswith("arg"):
        variable, body = _argument_of_extremum(reader, operator, lower), reader.expression(cursor)
        return s.ArgMax(variable, body if name == "argmax" else s.Neg(body))
    if name == "lim":
        return _limit(reader, cursor, operator, lower)
    if name == "int":
        return _integral(reader, cursor, operator, lower, upper)
    if name in ("max", "min") and not lower and is_group(cursor.peek()) and "," in texts(cursor.peek().inner):
        group = cursor.take()
        return s.Call(
            cast(s.Function, name), tuple(reader.read(part, group.end) for part in split(group.inner, ","))
        )
    if len(lower) == 1 and not upper and lower[0].text in reader.context.sizes and lower[0].text.isupper():
        lower, upper = (), lower
    if not lower or (len(lower) == 1 and lower[0].kind == "number"):
        return _unnamed(reader, cursor, operator, cast(Operator, name), lower, upper)
    if (over_symbol := _over_symbol(reader, cursor, operator, name, lower, upper)) is not None:
        return over_symbol
    if name == "sum" and start and cursor.tokens[start - 1].text == "-":
        _repeat_after_minus(reader, cursor, start)
    return _named(reader, cursor, cast(Operator, name), lower, upper)


def _named(reader: Reader, cursor: Cursor, operator: Operator, lower: Tokens, upper: Tokens) -> Expr:
    bindings, conditions = _bindings(reader, lower, bool(upper), cursor)
    if upper:
        last = reader.read(split(upper, "=")[-1], upper[-1].end)
        bindings = [binding._replace(last=last) for binding in bindings]
    with ExitStack() as scopes:
        indices = [scopes.enter_context(reader.binding(*_index(reader, binding))) for binding in bindings]
        where = tuple(relation for clause in conditions for relation in read_clause(reader, clause))
        body = _body(reader, cursor, operator, [binding.name for binding in bindings])
    for index in reversed(indices):
        body, where = s.BigOp(operator, index, body, where), ()
    return body


def _index(reader: Reader, binding: Binding) -> tuple[Index, Hashable | None]:
    """The index, and the key under which its range is inferred if the limits do not give it."""
    name, token, first, last = binding
    if first is not None and last is not None:
        return Index(name, Range(first, last)), None
    declared = reader.context.index(name.rstrip("'"))
    usual = declared.range if declared else Range(s.ONE, last) if last is not None else None
    cause, remedy = f"nothing tells the range of {name}.", f"Give its limits, or add {name} to `indices`."
    axis = reader.inference.range(id(token), usual, NotationError(token.start, cause, remedy))
    if axis in reader.inference.unknown:
        if token.text in ("z", "Z"):  # a latent class that stands only in unknown functions
            reader.inference.guesses[id(token)] = Range(s.ONE, s.Size(rf"K_{token.text}"))
        return Index(name, axis), id(token)
    return Index(name, Range(first or axis.first, last or axis.last)), id(token)


def _bindings(
    reader: Reader, lower: Tokens, has_upper: bool, body: Cursor
) -> tuple[list[Binding], list[Tokens]]:
    """The indices under an operator, and the conditions on them."""
    bindings: list[Binding] = []
    conditions: list[Tokens] = []
    lower = unwrap(lower, ("{", r"\{"))
    colon = next((t.start for t in lower if t.text in (":", r"\mid") or t.kind == "words"), math.inf)
    for clause in clauses(lower):
        signs = [token for token in clause if token.kind == "sign"]
        left, *right = split(clause, {sign.text for sign in signs})
        if not signs and bindings and bindings[-1].first is not None and clause[0].start > colon:
            bindings[-1] = bindings[-1]._replace(last=reader.read(clause, 0))  # i = 1:N
        elif not signs:
            bindings += [_binding(reader, item) for item in items(unwrap(clause, "("))]
        elif bindings and (clause[0].start > colon or spell(left) in [binding.name for binding in bindings]):
            conditions.append(clause)
        elif texts(signs) == [r"\le", r"\le"] and len(right[0]) == 1:
            first, last = (reader.read(side, signs[0].start) for side in (left, right[1]))
            bindings.append(_binding(reader, right[0])._replace(first=first, last=last))
        elif _names_index(left, signs[0], has_upper and not bindings, body):
            ends = _ends(reader, signs, right[-1])
            shared = [old._replace(**ends) if old.first is None else old for old in bindings]
            bindings = [*shared, _binding(reader, left)._replace(**ends)]
            conditions += [clause] * (not ends)
        else:
            conditions.append(clause)
    return bindings or [_implied(reader, lower)], conditions


def _binding(reader: Reader, tokens: Tokens) -> Binding:
    """A sum over z_i, a symbol with few values, binds an index of that name."""
    if not is_one_name(tokens):
        raise NotationError(
            tokens[0].start if tokens else 0, f"{spell(tokens)} is not an index.", "Write one letter."
        )
    written = Written.take(Cursor(unwrap(tokens), 0))
    match = find(reader, written, NOTHING) if written.name.rstrip("'") != written.letter.text else None
    if match and not (match.declaration.domain.integer and is_exact(match)):
        raise NotationError(
            tokens[0].start, f"{written.name} does not take whole values.", "Sum over an index."
        )
    domain = match.declaration.domain if match else None
    if domain and domain.low and not domain.values:
        return Binding(written.name, written.letter, domain.low, domain.high or s.INFINITY)
    return Binding(written.name, written.letter)


def _names_index(left: Tokens, sign: Token, has_upper: bool, body: Cursor) -> bool:
    """Whether the left side is the index. In y_i = k it is not, but in z_i = 1, up to K, it is."""
    if not is_one_name(left) or set(texts(left[1:])) <= {"'"}:
        return is_one_name(left)
    return (sign.text == "=" and has_upper) or (sign.text == r"\in" and spell(left) in spell(body.rest()))


def _ends(reader: Reader, signs: list[Token], right: Tokens) -> dict[str, Any]:
    """The fields of a Binding that i = 1 or i ∈ {1, ..., N} gives."""
    if (span := read_span(reader, signs, right)) is not None:
        if not span.integer or span.values or span.low is None:
            raise NotationError(
                right[0].start, "an index must run over consecutive whole numbers.", "Give limits."
            )
        return {"first": span.low, "last": span.high or s.INFINITY}
    return {"first": reader.read(right, signs[0].end)} if texts(signs) == ["="] else {}


def _implied(reader: Reader, lower: Tokens) -> Binding:
    """In Σ_{y_i = k} the index is that of the first symbol."""
    scripts = (token for token in lower if token.kind == "script")
    for token in walk_tokens(list(scripts)):
        if token.kind == "letter":
            return Binding(token.text, token)
    raise NotationError(
        lower[0].start, "no index is named here.", r"Write it first, as in \sum_{i : y_i = k}."
    )


def _body(reader: Reader, cursor: Cursor, operator: str, names: list[str]) -> Expr:
    if operator != "prod":
        return _with_later_terms(reader, cursor, names, reader.signed_term(cursor))
    start = cursor.position
    stop = _end_of_factors_with(cursor, names)
    if start < stop < end_of_term(cursor.tokens, start):
        readings = (
            "a product ends with the last factor that holds its index",
            "a product takes the whole term",
        )
        first = next((token for token in cursor.tokens[stop:] if token.text != "/"), NOTHING)
        is_short = first.text in (r"\prod", r"\sum", r"\cdot", r"\times")
        if reader.prefer("product", is_short, *readings):
            cursor.position = stop
            return reader.read(cursor.tokens[start:stop], cursor.peek().start)
    return reader.signed_term(cursor)


def _end_of_factors_with(cursor: Cursor, names: list[str]) -> int:
    """Where the first factor begins from which on the term is free of the indices."""
    tokens, end = cursor.tokens, end_of_term(cursor.tokens, cursor.position)
    for place in range(cursor.position + 1, end):
        token, before = tokens[place], tokens[place - 1]
        if before.kind in ("operator", "function") or texts(before.inner[:1]) == [r"\partial"]:
            break
        is_argument = token.kind == "group" and (before.kind == "letter" or token.text == "{")
        starts = (starts_factor(token) and not is_argument) or token.text in (*TIMES, "/")
        if starts and ends_operand(before) and not _mentions(tokens[place:end], names):
            return place
    return end


def _with_later_terms(reader: Reader, cursor: Cursor, names: list[str], first: Expr) -> Expr:
    """A sum extends over the terms that hold its index."""
    terms = [first]
    readings = ("a sum extends over the later terms that hold its index", "a sum ends at the next + or −")
    while (
        cursor.peek().text in ("+", "-")
        and _mentions(cursor.rest(), names)
        and not reader.choose("sum", *readings)
    ):
        terms.append(reader.signed_term(cursor))
    return reader.add(terms)


def _repeat_after_minus(reader: Reader, cursor: Cursor, start: int) -> None:
    """In the other reading of −Σ a_i + b_i, the minus is the first term's alone, and each has its own Σ."""
    tokens, names = cursor.tokens, _bound_letters(cursor.tokens, start)
    head, place = tokens[start : cursor.position], end_of_term(tokens, cursor.position)
    readings = ("a minus before a sum applies to all its terms", "a minus before a sum is its first term's")
    while _mentions(tokens[place:], names) and reader.choose("minus", *readings):
        tokens[place + 1 : place + 1] = head
        place = end_of_term(tokens, place + 1 + len(head))


def _mentions(tokens: Tokens, names: Collection[str]) -> bool:
    """Whether one of the indices stands before any operator that binds it anew."""
    letters = {re.split("[_^']", name)[0] for name in names}
    for place, token in enumerate(tokens):
        if token.kind == "operator" and token.text != r"\nabla":
            letters -= _bound_letters(tokens, place) or letters
        elif token.text in letters or (token.inner and _mentions(token.inner, letters)):
            return True
        if not letters:
            break
    return False


def _bound_letters(tokens: Tokens, place: int) -> set[str]:
    """The letters that the operator at this place names as its own."""
    scripts = takewhile(lambda token: token.kind == "script", tokens[place + 1 : place + 3])
    lower = next((unwrap(script.inner) for script in scripts if script.text == "_"), ())
    named = split(lower, ("=", r"\ne", r"\in", ":", "<", ">", r"\to"))[0]
    return {token.text for token in walk_tokens(named)}


def _unnamed(
    reader: Reader, cursor: Cursor, token: Token, operator: Operator, lower: Tokens, upper: Tokens
) -> Expr:
    """A bare Σ runs over an index of its summand that the rest of the formula does not leave free."""
    first, last = (reader.read(limit, token.end) if limit else None for limit in (lower, upper))
    reader.unnamed += 1
    try:
        body = reader.signed_term(cursor)
        free = [index for name, index in free_indices(body).items() if name not in reader.bound]
        order = [index.name for index in reader.context.indices]
        free.sort(key=lambda index: (index.range.last != last, [*order, index.name].index(index.name)))
        candidates = [index for index in free if index.name not in reader.inference.outside] or free
        if not candidates:
            raise NotationError(token.start, "nothing tells the index of this operator.", "Write it below.")
        notes = (f"a bare {token.text} runs over {index.name}" for index in candidates[:2])
        index = candidates[len(candidates) > 1 and reader.choose("unnamed", *notes)]
        body = body if operator == "prod" else _with_later_terms(reader, cursor, [index.name], body)
    finally:
        reader.unnamed -= 1
    reader.has_unnamed = True
    return s.BigOp(
        operator, Index(index.name, Range(first or index.range.first, last or index.range.last)), body
    )


def _over_symbol(
    reader: Reader, cursor: Cursor, token: Token, name: str, lower: Tokens, upper: Tokens
) -> Expr | None:
    """Σ_x over the values of a declared x, or over the data points x_i."""
    letter = lower[0]
    declared = next(iter(reader.context.by_letter.get(letter.text, ())), None)
    in_set = len(lower) > 2 and lower[1].text == r"\in"
    if not declared or upper or reader.context.index(letter.text) or not (len(lower) == 1 or in_set):
        return None
    if any(t.text == "_" and letter.text in texts(t.inner) for t in walk_tokens(cursor.rest())):
        return None
    if name in ("max", "min") and not declared.domain.integer:
        cause = f"the {name} over a real symbol cannot be checked."
        raise NotationError(token.start, cause, rf"State the \arg\{name}, or an inequality.")
    over_data = declared.indices[:1] == reader.context.indices[:1] != ()
    if over_data and (not in_set or (len(lower) == 3 and lower[2].kind == "letter")):
        index = Token("letter", declared.indices[0].name, letter.start, letter.end)
        cursor.tokens[cursor.position :] = _subscripted(cursor.rest(), letter.text, index)
        return _named(reader, cursor, cast(Operator, name), [index], ())
    if name != "sum" or not declared.domain.integer:
        return None
    if in_set and not _is_declared_set(reader, declared, lower[1:]):
        raise NotationError(
            lower[2].start, f"this is not the declared set of {letter.text}.", "Sum over that set."
        )
    body = _with_later_terms(reader, cursor, [letter.text], reader.signed_term(cursor))
    return s.Integral(declared, body)


def _subscripted(tokens: Tokens, letter: str, index: Token) -> list[Token]:
    """The tokens with x_i for each x, up to the next sum over x."""
    result: list[Token] = []
    for place, token in enumerate(tokens):
        if token.kind == "operator" and letter in _bound_letters(tokens, place):
            return result + list(tokens[place:])
        result.append(token._replace(inner=tuple(_subscripted(token.inner, letter, index))))
        if token.text == letter:
            result.append(Token("script", "_", token.start, token.end, (index,)))
    return result


def _argument_of_extremum(reader: Reader, operator: Token, lower: Tokens) -> s.Symbol:
    name, *restrictions = split(lower, (":", r"\mid", *SIGNS))
    variable = read_variable(reader, name, operator) if is_one_name(name) or not restrictions else None
    if restrictions and not (
        isinstance(variable, s.Symbol) and _is_declared_set(reader, variable.declaration, lower[len(name) :])
    ):
        cause = "an arg max is read only over the whole declared set of its variable."
        raise NotationError(
            lower[0].start, cause, "Name only the variable below it, and put constraints in `assume`."
        )
    if not isinstance(variable, s.Symbol):
        raise NotationError(
            operator.start, "an arg max must be over one symbol.", "Name that symbol below it."
        )
    return variable


def _is_declared_set(reader: Reader, declared: s.Declaration, restriction: Tokens) -> bool:
    """Whether "∈ S" or "> 0" only repeats the declaration."""
    sign, *rest = restriction
    if sign.text in (">", r"\ge"):
        return s.Domain(reader.read(rest, sign.end), low_open=sign.text == ">") == declared.domain
    return sign.text == r"\in" and read_span(reader, [sign], rest) == declared.domain


def _limit(reader: Reader, cursor: Cursor, operator: Token, lower: Tokens) -> Expr:
    name, *target = split(lower, (r"\to",))
    if not name or [texts(part) for part in target] not in ([[r"\infty"]], [["+", r"\infty"]]):
        cause = "only the limit as an index grows without bound is read."
        raise NotationError(operator.start, cause, r"Write \lim_{n \to \infty}.")
    binding = _binding(reader, name)
    declared = reader.context.index(binding.name.rstrip("'"))
    index = Index(binding.name, Range(declared.range.first if declared else s.ONE, s.INFINITY))
    with reader.binding(index, None):
        return s.Limit(index, _body(reader, cursor, "lim", [index.name]))


def _integral(reader: Reader, cursor: Cursor, operator: Token, lower: Tokens, upper: Tokens) -> Expr:
    rest = cursor.rest()
    ends = [
        place for place, (d, name) in enumerate(pairwise(rest)) if d.text == "d" and name.kind == "letter"
    ]
    nested = texts(rest[: ends[0]]).count(r"\int") if ends else 0
    if len(ends) <= nested:
        raise NotationError(operator.start, "this integral names no variable.", r"End it with \,dx.")
    start = cursor.position = cursor.position + ends[nested] + 1
    Written.take(cursor)
    variable = read_variable(reader, cursor.tokens[start : cursor.position], operator)
    if not isinstance(variable, s.Symbol) or variable.declaration.domain.integer or variable.indices:
        cause = "an integral must be over one real symbol, with no index."
        raise NotationError(operator.start, cause, "Declare such a symbol.")
    declared = variable.declaration
    if upper:
        own = [declared.domain.low or s.Neg(s.INFINITY), declared.domain.high or s.INFINITY]
        is_whole = [reader.read(limit, operator.end) for limit in (lower, upper)] == own
    else:
        member = Token("sign", r"\in", operator.start, operator.end)
        is_whole = spell(lower) in ("", declared.name) or _is_declared_set(reader, declared, [member, *lower])
    if not is_whole:
        cause = "an integral is read only over the whole declared set of its variable."
        raise NotationError(operator.start, cause, "Put an indicator in the integrand.")
    return s.Integral(declared, reader.read(rest[: ends[nested]], operator.end))
