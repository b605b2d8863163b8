"""Operators that bind a variable: sums, products, extrema, limits and integrals."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Hashable
from contextlib import ExitStack
from itertools import takewhile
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
    is_group,
    spell,
    split,
    texts,
    unwrap,
    walk_tokens,
)
from derive.notation.trees import free_indices

if TYPE_CHECKING:
    from derive.notation.grammar import Reader

Operator = Literal["sum", "prod", "max", "min"]


class Binding(NamedTuple):
    name: str
    token: Token
    first: Expr | None = None
    last: Expr | None = None


def read_binder(reader: Reader, cursor: Cursor) -> Expr:
    operator, scripts = cursor.take(), {}
    while cursor.peek().kind == "script":
        script = cursor.take()
        scripts[script.text] = unwrap(script.inner)
    lower, upper = scripts.get("_", ()), scripts.get("^", ())
    name = {r"\Sigma": "sum", r"\Pi": "prod"}.get(operator.text, operator.text[1:])
    if name.startswith("arg"):
        variable = read_variable(reader, lower, operator)
        if not isinstance(variable, s.Symbol):
            raise NotationError(
                operator.start, "an arg max must be over one symbol.", "Name that symbol below it."
            )
        body = reader.expression(cursor)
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
    if start < stop < _end_of_term(cursor.tokens, start):
        readings = (
            "a product ends with the last factor that holds its index",
            "a product takes the whole term",
        )
        is_short = cursor.tokens[stop].text in (r"\prod", r"\sum", r"\cdot", r"\times")
        if reader.prefer("product", is_short, *readings):
            cursor.position = stop
            return reader.read(cursor.tokens[start:stop], cursor.peek().start)
    return reader.signed_term(cursor)


def _end_of_factors_with(cursor: Cursor, names: list[str]) -> int:
    """Where the first factor begins after which the term is free of the indices."""
    tokens, start = cursor.tokens, cursor.position
    end = _end_of_term(tokens, start)
    for place in range(start + 1, end):
        token, before = tokens[place], tokens[place - 1]
        if before.kind in ("operator", "function") or before.text == "/":
            if before.kind != "other":
                return end
            continue
        is_argument = token.kind == "group" and (before.kind == "letter" or token.text == "{")
        starts = token.kind in ("letter", "operator", "group") or token.text in (
            r"\cdot",
            r"\times",
            r"\frac",
        )
        if (
            starts
            and not is_argument
            and before.text not in (r"\cdot", r"\times")
            and not _mentions(tokens[place:end], names)
        ):
            return place
    return end


def _end_of_term(tokens: Tokens, start: int) -> int:
    for place in range(start + 1, len(tokens)):
        if tokens[place].text in ("+", "-") and tokens[place - 1].text not in (
            "+",
            "-",
            r"\cdot",
            r"\times",
            "*",
            "/",
        ):
            return place
    return len(tokens)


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
    if in_set and read_span(reader, [lower[1]], lower[2:]) != declared.domain:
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
        place
        for place, token in enumerate(rest[:-1])
        if token.text == "d" and rest[place + 1].kind == "letter"
    ]
    nested = sum(token.text == r"\int" for token in rest[: ends[0]]) if ends else 0
    if len(ends) <= nested:
        raise NotationError(operator.start, "this integral names no variable.", r"End it with \,dx.")
    cursor.position += ends[nested] + 1
    start = cursor.position
    Written.take(cursor)
    variable = read_variable(reader, cursor.tokens[start : cursor.position], operator)
    if not isinstance(variable, s.Symbol) or variable.declaration.domain.integer or variable.indices:
        raise NotationError(
            operator.start, "an integral must be over one real symbol, with no index.", "Declare it so."
        )
    domain = variable.declaration.domain
    limits = [reader.read(limit, operator.end) for limit in (lower, upper) if upper]
    own = [domain.low or s.Neg(s.INFINITY), domain.high or s.INFINITY]
    if (limits and limits != own) or (
        lower
        and not upper
        and spell(lower) != variable.declaration.name
        and read_span(reader, [Token("sign", r"\in", 0, 0)], lower) != domain
    ):
        cause = "an integral is read only over the whole declared set of its variable."
        raise NotationError(operator.start, cause, "Put an indicator in the integrand.")
    return s.Integral(variable.declaration, reader.read(rest[: ends[nested]], operator.end))
