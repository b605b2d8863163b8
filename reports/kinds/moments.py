"""A mixture's mean and covariance, confirmed by enumeration where the data take finitely many values."""

from dataclasses import replace
from functools import cached_property

from derive.em.moments import mixture_moments, moments_section
from derive.errors import InputError
from numeric.enumeration import check_moments
from reports.kinds.em import OnModel, describe
from reports.kinds.task import Answer, Given, Sections


class Moments(OnModel):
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
