"""The result of deriving EM."""

from dataclasses import dataclass
from typing import Literal

from derive.display import sections_markdown
from derive.em.model import Model
from derive.notation.syntax import Expr, Relation, Symbol
from derive.proof.verdicts import Step, Verdict
from derive.writeup import Section


@dataclass(frozen=True)
class Update:
    """One parameter's M-step. Its trees use the model's unmarked symbols; a parameter is the new value."""

    parameter: str  # the bare name: mu
    symbol: Symbol  # with its free indices: μ_{kj}
    value: Expr | None  # None where there is no closed form
    formula: str | None  # `value` in LaTeX, in symbols that the model knows as a context
    equation: Relation | None  # the stationarity equation, reduced as far as it goes
    verdict: Verdict
    optimum: Literal["maximum", "stationary"]


@dataclass(frozen=True)
class Derivation:
    model: Model
    responsibility: str
    updates: tuple[Update, ...]  # each closed form uses only the parameters before it
    sections: tuple[Section, ...]

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(step for section in self.sections for step in section.steps)

    def _repr_markdown_(self) -> str:
        return sections_markdown(self.sections)
