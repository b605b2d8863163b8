"""A violation, written for a person to check."""

from contextlib import suppress

from gmpy2 import mpfr

from derive.errors import TooMuchWork
from derive.evaluator.arithmetic import Value
from derive.evaluator.comparing import Violation
from derive.evaluator.matrices import Matrix
from derive.evaluator.statements import Statement
from derive.evaluator.tables import ENDLESS, Place, Table
from derive.notation.printer import latex
from derive.notation.syntax import Symbol, number
from derive.proof.verdicts import Counterexample

MOST_ENTRIES = 40


def describe(violation: Violation, claim: Statement) -> Counterexample:
    point = violation.point
    point.meter.limit = point.meter.used + 100_000
    used = {size.name for size in claim.sizes}
    values = {name: str(size) for name, size in point.world.sizes if name in used}
    values |= {name: str(value) for name, value in violation.instance.items()}
    for variable in point.layout.variables:
        internal = variable.declaration.mark.endswith(("unscaled", "mirrors"))
        if variable.declaration.definition is None and not internal:
            values |= table_values(point.env[variable])
    left, right = violation.left, violation.right
    digits = next((n for n in (6, 12, 24) if written(left, n) != written(right, n)), 50)
    return Counterexample(values, written(left, digits), written(right, digits))


def table_values(table: Table) -> dict[str, str]:
    """The whole array or, of a long or infinite one, the entries that were read."""
    declared = table.variable.declaration
    if table.variable.opaque:
        return {_applied(declared.name, place): written(value) for place, value in table.items()}
    with suppress(ArithmeticError, TooMuchWork):
        if all(span.stop < ENDLESS for span in table.spans()) and len(list(table.places())) <= MOST_ENTRIES:
            return {latex(Symbol(declared, declared.indices)): _nested(table, ())}
    places = sorted(table)[:MOST_ENTRIES]
    return {latex(Symbol(declared, tuple(map(number, place)))): written(table[place]) for place in places}


def _applied(template: str, place: Place) -> str:
    if f"#{len(place)}" not in template and place:  # its arguments are vectors
        return f"{template.replace('#', '')} \\text{{ at }} ({', '.join(map(written, place))})"
    for position, value in reversed(list(enumerate(place, 1))):
        template = template.replace(f"#{position}", written(value))
    return template


def _nested(table: Table, start: Place) -> str:
    spans = table.spans(start)
    return _listed([_nested(table, (*start, n)) for n in spans[0]]) if spans else written(table[start])


def _listed(parts: list[str]) -> str:
    return f"[{', '.join(parts)}]"


def written(value: Value, digits: int = 6) -> str:
    """A short fraction as it is, and any other number in decimals."""
    if type(value) is Matrix:
        rows = [[written(entry, digits) for entry in row] for row in value.rows()]
        return _listed([_listed(row) if value.width else row[0] for row in rows])
    if type(value) is not mpfr and abs(value.numerator) < 10**9 and value.denominator < 1000:
        return str(value)
    return format(mpfr(value), f".{digits}g")
