"""The line of argument within one part of a document: what is in force, and what each step adds to it."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from derive.checking.answers import Answers, with_signs
from derive.checking.links import Link
from derive.checking.premises import Premise, Premises, before_slips, slips_of
from derive.checking.symbols import bearing_on, derivatives_in, symbols_of
from derive.checking.trials import Ground, Outcome, Version
from derive.evaluator.probing import fails, holds, satisfiable
from derive.notation.building import equation
from derive.notation.document.formula import Formula
from derive.notation.syntax import ZERO, Comparison, Declaration, Expr, Relation, Symbol
from derive.notation.trees import free_indices
from derive.proof.verdicts import Verdict

_REMEMBERED = 6
_TRANSITIVE: dict[frozenset[str | None], Comparison] = {
    frozenset(): "=",
    **dict.fromkeys((frozenset({"<"}), frozenset({"<", "<="})), "<"),
    **dict.fromkeys((frozenset({">"}), frozenset({">", ">="})), ">"),
    frozenset({"<="}): "<=",
    frozenset({">="}): ">=",
}


@dataclass
class Chain:
    """What is known of a chain so far."""

    head: Expr | None = None
    last: Expr | None = None
    shown: Expr | None = None  # the last expression, as it was read to make its equation hold
    line: int = 0
    subject: Symbol | None = None  # the parameter or responsibility that it gives, under a model
    anchor: Expr | None = None  # what its expressions equal, once it is an equation and no identity
    premises: tuple[Premise, ...] = ()
    slips: tuple[int, ...] = ()
    sound: bool = True  # every link so far holds, and follows no slip
    sign: Comparison | None = "="  # between the head and the last expression, if the signs so far give one
    verdict: Verdict = Verdict.PROVED  # the weakest so far
    lead: str = ""
    differentiates: bool = False
    open: bool = False  # it may be a premise, but could not be judged

    @property
    def equal(self) -> bool:
        return self.sign == "="

    def join(self, sign: str) -> None:
        """a ≤ b = c < d gives a < d."""
        self.sign = _TRANSITIVE.get(frozenset((self.sign, sign)) - {"="})

    @property
    def is_derivative(self) -> bool:
        return self.equal and (self.differentiates or bool(self.head and derivatives_in(self.head)))

    @property
    def variables(self) -> frozenset[Declaration]:
        return variables_of(self.head) if self.head else frozenset()


def variables_of(expr: Expr) -> frozenset[Declaration]:
    return frozenset().union(*(symbols_of(derivative.variable) for derivative in derivatives_in(expr)))


@dataclass(frozen=True)
class Equation:
    """A line that holds only under premises, or at a model's solution."""

    relation: Relation
    premises: tuple[Premise, ...]
    formula: Formula
    chain: int


