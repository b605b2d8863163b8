"""From a syntax tree to the normal form of one of its entries."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache, reduce
from hashlib import blake2s

from derive.algebra import derivatives, functions, indicators, matrices, powers, scope, signs, sums
from derive.algebra import forms as f
from derive.algebra.intervals import NONNEGATIVE
from derive.notation import syntax as s
from derive.notation.shapes import SCALAR, Shape, common_shape, length, product_shape, shape_of
from derive.notation.trees import free_indices, substitute

Values = Mapping[str, "f.Poly"]  # of the free indices, by name
Place = tuple["f.Poly", ...]  # one index for each axis


def difference(
    relation: s.Relation, fixed: Values | None = None
) -> tuple[tuple[f.Atom, ...], f.Poly, Values]:
    """left - right at a general entry: its new indices, the entry, and all indices by name."""
    indices, values = general_indices(relation, fixed or {})
    axes = _axes(common_shape([relation.left, relation.right], "compare"), values)
    at = tuple(map(f.lone, axes))
    return (*indices, *axes), lower(relation.left, values, at) - lower(relation.right, values, at), values


def general_indices(relation: s.Relation, fixed: Values) -> tuple[list[f.Atom], Values]:
    """A new index for each free one that is not fixed, and all of them by name."""
    indices, values = [], dict(fixed)
    for name, index in free_indices(relation).items():
        if name not in values:
            indices.append(f.new_index(*span(index.range, values)))
            values[name] = f.lone(indices[-1])
    return indices, values


def lower(expr: s.Expr, values: Values, at: Place = ()) -> f.Poly:
    """The entry of a well-shaped expression at a place."""
    scope.spend(1)
    match expr:
        case s.Symbol(declaration, indices):
            return _symbol(declaration, (*(lower(index, values) for index in indices), *at))
        case s.Index(name) if name in values:
            return values[name]
        case s.Number(value):
            return f.constant(value)
        case s.Size():
            return _size(expr)
        case s.Constant("e"):
            return powers.exp(f.ONE)
        case s.Constant("pi"):
            return f.lone(f.Atom("pi"))
        case s.Add(terms):
            return f.total(lower(term, values, at) for term in terms)
        case s.Neg(operand):
            return -lower(operand, values, at)
        case s.Mul(factors):
            return _product(factors, [shape_of(factor) for factor in factors], values, at)
        case s.Div(numerator, denominator):
            return lower(numerator, values, at) * _power(denominator, -f.ONE, values)
        case s.Pow(base, exponent):
            if at:
                return _matrix_power(base, lower(exponent, values), values, at)
            return _power(base, lower(exponent, values), values)
        case s.Transpose(operand):
            return lower(operand, values, at[::-1])
        case s.Entry(operand, indices) if len(indices) + len(at) == len(shape_of(operand).axes):
            return lower(operand, values, (*(lower(index, values) for index in indices), *at))
        case s.Identity():
            return indicators.equal(at[0] - at[1])
        case s.Ones():
            return f.ONE
        case s.Shorthand(_, _, meaning):
            return lower(meaning, values, at)
        case s.Call(function, arguments):
            return _call(function, arguments, values, at)
        case s.Opaque(template, arguments):
            return f.lone(f.Atom("opaque", *(_whole(a, values) for a in arguments), label=_digest(template)))
        case s.Indicator(conditions):
            return guard(conditions, values)
        case s.Cases(cases):
            return _cases(cases, values, at)
        case s.BigOp():
            return _big(expr, values, at)
        case s.Derivative(body, variable):
            return _derivative(body, variable, values, at)
        case s.Limit(index, body):
            n = f.new_index(*span(index.range, values))
            return f.lone(f.Atom("limit", lower(body, {**values, index.name: f.lone(n)}, at), bound=(n,)))
        case s.Integral() | s.ArgMax():
            return _sealed(expr, values, at)
        case s.Block(rows):
            return _block(rows, shape_of(expr), values, at)
    raise scope.Unsupported(type(expr).__name__)


def end(expr: s.Expr | None, values: Values) -> f.Poly | None:
    """The end of a range or an interval. None if it has none."""
    return None if expr is None or expr in (s.INFINITY, s.Neg(s.INFINITY)) else lower(expr, values)


def span(axis: s.Range, values: Values) -> tuple[f.Poly, f.Poly | None]:
    first, last = lower(axis.first, values), end(axis.last, values)
    if not signs.is_integer(first) or not (last is None or signs.is_integer(last)):
        raise scope.Unsupported("a range whose ends may not be whole")
    return first, last


def filled(declaration: s.Declaration, args: Sequence[f.Poly]) -> Values:
    return {index.name: arg for index, arg in zip(declaration.indices, args, strict=False)}


def guard(conditions: Iterable[s.Relation], values: Values) -> f.Poly:
    """The indicator that all the conditions hold."""
    parts = []
    for condition in conditions:
        if condition.where or common_shape([condition.left, condition.right]) != SCALAR:
            raise scope.Unsupported("a condition that is not a comparison of numbers")
        parts.append(
            indicators.holds(condition.sign, lower(condition.left, values) - lower(condition.right, values))
        )
    return f.times(parts)


@lru_cache(maxsize=4096)
def _digest(meaning: s.Declaration | str) -> str:
    """A label that nothing else shares, free of the marks that canonical texts are made of."""
    name = meaning
    if isinstance(meaning, s.Declaration):
        name, meaning = (
            meaning.name,
            repr((meaning.name, meaning.mark, meaning.indices, meaning.shape, meaning.domain)),
        )
    return (
        f"_{''.join(filter(str.isalpha, str(name)))}_{blake2s(meaning.encode(), digest_size=6).hexdigest()}"
    )


@lru_cache(maxsize=256)
def _size(size: s.Size) -> f.Poly:
    return f.lone(f.Atom("size", label=f"{size.name}≥{size.least}", source=size))


def _axes(shape: Shape, values: Values) -> tuple[f.Atom, ...]:
    return tuple(f.new_index(*span(axis, values)) for axis in shape.axes)


def _whole(expr: s.Expr, values: Values) -> f.Poly:
    """A scalar, or an array of all entries."""
    axes = _axes(shape_of(expr), values)
    body = lower(expr, values, tuple(map(f.lone, axes)))
    return matrices.array(axes, body) if axes else body


@scope.remembered
def _symbol(declaration: s.Declaration, args: Place) -> f.Poly:
    if len(args) != len(declaration.axes) or not all(map(signs.is_integer, args)):
        raise scope.Unsupported("indices that do not fit the symbol")
    if declaration.definition is not None:
        if shape_of(declaration.definition).axes != declaration.shape:
            raise scope.Unsupported("a definition that does not fit the symbol")
        return lower(declaration.definition, filled(declaration, args), args[len(declaration.indices) :])
    symmetric = declaration.domain.symmetric
    return f.lone(
        f.Atom("symbol", *args, label=_digest(declaration), symmetric=symmetric, source=declaration)
    )


def _product(factors: Sequence[s.Expr], shapes: Sequence[Shape], values: Values, at: Place) -> f.Poly:
    if len(factors) == 1:
        return lower(factors[0], values, at)
    left, right = reduce(product_shape, shapes[:-1]), shapes[-1]
    inner = () if right == SCALAR else _axes(Shape(left.columns), values)
    split = len(left.axes) - len(inner)
    between = tuple(map(f.lone, inner))
    before = _product(factors[:-1], shapes[:-1], values, at[:split] + between)
    return sums.summation(inner, before * lower(factors[-1], values, between + at[split:]))


def _power(base: s.Expr, exponent: f.Poly, values: Values) -> f.Poly:
    if isinstance(exponent.value, int) and exponent.value < 0:
        return f.times(powers.power(part, n * exponent.value) for part, n in _factors(base, values))
    return powers.raised(lower(base, values), exponent)


def _factors(expr: s.Expr, values: Values) -> list[tuple[f.Poly, int]]:
    """A scalar's factors as written, with their whole powers, so that they need not be found again."""
    match expr:
        case s.Mul(factors) if all(shape_of(factor) == SCALAR for factor in factors):
            return [pair for factor in factors for pair in _factors(factor, values)]
        case s.Div(numerator, denominator):
            return _factors(numerator, values) + [(part, -n) for part, n in _factors(denominator, values)]
        case s.Pow(base, s.Number(power)) if power and power.denominator == 1:
            return [(part, n * power.numerator) for part, n in _factors(base, values)]
    return [(lower(expr, values), 1)]


