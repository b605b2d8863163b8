"""Whether a claim fails at a point, beyond all doubt about rounding."""

from dataclasses import dataclass, replace
from enum import Enum, auto

import gmpy2
from gmpy2 import mpfr

from derive.evaluator.arithmetic import Value, current_bits, epsilon, precision
from derive.evaluator.calculus import ROUGH
from derive.evaluator.closures import pairs
from derive.evaluator.compiler import Trait
from derive.evaluator.draws import Style
from derive.evaluator.matrices import Matrix
from derive.evaluator.points import Point
from derive.evaluator.sampling import Sampler
from derive.evaluator.solving import polish
from derive.evaluator.statements import Instance, Statement
from derive.lazy import lazy
from derive.notation.shapes import shape_of
from derive.notation.syntax import ZERO, Derivative, Entry, Index, Relation, number
from derive.notation.trees import substitute

_ENTRY_NAMES = r"\text{row}", r"\text{column}"


class Outcome(Enum):
    HOLDS = auto()
    FAILS = auto()
    TIED = auto()  # a strict inequality whose sides are equal as far as floats can tell
    UNCLEAR = auto()  # the sides differ, but by an amount that changes with the precision
    UNDEFINED = auto()


@dataclass(frozen=True)
class Violation:
    point: Point
    instance: Instance
    left: Value
    right: Value


class Claim(Statement):
    """A relation whose sign is =, <, ≤, > or ≥."""

    def __init__(self, relation: Relation, hasty: bool = False) -> None:
        super().__init__(relation)
        self.hasty = hasty  # a wide gap at moderate values is taken on trust
        self.strict = self.sign in ("<", ">")

    @lazy
    def by_entry(self) -> "Claim":
        """The claim entry by entry, if a side is a gradient, since each entry of that is dear."""
        relation = self.relation
        sides = relation.left, relation.right
        gradient = next((side for side in sides if isinstance(side, Derivative)), None)
        if gradient is None or not (axes := shape_of(gradient).axes):
            return self
        indices = tuple(Index(name, axis) for name, axis in zip(_ENTRY_NAMES, axes, strict=False))
        left, right = (side if side == ZERO else Entry(side, indices) for side in sides)
        return Claim(replace(relation, left=left, right=right), self.hasty)

    def excess(self, left: Value, right: Value) -> Value:
        """By how much the worst entry misses. Differences within rounding count as a float 0."""
        if type(left) is not Matrix and type(right) is not Matrix:
            return self._excess(left, right)
        return max(self._excess(a, b) for a, b in pairs(left, right))

    def _excess(self, left: Value, right: Value) -> Value:
        difference = left - right
        if type(difference) is mpfr:
            if not gmpy2.is_finite(difference) and Trait.INFINITY not in self.reads:
                raise ArithmeticError("log 0")
            noise = 1000 * ROUGH * (1 + abs(left)) if self.rough else abs(left) * epsilon(0.75)
            if abs(difference) < noise:
                return mpfr(0)
        return abs(difference) if self.sign == "=" else difference if "<" in self.sign else -difference

    def _compares_an_entry_with_itself(self, instance: Instance) -> bool:
        """λ_1 > λ_k fails at k = 1, however λ_1 is rounded."""
        values = {name: number(value) for name, value in instance.items()}
        return substitute(self.relation.left, values) == substitute(self.relation.right, values)

    def judge(self, point: Point, instance: Instance, excess: Value, sampler: Sampler) -> Outcome:
        """A float may be wrong by rounding, so a failure must keep its size at two higher precisions."""
        if excess == 0 and self.strict:
            is_exact = type(excess) is not mpfr or self._compares_an_entry_with_itself(instance)
            return Outcome.FAILS if is_exact else Outcome.TIED
        if excess <= 0:
            return Outcome.HOLDS
        exact = type(excess) is not mpfr and not any(point.chosen.values())
        if exact or (self.hasty and point.world.style is Style.PLAIN and excess > 1e-6):
            return Outcome.FAILS
        if self.rough:
            return Outcome.FAILS if excess > 1e-5 else Outcome.UNCLEAR
        for bits in (2 * current_bits(), 4 * current_bits()):
            with precision(bits):
                finer = polish(point, sampler.facts) if sampler.facts else point.afresh()
                if finer is None:
                    return Outcome.UNCLEAR
                point, earlier, excess = finer, excess, self.excess(*self.wary.sides(finer.env | instance))
                if excess <= earlier * 2.0**-100:
                    return Outcome.TIED if self.strict and abs(excess) < earlier else Outcome.HOLDS
                if excess == earlier and type(excess) is not mpfr:
                    return Outcome.FAILS
        return Outcome.FAILS if abs(excess - earlier) < 1e-9 * excess else Outcome.UNCLEAR
