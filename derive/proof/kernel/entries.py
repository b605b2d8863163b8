"""Rules for vectors and matrices: a relation between them says the same as those between their entries."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import product

from derive.notation import syntax as s
from derive.notation.shapes import SCALAR, common_shape, length, shape_of
from derive.notation.syntax import Expr, Index, Range, Relation
from derive.notation.trees import free_indices, fresh_name, walk
from derive.proof.kernel.theorem import Search, Theorem, conclude, deduce
from derive.proof.relations import minus, plus, under

Pieces = tuple[Range | None, ...]  # the heights or the widths of blocks; None is that of a scalar


@dataclass(frozen=True)
class Place:
    """A row or a column: the piece of the axis that it is in, its index there, and its index in the whole."""

    piece: int
    local: Index | None
    whole: Expr


class _Blocks:
    """The entries of one relation's terms, with each axis cut as its block matrices cut it."""

    def __init__(self, relation: Relation) -> None:
        self.taken = {part.name for part in walk(relation) if isinstance(part, Index | s.Size)}
        self.cuts: dict[Range, Pieces] = {}
        self.aligned = True
        for block in walk(relation):
            if isinstance(block, s.Block):
                for axis, pieces in zip(shape_of(block), _pieces(block), strict=True):
                    if axis and len(pieces) > 1:
                        self.aligned &= self.cuts.setdefault(axis, pieces) == pieces

    def places(self, axis: Range | None) -> Iterator[Place | None]:
        if axis is None:
            yield None
            return
        offset: Expr = s.ZERO
        for number, piece in enumerate(self.cuts.get(axis, (axis,))):
            if piece is None:
                yield Place(number, None, plus(offset, s.ONE))
            else:
                local = Index(fresh_name("j", self.taken), piece)
                self.taken.add(local.name)
                counted = piece.first == s.ONE or axis not in self.cuts
                yield Place(
                    number, local, plus(offset, local if counted else plus(minus(local, piece.first), s.ONE))
                )
            offset = plus(offset, length(piece) if piece else s.ONE)

    def entry(self, expr: Expr, row: Place | None, column: Place | None) -> Expr:
        match expr:
            case s.Limit(index, body):
                return s.Limit(index, self.entry(body, row, column))
            case s.Block(rows):
                (i, down), (j, across) = _inside(row, len(rows)), _inside(column, len(rows[0]))
                return _entry(rows[i][j], down, across)
            case _ if not self.cuts:
                pass
            case s.Add(terms):
                return s.Add(tuple(self.entry(term, row, column) for term in terms))
            case s.Neg(operand):
                return s.Neg(self.entry(operand, row, column))
            case s.Div(numerator, denominator):
                return s.Div(self.entry(numerator, row, column), denominator)
            case s.Transpose(operand):
                return self.entry(operand, column, row)
            case s.Mul((*rest, last)) if rest:
                return self.product(s.Mul(tuple(rest)) if rest[1:] else rest[0], last, row, column)
        return _entry(expr, row.whole if row else None, column.whole if column else None)

    def product(self, left: Expr, right: Expr, row: Place | None, column: Place | None) -> Expr:
        if shape_of(left) == SCALAR:
            return s.Mul((self.entry(left, None, None), self.entry(right, row, column)))
        if shape_of(right) == SCALAR:
            return s.Mul((self.entry(left, row, column), self.entry(right, None, None)))
        terms: list[Expr] = []
        for inner in self.places(shape_of(left).columns):
            term = s.Mul((self.entry(left, row, inner), self.entry(right, inner, column)))
            terms.append(s.BigOp("sum", inner.local, term) if inner and inner.local else term)
        return reduce(plus, terms)


def _pieces(block: s.Block) -> tuple[Pieces, Pieces]:
    heights = tuple(next(filter(None, (shape_of(part).rows for part in row)), None) for row in block.rows)
    columns = zip(*block.rows, strict=True)
    return heights, tuple(next(filter(None, (shape_of(part).columns for part in c)), None) for c in columns)


def _inside(place: Place | None, pieces: int) -> tuple[int, Expr | None]:
    """Which of a block matrix's pieces holds a place, and where in that piece it is."""
    if place is None:
        return 0, None
    return (place.piece, place.local) if pieces > 1 else (0, place.whole)


def _entry(expr: Expr, row: Expr | None, column: Expr | None) -> Expr:
    indices = tuple(index for index in (row, column) if index is not None)
    if expr == s.ZERO or not indices:
        return expr
    if isinstance(expr, s.Symbol):
        return s.Symbol(expr.declaration, expr.indices + indices)
    return s.Entry(expr, indices)


def _is_regular(block: s.Block) -> bool:
    """Whether each block but a literal 0 fills its place, and an axis that is not cut counts from 1."""
    heights, widths = _pieces(block)
    fills = all(
        part == s.ZERO or shape_of(part) == (height, width)
        for row, height in zip(block.rows, heights, strict=True)
        for part, width in zip(row, widths, strict=True)
    )
    return fills and all(cut[1:] or cut[0] is None or cut[0].first == s.ONE for cut in (heights, widths))


def entry_relations(relation: Relation) -> list[Relation]:
    """The relation between the entries of each block. Empty if the blocks do not line up."""
    blocks = _Blocks(relation)
    regular = all(_is_regular(part) for part in walk(relation) if isinstance(part, s.Block))
    if relation.sign not in ("=", "<", "<=", ">", ">=") or not (regular and blocks.aligned):
        return []
    left, right = relation.left, relation.right
    rows, columns = common_shape((left, right))
    return [
        Relation(relation.sign, blocks.entry(left, row, column), blocks.entry(right, row, column))
        for row, column in product(blocks.places(rows), blocks.places(columns))
    ]


def from_entries(claim: Relation, search: Search) -> Theorem | None:
    """Matrices compare as all their entries do."""
    premises = entry_relations(claim)
    bound = {name for premise in premises for name in free_indices(premise)}
    return deduce(claim, "entry by entry", premises, search, bound=bound) if premises else None


def entries(fact: Theorem) -> list[Theorem]:
    """What a fact about matrices says of their entries."""
    relations = [under(fact.claim.where, each) for each in entry_relations(fact.claim)]
    indices = free_indices(fact.claim).keys()
    return [conclude(each, fact.rule, [fact]) for each in relations if indices <= free_indices(each).keys()]
