"""Mathematics on one line of Unicode text, for terminals."""

import re
import unicodedata

from derive.notation.errors import NotationError
from derive.notation.lexer import tokenize
from derive.notation.printer import latex
from derive.notation.syntax import Node
from derive.notation.tokens import NOTHING, Token, Tokens, ends_operand, split, unwrap
from derive.notation.vocabulary import ACCENTS, CHARACTERS

_PLAIN = "0123456789+−=()"
_SCRIPTS = {
    "^": dict(
        zip(
            _PLAIN + "abcdefghijklmnoprstuvwxyzDKMNT⊤*′",
            "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᴰᴷᴹᴺᵀᵀ*′",
            strict=True,
        )
    ),
    "_": dict(zip(_PLAIN + "aehijklmnoprstuvx′", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ′", strict=True)),
}
_WORDS = CHARACTERS | {
    "-": "−", "'": "′", ",": ", ", ";": "; ", ":": " : ", r"\mid": " | ", r"\{": "{", r"\}": "}", "&": "",
    r"\lvert": "|", r"\rvert": "|", r"\lVert": "‖", r"\rVert": "‖", r"\\": "; ", r"\quad": "  ",
    r"\argmax": "argmax", r"\argmin": "argmin", r"\cdot": " · ", r"\times": " × ", r"\circ": " ∘ ",
}  # fmt: skip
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
    text, previous, place = "", NOTHING, 0
    while place < len(tokens):
        token, size = tokens[place], 3 if tokens[place].text in (r"\frac", r"\binom") else 1
        piece = _fraction(tokens, place) if size == 3 else _token(token, previous)
        is_spaced = previous.kind in ("script", "function", "operator", "group") or token.kind in (
            "function",
            "operator",
        )
        is_argument = previous.kind == "function" and token.kind == "group"
        starts = (
            token.kind in ("letter", "number", "function", "operator", "group")
            or size == 3
            or token.text == r"\sqrt"
        )
        text += (
            " " * (starts and (is_spaced or size == 3) and not is_argument and text[-1:] not in " −") + piece
        )
        previous, place = tokens[min(place + size, len(tokens)) - 1], place + size
    return text


def _fraction(tokens: Tokens, place: int) -> str:
    top, bottom = (part.inner for part in [*tokens, NOTHING, NOTHING][place + 1 : place + 3])
    if tokens[place].text == r"\binom":
        return f"C({_line(top)}, {_line(bottom)})"
    following = tokens[place + 3] if place + 3 < len(tokens) else NOTHING
    text = f"{_operand(top)}/{_operand(bottom)}"
    is_factor = following.kind in (
        "letter",
        "number",
        "function",
        "operator",
        "group",
        "script",
    ) or following.text in (r"\frac", r"\sqrt")
    is_applied = place and tokens[place - 1].kind == "function"
    return f"({text})" if (is_factor and not text.startswith("∂")) or is_applied else text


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
            if all(character in small for character in compact):
                return "".join(small[character] for character in compact)
            return token.text + (inner if len(inner) == 1 else f"({inner})")
        case "group" if token.text == "{":
            return _operand(token.inner)
        case "group":
            return _word(token.text) + _line(token.inner) + _word(token.closer)
        case "environment":
            rows = (
                ", ".join(_line(cell).strip() for cell in split(row, "&"))
                for row in split(token.inner, (r"\\",))
            )
            return (
                ("{%s}" if token.text == "cases" else "[%s]") % "; ".join(rows)
                if token.text.endswith(("cases", "matrix", "array"))
                else _line(token.inner)
            )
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
