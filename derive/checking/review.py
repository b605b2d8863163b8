"""One pass over a document's links. Each is a definition, a claim, a premise or an aside."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from derive.checking import excuses, openings
from derive.checking.advice import advice
from derive.checking.argument import Argument, Chain
from derive.checking.converse import both_ways
from derive.checking.eigenpairs import eigen_letters, with_a_spectrum
from derive.checking.goals import Scoreboard
from derive.checking.guesses import commutes_capitals, with_caution
from derive.checking.latent import with_data_set
from derive.checking.links import Link, links_of
from derive.checking.loading import Setting
from derive.checking.misreadings import misreading
from derive.checking.naming import Names
from derive.checking.prose import Mood
from derive.checking.remarks import gives_a_size, is_a_case, mood_of, recalls
from derive.checking.result import Aside
from derive.checking.rewordings import rewordings
from derive.checking.stand_ins import stand_ins
from derive.checking.symbols import derivatives_in, symbols_of
from derive.checking.trials import Outcome, Version, trial
from derive.checking.versions import versions_of
from derive.errors import InternalError, TooMuchWork
from derive.notation.context import Context
from derive.notation.document import Document
from derive.notation.errors import NotationError, UndeclaredSymbol
from derive.notation.reading import fits
from derive.notation.syntax import Relation
from derive.proof.verdicts import Step, Verdict, weakest


class Review:
    def __init__(self, setting: Setting, document: Document, *, grading: bool) -> None:
        self.answers, self.grading = setting.answers, grading
        self.names = Names(setting.context.with_macros("\n".join(document.macros)), self.answers)
        self.scoreboard = Scoreboard(self.context, self.answers)
        self.argument = Argument(self.context.assumptions, self.answers)
        self.chains: dict[int, Chain] = {}
        self.drawn: dict[Relation, int] = {}  # the equations that premises have given, with their lines
        self.eigen = eigen_letters(document, self.context)
        self.part = 0
        self.steps: list[Step] = []
        self.asides: list[Aside] = []
        for item in links_of(document, self.context, grading=grading):
            found = self.take(item) if isinstance(item, Link) else item
            if isinstance(found, Aside):
                self.names.context = with_data_set(found.latex, self.context)
                self.asides.append(found)
            else:
                self.steps.append(found)

    @property
    def context(self) -> Context:
        return self.names.context

    def take(self, link: Link) -> Step | Aside:
        if link.formula.part != self.part:
            self.part, self.argument = link.formula.part, Argument(self.context.assumptions, self.answers)
            self.names.start_a_part()
        chain = self.chains.setdefault(link.passage.chain, Chain(line=link.line, lead=link.lead))
        chain.join(link.sign.comparison)
        chain.differentiates |= link.first and link.differentiates
        try:
            found = self.judged_or_guessed(link, chain)
        except (TooMuchWork, RecursionError):
            found = Step("", Verdict.UNDECIDED, "it is past the limit on work")
        except InternalError as error:
            raise InternalError(f"line {link.line}: {error}") from error
        if isinstance(found, Aside):
            chain.sound = False
            return found
        sides = link.left.latex, link.right.latex
        chain.open |= found.verdict.open and (link.before_arrow or (chain.differentiates and "0" in sides))
        chain.sound &= not (found.depends_on or found.verdict.open or found.verdict == Verdict.REFUTED)
        self.argument.advance(link, chain, found.claim.right if found.claim and fits(found.claim) else None)
        if found.claim:
            self.names.note_use(found.claim)
        return link.place(found)

    def judged_or_guessed(self, link: Link, chain: Chain) -> Step | Aside:
        try:
            found, cause = self.judged(link, chain), None
        except NotationError as error:
            found, cause = _unread(link, chain, error), error
        if isinstance(found, Aside) or not found.verdict.open or self.context.guessed:
            return found
        if step := self.on_a_guess(link, chain, cause):
            return step
        if cause:
            self.names.note_unread(link)
        return found

    def on_a_guess(self, link: Link, chain: Chain, cause: NotationError | None) -> Step | None:
        """The step, if it holds on a guess at what the context lacks, which neither proves nor refutes."""
        for meant, context, guess in self.guesses(link, cause):
            trying = replace(chain)
            with suppress(NotationError):
                versions = versions_of(meant, trying, self.argument, context)
                if versions and (outcome := self.tried(meant, trying, versions, context)).step.verdict.holds:
                    chain.head, chain.subject = trying.head, trying.subject
                    self.argument.record(link, chain, outcome)
                    reason = f"{outcome.step.reason}; guessing that {guess}"
                    return replace(outcome.step, verdict=Verdict.TESTED, reason=reason, theorem=None)
        return None

    def guesses(self, link: Link, cause: NotationError | None) -> Iterator[tuple[Link, Context, str]]:
        yield from ((link, *guess) for guess in stand_ins(link, self.context, cause))
        for meant, words in rewordings(link, self.context, cause):
            try:
                meant.readings(self.context)
            except NotationError as error:
                yield from (
                    (meant, it, f"{words}, {more}") for it, more in stand_ins(meant, self.context, error)
                )
            else:
                yield meant, self.context, words
        if not cause and any(f"{declared.name}_" in link.latex for declared in self.eigen):
            yield from ((link, *guess) for guess in with_a_spectrum(self.eigen, self.context))

    def judged(self, link: Link, chain: Chain) -> Step | Aside:
        if not self.grading and not link.checked:
            with suppress(NotationError):
                self.names.define(link)
            return link.aside("is not checked, as a comment asks")
        if link.sign.comparison in ("in", "sim", "to", "order"):
            return link.aside("describes a symbol")
        if gives_a_size(link, self.context):
            with suppress(NotationError):
                self.argument.note_supposition(link.readings(self.context)[0].relation, link.line)
            return link.aside("gives a size or an index")
        if not is_a_case(link) and (step := self.names.define(link)):
            chain.head = chain.head or (step.claim.left if step.claim else None)
            if step.verdict == Verdict.ASSUMED:
                others = link.readings(self.context)[1:]
                self.argument.slipped.extend(Chain(chain.head, other.relation.right) for other in others)
            return step
        versions = versions_of(link, chain, self.argument, self.context)
        if not versions:
            return Step("", Verdict.UNDECIDED, "nothing says how near is meant, or what varies")
        if (line := self.drawn.get(versions[0].written)) and recalls(link):
            return link.aside(f"recalls line {line}")
        mood = mood_of(link, chain.lead, gives_a_parameter=bool(chain.subject))
        if mood == Mood.CLAIMED or (mood == Mood.SUPPOSED and derivatives_in(versions[0].claim)):
            return self.claimed(link, chain, versions)
        return self.mentioned(link, chain, versions, mood)

    def tried(self, link: Link, chain: Chain, versions: list[Version], context: Context) -> Outcome:
        grounds = self.argument.grounds(link, chain, versions[0].written)
        return trial(self.argument.in_keeping(chain, versions), grounds, context.assumptions)

    def mentioned(self, link: Link, chain: Chain, versions: list[Version], mood: Mood) -> Step | Aside:
        """What the words do not assert is no step. A displayed supposition is one, but is not at fault."""
        chain.sound = False
        if mood == Mood.SUPPOSED:
            self.argument.note_supposition(versions[0].claim, link.line)
        if mood != Mood.SUPPOSED or not link.formula.display:
            return link.aside(mood.value)
        step = self.tried(link, chain, versions, self.context).step
        reason = "it is supposed, not derived; if it is given, add it to the context"
        return excuses.undecided(step, reason) if step.verdict == Verdict.REFUTED else step

    def claimed(self, link: Link, chain: Chain, versions: list[Version]) -> Step | Aside:
        if unwritten := openings.implied_zero(self.argument, link, versions[0].written):
            self.steps.append(unwritten)
        outcome = self.tried(link, chain, versions, self.context)
        if not outcome.step.verdict.holds and (premise := self.premise(link, chain, outcome)):
            return premise
        if not outcome.step.verdict.holds and excuses.is_a_proviso(self.answers, outcome):
            return link.aside("is a proviso that a count is not zero")
        if outcome.step.verdict == Verdict.REFUTED:
            outcome = self.excused(link, chain, outcome)
        elif self.context.guessed and commutes_capitals(outcome):
            reason = "it holds for numbers, but capitals may be matrices; declare a context to decide"
            outcome = replace(outcome, step=excuses.undecided(outcome.step, reason))
        self.argument.record(link, chain, outcome)
        step = outcome.step
        if step.verdict.holds and outcome.premises:
            self.drawn.setdefault(outcome.version.written, link.line)
        if step.verdict == Verdict.REFUTED:
            step = replace(step, hint=advice(outcome, self.argument, self.context))
        elif step.verdict.holds and link.first and link.statement.arrow == "iff":
            step = both_ways(self.argument, link, outcome, guessed=self.context.guessed)
        self.score(link, chain, replace(outcome, step=step))
        return step

    def premise(self, link: Link, chain: Chain, outcome: Outcome) -> Step | None:
        """The step, if a relation that fails as a claim may be assumed."""
        claim = outcome.version.written
        if claim != outcome.version.claim or (self.answers and self.answers.subject(claim)):
            return None
        if step := self.names.redefine(link, claim) or self.next_iterate(link, claim):
            chain.head = step.claim.left if step.claim else None
            return step
        step = openings.set_to_zero(self.argument, link, chain, claim) or openings.opening(
            self.argument, link, chain, claim, self.context
        )
        return step if step and step.verdict != Verdict.REFUTED else None

    def next_iterate(self, link: Link, claim: Relation) -> Step | None:
        """A marked θ is a fresh symbol, unless it solves a premise about θ."""
        spoken_for = (one.variables or one.unknowns for one in self.argument.premises.live)
        if link.statement.arrow or any(symbols_of(claim.left) & unknowns for unknowns in spoken_for):
            return None
        return self.names.define_marked(link)

    def excused(self, link: Link, chain: Chain, outcome: Outcome) -> Outcome:
        """A refutation, unless the step follows a slip through or may rest on something unknown here."""
        if followed := excuses.follow_through(self.argument, chain, outcome):
            chain.slips += followed.step.depends_on
            return followed
        if self.argument.follows_an_open_line(link) and not chain.subject:
            chain.open = True
        reason = excuses.doubt(self.argument, link, chain, outcome, self.context)
        if reason := reason or misreading(link, outcome, self.names.unsure, self.eigen):
            return replace(outcome, step=excuses.undecided(outcome.step, reason))
        return replace(outcome, step=with_caution(outcome)) if self.context.guessed else outcome

    def score(self, link: Link, chain: Chain, outcome: Outcome) -> None:
        """A goal may be one link, or the two ends of a chain."""
        step, claim = outcome.step, outcome.version.written
        if step.verdict.open or (step.depends_on and step.verdict.holds) or claim != outcome.version.claim:
            return
        chain.verdict = weakest((chain.verdict, step.verdict))
        premises = [one.relation for one in (*outcome.premises, *chain.premises)]
        self.scoreboard.observe(claim, step.verdict, link.line, premises)
        if chain.head and chain.sign and chain.sound and not link.first:
            ends = replace(claim, sign=chain.sign, left=chain.head)
            self.scoreboard.observe(ends, chain.verdict, link.line, premises)


def _unread(link: Link, chain: Chain, error: NotationError) -> Step | Aside:
    mood = mood_of(link, chain.lead)
    if mood != Mood.CLAIMED and not (link.formula.display and mood == Mood.SUPPOSED):
        return link.aside(mood.value)
    if (
        link.names_a_maximiser
        and isinstance(error, UndeclaredSymbol)
        and error.name in (r"\theta", r"\Theta")
    ):
        return link.aside("names a maximiser")
    if "limit of" in error.cause or "limit on" in error.cause:
        return Step("", Verdict.UNDECIDED, error.cause)
    if error.offset < link.passage.base:
        return Step(
            "", Verdict.UNREAD, f"in the line that this one continues, {error.cause}", hint=error.remedy
        )
    line, column = link.formula.position(error.offset - link.passage.base)
    reason = f"line {line}, column {column}: {error.cause}"
    return Step("", Verdict.UNREAD, reason, hint=error.remedy, column=column * (line == link.line))
