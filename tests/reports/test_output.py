import errno
import os
import signal
from pathlib import Path

import pytest

from derive.errors import InputError
from reports.output import write_files


def contents(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("failure", "raised"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), InputError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_failure_midway_leaves_earlier_output_whole(tmp_path, monkeypatch, failure, raised):
    write_files(tmp_path, earlier := {"a.tex": "old", "figures/b.pdf": "old"})
    outcomes = [failure, None]

    def fsync(descriptor):
        if outcome := outcomes.pop():
            raise outcome

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(raised):
        write_files(tmp_path, dict.fromkeys(earlier, "new"))
    assert contents(tmp_path) == earlier


def test_ctrl_c_cannot_split_the_renaming(tmp_path, monkeypatch):
    rename = Path.replace
    monkeypatch.setattr(Path, "replace", lambda *paths: (signal.raise_signal(signal.SIGINT), rename(*paths)))
    write_files(tmp_path, files := {"a": "1", "b": "2"})
    assert contents(tmp_path) == files


def test_a_folder_in_the_way_stops_everything(tmp_path):
    (tmp_path / "b").mkdir()
    with pytest.raises(InputError, match="is a folder"):
        write_files(tmp_path, {"a": "1", "b": "2"})
    assert contents(tmp_path) == {}
