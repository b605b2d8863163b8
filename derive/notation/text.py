"""Mathematics on one line of Unicode text, for terminals."""

import re
import unicodedata
from itertools import islice

from derive.notation.errors import NotationError
from derive.notation.lexer import tokenize
from derive.notation.printer import latex
from derive.notation.syntax import Node
from derive.notation.tokens import NOTHING, Token, Tokens, ends_operand, split, starts_factor, unwrap
from derive.notation.vocabulary import ACCENTS, CHARACTERS, ROW_ENVIRONMENTS

_SCRIPTS = {
    "^": str.maketrans(
        "0123456789+−=()abcdefghijklmnoprstuvwxyzDKMNT⊤*′", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᴰᴷᴹᴺᵀᵀ*′"
    ),
    "_": str.maketrans("0123456789+−=()aehijklmnoprstuvx′", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ′"),
}
_WORDS = CHARACTERS | {
    "-": "−", "'": "′", ",": ", ", ";": "; ", ":": " : ", r"\mid": " | ", r"\{": "{", r"\}": "}", "&": "",
    r"\lvert": "|", r"\rvert": "|", r"\lVert": "‖", r"\rVert": "‖", r"\\": "; ", r"\quad": "  ",
    r"\argmax": "argmax", r"\argmin": "argmin", r"\cdot": " · ", r"\times": " × ", r"\circ": " ∘ ",
}  # fmt: skip
_WIDE = ("function", "operator", "script", "group")  # a factor after one of these gets a space
_FONTS = {r"\mathbb": "DOUBLE-STRUCK", r"\mathcal": "SCRIPT"}


def unicode(node: Node) -> str:
    return latex_to_unicode(latex(node))


def latex_to_unicode(text: str) -> str:
    """Any LaTeX. What is not known stays as it is written."""
    try:
        return re.sub(" {3,}", "  ", _line(tokenize(text))).strip()
    except NotationError:
        return " ".join(text.split())


def _line(tokens: Tokens) -> str:
    text, previous, cursor = "", NOTHING, iter(enumerate(tokens))
    for place, token in cursor:
        is_fraction = token.text in (r"\frac", r"\binom")
        stands_apart = is_fraction or previous.kind in _WIDE or token.kind in _WIDE[:2]
        is_argument = previous.kind == "function" and token.kind == "group"
        text += " " * (starts_factor(token) and stands_apart and not is_argument and text[-1:] not in " −")
        if is_fraction:
            text += _fraction([*tokens[place : place + 4], NOTHING, NOTHING, NOTHING], previous)
            token = dict(islice(cursor, 2)).get(place + 2, token)
        else:
            text += _token(token, previous)
        previous = token
    return text


def _fraction(tokens: Tokens, previous: Token) -> str:
    command, top, bottom, following = tokens[:4]
    if command.text == r"\binom":
        return f"C({_line(top.inner)}, {_line(bottom.inner)})"
    text = f"{_operand(top.inner)}/{_operand(bottom.inner)}"
    is_factor = (starts_factor(following) or following.kind == "script") and not text.startswith("∂")
    return f"({text})" if is_factor or previous.kind == "function" else text


def _operand(tokens: Tokens) -> str:
    tokens = unwrap(tokens)
    rest = tokens[1:] if tokens and tokens[0].text in (r"\partial", r"\sqrt") else tokens
    is_single = all(token.kind == "script" or token.text in ("'", "!") for token in rest[1:])
    return _line(tokens) if is_single else f"({_line(tokens)})"


def _token(token: Token, previous: Token) -> str:
    match token.kind:
        case "letter":
            return _letter(token.text)
        case "script":
            inner = _line(token.inner).strip()
            small, compact = _SCRIPTS[token.text], inner.replace(" ", "")
            if all(ord(character) in small for character in compact):
                return compact.translate(small)
            return token.text + (inner if len(inner) == 1 else f"({inner})")
        case "group" if token.text == "{":
            return _operand(token.inner)
        case "group":
            return _word(token.text) + _line(token.inner) + _word(token.closer)
        case "environment" if token.text in ROW_ENVIRONMENTS:
            return _line(token.inner)
        case "environment":
            rows = (split(row, "&") for row in split(token.inner, (r"\\",)))
            text = "; ".join(", ".join(_line(cell).strip() for cell in row) for row in rows)
            return f"{{{text}}}" if token.text == "cases" else f"[{text}]"
        case "sign" | "arrow" | "words":
            return f" {_word(token.text)} "
        case "fault":
            return _word(token.closer)
        case "function" | "operator":
            return CHARACTERS.get(token.text, token.text[1:])
    if token.text in ("+", "-") and ends_operand(previous):
        return f" {_word(token.text)} "
    return _word(token.text) + " " * (token.text not in _WORDS and token.text[1:].isalpha())


def _word(text: str) -> str:
    return _WORDS.get(text, text)


def _letter(text: str) -> str:
    command, brace, inner = text.partition("{")
    if not brace:
        return _word(text)
    letter = _letter(inner[:-1])
    if command in _FONTS:
        name = "DIGIT ONE" if letter == "1" else f"CAPITAL {letter}"
        for prefix in ("", "MATHEMATICAL "):
            try:
                return unicodedata.lookup(f"{prefix}{_FONTS[command]} {name}")
            except KeyError:
                continue
    return letter + ACCENTS.get(command, "")
