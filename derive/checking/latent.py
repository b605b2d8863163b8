"""The hidden components of a model: z_i, z_ik, p(X), p(X, Z) and expectations over them.

The model reads p(…) for one point and one component. This brings the other usual forms to that one.
"""

import re
from dataclasses import dataclass, replace
from typing import Any

from derive.checking.symbols import symbols_of
from derive.em.definitions import model_context
from derive.em.model import Model
from derive.lazy import lazy
from derive.notation import syntax as s
from derive.notation.applications import Application
from derive.notation.arguments import Argument
from derive.notation.building import equation, log, multiply, symbol, total
from derive.notation.context import Context
from derive.notation.syntax import Declaration, Expr, Index, Symbol
from derive.notation.trees import children, definition_of, free_indices, fresh_name, rebuild, transform, walk

_WRITES_Z = re.compile(r"(?<![A-Za-z\\])[zZ][_^]|\\[a-z]+ [zZ][_^]|[_^]\w[zZ][_^]")
_SUMS_OVER_Z = re.compile(r"\\sum_\{?[zZ](?![_^])")
_LEAVES_ROOM = re.compile(r"[(,] ?[a-z] ?(?:[,;)]|\\mid)|E\}?[\[(]")
_DATA_SET = re.compile(r"D|\\mathcal\{[DX]\}|\\\{.*\\\}.*|.*\\dots.*")
_CLASS = re.compile(r"= ?(?:C|\\mathcal\{C\})_\{?([a-z]'?)\}?$")


