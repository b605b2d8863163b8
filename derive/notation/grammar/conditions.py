"""Conditions: in an indicator, under a sum, beside a case, or after a statement."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, cast

from derive.notation import syntax as s
from derive.notation.errors import NotationError
from derive.notation.forms import is_one_name
from derive.notation.grammar.sets import read_run, read_set
from derive.notation.syntax import Comparison, Expr, Relation
from derive.notation.tokens import Token, Tokens, has_sign, spell, split, unexpected, unwrap
from derive.notation.vocabulary import SIGNS

if TYPE_CHECKING:
    from derive.notation.grammar.reader import Reader

_FILLER = re.compile(
    r"(?:(?:if|for|all|each|every|any|when|whenever|where|with|provided|assuming|that|and|given)\b|\W)*", re.I
)
_JOINS = (",", ";", ":", r"\land", r"\forall", r"\mid", "&", r"\&", r"\quad")


def clauses(tokens: Tokens) -> list[list[Token]]:
    """One list for each condition. Commas also stand inside one: k = 1, ..., K and a, b > 0."""
    tokens = [
        token._replace(kind="other", text=",")
        if token.kind == "words" and _FILLER.fullmatch(token.text)
        else token
        for token in unwrap(tokens, "({")
    ]
    found: list[list[Token]] = []
    for part in filter(None, split(tokens, _JOINS)):
        comma = Token("other", ",", part[0].start, part[0].start)
        continues_run = (
            found
            and not has_sign(part)
            and has_sign(found[-1])
            and (part[0].kind == "number" or r"\dots" in (part[0].text, found[-1][-1].text))
        )
        if continues_run:
            found[-1] += [comma, *part]
        else:
            found.append(list(unwrap(part, "({")))
    return found


def read_conditions(reader: Reader, tokens: Tokens, quantifiers: bool = False) -> tuple[Relation, ...]:
    """With `quantifiers`, "for all k" is allowed, and says nothing: every free index is quantified."""
    quantifiers = quantifiers and bool(re.search(r"\bfor(all)?\b", spell(tokens).lower()))
    for token in tokens:
        if token.kind == "words" and not _FILLER.fullmatch(token.text):
            raise unexpected(token)
    relations: list[Relation] = []
    subjects: list[Tokens] = []
    for clause in clauses(tokens):
        if not has_sign(clause):
            subjects.append(clause)
            continue
        first = next(place for place, token in enumerate(clause) if token.kind == "sign")
        shared = [subject for subject in subjects if not (quantifiers and _is_index(reader, subject))]
        for subject in [*shared, clause[:first]]:
            relations += read_clause(reader, [*subject, *clause[first:]])
        subjects = []
    for subject in subjects:
        if not (quantifiers and is_one_name(subject) and not subject[0].text.startswith(r"\mathrm")):
            reader.read(subject, subject[-1].end)
            raise NotationError(subject[0].start, f"{spell(subject)} is no condition.", "Write a comparison.")
    return tuple(relations)


def _is_index(reader: Reader, tokens: Tokens) -> bool:
    return len(tokens) == 1 and tokens[0].kind == "letter" and not reader.context.lookup(tokens[0].text, 0)


def read_clause(reader: Reader, clause: Tokens) -> list[Relation]:
    signs = [token for token in clause if token.kind == "sign"]
    sides = split(clause, {sign.text for sign in signs})
    left = reader.read(sides[0], signs[0].start)
    if (span := read_span(reader, signs, sides[-1])) is not None:
        if span.symmetric:
            raise NotationError(signs[0].start, "this set is no condition.", "Declare it in the context.")
        return _within(left, span)
    relations = []
    for sign, side in zip(signs, sides[1:], strict=True):
        if SIGNS[sign.text] not in ("=", "!=", "<", "<=", ">", ">="):
            raise unexpected(sign)
        right = reader.read(side, sign.end)
        reader.inference.equate(side.range for side in (left, right) if isinstance(side, s.Index))
        relations.append(Relation(cast(Comparison, SIGNS[sign.text]), left, right))
        left = right
    return relations


def read_span(reader: Reader, signs: list[Token], tokens: Tokens) -> s.Domain | None:
    """The set of x ∈ S or k = 1, ..., K."""
    if len(signs) == 1 and signs[0].text == r"\in":
        return read_set(reader, tokens, signs[0].end)[1]
    return read_run(reader, tokens) if len(signs) == 1 and signs[0].text == "=" else None


def _within(member: Expr, domain: s.Domain) -> list[Relation]:
    is_whole = isinstance(member, s.Index | s.Size) or (
        isinstance(member, s.Symbol) and member.declaration.domain.integer
    )
    relations = []
    if domain.values:
        differences = (s.Add((member, s.Neg(s.number(value)))) for value in domain.values)
        return [Relation("=", s.Mul((s.ONE, *differences)), s.ZERO)]
    if domain.integer and not is_whole:
        relations.append(Relation("=", s.Call("floor", (member,)), member))
    own = member.range if isinstance(member, s.Index) else None
    if domain.low is not None and not (own and own.first == domain.low and not domain.low_open):
        relations.append(Relation(">" if domain.low_open else ">=", member, domain.low))
    if domain.high is not None and not (own and own.last == domain.high and not domain.high_open):
        relations.append(Relation("<" if domain.high_open else "<=", member, domain.high))
    return relations
