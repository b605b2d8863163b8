"""Solving an equation whose sums are split, for a number, a vector or a matrix."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import product

import sympy

from derive.em.symbolic.bridge import Term, inverse, scaled
from derive.em.symbolic.sums import Separator
from derive.em.symbolic.writing import Writer
from derive.notation import syntax as s
from derive.notation.building import equation, multiply
from derive.notation.shapes import SCALAR, shape_of
from derive.notation.syntax import Expr, Relation

HIGHEST_DEGREE = 4
_SIGNS: tuple[tuple[int, s.Comparison], ...] = ((1, ">="), (-1, "<="))


@dataclass(frozen=True)
class Solution:
    value: Expr
    midway: tuple[Relation, ...] = ()  # σ² = …, before σ = √…
    dropped_root: bool = False  # another root lies outside the unknown's set


def common_factor(writer: Writer, terms: Sequence[Term], bound: Collection[str], clear: bool = True) -> Term:
    """The non-zero scalar, free of the bound indices, that the terms share.

    With `clear`, dividing by it also leaves them no denominator.
    """
    numbers, powers = [], []
    for term in terms:
        number, scalars, _ = writer.split(term)
        free = (factor.as_base_exp() for factor in scalars if writer.bridge.indices(factor).isdisjoint(bound))
        numbers.append(number)
        powers.append({(base, power.as_coeff_Mul()[1]): power.as_coeff_Mul()[0] for base, power in free})
    factor = reduce(sympy.gcd, numbers, sympy.S.Zero) or sympy.S.One
    for base, unit in {key: None for each in powers for key in each}:
        times = [each.get((base, unit), 0) for each in powers]
        least = min(times) if clear or min(times) > 0 else min(0, max(times))
        factor *= base ** (least * unit) if least < 0 or base.is_nonzero else 1
    return factor


def sandwich(writer: Writer, terms: Sequence[Term], bound: Collection[str]) -> tuple[Term, Term]:
    """The invertible L and R for which each L·term·R is shortest."""
    chains = [term.args_cnc()[1] for term in terms]

    def candidates(end: int) -> list[Term]:
        factors = {chain[end]: None for chain in chains if chain}
        free = (factor for factor in factors if writer.bridge.indices(factor).isdisjoint(bound))
        return [sympy.S.One, *(factor**-1 for factor in free if _is_invertible(writer, factor))]

    def size(pair: tuple[Term, Term]) -> float:
        return sum(len(sympy.Mul(pair[0], *chain, pair[1]).args_cnc()[1]) or float("inf") for chain in chains)

    return min(product(candidates(0), candidates(-1)), key=size)


def _is_invertible(writer: Writer, factor: Term) -> bool:
    base, exponent = factor.as_base_exp()
    tree = writer.bridge.trees.get(base)
    return bool(exponent == -1) or (isinstance(tree, s.Symbol) and tree.declaration.domain.positive_definite)


def collected(separator: Separator, term: Term) -> Relation:
    """term = 0, with all that holds the unknown on the left."""
    writer = separator.writer
    groups = _coefficients(separator, term)
    rest = groups.pop(sympy.S.One, sympy.S.Zero)
    if not term.is_commutative and _linear_parts(separator, groups):
        return _matrix_equation(separator, groups, rest)
    left = [_gathered(coefficient) * part for part, coefficient in groups.items()]
    if len(left) > 1 and is_transcendental(separator, term):
        factor = common_factor(writer, left, (), clear=False)
        left, rest = [each / factor for each in left], scaled(rest, 1 / factor)
    if rest == 0 and len(left) == 2 and _is_negative(writer, left[0]) != _is_negative(writer, left[1]):
        rest = left.pop(int(_is_negative(writer, left[1])))
    sides = [_with_logs_joined(sympy.Add(*left)), _with_logs_joined(-rest)]
    signs = [
        -1 if _is_negative(writer, each) else 1
        for side in sides
        for each in sympy.Add.make_args(side)
        if each
    ]
    sign = signs[0] if len(left) == 1 else 1 if sum(signs) >= 0 else -1
    return equation(*(writer.write(scaled(side, sign)) for side in sides))


def is_transcendental(separator: Separator, term: Term) -> bool:
    """Whether the unknown stands in a logarithm or the like, where clearing denominators cannot help."""
    exponents = (power.exp for power in term.atoms(sympy.Pow))
    return any(map(separator.holds, (*term.atoms(sympy.log, sympy.polygamma), *exponents)))


def _gathered(term: Term) -> Term:
    return sympy.factor_terms(term) if term.is_Add and term.is_commutative else term


def _is_negative(writer: Writer, term: Term) -> bool:
    return bool((writer.oriented(term)[0] if term.is_Add else writer.split(term)[0]) < 0)


def _with_logs_joined(term: Term) -> Term:
    """log a − log b = log(a/b)."""
    terms = sympy.Add.make_args(term)
    logs = [part for part in terms if sympy.log in (part.func, (-part).func)]
    if len(logs) < 2:
        return term
    ratio = sympy.Mul(*(part.args[0] if part.func == sympy.log else 1 / (-part).args[0] for part in logs))
    return sympy.Add(sympy.log(ratio), *(part for part in terms if part not in logs))


def _coefficients(separator: Separator, term: Term) -> dict[Term, Term]:
    """Each distinct part that holds the unknown, with its scalar coefficient. The rest is under 1."""
    groups: dict[Term, Term] = defaultdict(lambda: sympy.S.Zero)
    for each in sympy.Add.make_args(term):
        scalars, matrices = each.args_cnc()
        held = [factor for factor in scalars if separator.holds(factor)]
        if separator.holds(each):
            groups[sympy.Mul(*held, *matrices)] += sympy.Mul(
                *(other for other in scalars if other not in held)
            )
        else:
            groups[sympy.S.One] += each
    return {part: coefficient for part, coefficient in groups.items() if coefficient != 0}


def solved(separator: Separator, term: Term, possible: Callable[[Expr], bool]) -> Solution | None:
    """The one possible root of term = 0, if a formula gives it."""
    groups = _coefficients(separator, term)
    if shape_of(separator.unknown) != SCALAR:
        return _matrix_solution(separator, groups)
    writer, unknown = separator.writer, separator.bridge.atom(separator.unknown)
    if separator.bridge.holders(term, separator.unknown) != [unknown] or len(groups) < 2:
        return None
    if not (found := _as_polynomial(groups)):
        return None
    generator, coefficients = found
    solutions = []
    for root, lines in _roots(writer, generator, coefficients):
        inner = writer.write(root)
        if generator != unknown:
            root, lines = writer.bridge.atom(inner), (*lines, equation(writer.write(generator), inner))
        if (value := _inverted(generator, unknown, root)) is not None:
            solutions.append(Solution(writer.write(value), lines, len(coefficients) > 2))
    kept = [each for each in solutions if possible(each.value)] if len(solutions) > 1 else solutions
    return kept[0] if len(kept) == 1 else None


def _as_polynomial(groups: dict[Term, Term]) -> tuple[Term, list[Term]] | None:
    """A g(θ), such as θ² or e^θ, in which the equation is a polynomial, and its coefficients from g⁰ up."""
    powers = {part: part.as_base_exp() for part in groups if part != 1}
    base, unit = next(iter(powers.values()))
    unit = unit.as_coeff_Mul()[1]
    degrees = {part: exponent / unit for part, (_, exponent) in powers.items()}
    if any(other != base for other, _ in powers.values()) or not all(n.is_Rational for n in degrees.values()):
        return None
    lowest = min(degrees.get(part, 0) for part in groups)
    step = reduce(sympy.gcd, (degrees.get(part, sympy.S.Zero) - lowest for part in groups))
    by_degree = {(degrees.get(part, 0) - lowest) / step: coefficient for part, coefficient in groups.items()}
    if max(by_degree) > HIGHEST_DEGREE:
        return None
    return base ** (unit * step), [
        by_degree.get(sympy.Integer(n), sympy.S.Zero) for n in range(max(by_degree) + 1)
    ]


def _roots(
    writer: Writer, generator: Term, coefficients: list[Term]
) -> list[tuple[Term, tuple[Relation, ...]]]:
    """The roots of a polynomial whose factors are at most quadratic, each with the lines that lead to it."""
    x = sympy.Symbol("x")
    factors = [coefficients]
    if len(coefficients) > 2:
        whole = sympy.numer(sympy.together(sum(each * x**n for n, each in enumerate(coefficients))))
        parts = (part.as_base_exp()[0] for part in sympy.Mul.make_args(sympy.factor(whole)) if part.has(x))
        factors = [sympy.Poly(part, x).all_coeffs()[::-1] for part in parts]
    if any(len(factor) > 3 for factor in factors):
        return []
    roots: list[tuple[Term, tuple[Relation, ...]]] = []
    for factor in factors:
        if len(factor) == 3:
            roots += _completed_square(writer, generator, factor)
            continue
        stand_ins = dict(zip(sympy.symbols("c0 c1"), map(_gathered, factor), strict=True))
        constant, slope = stand_ins
        (root,) = sympy.solve(constant + slope * x, x, check=False, simplify=False, rational=False)
        roots.append((root.xreplace(stand_ins), ()))
    return [(root, lines) for root, lines in roots if not (generator.is_positive and root.is_nonpositive)]


def _completed_square(
    writer: Writer, x: Term, coefficients: list[Term]
) -> list[tuple[Term, tuple[Relation, ...]]]:
    """ax² + bx + c = 0 gives (2ax + b)² = b² − 4ac. The sign of 2ax + b = ax − c/x picks the root."""
    c, b, a = (_gathered(-each if _is_negative(writer, coefficients[2]) else each) for each in coefficients)
    side, discriminant = writer.write(2 * a * x + b), writer.write(b**2 - 4 * a * c)
    radical = writer.bridge.atom(s.Call("sqrt", (discriminant,)))
    square = equation(s.Pow(side, s.number(2)), discriminant)
    ratio = equation(side, writer.write(a * x - c / x))
    return [
        (
            (sign * radical - b) * (1 / (2 * a)),
            (square, ratio, Relation(order, side, s.ZERO), equation(side, writer.write(sign * radical))),
        )
        for sign, order in _SIGNS
    ]


def _inverted(generator: Term, unknown: Term, value: Term) -> Term | None:
    """The θ with g(θ) = value, where g is made of steps that can each be undone in one way."""
    if generator == unknown:
        return value
    inner, *others = [part for part in generator.args if part.has(unknown)]
    if others:
        return None
    if generator.is_Add or generator.is_Mul:
        return _inverted(
            inner, unknown, value - (generator - inner) if generator.is_Add else value * inner / generator
        )
    if generator.func in (sympy.exp, sympy.log):
        return _inverted(inner, unknown, generator.inverse()(value))
    if generator.is_Pow and inner == generator.exp:
        return _inverted(inner, unknown, sympy.log(value) / sympy.log(generator.base))
    if generator.is_Pow and inner.is_positive:
        return _inverted(inner, unknown, value ** (1 / generator.exp))
    return None


def _linear_parts(separator: Separator, groups: dict[Term, Term]) -> tuple[Term, Term, bool] | None:
    """For terms that make A·X or X·A, where X is the unknown or its inverse: X, A and whether X is last."""
    atom = separator.bridge.atom(separator.unknown)
    for inner, last in product((atom, atom**-1), (True, False)):
        others = {(part * inner**-1 if last else inner**-1 * part): scale for part, scale in groups.items()}
        if groups and not any(map(separator.holds, others)):
            if not all(other == 1 for other in others):
                axis = shape_of(separator.unknown).axes[0 if last else -1]
                identity = separator.bridge.atom(s.Identity(axis))
                others = {identity if other == 1 else other: scale for other, scale in others.items()}
            return inner, sympy.Add(*(scale * other for other, scale in others.items())), last
    return None


def _matrix_sides(
    separator: Separator, groups: dict[Term, Term], rest: Term
) -> tuple[Term, Term, Term, bool]:
    inner, coefficient, last = _linear_parts(separator, groups) or (None, None, False)
    sign = -1 if _is_negative(separator.writer, coefficient) else 1
    return inner, scaled(coefficient, sign), scaled(rest, -sign), last


def _matrix_equation(separator: Separator, groups: dict[Term, Term], rest: Term) -> Relation:
    inner, coefficient, right, last = _matrix_sides(separator, groups, rest)
    write = separator.writer.write
    parts = (write(coefficient), write(inner))
    return equation(multiply(*(parts if last else parts[::-1])), write(right))


def _matrix_solution(separator: Separator, groups: dict[Term, Term]) -> Solution | None:
    rest = groups.pop(sympy.S.One, sympy.S.Zero)
    if not _linear_parts(separator, groups):
        return None
    inner, coefficient, right, last = _matrix_sides(separator, groups, rest)
    write = separator.writer.write
    if coefficient.is_commutative:
        value = write(right / _gathered(coefficient))
    else:
        inverted = inverse(write(coefficient))
        parts = (inverted if coefficient.is_Add else separator.writer.tidy(inverted), write(right))
        value = multiply(*(parts if last else parts[::-1]))
    if inner.is_Symbol:
        return Solution(value)
    return Solution(inverse(value), (equation(write(inner), value),))
