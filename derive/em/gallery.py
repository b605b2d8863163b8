"""The bundled models with their derived updates, as the Markdown page docs/gallery.md."""

from collections.abc import Iterable

from derive.display import in_cell
from derive.em.derivation import Derivation, Update
from derive.em.wording import declared, math, maths
from derive.notation.building import equation
from derive.notation.printer import latex

_OPENING = r"""# Gallery

Each bundled model with its derived M-step. `derive em NAME` prints the whole derivation, and
`derive models --gallery` prints this page. [Models](models.md) describes the file format.

$r_{ik}$ is the responsibility of component $k$ for point $i$, and $N_k = \sum_i r_{ik}$. With labels,
$N_k$ is the number of points labelled $k$, and $W_k$ is the component's total weight. Each update uses the
new values of those above it."""


def gallery(derivations: Iterable[Derivation]) -> str:
    return "\n\n".join((_OPENING, *map(_entry, derivations))) + "\n"


def _entry(derivation: Derivation) -> str:
    model = derivation.model
    facts = {
        "Data": declared(model.data),
        "Parameters": declared(model.parameters),
        "Constants": model.constants and declared(model.constants),
        "Density": maths(model.densities),
        "Constraints": model.constraints and maths(model.constraints),
        "Prior": model.prior and math(model.prior),
    }
    lines = (
        f"## `{model.name}`: {model.title}\n",
        *(f"- {name}: {text}" for name, text in facts.items() if text),
        "\n| Update | Verdict | Optimum |\n|---|---|---|",
        *(f"| {_written(update)} | {update.verdict} | {update.optimum} |" for update in derivation.updates),
    )
    return "\n".join(lines)


def _written(update: Update) -> str:
    result = equation(update.symbol, update.value) if update.value else update.equation
    formula = in_cell(latex(result)) if result else ""
    if update.value:
        return formula
    return f"{math(update.symbol)} numerically" + (formula and f", from {formula}")
