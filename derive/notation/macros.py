"""Macros: their definitions, and their expansion by substitution. Nothing else of TeX is run."""

from collections.abc import Mapping
from dataclasses import dataclass

from derive.notation.errors import NotationError
from derive.notation.scanner import (
    Lexeme,
    scan,
    skip_blanks,
    spelling,
    take_argument,
    take_optional,
    take_star,
)
from derive.notation.vocabulary import commands

MAX_EXPANSION = 50_000  # tokens that the macros of one formula may produce

_NEW_COMMANDS = commands("newcommand renewcommand providecommand DeclareRobustCommand")


@dataclass(frozen=True)
class Macro:
    body: tuple[str, ...]
    arity: int = 0
    default: tuple[str, ...] | None = None  # of an optional first argument
    sized: bool = False  # a paired delimiter, which may take a star or a size first


def read_macros(text: str) -> dict[str, Macro]:
    """Every definition in the text. One with delimited parameters is left out, so its uses are unread."""
    macros: dict[str, Macro] = {}
    pending = scan(text)[::-1]
    while pending:
        command = pending.pop()[0]
        if command in _NEW_COMMANDS or command in _DEFINERS:
            take_star(pending)
            name = spelling(take_argument(pending)).strip()
            macro = _DEFINERS.get(command, _new_command)(pending)
            if macro and name.startswith("\\") and not (command == r"\providecommand" and name in macros):
                macros[name] = macro
    return macros


def _words(lexemes: list[Lexeme]) -> tuple[str, ...]:
    return tuple(text for text, _, _ in lexemes)


def _new_command(pending: list[Lexeme]) -> Macro | None:
    count, default = spelling(take_optional(pending) or []).strip() or "0", take_optional(pending)
    body = _words(take_argument(pending))
    if count not in tuple("0123456789"):
        return None
    return Macro(body, int(count), None if default is None else _words(default))


def _def(pending: list[Lexeme]) -> Macro | None:
    parameters = []
    skip_blanks(pending)
    while pending and pending[-1][0] != "{":
        parameters.append(pending.pop()[0])
    body = _words(take_argument(pending))
    plain = all(parameter[0] in "# " for parameter in parameters)
    return Macro(body, sum(parameter != " " for parameter in parameters)) if plain else None


def _let(pending: list[Lexeme]) -> Macro | None:
    value = _words(take_argument(pending))
    value = _words(take_argument(pending)) if value == ("=",) else value
    return None if value in ((r"\relax",), (r"\undefined",)) else Macro((_VERBATIM, *value))


def _operator(pending: list[Lexeme]) -> Macro:
    return Macro((r"\operatorname", "{", *_words(take_argument(pending)), "}"))


def _delimiter(pending: list[Lexeme]) -> Macro:
    left, right = _words(take_argument(pending)), _words(take_argument(pending))
    return Macro((r"\left", *left, "#1", r"\right", *right), 1, sized=True)


_VERBATIM = r"\noexpand"  # \let keeps the meaning that a command had before any later definition
_DEFINERS = {
    r"\def": _def,
    r"\gdef": _def,
    r"\let": _let,
    r"\DeclareMathOperator": _operator,
    r"\DeclarePairedDelimiter": _delimiter,
}

# Commands of common packages and of Markdown renderers. A document's own definitions come first.
USUAL = read_macros(r"""
\DeclarePairedDelimiter\abs\lvert\rvert \DeclarePairedDelimiter\norm\lVert\rVert
\def\R{\mathbb{R}} \def\E{\mathbb{E}} \def\Pr{P} \def\T{\top} \def\Tr{\tr} \def\dd{d} \def\cal{\mathcal}
\def\pdv#1#2{\frac{\partial #1}{\partial #2}} \def\dv#1#2{\frac{d #1}{d #2}} \def\because{\text{because}}
\def\vb{\mathbf} \def\va{\vec} \def\vu{\hat} \def\grad{\nabla} \def\qty{} \def\L{\mathcal{L}}
""")


def expand(lexemes: list[Lexeme], macros: Mapping[str, Macro]) -> list[Lexeme]:
    """What a macro produces has the place of its call; its arguments keep their own."""
    expanded: list[Lexeme] = []
    pending, budget = lexemes[::-1], MAX_EXPANSION
    while pending:
        name, start, end = lexeme = pending.pop()
        macro = macros.get(name) or USUAL.get(name)
        if macro is None:
            expanded.append(lexeme)
            continue
        if macro.body[:1] == (_VERBATIM,) and _is_redefined(macro.body[-1], name, macros):
            expanded.append((macro.body[-1], start, end))
            continue
        arguments = _arguments(macro, pending, lexeme)
        end = max([end, *(argument[-1][2] for argument in arguments.values() if argument)])
        for word in reversed(macro.body):
            produced = arguments.get(word, [(word, start, end)] if word != _VERBATIM else [])
            pending += reversed(produced)
            budget -= len(produced) + 1
            if budget < 0:
                cause = f"{name} expands to more than the limit of {MAX_EXPANSION:,} tokens."
                raise NotationError(start, cause, "See whether it is defined in terms of itself.")
    return expanded


def _is_redefined(original: str, copy: str, macros: Mapping[str, Macro]) -> bool:
    """Whether a command was saved by \\let before it was given another meaning."""
    order = list(macros)
    return original in macros and order.index(original) > order.index(copy)


def _arguments(macro: Macro, pending: list[Lexeme], call: Lexeme) -> dict[str, list[Lexeme]]:
    arguments = []
    if macro.sized:
        take_star(pending)
        take_optional(pending)
    if macro.default is not None:
        given = take_optional(pending)
        arguments.append([(word, *call[1:]) for word in macro.default] if given is None else given)
    while len(arguments) < macro.arity:
        arguments.append(take_argument(pending))
    return {f"#{place}": argument for place, argument in enumerate(arguments, 1)}