class Argument:
    def __init__(self, assumptions: Sequence[Relation], answers: Answers | None) -> None:
        self.assumptions, self.answers = assumptions, answers
        self.premises = Premises()
        self.equations: deque[Equation] = deque(maxlen=_REMEMBERED)
        self.gradients: deque[Chain] = deque(maxlen=_REMEMBERED)
        self.slipped: deque[Chain] = deque(maxlen=_REMEMBERED)  # wrong values, and second readings
        self.suppositions: deque[tuple[Relation, int]] = deque(maxlen=_REMEMBERED)
        self.signs: dict[Declaration, int] = {}  # that earlier lines have given to a model's multipliers
        self.previous_chain: Chain | None = None
        self.previous_link: Link | None = None

    def source_of(self, link: Link) -> Equation | None:
        """The equation from which a link is drawn: by an arrow, or by standing right after it."""
        earlier = [one for one in self.equations if one.chain != link.passage.chain]
        if not earlier or not link.first:
            return None
        latest = earlier[-1]
        adjacent = self.previous_link and self.previous_link.passage.chain == latest.chain
        by_arrow = link.statement.arrow and latest.chain == link.passage.follows
        return latest if adjacent or by_arrow else None

    def follows_an_open_line(self, link: Link) -> bool:
        return link.first and bool(self.previous_chain and self.previous_chain.open)

    def in_keeping(self, chain: Chain, versions: list[Version]) -> list[Version]:
        """The middle of a = b = c cannot mean one thing to the left and another to the right."""
        shown = chain.shown
        if shown is None or all(one.written.left != shown for one in versions):
            return versions
        return [
            one
            for one in versions
            if one.written.left == shown or not fails(equation(shown, one.written.left), self.assumptions)
        ]

    def grounds(self, link: Link, chain: Chain, claim: Relation) -> Iterator[Ground]:
        """What the claim may rest on. They come one by one, so a model is derived only if need be."""
        yield Ground()
        if self.answers is None:
            yield from self._own_grounds(link, claim)
        elif (subject := self.answers.subject(claim)) is None or self._has_own_multiplier(
            self.answers, claim
        ):
            yield from self._own_grounds(link, claim)
            yield from self._model_grounds(self.answers, link, chain, claim)
        else:
            yield from self._answer_grounds(self.answers, claim, subject)
            if slips_of(related := self.premises.related(claim)):
                yield self._ground([one for one in related if one.slips], decisive=False)

    def _ground(self, premises: Sequence[Premise], *, decisive: bool = True) -> Ground:
        return Ground(tuple(premises), tuple(self.premises.consequences(premises)), decisive=decisive)

    def _own_grounds(self, link: Link, claim: Relation) -> Iterator[Ground]:
        related = self.premises.related(claim)
        nearest = self.premises.nearest(claim, self.equations[-1].premises if self.equations else ())
        if nearest and nearest != related:
            yield self._ground(nearest)
        if related:
            yield self._ground(related)
        if slips_of(related) and not self._continues_a_slip(link, claim):
            yield self._ground(before_slips(related), decisive=False)

    def _continues_a_slip(self, link: Link, claim: Relation) -> bool:
        """The next line of a derivation must follow from the slip. Elsewhere, what was right stays right."""
        source = self.source_of(link)
        next_row = (
            source and source.formula is link.formula and symbols_of(claim) <= symbols_of(source.relation)
        )
        direct = source and (link.statement.arrow or next_row)
        return bool(direct) and all(claim != earlier.relation for earlier in self.equations)

    def _has_own_multiplier(self, answers: Answers, claim: Relation) -> bool:
        """The author's own premise fixes the multiplier's sign and scale."""
        multipliers = answers.multipliers_in(claim)
        return any(multipliers & premise.unknowns for premise in self.premises.live)

    def _answer_grounds(self, answers: Answers, claim: Relation, subject: Symbol) -> Iterator[Ground]:
        if answers.is_about_r(subject):
            yield Ground(answers=(answers.responsibility,), source="against the model's posterior")
        elif updates := answers.updates_for(claim, subject):
            against = Ground(answers=tuple(updates), source="against the derived M-step")
            yield from self._with_each_sign(answers, claim, against)

    def _with_each_sign(self, answers: Answers, claim: Relation, ground: Ground) -> Iterator[Ground]:
        for place, signs in enumerate(answers.conventions(claim, self.signs)):
            other = any(sign < 0 for _, sign in signs)
            yield Ground(
                answers=tuple(with_signs(answer, signs) for answer in ground.answers),
                source=ground.source + ", with the other sign of the multiplier" * other,
                decisive=ground.decisive and not place,
                signs=signs,
            )

    def _model_grounds(self, answers: Answers, link: Link, chain: Chain, claim: Relation) -> Iterator[Ground]:
        """A line may hold by Bayes' rule, or be an equation on the way to an update. It cannot use both."""
        if answers.model.responsibility in symbols_of(claim) and answers.has_parameters(claim):
            bayes = Ground(answers=(answers.responsibility,), source="by Bayes' rule", decisive=False)
            yield from [bayes] * (not self._is_idle(claim, bayes))
        rewrites = not (link.first or chain.anchor) or derivatives_in(claim) or answers.is_about_q(claim)
        if rewrites or self._has_own_multiplier(answers, claim) or claim.sign != "=":
            return
        if updates := answers.updates_for(claim, None):
            at_m_step = Ground(answers=tuple(updates), source="at the derived M-step", decisive=False)
            grounds = self._with_each_sign(answers, claim, at_m_step)
            yield from (ground for ground in grounds if not self._is_idle(claim, ground))

    def _is_idle(self, claim: Relation, ground: Ground) -> bool:
        """Whether the claim would hold there whatever its slip, so that it is meant for all values.

        At the M-step, any two multiples of a gradient are 0. By Bayes' rule, Jensen's bound is met both ways.
        """
        facts = bearing_on([claim, *ground.answers], [*self.assumptions, *ground.answers])
        if claim.sign in ("<=", ">="):
            return holds(replace(claim, sign="="), facts)
        sides = claim.left, claim.right
        return claim.sign == "=" and ZERO not in sides and holds(replace(claim, right=ZERO), facts)

    def note_supposition(self, claim: Relation, line: int) -> None:
        """One that says something of the symbols or sizes. A range of an index does not."""
        of_indices = free_indices(claim) and not symbols_of(claim)
        if not of_indices and all(claim != known for known, _ in self.suppositions):
            self.suppositions.append((claim, line))

    def suppose(self, link: Link, chain: Chain, premise: Premise, replacing: Sequence[Premise] = ()) -> None:
        self.premises.add(premise, replacing)
        chain.premises = (premise,)
        self.equations.append(Equation(premise.relation, (premise,), link.formula, link.passage.chain))

    def record(self, link: Link, chain: Chain, outcome: Outcome) -> None:
        """Take note of a claim that has been judged."""
        step, claim = outcome.step, outcome.version.written
        is_exact = claim.sign == "=" and claim == outcome.version.claim
        chain.shown = claim.right if step.verdict.holds and is_exact else None
        if step.verdict == Verdict.REFUTED:
            self._record_slip(link, chain, outcome)
        elif step.verdict.holds and not outcome.ground.bare:
            if step.theorem and not outcome.ground.answers:
                self.premises.remember(step.theorem, outcome.premises)
            self.signs.update(outcome.ground.signs)
            source = self.source_of(link)
            inherited = source.premises if source and outcome.ground.answers else ()
            chain.premises = tuple(dict.fromkeys((*chain.premises, *outcome.premises, *inherited)))
            chain.anchor = chain.anchor or (claim.left if claim.sign == "=" else None)
            self.equations.append(Equation(claim, chain.premises, link.formula, link.passage.chain))

    def _record_slip(self, link: Link, chain: Chain, outcome: Outcome) -> None:
        """A refuted equation replaces the premises that it came from."""
        claim, source = outcome.version.written, self.source_of(link)
        chain.slips += (link.line,)
        if chain.anchor and chain.equal:
            claim, came_from = equation(chain.anchor, claim.right), chain.premises
        elif source and (link.statement.arrow or self._solves(claim, source)):
            came_from = source.premises
        elif (
            link.first
            and not chain.is_derivative
            and (chain.subject or link.before_arrow or link.statement.arrow)
        ):
            came_from = ()
        else:
            return
        alone = not (came_from or link.before_arrow or link.statement.arrow)
        if alone or outcome.version.claim != outcome.version.written:
            return
        others = [one for one in self.premises.related(claim) if one not in came_from]
        if not satisfiable([*self.assumptions, claim]):
            return
        if others and not satisfiable([*self.assumptions, *(one.relation for one in others), claim]):
            came_from += tuple(others)
        variables = frozenset().union(*(one.variables for one in came_from))
        slips = (*slips_of(came_from), link.line)
        premise = Premise(claim, link.line, slips, variables, tuple(before_slips(came_from)))
        chain.anchor = chain.anchor or (claim.left if claim.sign == "=" else None)
        self.suppose(link, chain, premise, came_from)

    def _solves(self, claim: Relation, source: Equation) -> bool:
        """With no arrow, a line comes from the one above if it is about the same unknowns."""
        about = frozenset().union(*(one.variables or one.unknowns for one in source.premises))
        symbols = symbols_of(claim)
        return not derivatives_in(claim) and bool(symbols & about or symbols <= symbols_of(source.relation))

    def advance(self, link: Link, chain: Chain, right: Expr | None) -> None:
        """Move on to the next link."""
        if not link.statement.aside:
            self.previous_link, self.previous_chain = link, chain
        if chain.anchor is None or not chain.is_derivative:
            chain.last = right
        for kept, belongs in ((self.gradients, chain.is_derivative), (self.slipped, chain.slips)):
            if belongs and not any(chain is known for known in kept):
                kept.append(chain)
