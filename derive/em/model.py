"""A mixture model, and the file that describes one."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from derive.bundles import bundle, locate
from derive.em.lettering import NOTATION_KEYS, Letters, counting_letters, read_letters, rewritten, unused_name
from derive.em.occurrences import symbols_in
from derive.notation import syntax as s
from derive.notation.building import symbol
from derive.notation.context import Context, context_from_table
from derive.notation.declarations import parse_declaration
from derive.notation.errors import NotationError
from derive.notation.parser import parse_expression, parse_relation
from derive.notation.printer import latex
from derive.notation.shapes import SCALAR, ShapeError, shape_of
from derive.notation.syntax import Declaration, Expr, Index, Relation
from derive.notation.tomlfile import Table, read_table
from derive.notation.trees import free_indices, substitute, transform, walk

KEYS = (
    "title", "indices", "data", "parameters", "constants", "density", "constraints", "prior",
    "labels", "notation", "macros",
)  # fmt: skip
_MULTIPLIERS = (r"\nu", r"\eta", r"\xi", r"\zeta", r"\omega")


@dataclass(frozen=True)
class Labels:
    """Known classes. `symbol` is 0 for an unlabelled point, and `factor` weighs the labelled ones."""

    symbol: Declaration
    count_in_weights: bool
    factor: Expr = s.ONE


@dataclass(frozen=True)
class Model:
    name: str
    title: str
    sample: Index
    component: Index
    data: tuple[Declaration, ...]
    parameters: tuple[Declaration, ...]  # without the weights
    constants: tuple[Declaration, ...]
    weight: Declaration
    responsibility: Declaration
    densities: tuple[Expr, ...]  # one for all components, or one for each
    constraints: tuple[Relation, ...]  # without that on the weights
    prior: Expr | None
    labels: Labels | None
    multipliers: tuple[Declaration, ...]  # the weights' first, then one for each constraint
    marks: tuple[str, str]  # how the write-up labels old and new values
    context: Context = field(compare=False, repr=False)

    @property
    def unknowns(self) -> tuple[Declaration, ...]:
        return (self.weight, *self.parameters)

    def component_axis(self, declaration: Declaration) -> int | None:
        """Which axis of a symbol's array runs over the components. None if they share it."""
        components = self.component.range
        return declaration.axes.index(components) if components in declaration.axes else None

    @property
    def fixed_components(self) -> int | None:
        """How many components there are, if the model says."""
        first, last = self.component.range.first, self.component.range.last
        if isinstance(first, s.Number) and isinstance(last, s.Number):
            return int(last.value - first.value) + 1
        return None


def bare_name(declaration: Declaration) -> str:
    """The name in data files and results: mu for μ_k, mu_0 for μ₀ and bar_x for x̄."""
    words = re.findall(r"[^\W_]+", declaration.name.replace("'", " prime"))
    return "_".join(word for word in words if word not in ("text", "mathrm", "operatorname"))


def bundled_models() -> dict[str, Path]:
    return bundle(Path(__file__).parents[1] / "models")


def load_model(source: str | Path | Model, notation: Mapping[str, Any] | Table | None = None) -> Model:
    """The model with this bundled name or at this path. `notation` writes it in other letters."""
    model = source if isinstance(source, Model) else _read(source)
    if notation is None:
        return model
    return rewritten(model, notation if isinstance(notation, Table) else Table("notation", dict(notation)))


def _read(source: str | Path) -> Model:
    bundled = bundled_models()
    path = locate(source, bundled, "model", "a name that `derive models` lists")
    table = read_table(path)
    return _unchecked(table, path.stem) if str(source) in bundled else model_from_table(table, path.stem)


def model_from_table(table: Table, name: str = "model") -> Model:
    from derive.em.definitions import constraints
    from derive.em.normalisation import check_normalised
    from derive.evaluator.probing import satisfiable

    model = _unchecked(table, name)
    if model.constraints and not satisfiable(constraints(model)):
        cause = "no values were found that meet them all and lie in the declared sets."
        raise table.error("constraints", cause, "Correct them, or widen the sets in `parameters`.")
    check_normalised(model)
    return model


def _unchecked(table: Table, name: str) -> Model:
    """The model, whether or not its density adds up to 1."""
    table.only(KEYS)
    notation = table.table("notation")
    notation.only(NOTATION_KEYS)
    for key, example in (("data", r"['x_i \in \mathbb{R}']"), ("density", r"'\lambda_k e^{-\lambda_k x_i}'")):
        if not table.texts(key):
            raise table.error(key, "it is missing.", f"Add it, for example {key} = {example}.")
    reader = _Reader(table, read_letters(notation, len(table.texts("density"))))
    return rewritten(reader.model(name), notation)


