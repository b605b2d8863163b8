"""The ways in which code may expect its input, and calls made in one of them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, product
from typing import Any

import numpy as np

from derive.em.model import Model, bare_name
from derive.notation.syntax import ONE, ZERO, Declaration
from numeric.arrays import Arrays
from numeric.parametrisations import LOG, OF_DEFINITE, OF_POSITIVE, OF_PROBABILITY, SAME, TRANSPOSE, Form
from numeric.problem import row_symbols
from numeric.validation.cases import Case
from numeric.validation.subject import Subject

RESPONSIBILITIES = "resp"


@dataclass(frozen=True)
class Layout:
    """How the data make up X."""

    arrange: Callable[[Arrays], Any]
    convention: str = ""


def _columns(data: Arrays) -> Any:
    return np.column_stack([*data.values()]) if len(data) > 1 else next(iter(data.values()))


COLUMNS = Layout(_columns)
ONE_COLUMN = Layout(lambda data: _columns(data)[:, None], "It takes X as N × 1.")
WHOLE_NUMBERS = Layout(lambda data: _columns(data).astype(int))
BY_NAME, IN_ORDER = Layout(dict), Layout(lambda data: tuple(data.values()))


@dataclass(frozen=True)
class Dialect:
    layout: Layout = COLUMNS
    forms: Mapping[str, Form] = field(default_factory=dict)  # of parameters, or of the responsibilities

    @property
    def conventions(self) -> tuple[str, ...]:
        said = [f"For {name} it takes {form.name}." for name, form in self.forms.items()]
        return tuple(filter(None, [self.layout.convention, *said]))


def forms_of(symbol: Declaration) -> tuple[Form, ...]:
    """The other usual ways to write a parameter, going by its set."""
    domain = symbol.domain
    if domain.positive_definite:
        return OF_DEFINITE
    values = () if domain.low != ZERO else OF_PROBABILITY if domain.high == ONE else OF_POSITIVE
    return values + (TRANSPOSE,) * (len(symbol.axes) == 2)


def dialects(model: Model, function: str) -> Iterator[Dialect]:
    """The contract's first, then those that depart from it in one place, and in two."""
    layouts = [COLUMNS]
    if len(row_symbols(model)) > 1:
        layouts += [BY_NAME, IN_ORDER]
    if all(symbol.domain.integer for symbol in model.data):
        layouts.append(WHOLE_NUMBERS)
    if [len(symbol.axes) for symbol in row_symbols(model)] == [1]:
        layouts.append(ONE_COLUMN)
    choices = {bare_name(symbol): forms_of(symbol) for symbol in model.parameters}
    choices[bare_name(model.weight)] = (LOG,)
    if function == "m_step":
        choices = {RESPONSIBILITIES: (TRANSPOSE, LOG)}
    for count in range(3):
        for layout, names in product(layouts, combinations(choices, count)):
            for forms in product(*(choices[name] for name in names)):
                yield Dialect(layout, dict(zip(names, forms, strict=True)))


@dataclass(frozen=True)
class Function:
    """One function of the code, called in a dialect."""

    subject: Subject
    name: str
    signature: Sequence[str]
    dialect: Dialect = Dialect()

    def asks_for(self, names: Sequence[str]) -> list[str]:
        """Those of the names that it has arguments for, beyond the contract's own."""
        given = 3 if self.name == "fit" else 2
        asked = [name for name in self.signature[1:] if name in names]
        enough_left = len(self.signature) - len(asked) >= given
        return asked if enough_left else [name for name in self.signature[given:] if name in names]

    def __call__(self, case: Case, *iterations: int) -> Any:
        def written(name: str, value: Any) -> Any:
            return self.dialect.forms.get(name, SAME).forth(value)

        rows = {name: case.data[name] for name in map(bare_name, row_symbols(case.model))}
        constants = {name: value[()] for name, value in case.data.items() if name not in rows}
        parameters = {name: written(name, value) for name, value in case.parameters.items()} | constants
        offered: dict[str, Any] = dict([*rows.items()][1:]) | constants
        second = parameters
        if self.name == "m_step":
            second, offered["params"] = written(RESPONSIBILITIES, case.responsibilities), parameters
        asked = {name: offered[name] for name in self.asks_for([*offered])}
        X = self.dialect.layout.arrange({name: value for name, value in rows.items() if name not in asked})
        arguments = [X, second, *iterations]
        if not asked:
            return self.subject.call(self.name, arguments, {})
        others = (name for name in self.signature if name not in asked)
        return self.subject.call(self.name, (), asked | dict(zip(others, arguments, strict=False)))
