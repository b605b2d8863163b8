"""A first context for a document, guessed from how it uses its letters."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from derive.notation import syntax as s
from derive.notation.context import Context
from derive.notation.document import Document
from derive.notation.drafting.survey import Name, Survey, Use
from derive.notation.errors import NotationError
from derive.notation.forms import subscript
from derive.notation.grammar.calls import OBJECTIVES
from derive.notation.parser import Statement, parse_relation, parse_statements
from derive.notation.printer import latex
from derive.notation.shapes import length

MAX_SYMBOLS = 200

_KEYS = ("indices", "symbols", "define", "assume")
_USUAL_SIZES = {"i": "N", "n": "N", "k": "K", "j": "D", "d": "D"}
_HEADER = """\
# A context for {name}, drafted by `derive init`.
# Read each line marked "guess" and correct it: steps are judged under what this file says.
"""


@dataclass
class Draft:
    """The entries of a context file, each with the reason for it, and the context that they make."""

    context: Context
    entries: dict[str, dict[str, str]] = field(default_factory=lambda: {key: {} for key in _KEYS})

    def add(self, key: str, text: str, reason: str, extend: Callable[[Context, str], Context]) -> None:
        """An entry that the context refuses is left out, so the draft always loads."""
        with suppress(NotationError):
            self.context = extend(self.context, text)
            self.entries[key][text] = reason

    def toml(self, name: str) -> str:
        lines = [_HEADER.format(name=" ".join(name.split()))]
        for key in _KEYS[1:]:
            rows = [f"  {_quoted(text)},  # {reason}" for text, reason in self.entries[key].items()]
            lines += [f"{key} = [", *rows, "]"] if rows else [f"{key} = []"]
        rows = [f"{text}  # {reason}" for text, reason in self.entries["indices"].items()]
        return "\n".join([*lines, "", "[indices]", *rows, ""])


def draft_context(document: Document) -> Context:
    """The draft without its assumptions, since a line of the document must not be proved from itself."""
    return replace(draft(document).context, assumptions=(), guessed=True)


def draft(document: Document) -> Draft:
    result = Draft(Context().with_macros("\n".join(document.macros)))
    statements, survey = list(_statements(document, result.context)), Survey()
    for statement in statements:
        for side in statement.sides:
            survey.note_limits(side.tokens)
    for statement in statements:
        survey.note_statement(statement)
    _add_indices(result, survey)
    equations = [_text(statement) for statement in statements if len(statement.signs) == 1]
    for text in equations:
        if re.match(r"[^,]* \\in (\\mathbb|[(\[]|\\\{)", text):
            result.add("symbols", text, "stated in the document", Context.declare)
    counts = [text for text in equations if re.match(r"[Nn]_\w :?= \\sum", text)]
    _add_symbols(result, survey, {text[0] for text in counts})
    for text in counts:
        result.add("define", text, "guess: this line is a definition", Context.define)
    for text in equations:
        if _is_normalisation(text, result.context):
            result.add("assume", text, "guess: this line is a constraint", Context.assume)
    return result


def _statements(document: Document, context: Context) -> Iterator[Statement]:
    for formula in document.formulas:
        with suppress(NotationError):
            yield from parse_statements(formula.text, context)


def _text(statement: Statement) -> str:
    left, right = statement.sides
    return f"{left.latex} {statement.signs[0].latex} {right.latex}"


def _quoted(text: str) -> str:
    return f"'{text}'" if text.isprintable() and "'" not in text else json.dumps(text)


def _commonest(counts: Counter[str]) -> str:
    return next((text for text, _ in counts.most_common(1)), "")


def _add_indices(result: Draft, survey: Survey) -> None:
    """A letter that no sum gives limits takes those of another that fills the same slot."""
    spans = {letter: _commonest(counts) for letter, counts in survey.limits.items()}
    for letter, span in spans.items():
        _add_index(result, letter, span, "from the limits of a sum")
    for use in survey.uses.values():
        for slot in use.slots:
            letter = _commonest(+slot)
            if letter and not result.context.index(letter) and letter not in result.context.sizes:
                shared = next((spans[other] for other in slot if spans.get(other)), "")
                size = _USUAL_SIZES.get(letter, letter.strip("\\").upper()[0])
                _add_index(result, letter, shared or size, "guess: no sum gives its limits")


def _add_index(result: Draft, letter: str, span: str, reason: str) -> None:
    def extend(context: Context, _: str) -> Context:
        return context.with_index(letter, span)

    if span and letter not in result.context.sizes:
        result.add(
            "indices", f"{letter if letter.isalpha() else _quoted(letter)} = {_quoted(span)}", reason, extend
        )


def _add_symbols(result: Draft, survey: Survey, counts: set[str]) -> None:
    for name, use in sorted(survey.uses.items(), key=lambda entry: -entry[0][1])[:MAX_SYMBOLS]:
        context, (base, _, literal) = result.context, name[0].partition("_")
        is_defined = (
            use.opens_definition
            or (name[0] in counts and name[1] == 1)
            or (base in OBJECTIVES and not name[1])
        )
        if not (is_defined or _is_covered(name, survey, context)):
            letters = [
                next((i for i, _ in slot.most_common() if context.index(i)), "?") for slot in use.slots
            ]
            symbol = base + subscript([literal.strip("{}")] * bool(literal) + letters)
            members, reason = _guess_set(name, use, _dimension(context))
            result.add("symbols", rf"{symbol} \in {members}", f"guess: {reason}", Context.declare)


def _is_covered(name: Name, survey: Survey, context: Context) -> bool:
    """Whether it is read with no declaration of its own, as x_i and x_1 are where there is an x_ij."""
    letter, arity = name
    base, _, literal = letter.partition("_")
    if not arity and (
        letter in context.sizes or context.index(letter) or letter in ("C", r"\theta", r"\Theta")
    ):
        return True
    if any(d.name == letter and len(d.indices) <= arity <= len(d.axes) for d in context.declarations):
        return True
    is_instance = not literal or literal in context.sizes or (literal.isdigit() and literal != "0")
    return (
        is_instance and letter != r"\lambda" and any((base, arity + more) in survey.uses for more in (1, 2))
    )


def _dimension(context: Context) -> str:
    stated = (latex(length(axis)) for declaration in context.declarations for axis in declaration.shape)
    return next(stated, "D")


def _guess_set(name: Name, use: Use, size: str) -> tuple[str, str]:
    letter, arity = name
    is_capital = letter.lstrip("\\")[0].isupper()
    if letter == r"\Sigma":
        return rf"\mathbb{{S}}_{{++}}^{{{size}}}", "a covariance matrix"
    if is_capital and (
        "matrix" in use.traits or "inverted" in use.traits or ("vector" in use.traits and not arity)
    ):
        return rf"\mathbb{{R}}^{{{size} \times {size}}}", "a matrix"
    if "vector" in use.traits:
        return rf"\mathbb{{R}}^{{{size}}}", "a vector, since it is transposed or in a norm"
    if name == (r"\pi", 1):
        return "(0, 1)", "a mixture weight"
    if "positive" in use.traits or letter == r"\sigma":
        return r"(0, \infty)", "a deviation" if letter == r"\sigma" else "positive, since its log is taken"
    return r"\mathbb{R}", "any real number"


def _is_normalisation(text: str, context: Context) -> bool:
    """Σ_k π_k = 1 or UᵀU = I, if not yet assumed."""
    if text.endswith(("= 1", "= I")):
        with suppress(NotationError):
            relation = parse_relation(text, context)
            match relation.left:
                case s.BigOp("sum", _, s.Symbol()) | s.Mul((s.Transpose(s.Symbol()), s.Symbol())):
                    return relation not in context.assumptions
    return False
