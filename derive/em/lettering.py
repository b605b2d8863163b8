"""The letters in which a model is written: its own `[notation]`, or a sheet's."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from itertools import chain, count
from typing import TYPE_CHECKING, Any

from derive.notation import syntax as s
from derive.notation.building import subtract
from derive.notation.context import Context
from derive.notation.declarations import parse_declaration
from derive.notation.syntax import Declaration, Index, Range, Size
from derive.notation.tomlfile import Table
from derive.notation.trees import children

if TYPE_CHECKING:
    from derive.em.model import Model

NOTATION_KEYS = (
    "sample", "component", "weight", "responsibility", "multiplier", "sizes", "symbols", "first",
    "old", "new",
)  # fmt: skip
_PROBABILITY = s.Domain(s.ZERO, s.ONE)


def counting_letters(context: Context) -> set[str]:
    """Those of the sizes and the indices."""
    return {*context.sizes, *(index.name for index in context.indices)}


def letters_in_use(context: Context) -> set[str]:
    return counting_letters(context) | {each.name for each in context.declarations}


def unused_name(names: Iterable[str], context: Context, arity: int | None = None) -> str:
    """The first name that no symbol has, or none with this many indices. Else the last, with primes."""
    taken = {each.name for each in context.declarations if arity in (None, len(each.indices))}
    if not arity:
        taken |= counting_letters(context)
    *_, last = names = tuple(names)
    return next(name for name in chain(names, (last + "'" * n for n in count(1))) if name not in taken)


@dataclass(frozen=True)
class Letters:
    """What comes with every model, before its own symbols are declared."""

    notation: Table
    sample: str
    component: str
    context: Context

    def indices(self, context: Context) -> tuple[Index, Index]:
        by_name = {index.name: index for index in context.indices}
        return by_name[self.sample], by_name[self.component]

    def latent(self, context: Context) -> tuple[Declaration, Declaration]:
        """The weights and the responsibilities."""
        i, k = self.indices(context)
        weight = Declaration(r"\pi", (k,), domain=replace(_PROBABILITY, low_open=True))
        responsibility = Declaration(unused_name(("r", r"\gamma"), context, 2), (i, k), domain=_PROBABILITY)
        return (
            _as_written(weight, self.notation, "weight", context),
            _as_written(responsibility, self.notation, "responsibility", context),
        )

    def multiplier(self, context: Context) -> Declaration:
        usual = Declaration(unused_name((r"\lambda", r"\nu", r"\eta"), context, 0))
        return _as_written(usual, self.notation, "multiplier", context)


def read_letters(notation: Table, densities: int) -> Letters:
    sample, component = _letter(notation, "sample", "i"), _letter(notation, "component", "k")
    if sample == component:
        raise notation.error("component", f"{sample} counts the data points.", "Choose another letter.")
    sizes = notation.table("sizes")
    points = Size(_letter(sizes, "N", "N"))
    components = Size(_letter(sizes, "K", "K")) if densities == 1 else s.number(densities)
    context = (
        Context().with_index(sample, Range(s.ONE, points)).with_index(component, Range(s.ONE, components))
    )
    return Letters(notation, sample, component, context)


def rewritten(model: Model, notation: Table) -> Model:
    """The same model in the notation that the table asks for."""
    notation.only(NOTATION_KEYS)
    if not notation.values:
        return model
    model = _with_letters(model, notation)
    if (first := notation.integer("first", 1)) != 1:
        model = _counted_from_zero(model, notation, first)
    roles = {
        "weight": model.weight,
        "responsibility": model.responsibility,
        "multiplier": model.multipliers[0],
    }
    for key, old in roles.items():
        model = _redeclared(model, old, _as_written(old, notation, key, model.context), notation, key)
    for text in notation.texts("symbols"):
        model = _with_template(model, notation, text)
    old_mark, new_mark = (
        notation.text(key, mark) for key, mark in zip(("old", "new"), model.marks, strict=True)
    )
    for key, mark in (("old", old_mark), ("new", new_mark)):
        if not re.fullmatch(r"|old|new|\*|\([a-z]([+-]1)?\)", mark):
            raise notation.error(
                key, f"'{mark}' is no iteration label.", 'Use "(t)", "(t+1)", "old" or "new".'
            )
    return replace(model, marks=(old_mark, new_mark))


def _letter(table: Table, key: str, default: str) -> str:
    letter = table.text(key, default)
    if not re.fullmatch(r"[A-Za-z]|\\[A-Za-z]+", letter):
        raise table.error(key, f"'{letter}' is not one letter.", f'Write, for example, "{default}".')
    return letter


def _parsed(text: str, notation: Table, key: str, context: Context) -> Declaration:
    with notation.reading(key, text):
        return parse_declaration(text + r" \in \mathbb{R}", context)


def _as_written(usual: Declaration, notation: Table, key: str, context: Context) -> Declaration:
    """The symbol under the name and template that the key gives it."""
    if key not in notation:
        return usual
    written = _parsed(notation.text(key), notation, key, context)
    if written.indices and set(written.indices) != set(usual.indices):
        wanted = " and ".join(index.name for index in usual.indices) or "none"
        raise notation.error(key, f"it has the wrong indices. It needs {wanted}.", "Change its subscript.")
    template = written.template
    if written.indices not in ((), usual.indices):
        template = re.sub("#([12])", lambda at: f"#{3 - int(at[1])}", template or written.name + "_{#1#2}")
    return replace(usual, name=written.name, template=template, mark=written.mark)


def _with_letters(model: Model, notation: Table) -> Model:
    """Other letters for indices and sizes. One that is in use is swapped with the one that it replaces."""
    context, sizes = model.context, notation.table("sizes")
    wanted = {size: _letter(sizes, size, size) for size in sizes.values if size in context.sizes}
    for key, index in (("sample", model.sample), ("component", model.component)):
        wanted[index.name] = _letter(notation, key, index.name)
    for key in sizes.values.keys() - context.sizes.keys():
        if sizes.text(key) not in context.sizes:
            raise sizes.error(
                key, "the model has no such size.", f"Its sizes are {', '.join(context.sizes)}."
            )
    names = {new: old for old, new in wanted.items()} | wanted
    clashes = {each.name for each in context.declarations if not each.indices} & {*wanted.values()}
    if clashes or len({*wanted.values()}) < len(wanted):
        raise notation.error(
            "sizes", "one letter would have two meanings.", "Choose letters that are not in use."
        )

    def rename(part: Any) -> Any:
        return replace(part, name=names.get(part.name, part.name)) if isinstance(part, Index | Size) else part

    return _mapped(model, rename)


def _counted_from_zero(model: Model, notation: Table, first: int) -> Model:
    if first != 0:
        raise notation.error("first", "counting starts at 0 or at 1.", "Write first = 0, or leave it out.")
    formulas = (*model.densities, *model.constraints, model.prior or s.ONE)
    if model.labels or len(model.densities) > 1 or any(map(_numbers_an_index, formulas)):
        raise notation.error(
            "first", "this model gives a meaning to the numbers of its indices.", "Leave it out."
        )

    def shift(part: Any) -> Any:
        if not isinstance(part, Range) or part.first != s.ONE:
            return part
        last = part.last
        return Range(
            s.ZERO, s.number(last.value - 1) if isinstance(last, s.Number) else subtract(last, s.ONE)
        )

    return _mapped(model, shift)


def _numbers_an_index(node: s.Node) -> bool:
    """Whether an index serves as a number, or a number as an index."""
    match node:
        case s.Symbol(_, indices):
            return not all(isinstance(index, Index) for index in indices)
        case s.BigOp(_, _, body, conditions):
            return bool(conditions) or _numbers_an_index(body)
        case s.Shorthand(_, _, meaning):
            return _numbers_an_index(meaning)
    return isinstance(node, Index) or any(map(_numbers_an_index, children(node)))


def _with_template(model: Model, notation: Table, text: str) -> Model:
    written = _parsed(text, notation, "symbols", model.context)
    old = model.context.lookup(written.name, len(written.indices))
    if old is None:
        raise notation.error(
            "symbols", f"the model has no symbol {text}.", "Give its letter and all its indices."
        )
    return _redeclared(model, old, replace(old, template=written.template), notation, "symbols")


def _redeclared(model: Model, old: Declaration, new: Declaration, notation: Table, key: str) -> Model:
    if model.context.lookup(new.name, len(new.indices)) not in (None, old):
        raise notation.error(key, f"{new.name} already has a meaning.", "Choose another letter.")
    return _mapped(model, lambda part: new if part == old else part)


def _mapped(value: Any, change: Callable[[Any], Any]) -> Model:
    """Change every dataclass inside the value, declarations included, from the inside out."""

    def visit(part: Any) -> Any:
        if isinstance(part, tuple):
            return tuple(map(visit, part))
        if not is_dataclass(part) or isinstance(part, type | Mapping):
            return part
        return change(replace(part, **{each.name: visit(getattr(part, each.name)) for each in fields(part)}))

    changed: Model = visit(value)
    return changed
