"""Syntax trees as graphs, at known sizes."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import product as corners

from derive.em.model import bare_name
from derive.notation import syntax as s
from derive.notation.shapes import SCALAR, length, shape_of
from derive.notation.syntax import Expr, Range
from derive.notation.trees import definition_of, free_indices, substitute
from numeric.compiler import tensors as t
from numeric.compiler.gradients import pull_back
from numeric.compiler.tensors import ROWS, WEIGHTS, Axis, Tensor, Unsupported, add, apply, constant, product

At = Sequence[Axis]  # the axes along which a vector's or a matrix's entries lie
CONSTANTS = {"e": math.e, "pi": math.pi, "infinity": math.inf}


@dataclass(frozen=True)
class Scope:
    """What the sizes are, and along which axis each index runs."""

    sizes: Mapping[str, int]
    sample: Range | None = None  # the rows of the data: a sum over them counts each by its weight
    # inputs that a bare name would not tell apart
    aliases: Mapping[s.Declaration, str] = field(default_factory=dict)
    indices: Mapping[str, tuple[Axis, int]] = field(default_factory=dict)  # the axis, and the first value

    def bind(self, index: s.Index, axis: Axis | None = None) -> tuple[Scope, Axis]:
        axis = axis or self.axis(index.range)
        first = min(self._extremes(index.range.first))
        return replace(self, indices={**self.indices, index.name: (axis, first)}), axis

    def axis(self, values: Range) -> Axis:
        """An axis long enough for the range, whatever the indices in its ends are."""
        if values == self.sample:
            return Axis(ROWS)
        return Axis(max(max(self._extremes(values.last)) - min(self._extremes(values.first)) + 1, 0))

    def _extremes(self, end: Expr) -> list[int]:
        if free := free_indices(end):
            ends = corners(*((index.range.first, index.range.last) for index in free.values()))
            return [
                n for at in ends for n in self._extremes(substitute(end, dict(zip(free, at, strict=True))))
            ]
        value = self.lower(end).value
        if value is None or not math.isfinite(value):
            raise Unsupported("A sum or a product must run between limits that the sizes alone fix.")
        return [int(value)]

    def lower(self, expr: Expr, at: At = ()) -> Tensor:
        """The expression, entry by entry."""
        match expr:
            case s.Number(value):
                return constant(float(value))
            case s.Constant(name):
                return constant(CONSTANTS[name])
            case s.Size(name):
                return self._size(expr)
            case s.Index(name):
                axis, first = self.indices[name]
                return t.positions(axis) + first
            case s.Symbol(declaration, indices):
                if (meaning := definition_of(expr)) is not None:
                    return self.lower(meaning, at)
                return self.pick(declaration.axes, indices, at, lambda axes: self._stored(declaration, axes))
            case s.Entry(operand, indices):
                return self.pick(shape_of(operand).axes, indices, at, lambda axes: self.lower(operand, axes))
            case s.Identity():
                return t.delta(*at)
            case s.Ones():
                return constant(1)
            case s.Add(terms):
                return add(*(self.lower(term, at) for term in terms))
            case s.Neg(operand):
                return -self.lower(operand, at)
            case s.Mul(factors):
                return self._chain(factors, at)
            case s.Div(numerator, denominator):
                return self.lower(numerator, at) / self.lower(denominator)
            case s.Pow(s.E, exponent):
                return apply("exp", self.lower(exponent))
            case s.Pow(base, exponent):
                return self._matrix_power(expr, at) if at else t.power(self.lower(base), self.lower(exponent))
            case s.Transpose(operand):
                return self.lower(operand, at[::-1])
            case s.Shorthand(_, _, meaning):
                return self.lower(meaning, at)
            case s.Call(function, arguments):
                return self._call(function, arguments, at)
            case s.Indicator(conditions):
                return self.holds(conditions)
            case s.Cases():
                return self.choose(expr, lambda value: self.lower(value, at))
            case s.BigOp("sum", _, body):
                return self.total(expr, lambda inner: inner.lower(body, at))
            case s.BigOp():
                return self._reduction(expr)
            case s.Block(rows):
                return self._block(rows, shape_of(expr).rows is not None, at)
            case s.Derivative(body, variable):
                return self._derivative(body, variable, at)
        raise Unsupported(f"{type(expr).__name__} has no value that can be computed as an array.")

    def _size(self, size: s.Size) -> Tensor:
        if self.sample and size == length(self.sample):
            rows = Axis(ROWS)
            return product(t.variable(WEIGHTS, [rows]), over=[rows])
        if size.name not in self.sizes:
            raise Unsupported(f"The size {size.name} has no value. Give it as a constant: {size.name}=3.")
        return constant(self.sizes[size.name])

    def pick(
        self, ranges: Sequence[Range], indices: Sequence[Expr], at: At, entries: Callable[[At], Tensor]
    ) -> Tensor:
        """Fill the leading axes of an array. A computed index picks its entry by a sum: Σₗ [l = yᵢ] μₗ."""
        axes: list[Axis] = []
        matches, summed = [], []
        for values, index in zip(ranges, indices, strict=False):
            if isinstance(index, s.Index) and index.range == values:
                axes.append(self.indices[index.name][0])
            else:
                axes.append(self.axis(values))
                matches.append(
                    apply("=", t.positions(axes[-1]) + self.lower(values.first), self.lower(index))
                )
                summed.append(axes[-1])
        axes += at
        for n, axis in enumerate(axes):
            if axis in axes[:n]:  # a diagonal
                axes[n] = Axis(axis.length)
                matches.append(t.delta(axis, axes[n]))
                summed.append(axes[n])
        return product(entries(axes), *matches, over=summed) if matches else entries(axes)

    def holds(self, conditions: Iterable[s.Relation]) -> Tensor:
        """1 where all the conditions hold, for every entry of a vector, and 0 elsewhere."""
        tests = []
        for condition in conditions:
            sides = condition.left, condition.right
            at = [self.axis(values) for values in max((shape_of(side).axes for side in sides), key=len)]
            test = apply(condition.sign, *(self.lower(x, () if shape_of(x) == SCALAR else at) for x in sides))
            tests.append(
                t.reduction("greatest" if condition.sign == "!=" else "least", test, at) if at else test
            )
        return product(*tests)

    def choose(self, cases: s.Cases, value_of: Callable[[Expr], Tensor]) -> Tensor:
        terms, undecided = [], constant(1)
        for value, conditions in cases.cases:
            test = self.holds(conditions)
            terms.append(product(undecided, test, value_of(value)))
            undecided = undecided * apply("=", test, constant(0))
        return add(*terms)

    def _over(self, operator: s.BigOp) -> tuple[Scope, Axis, Tensor]:
        """The scope of an operator's body, its axis, and which places on that axis count."""
        inner, axis = self.bind(operator.index)
        index, conditions = operator.index, list(operator.conditions)
        if free_indices(index.range):
            conditions += [
                s.Relation(">=", index, index.range.first),
                s.Relation("<=", index, index.range.last),
            ]
        return inner, axis, inner.holds(conditions)

    def total(self, operator: s.BigOp, body: Callable[[Scope], Tensor]) -> Tensor:
        inner, axis, counts = self._over(operator)
        weights = [t.variable(WEIGHTS, [axis])] if axis.length == ROWS else []
        # Term by term, since a sum of products is a matrix product and needs no array of all the terms.
        return add(*(product(*weights, counts, term, over=[axis]) for term in body(inner).terms))

    def _reduction(self, operator: s.BigOp) -> Tensor:
        inner, axis, counts = self._over(operator)
        body = inner.lower(operator.body)
        if operator.operator == "prod":
            times = counts * t.variable(WEIGHTS, [axis]) if axis.length == ROWS else counts
            return t.reduction("multiplied", t.power(body, times), [axis])
        never = apply("log", counts) if counts.value is None else constant(0)  # −∞ where a place is left out
        if operator.operator == "max":
            return t.reduction("greatest", counts * body + never, [axis])
        return t.reduction("least", counts * body - never, [axis])

    def _chain(self, factors: Sequence[Expr], at: At) -> Tensor:
        """A product of scalars and matrices, with a summed axis wherever a column meets a row."""
        slots: list[list[Axis]] = []
        first: Axis | None = None  # the axis of the product's rows
        last: Axis | None = None  # that of the columns of the product so far
        summed = []
        for rows, columns in map(shape_of, factors):
            slots.append([])
            if rows and last:
                summed.append(last)
                slots[-1].append(last)
            elif rows:
                first = self.axis(rows)
                slots[-1].append(first)
            if rows or columns:
                last = self.axis(columns) if columns else None
                slots[-1] += [last] if last else []
        names = dict(zip((axis for axis in (first, last) if axis), at, strict=True))
        lowered = (
            self.lower(x, [names.get(axis, axis) for axis in axes])
            for x, axes in zip(factors, slots, strict=True)
        )
        return product(*lowered, over=summed)

    def _matrix_power(self, power: s.Pow, at: At) -> Tensor:
        times = self.lower(power.exponent).value
        if times is None or times % 1:
            raise Unsupported("The power of a matrix must be a whole number that the sizes alone fix.")
        if times >= 0:
            return self._chain([power.base] * int(times), at) if times else t.delta(*at)
        positive = s.Pow(power.base, s.number(-int(times)))
        ranges = shape_of(positive).axes
        return self.pick(
            ranges, (), at, lambda axes: t.of_matrix("inverse", self.lower(positive, axes), *axes)
        )

    def of_matrix(self, op: str, matrix: Expr) -> Tensor:
        at = [self.axis(values) for values in shape_of(matrix).axes]
        return t.of_matrix(op, self.lower(matrix, at), *at)

    def _call(self, function: s.Function, arguments: Sequence[Expr], at: At) -> Tensor:
        first = arguments[0]
        inside = [self.axis(values) for values in shape_of(first).axes]
        match function:
            case "log":
                from numeric.compiler.logarithms import logarithm

                return logarithm(self, first)
            case "det" | "trace" if not inside:
                return self.lower(first)
            case "det":
                return self.of_matrix("det", first)
            case "trace":
                return product(self.lower(first, inside[:1] * 2), over=inside[:1])
            case "norm":
                return apply("sqrt", product(apply("square", self.lower(first, inside)), over=inside))
            case "diag":
                return t.delta(*at) * self.lower(first, at[:1])
            case "hadamard":
                return product(*(self.lower(argument, at) for argument in arguments))
            case "factorial":
                return apply("gamma", self.lower(first) + 1)
            case "binomial":
                return apply("exp", self._call("log", [s.Call(function, tuple(arguments))], ()))
            case "max" | "min":
                return reduce(lambda a, b: apply(function, a, b), map(self.lower, arguments))
        return apply(function, self.lower(first))

    def _block(self, rows: Sequence[Sequence[Expr]], has_rows: bool, at: At) -> Tensor:
        """Each block, moved to its place by an indicator."""
        shapes = [[shape_of(part) for part in row] for row in rows]
        heights = [next((shape.rows for shape in row if shape.rows), None) for row in shapes]
        widths = [next((x.columns for x in line if x.columns), None) for line in zip(*shapes, strict=True)]
        outer = dict(zip((0, 1) if has_rows else (1,), at, strict=False))
        terms = []
        for place in corners(range(len(heights)), range(len(widths))):
            inner, moves = [], []
            for side, axis in outer.items():
                extents = [self.axis(x) if x else None for x in (heights, widths)[side][: place[side] + 1]]
                offset = constant(sum(x.length if x else 1 for x in extents[:-1]))
                inner += [extents[-1]] if extents[-1] else []
                moves.append(
                    apply(
                        "=", t.positions(axis), t.positions(extents[-1]) + offset if extents[-1] else offset
                    )
                )
            terms.append(product(self.lower(rows[place[0]][place[1]], inner), *moves, over=inner))
        return add(*terms)

    def _derivative(self, body: Expr, variable: Expr, at: At) -> Tensor:
        if not isinstance(variable, s.Symbol):  # by σ²: ∂f/∂σ over ∂σ²/∂σ
            assert isinstance(variable, s.Pow)
            return self._derivative(body, variable.base, at) / self._derivative(variable, variable.base, ())
        own = len(shape_of(body).axes)
        output, declared = self.lower(body, at[:own]), variable.declaration
        copies = t.fresh(axis.length for axis in output.axes)
        seed = product(*map(t.delta, copies, output.axes))

        def gradient(axes: At) -> Tensor:
            by = t.fresh(axis.length for axis in axes)
            (result,) = pull_back([(output.renamed(output.axes, copies), seed)], [self._stored(declared, by)])
            if declared.domain.symmetric:
                result = (result + result.renamed(by[-2:], by[:-3:-1])) * 0.5
            return product(result, *map(t.delta, by, axes), over=by)

        return self.pick(declared.axes, variable.indices, at[own:], gradient)

    def _stored(self, declaration: s.Declaration, axes: At) -> Tensor:
        """The array that holds a symbol. A whole-number constant that sets a size is known already."""
        name = self.aliases.get(declaration) or bare_name(declaration)
        return constant(self.sizes[name]) if name in self.sizes and not axes else t.variable(name, axes)
