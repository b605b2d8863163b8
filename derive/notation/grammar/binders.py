"""Operators that bind a variable: sums, products, extrema, limits and integrals."""

from __future__ import annotations

from contextlib import ExitStack
from itertools import pairwise
from typing import TYPE_CHECKING, Literal, cast

from derive.notation import syntax as s
from derive.notation.errors import NotationError
from derive.notation.forms import Written, is_index_letter, is_one_name
from derive.notation.grammar.bounds import index_of, read_binding, read_bindings
from derive.notation.grammar.conditions import read_clause, read_span
from derive.notation.grammar.derivatives import read_variable
from derive.notation.grammar.extents import bound_letters, read_body, repeat_after_minus, with_later_terms
from derive.notation.syntax import Expr, Index, Range
from derive.notation.tokens import (
    Cursor,
    Token,
    Tokens,
    end_of_term,
    is_group,
    spell,
    split,
    texts,
    unwrap,
    walk_tokens,
)
from derive.notation.trees import free_indices
from derive.notation.vocabulary import SIGNS

if TYPE_CHECKING:
    from derive.notation.grammar.reader import Reader

Operator = Literal["sum", "prod", "max", "min"]
_ALL_CLASSES = (["z", r"\in", "Z"], ["z", r"\in", r"\mathcal{Z}"])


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
    elif len(upper) == 1 and not lower and _is_an_index_above(reader, upper[0]):
        lower, upper = upper, ()
    elif texts(lower) in _ALL_CLASSES and (
        reader.context.index("z") or _hidden_components(reader, lower[:1])
    ):
        lower = lower[:1]
    if not lower or (len(lower) == 1 and lower[0].kind == "number"):
        return _unnamed(reader, cursor, operator, cast(Operator, name), lower, upper)
    if (over_symbol := _over_symbol(reader, cursor, operator, name, lower, upper)) is not None:
        return over_symbol
    if name == "sum" and start and cursor.tokens[start - 1].text == "-":
        repeat_after_minus(reader, cursor, start)
    return _named(reader, cursor, cast(Operator, name), lower, upper)


def _is_an_index_above(reader: Reader, token: Token) -> bool:
    """Σⁿ runs over n, unless n is the index of a sum around it."""
    return bool(reader.context.index(token.text)) and token.text not in reader.bound


def _named(reader: Reader, cursor: Cursor, operator: Operator, lower: Tokens, upper: Tokens) -> Expr:
    bindings, conditions = read_bindings(reader, lower, bool(upper), cursor)
    if not upper and (partner := _partner(reader, cursor, lower)):
        bindings.append(read_binding(reader, [partner]))
    if upper:
        last = reader.read(split(upper, "=")[-1], upper[-1].end)
        bindings = [binding._replace(last=last) for binding in bindings]
    with ExitStack() as scopes:
        indices = [scopes.enter_context(reader.binding(*index_of(reader, binding))) for binding in bindings]
        where = tuple(relation for clause in conditions for relation in read_clause(reader, clause))
        body = read_body(reader, cursor, operator, [binding.name for binding in bindings])
    for index in reversed(indices):
        body, where = s.BigOp(operator, index, body, where), ()
    return body


def _partner(reader: Reader, cursor: Cursor, lower: Tokens) -> Token | None:
    """In its other reading, Σ_{i<j} runs over pairs."""
    if len(lower) != 3 or lower[1].text not in ("<", ">", r"\le", r"\ne") or not is_index_letter(lower[2]):
        return None
    name, term = lower[2].text, cursor.tokens[cursor.position : end_of_term(cursor.tokens, cursor.position)]
    is_free = name not in reader.bound and (reader.context.index(name) or not reader.knows(name))
    readings = (f"{name} is free", f"the sum runs over {name} too")
    return (
        lower[2]
        if is_free and name in texts(list(walk_tokens(term))) and reader.choose("pairs", *readings)
        else None
    )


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
        body = body if operator == "prod" else with_later_terms(reader, cursor, [index.name], body)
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
    if name == "sum" and not upper and (hidden := _hidden_components(reader, lower)):
        return s.Integral(hidden, with_later_terms(reader, cursor, ["z", "Z"], reader.signed_term(cursor)))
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
    body = with_later_terms(reader, cursor, [letter.text], reader.signed_term(cursor))
    return s.Integral(declared, body)


def _hidden_components(reader: Reader, lower: Tokens) -> s.Declaration | None:
    """A bare z under a sum stands for all the z_i at once, if they are whole numbers."""
    declared = reader.context.lookup("z", 1)
    is_bare = texts(lower) in (["z"], ["Z"]) and not reader.knows(lower[0].text)
    return declared if is_bare and declared and declared.domain.integer and not declared.shape else None


def _subscripted(tokens: Tokens, letter: str, index: Token) -> list[Token]:
    """The tokens with x_i for each x, up to the next sum over x."""
    result: list[Token] = []
    for place, token in enumerate(tokens):
        if token.kind == "operator" and letter in bound_letters(tokens, place):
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
    binding = read_binding(reader, name)
    declared = reader.context.index(binding.name.rstrip("'"))
    index = Index(binding.name, Range(declared.range.first if declared else s.ONE, s.INFINITY))
    with reader.binding(index, None):
        return s.Limit(index, read_body(reader, cursor, "lim", [index.name]))


def _between(reader: Reader, operator: Token, lower: Tokens, upper: Tokens) -> s.Domain:
    """The set of a variable that only its integral declares."""
    low, high = (reader.read(limit, operator.end) for limit in (lower, upper))
    ends = [end for end, endless in ((low, s.Neg(s.INFINITY)), (high, s.INFINITY)) if end != endless]
    values = [end.value for end in ends if isinstance(end, s.Number)]
    if len(values) < len(ends) or values != sorted(set(values)):
        cause = "a variable that is not declared must run upwards between two figures."
        raise NotationError(operator.start, cause, "Declare it, with its set.")
    return s.Domain(low if low in ends else None, high if high in ends else None, low in ends, high in ends)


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
    name, outer = cursor.tokens[start : cursor.position], reader.context
    if upper and len(name) == 1 and not (reader.knows(name[0].text) or name[0].text in outer.by_letter):
        local = s.Declaration(name[0].text, domain=_between(reader, operator, lower, upper))
        reader.context = outer.declare(local)
        try:
            return s.Integral(local, reader.read(rest[: ends[nested]], operator.end))
        finally:
            reader.context = outer
    variable = read_variable(reader, name, operator)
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
