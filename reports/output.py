"""Writing results so that a failure leaves earlier output whole."""

import json
import os
import signal
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from derive.errors import InputError

Files = Mapping[str, str | bytes]  # contents, by path from the output folder


def write_files(folder: Path, files: Files, aside: Iterable[tuple[Path, Path]] = ()) -> None:
    """Write all the files or none: each is finished out of sight, and only then are all renamed.

    `aside` pairs earlier files with new names, which they take at the same moment.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".derive-", dir=folder) as staging:
            moves = {Path(staging, str(place)): folder / name for place, name in enumerate(files)}
            for (draft, target), content in zip(moves.items(), files.values(), strict=True):
                if target.is_dir():
                    raise InputError(f"{target} is a folder, so no file can be written there. Move it.")
                target.parent.mkdir(parents=True, exist_ok=True)
                _write_through(draft, _bytes(content))
            with _uninterrupted():
                for source, target in (*aside, *moves.items()):
                    source.replace(target)
    except OSError as error:
        raise InputError(
            f"{folder}: cannot write here: {error.strerror}.\nMake room, or choose another folder."
        ) from error


def write_file(path: Path, content: str | bytes) -> None:
    write_files(path.parent, {path.name: content})


def holds(path: Path, content: str | bytes) -> bool:
    """Whether writing the content there would change nothing."""
    try:
        return path.read_bytes() == _bytes(content)
    except OSError:
        return False


def print_json(value: Mapping[str, object]) -> None:
    click.echo(json.dumps(value, indent=2))


def _bytes(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


def _write_through(path: Path, content: bytes) -> None:
    """Some file systems report a full disk only when made to write."""
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ignore Ctrl-C for the moment that renaming takes. Only the main thread ever hears it."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
