"""From LaTeX to tokens: macros expanded, synonyms merged, and all that changes only the look removed."""

import re
from collections.abc import Mapping

from derive.notation import vocabulary as v
from derive.notation.brackets import MAX_DEPTH, fault, pair_brackets, too_deep
from derive.notation.errors import NotationError
from derive.notation.macros import Macro, expand
from derive.notation.scanner import (
    Lexeme,
    scan,
    skip_blanks,
    spelling,
    take_argument,
    take_optional,
    take_star,
)
from derive.notation.tokens import NOTHING, Kind, Token, ends_operand, has_sign, is_group, texts, unwrap

MAX_LENGTH = 50_000  # characters in one formula
MAX_DIGITS = 200

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(v.GREEK, "letter"),
    **dict.fromkeys(v.SIGNS, "sign"),
    **dict.fromkeys(v.ARROWS, "arrow"),
    **dict.fromkeys(v.OPERATORS, "operator"),
    **dict.fromkeys(("\\" + name for name in v.FUNCTIONS), "function"),
    **dict.fromkeys(v.DERIVED_FUNCTIONS, "function"),
    **dict.fromkeys(("&", r"\\", r"\quad"), "layout"),
}
_DIGRAPHS = {
    (":", "="): ":=", ("=", ":"): "=:", ("<", "="): r"\le", (">", "="): r"\ge", ("=", "="): "=",
    ("=", ">"): r"\Rightarrow", (r"\not", "="): r"\ne", (r"\not", r"\in"): r"\notin", (".", "."): r"\dots",
    (r"\dots", "."): r"\dots", (r"\arg", r"\max"): r"\argmax", (r"\arg", r"\min"): r"\argmin",
}  # fmt: skip
_BARE_NAME = re.compile(
    r"arg(?:max|min|$)|log|exp|ln|det|max|min|const(?:ant)?|[tT]race|diag|sqrt|^ELBO$"
    r"|(?:[tT]r|sign|sgn|[vV]ar|[cC]ov|Pr|Exp|Bin|Dir|^N?LL|^KL|^[A-Z][a-z]{3,}|^ELBO|^RSS|^[MS]SE)(?=\()"
)
_DIGITS = frozenset("0123456789")
_SIZED_BARS = {"|": "vert", r"\mid": "vert", r"\|": "Vert", "<": "angle", ">": "angle"}


def tokenize(text: str, macros: Mapping[str, Macro] | None = None, start: int = 0) -> tuple[Token, ...]:
    """Raises NotationError only past a limit. Other faults are tokens."""
    return tokenize_with_notes(text, macros, start)[0]


def tokenize_with_notes(
    text: str, macros: Mapping[str, Macro] | None, start: int
) -> tuple[tuple[Token, ...], list[tuple[Token, Token]]]:
    """The tokens; and, apart from them, what each \\underbrace or \\overbrace spans, with its note."""
    if len(text) > MAX_LENGTH:
        cause = f"the formula is longer than the limit of {MAX_LENGTH:,} characters."
        raise NotationError(start, cause, "Split it into several.")
    lexer = _Lexer(expand(scan(text, start), macros or {}))
    return lexer.sequence(), lexer.notes