@dataclass(frozen=True)
class Latent:
    """A context's `interpret`. If `widely`, a bare x is all the data, and a bare E[…] is under the prior."""

    model: Model
    widely: bool = False
    summed: bool = False  # the step sums over a bare z, which may be all the z_i at once

    @lazy
    def _of_one_point(self) -> Any:
        return model_context(self.model).interpret

    @lazy
    def component(self) -> Declaration:
        """z_i"""
        span = self.model.component.range
        return Declaration("z", (self.model.sample,), domain=s.Domain(span.first, span.last, integer=True))

    def contexts(self, latex: str, context: Context) -> list[Context]:
        """The context for reading one step, with z declared if it needs that; then any second one."""
        taken = any(letter in context.by_letter or context.index(letter) for letter in "zZ")
        if _WRITES_Z.search(latex) and not (taken or _SUMS_OVER_Z.search(latex)):
            i, k, z = self.model.sample, self.model.component, symbol(self.component)
            one_hot = s.Indicator((equation(z, k),))
            context = context.declare(
                self.component,
                Declaration("Z", (i,), definition=z),
                *(Declaration(name, (i, k), definition=one_hot) for name in "zZ"),
            )
        elif r"\sum_z" in latex and not (taken or _WRITES_Z.search(latex)):
            context = context.with_index("z", self.model.component.range)
        summed = replace(self, summed=bool(_SUMS_OVER_Z.search(latex)))
        context = replace(context, interpret=summed) if summed.summed else context
        wide = replace(context, interpret=replace(summed, widely=True))
        return [context, wide] if _LEAVES_ROOM.search(latex) else [context]

    def __call__(self, application: Application) -> Expr | None:
        if application.name == "E":
            return self._expectation(application)
        if self.model.labels and any(map(self._is_all_data, application.of)):
            return None
        if any(
            one.latex.startswith("(") and not one.name for one in application.subscripts + application.given
        ):
            return None  # a tuple of parameters, which may or may not pick a component
        arguments = application.of + application.given
        i = next((one.indices[0] for one in arguments if self._is_of_a_point(one) and one.indices), None)
        of_all = i is None and any(map(self._is_all_data, arguments))
        of, given = (
            [self._for_point(one, i or self.model.sample) for one in part]
            for part in (application.of, application.given)
        )
        if of_all and self.summed and any(one.name in ("z", "Z") for one in arguments):
            return None
        meaning: Expr | None = self._of_one_point(replace(application, of=tuple(of), given=tuple(given)))
        return s.BigOp("prod", self.model.sample, meaning) if meaning and of_all else meaning

    def _data_name(self, argument: Argument) -> str | None:
        return next(
            (one.name for one in self.model.data if argument.name in (one.name, one.name.upper())), None
        )

    def _is_of_a_point(self, argument: Argument) -> bool:
        return bool(self._data_name(argument)) or argument.name in ("z", "Z")

    def _is_all_data(self, argument: Argument) -> bool:
        if name := self._data_name(argument):
            return (
                not argument.indices and (self.widely or argument.name != name) and "=" not in argument.latex
            )
        data = self.model.data[0].name
        listed = _DATA_SET.fullmatch(argument.latex) and (argument.name or data in argument.latex.lower())
        return bool(listed) and len(self.model.data) == 1 and "z" not in argument.latex.lower()

    def _for_point(self, argument: Argument, i: Expr) -> Argument:
        """The argument as x_i or as z_i = k."""
        if (name := self._data_name(argument)) or self._is_all_data(argument):
            indices = argument.indices if name and argument.indices else (i,)
            return Argument(argument.latex, name or self.model.data[0].name, indices)
        if argument.name not in ("z", "Z"):
            return argument
        point, value = argument.indices[:1] or (i,), argument.value
        if named := _CLASS.search(argument.latex):
            value = Index(named[1], self.model.component.range)
        elif len(argument.indices) == 2:
            value = argument.indices[1] if value in (None, s.ONE) else None
        elif value is None and "=" not in argument.latex and not (self.summed and argument.indices):
            value = argument.expr if isinstance(argument.expr, Index) else Symbol(self.component, point)
        return Argument(argument.latex, "z", point, value=value) if value else Argument(argument.latex)

    def _expectation(self, application: Application) -> Expr | None:
        value = application.of[0].expr if len(application.of) == 1 and not application.of[0].value else None
        if value is None or self.component not in symbols_of(value) or self.model.labels:
            return None
        under_prior = self.widely and not (application.given or application.subscripts)
        return self._expected(_opened(value, self.component), under_prior)

    def _expected(self, value: Expr, under_prior: bool) -> Expr | None:
        """By linearity, down to functions of one z_i; the expectation of such a one is Σ_k r_ik f(k)."""
        hidden = {
            part for part in walk(value) if isinstance(part, Symbol) and part.declaration == self.component
        }
        if not hidden:
            return value
        z, *others = hidden
        if not others and free_indices(z).keys() <= free_indices(value).keys() and not _binds(value, z):
            names = {part.name for part in walk(value) if isinstance(part, Index)}
            k = Index(fresh_name(self.model.component.name, names), self.model.component.range)
            weight = (
                Symbol(self.model.weight, (k,))
                if under_prior
                else Symbol(self.model.responsibility, (*z.indices, k))
            )
            return total(k, multiply(weight, transform(value, lambda part: k if part == z else part)))
        if (
            isinstance(value, s.Call)
            and value.function == "log"
            and isinstance(inner := value.arguments[0], s.BigOp)
        ):
            value = (
                replace(inner, operator="sum", body=log(inner.body)) if inner.operator == "prod" else value
            )
        random = [part for part in children(value) if self.component in symbols_of(part)]
        is_sum = isinstance(value, s.Add | s.Neg) or (isinstance(value, s.BigOp) and value.operator == "sum")
        if not (is_sum or (isinstance(value, s.Mul) and len(random) == 1)):
            return None
        expected = {
            part: self._expected(part, under_prior) if isinstance(part, Expr) else None for part in random
        }
        return None if None in expected.values() else rebuild(value, lambda part: expected.get(part, part))


def contexts_for(latex: str, context: Context) -> list[Context]:
    """The context in which to read a step, and any that gives it a second reading."""
    return context.interpret.contexts(latex, context) if isinstance(context.interpret, Latent) else [context]


def is_hidden(declared: Declaration, context: Context) -> bool:
    return isinstance(context.interpret, Latent) and declared == context.interpret.component


def _opened(value: Any, hidden: Declaration) -> Any:
    """With every shorthand and definition written out that hides a z."""
    if hidden not in symbols_of(value):
        return value
    if isinstance(value, s.Shorthand):
        return _opened(value.meaning, hidden)
    meaning = definition_of(value) if isinstance(value, Symbol) else None
    return _opened(meaning, hidden) if meaning else rebuild(value, lambda part: _opened(part, hidden))


def _binds(value: Expr, z: Symbol) -> bool:
    return any(isinstance(part, s.BigOp) and part.index.name in free_indices(z) for part in walk(value))
