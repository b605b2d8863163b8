"""Where the deriver's lines become steps. Each is printed, read back and judged, as a person's would be.

This is trusted code: it decides what a line may rest on.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from derive.em import definitions
from derive.em.indices import unshadowed
from derive.em.lettering import letters_in_use, unused_name
from derive.em.model import Model
from derive.errors import InternalError
from derive.notation import syntax as s
from derive.notation.building import equation
from derive.notation.parser import parse_expression, parse_relation
from derive.notation.printer import latex
from derive.notation.syntax import Declaration, Expr, Relation, Symbol
from derive.notation.trees import N, definition_of, walk
from derive.proof.judge import Fact, hypotheses_of, judge_latex
from derive.proof.verdicts import Step, Verdict
from derive.writeup import Chain


class Blackboard:
    def __init__(self, model: Model) -> None:
        self.model = model
        # The evaluator meets Σ_k π_k = 1 easily unless a prior is on the weights. Any other constraint is
        # given only to the lines that use it, which leaves the evaluator less to solve.
        context = definitions.model_context(model, by_bayes=True)
        self.context = replace(context, assumptions=definitions.facts(model)[: 1 if model.prior else 2])
        self.constraints = [self.new(each) for each in definitions.constraints(model)]

    def read(self, text: str) -> Expr:
        return parse_expression(text, self.context)

    def declare(self, *declarations: Declaration) -> None:
        self.context = self.context.declare(*declarations)

    def name(self, names: Iterable[str], value: Expr) -> Symbol:
        """A new symbol for a quantity, under the first name that is free."""
        self.declare(Declaration(unused_name(names, self.context, 0), definition=value))
        return Symbol(self.context.declarations[-1])

    def define(self, symbol: Symbol, written: Expr | None = None) -> Step:
        """The line that introduces a defined symbol. `written` is its definition in shorter symbols."""
        self.declare(symbol.declaration)
        return self.assume(equation(symbol, written or definition_of(symbol) or symbol), "definition")

    def assume(self, premise: Relation, reason: str) -> Step:
        text = latex(self._readable(premise))
        return Step(text, Verdict.ASSUMED, reason, claim=parse_relation(text, self.context))

    def claim(self, claim: Relation, facts: Sequence[Fact] = ()) -> Step:
        text = latex(self._readable(claim))
        parts = {
            part
            for node in (claim, *hypotheses_of(facts))
            for part in walk(node)
            if isinstance(part, s.BigOp)
        }
        used = (each for each in self.constraints if each.left in parts and each not in facts)
        step = judge_latex(text, self.context, [*facts, *used])
        if step.verdict in (Verdict.REFUTED, Verdict.UNREAD):
            raise InternalError(f"a derived line is {step.verdict} ({step.reason}): {text}")
        return step

    def chain(self, *sides: Expr) -> Chain:
        """a = b = c, with no side written twice in a row."""
        distinct = self._readable(s.Add(tuple(dict.fromkeys(sides)))).terms
        return Chain(tuple(self.claim(equation(left, right)) for left, right in pairwise(distinct)))

    def set_to_zero(self, derivative: Chain) -> tuple[Step, Relation]:
        """The premise that a chain's first side is 0, and so its last side is, at the new values."""
        first, last = (stated(derivative.steps[end]) for end in (0, -1))
        return self.assume(equation(first.left), "set to zero"), self.new(equation(last.right))

    def new(self, node: N) -> N:
        return definitions.marked(node, self.model, self.model.marks[1])

    def _readable(self, node: N) -> N:
        return unshadowed(node, letters_in_use(self.context))


def stated(step: Step) -> Relation:
    """What a step says, as it was read back."""
    assert step.claim
    return step.claim
