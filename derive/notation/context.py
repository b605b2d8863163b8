"""What the symbols of a derivation mean."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from os import PathLike

from derive.lazy import lazy
from derive.notation import syntax as s
from derive.notation.applications import Application
from derive.notation.declarations import parse_declarations, parse_definition, parse_range
from derive.notation.errors import NotationError
from derive.notation.forms import Written, form_of
from derive.notation.lexer import tokenize
from derive.notation.macros import Macro, read_macros
from derive.notation.parser import parse_relation, parse_relations
from derive.notation.reading import fits
from derive.notation.shapes import length
from derive.notation.syntax import Declaration, Expr, Index, Range, Relation, Size
from derive.notation.tokens import Cursor
from derive.notation.tomlfile import Table, read_table
from derive.notation.trees import walk

CONTEXT_KEYS = ("indices", "symbols", "assume", "define", "goals", "macros")


@dataclass(frozen=True)
class Target:
    """A statement that a solution must reach."""

    latex: str
    claim: Relation
    points: float = 1


@dataclass(frozen=True)
class Context:
    indices: tuple[Index, ...] = ()
    declarations: tuple[Declaration, ...] = ()
    assumptions: tuple[Relation, ...] = ()
    goals: tuple[Target, ...] = ()
    macros: Mapping[str, Macro] = field(default_factory=dict, hash=False)
    interpret: Callable[[Application], Expr | None] | None = field(default=None, compare=False)
    guessed: bool = False  # drafted from a document, so that nobody has vouched for its sets
    aliases: tuple[tuple[str, Size], ...] = ()  # other letters for sizes
    point: str = ""  # the variable, in LaTeX, of a density that leaves its own off

    def index(self, name: str) -> Index | None:
        return self._indices.get(name)

    def lookup(self, name: str, arity: int) -> Declaration | None:
        """The declaration with this name and this many indices; one with no label if there is one."""
        return self._declarations.get((name, arity))

    def axis(self, size: Expr) -> Range:
        """The axis of a vector of that length: a declared index's range if one fits, and else from 1."""
        return next(
            (index.range for index in self.indices if length(index.range) == size), Range(s.ONE, size)
        )

    @lazy
    def sizes(self) -> Mapping[str, Size]:
        nodes = (node for part in self._parts() for node in walk(part))
        return dict(self.aliases) | {node.name: node for node in nodes if isinstance(node, Size)}

    @lazy
    def by_letter(self) -> Mapping[str, list[Declaration]]:
        """The declarations that each letter may begin, the latest first."""
        found: dict[str, list[Declaration]] = {}
        for declaration in reversed(self.declarations):
            found.setdefault(form_of(declaration).letter, []).append(declaration)
        return found

    @lazy
    def _indices(self) -> Mapping[str, Index]:
        return {index.name: index for index in self.indices}

    @lazy
    def _declarations(self) -> Mapping[tuple[str, int], Declaration]:
        return {(d.name, len(d.indices)): d for d in sorted(self.declarations, key=lambda d: not d.mark)}

    def _parts(self) -> Iterator[s.Node]:
        yield from (index.range for index in self.indices)
        for declaration in self.declarations:
            if declaration.definition is None:
                yield from declaration.axes
                yield from filter(None, (declaration.domain.low, declaration.domain.high))

    def with_index(self, name: str, span: str | Range) -> Context:
        cursor = Cursor(tokenize(name, self.macros), 0)
        written = Written.take(cursor)
        if cursor or written.letter.kind != "letter" or written.lower:
            raise NotationError(0, f"{name} cannot name an index.", "Use one letter.")
        index = Index(written.name, parse_range(span, self) if isinstance(span, str) else span)
        if Size(index.name) in walk(index.range):
            raise NotationError(0, f"{name} is both an index and its size.", "Use two letters.")
        kept = tuple(index if other.name == index.name else other for other in self.indices)
        return replace(self, indices=kept if self.index(index.name) else (*kept, index))

    def declare(self, *declarations: str | Declaration) -> Context:
        """A Declaration takes the place of any that is written alike; text must declare something new."""
        context = self
        for given in declarations:
            for new in parse_declarations(given, context) if isinstance(given, str) else [given]:
                if isinstance(given, str):
                    context._require_fresh(new)
                kept = (old for old in context.declarations if _written(old) != _written(new))
                context = replace(context, declarations=(*kept, new))
        return context

    def define(self, text: str) -> Context:
        declaration = parse_definition(text, self)
        self._require_fresh(declaration)
        return self.declare(declaration)

    def assume(self, *assumptions: str | Relation) -> Context:
        added = [r for a in assumptions for r in (parse_relations(a, self) if isinstance(a, str) else [a])]
        return replace(self, assumptions=(*self.assumptions, *map(_well_shaped, added)))

    def with_macros(self, text: str) -> Context:
        """With every definition that the text holds."""
        return replace(self, macros={**self.macros, **read_macros(text)})

    def _require_fresh(self, new: Declaration) -> None:
        if _written(new) in map(_written, self.declarations):
            raise NotationError(0, f"{new.name} is declared twice.", "Remove one, or use another letter.")
        if not new.indices and not new.template and not new.mark:
            if new.name in self.sizes:
                remedy = f"Put any bound on it in `assume`, as in '{new.name} \\ge 2'."
                raise NotationError(0, f"{new.name} is already a size.", remedy)
            if self.index(new.name):
                raise NotationError(0, f"{new.name} is already an index.", "Use another letter.")


