"""Solving equations for symbols, and rewriting with the solutions at every depth."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from derive.algebra import forms as f
from derive.algebra import powers, scope, signs, substitution, sums
from derive.algebra.instances import Equation, Sources, as_one_sum, instance, instances, is_summable
from derive.algebra.restatements import cleared
from derive.notation.syntax import Relation

MOST_PASSES = 12


@dataclass
class Rules:
    """Equations, each of the form atom - value = 0, that rewrite a symbol or a part of a sum."""

    solved: list[tuple[f.Atom, Equation]] = field(default_factory=list)

    def simplified(self, poly: f.Poly) -> tuple[f.Poly, Sources]:
        used: set[Relation] = set()

        def rule(atom: f.Atom) -> f.Poly | None:
            for subject, equation in self.solved:
                for zero in _instances_at(atom, subject, equation):
                    if zero.terms.get(((atom, 1),)) == 1:
                        used.update(equation.sources)
                        return f.lone(atom) - zero
            return None

        for _ in range(MOST_PASSES):
            before, poly = poly, substitution.rewritten(poly, rule)
            if poly is before:
                break
        return poly, frozenset(used)

    def add(self, subject: f.Atom, equation: Equation) -> None:
        """What was known of the subject is now known of its value."""
        self.solved.append((subject, equation))
        known = [bound for bounds in scope.current().known.values() for bound in bounds]
        if subject.head == "symbol":
            known.append(
                scope.Bound(subject, equation.variables, signs.atom_bounds(subject), equation.sources)
            )
        for bound in known:
            if subject.symbols <= bound.atom.symbols:
                with suppress(scope.Unsupported):
                    value, used = self.simplified(f.lone(bound.atom))
                    signs.learn(value, bound.interval, bound.variables, bound.sources | used)


def _instances_at(atom: f.Atom, subject: f.Atom, equation: Equation) -> Iterator[f.Poly]:
    if atom.head == subject.head == "symbol":
        for binding in substitution.matches(subject, atom, equation.variables, {}):
            if (zero := instance(equation, binding, f.ONE, ())) is not None:
                yield zero
    elif atom.head == subject.head and subject.symbols <= atom.symbols:
        for indices, factors in as_one_sum(((atom, 1),)):
            yield from instances(equation, indices, factors, only=((subject, 1),))


def eliminated(equations: Iterable[Equation], symbols: bool) -> tuple[Rules, list[Equation]]:
    """Turn equations into rules where they can be, and give the others as the rules leave them.

    Sums with a known total always become rules; with `symbols`, so do equations that give a symbol.
    An equation is also summed over each index, which is how a constraint removes a multiplier.
    """
    rules, kept = Rules(), list[Equation]()
    pending = deque(sorted(equations, key=lambda equation: len(equation.poly.symbols)))
    summed: set[f.Poly] = set()
    while pending:
        equation = pending.popleft()
        with suppress(scope.Unsupported):
            poly, used = rules.simplified(equation.poly)
            equation = replace(equation, poly=cleared(poly), sources=equation.sources | used)
            if equation.poly and equation.poly not in summed:
                summed.add(equation.poly)
                pending.extend(_totals(equation, rules))
            if solution := _solution(equation, symbols):
                label = solution[0].label
                pending.extend(
                    known for subject, known in rules.solved if subject.bound and label in subject.symbols
                )
                rules.add(*solution)
                pending.extend(kept)
                kept.clear()
            elif equation.poly:
                kept.append(equation)
    return rules, kept


def _totals(equation: Equation, rules: Rules) -> Iterator[Equation]:
    """The equation summed over one index, where a known total then simplifies it."""
    totals = Rules([pair for pair in rules.solved if pair[0].head == "sum"])
    for index in equation.variables:
        others = sums.without(equation.variables, index)
        independent = all(is_summable(other) or other.span[1] is None for other in others)
        if index in equation.poly.free and is_summable(index) and independent and totals.solved:
            poly, used = totals.simplified(sums.summation((index,), equation.poly))
            if used and len(poly.symbols) < len(equation.poly.symbols):
                yield Equation(others, poly, equation.sources | used)


def _solution(equation: Equation, symbols: bool) -> tuple[f.Atom, Equation] | None:
    """The atom with the simplest coefficient that the equation gives, and the equation solved for it."""
    poly, found = equation.poly, []
    for atom in dict.fromkeys(poly.atoms()):
        if atom.head == "sum" or (symbols and atom.head == "symbol" and not atom.two_values):
            slope = f.total(f.term((*m, (atom, -1)), c) for m, c in poly.terms.items() if (atom, 1) in m)
            rest = poly - slope * f.lone(atom)
            covers = poly.free.intersection(equation.variables) <= atom.free
            others = [other for part in (slope, rest) for other in part.all_atoms() if other.head == "symbol"]
            simpler = (
                all(_comes_before(other, atom) for other in others) if atom.head == "symbol" else not others
            )
            if slope and covers and simpler and signs.sign_bounds(slope).nonzero:
                found.append((len(slope.symbols), -len(atom.free), atom, slope, rest))
    if not found:
        return None
    *_, atom, slope, rest = min(found, key=lambda choice: choice[:3])
    return atom, replace(equation, poly=f.lone(atom) + rest * powers.power(slope, -1))


def _comes_before(other: f.Atom, subject: f.Atom) -> bool:
    """Whether it is another symbol, or an earlier member of the same sequence."""
    if other.label != subject.label:
        return True
    gaps = ((a - b).value for a, b in zip(subject.args, other.args, strict=True))
    return next((gap > 0 for gap in gaps if gap), False)
