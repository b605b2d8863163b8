"""Reading a written proof: its context, and its parts with their goals and steps."""

from dataclasses import dataclass
from pathlib import Path

from derive.notation.context import CONTEXT_KEYS, Context, context_from_table
from derive.notation.parser import parse_relations, parse_statements
from derive.notation.statements import Side
from derive.notation.syntax import Relation
from derive.notation.tomlfile import Table, read_table
from derive.notation.trees import free_indices


@dataclass(frozen=True)
class Line:
    """One relation, as it is written and as it was read."""

    latex: str
    claim: Relation


@dataclass(frozen=True)
class Move:
    """A sentence of reason, and the chains of relations that it leads to."""

    say: str
    chains: tuple[tuple[Line, ...], ...]
    names: tuple[str, ...] = ()  # of the chains, in order
    using: tuple[str, ...] | None = None  # the names of what it rests on; None for all that is known
    boxed: bool = False
    set_to_zero: bool = False
    induction: str = ""  # the index, where the one relation shown is proved by induction
    base: tuple["Move", ...] = ()
    next: tuple["Move", ...] = ()


@dataclass(frozen=True)
class Part:
    key: str
    title: str
    statement: str
    goals: tuple[Line, ...]
    moves: tuple[Move, ...]


@dataclass(frozen=True)
class Script:
    title: str
    context: Context
    assumptions: tuple[str, ...]  # the declarations and the hypotheses, as written
    parts: tuple[Part, ...]


def read_script(path: Path) -> Script:
    return script_from_table(read_table(path), path.stem)


def script_from_table(table: Table, title: str) -> Script:
    table.only([*(key for key in CONTEXT_KEYS if key != "goals"), "title", "part"])
    context = context_from_table(table)
    names: set[str] = set()
    parts = tuple(_part(each, number, context, names) for number, each in enumerate(table.tables("part"), 1))
    if not parts:
        raise table.error(
            "part", "there is nothing to prove.", "Add a [[part]] with its `goals` and its steps."
        )
    keys = [part.key for part in parts]
    if repeated := next((key for key in keys if keys.count(key) > 1), None):
        raise table.error("part", f"two parts have the key {repeated!r}.", "Give each part its own `key`.")
    return Script(table.text("title", title), context, table.texts("symbols") + table.texts("assume"), parts)


def _part(table: Table, number: int, context: Context, known: set[str]) -> Part:
    table.only(["key", "title", "statement", "goals", "step"])
    goals = tuple(
        line for text in table.texts("goals") for line in _chain(table, "goals", text, context, goal=True)
    )
    if not goals:
        raise table.error(
            "goals", "the part has no goal.", "State what it shows, as in goals = ['a \\le b']."
        )
    moves = tuple(_move(each, context, known) for each in table.tables("step"))
    return Part(
        table.text("key", str(number)), table.text("title", ""), table.text("statement", ""), goals, moves
    )


def _move(table: Table, context: Context, known: set[str]) -> Move:
    table.only(["say", "show", "name", "using", "boxed", "set_to_zero", "induction", "base", "next"])
    using = table.texts("using") if "using" in table else None
    for name in using or ():
        if name not in known:
            raise table.error(
                "using", f"no earlier step has the name {name!r}.", f"Add name = {name!r} to it."
            )
    chains = tuple(_chain(table, "show", text, context) for text in table.texts("show"))
    base, following = (
        tuple(_move(each, context, known) for each in table.tables(key)) for key in ("base", "next")
    )
    index = table.text("induction", "")
    if (base or following) and not index:
        raise table.error(
            "induction", "`base` and `next` belong to an induction.", 'Name its index: induction = "t".'
        )
    if index and [len(chain) for chain in chains] != [1]:
        raise table.error(
            "show", "an induction proves one relation.", "Put the others in steps of their own."
        )
    if index and index not in free_indices(chains[0][0].claim):
        cause = f"{index} is not a free index of the relation shown."
        raise table.error("induction", cause, f"Declare it in `indices`, as in {index} = '0..\\infty'.")
    flags = table.flag("boxed", False), table.flag("set_to_zero", False)
    names = table.texts("name")
    if len(names) > len(chains):
        raise table.error(
            "name", "there are more names than chains in `show`.", "Give one name for each chain."
        )
    known.update(names)
    return Move(table.text("say"), chains, names, using, *flags, index, base, following)


def _chain(table: Table, key: str, text: str, context: Context, *, goal: bool = False) -> tuple[Line, ...]:
    """The relations of a = b ≤ c. A condition restricts them all, and is written after the last."""
    with table.reading(key, text, undeclared="symbols"):
        claims = parse_relations(text, context)
        statements = parse_statements(text, context)
    if len(statements) != 1 or len(claims) != len(statements[0].signs):
        raise table.error(
            key, f"{text} is not one chain of relations.", "Write a list, with one chain in each entry."
        )
    [statement] = statements

    def written(side: Side) -> str:
        return " ".join((side.latex if context.macros else text[side.start : side.end]).split())

    sides = [written(side) for side in statement.sides]
    tail = r" \quad " + ", ".join(map(written, statement.conditions)) if claims[0].where else ""
    return tuple(
        Line(
            f"{sides[at]} {sign.latex} {sides[at + 1]}{tail if goal or at == len(claims) - 1 else ''}",
            claims[at],
        )
        for at, sign in enumerate(statement.signs)
    )
