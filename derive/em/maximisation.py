"""The write-up of the M-step: one section for each group of parameters that are found together."""

from collections.abc import Iterator
from dataclasses import replace

from derive.em import definitions, reasons
from derive.em.blackboard import Blackboard, stated
from derive.em.corners import Edge, may_leave_its_set
from derive.em.derivation import Update
from derive.em.elimination import Move
from derive.em.objective import Objective
from derive.em.optimum import optimum
from derive.em.stationarity import Stationarity
from derive.em.symbolic.calculus import relevant
from derive.em.updates import Approach, Block
from derive.em.wording import math, maths, prose
from derive.notation import syntax as s
from derive.notation.building import add, equation, factors, symbol
from derive.notation.printer import set_latex
from derive.notation.syntax import Expr, Relation, Symbol
from derive.notation.trees import walk
from derive.proof.judge import Fact
from derive.proof.verdicts import Goal, Step, Verdict, weakest
from derive.writeup import Chain, Prose, Section


class Maximisation:
    """Writes up one block. `known` holds the last line about each unknown: the next must follow from it."""

    def __init__(self, board: Blackboard, objective: Objective, block: Block) -> None:
        self.board, self.objective, self.block = board, objective, block
        self.body: list[Prose | Chain] = []
        self.known: dict[Symbol, Relation] = {}
        self.results: dict[Symbol, Step] = {}
        self.maximum = False
        board.declare(objective.share.declaration, objective.mass.declaration)
        self.moves = list(block.moves)
        self.function = self._lagrangian() if block.multipliers else definitions.objective_symbol(board.model)
        if len(block.approaches) > 1:
            self._say(f"The parameters {maths(block.approaches)} are coupled, so they are found together.")
        for unknown, approach in block.approaches.items():
            self._begin(unknown, approach)
        while self.moves:
            self._move(self.moves.pop(0))
        for update in block.updates:
            self._conclude(update)
        self._leave_numeric()
        verdicts = (step.verdict for part in self.body if isinstance(part, Chain) for step in part.steps)
        self.verdict = weakest([Verdict.PROVED, *(each for each in verdicts if each != Verdict.ASSUMED)])

    def classify(self) -> None:
        """Add the argument that the result is a maximum, or say that there is none."""
        approaches = self.block.approaches
        if all(update.value and approaches[update.symbol].value for update in self.block.updates):
            self.maximum = True
        elif (found := optimum(self.board, self.objective, self.block, self.function)).maximum:
            self.maximum = True
            self.body += found.body
        elif any(each.equation for each in approaches.values()):
            self._say("The result is a stationary point; that it is the maximum is not proved.")
        for update in self.block.updates:
            if (
                update.value
                and update.equation
                and may_leave_its_set(self.objective, update.symbol, update.value)
            ):
                self._say(
                    f"For some data the formula for {math(update.symbol)} falls outside",
                    f"${set_latex(update.symbol.declaration)}$. Then that set holds no stationary point,",
                    "and the best value lies at its edge.",
                )

    def updates(self) -> Iterator[Update]:
        """Each is as sure as the least sure line of the block."""
        sound = self.verdict == Verdict.PROVED
        for update in self.block.updates:
            verdict = self.results[update.symbol].verdict if sound else self.verdict
            yield replace(
                update, verdict=verdict, optimum="maximum" if sound and self.maximum else "stationary"
            )

    def proved(self) -> list[Relation]:
        """The last line about each parameter and multiplier, if all of the block is proved."""
        sound = self.verdict == Verdict.PROVED
        return [stated(step) for step in self.results.values() if sound and step.verdict == Verdict.PROVED]

    def summary(self) -> Iterator[str]:
        for update in self.block.updates:
            name = math(self.board.new(update.symbol))
            result = rf"$\displaystyle {self.results[update.symbol].latex}$"
            yield result if update.value else f"{name} numerically, from {result}"

    def section(self) -> Section:
        names = dict.fromkeys(update.parameter for update in self.block.updates)
        goals = (Goal(self.results[each.symbol].latex, each.verdict) for each in self.updates())
        title = f"M-step for {maths(self.block.approaches)}"
        return Section("-".join(("update", *names)), title, tuple(self.body), tuple(goals))

    def _say(self, *parts: str) -> None:
        """Add to the last paragraph, or open one."""
        if self.body and isinstance(last := self.body[-1], Prose):
            self.body[-1] = prose(last.text, *parts)
        else:
            self.body.append(prose(*parts))

    def _show(self, step: Step) -> Step:
        """Add to the last display, or open one."""
        last = self.body[-1]
        self.body[-1:] = [Chain((*last.steps, step))] if isinstance(last, Chain) else [last, Chain((step,))]
        return step

    def _record(self, unknown: Symbol, step: Step) -> None:
        self.results[unknown], self.known[unknown] = self._show(step), stated(step)

    def _follow(self, unknown: Symbol, *lines: Relation, using: tuple[Symbol, ...] = ()) -> None:
        facts = [self._latest(each) for each in (unknown, *using)]
        for line in lines:
            self._record(unknown, self.board.claim(self.board.new(line), [*self.board.constraints, *facts]))
            facts = [self._latest(unknown), *(facts if len(lines) > 2 else ())]

    def _latest(self, unknown: Symbol) -> Fact:
        """As a theorem if it is one, so that all lines are tested at the roots of the same premise."""
        theorem = self.results[unknown].theorem if unknown in self.results else None
        return theorem if theorem and theorem.claim == self.known[unknown] else self.known[unknown]

    def _lagrangian(self) -> Symbol:
        model, own = self.board.model, self.block.multipliers
        pairs = zip(map(symbol, model.multipliers), definitions.constraints(model), strict=True)
        constraints = {multiplier: each for multiplier, each in pairs if multiplier in own}
        terms = (
            definitions.penalty(each, multiplier.declaration) for multiplier, each in constraints.items()
        )
        names = (r"\mathcal{L}", *(rf"\mathcal{{L}}_{n}" for n in range(2, 10)))
        lagrangian = self.board.name(names, add(definitions.objective_symbol(model), *terms))
        self.known |= {multiplier: self.board.new(each) for multiplier, each in constraints.items()}
        many = len(own) > 1 or own[0].indices
        self._say(
            f"The maximum must satisfy {maths(constraints.values())}, so form the Lagrangian with the",
            f"{'multipliers' if many else 'multiplier'} {maths(own)}:",
        )
        self._show(self.board.define(lagrangian))
        return lagrangian

    def _begin(self, unknown: Symbol, approach: Approach) -> None:
        if approach.median:
            self._median(unknown, approach.median)
        elif found := approach.stationarity:
            terms = relevant(self.objective.expanded, unknown)
            self._say(reasons.differentiating(terms, unknown, self.board.model.component))
            derivative = self.board.chain(s.Derivative(self.function, unknown), *found.derivative)
            self.body.append(derivative)
            if approach.edge:
                self._edge(unknown, approach.edge)
            else:
                self._set_to_zero(found, derivative)
        else:
            self._say(
                f"No stationarity equation is given for {math(unknown)}. {approach.obstacle}.",
                "It is found by **maximising numerically**:",
            )
            self._define(
                unknown, s.ArgMax(unknown, definitions.objective_symbol(self.board.model)), "maximiser"
            )

    def _define(self, unknown: Symbol, value: Expr, what: str) -> None:
        """A result that no equation gives: it names the best value."""
        result = equation(self.board.new(unknown), value)
        self._record(unknown, self.board.assume(result, f"definition of the {what}"))

    def _set_to_zero(self, found: Stationarity, derivative: Chain) -> None:
        unknown, new = found.unknown, self.board.new
        premise, self.known[unknown] = self.board.set_to_zero(derivative)
        marked = replace(found, scale=new(found.scale), left=new(found.left), right=new(found.right))
        self._say(reasons.setting_to_zero(marked, new(unknown)))
        self._show(premise)
        # With no bracket to open, the cleared equation is at once written in its split form.
        sums = (part for part in walk(found.cleared) if isinstance(part, s.BigOp))
        folded = any(isinstance(factor, s.Add) for part in sums for factor in factors(part.body))
        split = (
            not folded and self.moves and (self.moves[0].kind, self.moves[0].unknown) == ("split", unknown)
        )
        self._follow(unknown, *(self.moves.pop(0).lines if split else [equation(found.cleared)]))

    def _move(self, move: Move) -> None:
        new = self.board.new
        lines = tuple(line for line in move.lines if new(line) != self.known[move.unknown])
        following = [line for each in self.moves[:1] if each.unknown == move.unknown for line in each.lines]
        if not lines or (move.kind == "split" and lines[0] in following):
            return
        marked = replace(move, unknown=new(move.unknown), using=tuple(map(new, move.using)), lines=lines)
        if move.kind == "settle":
            self._show(self.board.claim(new(lines[0])))
            return
        if move.unknown not in self.block.multipliers:
            self._say(reasons.moving(marked, self.known[move.unknown]))
        elif move.using:
            self._say(reasons.fixing(marked, any(each.kind == "settle" for each in self.moves)))
        self._follow(move.unknown, *lines, using=move.using)

    def _edge(self, unknown: Symbol, edge: Edge) -> None:
        trend, best = ("falls", "least") if edge.falling else ("rises", "greatest")
        self._say("This has one sign throughout, so there is no stationary point to look for:")
        self._show(self.board.claim(edge.slope, edge.defined))
        self._say(
            f"So {math(self.function)} {trend} as {math(unknown)} grows. The best value is the {best} one",
            f"that keeps {maths(replace(each, where=()) for each in edge.limits)} for every point that has",
            "a share in the component:",
        )
        self._define(unknown, edge.value, f"{best} value allowed")

    def _median(self, unknown: Symbol, median: Expr) -> None:
        self._say(
            f"{math(self.function)} has a corner wherever {math(unknown)} meets a data point, so its maximum",
            "is not found by setting a derivative to zero. Maximise the terms that involve it directly.",
            "A positive factor does not move the maximum:",
        )
        terms = relevant(self.objective.expanded, unknown)
        self._show(self.board.claim(equation(s.ArgMax(unknown, terms), median)))
        self._say(
            "This sum is piecewise linear, and its slope is the weight of the points below less that of",
            "those above. So it is least at a **weighted median**, the first point in order at which half",
            "the weight is reached:",
        )
        self._define(unknown, median, "weighted median")

    def _conclude(self, update: Update) -> None:
        unknown, value = update.symbol, self.block.values.get(update.symbol)
        if update.value and update.equation and value and self.objective.by_label(value) != value:
            self._say(f"Writing out {math(self.objective.share)} sets the labelled points apart:")
            self._follow(unknown, equation(unknown, update.value))
        for place, part in enumerate(self.body):
            if isinstance(part, Chain) and part.steps[-1] is self.results[unknown]:
                before = [Chain(part.steps[:-1])] if part.steps[:-1] else []
                self.body[place : place + 1] = [*before, Chain(part.steps[-1:], boxed=True)]
                return

    def _leave_numeric(self) -> None:
        numeric = [each.symbol for each in self.block.updates if each.value is None and each.equation]
        for unknown in numeric:
            if why := self.block.too_long.get(unknown):
                self._say(f"The search could not solve the equation for {math(unknown)}: {why}.")
        if numeric:
            subject = "their equations are" if len(numeric) > 1 else "its equation is"
            self._say(f"No formula was found for {maths(numeric)}, so {subject} **solved numerically**.")
