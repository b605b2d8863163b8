"""The textbook statements of lemmas.toml, and the rule that cites one."""

import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from derive.notation import syntax as s
from derive.notation.context import Context
from derive.notation.parser import parse_relation
from derive.notation.shapes import SCALAR, Shape, shape_of
from derive.notation.syntax import Declaration, Expr, Index, Relation, Size
from derive.notation.trees import N, free_indices, fresh_name, substitute, transform, walk
from derive.proof.kernel.order import declared_bounds
from derive.proof.kernel.theorem import Search, Theorem, deduce
from derive.proof.relations import is_finite, is_whole

# In a lemma the index i runs from m to n, j is one of its values, t runs from m on, and d is a dimension.
_M, _N, _J = Size("m", 0), Size("n", 0), Size("j", 0)
_LETTERS = Context().with_index("i", s.Range(_M, _N)).with_index("t", s.Range(_M, s.INFINITY))


@dataclass(frozen=True)
class Lemma:
    """One form of a lemma: its claim holds for all sizes and values that meet the hypotheses."""

    name: str
    symbols: tuple[Declaration, ...]
    hypotheses: tuple[Relation, ...]
    claim: Relation


@dataclass(frozen=True)
class Value:
    """What stands for a size or a symbol of a lemma: an expression in the symbol's indices, so named."""

    body: Expr
    indices: tuple[str, ...] = ()


@cache
def _entries() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("lemmas.toml").read_text(encoding="utf-8"))


def lemma_names() -> tuple[str, ...]:
    return tuple(_entries())


def lemma_statement(name: str) -> str:
    """The lemma in Markdown, from the same text that the kernel reads."""

    def listed(formulas: list[str]) -> str:
        *rest, last = (f"${formula}$" for formula in formulas)
        return f"{', '.join(rest)} and {last}" if rest else last

    entry = _entries()[name]
    if "words" in entry:
        return str(entry["words"])
    opening = f"Let {listed(entry['symbols'])}" if "symbols" in entry else ""
    opening += f", with {listed(entry['given'])}" if "given" in entry else ""
    return f"{opening}. Then {listed(entry['claims'])}." if opening else f"{listed(entry['claims'])}."


@cache
def lemma_forms(name: str) -> tuple[Lemma, ...]:
    entry = _entries()[name]
    context = _LETTERS.declare(*entry.get("symbols", ()))
    given = tuple(parse_relation(text, context) for text in entry.get("given", ()))
    claims = (parse_relation(text, context) for text in entry.get("claims", ()))
    return tuple(
        Lemma(name, context.declarations, given + each.where, replace(each, where=())) for each in claims
    )


def cite(
    lemma: Lemma, values: Mapping[str, Value], where: tuple[Relation, ...], search: Search
) -> Theorem | None:
    """A lemma at values that lie in its declared sets and meet its hypotheses."""
    if lemma not in lemma_forms(lemma.name) or not all(is_finite(value.body) for value in values.values()):
        return None
    outer = {
        name for part in (*where, *(value.body for value in values.values())) for name in free_indices(part)
    }
    parts = [part for relation in (lemma.claim, *lemma.hypotheses) for part in walk(relation)]
    premises = list(lemma.hypotheses)
    for size in dict.fromkeys(part for part in parts if isinstance(part, Size)):
        if not is_whole(values[size.name].body) or shape_of(values[size.name].body) != SCALAR:
            return None
        premises.append(Relation("<=", s.number(size.least), size))
    for declared in dict.fromkeys(part.declaration for part in parts if isinstance(part, s.Symbol)):
        symbol = s.Symbol(declared, declared.indices)
        if not _fits(
            values[declared.name],
            declared,
            Shape(*(instantiated(axis, values, outer) for axis in declared.shape)),
        ):
            return None
        premises += declared_bounds(symbol)
    claim = replace(instantiated(lemma.claim, values, outer), where=where)
    premises = [instantiated(premise, values, outer) for premise in premises]
    bound = [fresh_name(index.name, outer) for index in _LETTERS.indices]
    return deduce(claim, lemma.name, premises, search, bound=bound, lemma=lemma.name)


def instantiated(node: N, values: Mapping[str, Value], taken: Collection[str]) -> N:
    """Part of a lemma with values for its sizes and symbols, and indices whose names are not taken."""

    def change(part: Any) -> Any:
        match part:
            case Index(name, axis):
                return Index(fresh_name(name, taken), axis)
            case Size(name):
                return values[name].body
            case s.Symbol(declared, indices):
                value = values[declared.name]
                return substitute(value.body, dict(zip(value.indices, indices, strict=True)))
        return part

    return transform(node, change)


def _fits(value: Value, declared: Declaration, shape: Shape) -> bool:
    """Whether a value has the shape and the kind that a lemma's symbol is declared with."""
    whole = is_whole(value.body) or not declared.domain.integer
    definite = _is_positive_definite(value.body) or not declared.domain.positive_definite
    return whole and definite and shape_of(value.body) == shape


def _is_positive_definite(matrix: Expr) -> bool:
    match matrix:
        case s.Symbol(declared, indices) if declared.definition is None:
            return declared.domain.positive_definite and len(indices) == len(declared.indices)
        case s.Pow(base, s.Number(exponent) | s.Neg(s.Number(exponent))) if exponent.denominator == 1:
            return _is_positive_definite(base)
    return isinstance(matrix, s.Identity)
