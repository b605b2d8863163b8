"""Users' Markdown made ready to typeset: its macros expanded, and each formula found to be allowed."""

import re
from collections.abc import Mapping

from derive.notation.errors import NotationError
from derive.notation.macros import USUAL, Macro, expand
from derive.notation.scanner import scan
from derive.notation.tokens import join
from reports.render.formula import parse
from reports.render.prose import Formula, replace_formulas
from reports.render.vocabulary import GLYPHS

_PLACEHOLDER = re.compile(r"<<[\w\[\] ]+>>")  # of a sheet; it will become a number


def expanded(text: str, macros: Mapping[str, Macro]) -> str:
    """Raises NotationError, with its place in the text."""
    commands = macros.keys() | (USUAL.keys() - GLYPHS.keys())

    def checked(formula: Formula, offset: int) -> str:
        latex = formula.latex
        try:
            if any(word in commands for word, _, _ in scan(latex)):
                latex = join(*(word for word, _, _ in expand(scan(latex), macros)))
            parse(_PLACEHOLDER.sub(lambda name: "0" * len(name[0]), latex))
        except NotationError as error:
            place = offset + error.offset * (latex == formula.latex)
            raise NotationError(place, error.cause, error.remedy) from None
        return str(Formula(latex, formula.display))

    return replace_formulas(text, checked)
