"""The examples in the manual run, top to bottom, and print what the page shows."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
ENVIRONMENT = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def blocks(page):
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    return [(token.info, token.content) for token in tokens if token.type == "fence"]


def run(command, folder):
    return subprocess.run(
        command, shell=isinstance(command, str), cwd=folder, env=ENVIRONMENT, text=True, timeout=300,
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
    )  # fmt: skip


def run_console(text, folder):
    """A command whose output is shown must print those lines, but for any `...`. Any other must succeed."""
    for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
        result = run(command, folder)
        assert result.returncode in ((0, 1, 2, 3) if shown.strip() else (0,)), f"{command}\n{result.stdout}"
        printed = " ".join(result.stdout.split())
        for piece in re.split(r"\n|\.\.\.|…", shown):
            assert " ".join(piece.split()) in printed, f"{command}\n{result.stdout}"


def has_examples(page):
    return any(info in ("python", "console") for info, _ in blocks(page))


PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if has_examples(page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    program = []
    for info, text in blocks(page):
        if name := re.search(r'title="(.+)"', info):
            (tmp_path / name[1]).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name[1]).write_text(text, encoding="utf-8")
        elif info == "console":
            run_console(text, tmp_path)
        elif info == "python":
            program.append(text)
    result = run([sys.executable, "-c", "\n".join(program)], tmp_path)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    inline = (
        token for block in MarkdownIt().parse(page.read_text("utf-8")) for token in block.children or ()
    )
    targets = [token.attrs.get("href") or token.attrs.get("src") or "" for token in inline]
    paths = [target.partition("#")[0] for target in targets if "://" not in target]
    assert [path for path in paths if not (page.parent / path).exists()] == []
