"""Finding the values at which a fact or a lemma speaks of a given term. The kernel checks what is found."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import product

from derive.notation import syntax as s
from derive.notation.building import add, factors, multiply, negate
from derive.notation.shapes import SCALAR, shape_of
from derive.notation.syntax import Expr, Index, Node
from derive.notation.trees import children, definition_of, free_indices, rebuild
from derive.proof.kernel import Value

Values = Mapping[str, Value]
MOST_FACTORS = 4


def plain(term: Expr) -> Expr:
    """A term without its outermost shorthand, and with e^z as a function."""
    match term:
        case s.Shorthand(_, _, meaning):
            return plain(meaning)
        case s.Pow(s.E, exponent):
            return s.Call("exp", (exponent,))
    return term


def unfolded(term: Expr) -> Expr:
    """A term with its outermost definitions seen through."""
    term = plain(term)
    meaning = definition_of(term) if isinstance(term, s.Symbol) else None
    return term if meaning is None else unfolded(meaning)


def subterms(node: Node, *, binders: bool) -> Iterator[Expr]:
    """The terms in a node and in its definitions, parents first; within sums and limits only if asked."""
    if isinstance(node, Expr):
        node = plain(node)
        yield node
    if isinstance(node, s.Symbol) and (meaning := definition_of(node)):
        yield from subterms(meaning, binders=binders)
    elif binders or not isinstance(node, s.BigOp | s.Limit | s.ArgMax | s.Derivative | s.Integral):
        for child in () if isinstance(node, Index) else children(node):
            yield from subterms(child, binders=binders)


def atoms(term: Expr) -> Iterator[Expr]:
    """The terms from which a term is built by arithmetic."""
    term = plain(term)
    if isinstance(term, s.Add | s.Neg | s.Mul | s.Div):
        for child in children(term):
            if isinstance(child, Expr):
                yield from atoms(child)
    elif not isinstance(term, s.Number):
        yield term


def tidied(index: Expr) -> Expr:
    """An index with like terms collected: (t + 1) − 1 is t."""
    counts: Counter[Expr] = Counter()

    def collect(term: Expr, sign: int) -> None:
        match term:
            case s.Add(terms):
                for each in terms:
                    collect(each, sign)
            case s.Neg(operand):
                collect(operand, -sign)
            case s.Number(value) if value.denominator == 1:
                counts[s.ONE] += sign * int(value)
            case _:
                counts[term] += sign

    collect(index, 1)
    constant = counts.pop(s.ONE, 0)
    parts = [(term, count) for term, count in (*counts.items(), (s.ONE, constant)) if count]
    sized = ((multiply(s.number(abs(count)), term), count) for term, count in parts)
    return add(*(term if count > 0 else negate(term) for term, count in sized))


def match(pattern: Node, term: Node, values: Values, *, schematic: bool = False) -> Iterator[Values]:
    """The ways to extend the values so that the pattern is the term.

    A pattern's indices are its variables and, if it is `schematic`, so are its sizes and symbols.
    """
    if isinstance(pattern, Expr) and isinstance(term, Expr):
        pattern, term = plain(pattern), plain(term)
    match pattern, term:
        case s.Symbol(declared, indices), Expr() if schematic:
            yield from _match_symbol(declared, indices, term, values)
        case ((Index(name) | s.Size(name)), Expr()) if schematic or isinstance(pattern, Index):
            yield from _bind(name, Value(tidied(term)), values)
        case s.Symbol(declared, indices), s.Symbol(other, others):
            if declared == other:
                yield from match_all(indices, others, values, schematic)
        case s.Add(terms), Expr() if not schematic and (offset := _offset(terms)):
            yield from match(offset[0], add(term, negate(offset[1])), values)
        case s.Mul(parts), Expr() if schematic and all(shape_of(part) == SCALAR for part in parts):
            yield from _match_product(parts, term, values)
        case ((s.BigOp() | s.Limit()), (s.BigOp() | s.Limit())):
            yield from _match_binder(pattern, term, values, schematic)
        case _ if head(pattern) == head(term):
            yield from match_all(children(pattern), children(term), values, schematic)


def match_all(
    patterns: Sequence[Node], terms: Sequence[Node], values: Values, schematic: bool
) -> Iterator[Values]:
    if not patterns or not terms:
        yield values
        return
    for found in match(patterns[0], terms[0], values, schematic=schematic):
        yield from match_all(patterns[1:], terms[1:], found, schematic)


def head(node: Node) -> Node:
    return rebuild(node, lambda _: s.ZERO)


def _bind(name: str, value: Value, values: Values) -> Iterator[Values]:
    if values.get(name, value) == value:
        yield {**values, name: value}


def _offset(terms: tuple[Expr, ...]) -> tuple[Index, Expr] | None:
    """The index and the rest, of a sum such as l + a or t − 1."""
    moving = [term for term in terms if free_indices(term)]
    rest = [term for term in terms if term not in moving]
    fixed = all(isinstance(atom, s.Size) for term in rest for atom in atoms(term))
    return (moving[0], add(*rest)) if fixed and len(moving) == 1 and isinstance(moving[0], Index) else None


def _match_symbol(
    declared: s.Declaration, indices: tuple[Expr, ...], term: Expr, values: Values
) -> Iterator[Values]:
    bound = [values.get(index.name) if isinstance(index, Index) else None for index in indices]
    names = tuple(each.body.name for each in bound if each and isinstance(each.body, Index))
    axes = shape_of(term).axes
    if len(names) == len(indices) and len(axes) == len(declared.shape):
        for found in _bind(declared.name, Value(term, names), values):
            yield from match_all(declared.shape, axes, found, True)


def _match_product(parts: tuple[Expr, ...], term: Expr, values: Values) -> Iterator[Values]:
    """Share the term's factors among the pattern's."""
    given = factors(term)
    if len(given) > MOST_FACTORS or any(shape_of(factor) != SCALAR for factor in given):
        given = (term,)
    for owners in product(range(len(parts)), repeat=len(given)):
        shares = [
            multiply(*(f for f, owner in zip(given, owners, strict=True) if owner == at))
            for at in range(len(parts))
        ]
        yield from match_all(parts, shares, values, True)


def _match_binder(
    pattern: s.BigOp | s.Limit, term: s.BigOp | s.Limit, values: Values, schematic: bool
) -> Iterator[Values]:
    if head(pattern) != head(term):
        return
    name, inner = pattern.index.name, term.index.name
    patterns, terms = [pattern.index.range, *children(pattern)[1:]], [term.index.range, *children(term)[1:]]
    for found in match_all(patterns, terms, {**values, name: Value(term.index)}, schematic):
        new = {key: value for key, value in found.items() if key != name and key not in values}
        if not any(
            inner in free_indices(value.body) and inner not in value.indices for value in new.values()
        ):
            yield {**values, **new}
