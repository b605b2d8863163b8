"""The write-up of the M-step: one section for each group of parameters that are found together."""

from collections.abc import Iterator
from dataclasses import replace

from derive.algebra.symbolic import holds
from derive.algebra.symbolic_calculus import relevant
from derive.em import definitions
from derive.em.blackboard import Blackboard, stated
from derive.em.corners import Edge
from derive.em.derivation import Update
from derive.em.elimination import Move
from derive.em.objective import Objective
from derive.em.optimum import optimum
from derive.em.stationarity import Stationarity
from derive.em.updates import Approach, Block
from derive.em.wording import listed, math, maths, sentences
from derive.notation import syntax as s
from derive.notation.building import add, equation
from derive.notation.shapes import SCALAR, shape_of
from derive.notation.syntax import Expr, Relation, Symbol
from derive.notation.trees import walk
from derive.proof.verdicts import Goal, Step, Verdict, weakest
from derive.writeup import Chain, Prose, Section


class Maximisation:
    """Writes up one block. `known` holds the last line about each unknown, from which the next must follow."""

    def __init__(self, board: Blackboard, objective: Objective, block: Block) -> None:
        self.board, self.objective, self.block = board, objective, block
        self.body: list[Prose | Chain] = []
        self.known: dict[Symbol, Relation] = {}
        self.results: dict[Symbol, Step] = {}
        self.maximum = False
        self.function = self._lagrangian() if block.multipliers else definitions.objective_symbol(board.model)
        for unknown, approach in block.approaches.items():
            self._begin(unknown, approach)
        for move in block.moves:
            self._move(move)
        for update in block.updates:
            self._conclude(update)
        verdicts = (step.verdict for part in self.body if isinstance(part, Chain) for step in part.steps)
        self.verdict = weakest([Verdict.PROVED, *(each for each in verdicts if each != Verdict.ASSUMED)])

    def classify(self) -> None:
        """Add the argument that the result is a maximum, or say that there is none."""
        approaches = self.block.approaches.values()
        if all(each.value for each in approaches):
            self.maximum = True
        elif (found := optimum(self.board, self.objective, self.block, self.function)).maximum:
            self.maximum = True
            self.body += found.body
        elif any(each.equation for each in approaches):
            self._say("This is a stationary point. That it is the maximum is not proved here.")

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
            yield f"${self.results[update.symbol].latex}$" if update.value else f"{name}, numerically"

    def section(self) -> Section:
        names = dict.fromkeys(update.parameter for update in self.block.updates)
        goals = (Goal(self.results[each.symbol].latex, each.verdict) for each in self.updates())
        title = f"M-step for {maths(self.block.approaches)}"
        return Section("-".join(("update", *names)), title, tuple(self.body), tuple(goals))

    def _lagrangian(self) -> Symbol:
        model, own = self.board.model, self.block.multipliers
        pairs = zip(model.multipliers, definitions.constraints(model), strict=True)
        constraints = {
            multiplier: each for multiplier, each in pairs if any(m.declaration == multiplier for m in own)
        }
        terms = (definitions.penalty(each, multiplier) for multiplier, each in constraints.items())
        names = (r"\mathcal{L}", *(rf"\mathcal{{L}}_{n}" for n in range(2, 10)))
        lagrangian = self.board.name(names, add(definitions.objective_symbol(model), *terms))
        self.known |= dict(zip(own, map(self.board.new, constraints.values()), strict=True))
        multipliers = "a Lagrange multiplier" if len(own) == 1 else "Lagrange multipliers"
        self._say(
            f"The maximum must satisfy {maths(constraints.values())}, so take {multipliers} {maths(own)}:"
        )
        self.body.append(Chain((self.board.define(lagrangian),)))
        return lagrangian

    def _say(self, *parts: str) -> None:
        self.body.append(Prose(sentences(*parts)))

    def _follow(self, unknown: Symbol, *lines: Relation, using: tuple[Symbol, ...] = ()) -> None:
        """Add the lines that are new to the last display, or open one."""
        facts = [self.known[each] for each in (unknown, *using)]
        for line in lines:
            step = self.results[unknown] = self.board.claim(self.board.new(line), facts)
            facts = [stated(step)]
            self.known[unknown] = stated(step)
            self._show(step)

    def _show(self, step: Step) -> None:
        last = self.body[-1]
        self.body[-1:] = [Chain((*last.steps, step))] if isinstance(last, Chain) else [last, Chain((step,))]

    def _begin(self, unknown: Symbol, approach: Approach) -> None:
        if approach.median:
            self._median(unknown, approach.median)
        elif found := approach.stationarity:
            verb = "Likewise, differentiate" if self.results else "Differentiate"
            rules = _matrix_rules(relevant(self.objective.expanded, unknown), unknown)
            self._say(f"{verb} by {math(unknown)}, keeping only the terms that hold it.", rules)
            derivative = self.board.chain(s.Derivative(self.function, unknown), *found.derivative)
            self.body.append(derivative)
            if approach.edge:
                self._edge(unknown, approach.edge)
            else:
                self._set_to_zero(found, derivative)
        else:
            self._say(f"There is no closed form for {math(unknown)}. {approach.obstacle}.")
            self._say(f"It is found by maximising {math(self.function)} numerically:")
            self._maximiser(unknown)

    def _maximiser(self, unknown: Symbol) -> None:
        best = s.ArgMax(unknown, definitions.objective_symbol(self.board.model))
        self.results[unknown] = self.board.assume(
            equation(self.board.new(unknown), best), "the M-step's definition"
        )
        self._show(self.results[unknown])

    def _set_to_zero(self, found: Stationarity, derivative: Chain) -> None:
        premise, self.known[found.unknown] = self.board.set_to_zero(derivative)
        new = self.board.new(found.unknown)
        lead = "Set this to zero" if new == found.unknown else f"This is zero at the new value {math(new)}"
        clearing = _clearing(*map(self.board.new, (found.scale, found.left, found.right)))
        joint = (", and " if new == found.unknown else ". Then ") + clearing if clearing else ""
        self._say(f"{lead}{joint}:")
        self._show(premise)
        self._follow(found.unknown, equation(found.cleared))

    def _move(self, move: Move) -> None:
        later = self.block.moves[self.block.moves.index(move) + 1 :]
        following = [line for each in later[:1] if each.unknown == move.unknown for line in each.lines]
        if move.kind == "split" and move.lines[0] in following:
            return
        new = math(self.board.new(move.unknown))
        used = maths(map(self.board.new, move.using)) if move.using else ""
        target = "the constraint" if move.unknown in self.block.multipliers else f"the equation for {new}"
        root = " The other root lies outside its range." * move.dropped_root
        reasons = {
            "split": f"Split the sums, and collect the terms in {new} on the left:",
            "solve": f"Solve for {new}.{root}" if root else f"Solve for {new}:",
            "settle": "Each point's responsibilities add up to 1, so",
            "substitute": f"Put {used} into {target}:",
            "return": f"Putting {used} back gives",
        }
        self._say(reasons[move.kind])
        self._follow(move.unknown, *move.lines, using=move.using)

    def _edge(self, unknown: Symbol, edge: Edge) -> None:
        board, trend, best = self.board, *(("falls", "least") if edge.falling else ("rises", "greatest"))
        self._say("This has one sign throughout, so there is no stationary point to look for:")
        self._show(board.claim(edge.slope, edge.defined))
        self._say(
            f"So {math(self.function)} {trend} as {math(unknown)} grows, and the best value is the {best} one for",
            f"which the support holds every point that counts: {maths(replace(each, where=()) for each in edge.limits)}.",
        )
        self.results[unknown] = board.assume(
            board.new(equation(unknown, edge.value)), f"the {best} value allowed"
        )
        self.known[unknown] = stated(self.results[unknown])
        self._show(self.results[unknown])

    def _median(self, unknown: Symbol, median: Expr) -> None:
        self._say(
            f"{math(self.function)} has a corner in {math(unknown)} at each data point, so its maximum is not found by",
            "setting a derivative to zero. Terms free of it, and a positive factor, do not move the maximum:",
        )
        self._maximiser(unknown)
        self._show(self.board.claim(equation(s.ArgMax(unknown, self.function), median)))
        self._say(
            "This sum is piecewise linear. Its slope is the weight of the points below, less that of those above,",
            "so it is least at a **weighted median**: the first point, in order, at which half the weight is reached.",
        )
        self.known[unknown] = self.board.new(equation(unknown, median))
        self.results[unknown] = self.board.claim(
            equation(unknown, median), [equation(unknown, s.ArgMax(unknown, self.function))]
        )
        self._show(self.results[unknown])

    def _conclude(self, update: Update) -> None:
        unknown, approach = update.symbol, self.block.approaches[update.symbol]
        if (
            update.value
            and not approach.value
            and self.objective.by_label(self.block.values[unknown]) != self.block.values[unknown]
        ):
            self._say(
                f"Writing out {math(self.objective.share)} separates the labelled points from the others:"
            )
            self._follow(unknown, equation(unknown, update.value))
        self._box(self.results[unknown])
        if update.value is None and approach.equation:
            why = self.block.too_long.get(unknown)
            stop = f"The search for a formula stopped at its equation, since {why}." if why else ""
            self._say(
                stop or f"No formula gives {math(unknown)} from its equation.",
                "It is **solved numerically**.",
            )

    def _box(self, result: Step) -> None:
        """Set a result apart from the lines before it."""
        for place, part in enumerate(self.body):
            if isinstance(part, Chain) and part.steps[-1] is result:
                before = [Chain(part.steps[:-1])] if part.steps[:-1] else []
                self.body[place : place + 1] = [*before, Chain((result,), boxed=True)]
                return


