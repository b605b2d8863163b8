"""A written proof in progress: what each step may rest on, and when a goal counts as reached."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from derive.algebra.suppositions import definedness
from derive.errors import TooMuchWork
from derive.evaluator.probing import satisfiable
from derive.lazy import lazy
from derive.notation import syntax as s
from derive.notation.shapes import ShapeError, common_shape
from derive.notation.syntax import Expr, Relation
from derive.notation.trees import definition_of, substitute, walk
from derive.proof import judge, kernel
from derive.proof.kernel import Theorem
from derive.proof.prover import prove
from derive.proof.relations import bare
from derive.proof.script import Line, Move, Part
from derive.proof.search.tasks import FEW_FACTS, LEMMAS, PRODUCTS, first
from derive.proof.verdicts import Goal, Step, Verdict
from derive.writeup import Chain, Prose, Section


@dataclass
class Argument:
    """What a step proves joins the facts. What it fails to prove is never used."""

    hypotheses: tuple[Relation, ...]  # of the problem
    facts: list[Theorem]
    met: dict[Relation, Theorem]  # the side conditions that have been proved
    named: dict[str, list[Theorem]] = field(default_factory=dict)
    premises: list[Theorem] = field(default_factory=list)  # derivatives set to zero, and what rests on them
    supposed: tuple[Theorem, ...] = ()  # the induction hypotheses
    fixed: Mapping[str, Expr] = field(default_factory=dict)  # the indices that those hold fixed
    confirmed: dict[Hashable, Step] = field(default_factory=dict)  # so that a goal is not tested twice

    @staticmethod
    def opening(hypotheses: tuple[Relation, ...]) -> Argument:
        met = {theorem.claim: theorem for each in hypotheses for theorem in kernel.defined(each)}
        return Argument(hypotheses, [kernel.assume(each) for each in hypotheses], met)

    @lazy
    def consistent(self) -> bool:
        return satisfiable(self.hypotheses)

    def section(self, part: Part) -> Section:
        body = [Prose(part.statement)] * bool(part.statement) + self.body(part.moves)
        self.premises.clear()
        return Section(part.key, part.title, tuple(body), tuple(map(self.goal, part.goals)))

    def body(self, moves: Sequence[Move]) -> list[Prose | Chain]:
        return [piece for move in moves for piece in (Prose(move.say), *self.move(move))]

    def move(self, move: Move) -> Iterator[Prose | Chain]:
        if move.induction:
            yield from self.induction(move)
            return
        steps: list[Step] = []
        own: list[Theorem] = []
        for place, lines in enumerate(move.chains):
            chain = [self.step(line, self.given(move, own), move.set_to_zero) for line in lines]
            results = _results([_theorem_of(step) for step in chain])
            self.remember(results, move.names[place : place + 1])
            steps, own = steps + chain, own + results
        if steps:
            yield Chain(tuple(steps), move.boxed)

    def given(self, move: Move, own: Sequence[Theorem]) -> list[list[Theorem]]:
        """The facts to try a step from: those that it names, or else all, first without the premises."""
        if move.using is not None:
            return [
                [*(fact for name in move.using for fact in self.named.get(name, ())), *self.supposed, *own]
            ]
        return [self.facts, *([self.facts + self.premises] if self.premises else [])]

    def remember(self, theorems: Sequence[Theorem], names: Sequence[str]) -> None:
        self.named |= {name: list(theorems) for name in names}
        granted = {*self.hypotheses, *(each.claim for each in self.supposed)}
        for theorem in theorems:
            if all(theorem.claim != fact.claim for fact in self.facts):
                (self.facts if granted.issuperset(theorem.hypotheses) else self.premises).append(theorem)

    def step(self, line: Line, given: Sequence[Sequence[Theorem]], set_to_zero: bool) -> Step:
        claim = substitute(line.claim, self.fixed)
        if claim in self.hypotheses:
            return Step(line.latex, Verdict.ASSUMED, "a hypothesis of the problem", claim=claim)
        if _is_definition(claim):
            return Step(line.latex, Verdict.ASSUMED, "a definition", claim=claim)
        if (
            set_to_zero
            and claim.sign == "="
            and claim.right == s.ZERO
            and isinstance(claim.left, s.Derivative)
        ):
            return judge.assume(claim, "set to zero", self.hypotheses, latex=line.latex)
        return self.judged(first(self.prove(claim, facts) for facts in given), claim, line.latex)

    def judged(self, theorem: Theorem | None, claim: Relation, latex: str) -> Step:
        if theorem:
            key = claim, frozenset(theorem.hypotheses), frozenset(theorem.side_conditions)
            if key not in self.confirmed:
                self.confirmed[key] = self.second_opinion(theorem, latex)
            return replace(self.confirmed[key], latex=latex)
        granted = (each for fact in (*self.facts, *self.premises) for each in fact.hypotheses)
        return judge.judge(claim, list(dict.fromkeys(granted)), latex=latex, doubtful=True)

    def second_opinion(self, theorem: Theorem, latex: str) -> Step:
        """An induction hypothesis may be hard to meet alone, and comes of itself with the problem's."""
        step = judge.confirm(theorem, latex=latex)
        if step.theorem and theorem.side_conditions and not self.supposed:
            return self.objection(theorem, latex) or step
        if step.theorem or not self.supposed:
            return step
        return judge.judge(theorem.claim, [*self.hypotheses, theorem], latex=latex)

    def objection(self, theorem: Theorem, latex: str) -> Step | None:
        """Side conditions may be ruled out by a hypothesis, or be an earlier step's and hide a failure."""
        claim, given = theorem.claim, list(dict.fromkeys((*self.hypotheses, *theorem.hypotheses)))
        if not satisfiable([*given, *theorem.side_conditions]):
            reason = "no point was found at which the hypotheses hold and both sides are defined"
            return Step(latex, Verdict.UNDECIDED, reason, claim=claim)
        alone = judge.judge(claim, given, latex=latex, doubtful=True) if _borrows(theorem) else None
        return alone if alone and alone.verdict == Verdict.REFUTED else None

    def prove(self, claim: Relation, facts: Sequence[Theorem]) -> Theorem | None:
        with suppress(TooMuchWork, ShapeError):
            common_shape((claim.left, claim.right))
            theorem = _abstractly(claim, facts) or prove(claim, facts)
            return theorem and self.discharged(theorem, facts)
        return None

    def discharged(self, theorem: Theorem, facts: Sequence[Theorem]) -> Theorem:
        """The theorem without the side conditions that are easily proved."""
        for condition in theorem.side_conditions:
            if condition not in self.met:
                with suppress(TooMuchWork):
                    proof = prove(condition, self.facts, depth=PRODUCTS)
                    for other in proof.side_conditions if proof else ():
                        proof = (
                            kernel.discharge(proof, self.met[other]) if proof and other in self.met else None
                        )
                    self.met |= {condition: proof} if proof else {}
            if condition in self.met:
                theorem = kernel.discharge(theorem, self.met[condition])
        return theorem

    def within(self, supposed: Sequence[Theorem], fixed: Mapping[str, Expr]) -> Argument:
        """One case of an induction. What it proves stays inside it."""
        facts, named = [*self.facts, *supposed], {**self.named}
        return Argument(
            self.hypotheses,
            facts,
            {**self.met},
            named,
            [],
            (*self.supposed, *supposed),
            {**self.fixed, **fixed},
        )

    def induction(self, move: Move) -> Iterator[Prose | Chain]:
        [[line]] = move.chains
        claim = substitute(line.claim, self.fixed)
        theorem, body = None, []
        if plan := kernel.induction_on(claim, move.induction):
            base = self.within((), {})
            step = self.within(
                [kernel.assume(each) for each in plan.hypotheses], {move.induction: plan.fixed}
            )
            body = base.body(move.base) + step.body(move.next)

            def case(wanted: Relation) -> Theorem | None:
                inner = base if wanted == plan.base else step
                own = inner.facts[len(self.facts) + len(inner.supposed) - len(self.supposed) :]
                return first(inner.prove(wanted, facts) for facts in inner.given(move, own))

            theorem = kernel.induction(claim, move.induction, case)
        theorem = theorem and self.discharged(theorem, self.facts)
        self.remember([theorem] if theorem else [], move.names)
        yield Chain((self.judged(theorem, claim, line.latex),), move.boxed)
        yield from body

    def goal(self, line: Line) -> Goal:
        """Proved only from the problem's own satisfiable hypotheses, and wherever it is defined."""
        step = self.judged(self.prove(line.claim, self.facts), line.claim, line.latex)
        if theorem := step.theorem:
            own = set(theorem.hypotheses) <= set(self.hypotheses)
            if not own or _borrows(theorem) or not self.consistent:
                return Goal(line.latex, Verdict.UNDECIDED)
        return Goal(line.latex, step.verdict)