class _Lexer:
    def __init__(self, lexemes: list[Lexeme]) -> None:
        self.pending = [(v.SYNONYMS.get(text, text), start, end) for text, start, end in reversed(lexemes)]
        self.depth = 0
        self.in_subscript = False
        self.notes: list[tuple[Token, Token]] = []
        self.end = 0  # of the last lexeme taken

    def next_text(self) -> str:
        return self.pending[-1][0] if self.pending else ""

    def pop(self) -> Token:
        text, start, self.end = self.pending.pop()
        return Token(_KINDS.get(text, "other"), text, start, self.end)

    def sequence(self, closer: str = "") -> tuple[Token, ...]:
        flat: list[Token] = []
        while self.pending and self.pending[-1][0] != closer:
            if self.pending[-1][0] == " ":
                self.pending.pop()
            else:
                self.read(flat)
        return _infix(pair_brackets(flat))

    def argument(self) -> Token:
        """A group in braces, or one token made into a group."""
        skip_blanks(self.pending)
        if self.next_text() in ("", "}"):
            return Token("group", "{", self.end, self.end, (), "}")
        start = self.pending[-1][1]
        if self.next_text() == "{":
            return self.braces(self.pop())
        flat: list[Token] = []
        self.read(flat, single=True)
        return Token("group", "{", start, self.end, tuple(unwrap(flat)), "}")

    def braces(self, opener: Token) -> Token:
        inner = self.enclosed(opener, "}")
        if not self.pending:
            inner = (fault(opener, "this { is never closed.", "Add its partner."), *inner)
        return Token("group", "{", opener.start, self.pop().end if self.pending else self.end, inner, "}")

    def enclosed(self, opener: Token, closer: str) -> tuple[Token, ...]:
        self.descend(opener)
        inner = self.sequence(closer)
        self.depth -= 1
        return inner

    def descend(self, token: Token) -> None:
        self.depth += 1
        if self.depth > 2 * MAX_DEPTH:
            raise too_deep(token.start)

    def read(self, flat: list[Token], single: bool = False) -> None:
        """Add what the next lexeme begins."""
        token = self.pop()
        text = token.text
        if len(text) == 1 and text.isalpha():
            flat += [token._replace(kind="letter")] if single else self.letters(token)
        elif text in _DIGITS or (text == "." and self.next_text() in _DIGITS and not _ends_in_dot(flat)):
            if flat and flat[-1].kind == "number" and not self.in_subscript:
                flat.append(
                    fault(token, "two numbers stand side by side.", r"Join them, or put \cdot between.")
                )
            flat.append(token._replace(kind="number") if single else self.number(token))
        elif text == "s.t.":
            flat.append(token._replace(kind="words"))
        elif text == "{":
            _add_braced(flat, self.braces(token))
        elif flat and (merged := _DIGRAPHS.get((flat[-1].text, text))):
            flat[-1] = Token(_KINDS.get(merged, "other"), merged, flat[-1].start, token.end)
        elif text[0] in "\\^_~$":
            self.descend(token)
            self.command(token, flat)
            self.depth -= 1
        else:
            flat.append(token)

    def letters(self, first: Token) -> list[Token]:
        """A run of letters, in which a function may be named with no backslash."""
        run = [first._replace(kind="letter")]
        while len(text := self.next_text()) == 1 and text.isalpha():
            run.append(self.pop()._replace(kind="letter"))
        if len(run) > 1 and not self.in_subscript:
            is_applied = self.next_text() in ("(", "[", r"\left", r"\{")
            for found in reversed(list(_BARE_NAME.finditer("".join(texts(run)) + "(" * is_applied))):
                start, end = found.span()
                run[start:end] = [_named(found.group(), run[start].start, run[end - 1].end)]
        return run

    def number(self, first: Token) -> Token:
        digits = first.text
        while self.next_text() in _DIGITS or (
            self.next_text() == "." and "." not in digits and self.pending[-2:][0][0] in _DIGITS
        ):
            digits += self.pop().text
        token = Token("number", digits, first.start, self.end)
        if len(digits) > MAX_DIGITS:
            return fault(token, f"this number has more than the limit of {MAX_DIGITS} digits.", "Round it.")
        return token

    def command(self, token: Token, flat: list[Token]) -> None:
        text = token.text
        if text in ("^", "_"):
            flat += self.script(token)
        elif text in v.UNSEEN:
            pass
        elif text in (r"\frac", r"\binom"):
            flat += [token, self.argument(), self.argument()]
        elif text in (r"\left", r"\right"):
            flat += self.sized_bracket(token)
        elif text in v.DECORATIONS or text in (r"\textcolor", r"\colorbox", r"\underbrace", r"\overbrace"):
            _add_braced(flat, self.decorated(token))
        elif text in v.ACCENTS or text in (r"\mathcal", r"\mathbb", r"\mathfrak"):
            flat += _accented(token, self.argument())
        elif text in v.UPRIGHT or text in v.TEXT or text in (r"\intertext", r"\shortintertext"):
            self.upright(token, flat)
        elif text in v.DROPPED:
            take_star(self.pending)
            take_argument(self.pending)
        elif text in (r"\overset", r"\underset"):
            self.stacked(token, flat)
        elif text == r"\begin":
            flat += self.environment(token)
        elif text == r"\\":
            take_star(self.pending)
            if re.match(r"\[ ?-?[\d.]+ ?(pt|em|ex|mm|cm|in|\\)", spelling(self.pending[:-12:-1])):
                take_optional(self.pending)
            flat.append(token)
        else:
            flat.append(token)

    def sized_bracket(self, token: Token) -> list[Token]:
        skip_blanks(self.pending)
        if self.next_text() == ".":
            self.pop()
        elif bar := _SIZED_BARS.get(self.next_text()):
            return [Token("other", token.text[:2] + bar, token.start, self.pop().end)]
        elif self.pending:
            return [self.pop()._replace(start=token.start)]
        return []

    def script(self, token: Token) -> list[Token]:
        outer, self.in_subscript = self.in_subscript, token.text == "_"
        skip_blanks(self.pending)
        bare = self.next_text() != "{"
        inner = self.argument().inner
        if bare and texts(inner) == ["-"] and self.next_text() in _DIGITS:
            inner += self.argument().inner
        self.in_subscript = outer
        script = Token("script", token.text, token.start, self.end, inner)
        if bare and inner and inner[-1].kind == "number" and self.next_text() in _DIGITS:
            return [script, fault(token, "only the first digit belongs to this script.", "Put it in braces.")]
        return list(inner) if set(texts(inner)) == {"'"} else [script]

    def decorated(self, token: Token) -> Token:
        if token.text in (r"\textcolor", r"\colorbox"):
            take_argument(self.pending)
        group = self.argument()._replace(start=token.start)
        if token.text.endswith("brace"):
            skip_blanks(self.pending)
            if self.next_text() in ("^", "_"):
                self.pop()
                self.notes.append((group, self.argument()))
        elif texts(group.inner) == ["1"] and re.search("b[fm]|bold|vec|pmb", token.text):
            return Token("letter", r"\mathbb{1}", token.start, group.end)
        elif token.text == r"\substack":
            rows = (
                part._replace(kind="other", text=",") if part.text == r"\\" else part for part in group.inner
            )
            return group._replace(inner=tuple(rows))
        return group

    def upright(self, token: Token, flat: list[Token]) -> None:
        """Upright letters are a name, unless they are words."""
        take_star(self.pending)
        content = take_argument(self.pending)
        end = self.end = max([token.end] + [end + 1 for _, _, end in content[-1:]])
        shown = spelling([(" ", 0, 0) if part[0] in v.UNSEEN - {"$"} else part for part in content])
        name = re.sub(r"^\\(?=arg|m..$)|(?<=arg)[ \\]*|(?<=const)\.", "", shown.strip())
        if token.text.endswith("intertext"):
            flat += [token._replace(kind="layout", text=r"\\")]
        elif re.fullmatch("[A-Za-z]+", name) and name.lower() not in v.PROSE:
            named = _named(name, token.start, end)
            if flat and (merged := _DIGRAPHS.get((flat[-1].text, named.text))):
                named = named._replace(text=merged, start=flat.pop().start)
            flat.append(named)
        elif token.text in v.UPRIGHT and not re.fullmatch(r"[A-Za-z .]*", name):
            self.pending += [("}", end - 1, end), *content[::-1], ("{", token.start, token.end)]
        elif name == "1" and token.text == r"\textbf":
            flat.append(Token("letter", r"\mathbb{1}", token.start, end))
        else:
            self.words(token, content, flat)

    def words(self, token: Token, content: list[Lexeme], flat: list[Token]) -> None:
        """Words up to the first $. The mathematics after it, and any more words, are read next."""
        dollars = [place for place, part in enumerate(content) if part[0] == "$"]
        opening, closing, *_ = *dollars, len(content), len(content)
        words = " ".join(
            spelling([p for p in content[:opening] if p[0] not in "{}"]).replace("~", " ").split()
        )
        if content[closing + 1 :]:
            at = content[closing][1:]
            self.pending += [("}", *at), *content[:closing:-1], ("{", *at), (r"\text", *at)]
        self.pending += content[closing - 1 : opening : -1] if dollars else []
        if re.search(r"[^\W\d]", words) or re.fullmatch(r"\(\d+\)", words):
            flat.append(Token("words", words, token.start, self.end))
        else:
            self.pending += content[:opening][::-1]

    def stacked(self, token: Token, flat: list[Token]) -> None:
        note, base = self.argument(), list(unwrap(self.argument().inner))
        if len(base) == 1 and base[0].kind in ("sign", "arrow"):
            flat.append(base[0]._replace(start=token.start, inner=note.inner))
            return
        if flat and base and (merged := _DIGRAPHS.get((flat[-1].text, base[0].text))):
            base[0] = base[0]._replace(text=merged, start=flat.pop().start)
        script = Token("script", "_" if token.text == r"\underset" else "^", note.start, note.end, note.inner)
        known = len(base) == 1 and base[0].kind in ("operator", "letter")
        flat += [*base, script] if known else [Token("group", "{", token.start, self.end, tuple(base), "}")]

    def environment(self, token: Token) -> list[Token]:
        name = spelling(take_argument(self.pending)).strip("* ")
        if name in ("array", "alignedat", "alignat", "subarray"):
            take_optional(self.pending)
            take_argument(self.pending)
        elif name in v.ROW_ENVIRONMENTS and spelling(self.pending[:-4:-1]) in ("[t]", "[b]", "[c]"):
            take_optional(self.pending)
        inner = self.enclosed(token, r"\end")
        if not self.pending:
            return [fault(token, f"this {name} never ends.", rf"Add \end{{{name}}}."), *inner]
        self.pop()
        self.end = max([self.end] + [end + 1 for _, _, end in take_argument(self.pending)[-1:]])
        return [Token("environment", name, token.start, self.end, inner)]


