"""Pairing brackets and bars. One that has no partner becomes a fault, and spoils only its own expression."""

from derive.notation.errors import NotationError
from derive.notation.tokens import NOTHING, Token, ends_operand
from derive.notation.vocabulary import BRACKETS

MAX_DEPTH = 40

_CLOSERS = frozenset(BRACKETS.values())
_INTERVAL = (("(", "]"), ("[", ")"))
_BARS = {"|": r"\lvert", r"\mid": r"\lvert", r"\|": r"\lVert"}


def too_deep(offset: int) -> NotationError:
    cause = f"the formula is nested more than the limit of {MAX_DEPTH} deep."
    return NotationError(offset, cause, "Give a part of it a name of its own.")


def fault(token: Token, cause: str, remedy: str) -> Token:
    return Token("fault", f"{cause}\n{remedy}", token.start, token.end, closer=token.text)


def pair_brackets(flat: list[Token]) -> tuple[Token, ...]:
    paired: list[Token] = []
    opened: list[int] = []
    for token in flat:
        if token.kind == "other" and token.text in BRACKETS:
            opened.append(len(paired))
            if len(opened) > MAX_DEPTH:
                raise too_deep(token.start)
        elif token.kind == "other" and token.text in _CLOSERS:
            if opened and _closes(paired[opened[-1]].text, token.text):
                _enclose(paired, opened.pop(), token)
                continue
            token = fault(token, f"this {token.text} closes no bracket.", "Remove it, or add its partner.")
        elif opened and token.kind in ("sign", "arrow") and paired[-1].text in ("&", r"\\"):
            _abandon(paired, opened)
        paired.append(token)
    _abandon(paired, opened)
    return _pair_bars(paired)


def _closes(opener: str, closer: str) -> bool:
    return BRACKETS[opener] == closer or (opener, closer) in _INTERVAL


def _enclose(paired: list[Token], place: int, closer: Token) -> None:
    opener = paired[place]
    inner = _pair_bars(paired[place + 1 :])
    paired[place:] = [Token("group", opener.text, opener.start, closer.end, inner, closer.text)]


def _abandon(paired: list[Token], opened: list[int]) -> None:
    for place in reversed(opened):
        opener, following = paired[place], paired[place + 1 : place + 2]
        if opener.text == r"\{" and following and following[0].kind == "environment":
            paired[place : place + 2] = [following[0]._replace(text="cases", start=opener.start)]
        else:
            paired[place] = fault(opener, f"this {opener.text} is never closed.", "Add its partner.")
    opened.clear()


def _pair_bars(tokens: list[Token]) -> tuple[Token, ...]:
    """A bar closes the last open one if an operand stands before it. One left over means "given"."""
    if not any(token.text in _BARS for token in tokens):
        return tuple(tokens)
    paired: list[Token] = []
    opened: list[int] = []
    pending = tokens[::-1]
    while pending:
        token = pending.pop()
        if token.text not in _BARS:
            if token.kind in ("sign", "arrow") or token.text in (",", ";"):
                opened.clear()
            paired.append(token)
            continue
        waiting = _BARS[paired[opened[-1]].text] if opened and ends_operand(paired[-1]) else ""
        following = pending[-1] if pending else NOTHING
        if token.text == following.text != r"\|" and waiting != r"\lvert":
            token = token._replace(text=r"\|", end=pending.pop().end)
        if (opener := _BARS[token.text]) == waiting:
            place = opened.pop()
            inner = tuple(paired[place + 1 :])
            paired[place:] = [Token("group", opener, paired[place].start, token.end, inner, BRACKETS[opener])]
        else:
            opened.append(len(paired))
            paired.append(token._replace(text=r"\mid") if token.text == "|" else token)
            if len(opened) > MAX_DEPTH:
                raise too_deep(token.start)
    return tuple(paired)
