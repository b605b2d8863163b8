"""Small computations that back short answers: dependence, features, trees, and counts of parameters."""

from dataclasses import dataclass
from typing import Self

from derive.notation.tomlfile import Table
from derive.wording import listed
from derive.writeup import Prose
from numeric.demonstrations import dependence, errors_by_degree, parameter_counts, tree_on_xor
from reports.kinds import settings
from reports.kinds.numerals import decimal, fraction, point
from reports.kinds.task import Answer, Sections, Surroundings, Task

_DEGREES = (1, 2, 3)


@dataclass(frozen=True)
class Demonstration(Task):
    KEYS = ("pairs", "bits", "components", "dimensions")

    pairs: settings.Rows
    bits: int
    components: int
    dimensions: int

    @classmethod
    def read(cls, table: Table, surroundings: Surroundings) -> Self:
        example = "[[-1, 1], [0, 0], [1, 1]]"
        pairs = settings.rows(table, "pairs", example) if "pairs" in table else ((-1, 1), (0, 0), (1, 1))
        if len(pairs[0]) != 2:
            raise table.error("pairs", "each must be [x, y].", f"For example, pairs = {example}.")
        sizes = (settings.count(table, key, 1, 10**6, 2) for key in ("components", "dimensions"))
        return cls(pairs, settings.count(table, "bits", 2, 4, 2), *sizes)

    def sections(self) -> Sections:
        return {
            "dependence": self._dependence,
            "features": self._features,
            "tree": self._tree,
            "parameters": self._parameters,
        }

    def _dependence(self) -> Answer:
        found = dependence(*zip(*self.pairs, strict=True))
        text = (
            f"Let $(X, Y)$ take the values {listed(f'${point(pair)}$' for pair in self.pairs)}"
            " with equal probability. Then"
            rf" $$\operatorname{{Cov}}(X, Y) &= \mathbb{{E}}[XY] - \mathbb{{E}}[X]\,"
            rf" \mathbb{{E}}[Y] = {fraction(found.covariance)}, \\"
            rf" I(X; Y) &= \sum_{{x, y}} p(x, y) \log_2 \frac{{p(x, y)}}{{p(x)\, p(y)}}"
            rf" = {decimal(found.information, 6)} \text{{ bits}}.$$"
        )
        if not found.covariance:
            dependent = found.information > 1e-12
            text += " So $X$ and $Y$ are uncorrelated, " + (
                "**yet each tells about the other**." if dependent else "and independent too."
            )
        values = {"covariance": float(found.covariance), "mutual_information": found.information}
        return Answer("Covariance and mutual information", (Prose(text),), values)

    def _features(self) -> Answer:
        errors = errors_by_degree(_DEGREES)
        text = (
            f"Polynomials of degree {listed(map(str, _DEGREES))},"
            " fitted to noisy samples of a cubic, have mean squared"
            f" training errors of {listed(f'${decimal(error, 3)}$' for error in errors)}."
        )
        return Answer("Features and underfitting", (Prose(text),), {"training_errors": list(errors)})

    def _tree(self) -> Answer:
        tree = tree_on_xor(self.bits)
        text = (
            f"On the XOR of {self.bits} bits, a tree of depth {tree.depth} with"
            f" {tree.leaves} leaves gets {tree.accuracy:.0%} of"
            f" the inputs right. The best linear boundary gets {tree.linear_accuracy:.0%}."
        )
        return Answer(
            "A tree on XOR",
            (Prose(text),),
            {"tree_accuracy": tree.accuracy, "linear_accuracy": tree.linear_accuracy},
        )

    def _parameters(self) -> Answer:
        mixture, centres = parameter_counts(self.components, self.dimensions)
        text = (
            "With $K$ clusters in $D$ dimensions, $K$-means has $KD$ parameters,"
            " its centres. A Gaussian mixture adds $K - 1$"
            " free weights and $KD(D + 1)/2$ entries of covariances."
            f" For $K = {self.components}$ and $D = {self.dimensions}$"
            f" that is ${mixture}$ parameters against ${centres}$."
        )
        return Answer(
            "Counting parameters",
            (Prose(text),),
            {"mixture_parameters": mixture, "kmeans_parameters": centres},
        )


KIND = Demonstration
