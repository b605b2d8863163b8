"""What a model means: its joint, its posterior, its likelihood and Q, each by its definition.

This is trusted code. Whatever the deriver prints is checked against these trees.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from derive.em.lettering import unused_name
from derive.em.model import Model
from derive.notation import syntax as s
from derive.notation.applications import Application
from derive.notation.arguments import Argument
from derive.notation.building import add, equation, log, multiply, subtract, symbol, total
from derive.notation.context import Context
from derive.notation.syntax import Declaration, Expr, Index, Relation, Symbol
from derive.notation.trees import N, free_indices, substitute, transform


def density(model: Model) -> Expr:
    """p(x_i | z_i = k)."""
    if len(model.densities) == 1:
        return model.densities[0]
    cases = [(each, (equation(model.component, s.number(n)),)) for n, each in enumerate(model.densities, 1)]
    return s.Cases((*cases[:-1], (model.densities[-1], ())))


def joint(model: Model) -> Expr:
    """p(x_i, z_i = k) = π_k p(x_i | z_i = k)."""
    return multiply(symbol(model.weight), density(model))


def marginal(model: Model) -> Expr:
    """p(x_i) = Σ_k p(x_i, z_i = k)."""
    return total(model.component, joint(model))


def posterior(model: Model) -> Expr:
    """p(z_i = k | x_i) for an unlabelled point."""
    return s.Div(joint(model), marginal(model))


def log_likelihood(model: Model) -> Expr:
    """The log-probability of what was observed, without the prior."""
    return add(
        total(model.sample, log(marginal(model)), *unlabelled(model)), _labelled(model, density(model))
    )


def complete_log_likelihood(model: Model, hidden: Symbol) -> Expr:
    """The log-probability of the data together with each point's hidden component."""
    i, k = model.sample, model.component
    chosen = total(k, multiply(s.Indicator((equation(hidden, k),)), log(joint(model))))
    return add(total(i, chosen, *unlabelled(model)), _labelled(model, density(model)))


def log_prior(model: Model) -> Expr:
    return log(model.prior or s.ONE)


def objective(model: Model) -> Expr:
    """Q: the complete-data log-likelihood, averaged over the responsibilities, plus the log prior.

    A point outside a component's support has no responsibility there and adds 0 log 0 = 0. So indicator
    factors are left out, and this is Q wherever each point with r_ik > 0 lies in the support.
    """
    i, k, r, weight = model.sample, model.component, symbol(model.responsibility), symbol(model.weight)
    inside = replace(model, densities=tuple(split_support(each)[1] for each in model.densities))
    if len(model.densities) == 1:
        expected = total(k, multiply(r, log(joint(inside))))
    else:
        each = (
            multiply(substitute(r, {k.name: s.number(n)}), log(own))
            for n, own in enumerate(inside.densities, 1)
        )
        expected = add(total(k, multiply(r, log(weight))), *each)
    prior = log(split_support(model.prior or s.ONE)[1])
    return add(total(i, expected, *unlabelled(model)), _labelled(model, density(inside)), prior)


def unlabelled(model: Model) -> tuple[Relation, ...]:
    """The conditions on a point whose component is hidden."""
    return (equation(symbol(model.labels.symbol)),) if model.labels else ()


def _labelled(model: Model, own: Expr) -> Expr:
    """The labelled points' log-likelihood."""
    if not (labels := model.labels):
        return s.ZERO
    k, weight = model.component, symbol(model.weight) if labels.count_in_weights else s.ONE
    members = total(model.sample, log(multiply(weight, own)), equation(symbol(labels.symbol), k))
    return multiply(labels.factor, total(k, members))


def split_support(density: Expr) -> tuple[tuple[Relation, ...], Expr]:
    """A density as [conditions] · rest."""
    match density:
        case s.Indicator(conditions):
            return conditions, s.ONE
        case s.Cases(((value, conditions), (s.ZERO, _)) | ((value, conditions),)):
            inner, rest = split_support(value)
            return conditions + inner, rest
        case s.Mul(factors):
            supports, rests = zip(*map(split_support, factors), strict=True)
            conditions, rest = sum(supports, ()), multiply(*rests)
        case s.Div(numerator, denominator):
            conditions, rest = split_support(numerator)
            rest = s.Div(rest, denominator)
        case s.BigOp("prod", index, body, ()):
            conditions, rest = split_support(body)
            rest = rest if rest == s.ONE else s.BigOp("prod", index, rest)
        case s.Shorthand(_, _, meaning):
            conditions, rest = split_support(meaning)
        case _:
            return (), density
    return conditions, rest if conditions else density


def constraints(model: Model) -> tuple[Relation, ...]:
    """Σ_k π_k = 1, then the model's own. They pair with `model.multipliers`."""
    return (equation(total(model.component, symbol(model.weight)), s.ONE), *model.constraints)


def penalty(constraint: Relation, multiplier: Declaration) -> Expr:
    """A constraint's term of the Lagrangian."""
    term = multiply(symbol(multiplier), subtract(constraint.right, constraint.left))
    for index in reversed(multiplier.indices):
        term = total(index, term)
    return term


