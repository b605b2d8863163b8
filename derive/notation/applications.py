"""Names applied to arguments: indicators, special functions, densities, probabilities and expectations."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from derive.notation import syntax as s
from derive.notation.arguments import Argument, read_arguments, unknown_function
from derive.notation.errors import NotationError
from derive.notation.forms import SEPARATORS, Written, count_before_bar, form_of
from derive.notation.grammar.conditions import read_conditions
from derive.notation.grammar.densities import read_density
from derive.notation.grammar.matching import find, is_exact
from derive.notation.shapes import SCALAR
from derive.notation.syntax import Expr
from derive.notation.tokens import (
    Cursor,
    Token,
    Tokens,
    end_of_term,
    has_sign,
    is_group,
    spell,
    starts_factor,
    texts,
    unwrap,
)

if TYPE_CHECKING:
    from derive.notation.grammar.reader import Reader

_INDICATORS = ("I", "1", r"\mathbb{1}", r"\mathbb{I}", r"\mathcal{I}", r"\delta", r"\chi", r"\mathrm{Ind}")
_PROBABILITIES = {"p": "p", "P": "p", r"\mathbb{P}": "p", r"\mathrm{Prob}": "p", "q": "q", "Q": "q", "f": "f"}
_PROBABILITIES |= dict.fromkeys(("N", r"\mathcal{N}"), r"\mathcal{N}")  # with its variable left off
_MOMENTS = {
    "E": "E", r"\mathbb{E}": "E", r"\mathcal{E}": "E", r"\mathrm{Var}": "Var", r"\mathrm{var}": "Var",
    r"\mathbb{V}": "Var", r"\mathrm{Cov}": "Cov", r"\mathrm{cov}": "Cov",
}  # fmt: skip
_SPECIAL: dict[str, s.Function] = {
    r"\Gamma": "gamma", r"\psi": "digamma", r"\Psi": "digamma", r"\psi_0": "digamma", r"\psi_1": "trigamma",
    r"\psi'": "trigamma", r"\Psi'": "trigamma",
}  # fmt: skip
_BRACKETS = ("(", "[", r"\{")


@dataclass(frozen=True)
class Application:
    """What a context's `interpret` is asked about: p(of | given), or E_subscripts[of | given]."""

    name: str
    subscripts: tuple[Argument, ...]
    of: tuple[Argument, ...]
    given: tuple[Argument, ...]
    bound: tuple[s.Index, ...] = ()  # the indices of the sums and products around it


def read_application(reader: Reader, cursor: Cursor) -> Expr | None:
    """None, with the cursor where it was, if the next name is applied to nothing."""
    start = cursor.position
    written = Written.take(cursor)
    lower = next((token.inner for token in cursor.tokens[start : cursor.position] if token.text == "_"), ())
    if written.letter.text in _INDICATORS and has_sign(condition := unwrap(lower, (*_BRACKETS, "{"))):
        return s.Indicator(read_conditions(reader, condition))
    is_mean = written.letter.text == r"\mathbb{E}" or (
        written.letter.text == "E" and "E" not in reader.context.by_letter and lower
    )
    if is_mean and starts_factor(cursor.peek()) and not is_group(cursor.peek()):
        end = end_of_term(cursor.tokens, cursor.position)
        term = tuple(cursor.tokens[cursor.position : end])
        cursor.tokens[cursor.position : end] = [Token("group", "[", term[0].start, term[-1].end, term, "]")]
    following = unwrap([cursor.take()])
    is_applied = len(following) == 1 and is_group(following[0], _BRACKETS)
    if is_applied and (applied := _apply(reader, written, lower, following[0])) is not None:
        return applied
    cursor.position = start
    return None


def _apply(reader: Reader, written: Written, lower: Tokens, group: Token) -> Expr | None:
    name = written.letter.text
    is_bare = not (written.lower or written.upper or reader.context.lookup(name, 0))
    if name in _INDICATORS and is_bare and has_sign(group.inner):
        return s.Indicator(read_conditions(reader, group.inner))
    if written.letter.kind != "letter":
        return None
    is_list = has_sign(group.inner) or any(token.text in SEPARATORS for token in group.inner)
    match = find(reader, written, group)
    match = match if match and is_exact(match) else None
    if match and (
        match.takes_tail or (match.declaration.definition and not _is_interpreted(written, is_list))
    ):
        return None
    is_symbol = match and not form_of(match.declaration).tail
    is_factor = not is_list or (group.text == "[" and name not in _MOMENTS)
    if is_factor and (is_symbol or (reader.knows(name) and not match)):
        return None
    if function := _SPECIAL.get(written.latex + "".join(t for t in texts(written.upper) if t == "'")):
        call = s.Call(function, (reader.inside(group),))
        return reader.raise_to(call, [script for script in written.upper if script.text != "'"])
    if (density := read_density(reader, written, group)) is not None:
        return density
    return _interpret(reader, written, lower, group) if _is_interpreted(written, is_list) else None


def _is_interpreted(written: Written, is_list: bool) -> bool:
    """Q_i(z) is a distribution but Q(θ) is not, and f(x; θ) is one but f(x) is not."""
    name = written.letter.text
    if name in ("Q", "f", "N"):
        return (name != "N" and bool(written.lower)) or (name != "Q" and is_list)
    return name in _MOMENTS or name in _PROBABILITIES


def _interpret(reader: Reader, written: Written, lower: Tokens, group: Token) -> Expr:
    letter = written.letter.text
    below, values, subscripts = read_arguments(reader, lower) if lower else ("", (), [])
    inside, values, arguments = read_arguments(reader, group.inner, values)
    above = ""
    for script in written.upper:
        power, values, _ = read_arguments(reader, script.inner or [script], values)
        above += f"^{{{power}}}"
    count = count_before_bar(group.inner)
    name = _MOMENTS.get(letter) or _PROBABILITIES[letter]
    head = {"E": r"\mathbb{E}", "Var": r"\mathrm{Var}", "Cov": r"\mathrm{Cov}"}.get(name, name)
    head += (f"_{{{below}}}" if below else "") + above
    template = rf"{head}\left[{inside}\right]" if letter in _MOMENTS else f"{head}({inside})"
    of, given = tuple(arguments[:count]), tuple(arguments[count:])
    application = Application(name, tuple(subscripts), of, given, tuple(i for i, _ in reader.bound.values()))
    interpret = reader.context.interpret
    if interpret and not above and (meaning := interpret(application)) is not None:
        reader.note_slots(meaning)
        return s.Shorthand(template, values, meaning)
    if letter not in _MOMENTS:
        return s.Opaque(template, values)
    if any(part.expr is not None and reader.shape(part.expr) != SCALAR for part in application.of):
        cause = f"the context does not say what {spell([written.letter, group])[:60]} is."
        raise NotationError(written.letter.start, cause, "Give it a meaning in `define`.")
    return unknown_function(template, values)