def _written(declaration: Declaration) -> tuple[str, int, str, str]:
    """What tells two symbols apart. Only p(..), q(..) and E[..] also differ by their arguments."""
    is_generic = declaration.name in ("p", "P", "q", "E", r"\mathbb{E}", r"\mathrm{Var}", r"\mathrm{Cov}")
    return declaration.name, len(declaration.indices), declaration.mark, declaration.template * is_generic


def _well_shaped(relation: Relation) -> Relation:
    if not fits(relation):
        raise NotationError(
            0, "the shapes in this relation do not fit.", "Compare them with the declarations."
        )
    return relation


def with_indices(context: Context, table: Table) -> Context:
    """With the table's `indices`."""
    indices = table.table("indices")
    for name, span in indices.values.items():
        text = str(span) if type(span) is int else indices.text(name)
        with indices.reading(name, text):
            context = context.with_index(name, text)
    return context


def context_from_table(table: Table, base: Context = Context()) -> Context:
    context = with_indices(_with_macros(base, table), table)
    for key, extend in (("symbols", Context.declare), ("define", Context.define), ("assume", Context.assume)):
        for text in table.texts(key):
            with table.reading(key, text):
                context = extend(context, text)
    return replace(context, goals=(*context.goals, *_goals(context, table)))


def _with_macros(context: Context, table: Table) -> Context:
    """Definitions as a preamble has them, or a table from names to bodies."""
    if isinstance(table.values.get("macros"), dict):
        macros = table.table("macros")
        bodies = {name.lstrip("\\"): macros.text(name) for name in macros.values}
        arities = {
            name: max((n for n in range(10) if f"#{n}" in body), default=0) for name, body in bodies.items()
        }
        texts = tuple(rf"\newcommand{{\{name}}}[{arities[name]}]{{{body}}}" for name, body in bodies.items())
    else:
        texts = table.texts("macros")
    for text in texts:
        if not read_macros(text):
            raise table.error(
                "macros", f"{text[:60]} defines no macro.", r"Write '\newcommand{\x}{\mathbf{x}}'."
            )
        context = context.with_macros(text)
    return context


def _goals(context: Context, table: Table) -> Iterator[Target]:
    """Each is a statement, or a table of `statement` and `points`."""
    entries = table.values.get("goals", [])
    rows = [
        {"statement": e} if isinstance(e, str) else e
        for e in (entries if isinstance(entries, list) else [entries])
    ]
    for goal in replace(table, values={"goals": rows}).tables("goals"):
        key = next((key for key in ("latex", "claim") if key in goal), "statement")
        goal.only((key, "points"))
        text, points = goal.text(key), goal.number("points", 1)
        if points < 0:
            raise goal.error("points", "points cannot be negative.")
        with goal.reading(key, text):
            yield Target(text, _well_shaped(parse_relation(text, context)), points)


def read_context(path: str | PathLike[str]) -> Context:
    table = read_table(path)
    table.only(CONTEXT_KEYS)
    return context_from_table(table)
