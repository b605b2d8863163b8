"""Definitions: lines that give a name to something."""

import re
from contextlib import suppress
from dataclasses import replace

from derive.checking import prose
from derive.checking.answers import Answers, named_by
from derive.checking.latent import contexts_for
from derive.checking.links import Link
from derive.checking.marks import drop_marks
from derive.checking.stand_ins import like_a_declared
from derive.checking.symbols import symbols_of, written_symbols
from derive.evaluator.probing import holds
from derive.notation.building import equation, symbol, total
from derive.notation.context import Context
from derive.notation.errors import NotationError, UndeclaredSymbol
from derive.notation.reading import fits, read_definition, read_side
from derive.notation.statements import Side
from derive.notation.syntax import ONE, Declaration, Expr, Opaque, Relation, Shorthand, Symbol, Transpose
from derive.notation.tokens import Token, texts, unwrap
from derive.notation.trees import walk
from derive.proof.judge import assume
from derive.proof.verdicts import Step, Verdict

_GREEK = re.compile(r"\\(?:lambda|alpha|beta|gamma|eta|nu|mu|xi|kappa|rho)")
_NEVER_FRESH = (r"\mathbb{1}", r"\mathbb{I}", r"\mathbb{E}", r"\mathbb{P}")
_WORKED_OUT = re.compile(r"\\sum|\\.*\\")
_MOST_MULTIPLIERS = 3
_OPERATORS = frozenset(("+", "-", "/", r"\frac"))

Definition = tuple[Declaration, Context]  # the context has any multipliers that the definition brings in


class Names:
    """The context, as the document's own definitions extend it."""

    def __init__(self, context: Context, answers: Answers | None) -> None:
        self.context, self.answers = context, answers
        self._written: dict[Declaration, str] = {}  # the author's symbols, and how each was first written
        self.unsure: dict[Declaration, str] = {}  # symbols that may mean something else, and why
        self._used: set[str] = set()  # the names that this part of the document has mentioned

    def start_a_part(self) -> None:
        self._used = set()

    def note_use(self, claim: Relation) -> None:
        self._used.update(declared.name for declared in written_symbols(claim))

    def define(self, link: Link) -> Step | None:
        """The step, if the link defines a fresh symbol. A marked value of a known one is first a claim."""
        names_a_result = link.last and (link.sign.defines or bool(_WORKED_OUT.search(link.left.latex)))
        ways = [(link.left, link.right)] * link.first + [(link.right, link.left)] * names_a_result
        for name, meaning in ways if link.sign.comparison == "=" else ():
            if (
                _may_be_a_name(name)
                and not self._marked(name)
                and (found := _definition(name, meaning, self.context, link.lead))
            ):
                return self._adopt(link, *found)
        return None

    def define_marked(self, link: Link) -> Step | None:
        """The step, if the link defines a marked value of a symbol that has no definition itself."""
        marked = link.first and link.sign.comparison == "=" and self._marked(link.left)
        if not marked or marked.definition:
            return None
        with suppress(NotationError):
            found = _definition(link.left, link.right, self.context, link.lead)
            if found and marked not in symbols_of(symbol(found[0])):
                return self._adopt(link, *found)
        return None

    def _marked(self, name: Side) -> Declaration | None:
        """The symbol, if the side is a known one with a mark."""
        if not _may_be_a_name(name):
            return None
        with suppress(NotationError):
            named = read_side(name, self.context)
            if (found := named_by(named)) and found.declaration.mark:
                return found.declaration
        return None

    def redefine(self, link: Link, claim: Relation) -> Step | None:
        """A later part may give the author's own symbol a new meaning, before it has used the old one."""
        if not link.first or claim.sign != "=" or not self._may_take_the_letter(link, claim):
            return None
        try:
            found = _definition(link.left, link.right, self.context, link.lead, shadow=True)
        except NotationError:
            return None
        return found and self._adopt(link, *found)

    def _may_take_the_letter(self, link: Link, claim: Relation) -> bool:
        if isinstance(claim.left, Transpose):
            return "'" in link.left.latex and not fits(claim)  # μ′ is then a name, and no transpose
        if isinstance(claim.left, Shorthand) and any(isinstance(it, Opaque) for it in walk(claim.left)):
            return bool(self._own(link)) and bool(self._multipliers(claim.right))
        old = claim.left.declaration if isinstance(claim.left, Symbol) else None
        if old is None or old not in self._written:
            return False
        return old.name not in self._used or self._is_another_function(link, claim, old)

    def _own(self, link: Link) -> list[Declaration]:
        """The author's symbols with the letter of the left side, if that is a name."""
        letters = texts(link.left.tokens[:1]) if _may_be_a_name(link.left) else []
        return [declared for declared in self._written if [declared.name] == letters]

    def _multipliers(self, side: Expr) -> frozenset[Declaration]:
        found = self.answers.multipliers_in(equation(side)) if self.answers else frozenset()
        return frozenset(declared for declared in found if _GREEK.fullmatch(declared.name))

    def note_unread(self, link: Link) -> None:
        """A line that could not be read may have given the author's symbol a new meaning."""
        if link.first and link.sign.comparison == "=":
            reason = f"line {link.line}, which was not read, may give it a new meaning"
            self.unsure |= dict.fromkeys(self._own(link), reason)

    def _is_another_function(self, link: Link, claim: Relation, old: Declaration) -> bool:
        """L(π, λ) after L(θ) is a new function under an old letter. So is one announced as a Lagrangian."""
        now, before = (written.partition("(")[2] for written in (link.left.latex, self._written[old]))
        introduced = prose.introduces_a_lagrangian(link.lead) and not link.statement.arrow
        gained = self._multipliers(claim.right) - self._multipliers(claim.left)
        gains_a_multiplier = bool(gained) and "lagrang" in link.lead.lower()
        return introduced or gains_a_multiplier or bool(now and before and now != before)

    def _adopt(self, link: Link, declared: Declaration, context: Context) -> Step | None:
        """Take the symbol into the context. If it is the responsibility, the link remains a claim."""
        if own := self._as_responsibility(link, declared):
            self.context = context.declare(own)
            return None
        extended = context.declare(declared)
        claim = drop_marks(link.readings(extended)[0].relation, {declared})
        if claim.where:
            raise NotationError(link.sign.offset, "a definition cannot have a condition.", "Use `cases`.")
        has_a_value = equation(symbol(declared), symbol(declared))
        guessed = [it for it in written_symbols(claim) if it == like_a_declared(it.name, self.context)]
        notes = (f"; guessing that {it.name} is like the indexed {it.name}" for it in guessed)
        reason = f"defines {declared.name}{''.join(notes)}"
        step = assume(has_a_value, reason, context.assumptions, latex=link.latex)
        if step.verdict == Verdict.ASSUMED:
            self.context, self._written[declared] = extended, link.left.latex
            self.unsure |= dict.fromkeys(guessed, "it was guessed; add it to the context to decide")
        return replace(step, claim=claim)

    def _as_responsibility(self, link: Link, declared: Declaration) -> Declaration | None:
        """The symbol as a name for it, if the words say so or it shares a point among the components."""
        own = self.answers and self.answers.as_responsibility(declared)
        if not (self.answers and own):
            return None
        k = next(index for index in declared.indices if index.range == self.answers.model.component.range)
        value = symbol(declared)
        is_a_posterior = self.answers.has_parameters(equation(value)) and holds(
            equation(total(k, value), ONE)
        )
        is_named = prose.names_a_responsibility(link.lead) or holds(equation(symbol(own), value))
        return own if is_named or is_a_posterior else None