def lagrangian(model: Model) -> Expr:
    return add(objective(model), *map(penalty, constraints(model), model.multipliers))


def facts(model: Model) -> tuple[Relation, ...]:
    return (equation(total(model.component, symbol(model.responsibility)), s.ONE), *constraints(model))


def objective_symbol(model: Model) -> Symbol:
    return Symbol(
        Declaration(unused_name(("Q", r"\mathcal{Q}"), model.context, 0), definition=objective(model))
    )


def count_symbol(model: Model) -> Symbol:
    """N_k: the sum of a component's responsibilities or, with labels, how many points are labelled k."""
    i, k = model.sample, model.component
    if model.labels:
        count = total(i, s.ONE, equation(symbol(model.labels.symbol), k))
    else:
        count = total(i, symbol(model.responsibility))
    return symbol(Declaration(unused_name(("N", "n", "M"), model.context, 1), (k,), definition=count))


def model_context(model: Model, *, by_bayes: bool = False) -> Context:
    """The model as a context that also knows Q, N_k, the multipliers and its probabilities p(…).

    p(z_i = k | x_i) means r_ik, which the M-step holds fixed, or else the formula that Bayes' rule gives.
    """
    named = (objective_symbol(model).declaration, count_symbol(model).declaration, *model.multipliers)
    context = model.context.declare(*named).assume(*facts(model))
    return replace(context, interpret=_Probabilities(model, by_bayes))


def marked(node: N, model: Model, mark: str) -> N:
    """The same formula at the parameters that carry an iteration label."""

    def relabel(part: Any) -> Any:
        if isinstance(part, Symbol) and part.declaration in model.unknowns:
            return Symbol(replace(part.declaration, mark=mark), part.indices)
        return part

    return transform(node, relabel) if mark else node


@dataclass(frozen=True)
class _Probabilities:
    """Reads p(…) as one of the model's distributions, where its arguments say which."""

    model: Model
    by_bayes: bool

    def __call__(self, application: Application) -> Expr | None:
        model, of, given = self.model, application.of, application.given + application.subscripts
        points = {each.indices for each in of + given if self._is_data(each)}
        components = {k for each in of + given if (k := self._component(each)) is not None}
        marks = {each.mark for each in given if not self._is_data(each)} - {""}
        if application.name not in ("p", "f") or len(points) > 1 or len(components) > 1 or len(marks) > 1:
            return None
        distribution = self._distribution(of, given)
        if distribution is None or any(len(point) != 1 for point in points):
            return None
        places = {model.sample.name: points.pop()[0]} if points else {}
        places |= {model.component.name: components.pop()} if components else {}
        meaning = distribution(model)
        if free_indices(meaning).keys() - places.keys():
            return None
        return marked(substitute(meaning, places), model, next(iter(marks), ""))

    def _distribution(
        self, of: tuple[Argument, ...], given: tuple[Argument, ...]
    ) -> Callable[[Model], Expr] | None:
        named = {each.name for each in of + given if self._is_data(each)}
        data, hidden = any(map(self._is_data, of)), any(map(self._is_latent, of))
        partial = named and named != {each.name for each in self.model.data}
        if partial or not all(self._is_data(each) or self._is_latent(each) for each in of):
            return None
        if any(self._is_label(each) and each.value != s.ZERO for each in given):
            return None
        if data and hidden:
            return joint
        if hidden and named:
            return posterior if self.by_bayes else lambda model: symbol(model.responsibility)
        if hidden:
            return lambda model: symbol(model.weight)
        conditioned = any(self._component(each) is not None or each.name == "z" for each in given)
        return density if conditioned else marginal

    def _is_data(self, argument: Argument) -> bool:
        return argument.value is None and any(argument.name == each.name for each in self.model.data)

    def _is_label(self, argument: Argument) -> bool:
        return self.model.labels is not None and argument.name == self.model.labels.symbol.name

    def _is_latent(self, argument: Argument) -> bool:
        """Whether it names a component: z_i = k, z_ik = 1, z_i or just k."""
        declared = any(argument.name == each.name for each in self.model.context.declarations)
        return (
            not declared
            and argument.name not in (r"\theta", r"\Theta")
            and self._component(argument) is not None
        )

    def _component(self, argument: Argument) -> Expr | None:
        """The component that an argument speaks of: the k of z_i = k, z_ik = 1, μ_k or θ_k."""
        if self._is_data(argument) or self._is_label(argument):
            return None
        for parameter in self.model.unknowns:
            if argument.name == parameter.name:
                return dict(zip(parameter.indices, argument.indices, strict=False)).get(self.model.component)
        if argument.name in (r"\theta", r"\Theta"):
            return argument.indices[0] if len(argument.indices) == 1 else None
        if argument.value is not None:
            if len(argument.indices) < 2:
                return argument.value
            return argument.indices[1] if argument.value == s.ONE else None
        return argument.expr if isinstance(argument.expr, Index) or argument.name == "z" else None