def _clearing(scale: Expr, left: Expr, right: Expr) -> str:
    """How a derivative loses its denominators, in words."""
    moves = []
    if isinstance(scale, s.Div) and scale.numerator == s.ONE:
        moves.append(f"divide by {math(scale.denominator)}")
    elif scale != s.ONE:
        moves.append(f"multiply by {math(scale)}")
    sides = [
        f"by {math(each)} from the {side}"
        for each, side in ((left, "left"), (right, "right"))
        if each != s.ONE
    ]
    if sides:
        both = f"by {math(left)} from the left and the right" if left == right else listed(sides)
        moves.append(both if moves and moves[0].startswith("multiply") else f"multiply {both}")
    return listed(moves) if moves else ""


def _matrix_rules(terms: Expr, unknown: Symbol) -> str:
    """The rules of matrix calculus that the derivative uses, for a symmetric A."""
    if shape_of(unknown) == SCALAR:
        return ""
    rules = {}
    for part in walk(terms):
        if not isinstance(part, Expr) or not holds(part, unknown):
            continue
        match part:
            case s.Call("det", _) if unknown.declaration.domain.symmetric:
                rules[0] = r"$\partial \log \det A / \partial A = A^{-1}$"
            case s.Mul((s.Transpose(a), matrix, b)) if a == b and holds(a, unknown):
                rules[1] = r"$\partial (v^\top A v) / \partial v = 2 A v$"
            case s.Mul((s.Transpose(a), s.Pow(matrix, s.Neg(s.ONE)), b)) if a == b and matrix == unknown:
                rules[2] = r"$\partial (v^\top A^{-1} v) / \partial A = -A^{-1} v v^\top A^{-1}$"
            case s.Mul((s.Transpose(a), matrix, b)) if a == b and matrix == unknown:
                rules[3] = r"$\partial (v^\top A v) / \partial A = v v^\top$"
    return f"For a symmetric $A$, {listed(rules.values())}, so" if rules else ""
