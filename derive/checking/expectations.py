"""Expectations over a model's hidden components."""

from dataclasses import replace
from typing import Any

from derive.checking.symbols import symbols_of
from derive.em.model import Model
from derive.notation import syntax as s
from derive.notation.building import log, multiply, total
from derive.notation.syntax import Declaration, Expr, Index, Symbol
from derive.notation.trees import children, definition_of, free_indices, fresh_name, rebuild, transform, walk


def expected(value: Expr, component: Declaration, model: Model, under_prior: bool) -> Expr | None:
    """By linearity, down to functions of one z_i; the expectation of such a one is Σ_k r_ik f(k)."""
    hidden = {part for part in walk(value) if isinstance(part, Symbol) and part.declaration == component}
    if not hidden:
        return value
    z, *others = hidden
    if not others and free_indices(z).keys() <= free_indices(value).keys() and not _binds(value, z):
        names = {part.name for part in walk(value) if isinstance(part, Index)}
        k = Index(fresh_name(model.component.name, names), model.component.range)
        weight = Symbol(model.weight, (k,)) if under_prior else Symbol(model.responsibility, (*z.indices, k))
        return total(k, multiply(weight, transform(value, lambda part: k if part == z else part)))
    if (
        isinstance(value, s.Call)
        and value.function == "log"
        and isinstance(inner := value.arguments[0], s.BigOp)
    ):
        value = replace(inner, operator="sum", body=log(inner.body)) if inner.operator == "prod" else value
    random = [part for part in children(value) if component in symbols_of(part)]
    is_sum = isinstance(value, s.Add | s.Neg) or (isinstance(value, s.BigOp) and value.operator == "sum")
    if not (is_sum or (isinstance(value, s.Mul) and len(random) == 1)):
        return None
    parts = {
        part: expected(part, component, model, under_prior) if isinstance(part, Expr) else None
        for part in random
    }
    return None if None in parts.values() else rebuild(value, lambda part: parts.get(part, part))


def opened(value: Any, hidden: Declaration) -> Any:
    """With every shorthand and definition written out that hides a z."""
    if hidden not in symbols_of(value):
        return value
    if isinstance(value, s.Shorthand):
        return opened(value.meaning, hidden)
    meaning = definition_of(value) if isinstance(value, Symbol) else None
    return opened(meaning, hidden) if meaning else rebuild(value, lambda part: opened(part, hidden))


def _binds(value: Expr, z: Symbol) -> bool:
    return any(isinstance(part, s.BigOp) and part.index.name in free_indices(z) for part in walk(value))
