"""Pieces of the write-up's sentences."""

from collections.abc import Iterable

from derive.notation import syntax as s
from derive.notation.printer import declaration_latex, latex
from derive.wording import listed
from derive.writeup import Prose


def math(node: s.Node) -> str:
    return f"${latex(node)}$"


def maths(nodes: Iterable[s.Node]) -> str:
    return listed(map(math, nodes))


def declared(declarations: Iterable[s.Declaration]) -> str:
    return listed(f"${declaration_latex(each)}$" for each in declarations)


def running(index: s.Index) -> str:
    return rf"${index.name} = {latex(index.range.first)}, \dots, {latex(index.range.last)}$"


def prose(*parts: str) -> Prose:
    return Prose(" ".join(part for part in parts if part))
