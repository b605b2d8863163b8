"""EM for a mixture model, with numeric checks of the result."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

from derive.em.derivation import Derivation
from derive.em.deriver import derive_em
from derive.em.model import Model, bundled_models, load_model, model_from_table
from derive.em.wording import declared, maths
from derive.notation.printer import latex
from derive.notation.tomlfile import Table
from reports.kinds.settings import placed
from reports.kinds.task import Answer, Given, Sections, Surroundings, Task


def read_model(table: Table, surroundings: Surroundings) -> Model:
    """A bundled name, a path, or the model's own keys; in the sheet's notation, then the problem's."""
    with placed(table, "model"):
        if isinstance(table.values.get("model"), dict):
            model = model_from_table(table.table("model"))
        else:
            name = table.text("model")
            path = surroundings.folder / name
            model = load_model(
                path if name not in bundled_models() and (path.suffix or path.is_file()) else name
            )
    own = table.table("notation")
    notation = {**surroundings.notation, **own.values}
    return load_model(model, Table(own.name, notation, own.prefix)) if notation else model


def describe(model: Model) -> Given:
    """The model's ingredients, for statements to name, and a statement made of them."""
    values = {
        key: declared(declarations)
        for key in ("data", "parameters", "constants")
        if (declarations := getattr(model, key))
    }
    values["density"] = maths(model.densities)
    statement = f"Consider a mixture model for data {values['data']}. "
    if len(model.densities) == 1:
        statement += f"Component ${model.component.name}$ has the density $${latex(model.densities[0])}$$"
    else:
        statement += f"Its components have the densities {values['density']},"
    statement += f" with parameters {values['parameters']}" if model.parameters else " with no free parameter"
    statement += f" and known {values['constants']}." if model.constants else "."
    if model.constraints:
        statement += f" They must satisfy {maths(model.constraints)}."
    if model.prior:
        statement += f" Their prior density is proportional to $${latex(model.prior)}.$$"
    if model.labels:
        label = f"{model.labels.symbol.name}_{{{model.sample.name}}}"
        statement += f" A point with ${label} = 0$ is unlabelled; otherwise ${label}$ is its component."
    return Given(statement, values)


@dataclass(frozen=True, eq=False)
class OnModel(Task):
    """A problem about a model. Models that differ only in notation are equal, so it compares by identity."""

    KEYS = ("model", "notation")

    model: Model

    @property
    def effort(self) -> int:
        return len(self.model.unknowns)

    @classmethod
    def read(cls, table: Table, surroundings: Surroundings) -> Self:
        return cls(read_model(table, surroundings))


class EM(OnModel):
    OPTIONAL = ("moments", "monotonicity")

    @cached_property
    def given(self) -> Given:
        model = describe(self.model)
        return Given(model.statement + " Derive the E-step and the M-step of EM.", model.values)

    def sections(self) -> Sections:
        optional = {"moments": self._moments, "monotonicity": self._monotonicity}
        return {**Derived(self.model, derive_em(self.model)).sections(), **optional}

    def _moments(self) -> Answer:
        from reports.kinds.moments import Moments

        return Moments(self.model).answer()

    def _monotonicity(self) -> Answer:
        from derive.em.monotonicity import monotonicity

        return Answer.of(monotonicity())


@dataclass(frozen=True, eq=False)
class Derived(OnModel):
    """A derivation that is already made, shown whole."""

    derivation: Derivation

    @cached_property
    def given(self) -> Given:
        return Given("Derive the E-step and the M-step of EM for this mixture.")

    def sections(self) -> Sections:
        derived = {section.key: partial(Answer.of, section) for section in self.derivation.sections}
        return {**derived, "checks": self._checks}

    def _checks(self) -> Answer:
        from numeric.crosscheck import cross_check

        return Answer("", checks=cross_check(self.derivation))


KIND = EM
