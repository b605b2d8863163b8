"""The ranges of indices, and how a sum over one range is written through another."""

from __future__ import annotations

from derive.algebra import forms as f
from derive.algebra import indicators, lowering, scope, signs, substitution
from derive.notation.syntax import Declaration

WRITTEN_OUT = 12  # a range of at most this many known values is listed
Piece = tuple[int, tuple["f.Atom", ...], "f.Poly"]  # ± the sum of a body over one index, or over none


def ends(index: f.Atom) -> tuple[f.Poly, f.Poly]:
    first, last = index.span
    if last is None:
        raise scope.Unsupported("a sum or product without end")
    return first, last


def length(index: f.Atom) -> f.Poly:
    first, last = ends(index)
    return last if first.value == 1 else last - first + 1


def few_values(index: f.Atom) -> list[f.Poly] | None:
    count = length(index).value
    if not isinstance(count, int) or count > WRITTEN_OUT:
        return None
    return [index.span[0] + n for n in range(count)]


def contains(index: f.Atom, value: f.Poly) -> f.Poly:
    """The indicator that a whole number is in the index's range."""
    if signs.in_range(value, index, {}):
        return f.ONE
    first, last = ends(index)
    return indicators.at_least(value - first) * indicators.at_least(last - value)


def root(poly: f.Poly, index: f.Atom) -> tuple[f.Poly, bool] | None:
    """The whole number at which a polynomial that is linear in the index is 0, and whether it rises there."""
    slope = poly.terms.get(((index, 1),))
    rest = substitution.offset(poly / slope, index) if slope else None
    return (-rest, slope > 0) if slope and rest is not None and signs.is_integer(rest) else None


def aligned(index: f.Atom, body: f.Poly) -> list[Piece]:
    """Pieces that add up to the sum and lie nearer to the usual range. None are given if it is there.

    The index is shifted until it fills its slot plainly. The usual range is then the declared one of that
    slot, and otherwise from 1 to an end without a constant. A sum is extended only where its body is defined.
    """
    if not scope.current().align:
        return []
    first, last = ends(index)
    shift, declared = _slot(index, body)

    def over(sign: int, low: f.Poly, high: f.Poly) -> Piece:
        other = f.new_index(low, high)
        return sign, (other,), substitution.substitute(body, {index: f.lone(other) - shift})

    if shift:
        return [over(1, first + shift, last + shift)]
    low, high = declared or (f.ONE, None)
    if high is None or (last - high).value is None:
        high = last - last.terms.get((), 0) if last.value is None else last
    if (first, last) == (low, high):
        return []
    # Σ_a^b = Σ_a^c + Σ_(c+1)^b, where a - 1 ≤ c ≤ b. Whichever of the three is the sum, the others give it.
    if first != low:
        choices = [[(1, first, low - 1), (1, low, last)], [(1, low, last), (-1, low, first - 1)]]
    else:
        choices = [[(1, first, high), (1, high + 1, last)], [(1, first, high), (-1, last + 1, high)]]
    for choice in choices:
        proper = all(signs.bounds(b - a + 1).low >= 0 for _, a, b in [*choice, (1, first, last)])
        if proper and (1, first, last) not in choice:
            try:
                pieces = [over(*piece) for piece in choice]
            except scope.Unsupported:
                continue
            if all(sign > 0 or signs.is_total(part) for sign, _, part in pieces):
                return pieces
    return []


def _slot(index: f.Atom, body: f.Poly) -> tuple[f.Poly, tuple[f.Poly, f.Poly | None] | None]:
    """What is added to the index in the first slot that it fills, and that slot's declared range."""
    found = []
    pending = body.atoms()
    for atom in pending:
        for n, arg in enumerate(atom.args):
            if index in arg.free and atom.head in ("symbol", "matpow"):
                shift = f.ZERO if arg.atom == index else substitution.offset(arg, index)
                if shift is not None and not shift.free and signs.is_integer(shift):
                    found.append((atom.outline, n, shift.terms.get((), 0), shift.key, atom, shift))
            if index in arg.free:
                pending += arg.atoms()
    if not found:
        return f.ZERO, None
    _, n, _, _, atom, shift = min(found, key=lambda slot: slot[:4])
    if isinstance(atom.source, Declaration):
        return shift, lowering.span(atom.source.axes[n], lowering.filled(atom.source, atom.args))
    array = atom.args[0].atom
    assert array is not None
    return shift, (f.ZERO, None) if n == 1 else array.bound[0].span
