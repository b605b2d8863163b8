"""From a model to its checked EM derivation."""

from collections.abc import Sequence
from pathlib import Path

from derive.em.blackboard import Blackboard
from derive.em.derivation import Derivation
from derive.em.expectation import Expectation
from derive.em.maximisation import Maximisation
from derive.em.model import Model, load_model
from derive.em.objective import Objective
from derive.em.provisos import with_fewest_conditions
from derive.em.updates import solve
from derive.em.wording import math
from derive.memory import collection_paused
from derive.notation.building import symbol
from derive.notation.syntax import Relation
from derive.writeup import Prose, Section


@collection_paused()
def derive_em(model: Model | str | Path, *, moments: bool = False, monotonicity: bool = False) -> Derivation:
    """Derive both steps of EM for all sizes, and judge every line.

    `moments` adds the mixture's mean and covariance, where they can be found, and `monotonicity` the proof
    that EM never lowers the likelihood.
    """
    model = load_model(model)
    board, objective = Blackboard(model), Objective(model)
    start = Expectation(board, objective)
    opening = (start.statement(), start.likelihood())
    bayes, closed = with_fewest_conditions((start.bayes(), start.responsibilities()))
    expected = start.expected_log_likelihood()
    parts = [Maximisation(board, objective, block) for block in solve(objective)]
    for part in parts:
        part.classify()
    m_step = with_fewest_conditions((expected, *(part.section() for part in parts)))
    sections = (*opening, bayes, closed, *m_step, _summary(model, parts))
    responsibility = r", \quad ".join(goal.latex for goal in closed.goals)
    updates = tuple(update for part in parts for update in part.updates())
    return Derivation(model, responsibility, updates, (*sections, *_optional(model, moments, monotonicity)))


def proved_solution(model: Model) -> tuple[Relation, ...]:
    """What the kernel proves of the M-step: each parameter's and multiplier's value, or else its equation."""
    board, objective = Blackboard(model), Objective(model)
    return tuple(
        each for block in solve(objective) for each in Maximisation(board, objective, block).proved()
    )


def _summary(model: Model, parts: Sequence[Maximisation]) -> Section:
    results = (f"   - {line}" for part in parts for line in part.summary())
    gain = "log-likelihood plus the log prior" if model.prior else "log-likelihood"
    r = math(symbol(model.responsibility))
    lines = (
        f"Start from any parameters, and repeat both steps until the {gain} stops rising.",
        "",
        f"1. **E-step.** Compute each {r} from the current parameters.",
        "2. **M-step.** Update in this order, using new values as they are found:",
        *results,
    )
    return Section("summary", "The algorithm", (Prose("\n".join(lines)),))


def _optional(model: Model, moments: bool, monotonicity: bool) -> list[Section]:
    sections = []
    if moments:
        from derive.em.moments import moments_section

        sections.append(moments_section(model))
    if monotonicity:
        from derive.em.monotonicity import monotonicity as monotonicity_section

        sections.append(monotonicity_section())
    return [section for section in sections if section]