def _ends_in_dot(flat: list[Token]) -> bool:
    return bool(flat) and flat[-1].text in (".", r"\dots")


def _named(name: str, start: int, end: int) -> Token:
    command = "\\" + name.lower()
    if _KINDS.get(command) in ("function", "operator") and name != "Exp":
        return Token(_KINDS[command], command, start, end)
    if command in (r"\arg", r"\sqrt"):
        return Token("other", command, start, end)
    name = {"Pr": "P", "constant": "const", "Const": "const", "Constant": "const"}.get(name, name)
    return Token("letter", name if len(name) == 1 else rf"\mathrm{{{name}}}", start, end)


def _accented(accent: Token, group: Token) -> list[Token]:
    """An accent or a font goes on the first letter, so that \\hat{\\mu_k} is \\hat{\\mu}_k."""
    first, *rest = unwrap(group.inner) or [NOTHING]
    is_letter = first.kind == "letter" or first.text == "1"
    if is_letter and (accent.text not in v.ACCENTS or all(part.kind == "script" for part in rest)):
        return [Token("letter", f"{accent.text}{{{first.text}}}", accent.start, group.end), *rest]
    return [fault(accent, f"{accent.text} is read only on a single letter.", "Give the expression a name.")]


def _add_braced(flat: list[Token], group: Token) -> None:
    """Braces are kept only where they hold an argument, or group several tokens into an operand."""
    inner, before = group.inner, flat[-1] if flat else NOTHING
    head = next((token for token in reversed(flat) if token.kind != "script"), NOTHING)
    if not is_group(group) or (inner and (before.text == r"\sqrt" or head.kind == "function")):
        flat.append(group)
        return
    is_operand = (
        len(inner) > 1 and ends_operand(inner[-1]) and inner[0].kind != "script" and not has_sign(inner)
    )
    if is_operand and inner[0].kind == "operator":
        is_operand = any(token.kind != "script" for token in inner[1:])
    elif is_operand and inner[0].text in ("+", "-"):
        is_operand = not ends_operand(before) or head.kind == "operator"
    flat += [group] if is_operand else inner


def _infix(tokens: tuple[Token, ...]) -> tuple[Token, ...]:
    """Plain TeX's {a \\over b} and {n \\choose k}."""
    for place, token in enumerate(tokens):
        if token.text in (r"\over", r"\choose"):
            parts = (tokens[:place], tokens[place + 1 :])
            command = token._replace(text=r"\frac" if token.text == r"\over" else r"\binom")
            return (command, *(Token("group", "{", token.start, token.end, part, "}") for part in parts))
    return tokens
