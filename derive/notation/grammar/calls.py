"""Defined symbols with arguments: f(2y) where f(x) is defined, and Q(θ, θ_old)."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from derive.notation import syntax as s
from derive.notation.arguments import Argument, read_arguments, unknown_function
from derive.notation.errors import NotationError
from derive.notation.forms import SEPARATORS, Written, fill, form_of, is_one_name
from derive.notation.grammar.labels import take_labels
from derive.notation.syntax import Expr
from derive.notation.tokens import Cursor, Token, Tokens, is_group, spell, split
from derive.notation.trees import definition_of, rebuild, substitute, transform, walk

if TYPE_CHECKING:
    from derive.notation.grammar.reader import Reader

OBJECTIVES = (
    "Q",
    "L",
    "J",
    r"\ell",
    r"\mathcal{L}",
    r"\mathcal{Q}",
    r"\Lambda",
    r"\mathrm{LL}",
    r"\mathrm{ELBO}",
)


def entry(operand: Expr, indices: tuple[Expr, ...]) -> Expr:
    if isinstance(operand, s.Symbol):
        return s.Symbol(operand.declaration, operand.indices + indices)
    return s.Entry(operand, indices) if indices else operand


def replace_symbols(body: Expr, place_of: Callable[[s.Symbol], int | None], values: Sequence[Expr]) -> Expr:
    """Put values for symbols, each by way of a stand-in index, so that no binder captures anything."""

    def stand_in(node: s.Node) -> s.Node:
        if isinstance(node, s.Symbol) and (place := place_of(node)) is not None:
            return entry(s.Index(f"#{place}", s.Range(s.ONE, s.ONE)), node.indices)
        return node

    filled = substitute(transform(body, stand_in), {f"#{place}": value for place, value in enumerate(values)})
    if all(isinstance(value, s.Symbol) for value in values):
        return transform(filled, lambda n: entry(n.operand, n.indices) if isinstance(n, s.Entry) else n)
    return filled


def call_defined(reader: Reader, symbol: s.Symbol, matched: Token | None, cursor: Cursor) -> Expr:
    """`matched` is the list of arguments, if it is the one that the definition shows."""
    declared, group = symbol.declaration, matched or cursor.peek()
    pattern = form_of(declared).tail
    if not is_group(group, "(") or (
        pattern and (pattern.text != "(" or (matched and "#" in spell([pattern])))
    ):
        return symbol
    is_list = len(split(group.inner, SEPARATORS)) > 1
    if not (pattern or is_list or (declared.name in OBJECTIVES and is_one_name(group.inner))):
        return symbol
    if not matched:
        cursor.take()
    template, values, arguments = read_arguments(reader, group.inner)
    template = declared.name + f"^{{{declared.mark}}}" * bool(declared.mark) + f"({template})"
    parameters = split(pattern.inner, SEPARATORS) if pattern else []
    if (meaning := _at_arguments(reader, symbol, parameters, arguments)) is not None:
        return symbol if meaning == symbol else s.Shorthand(template, values, meaning)
    if declared.axes:
        raise NotationError(
            group.start, "these arguments do not fit the definition.", "Write them as it does."
        )
    return unknown_function(template, values)


def _at_arguments(
    reader: Reader, symbol: s.Symbol, parameters: list[list[Token]], arguments: list[Argument]
) -> Expr | None:
    """The definition at these arguments. None if that cannot be told, as for Q at another iterate."""
    if len(parameters) != len(arguments):
        are_names = all(argument.name or argument.expr is None for argument in arguments)
        return symbol if are_names and not arguments[0].mark else None
    body = definition_of(symbol) or symbol.declaration.definition or symbol
    own = {place: index.name for place, index in enumerate(symbol.declaration.indices, 1)}
    changed: dict[tuple[str, str], Expr] = {}
    for place, (parameter, argument) in enumerate(zip(parameters, arguments, strict=True)):
        key, value = _identity(reader, parameter), argument.expr
        opened = _open_definitions(reader, body, key)
        uses = {node.declaration for node in walk(opened) if isinstance(node, s.Symbol) and _key(node) == key}
        is_renamed = not own and argument.indices and (argument.name, argument.mark) == key
        is_same = is_renamed or fill(spell(parameter), own) == argument.latex
        if is_same and (
            not isinstance(value, s.Symbol) or uses <= {value.declaration} or value.declaration.indices
        ):
            continue
        if not uses and place and argument.name == key[0]:
            continue  # the iterate at which the E-step was taken, under another label
        shape = None if value is None else reader.shape(value)
        if not uses or own or value is None or not shape or any(use.axes != shape.axes for use in uses):
            return None
        body, changed[key] = opened, value
    places = {key: place for place, key in enumerate(changed)}
    return (
        replace_symbols(body, lambda use: places.get(_key(use)), [*changed.values()]) if changed else symbol
    )


def _key(symbol: s.Symbol) -> tuple[str, str]:
    return symbol.declaration.name, symbol.declaration.mark


def _identity(reader: Reader, parameter: Tokens) -> tuple[str, str]:
    written = Written.take(Cursor(parameter, 0))
    name = written.latex if reader.context.lookup(written.latex, 0) else written.letter.text
    return name, take_labels(reader, written.upper)[0]


def _open_definitions(reader: Reader, body: Expr, key: tuple[str, str]) -> Expr:
    """The body with those defined symbols written out that depend on the parameter."""
    reader.spend(isinstance(body, s.Symbol), 0)
    if isinstance(body, s.Symbol) and _key(body) != key and (value := definition_of(body)) is not None:
        opened = _open_definitions(reader, value, key)
        return (
            opened if any(isinstance(node, s.Symbol) and _key(node) == key for node in walk(opened)) else body
        )
    return rebuild(body, lambda child: _open_definitions(reader, child, key))