def _square_factors(expr: s.Expr) -> tuple[s.Expr, ...]:
    """The factors of a product of two or more square matrices and scalars. Otherwise none."""
    if not isinstance(expr, s.Mul):
        return ()
    shapes = [shape for shape in map(shape_of, expr.factors) if shape != SCALAR]
    return expr.factors if len(shapes) > 1 and all(shape.rows == shape.columns for shape in shapes) else ()


def _matrix_power(base: s.Expr, exponent: f.Poly, values: Values, at: Place) -> f.Poly:
    if exponent.value == -1 and (factors := _square_factors(base)):
        return lower(s.Mul(tuple(s.Pow(factor, s.number(-1)) for factor in reversed(factors))), values, at)
    return matrices.matrix_power(_whole(base, values), exponent, *at)


def _call(function: str, arguments: Sequence[s.Expr], values: Values, at: Place) -> f.Poly:
    first = arguments[0]
    shape = shape_of(first)
    match function:
        case "log":
            return f.total(powers.log(part) * n for part, n in _factors(first, values))
        case "hadamard":
            return f.times(lower(argument, values, at) for argument in arguments)
        case "diag":
            return indicators.equal(at[0] - at[1]) * lower(first, values, at[:1])
        case "det" | "trace" if shape == SCALAR:
            return lower(first, values)
        case "det" if factors := _square_factors(first):
            assert shape.rows is not None
            scaled = (s.Mul((x, s.Identity(shape.rows))) if shape_of(x) == SCALAR else x for x in factors)
            return f.times(_call("det", [factor], values, ()) for factor in scaled)
        case "det" if isinstance(first, s.Pow) and signs.is_integer(n := lower(first.exponent, values)):
            return powers.raised(_call("det", [first.base], values, ()), n)
        case "det":
            return matrices.det(_whole(first, values))
        case "trace":
            axis = _axes(Shape(shape.rows), values)
            return sums.summation(axis, lower(first, values, (f.lone(axis[0]),) * 2))
        case "norm":
            axes = _axes(shape, values)
            square = sums.summation(axes, powers.power(lower(first, values, tuple(map(f.lone, axes))), 2))
            signs.learn(square, NONNEGATIVE, sorted(square.free), frozenset())
            return functions.apply("sqrt", square)
    return functions.apply(function, *(lower(argument, values) for argument in arguments))


