"""Means and covariances, which are integrals or sums over the declared set of an observation.

Each rule gives two theorems: E[x] = m and Cov[x] = C, under some density of x.
"""

from dataclasses import replace
from typing import Any, NamedTuple

from derive.notation import syntax as s
from derive.notation.building import add, equation, multiply, subtract, total
from derive.notation.shapes import shape_of
from derive.notation.syntax import Declaration, Expr, Index, Relation, Symbol
from derive.notation.trees import free_indices, transform, walk
from derive.proof.kernel.theorem import Search, Theorem, conclude, establish
from derive.proof.relations import reach


class Law(NamedTuple):
    """A number or a vector, with no indices, and its density."""

    variable: Declaration
    density: Expr

    def expectation(self, body: Expr) -> Expr:
        return s.Integral(self.variable, multiply(body, self.density))

    @property
    def mean(self) -> Expr:
        return self.expectation(Symbol(self.variable))

    @property
    def covariance(self) -> Expr:
        return self.expectation(outer(subtract(Symbol(self.variable), self.mean)))

    def at(self, value: Expr) -> Expr:
        """The density at a value."""
        return transform(self.density, lambda part: value if part == Symbol(self.variable) else part)


class Moments(NamedTuple):
    law: Law
    mean: Theorem
    covariance: Theorem
    total: Theorem  # the density sums or integrates to 1


def outer(value: Expr) -> Expr:
    return s.Mul((value, s.Transpose(value))) if shape_of(value).axes else s.Pow(value, s.number(2))


def by_summing(law: Law, mean: Expr, variance: Expr, search: Search) -> Moments | None:
    """A number with a few values: write the sums out."""
    values = [s.Number(value) for value in law.variable.domain.listed]
    if not values or law.variable.axes or not _is_plain(law, mean, variance):
        return None
    premises = [
        equation(add(*map(law.at, values)), s.ONE),
        equation(add(*(s.Mul((value, law.at(value))) for value in values)), mean),
        equation(add(*(s.Mul((outer(subtract(value, mean)), law.at(value))) for value in values)), variance),
    ]
    return _moments(law, mean, variance, establish(premises, search), "summing over its values")


def by_score(
    law: Law, parameter: Symbol, scale: Expr, mean: Expr, covariance: Expr, search: Search
) -> Moments | None:
    """Differentiating ∫ p = 1 gives E[∇ log p] = 0, and differentiating E[x] gives Cov[x, ∇ log p].

    So x − m = V ∇ log p, with V and m free of x, gives E[x] = m and Cov[x] = V (∂m/∂θ)ᵀ. The hypothesis
    ∫ p = 1 says that p is a density, so it is meant for every θ.
    """
    domain = law.variable.domain
    ends = [part for end in (domain.low, domain.high) if end for part in reach(end)]
    moving = any(isinstance(part, Symbol) and part.declaration == parameter.declaration for part in ends)
    if (
        moving
        or any(map(_is_rough, reach(law.density)))
        or not _is_plain(law, parameter, scale, mean, covariance)
    ):
        return None
    score = s.Derivative(s.Call("log", (law.density,)), parameter)
    premises = [
        equation(subtract(Symbol(law.variable), mean), s.Mul((scale, score))),
        equation(s.Mul((scale, s.Transpose(s.Derivative(mean, parameter)))), covariance),
    ]
    normalised = equation(law.expectation(s.ONE), s.ONE)
    theorems = establish(premises, search)
    if theorems is None or any(theorem.hypotheses for theorem in theorems):  # θ must be free to move
        return None
    hypothesis = conclude(normalised, "hypothesis", hypotheses=[normalised])
    return _moments(law, mean, covariance, [*theorems, hypothesis], "the score", "score identities")


