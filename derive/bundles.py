"""The models, proofs and sheets that come with derive, for which a name serves as well as a path."""

from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path

from derive.errors import InputError


def bundle(folder: Path) -> dict[str, Path]:
    return dict(sorted((path.stem, path) for path in folder.glob("*.toml")))


def locate(source: str | Path, bundled: Mapping[str, Path], kind: str, choices: str = "") -> Path:
    """The file that a name or a path means. `choices` stands for the names, if they are too many."""
    path = bundled.get(str(source), Path(source))
    if path.suffix or path.is_file():
        return path
    nearest = "".join(
        f"Did you mean `{name}`? " for name in get_close_matches(path.name.lower(), bundled, n=1)
    )
    raise InputError(
        f"{source}: there is no such {kind} or file.\n"
        f"{nearest}Give the path of a .toml file, or {choices or 'one of ' + ', '.join(bundled)}."
    )
