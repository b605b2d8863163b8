"""How a symbol is printed, and brackets of the right size."""

import re

from derive.notation.forms import fill, form_of, subscript
from derive.notation.syntax import Declaration
from derive.notation.tokens import join, spell

TALL = re.compile(r"\\(frac|sum|prod|int|binom|begin)")
_ALSO_PLAIN = (r"\pi", "N", "K", "D", "e", "I")  # with no subscript, these are a constant or a size


def fenced(text: str, opener: str = "(", closer: str = ")") -> str:
    if TALL.search(text):
        return join(r"\left", opener, text, r"\right", closer)
    if opener in ("|", r"\|") and "|" in text:
        return join(r"\left", opener, text, r"\right", closer)
    return join(opener, text, closer)


def symbol_latex(declared: Declaration, indices: list[str]) -> str:
    form = form_of(declared)
    values = dict(enumerate(indices, 1))
    patterns = [spell(form.upper), spell([form.tail] if form.tail else []), *map(spell, form.lower)]
    shown = {
        int(n) for pattern in patterns if _is_filled(pattern, values) for n in re.findall(r"#(\d)", pattern)
    }
    upper, tail, *lower = (
        fill(pattern, values) if _is_filled(pattern, values) else "" for pattern in patterns
    )
    lower, extra = list(filter(None, lower)), [value for place, value in values.items() if place not in shown]
    outside: list[str] = []
    if tail:
        outside, extra = extra, []
    elif any(not part.isdigit() for part in form.literal) and len(values) == len(declared.axes):
        lower, outside, extra = form.literal, lower[len(form.literal) :] + extra, []  # (T_uu)_ab
    if not values and declared.indices and declared.name in _ALSO_PLAIN:
        extra = [r"\cdot"]
    letter, mark = form.letter, declared.mark
    if mark.startswith("hat"):
        letter, mark = rf"\hat{{{letter}}}", mark[3:]
    mark = rf"\mathrm{{{mark}}}" if mark.isalpha() else mark
    text = letter + subscript(lower + extra) + _raised(upper or mark)
    text = (fenced(text) + _raised(mark) if upper and mark else text) + tail
    return fenced(text) + subscript(outside) if outside else text


def _raised(text: str) -> str:
    return "'" if text == "'" else "" if not text else f"^{text}" if len(text) == 1 else f"^{{{text}}}"


def _is_filled(template: str, values: dict[int, str]) -> bool:
    return all(int(place) in values for place in re.findall(r"#(\d)", template))
