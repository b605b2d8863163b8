"""<<name>> in a sheet's text stands for a number of its data or solution, so that none is typed twice."""

import re
from collections.abc import Mapping
from typing import Any

from derive.wording import listed
from reports.kinds.numerals import significant
from reports.render.prose import Formula, replace_formulas

NAME = re.compile(r"([A-Za-z]\w*)((?:\[\d+\])*)")
PLACEHOLDER = re.compile(rf"<< ?({NAME.pattern}) ?>>")


def lookup(name: str, values: Mapping[str, Any]) -> Any:
    """The value that a name such as alphas[3] picks, counting from 1. Raises KeyError if there is none."""
    match = NAME.fullmatch(name)
    if match is None or match[1] not in values:
        raise KeyError(name)
    value = values[match[1]]
    for place in map(int, re.findall(r"\d+", match[2])):
        if not isinstance(value, list) or not 1 <= place <= len(value):
            raise KeyError(name)
        value = value[place - 1]
    return value


def fill(text: str, values: Mapping[str, Any]) -> str:
    """Raises KeyError for a name that has no value."""

    def in_words(match: re.Match[str]) -> str:
        value = lookup(match[1], values)
        if isinstance(value, list) and value:
            return listed(f"${_latex(entry)}$" for entry in value)
        return value if isinstance(value, str) else f"${_latex(value)}$"

    def in_formula(formula: Formula, offset: int) -> str:
        latex = PLACEHOLDER.sub(lambda match: f"{{{_latex(lookup(match[1], values))}}}", formula.latex)
        return str(Formula(latex, formula.display))

    return PLACEHOLDER.sub(in_words, replace_formulas(text, in_formula))


def _latex(value: Any) -> str:
    if isinstance(value, list):
        return f"({', '.join(map(_latex, value))})"
    if isinstance(value, str):
        return value[1:-1] if re.fullmatch(r"\$[^$]+\$", value) else rf"\text{{{value}}}"
    return str(value) if isinstance(value, int) else significant(value)
