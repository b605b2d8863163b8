"""Determinants, inverses and powers of square matrices.

A matrix is an `array` atom, which binds a row and a column index in its entry.
"""

from __future__ import annotations

from derive.algebra import forms as f
from derive.algebra import indicators, lowering, powers, ranges, scope, signs, substitution, sums
from derive.notation.syntax import Declaration


def array(indices: tuple[f.Atom, ...], body: f.Poly) -> f.Poly:
    return f.lone(f.Atom("array", body, bound=indices))


def _atom(matrix: f.Poly) -> f.Atom:
    assert matrix.atom is not None
    return matrix.atom


def entry(matrix: f.Poly, row: f.Poly, column: f.Poly) -> f.Poly:
    return sums.body_at(_atom(matrix), row, column)


def new_axis(matrix: f.Poly) -> f.Atom:
    return f.new_index(*_atom(matrix).bound[0].span)


def around(atom: f.Atom) -> f.Poly | None:
    """The square matrix that a symbol is an entry of."""
    if not isinstance(atom.source, Declaration) or len(atom.args) < 2:
        return None
    *_, rows, columns = atom.source.axes
    if rows != columns:
        return None
    span = lowering.span(rows, lowering.filled(atom.source, atom.args))
    indices = f.new_index(*span), f.new_index(*span)
    return array(indices, substitution.remade(atom, [*atom.args[:-2], *map(f.lone, indices)], ()))


def product_of_powers(matrix: f.Poly, first: f.Poly, second: f.Poly, row: f.Poly, column: f.Poly) -> f.Poly:
    """An entry of AᵐAⁿ, as a sum."""
    j = new_axis(matrix)
    left, right = matrix_power(matrix, first, row, f.lone(j)), matrix_power(matrix, second, f.lone(j), column)
    return sums.summation((j,), left * right)


@scope.remembered
def _taken_apart(matrix: f.Poly) -> tuple[f.Poly, f.Poly, bool, bool]:
    """The matrix as c·M or c·Mᵀ for one canonical M: c, M, whether transposed, and whether symmetric."""
    indices, body = _atom(matrix).bound, _atom(matrix).args[0]
    if not body:
        return f.ZERO, matrix, False, True
    common = tuple(pair for pair in powers.content(body) if pair[0].free.isdisjoint(indices))
    rest = powers.divided(body, common)
    straight, turned = array(indices, rest / rest.lead), array(indices[::-1], rest / rest.lead)
    return (
        f.term(common, rest.lead),
        min(straight, turned, key=repr),
        turned.key < straight.key,
        straight == turned,
    )


@scope.remembered
def _diagonal(matrix: f.Poly) -> tuple[f.Atom, f.Poly] | None:
    """An index and the entry on the diagonal there, if all other entries are 0."""
    row, column = _atom(matrix).bound
    body, delta = _atom(matrix).args[0], indicators.equal(f.lone(row) - f.lone(column)).atom
    if delta is None or not all((delta, 1) in monomial for monomial in body.terms):
        return None
    return row, substitution.substitute(body, {column: f.lone(row)})


@scope.remembered
def _inverted(matrix: f.Poly) -> f.Poly | None:
    """A, if the matrix is A⁻¹; Aᵀ, if it is A⁻ᵀ."""
    indices, atom = _atom(matrix).bound, _atom(matrix).args[0].atom
    if atom is None or atom.head != "matpow":
        return None
    inner, exponent, row, column = atom.args
    if exponent.value != -1 or {row.atom, column.atom} != set(indices) or not inner.free.isdisjoint(indices):
        return None
    if _atom(inner).bound[0].span != indices[0].span:
        return None
    return array(indices, entry(inner, row, column))


@scope.remembered
def det(matrix: f.Poly) -> f.Poly:
    scale, core, _, _ = _taken_apart(matrix)
    size = ranges.length(_atom(core).bound[0])
    if signs.bounds(size).low < 1:
        raise scope.Unsupported("a matrix that may be empty")
    if (diagonal := _diagonal(core)) is not None:
        plain = sums.product(*diagonal)
    elif (inner := _inverted(core)) is not None:
        plain = powers.power(det(inner), -1)
    elif size.value == 2:
        (a, b), (c, d) = _two_by_two(core)
        plain = a * d - b * c
    else:
        plain = f.lone(f.Atom("det", core))
    return powers.raised(scale, size) * plain


