"""A mixture's mean and covariance, confirmed by enumeration where the data take finitely many values."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from derive.em.moments import mixture_moments, moments_section

from derive.em.model import Model
from derive.errors import InputError
from derive.notation.tomlfile import Table
from numeric.enumeration import check_moments
from reports.kinds.em import describe, read_model
from reports.kinds.task import Answer, Given, Sections, Surroundings, Task


@dataclass(frozen=True, eq=False)
class Moments(Task):
    KEYS = ("model", "notation")
    EFFORT = 1

    model: Model

    @classmethod
    def read(cls, table: Table, surroundings: Surroundings) -> Self:
        return cls(read_model(table, surroundings))

    @cached_property
    def given(self) -> Given:
        model = describe(self.model)
        return replace(model, statement=model.statement + " Find the mixture's mean and covariance.")

    def sections(self) -> Sections:
        return {"moments": self.answer}

    def answer(self) -> Answer:
        section, moments = moments_section(self.model), mixture_moments(self.model)
        if section is None or moments is None:
            raise InputError(
                f"the moments of {self.model.name} could not be found.\nSolve this problem in words."
            )
        check = check_moments(self.model, *moments)
        return replace(Answer.of(section), checks=(check,) if check else ())


KIND = Moments
