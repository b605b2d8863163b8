"""The code under test, kept in a process of its own, with a time limit on each call."""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any

from derive.errors import InputError

IMPORT_SECONDS = 15  # beyond the limit on a call
_PICKLING = Lock()  # cloudpickle keeps one list of the modules that it copies


class Crashed(Exception):
    """The code raised an exception."""


class Stopped(Crashed):
    """The code hung, or took its process down."""


class Subject:
    """`code` is a file's path, a module, a mapping of names to functions, or any object that has them."""

    def __init__(self, code: Any, wanted: Sequence[str], seconds: float) -> None:
        self.opening = sys.path, _source(code, wanted), list(wanted)
        self.seconds = seconds
        self.process: subprocess.Popen[bytes] | None = None

    def start(self) -> dict[str, Any]:
        """Load the code. Returns the wanted names: each function's parameters, and each constant's value."""
        worker = Path(__file__).with_name("worker.py")
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-B", worker],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"MPLBACKEND": "Agg"},  # so that a plot opens no window
            start_new_session=True,
        )
        return dict(self._exchange([self.opening, (None, (), {})], self.seconds + IMPORT_SECONDS))

    def call(self, name: str, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
        if self.process is None:
            self.start()
        return self._exchange([(name, arguments, keywords)], self.seconds)

    def close(self) -> None:
        """End the process, and any that it started."""
        if process := self.process:
            self.process = None
            with suppress(OSError), process:
                if sys.platform != "win32":
                    os.killpg(process.pid, signal.SIGKILL)
                process.kill()

    def _exchange(self, requests: Sequence[Any], seconds: float) -> Any:
        process: Any = self.process

        def exchange() -> Any:
            process.stdin.write(b"".join(map(pickle.dumps, requests)))
            process.stdin.flush()
            return pickle.load(process.stdout)

        with ThreadPoolExecutor(1) as thread:
            try:
                succeeded, result = thread.submit(exchange).result(seconds)
            except BaseException as error:
                self.close()
                if isinstance(error, TimeoutError):
                    raise Stopped(f"did not return within the time limit of {seconds:g} s") from None
                if isinstance(error, EOFError | OSError | pickle.UnpicklingError):
                    raise Stopped(f"ended its process, with status {process.returncode}") from None
                raise
        if not succeeded:
            raise Crashed(f"raised {result}")
        return result


def _source(code: Any, wanted: Sequence[str]) -> str | bytes:
    if isinstance(code, str | os.PathLike):
        if not Path(code).is_file():
            raise InputError(f"{code}: there is no such file.\nGive the path of a Python file.")
        return str(Path(code).resolve())
    import cloudpickle

    names = code if isinstance(code, Mapping) else {n: getattr(code, n) for n in wanted if hasattr(code, n)}
    # A test module cannot always be imported by its name, so the functions are copied whole.
    homes = {sys.modules.get(getattr(value, "__module__", None) or "") for value in names.values()}
    with _PICKLING:
        copied = [
            home
            for home in homes
            if home and home.__name__ not in cloudpickle.list_registry_pickle_by_value()
        ]
        try:
            for home in copied:
                cloudpickle.register_pickle_by_value(home)
            return bytes(cloudpickle.dumps(dict(names)))
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(
                f"The code cannot be sent to a subprocess: {error}.\nGive its file's path."
            ) from None
        finally:
            for home in copied:
                cloudpickle.unregister_pickle_by_value(home)
