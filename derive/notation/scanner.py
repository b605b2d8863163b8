"""Text as TeX sees it: commands and single characters, with Unicode mathematics spelt as commands."""

import re
import unicodedata

from derive.notation.vocabulary import ACCENTS, CHARACTERS

Lexeme = tuple[str, int, int]  # its text, and where it starts and ends

_LEXEME = re.compile(r"%[^\n]*|\bs\.t\.|\\[A-Za-z]+|\\.|#[1-9]|\s+|.", re.DOTALL)
_COMMANDS = {character: command for command, character in CHARACTERS.items()}
_COMBINING = {mark: command for command, mark in ACCENTS.items()} | {"\u0305": r"\bar"}
_FONTS = {"DOUBLE-STRUCK": r"\mathbb", "SCRIPT": r"\mathcal"}
_SCRIPTS = {"<super>": "^", "<sub>": "_"}


def scan(text: str, start: int = 0) -> list[Lexeme]:
    """White space becomes one blank, and comments go."""
    lexemes = [
        (" " if word.isspace() else word, start + found.start(), start + found.end())
        for found in _LEXEME.finditer(text)
        if (word := found.group())[0] != "%"
    ]
    return lexemes if text.isascii() else _spell_unicode(lexemes)


def _spell_unicode(lexemes: list[Lexeme]) -> list[Lexeme]:
    spelt: list[Lexeme] = []
    open_script, last = "", 0
    for text, start, end in lexemes:
        if text in _COMBINING:
            spelt.insert(last, (_COMBINING[text], spelt[last][1] if spelt else start, end))
            continue
        script = _SCRIPTS.get(unicodedata.decomposition(text).partition(" ")[0], "") if len(text) == 1 else ""
        words = _words(text)
        if script:
            words = [*words, "}"] if script == open_script and spelt.pop() else [script, "{", *words, "}"]
        open_script, last = script, len(spelt)
        spelt += [(word, start, end) for word in words]
    return spelt


def _words(text: str) -> list[str]:
    if text.isascii() or len(text) > 1:
        return [text]
    if text in _COMMANDS:
        return [_COMMANDS[text]]
    if unicodedata.category(text) == "Cf":
        return []
    plain = unicodedata.normalize("NFKC", text)
    if "⁄" in plain:
        top, bottom = plain.split("⁄")
        return [r"\frac", "{", *list(top), "}", "{", *list(bottom), "}"]
    letter, *marks = list(unicodedata.normalize("NFD", plain))
    if marks and marks[0] in _COMBINING:
        return [_COMBINING[marks[0]], _COMMANDS.get(letter, letter)]
    name = unicodedata.name(text, "")
    fonts = [font for style, font in _FONTS.items() if style in name.split()]
    return fonts + [_COMMANDS.get(character, character) for character in plain]


def take_argument(pending: list[Lexeme]) -> list[Lexeme]:
    """Remove one argument, without its braces, from a stack whose top is the next lexeme."""
    skip_blanks(pending)
    if pending and pending[-1][0] == "{":
        return take_until(pending, "}")
    return [pending.pop()] if pending else []


def take_optional(pending: list[Lexeme]) -> list[Lexeme] | None:
    skip_blanks(pending)
    return take_until(pending, "]") if pending and pending[-1][0] == "[" else None


def take_until(pending: list[Lexeme], closer: str) -> list[Lexeme]:
    """Remove an opening bracket, what it holds, and its closer."""
    pending.pop()
    taken, depth = [], 0
    while pending and not ((lexeme := pending.pop())[0] == closer and depth <= 0):
        depth += (lexeme[0] == "{") - (lexeme[0] == "}")
        taken.append(lexeme)
    return taken


def take_star(pending: list[Lexeme]) -> None:
    if pending and pending[-1][0] == "*":
        pending.pop()


def skip_blanks(pending: list[Lexeme]) -> None:
    while pending and pending[-1][0] == " ":
        pending.pop()


def spelling(lexemes: list[Lexeme]) -> str:
    return "".join(text for text, _, _ in lexemes)
