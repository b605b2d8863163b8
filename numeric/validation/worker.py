"""The process in which the code under test runs. It answers pickled requests, and imports nothing of ours."""

import dataclasses
import inspect
import os
import pickle
import sys
import threading
import time
import traceback
from collections.abc import Mapping
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from types import ModuleType
from typing import Any

import numpy as np


def load(source: str | bytes) -> dict[str, Any]:
    """The names that a file defines, or that were pickled."""
    if isinstance(source, bytes):
        return dict(pickle.loads(source))
    sys.path.insert(0, os.path.dirname(source))
    sys.argv = [source]
    module = sys.modules["code_under_test"] = ModuleType("code_under_test")
    module.__file__ = source
    SourceFileLoader(module.__name__, source).exec_module(module)
    return vars(module)


def describe(names: dict[str, Any], wanted: list[str]) -> dict[str, Any]:
    """For each wanted name, a function's parameters or a constant's value."""
    found = {name: names[name] for name in wanted if name in names}
    return {
        name: [*inspect.signature(it).parameters] if callable(it) else plain(it) for name, it in found.items()
    }


def plain(value: Any) -> Any:
    """A result as arrays, in dicts and tuples, so that reading it needs none of the code's own classes."""
    if dataclasses.is_dataclass(value) or hasattr(value, "_asdict"):
        value = value._asdict() if isinstance(value, tuple) else vars(value)  # type: ignore[attr-defined]
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if not isinstance(value, tuple | str | None):
        with suppress(TypeError, ValueError):
            return np.array(value, dtype=float)
    return tuple(map(plain, value)) if isinstance(value, tuple | list) else type(value).__name__


def explain(error: BaseException) -> str:
    """The exception, and the innermost line of the code's own that it passed through."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__)[1:] if frame.filename != __file__]
    own = [frame for frame in frames if "site-packages" not in frame.filename and frame.filename[0] != "<"]
    place = f" at {os.path.basename(own[-1].filename)}, line {own[-1].lineno}" if own else ""
    return f"{type(error).__name__}{place}: {str(error)[:300]}"


def end_with(parent: int) -> None:
    """A hung call must not outlive a parent that was killed."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


def serve() -> None:
    threading.Thread(target=end_with, args=[os.getppid()], daemon=True).start()
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1):  # the code may print, or ask for input
        os.dup2(nowhere, stream)
    path, source, wanted = pickle.load(requests)
    sys.path[:] = path
    names: dict[str, Any] = {}
    while True:
        name, arguments, keywords = pickle.load(requests)
        try:
            if name is None:
                names = load(source)
            result = describe(names, wanted) if name is None else plain(names[name](*arguments, **keywords))
            reply = True, result
        except BaseException as error:  # sys.exit too
            reply = False, explain(error)
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    serve()
