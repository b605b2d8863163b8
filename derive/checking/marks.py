"""Iteration marks: θ⁽ᵗ⁾, θ⁽ᵗ⁺¹⁾, θⁿᵉʷ, a hat, a star.

A marked symbol is another unknown of the same kind. Premises and a model's answers speak of the unmarked
one, so a step drops each mark that means "the current value" and keeps those that tell two values apart.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from derive.checking.symbols import redeclare, symbols_of, written_symbols
from derive.notation.syntax import Declaration, Relation

_OLD = re.compile(r"old|prev|\(?[a-z]\s*(-\s*1)?\)?|\(?0\)?")


def unmarked(declared: Declaration) -> Declaration:
    return replace(declared, mark="") if declared.mark else declared


def _is_old(mark: str, current: str) -> bool:
    """A hat says nothing of the iteration. A numbered iterate is old beside a later one."""
    mark, current = mark.removeprefix("hat"), current.removeprefix("hat")
    number, now = mark.strip("()"), current.strip("()")
    if number.isdecimal() and now.isdecimal():
        return int(number) < int(now)
    return mark != current and bool(_OLD.fullmatch(mark))


def drop_marks(
    claim: Relation,
    kept: Collection[Declaration],
    parameters: Collection[Declaration] = (),
    current: str = "",
) -> Relation:
    """The claim without the marks that tell nothing apart, but for those of the `kept` symbols.

    One of `parameters` keeps an old mark even where it has no other, unless that is the `current` mark.
    """
    marks: dict[Declaration, set[str]] = {}
    for declared in written_symbols(claim):
        marks.setdefault(unmarked(declared), set()).add(declared.mark)
    dropped = set()
    for symbol, found in marks.items():
        new = {mark for mark in found if not _is_old(mark, current)}
        if symbol.definition is not None or (len(found) == 1 and symbol not in parameters):
            new = found
        elif len(new) > 1 and symbol not in parameters:
            new = set()
        elif len(new - {""}) > 1:
            new &= {current}
        dropped |= {replace(symbol, mark=mark) for mark in new if mark}
    dropped.difference_update(kept)
    return redeclare(claim, lambda d: unmarked(d) if d in dropped else d) if dropped else claim


def with_marked_copies(assumptions: Sequence[Relation], claims: Sequence[Relation]) -> list[Relation]:
    """What is assumed of a symbol holds at every iteration."""
    marked = sorted({d for claim in claims for d in symbols_of(claim) if d.mark}, key=lambda d: d.mark)
    copies = []
    for mark in dict.fromkeys(declared.mark for declared in marked):
        bases = {unmarked(declared) for declared in marked if declared.mark == mark}
        copies += [marking(fact, bases, mark) for fact in assumptions if bases & symbols_of(fact)]
    return [*assumptions, *copies]


def marking(claim: Relation, symbols: Collection[Declaration], mark: str) -> Relation:
    return redeclare(
        claim, lambda declared: replace(declared, mark=mark) if declared in symbols else declared
    )
