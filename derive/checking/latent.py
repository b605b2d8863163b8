"""The hidden components of a model: z_i, z_ik, p(X), p(X, Z) and expectations over them.

The model reads p(…) for one point and one component. This brings the other usual forms to that one.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from derive.checking.expectations import expected, opened
from derive.checking.symbols import symbols_of
from derive.em.definitions import density, marked, model_context
from derive.em.model import Model
from derive.lazy import lazy
from derive.notation import syntax as s
from derive.notation.applications import Application
from derive.notation.arguments import Argument
from derive.notation.building import equation, symbol
from derive.notation.context import Context
from derive.notation.syntax import Declaration, Expr, Index, Symbol
from derive.notation.trees import (
    substitute,
)

_WRITES_Z = re.compile(r"(?<![A-Za-z\\])[zZ][_^]|\\[a-z]+ [zZ][_^]|[_^]\w[zZ][_^]")
_SUMS_OVER_Z = re.compile(r"\\sum_\{?[zZ](?![_^])")
_LEAVES_ROOM = re.compile(r"[(,] ?[a-z] ?(?:[,;)]|\\mid)|E\}?[\[(]")
_NAMES_THE_DATA = re.compile(r"\((?:D|\\mathcal\{D\}) ?(?:[,;)]|\\mid)")
_NAMES_ALL_POINTS = re.compile(r"(?:[(,]|\\mid) ?(?:X|D|\\mathcal\{[DX]\}) ?(?:[,;)]|\\mid)")
_Z_WITH_NO_VALUE = re.compile(r"(?:[(,]|\\mid) ?z_[a-z] ?(?:[,;)]|\\mid)")
_DATA_SET = re.compile(r"D|\\mathcal\{[DX]\}|\\\{.*\\\}.*|.*\\dots.*")
_LISTS_THE_DATA = re.compile(r"(?:\\[a-z]+[ {]?)?D\}? ?= ?(?:\\left)?\\\{(?P<members>.*)")
_CLASS = re.compile(r"= ?(?:C|\\mathcal\{C\})_\{?([a-z]'?|\\imath)\}?$")
_PARAMETER = re.compile(
    r"(?P<name>\\?[A-Za-z]+)_\{?(?P<index>[a-z]'?)\}?(?:(?P<square>\^2)|\^\{(?P<mark>\(.+\))\})?"
)
_HIDDEN = ("z", "Z")
_DATA_NAMES = ("D", r"\mathcal{D}")
_ALL = "all"  # the mark of an argument that stands for every point


@dataclass(frozen=True)
class Latent:
    """A context's `interpret`. Its switches choose among the readings of one step."""

    model: Model
    widely: bool = False  # a bare x is all the data, and a bare E[…] is under the prior
    jointly: bool = False  # a bare z is all the z_i at once
    complete: bool = False  # the data set D includes the z_i
    in_turn: bool = False  # under a sum over k, z_i stands for z_i = k
    loosely: bool = False  # f with one component's parameters is its density

    @lazy
    def _of_one_point(self) -> Any:
        return model_context(self.model).interpret

    @lazy
    def component(self) -> Declaration:
        """z_i"""
        span = self.model.component.range
        return Declaration("z", (self.model.sample,), domain=s.Domain(span.first, span.last, integer=True))

    def contexts(self, latex: str, context: Context) -> Iterator[tuple[Context, str]]:
        """The context for reading one step; then any others, each with a note on how it differs."""
        sums = bool(_SUMS_OVER_Z.search(latex))
        jointly = bool(_NAMES_ALL_POINTS.search(latex) or (sums and _WRITES_Z.search(latex)))
        usual = replace(self, jointly=jointly) if jointly else self
        yield usual._declaring(latex, context), ""
        if _LEAVES_ROOM.search(latex):
            yield (
                replace(usual, widely=True, jointly=True)._declaring(latex, context),
                "read for all the data, or under the prior",
            )
        if _NAMES_THE_DATA.search(latex):
            note = f"the data set is read {'without' if self.complete else 'with'} the hidden components"
            yield replace(usual, complete=not self.complete)._declaring(latex, context), note
        if _Z_WITH_NO_VALUE.search(latex):
            note = "under a sum over the components, z is read as each in turn"
            yield replace(usual, in_turn=True)._declaring(latex, context), note

    def _declaring(self, latex: str, context: Context) -> Context:
        """The context with these switches, and with z in the form that the step needs."""
        i, k, z = self.model.sample, self.model.component, symbol(self.component)
        context = context if context.interpret is self else replace(context, interpret=self)
        if any(letter in context.by_letter or context.index(letter) for letter in _HIDDEN):
            return context
        sums = _SUMS_OVER_Z.search(latex)
        if sums and not self.jointly:
            return context.with_index("z", k.range)
        if not (sums or _WRITES_Z.search(latex)):
            return context
        one_hot = [Declaration(name, (i, k), definition=s.Indicator((equation(z, k),))) for name in _HIDDEN]
        if set(re.findall(r"z_(\{|\w)", latex)) == {k.name} and not sums:
            return context.declare(*one_hot)  # z_k is an entry for any one point
        return context.declare(self.component, Declaration("Z", (i,), definition=z), *one_hot)

    def __call__(self, application: Application) -> Expr | None:
        if application.name == "E":
            return self._expectation(application)
        if self.loosely and (own := self._density(application)):
            return own
        if self.model.labels and any(map(self._is_all_data, application.of)):
            return None
        if any(
            one.latex.startswith("(") and not one.name for one in application.subscripts + application.given
        ):
            return None  # a tuple of parameters, which may or may not pick a component
        if self.jointly and any(one.latex == "z'" for one in application.of + application.given):
            return None  # a second assignment of all the points
        of, given = (self._spelt_out(part) for part in (application.of, application.given))
        i = next((one.indices[0] for one in of + given if self._is_of_a_point(one) and one.indices), None)
        if i is not None and i == self.model.component:
            i = None  # the k of z_k
        of_all = i is None and any(self._is_all_data(one) or self._is_all_hidden(one) for one in of + given)
        if self._is_a_mixture(of, given):
            given = [one for one in given if not one.indices or self._is_of_a_point(one) or one.mark]
        of, given = (
            [self._for_point(one, i or self.model.sample, application.bound) for one in part]
            for part in (of, given)
        )
        meaning: Expr | None = self._of_one_point(replace(application, of=tuple(of), given=tuple(given)))
        return s.BigOp("prod", self.model.sample, meaning) if meaning and of_all else meaning

    def _density(self, application: Application) -> Expr | None:
        """f_(μ_k, σ_k²)(x_i), with the model's parameters in their order."""
        arguments = application.subscripts + application.of + application.given
        points = [one for one in arguments if self._data_name(one)]
        written = ", ".join(one.latex for one in arguments if one not in points)
        each = [_PARAMETER.fullmatch(one) for one in re.sub(r"^\((.*)\)$", r"\1", written).split(", ")]
        found = [one for one in each if one and (not one["square"] or one["name"] == r"\sigma")]
        places = {(one["index"], one["mark"] or "") for one in found}
        names = [declared.name for declared in self.model.parameters]
        if len(each) != len(names) or [one["name"] for one in found] != names or len(places) > 1:
            return None
        if len(points) != 1 or application.name != "f":
            return None
        (name, mark), i, k = places.pop(), self.model.sample, self.model.component
        at = {i.name: next(iter(points[0].indices), i), k.name: Index(name, k.range)}
        value = substitute(density(self.model), at)
        return marked(value, self.model, mark)

    def _spelt_out(self, arguments: Sequence[Argument]) -> list[Argument]:
        """With X for a set of the x_i, Z for one of the z_i, and both for the complete data."""
        data, found = self.model.data[0].name, list[Argument]()
        if self._lists_the_points(arguments):
            return [Argument("X", data.upper(), mark=_ALL)]
        for one in arguments:
            is_a_set = not one.name and one.latex.startswith(r"\{")
            letters = re.findall(r"(?<![A-Za-z\\])[a-z](?=[_^])", one.latex) if is_a_set else []
            if letters in ([data], ["z"], [data, "z"]):
                found += [Argument(one.latex, name.upper(), mark=_ALL) for name in letters]
            else:
                found += [one] + [Argument("Z", "Z", mark=_ALL)] * (self.complete and one.name in _DATA_NAMES)
        return found

    def _lists_the_points(self, arguments: Sequence[Argument]) -> bool:
        """x_1, x_2, …, x_N"""
        if len(arguments) < 3 or arguments[-2].latex != r"\dots" or len(self.model.data) > 1:
            return False
        points = [*arguments[:-2], arguments[-1]]
        places = [*map(s.number, range(1, len(points))), self.model.sample.range.last]
        return all(
            self._data_name(one) and one.indices == (at,) for one, at in zip(points, places, strict=True)
        )

    def _is_a_mixture(self, of: Sequence[Argument], given: Sequence[Argument]) -> bool:
        """In p(x; π, μ_k) all the weights are given and no z is, so μ_k picks no component."""
        has_weights = any(one.name == self.model.weight.name and not one.indices for one in given)
        picks = any(one.name in _HIDDEN or one.value or isinstance(one.expr, Index) for one in (*of, *given))
        return has_weights and not picks and all(map(self._data_name, of))

    def _data_name(self, argument: Argument) -> str | None:
        return next(
            (one.name for one in self.model.data if argument.name in (one.name, one.name.upper())), None
        )

    def _is_of_a_point(self, argument: Argument) -> bool:
        return bool(self._data_name(argument)) or argument.name in _HIDDEN

    def _is_all_data(self, argument: Argument) -> bool:
        if name := self._data_name(argument):
            has_a_value = "=" in argument.latex and argument.mark != _ALL
            return not argument.indices and (self.widely or argument.name != name) and not has_a_value
        data = self.model.data[0].name
        listed = _DATA_SET.fullmatch(argument.latex) and (argument.name or data in argument.latex.lower())
        return bool(listed) and len(self.model.data) == 1 and "z" not in argument.latex.lower()

    def _is_all_hidden(self, argument: Argument) -> bool:
        return argument.mark == _ALL or (self.jointly and argument.latex in _HIDDEN)

    def _for_point(self, argument: Argument, i: Expr, bound: Sequence[Index]) -> Argument:
        """The argument as x_i or as z_i = k."""
        if (name := self._data_name(argument)) or self._is_all_data(argument):
            indices = argument.indices if name and argument.indices else (i,)
            return Argument(argument.latex, name or self.model.data[0].name, indices)
        k = self.model.component
        if argument.name not in _HIDDEN:
            own = argument.indices[0] if len(argument.indices) == 1 else None
            is_foreign = argument.name not in self.model.context.by_letter and not argument.value
            if not (is_foreign and isinstance(own, Index) and own.range == k.range):
                return argument
            is_a_class = argument.name in ("C", r"\mathcal{C}")
            return (
                Argument(argument.latex, "z", (i,), value=own)
                if is_a_class
                else replace(argument, name=r"\theta")
            )
        indices = (i, k) if argument.indices == (k,) else argument.indices
        point, value = indices[:1] or (i,), argument.value
        if named := _CLASS.search(argument.latex):
            value = Index(named[1], k.range)
        elif len(indices) == 2:
            value = indices[1] if value in (None, s.ONE) else None
        elif value is None and ("=" not in argument.latex or argument.mark == _ALL):
            around = [index for index in bound if index.range == k.range and self.in_turn]
            own = argument.expr if isinstance(argument.expr, Index) else Symbol(self.component, point)
            value = around[-1] if around else own
        return Argument(argument.latex, "z", point, value=value) if value else Argument(argument.latex)

    def _expectation(self, application: Application) -> Expr | None:
        value = application.of[0].expr if len(application.of) == 1 and not application.of[0].value else None
        if isinstance(value, Symbol) and value.declaration == self.component and not self.widely:
            return None if self.model.labels else Symbol(self.model.responsibility, value.indices)  # one-hot
        if value is None or self.component not in symbols_of(value) or self.model.labels:
            return None
        has_data = not symbols_of(value).isdisjoint(self.model.data)
        under_prior = self.widely and not (application.given or application.subscripts or has_data)
        return expected(opened(value, self.component), self.component, self.model, under_prior)


def contexts_for(latex: str, context: Context) -> Iterator[tuple[Context, str]]:
    """The context in which to read a step, and those that give it other readings, each with its note."""
    latent = context.interpret
    return latent.contexts(latex, context) if isinstance(latent, Latent) else iter([(context, "")])


def with_data_set(latex: str, context: Context) -> Context:
    """After D = {(x_i, z_i)} the data set is the complete one, and after D = {x_i} the observed."""
    listed = _LISTS_THE_DATA.match(latex)
    if not listed or not isinstance(context.interpret, Latent):
        return context
    complete = bool(re.search(r"z\}?[_^]", listed["members"]))
    return replace(context, interpret=replace(context.interpret, complete=complete))


def is_hidden(declared: Declaration, context: Context) -> bool:
    return isinstance(context.interpret, Latent) and declared == context.interpret.component