def _two_by_two(matrix: f.Poly) -> list[list[f.Poly]]:
    first = _atom(matrix).bound[0].span[0]
    return [[entry(matrix, first + row, first + column) for column in (0, 1)] for row in (0, 1)]


def matrix_power(matrix: f.Poly, exponent: f.Poly, row: f.Poly, column: f.Poly) -> f.Poly:
    """An entry of a whole power. The power -1 is the inverse."""
    n = exponent.value
    if not signs.is_integer(exponent):
        raise scope.Unsupported("a power of a matrix that is not whole")
    if n in (0, 1):
        return entry(matrix, row, column) if n else indicators.equal(row - column)
    if n is not None and n != -1 and -8 <= n <= 8:
        step = f.constant(1 if n > 0 else -1)
        return product_of_powers(matrix, exponent - step, step, row, column)
    scale, core, transposed, symmetric = _taken_apart(matrix)
    row, column = (column, row) if transposed else (row, column)
    if (diagonal := _diagonal(core)) is not None:
        value = substitution.substitute(diagonal[1], {diagonal[0]: row})
        plain = indicators.equal(row - column) * powers.raised(value, exponent)
    elif (inner := _inverted(core)) is not None:
        plain = matrix_power(inner, -exponent, row, column)
    else:
        plain = f.lone(f.Atom("matpow", core, exponent, row, column, symmetric=symmetric))
    return powers.raised(scale, exponent) * plain


def contracted(index: f.Atom, factors: f.Monomial) -> tuple[f.Poly, f.Poly] | None:
    """(i, k), if the factors are A_ij and (A⁻¹)_jk, or their transposes, and j is the index."""
    if len(factors) != 2 or any(exponent != 1 for _, exponent in factors):
        return None
    (inverse, _), (other, _) = factors  # `matpow` sorts before `symbol`
    if inverse.head != "matpow" or inverse.args[1].value != -1 or other.head != "symbol":
        return None
    matrix, _, row, column = inverse.args
    axis, j = _atom(matrix).bound[0], f.lone(index)
    if index in matrix.free or axis.span != index.span or len(matrix.symbols) > 1 or matrix.height > 1:
        return None
    for near in other.args:
        for far, at, places in (column, row, (near, j)), (row, column, (j, near)):
            sides = [places, places[::-1]] if inverse.symmetric else [places]
            apart = at == j and index not in near.free | far.free
            if apart and any(entry(matrix, *side).atom == other for side in sides):
                valid = is_invertible(matrix) and all(signs.in_range(end, axis, {}) for end in (near, far))
                return (near, far) if valid else None
    return None


@scope.remembered
def is_invertible(matrix: f.Poly) -> bool:
    return is_positive_definite(matrix) or signs.sign_bounds(det(matrix)).nonzero


def is_positive_definite(matrix: f.Poly) -> bool:
    """Whether it is a sum of positive multiples of I, of matrices declared so, and of their inverses."""
    indices, body = _atom(matrix).bound, _atom(matrix).args[0]
    for monomial, c in body.terms.items():
        scale = tuple(pair for pair in monomial if pair[0].free.isdisjoint(indices))
        atom = f.Poly({tuple(pair for pair in monomial if pair not in scale): 1}).atom
        if not (atom and signs.product_bounds(c, scale).positive and _is_definite_entry(atom, indices)):
            return False
    return bool(body)


def _is_definite_entry(atom: f.Atom, indices: tuple[f.Atom, ...]) -> bool:
    row, column = map(f.lone, indices)
    if atom.head == "equal":
        return atom == indicators.equal(row - column).atom
    if set(atom.args[-2:]) != {row, column} or any(
        not arg.free.isdisjoint(indices) for arg in atom.args[:-2]
    ):
        return False
    if isinstance(atom.source, Declaration):
        return atom.source.domain.positive_definite
    return atom.head == "matpow" and is_positive_definite(atom.args[0])
