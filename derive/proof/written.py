"""Checking a written proof, step by step, and its goals from the problem's own hypotheses."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

from derive.algebra.inequalities import definedness
from derive.errors import InputError, TooMuchWork
from derive.evaluator.probing import satisfiable
from derive.notation import syntax as s
from derive.notation.shapes import ShapeError, common_shape
from derive.notation.syntax import Expr, Relation
from derive.notation.trees import definition_of, substitute
from derive.proof import judge, kernel
from derive.proof.kernel import Theorem
from derive.proof.prover import prove
from derive.proof.relations import bare
from derive.proof.script import Line, Move, Part, Script, read_script
from derive.proof.verdicts import Goal, Step, Verdict
from derive.writeup import Chain, Prose, Section


@dataclass(frozen=True)
class Proof:
    title: str
    assumptions: tuple[str, ...]
    sections: tuple[Section, ...]

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(step for section in self.sections for step in section.steps)

    @property
    def goals(self) -> tuple[Goal, ...]:
        return tuple(goal for section in self.sections for goal in section.goals)


def bundled_proofs() -> dict[str, Path]:
    return {path.stem: path for path in sorted((Path(__file__).parents[1] / "proofs").glob("*.toml"))}


def check_proof(source: str | Path) -> Proof:
    """Check a bundled proof, by its name, or a file."""
    bundled = bundled_proofs()
    path = bundled.get(source, Path(source)) if isinstance(source, str) else source
    if not path.suffix and not path.exists():
        nearest = get_close_matches(str(source), bundled, n=1) or list(bundled)
        raise InputError(f"{source} is neither a file nor a bundled proof.\nDid you mean {' or '.join(nearest)}?")
    return check_script(read_script(path))


def check_script(script: Script) -> Proof:
    hypotheses = script.context.assumptions
    argument = _Argument(hypotheses, [kernel.assume(each) for each in hypotheses], [], {})
    return Proof(script.title, script.assumptions, tuple(argument.section(part) for part in script.parts))


@dataclass(frozen=True)
class _Argument:
    """A proof in progress. What a step proves joins the facts; what it fails to prove is never used."""

    hypotheses: tuple[Relation, ...]
    facts: list[Theorem]
    premises: list[Theorem]  # derivatives that were set to zero, and what follows from them
    fixed: Mapping[str, Expr]  # the indices that an induction step holds fixed

    def section(self, part: Part) -> Section:
        self.premises.clear()
        body = [Prose(part.statement)] * bool(part.statement) + self.body(part.moves)
        return Section(part.key, part.title, tuple(body), tuple(map(self.goal, part.goals)))

    def body(self, moves: Sequence[Move]) -> list[Prose | Chain]:
        return [piece for move in moves for piece in self.move(move)]

    def move(self, move: Move) -> Iterator[Prose | Chain]:
        yield Prose(move.say)
        if move.induction:
            yield from self.induction(move)
        elif move.chains:
            yield Chain(tuple(step for chain in move.chains for step in self.chain(chain, move)), move.boxed)

    def chain(self, lines: Sequence[Line], move: Move) -> list[Step]:
        """Judge each link. A chain of equations is remembered by its ends, and any other also link by link."""
        steps = [self.step(line, move.set_to_zero and line is lines[-1]) for line in lines]
        links = [self.link(step) for step in steps]
        ends = [self.ends(links[:count]) for count in range(2, len(links) + 1)]
        equations = [theorem for theorem in (links[0], *ends) if theorem and theorem.claim.sign == "="]
        others = [link for link in links if link and (link.claim.sign != "=" or not all(ends))]
        for theorem in (*equations[-1:], *others, *ends[-1:]):
            self.remember(theorem)
        return steps

    def link(self, step: Step) -> Theorem | None:
        if step.verdict != Verdict.ASSUMED or step.claim is None:
            return step.theorem
        return (kernel.algebra(step.claim) if _is_definition(step.claim) else None) or kernel.assume(step.claim)

    def ends(self, links: Sequence[Theorem | None]) -> Theorem | None:
        """The relation between the first and the last side of a chain, if all its links are proved."""
        theorems = [link for link in links if link]
        if len(theorems) < len(links):
            return None
        claims = [bare(theorem.claim) for theorem in theorems]
        signs = {claim.sign for claim in claims}
        order: tuple[s.Comparison, ...] = ("<", ">", "<=", ">=", "=")
        sign = next((sign for sign in order if sign in signs), "=")
        whole = Relation(sign, claims[0].left, claims[-1].right, theorems[0].claim.where)
        return kernel.transitivity(whole, claims, lambda link: next((t for t in theorems if t.proves(link)), None))

    def remember(self, theorem: Theorem | None) -> None:
        if theorem and not _is_definition(theorem.claim) and all(theorem.claim != f.claim for f in self.facts):
            supposed = {each for fact in self.facts for each in fact.hypotheses}
            (self.facts if supposed.issuperset(theorem.hypotheses) else self.premises).append(theorem)

    def step(self, line: Line, set_to_zero: bool) -> Step:
        claim = substitute(line.claim, self.fixed)
        if claim in self.hypotheses:
            return Step(line.latex, Verdict.ASSUMED, "a hypothesis of the problem", claim=claim)
        if _is_definition(claim):
            return Step(line.latex, Verdict.ASSUMED, "a definition", claim=claim)
        if theorem := self.prove(claim):
            return judge.confirm(theorem, latex=line.latex)
        if set_to_zero and self.is_stationarity(claim):
            return judge.assume(claim, "set to zero", self.facts, latex=line.latex)
        return self.unproved(claim, line.latex)

    def is_stationarity(self, claim: Relation) -> bool:
        return claim.sign == "=" and claim.right == s.ZERO and isinstance(claim.left, s.Derivative)

    def unproved(self, claim: Relation, latex: str) -> Step:
        step = judge.judge(claim, [*self.hypotheses, *self.suppositions()], latex=latex)
        return step

    def suppositions(self) -> list[Relation]:
        found = (each for fact in (*self.facts, *self.premises) for each in fact.hypotheses)
        return [each for each in dict.fromkeys(found) if each not in self.hypotheses]

    def prove(self, claim: Relation) -> Theorem | None:
        """A theorem, without the premises if it can be had so, and with no side condition that can be proved."""
        with suppress(TooMuchWork, ShapeError):
            common_shape((claim.left, claim.right))
            theorem = prove(claim, self.facts) or (prove(claim, self.facts + self.premises) if self.premises else None)
            return theorem and self.discharged(theorem)
        return None

    def discharged(self, theorem: Theorem) -> Theorem:
        for condition in theorem.side_conditions:
            with suppress(TooMuchWork):
                proof = prove(condition, self.facts)
                if proof and condition not in proof.side_conditions:
                    theorem = kernel.discharge(theorem, proof)
        return theorem

    def induction(self, move: Move) -> Iterator[Prose | Chain]:
        [[line]] = move.chains
        claim = substitute(line.claim, self.fixed)
        plan = kernel.induction_on(claim, move.induction)
        if plan is None:
            reason = f"induction needs an index that starts at a number, and {move.induction} does not"
            yield Chain((Step(line.latex, Verdict.UNDECIDED, reason, claim=claim),), move.boxed)
            return
        base = replace(self, facts=[*self.facts], premises=[])
        supposed = [*self.facts, *map(kernel.assume, plan.hypotheses)]
        step = replace(self, facts=supposed, premises=[], fixed={**self.fixed, move.induction: plan.fixed})
        cases = base.body(move.base) + step.body(move.next)
        theorem = kernel.induction(claim, move.induction, lambda case: (base if case == plan.base else step).prove(case))
        self.remember(theorem := theorem and self.discharged(theorem))
        judged = judge.confirm(theorem, latex=line.latex) if theorem else self.unproved(claim, line.latex)
        yield Chain((judged,), move.boxed)
        yield from cases

    def goal(self, line: Line) -> Goal:
        """Proved only from hypotheses of the problem that some point satisfies, wherever the goal is defined."""
        self.premises.clear()
        theorem = self.prove(line.claim)
        if theorem is None:
            verdict = self.unproved(line.claim, line.latex).verdict
            return Goal(line.latex, Verdict.TESTED if verdict == Verdict.PROVED else verdict)
        own = set(theorem.hypotheses) <= set(self.hypotheses)
        defined = set(theorem.side_conditions) <= set(definedness(line.claim) or ())
        if not (own and defined and satisfiable(self.hypotheses)):
            return Goal(line.latex, Verdict.UNDECIDED)
        return Goal(line.latex, judge.confirm(theorem).verdict)


def _is_definition(claim: Relation) -> bool:
    return claim.sign == "=" and isinstance(claim.left, s.Symbol) and definition_of(claim.left) == claim.right
