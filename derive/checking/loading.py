"""What a document is checked against: a context file, or a model."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from derive.checking.answers import Answers
from derive.checking.goals import Scoreboard
from derive.checking.latent import Latent
from derive.em.definitions import model_context
from derive.em.model import Model, bundled_models, load_model
from derive.errors import InputError
from derive.evaluator.probing import satisfiable
from derive.notation.context import Context, read_context
from derive.notation.tomlfile import read_table
from derive.proof.verdicts import Goal

_MODEL_KEYS = ("density", "parameters", "data")


@dataclass(frozen=True)
class Setting:
    """The meaning of a document's symbols and, under a model, the answers that it should reach."""

    context: Context
    answers: Answers | None = None

    @property
    def goals(self) -> tuple[Goal, ...]:
        """Each as yet undecided."""
        return tuple(Scoreboard(self.context, self.answers).goals)


Source = Setting | Context | Model | str | Path


def load_context(source: Source) -> Setting:
    """A context file, a model file or the name of a bundled model."""
    if isinstance(source, Setting):
        return source
    if isinstance(source, Context):
        return Setting(source)
    if isinstance(source, Model) or _is_model(source):
        model = load_model(source)
        return Setting(replace(model_context(model), interpret=Latent(model)), Answers(model))
    context = read_context(Path(source))
    if not satisfiable(context.assumptions):
        raise InputError(
            f"{source}: assume: no values were found that meet all the assumptions and lie in the declared "
            "sets.\nLook for two that contradict each other, or state one in a solved form."
        )
    return Setting(context)


def _is_model(source: str | Path) -> bool:
    path = Path(source)
    if not path.is_file():
        return str(source) in bundled_models() or not path.suffix
    table = read_table(path)
    return any(key in table for key in _MODEL_KEYS)