def _definition(
    name: Side, meaning: Side, context: Context, lead: str, *, shadow: bool = False
) -> Definition | None:
    name, meaning = _without_log(name, meaning)
    for _ in range(_MOST_MULTIPLIERS + 1):
        try:
            (usual, _), *_ = contexts_for(meaning.latex, context)
            declared = read_definition(name, meaning, usual, shadow=shadow)
        except UndeclaredSymbol as error:
            if _is_multiplier(error, name, meaning, lead):
                context = context.declare(rf"{error.symbol} \in \mathbb{{R}}")
            elif error.symbol[0] == "\\" and (parameter := like_a_declared(error.symbol, context)):
                context = context.declare(parameter)
            else:
                raise
            continue
        if declared is None or declared.definition is None or declared.name in _NEVER_FRESH:
            return None
        kept = [known for known in context.declarations if known.mark]
        value = drop_marks(equation(declared.definition), kept).left
        arguments = [
            d for d in written_symbols(value) if not (d.mark or d.indices or context.lookup(d.name, 0))
        ]
        return replace(declared, definition=value), context.declare(*arguments)
    return None


def _may_be_a_name(side: Side) -> bool:
    """A quick look, which spares most steps two attempts at reading."""
    kinds = [token.kind for token in side.tokens]
    return (
        kinds.count("letter") <= 1
        and not {"operator", "number"} & set(kinds)
        and not _OPERATORS & set(texts(side.tokens))
    )


def _without_log(name: Side, meaning: Side) -> tuple[Side, Side]:
    """log L = … defines L."""
    if name.empty or name.tokens[0].text not in (r"\log", r"\ln"):
        return name, meaning
    inside = Token("group", "(", meaning.start, meaning.end, meaning.tokens, ")")
    exponential = (name.tokens[0]._replace(text=r"\exp"), inside)
    return replace(name, tokens=tuple(unwrap(name.tokens[1:], "("))), replace(meaning, tokens=exponential)


def _is_multiplier(error: UndeclaredSymbol, name: Side, meaning: Side, lead: str) -> bool:
    """In a Lagrangian, an undeclared Greek letter that multiplies a bracket."""
    is_lagrangian = "lagrang" in lead.lower() or re.match(r"L|\\mathcal\{[LJ]\}|\\Lambda|\\ell", name.latex)
    before_a_bracket = re.search(re.escape(error.symbol) + r"\s*(?:\\cdot\s*)?[(\[]", meaning.latex)
    return bool(is_lagrangian and before_a_bracket and _GREEK.fullmatch(error.name))
