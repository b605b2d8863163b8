"""Which of a context's goals a document reaches."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

from derive.checking.answers import Answers, named_by
from derive.checking.marks import unmarked
from derive.checking.symbols import symbols_of
from derive.evaluator.probing import holds
from derive.notation import syntax as s
from derive.notation.building import addends, equation, factors, symbol
from derive.notation.context import Context
from derive.notation.printer import latex
from derive.notation.shapes import SCALAR, shape_of
from derive.notation.syntax import Declaration, Expr, Index, Node, Relation, Symbol
from derive.notation.trees import children, free_indices, substitute, walk
from derive.proof.verdicts import Goal, Verdict

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_BEST_LAST = (Verdict.UNDECIDED, Verdict.REFUTED, Verdict.TESTED, Verdict.PROVED)


class Scoreboard:
    """A goal is undecided until a line states it, and then has the best verdict of any line that does."""

    def __init__(self, context: Context, answers: Answers | None) -> None:
        self.context, self.answers = context, answers
        self.in_terms_of: dict[Declaration, frozenset[Declaration]] = {}  # for each update that was reached
        self.aims: list[Relation | Declaration] = [target.claim for target in context.goals]
        self.goals = [Goal(target.latex, Verdict.UNDECIDED, target.points) for target in context.goals]
        if answers and not self.aims:
            self.aims += (answers.model.responsibility, *answers.model.unknowns)
            self.goals = [
                Goal(latex(symbol(aim)), Verdict.UNDECIDED)
                for aim in self.aims
                if isinstance(aim, Declaration)
            ]

    def observe(
        self, stated: Relation, verdict: Verdict, line: int, premises: Sequence[Relation] = ()
    ) -> None:
        """Take note of a statement. One that was itself assumed on the way reaches nothing."""
        for place, (aim, goal) in enumerate(zip(self.aims, self.goals, strict=True)):
            if _BEST_LAST.index(verdict) <= _BEST_LAST.index(goal.verdict):
                continue
            if self._states(stated, aim, exactly=verdict.holds) and not any(
                self._states(premise, aim, exactly=True) for premise in premises
            ):
                self.goals[place] = replace(goal, verdict=verdict, line=line)
                if isinstance(aim, Declaration) and verdict.holds and not self._is_responsibility(aim):
                    self.in_terms_of[aim] = symbols_of(stated)

    def _states(self, stated: Relation, aim: Relation | Declaration, *, exactly: bool) -> bool:
        """Whether it is the goal or, if not `exactly`, an attempt at the goal."""
        mirrored = Relation(_MIRRORED.get(stated.sign, stated.sign), stated.right, stated.left, stated.where)  # type: ignore[arg-type]
        if isinstance(aim, Declaration):
            return any(self._gives(one, aim) for one in (stated, mirrored))
        return any(self._matches(one, aim, exactly) for one in (stated, mirrored))

    def _gives(self, stated: Relation, parameter: Declaration) -> bool:
        """A formula for every entry of the parameter, in which neither it nor a multiplier is left.

        An update that was given in terms of this one does not give this one in turn.
        """
        named = named_by(stated.left)
        if not named or unmarked(named.declaration) != parameter or stated.sign != "=" or not self.answers:
            return False
        general = len({index for index in named.indices if isinstance(index, Index)}) == len(named.indices)
        is_update, used = not self._is_responsibility(parameter), symbols_of(stated.right)
        circular = is_update and any(parameter in self.in_terms_of.get(other, ()) for other in used)
        unsolved = (
            parameter in used or self.answers.multipliers_in(stated) or _loses_the_sign(stated.left, named)
        )
        named_only = any(isinstance(part, s.ArgMax) for part in walk(stated))
        return general and not ((stated.where and is_update) or circular or unsolved or named_only)

    def _is_responsibility(self, aim: Declaration) -> bool:
        return self.answers is not None and aim == self.answers.model.responsibility

    def _matches(self, stated: Relation, goal: Relation, exactly: bool) -> bool:
        """The left side must be the goal's. The right may be in any form if the left is a plain symbol."""
        ours, theirs = _free_in_order(stated.left), _free_in_order(goal.left)
        if stated.sign != goal.sign or [i.range for i in ours] != [i.range for i in theirs]:
            return False
        stated = substitute(stated, {our.name: their for our, their in zip(ours, theirs, strict=True)})
        if _form(stated.left, {}) != _form(goal.left, {}) or not set(stated.where) <= set(goal.where):
            return False
        if not exactly or _form(stated.right, {}) == _form(goal.right, {}):
            return True
        named = named_by(goal.left)
        if not named or named.declaration.definition or named.declaration in symbols_of(stated.right):
            return False
        return holds(equation(stated.right, goal.right), self.context.assumptions)


def _loses_the_sign(side: Expr, named: Symbol) -> bool:
    """σ² gives a positive σ, but μ² does not give μ."""
    domain = named.declaration.domain
    is_even = isinstance(side, s.Pow) and isinstance(side.exponent, s.Number) and side.exponent.value % 2 == 0
    return is_even and domain.low != s.ZERO and not domain.positive_definite


def _free_in_order(expr: Expr) -> list[Index]:
    return sorted(free_indices(expr).values(), key=lambda index: latex(index.range))


def _form(node: Node, bound: Mapping[str, int]) -> Hashable:
    """How a formula is written, but for the order of terms and scalar factors, and bound names."""
    match node:
        case Index(name, _):
            return "index", bound.get(name, name)
        case s.BigOp(_, index) | s.Limit(index):
            inner = {**bound, index.name: len(bound)}
            parts = (index.range, *children(node)[1:])
            return getattr(node, "operator", "limit"), *(_form(part, inner) for part in parts)
        case s.Add():
            return "add", frozenset(Counter(_form(term, bound) for term in addends(node)).items())
        case s.Mul():
            scalars = Counter(_form(part, bound) for part in factors(node) if _is_scalar(part))
            ordered = (_form(part, bound) for part in factors(node) if not _is_scalar(part))
            return "multiply", frozenset(scalars.items()), *ordered
        case s.Shorthand(_, _, meaning):
            return _form(meaning, bound)
        case Symbol(declaration, indices):
            return unmarked(declaration), *(_form(index, bound) for index in indices)
    inside = children(node)
    label = getattr(node, "function", None) or getattr(node, "sign", None) or getattr(node, "template", None)
    return type(node).__name__, label or (not inside and node), *(_form(part, bound) for part in inside)


def _is_scalar(expr: Expr) -> bool:
    try:
        return shape_of(expr) == SCALAR
    except ValueError:
        return False