class _Reader:
    """Reads the keys of one model file in turn, each in the context of those before."""

    def __init__(self, table: Table, letters: Letters) -> None:
        self.table, self.letters = table, letters
        self.context = context_from_table(table, letters.context)
        self.sample, self.component = letters.indices(self.context)
        self.declared: dict[str, Declaration] = {}  # by bare name

    def model(self, name: str) -> Model:
        table = self.table
        constants, data, parameters = map(self._declarations, ("constants", "data", "parameters"))
        labels = self._labels(table.table("labels"), constants) if "labels" in table else None
        weight, responsibility = self.letters.latent(self.context)
        self._add(weight, "parameters", "The weights come with every model, under that name.")
        self.context = self.context.declare(responsibility)
        known = {*constants, *parameters}
        densities = self._densities(known | {*data})
        constraints = tuple(self._constraint(text, known, weight) for text in table.texts("constraints"))
        prior = self._scalar("prior", table.text("prior"), known | {weight}) if "prior" in table else None
        self._require_use(parameters, (*densities, *([prior] if prior else [])))
        return Model(
            name, table.text("title", "") or name, self.sample, self.component, data, parameters, constants,
            weight, responsibility, densities, constraints, prior, labels,
            self._multipliers(constraints), ("", ""), self.context,
        )  # fmt: skip

    def _declarations(self, key: str) -> tuple[Declaration, ...]:
        """One key's symbols. A set may name one that is listed later, as in x_i ∈ {0, …, n_i}."""
        texts = self.table.texts(key)
        found: dict[str, Declaration] = {}
        for text in sorted(texts, key=lambda text: _names_another(text, texts)):
            with self.table.reading(key, text, undeclared="constants"):
                found[text] = parse_declaration(text, self.context)
            self._check_indices(key, found[text])
            self._add(found[text], key)
        return tuple(found[text] for text in texts)

    def _check_indices(self, key: str, declaration: Declaration) -> None:
        written, i = latex(symbol(declaration)), self.sample.name
        if key == "data" and (
            declaration.indices[:1] != (self.sample,) or self.component in declaration.indices
        ):
            cause = f"{written} must have {i} as its first index, and no {self.component.name}."
            remedy = f"Write {declaration.name}_{i}, or move it to `constants` if all points share it."
            raise self.table.error(key, cause, remedy)
        if key != "data" and self.sample in declaration.indices:
            remedy = "Move it to `data` if it is known for each point."
            raise self.table.error(key, f"{written} has the index {i} of a data point.", remedy)

    def _add(self, declaration: Declaration, key: str, note: str = "") -> None:
        name = bare_name(declaration)
        if name in self.declared:
            first, second = (latex(symbol(each)) for each in (self.declared[name], declaration))
            cause = f"{first} and {second} would both be called `{name}`. {note}".strip()
            raise self.table.error(key, cause, "Give one of them another letter.")
        if not declaration.indices and declaration.name in counting_letters(self.context):
            cause = f"{declaration.name} is already an index or a size."
            remedy = "Give it another letter, or set `sample`, `component` or `sizes` under [notation]."
            raise self.table.error(key, cause, remedy)
        self.declared[name] = declaration
        self.context = self.context.declare(declaration)

    def _labels(self, table: Table, constants: Iterable[Declaration]) -> Labels:
        table.only(("symbol", "count_in_weights", "factor"))
        if self.component.range.first != s.ONE:
            raise self.table.error("labels", "0 marks an unlabelled point.", "Count the components from 1.")
        text = table.text("symbol")
        with table.reading("symbol", text):
            label = parse_declaration(text + r" \in \mathbb{R}", self.context)
        if label.indices != (self.sample,):
            raise table.error("symbol", "each point has one label.", f"Write 'y_{self.sample.name}'.")
        label = replace(label, domain=s.Domain(s.ZERO, self.component.range.last, integer=True))
        self._add(label, "labels")
        written = table.values.get("factor", 1)
        text = str(written) if type(written) in (int, float) else table.text("factor")
        with table.reading("factor", text, undeclared="constants"):
            factor = parse_expression(text, self.context)
        known = all(part.declaration in constants for part in symbols_in(factor))
        if not known or free_indices(factor) or isinstance(factor, s.Neg) or not _is_scalar(factor):
            remedy = r"Give a number, or a symbol from `constants` such as '\alpha'."
            raise table.error("factor", "it must be one known number, not below 0.", remedy)
        return Labels(label, table.flag("count_in_weights", True), factor)

    def _densities(self, allowed: set[Declaration]) -> tuple[Expr, ...]:
        i, k = self.sample, self.component
        densities = tuple(
            self._scalar("density", text, allowed, i, k) for text in self.table.texts("density")
        )
        densities = tuple(map(self._closed, densities))
        if not all(i.name in free_indices(density) for density in densities):
            raise self.table.error("density", "it holds no data.", "Write it with the symbols of `data`.")
        if len(densities) == 1:
            return densities
        if k.range != s.Range(s.ONE, s.number(len(densities))):
            remedy = f"Leave {k.name} out of `indices`."
            raise self.table.error("density", "a list of densities fixes the number of components.", remedy)
        return tuple(substitute(each, {k.name: s.number(n)}) for n, each in enumerate(densities, 1))

    def _closed(self, density: Expr) -> Expr:
        """[x < b] as [x ≤ b] for continuous data: the same distribution, in which the best b is attained."""

        def closed(part: Any) -> Any:
            if not isinstance(part, Relation) or part.sign not in ("<", ">"):
                return part
            held = {each.declaration for each in symbols_in(part)}
            data = {each for each in held if self.sample in each.indices}
            continuous = not any(each.domain.integer or each.domain.values for each in data)
            return (
                replace(part, sign="<=" if part.sign == "<" else ">=") if data < held and continuous else part
            )

        return transform(density, closed)

    def _scalar(self, key: str, text: str, allowed: set[Declaration], *free: Index) -> Expr:
        with self.table.reading(key, text, undeclared="parameters"):
            expr = _parse_formula(text, self.context)
        self._check_parts(key, expr, allowed)
        if not _is_scalar(expr):
            if bare := [part for part in symbols_in(expr) if part.declaration.indices and not part.indices]:
                remedy = f"Write {latex(symbol(bare[0].declaration))}."
                raise self.table.error(key, f"{latex(bare[0])} lacks its index.", remedy)
            cause = "it is not one number: the shapes of its vectors and matrices do not fit."
            raise self.table.error(key, cause, r"Check each product. An inner product is 'a^\top b'.")
        if loose := sorted(free_indices(expr).keys() - {index.name for index in free}):
            remedy = rf"Bind it with \prod_{{{loose[0]}}} or \sum_{{{loose[0]}}}."
            raise self.table.error(key, f"the index {loose[0]} is left free.", remedy)
        return expr

    def _constraint(self, text: str, known: set[Declaration], weight: Declaration) -> Relation:
        with self.table.reading("constraints", text, undeclared="parameters"):
            constraint = parse_relation(text, self.context)
        self._check_parts("constraints", constraint, known | {weight})
        if constraint.sign != "=" or constraint.where:
            remedy = r"Put a bound in the parameter's set instead, for example 'a_k \in (1, \infty)'."
            raise self.table.error("constraints", f"'{text}' is not a plain equality.", remedy)
        if not _is_scalar(constraint.left, constraint.right):
            remedy = "Write it for one entry, with a free index."
            raise self.table.error("constraints", f"'{text}' is not between two numbers.", remedy)
        return constraint

    def _check_parts(self, key: str, node: s.Node, allowed: set[Declaration]) -> None:
        for part in walk(node):
            if isinstance(part, s.Symbol) and part.declaration not in allowed:
                remedy = "Use only parameters and constants here, and data in `density`."
                raise self.table.error(key, f"{latex(part)} cannot stand here.", remedy)
            if isinstance(part, s.Opaque | s.Derivative | s.Limit | s.Integral | s.ArgMax):
                raise self.table.error(key, f"{latex(part)} is not a known function.", "Write it out.")

    def _require_use(self, parameters: Iterable[Declaration], formulas: Iterable[Expr]) -> None:
        used = {part.declaration for part in symbols_in(*formulas)}
        for parameter in parameters:
            if parameter not in used:
                cause = f"{latex(symbol(parameter))} is not in the density, so no data could tell its value."
                raise self.table.error("parameters", cause, "Use it in `density`, or take it out.")

    def _multipliers(self, constraints: Iterable[Relation]) -> tuple[Declaration, ...]:
        found = [self.letters.multiplier(self.context)]
        for constraint in constraints:
            name = unused_name(_MULTIPLIERS, self.context.declare(*found))
            found.append(Declaration(name, tuple(free_indices(constraint).values())))
        return tuple(found)


def _names_another(text: str, texts: Iterable[str]) -> bool:
    """Whether a declaration's set holds the symbol of another."""
    heads = (other.partition(r"\in")[0].strip() for other in texts if other != text)
    return any(head in text.partition(r"\in")[2] for head in heads)


def _parse_formula(text: str, context: Context) -> Expr:
    try:
        return parse_expression(text, context)
    except NotationError as error:
        if text[error.offset :].startswith("="):
            raise NotationError(error.offset, error.cause, "Write only the right-hand side.") from None
        raise


def _is_scalar(*parts: Expr) -> bool:
    try:
        return all(shape_of(part) == SCALAR for part in parts)
    except ShapeError:
        return False
