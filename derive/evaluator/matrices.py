"""Small dense vectors and matrices of exact or many-digit numbers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import add, mul, neg, sub

from gmpy2 import mpfr

from derive.evaluator.arithmetic import Undefined, Value, bounded, divide, epsilon, square_root

Rows = list[list[Value]]


class Matrix:
    """Entries by rows. A height or width of 0 means no such axis: a column vector has no width."""

    __slots__ = ("entries", "height", "width")

    def __init__(self, entries: list[Value], height: int, width: int = 0) -> None:
        self.entries, self.height, self.width = entries, height, width

    def rows(self) -> Rows:
        width = self.width or 1
        return [self.entries[start : start + width] for start in range(0, len(self.entries), width)]

    def columns(self) -> Rows:
        width = self.width or 1
        return [self.entries[start::width] for start in range(width)]

    def map(self, function: Callable[[Value], Value]) -> Matrix:
        return Matrix(list(map(function, self.entries)), self.height, self.width)

    def join(self, operation: Callable[[Value, Value], Value], other: Value) -> Matrix:
        """Entry by entry. The number 0 is the zero of any shape."""
        if type(other) is not Matrix and other == 0:
            return self.map(lambda entry: operation(entry, 0))
        if type(other) is not Matrix or self.height != other.height or self.width != other.width:
            raise Undefined("the shapes differ")
        return Matrix(list(map(operation, self.entries, other.entries)), self.height, self.width)

    def __add__(self, other: Value) -> Matrix:
        return self.join(add, other)

    __radd__ = __add__

    def __sub__(self, other: Value) -> Matrix:
        return self.join(sub, other)

    def __rsub__(self, other: Value) -> Matrix:
        return (-self).join(add, other)

    def __neg__(self) -> Matrix:
        return self.map(neg)

    def __rmul__(self, scalar: Value) -> Matrix:
        return Matrix([scalar * entry for entry in self.entries], self.height, self.width)

    def __truediv__(self, scalar: Value) -> Matrix:
        return self.__rmul__(divide(1, scalar))

    def __mul__(self, other: Value) -> Value:
        if type(other) is not Matrix:
            return self.__rmul__(other)
        if self.width != other.height:
            raise Undefined("the shapes differ")
        if not self.width:
            entries = [left * right for left in self.entries for right in other.entries]
        elif not self.height and not other.width:
            return dot(self.entries, other.entries)
        else:
            columns = other.columns()
            entries = [sum(map(mul, row, column)) for row in self.rows() for column in columns]
        return Matrix(entries, self.height, other.width)


def entries(value: Value) -> list[Value]:
    return value.entries if type(value) is Matrix else [value]


def entrywise(function: Callable[[Value], Value], value: Value) -> Value:
    return value.map(function) if type(value) is Matrix else function(value)


def dot(left: Sequence[Value], right: Sequence[Value]) -> Value:
    return sum(map(mul, left, right))


def from_rows(rows: Rows) -> Matrix:
    return Matrix([entry for row in rows for entry in row], len(rows), len(rows[0]))


def diagonal(values: Sequence[Value]) -> Matrix:
    size = len(values)
    flat: list[Value] = [0] * size**2
    flat[:: size + 1] = values
    return Matrix(flat, size, size)


def transpose(value: Value) -> Value:
    if type(value) is not Matrix:
        return value
    if value.height and value.width:
        return from_rows(value.columns())
    return Matrix(value.entries, value.width, value.height)


def pick(value: Value, positions: Sequence[int]) -> Value:
    """An entry, or with one position in a matrix a row, as a vector. Positions count from 0."""
    for position in positions:
        if type(value) is not Matrix:
            raise Undefined("a number has no entries")
        row = value.rows()[position] if value.height and value.width else None
        value = value.entries[position] if row is None else Matrix(row, len(row))
    return value


def assemble(blocks: Rows) -> Value:
    """One matrix from rows of blocks. A 0 fills whatever place it has."""
    widths = [_extent(line, "width") for line in zip(*blocks, strict=True)]
    rows: Rows = []
    for line in blocks:
        height = _extent(line, "height")
        parts = [
            block.rows() if type(block) is Matrix else [[block] * (width or 1)] * (height or 1)
            for block, width in zip(line, widths, strict=True)
        ]
        rows += [[entry for piece in pieces for entry in piece] for pieces in zip(*parts, strict=True)]
    whole = from_rows(rows)
    height = whole.height if len(blocks) > 1 else _extent(blocks[0], "height")
    width = whole.width if len(widths) > 1 else widths[0]
    return Matrix(whole.entries, height, width) if height or width else whole.entries[0]


def _extent(line: Sequence[Value], side: str) -> int:
    return max((getattr(block, side) for block in line if type(block) is Matrix), default=0)


def _eliminate(rows: Rows, size: int) -> Value:
    """Make the first `size` columns upper triangular, in place, and give their determinant."""
    determinant: Value = 1
    for place in range(size):
        best = max(range(place, size), key=lambda row: abs(rows[row][place]))
        pivot = rows[best]
        if pivot[place] == 0:
            return 0
        rows[best], rows[place] = rows[place], pivot
        determinant *= pivot[place] if best == place else -pivot[place]
        tail, scale = pivot[place + 1 :], divide(1, pivot[place])
        for row in rows[place + 1 :]:
            if ratio := row[place] * scale:
                row[place + 1 :] = [a - ratio * b for a, b in zip(row[place + 1 :], tail, strict=True)]
    return determinant


def solve(left: Rows, right: Rows) -> Rows:
    """X with AX = B."""
    size = len(left)
    rows = [a + b for a, b in zip(left, right, strict=True)]
    if _eliminate(rows, size) == 0:
        raise Undefined("a singular matrix")
    columns: Rows = [[] for _ in right[0]]  # each grows upwards from its last entry
    for place in reversed(range(size)):
        row = rows[place]
        known, scale = row[size - 1 : place : -1], divide(1, row[place])
        for column, target in zip(columns, row[size:], strict=True):
            column.append((target - sum(map(mul, known, column))) * scale)
    return [list(row) for row in zip(*columns, strict=True)][::-1]


def determinant(value: Value) -> Value:
    return _eliminate(value.rows(), value.height) if type(value) is Matrix else value


def inverse(matrix: Matrix) -> Matrix:
    result = from_rows(solve(matrix.rows(), diagonal([1] * matrix.height).rows()))
    condition = max(map(abs, matrix.entries)) * max(map(abs, result.entries))
    if type(condition) is mpfr and condition * epsilon(0.6) > 1:
        raise Undefined("singular but for rounding")
    return result


def matrix_power(matrix: Matrix, exponent: int) -> Matrix:
    if matrix.height != matrix.width:
        raise Undefined("the matrix is not square")
    if exponent < 0:
        matrix, exponent = inverse(matrix), -exponent
    result = matrix if exponent else diagonal([1] * matrix.height)
    for bit in bin(exponent)[3:]:
        result = (result * result * matrix if bit == "1" else result * result).map(bounded)
    return result


def is_positive_definite(matrix: Matrix) -> bool:
    """By Sylvester's criterion."""
    rows = matrix.rows()
    return all(_eliminate([row[:n] for row in rows[:n]], n) > 0 for n in range(1, matrix.height + 1))


def _hadamard(first: Value, *others: Value) -> Value:
    for other in others:
        first = first.join(mul, other) if type(first) is Matrix else first * other
    return first


MATRIX_FUNCTIONS: dict[str, Callable[..., Value]] = {
    "det": determinant,
    "trace": lambda value: sum(value.entries[:: value.width + 1]) if type(value) is Matrix else value,
    "norm": lambda value: square_root(dot(entries(value), entries(value))),
    "diag": lambda value: diagonal(entries(value)),
    "hadamard": _hadamard,
}
