"""The kinds of problem that a sheet can hold. Each is a module of that name, with a Task called `KIND`."""

from importlib import import_module
from typing import cast

from reports.kinds.task import Task

KINDS = (
    "em", "moments", "proof", "boosting", "propagation", "information", "fit", "kmeans",
    "demonstration", "words",
)  # fmt: skip


def task_class(kind: str) -> type[Task]:
    return cast(type[Task], import_module(f"{__name__}.{kind}").KIND)