def _borrows(theorem: Theorem) -> bool:
    """Whether it has a side condition that its claim does not need in order to be defined."""
    return not set(theorem.side_conditions) <= set(definedness(theorem.claim) or ())


def _abstractly(claim: Relation, facts: Sequence[Theorem]) -> Theorem | None:
    """A proof that opens no definition, which is quicker. A symbol that occurs just once needs its own."""
    left, right = _defined_symbols(claim.left), _defined_symbols(claim.right)
    known = (left & right).union(*(_defined_symbols(fact.claim) for fact in facts))
    if not left | right or not left | right <= known or len(facts) > FEW_FACTS:
        return None
    with suppress(TooMuchWork):
        theorem = kernel.abstraction(claim, facts, lambda general, given: prove(general, given, depth=LEMMAS))
        return theorem and kernel.where_defined(claim, theorem)
    return None


def _defined_symbols(node: s.Node) -> set[s.Declaration]:
    return {
        part.declaration for part in walk(node) if isinstance(part, s.Symbol) and part.declaration.definition
    }


def _is_definition(claim: Relation) -> bool:
    return claim.sign == "=" and isinstance(claim.left, s.Symbol) and definition_of(claim.left) == claim.right


def _theorem_of(step: Step) -> Theorem | None:
    if step.verdict != Verdict.ASSUMED or step.claim is None:
        return step.theorem
    return kernel.algebra(step.claim) if _is_definition(step.claim) else kernel.assume(step.claim)


def _results(links: Sequence[Theorem | None]) -> list[Theorem]:
    """What a chain establishes: how its first side compares with its last, with the last that it equals,
    and each link from there on. If some link is not proved, just the others."""
    proved = [link for link in links if link]
    equal = next((place for place, link in enumerate(proved) if link.claim.sign != "="), len(proved))
    if len(proved) < len(links):
        return proved
    found = [_ends(proved[:equal]) if equal else None, *proved[equal:], _ends(proved)]
    results = {theorem.claim: theorem for theorem in found if theorem}
    return [theorem for claim, theorem in results.items() if not _is_definition(claim)]


def _ends(links: Sequence[Theorem]) -> Theorem | None:
    if len(links) == 1:
        return links[0]
    claims = [bare(link.claim) for link in links]
    strongest: tuple[s.Comparison, ...] = ("<", ">", "<=", ">=")
    sign: s.Comparison = next((sign for sign in strongest if any(each.sign == sign for each in claims)), "=")
    whole = replace(links[0].claim, sign=sign, right=claims[-1].right)
    return kernel.transitivity(
        whole, claims, lambda claim: first(link for link in links if link.proves(claim))
    )