def independent(
    entry: Moments, law: Law, index: Index, mean: Expr, variances: Expr, search: Search
) -> Moments | None:
    """Under a density Π_j f_j(x_j) each entry has its own factor's moments, and none are correlated."""
    vector, own = law.variable, entry.law
    if vector.axes != (index.range,) or own.variable != replace(vector, name=own.variable.name, shape=()):
        return None
    if not _are_moments(entry) or _mentions(own.density, vector) or not _is_plain(own):
        return None
    if not _is_plain(law, mean, variances) or index.name in free_indices(s.Add((mean, variances))):
        return None
    premises = [
        equation(law.density, s.BigOp("prod", index, own.at(Symbol(vector, (index,))))),
        equation(s.Entry(mean, (index,)), entry.mean.claim.right),
        equation(s.Entry(variances, (index,)), entry.covariance.claim.right),
    ]
    theorems = establish(premises, search)
    given = theorems and [*theorems, *entry[1:]]
    return _moments(law, mean, s.Call("diag", (variances,)), given, "independence", "independent entries")


def mixed(component: Moments, weight: Expr, index: Index, search: Search) -> Moments | None:
    """The laws of total expectation and total covariance, for the density Σ_k π_k p_k."""
    if not _are_moments(component) or not _is_plain(component.law, weight):
        return None
    own, spread = component.mean.claim.right, component.covariance.claim.right
    law = component.law._replace(density=total(index, multiply(weight, component.law.density)))
    mean = total(index, multiply(weight, own))
    covariance = total(index, multiply(weight, add(spread, outer(subtract(own, mean)))))
    theorems = establish([equation(total(index, weight), s.ONE)], search)
    rule = "total expectation and covariance"
    return _moments(law, mean, covariance, theorems and [*theorems, *component[1:]], rule, rule)


def _moments(
    law: Law, mean: Expr, covariance: Expr, premises: list[Theorem] | None, rule: str, lemma: str = ""
) -> Moments | None:
    """The premises must hold at every value of the variable, so they may suppose nothing of it."""
    if premises is None:
        return None
    supposed = (each for premise in premises for each in (*premise.hypotheses, *premise.side_conditions))
    if any(_varies_with(each, law.variable) for each in supposed):
        return None
    claims = map(equation, _left_sides(law), (mean, covariance, s.ONE))
    return Moments(law, *(conclude(claim, rule, premises, lemma=lemma) for claim in claims))


def _left_sides(law: Law) -> tuple[Expr, ...]:
    return law.mean, law.covariance, law.expectation(s.ONE)


def _are_moments(moments: Moments) -> bool:
    """Anyone can put theorems in a tuple, so check that they say what their places claim."""
    claims = [theorem.claim for theorem in moments[1:]]
    stated = map(equation, _left_sides(moments.law), (claims[0].right, claims[1].right, s.ONE))
    return claims == list(stated) and _is_plain(moments.law, claims[0].right, claims[1].right)


def _is_plain(law: Law, *constants: Expr) -> bool:
    """The constants are free of the variable, and the density holds it only in plain sight."""
    hidden = any(
        isinstance(part, s.Integral | s.ArgMax | s.Derivative | s.Opaque)
        or (isinstance(part, Symbol) and (d := part.declaration.definition) and _mentions(d, law.variable))
        for part in walk(law.density)
    )
    return not hidden and not law.variable.indices and not any(_mentions(c, law.variable) for c in constants)


def _varies_with(relation: Relation, variable: Declaration) -> bool:
    """An integral binds its variable, so ∫ p = 1 supposes nothing of it."""
    return not isinstance(relation.left, s.Integral) and _mentions(relation, variable)


def _mentions(expr: s.Node, variable: Declaration) -> bool:
    return any(isinstance(part, Symbol) and part.declaration == variable for part in reach(expr))


def _is_rough(part: Any) -> bool:
    kinks = ("abs", "sign", "floor", "ceil", "max", "min")
    return (
        isinstance(part, Relation | s.Cases)
        or getattr(part, "function", getattr(part, "operator", "")) in kinks
    )