def _sealed(expr: s.Expr, values: Values, at: Place) -> f.Poly:
    """What binds a symbol is left whole, as an unknown function of its free indices."""
    free = free_indices(expr)
    if not free.keys() <= values.keys():
        raise scope.Unsupported("an index without a value")
    general = substitute(expr, {name: s.Size(f"#{n}") for n, name in enumerate(free)})
    return f.lone(f.Atom("sealed", *(values[name] for name in free), *at, label=_digest(repr(general))[-13:]))


def _cases(cases: Sequence[tuple[s.Expr, tuple[s.Relation, ...]]], values: Values, at: Place) -> f.Poly:
    result, left = f.ZERO, f.ONE
    for value, conditions in cases:
        if chosen := left * guard(conditions, values):
            result, left = result + chosen * lower(value, values, at), left - chosen
    if left:
        raise scope.Unsupported("cases that may not cover everything")
    return result


def _big(expr: s.BigOp, values: Values, at: Place) -> f.Poly:
    index = f.new_index(*span(expr.index.range, values))
    inner = {**values, expr.index.name: f.lone(index)}
    chosen, body = guard(expr.conditions, inner), lower(expr.body, inner, at)
    match expr.operator:
        case _ if index.span[1] is None:
            return f.lone(f.Atom("limit", body, chosen, label=expr.operator, bound=(index,)))
        case "sum":
            return sums.summation((index,), chosen * body)
        case "prod" if signs.sign_bounds(body).low >= 0:
            return sums.product(index, powers.raised(body, chosen))
        case "prod":
            return sums.product(index, chosen * (body - 1) + 1)
    return f.lone(f.Atom(expr.operator, body, chosen, bound=(index,)))


def _derivative(body: s.Expr, variable: s.Expr, values: Values, at: Place) -> f.Poly:
    split = len(shape_of(body).axes)
    match variable:
        case s.Transpose(operand):
            return _derivative(body, operand, values, at[:split] + at[split:][::-1])
        case s.Symbol(declaration) if declaration.definition is None:
            by = lower(variable, values, at[split:]).atom
            if by is not None and not (signs.is_integer(f.lone(by)) or declaration.domain.values):
                return derivatives.derivative(lower(body, values, at[:split]), by)
        case s.Pow(base, _) if shape_of(base) == SCALAR:
            slope = _derivative(variable, base, values, ())
            if signs.bounds(slope).nonzero:
                return _derivative(body, base, values, at) * powers.power(slope, -1)
        case s.Pow(base, exponent) if not split and lower(exponent, values).value == -1:
            # With P = A⁻¹, dA = -A dP A.
            turned = s.Transpose(base)
            return -lower(s.Mul((turned, s.Derivative(body, base), turned)), values, at)
    raise scope.Unsupported("a derivative by something other than a real symbol")


def _block(rows: Sequence[Sequence[s.Expr]], shape: Shape, values: Values, at: Place) -> f.Poly:
    """Each block, times the indicator that the place lies in it."""
    row, column = at[0] if shape.rows else f.ONE, at[-1] if shape.columns else f.ONE
    heights = _stretches(row, [[shape_of(part).rows for part in line] for line in rows], values)
    widths = _stretches(
        column, [[shape_of(part).columns for part in line] for line in zip(*rows, strict=True)], values
    )
    parts = []
    for line, (in_row, down) in zip(rows, heights, strict=True):
        for part, (in_column, across) in zip(line, widths, strict=True):
            if part != s.ZERO and (inside := in_row * in_column):
                if len(shape_of(part).axes) != len(down + across):
                    raise scope.Unsupported("a block that does not fill its place")
                parts.append(inside * lower(part, values, down + across))
    result = f.total(parts)
    if not signs.is_total(result):
        raise scope.Unsupported("a block that may be undefined outside its place")
    return result


def _stretches(at: f.Poly, lines: list[list[s.Range | None]], values: Values) -> list[tuple[f.Poly, Place]]:
    """For each row or column of blocks: the indicator that the index lies in it, and the index within it."""
    found: list[tuple[f.Poly, Place]] = []
    start = f.ONE
    for axes in lines:
        axis = next(filter(None, axes), None)
        size = lower(length(axis), values) if axis else f.ONE
        if signs.bounds(size).low < 0:
            raise scope.Unsupported("a block whose size may be negative")
        inside = indicators.at_least(at - start) - indicators.at_least(at - start - size)
        found.append((inside, (at - start + lower(axis.first, values),) if axis else ()))
        start += size
    return found
