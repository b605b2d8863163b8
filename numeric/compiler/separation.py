"""Sufficient statistics: formulas split into Σₛ ηₛ(θ) Tₛ(x), so that a pass is two matrix products."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce

from numeric.compiler import tensors as t
from numeric.compiler.tensors import (
    RESPONSIBILITIES,
    ROWS,
    WEIGHTS,
    Axis,
    Node,
    Tensor,
    add,
    constant,
    product,
)

MOST_TERMS = 256


class Inseparable(Exception):
    """The data and the parameters meet inside a function, as they do in |x − μ|."""


@dataclass(frozen=True)
class Term:
    """Σ coefficient · statistic. Only the statistic's factors have rows, and only the others parameters."""

    coefficient: tuple[Tensor, ...] = ()
    statistic: tuple[Tensor, ...] = ()
    summed: tuple[Axis, ...] = ()

    def __mul__(self, other: "Term") -> "Term":
        return Term(
            self.coefficient + other.coefficient, self.statistic + other.statistic, self.summed + other.summed
        )


def centre_of(name: str) -> str:
    return f"#centre {name}"


def split_known(tensor: Tensor, unknowns: Collection[str]) -> tuple[Tensor, Tensor]:
    """The terms of a sum that hold no unknown, and the others."""
    if tensor.node.inputs.isdisjoint(unknowns):
        return tensor, constant(0)
    parts, summed = tensor.parts()
    if tensor.node.op == "add":
        known, unknown = zip(*(split_known(part, unknowns) for part in parts), strict=True)
        return add(*known), add(*unknown)
    varying = [part for part in parts if not part.node.inputs.isdisjoint(unknowns)]
    if tensor.node.op == "product" and len(varying) == 1:
        parts.remove(varying[0])
        first, second = (product(*parts, half, over=summed) for half in split_known(varying[0], unknowns))
        return first, second
    return constant(0), tensor


class Separator:
    """Splits the formulas of one model, and collects the statistics that they need between them."""

    def __init__(self, known: Collection[str], centred: Collection[str]) -> None:
        self.known = {*known, WEIGHTS, *map(centre_of, centred)}
        self.centred = centred
        # Each T(x), and the input that holds Σᵢ wᵢ rᵢₖ T(xᵢ). The first is 1, whose sum is Nₖ.
        self.statistics = {constant(1).node: "#statistic 0"}
        self.totals: dict[Node, str] = {}  # sums of the data alone, and the inputs that hold them
        self._order: dict[Node, int] = {}

    def coefficients(self, logits: Tensor, component: Axis) -> dict[Node, Tensor]:
        """η for each statistic: along the component's axis, then the statistic's own."""
        found: dict[Node, Tensor] = {}
        labels: dict[Node, list[Axis]] = {}
        for term in self._expand(logits):
            statistic, summed = self._statistic(term, [component, *logits.axes])
            own = [axis for axis in statistic.axes if axis.length != ROWS]
            if component in own:
                raise Inseparable
            self._name(statistic)
            share = product(*term.coefficient, over=[axis for axis in summed if axis not in own])
            share = share.renamed(own, labels.setdefault(statistic.node, own))
            found[statistic.node] = found.get(statistic.node, constant(0)) + share
        return {node: t.arranged(eta, [component, *labels[node]]) for node, eta in found.items()}

    def without_rows(self, formulas: Sequence[Tensor]) -> list[Tensor]:
        """The same formulas, with each sum over the rows read from the statistics."""
        return t.rewritten(formulas, lambda part: self._sum(part) if part.node.reduces_rows else part)

    def _sum(self, total: Tensor) -> Tensor:
        if total.node.inputs <= self.known:
            name = self.totals.setdefault(total.node, f"#total {len(self.totals)}")
            return t.variable(name, total.axes)
        if total.node.op != "product":
            raise Inseparable
        factors, summed = total.parts()
        rows = next(axis for axis in summed if axis.length == ROWS)
        summed.remove(rows)
        weights = t.variable(WEIGHTS, [rows])
        factors.remove(weights)
        terms = []
        for term in self._product(factors, summed):
            shares = [factor for factor in term.statistic if factor.node.detail == RESPONSIBILITIES]
            others = tuple(factor for factor in term.statistic if factor not in shares)
            statistic, left = self._statistic(Term(term.coefficient, others, term.summed), t.axes_of(shares))
            own = [axis for axis in statistic.axes if axis is not rows]
            if not shares:
                value = self._sum(product(weights, statistic, over=[rows]))
            elif len(shares) == 1 and shares[0].axes[1] not in own:
                value = t.variable(self._name(statistic), [shares[0].axes[1], *own])
            else:
                raise Inseparable
            terms.append(product(*term.coefficient, value, over=left))
        return add(*terms)

    def _name(self, statistic: Tensor) -> str:
        return self.statistics.setdefault(statistic.node, f"#statistic {len(self.statistics)}")

    def _statistic(self, term: Term, kept: Iterable[Axis]) -> tuple[Tensor, list[Axis]]:
        """A term's statistic, summed over the axes that are its alone, and the axes left to sum."""
        elsewhere = {*kept, *t.axes_of(term.coefficient)}
        alone = [axis for axis in t.axes_of(term.statistic) if axis in term.summed and axis not in elsewhere]
        factors = sorted(term.statistic, key=lambda x: self._order.setdefault(x.node, len(self._order)))
        statistic = product(*factors, over=alone)
        return t.arranged(statistic, t.axes_of([statistic])), [a for a in term.summed if a not in alone]

    def _product(self, factors: Iterable[Tensor], summed: Iterable[Axis]) -> list[Term]:
        def times(left: list[Term], right: list[Term]) -> list[Term]:
            if len(left) * len(right) > MOST_TERMS:
                raise Inseparable
            return [a * b for a in left for b in right]

        return reduce(times, map(self._expand, factors), [Term(summed=tuple(summed))])

    def _expand(self, tensor: Tensor) -> list[Term]:
        node = tensor.node
        if not node.by_row:
            return [Term(coefficient=(tensor,))]
        parts, summed = tensor.parts()
        if node.op == "input" and node.detail in self.centred:  # x = (x − c) + c, so that no offset cancels
            centre = t.variable(centre_of(str(node.detail)), tensor.axes[1:])
            return [Term(statistic=(tensor - centre,)), Term(coefficient=(centre,))]
        if node.op in ("add", "transpose"):
            terms = [term for part in parts for term in self._expand(part)]
            plain = [product(*term.coefficient, over=term.summed) for term in terms if not term.statistic]
            return [term for term in terms if term.statistic] + [Term((add(*plain),))] * bool(plain)
        if node.op in ("product", "square"):
            return self._product(parts * (2 if node.op == "square" else 1), summed)
        if node.inputs <= self.known or node.op == "input":
            return [Term(statistic=(tensor,))]
        if node.op == "reciprocal" and parts[0].node.op == "product" and not parts[0].parts()[1]:
            return self._product((constant(1) / factor for factor in parts[0].parts()[0]), ())
        raise Inseparable
