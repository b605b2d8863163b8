"""How a document uses its letters: the evidence from which a context is drafted."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from derive.notation.forms import SEPARATORS, Written, counter, is_index_letter, label_word, subscript
from derive.notation.grammar.densities import is_density
from derive.notation.statements import Statement
from derive.notation.tokens import NOTHING, Cursor, Token, Tokens, is_group, spell, split, texts, unwrap

Name = tuple[str, int]  # a letter with any literal subscript, and its number of indices

_NOT_SYMBOLS = ("e", "d", "I", r"\pi", r"\mathrm{const}")
_APPLIED = ("p", "P", "q", "f", "E", "I", r"\Gamma", r"\psi", r"\mathrm{Var}", r"\mathrm{Cov}")


@dataclass
class Use:
    """What is seen of one symbol."""

    slots: list[Counter[str]]  # the letters that fill each of its indices
    opens_definition: bool  # whether it first stands alone on the left of an equation
    traits: set[str] = field(default_factory=set)  # of "vector", "matrix" and "positive"


@dataclass
class Survey:
    limits: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    uses: dict[Name, Use] = field(default_factory=dict)

    def note_limits(self, tokens: Tokens) -> None:
        """The letters that sums and products bind, with their ranges as a context writes them."""
        for place, token in enumerate(tokens):
            self.note_limits(token.inner)
            if token.text in (r"\sum", r"\prod"):
                scripts = {t.text: t.inner for t in tokens[place + 1 : place + 3] if t.kind == "script"}
                name, *first = split(scripts.get("_", ()), ("=", r"\ne", ":"))
                start, last = spell(first[0]) if first else "1", spell(scripts.get("^", ()))
                if len(name) == 1 and _is_index_letter(name[0]):
                    spans = self.limits[name[0].text]
                    if last and start in ("0", "1") and last not in self.limits:
                        spans[last if start == "1" else f"0..{last}"] += 1

    def note_statement(self, statement: Statement) -> None:
        for place, side in enumerate(statement.sides):
            defines = not place and bool(statement.signs) and statement.signs[0].comparison == "="
            self._note(side.tokens, "", defines and _is_one_symbol(side.tokens))

    def _note(self, tokens: Tokens, trait: str, defines: bool = False) -> None:
        """`trait` is what the place says of a symbol that ends a term there."""
        cursor, previous = Cursor(tokens, 0), NOTHING
        while cursor:
            token = cursor.peek()
            if token.kind == "letter":
                written = Written.take(cursor)
                ends_term = cursor.peek().text in ("+", "-", "")
                traits = {trait * ends_term, _trait(previous, written.upper)}
                self._note_symbol(written, cursor.peek(), traits, defines)
            elif cursor.take().kind == "operator":
                while cursor.peek().kind == "script":
                    cursor.take()
            elif token.text == "^":
                self._note_power(token)
            elif token.text != "_" and not defines:
                following = [cursor.peek()] if cursor.peek().text == "^" else []
                inherited = _ENCLOSED.get(token.text) or _trait(previous, following)
                self._note(token.inner, inherited * (inherited != "positive" or _is_one_symbol(token.inner)))
            previous = token

    def _note_power(self, script: Token) -> None:
        if not (counter(script.inner[:1]) or label_word(script.inner) or _is_transpose(script)):
            self._note([token for token in script.inner if token.text != "t"], "")

    def _note_symbol(self, written: Written, following: Token, traits: set[str], defines: bool) -> None:
        letter = written.letter.text
        letter = letter[5:-1] if letter.startswith(r"\hat{") else letter
        for script in written.upper:
            self._note_power(script)
        raised = [script.inner[0].inner for script in written.upper if counter(script.inner[:1])]
        lower = [item for item in written.lower if not label_word(item)]
        indices: list[Tokens] = [item for item in raised if spell(item) in self.limits and spell(item) != "t"]
        indices += [item for item in lower if _is_index_letter(item[0] if item else NOTHING)]
        name = letter + subscript([spell(item) for item in lower if item not in indices])
        is_list = is_group(following, "([") and any(token.text in SEPARATORS for token in following.inner)
        is_applied = is_group(following, "([") and (letter in _APPLIED or is_density(letter)) and not indices
        if is_list or is_applied or letter.startswith(r"\mathbb") or (not indices and name in _NOT_SYMBOLS):
            return
        use = self.uses.setdefault((name, len(indices)), Use([Counter() for _ in indices], defines))
        use.traits |= traits
        for slot, item in zip(use.slots, indices, strict=True):
            slot[item[0].text] += "_" not in texts(item)


_ENCLOSED = {r"\lVert": "vector"}


def _is_index_letter(token: Token) -> bool:
    return is_index_letter(token) and (token.text == r"\ell" or len(token.text) == 1)


def _is_one_symbol(tokens: Tokens) -> bool:
    cursor = Cursor(unwrap(tokens), 0)
    is_letter = Written.take(cursor).letter.kind == "letter"
    return is_letter and (not cursor or (len(cursor.rest()) == 1 and is_group(cursor.peek(), "(")))


def _is_transpose(script: Token) -> bool:
    return texts(script.inner)[-1:] in (["T"], [r"\top"])


def _trait(before: Token, superscripts: list[Token]) -> str:
    if before.text in (r"\det", r"\tr", r"\trace"):
        return "matrix"
    if any(map(_is_transpose, superscripts)):
        return "vector"
    if any(texts(script.inner) == ["-", "1"] for script in superscripts):
        return "inverted"
    return "positive" if before.text in (r"\log", r"\ln") and not superscripts else ""
