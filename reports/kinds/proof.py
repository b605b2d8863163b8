"""A written proof, checked by the kernel. The bundled ones are also tried on random inputs."""

from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Self

from derive.errors import InputError
from derive.notation.errors import NotationError
from derive.notation.tomlfile import Table
from derive.proof.script import Script, read_script
from derive.proof.written import Proof, bundled_proofs, check_proof
from derive.wording import listed
from derive.writeup import Prose, Section
from reports.kinds.numerals import decimal
from reports.kinds.settings import placed
from reports.kinds.task import Answer, Given, Sections, Surroundings, Task
from reports.render import blocks
from reports.render.expansion import expanded


@dataclass(frozen=True, eq=False)
class Written(Task):
    KEYS = ("proof",)

    source: str | Path  # a bundled name, or a file

    @property
    def effort(self) -> int:
        return len(self.script.parts)

    @classmethod
    def read(cls, table: Table, surroundings: Surroundings) -> Self:
        name = table.text("proof")
        task = cls(name if name in bundled_proofs() else surroundings.folder / name)
        with placed(table, "proof"):
            _ = task.given  # a bad file is refused before any work is done
        return task

    @cached_property
    def proof(self) -> Proof:
        return check_proof(self.source)

    @cached_property
    def script(self) -> Script:
        return read_script(bundled_proofs().get(str(self.source), Path(self.source)))

    @cached_property
    def given(self) -> Given:
        assumed, parts = self.script.assumptions, self.script.parts
        values = {
            "assumptions": self._ready(", ".join(f"${assumption}$" for assumption in assumed)),
            "goals": self._ready(listed(f"${goal.latex}$" for part in parts for goal in part.goals)),
        }
        suppose = f"Suppose that {values['assumptions']}. " if assumed else ""
        return Given(f"{suppose}Show that {values['goals']}.", values)

    def sections(self) -> Sections:
        proved = {section.key: partial(self._answer, section) for section in self.proof.sections}
        trial = _TRIALS.get(str(self.source))
        return {**proved, "checks": trial} if trial else proved

    def _answer(self, section: Section) -> Answer:
        body = tuple(Prose(self._ready(b.text)) if isinstance(b, Prose) else b for b in section.body)
        assumed = tuple(self._ready(f"${assumption}$") for assumption in self.proof.assumptions)
        return Answer(self._ready(section.title), body, goals=section.goals, assumptions=assumed)

    def _ready(self, text: str) -> str:
        try:
            return expanded(text, self.script.context.macros)
        except NotationError as error:
            raise InputError(f"{self.source}: in {text!r:.60}: {error.cause}\n{error.remedy}") from None


def _boosting() -> Answer:
    from numeric.boosting import rounds_needed
    from numeric.theorems import check_boosting

    cases = [(n, gamma, *rounds_needed(n, gamma)) for n, gamma in ((100, 0.1), (100, 0.3), (10_000, 0.3))]
    table = blocks.Table(
        ("$N$", r"$\gamma$", r"$\ln N / (2\gamma^2)$", r"$2 \ln N / \ln \frac{1}{1 - 4\gamma^2}$"),
        [
            (f"${n}$", f"${gamma}$", *(f"${decimal(bound, 2)}$" for bound in bounds))
            for n, gamma, *bounds in cases
        ],
    )
    return Answer(
        "The two bounds in figures",
        (table,),
        {"bounds": [list(case) for case in cases]},
        checks=check_boosting(),
    )


def _pca() -> Answer:
    from numeric.clustering import pca
    from numeric.demonstrations import cloud
    from numeric.theorems import check_pca
    from reports.figures import right_angle

    X = cloud()
    description = (
        "Points of the plane and their first principal axis."
        " The error of a reconstruction is at a right angle to it."
    )
    return Answer(
        "", (blocks.Figure("angle", description, partial(right_angle, X, pca(X, 1))),), checks=check_pca()
    )


def _propagation() -> Answer:
    from numeric.theorems import check_propagation

    return Answer("", checks=check_propagation())


_TRIALS = {"adaboost": _boosting, "pca": _pca, "label-propagation": _propagation}
KIND = Written
