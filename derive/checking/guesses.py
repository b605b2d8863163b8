"""Checking with no context, where any failure may be only an assumption that nobody declared."""

import re
from collections.abc import Iterator
from dataclasses import replace

from derive.checking.excuses import undecided
from derive.checking.symbols import derivatives_in, sizes_of, symbols_of, written_symbols
from derive.checking.trials import Outcome
from derive.evaluator.probing import probe
from derive.notation import syntax as s
from derive.notation.building import equation, symbol, total
from derive.notation.syntax import ONE, ZERO, Declaration, Relation
from derive.notation.trees import walk
from derive.proof.verdicts import Step

_CAPITAL = re.compile(r"[A-MO-Z]|\\(?:Sigma|Lambda|Omega|Phi|Psi)")
_ADVICE = "it fails for the symbols as guessed, but may rest on an assumption; declare a context to decide"


def with_caution(outcome: Outcome) -> Step:
    """A refutation stands only for arithmetic, or for a rewriting that no usual assumption would save."""
    claim, step = outcome.version.claim, outcome.step
    if not any(isinstance(part, s.Symbol | s.Size | s.Opaque) for part in walk(claim)):
        return step
    if not _is_a_rewriting(outcome) or not (step.counterexample and step.counterexample.values):
        return undecided(step, _ADVICE)
    findings = [probe(claim, [*outcome.facts, *usual]) for usual in _usual_assumptions(claim)]
    if any(finding.outcome == "held" for finding in findings) or findings[0].outcome != "refuted":
        return undecided(step, _ADVICE)
    return replace(step, counterexample=findings[0].counterexample)


def commutes_capitals(outcome: Outcome) -> bool:
    """Whether the step multiplies two capitals that were guessed to be numbers."""
    for part in walk(outcome.version.claim):
        written = written_symbols(part) if isinstance(part, s.Mul) else ()
        if sum(not (d.shape or d.definition) and bool(_CAPITAL.fullmatch(d.name)) for d in written) > 1:
            return outcome.step.verdict.holds
    return False


def _is_a_rewriting(outcome: Outcome) -> bool:
    """An equality of scalars that gains and loses no symbol. Any other may state a fact about them."""
    claim = outcome.version.claim
    parts = list(walk(claim))
    if claim.sign != "=" or any(isinstance(part, s.Transpose | s.Identity | s.Indicator) for part in parts):
        return False
    if any(declared.shape for declared in symbols_of(claim)):
        return False
    if premises := outcome.ground.premises:
        return any(symbols_of(claim) == one.unknowns for one in premises)
    if derivatives_in(claim):
        return symbols_of(claim.right) <= symbols_of(claim.left) and claim.right != ZERO
    if isinstance(claim.left, s.Symbol) or isinstance(claim.right, s.Symbol):
        return False
    before, after = ((symbols_of(side), sizes_of(side)) for side in (claim.left, claim.right))
    return before[0] == after[0] and bool(before[0] or before[1] == after[1])


def _usual_assumptions(claim: Relation) -> Iterator[list[Relation]]:
    """That all is positive; then that a symbol is 0 or 1, is ±1, sums to 1 or is centred."""
    symbols = sorted(symbols_of(claim), key=lambda declared: declared.name)
    yield [Relation(">", symbol(declared), ZERO) for declared in symbols]
    each = [list(_usual_of(declared)) for declared in symbols]
    yield from ([usual] for options in each for usual in options)
    yield [options[-1] for declared, options in zip(symbols, each, strict=True) if declared.indices]


def _usual_of(declared: Declaration) -> Iterator[Relation]:
    value = symbol(declared)
    yield equation(s.Mul((value, value)), value)
    yield equation(s.Mul((value, value)), ONE)
    for index in declared.indices:
        yield equation(total(index, value), ZERO)
        yield equation(total(index, value), ONE)
