"""Working each part of a sheet, and checking what its file claims."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING, Any

from derive.proof.verdicts import Goal, Step, Verdict
from derive.writeup import Chain
from reports.kinds.settings import placed
from reports.kinds.task import Answer, Task
from reports.parallel import in_processes
from reports.render.smallprint import evidence
from reports.sheets.outline import Problem, Sheet
from reports.sheets.placeholders import lookup

if TYPE_CHECKING:
    from numeric.checks import Check


@dataclass(frozen=True)
class Solution:
    """Of a part, or of a problem that has no parts."""

    problem: Problem
    answers: tuple[Answer, ...]
    claims: tuple[Check, ...] = ()

    @property
    def steps(self) -> tuple[Step, ...]:
        chains = (block for answer in self.answers for block in answer.blocks if isinstance(block, Chain))
        return tuple(step for each in chains for step in each.steps)

    @property
    def goals(self) -> tuple[Goal, ...]:
        return tuple(goal for answer in self.answers for goal in answer.goals)

    @property
    def verdicts(self) -> set[Verdict]:
        return {step.verdict for step in self.steps} | {goal.verdict for goal in self.goals}

    @property
    def values(self) -> dict[str, Any]:
        return {name: value for answer in self.answers for name, value in answer.values.items()}

    @property
    def checks(self) -> tuple[Check, ...]:
        return tuple(check for answer in self.answers for check in answer.checks)

    def faults(self) -> Iterator[str]:
        """What is known to be wrong. A sheet with any fault is not written."""
        refuted = [step for step in self.steps if step.verdict == Verdict.REFUTED]
        for step in refuted:
            yield f"this step is refuted: {step.latex}\n  {evidence(step)}"
        for goal in self.goals:
            if goal.verdict == Verdict.REFUTED:
                yield f"this goal is refuted: {goal.latex}"
        for check in self.checks:
            if not check.passed:
                yield f"a numeric check fails by {check.difference:.3g}: {check.name} ({check.detail})"
        for claim in self.claims:
            if not claim.passed:
                yield f"the claim for {claim.name} is wrong: {claim.detail}"

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.problem.id,
            "steps": [step.to_json() for step in self.steps],
            "goals": [goal.to_json() for goal in self.goals],
            "values": self.values,
            "checks": [
                {"name": check.name, "passed": bool(check.passed), "detail": check.detail}
                for check in self.checks + self.claims
            ],
        }


def solve(sheets: Sequence[Sheet]) -> list[tuple[Solution, ...]]:
    """Each sheet's solutions. A task is worked once, however many parts and variants share it."""
    parts = [[part for problem in sheet.problems for part in problem.parts or [problem]] for sheet in sheets]
    shared: dict[Task, dict[tuple[str, ...], Problem]] = {}
    for part in chain.from_iterable(parts):
        shared.setdefault(part.task, {}).setdefault(part.show, part)
    slow = sorted((task for task in shared if task.effort), key=lambda task: -task.effort)
    answers = dict(
        zip(slow, in_processes(_answers, [list(shared[task].values()) for task in slow]), strict=True)
    )
    answers |= {task: _answers(list(shared[task].values())) for task in shared if not task.effort}
    return [tuple(_solution(part, answers[part.task][part.show]) for part in sheet) for sheet in parts]


def _answers(parts: Sequence[Problem]) -> dict[tuple[str, ...], tuple[Answer, ...]]:
    """For parts that share a task, by what they show."""
    with placed(parts[0].table, "kind"):
        sections = parts[0].task.sections()
        answer = cache(lambda key: sections[key]())
        return {part.show: tuple(map(answer, _shown(part, sections))) for part in parts}


def _solution(problem: Problem, answers: tuple[Answer, ...]) -> Solution:
    solution = Solution(problem, answers)
    return replace(solution, claims=tuple(_checked_claims(problem, solution.values)))


def _shown(problem: Problem, sections: Mapping[str, object]) -> Sequence[str]:
    usual = [key for key in sections if key not in problem.task.OPTIONAL]
    keys: list[str] = []
    for pattern in problem.show:
        found = usual if pattern == "*" else [key for key in sections if fnmatchcase(key, pattern)]
        if not found and pattern != "*":
            remedy = f"The sections are {', '.join(sections)}." if sections else "Give the problem a `kind`."
            raise problem.table.error("show", f"there is no section {pattern!r}.", remedy)
        keys += found
    return list(dict.fromkeys(keys))


def _checked_claims(problem: Problem, values: Mapping[str, Any]) -> Iterator[Check]:
    if not problem.claims:
        return
    from numeric.checks import check_reported

    for name, digits in problem.claims:
        try:
            value = lookup(name, values)
        except KeyError:
            remedy = (
                f"It computes {', '.join(values)}; places count from 1." if values else "It computes nothing."
            )
            raise problem.table.error("claims", f"this part has no value {name}.", remedy) from None
        if isinstance(value, list):
            raise problem.table.error(
                "claims", f"{name} is a list.", f'Claim a list, or one entry: "{name}[1]".'
            )
        yield check_reported(name, digits, value)
