"""A mixture's mean and covariance, by total expectation and total covariance."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from derive.em import definitions
from derive.em.components import Line, Working, work_out
from derive.em.model import Model
from derive.em.wording import math, prose
from derive.errors import TooMuchWork
from derive.evaluator.probing import fails
from derive.notation import syntax as s
from derive.notation.building import add, equation, multiply, subtract, symbol, total
from derive.notation.printer import latex
from derive.notation.syntax import Declaration, Expr, Relation, Symbol
from derive.notation.trees import free_indices, transform
from derive.proof.judge import confirm, judge
from derive.proof.kernel import Theorem, transitivity
from derive.proof.kernel.expectations import Law, Moments, mixed, outer
from derive.proof.prover import prove
from derive.proof.verdicts import Goal, Step, Verdict
from derive.writeup import Chain, Prose, Section


@dataclass(frozen=True)
class _Solution:
    component: Working
    mixture: Moments
    expanded: Theorem  # the covariance as second moments less the square of the mean


def mixture_moments(model: Model) -> tuple[Expr, Expr] | None:
    """The mean and the covariance of one observation, in the parameters."""
    solution = _solve(model)
    return (solution.mixture.mean.claim.right, solution.expanded.claim.right) if solution else None


def moments_section(model: Model) -> Section | None:
    """None where a component's moments cannot be found."""
    if (solution := _solve(model)) is None:
        return None
    component, mixture = solution.component.moments, solution.mixture
    x, k = latex(Symbol(mixture.law.variable)), latex(model.component)
    spread = r"\operatorname{Cov}" if mixture.law.variable.axes else r"\operatorname{Var}"
    mean, covariance = rf"\mathbb{{E}}[{x}]", f"{spread}[{x}]"
    own_mean, own_covariance = (f"{name[:-1]} \\mid {k}]" for name in (mean, covariance))
    named = s.Shorthand(mean, (), mixture.mean.claim.right)

    def shown(left: str, theorem: Theorem) -> Step:
        right = transform(theorem.claim.right, lambda part: named if part == named.meaning else part)
        return confirm(theorem, latex=f"{left} = {latex(theorem.claim.right if left == mean else right)}")

    results = shown(mean, mixture.mean), shown(covariance, solution.expanded)
    if any(step.verdict != Verdict.PROVED for step in results):  # the density drops a constant factor
        return None
    body = (
        prose(
            f"Write ${x}$ for one observation. Component ${k}$, drawn with probability",
            f"{math(symbol(model.weight))}, gives it the density {math(_as_written(component.law, model))}.",
        ),
        *(_judged(line, model) for line in solution.component.lines),
        prose(f"So component ${k}$ has"),
        Chain((shown(own_mean, component.mean), shown(own_covariance, component.covariance))),
        prose("By the law of total expectation, the mixture's mean is the weighted mean of its components':"),
        Chain(results[:1], boxed=True),
        prose(
            "By the law of total covariance, the spread within components adds to the spread between them:"
        ),
        Chain((shown(covariance, mixture.covariance),)),
        prose(f"Multiplying out, and using {math(definitions.constraints(model)[0])},"),
        Chain(results[1:], boxed=True),
        *_remark(solution, model),
    )
    goals = tuple(Goal(step.latex, step.verdict) for step in results)
    return Section("moments", "The mixture's mean and covariance", _in_paragraphs(body), goals)


def _in_paragraphs(body: Sequence[Prose | Chain]) -> tuple[Prose | Chain, ...]:
    """Sentences that follow each other make one paragraph."""
    joined: list[Prose | Chain] = []
    for part in body:
        if isinstance(part, Prose) and joined and isinstance(before := joined[-1], Prose):
            joined[-1] = prose(before.text, part.text)
        else:
            joined.append(part)
    return tuple(joined)


def _judged(line: Line, model: Model) -> Prose | Chain:
    if isinstance(line, Prose):
        return line
    return Chain(tuple(judge(claim, definitions.constraints(model)) for claim in line))


def _remark(solution: _Solution, model: Model) -> list[Prose]:
    """Only if a point is found at which an entry off the diagonal is not 0."""
    own = solution.component.moments.covariance.claim.right
    if not isinstance(own, s.Call) or own.function != "diag":
        return []
    row, column = (s.Index(name, solution.mixture.law.variable.axes[0]) for name in ("row", "column"))
    entry = s.Entry(solution.expanded.claim.right, (row, column))
    diagonal = Relation("=", entry, s.ZERO, (Relation("!=", row, column),))
    words = "Each component's covariance is diagonal, but in general the mixture's is not."
    return [prose(words)] if fails(diagonal, definitions.constraints(model)) else []


def _as_written(law: Law, model: Model) -> Expr:
    """The density with x[j] for x_j, if the model writes its data so."""
    x = law.variable
    if not model.data[0].template.endswith("[#2]"):
        return law.density

    def bracketed(part: s.Node) -> s.Node:
        if isinstance(part, Symbol) and part.declaration == x and part.indices:
            return s.Shorthand(x.name + "[#1]", part.indices, part)
        return part

    return transform(law.density, bracketed)


def _law(model: Model) -> Law | None:
    """One observation's density given its component, if it is one number or one vector."""
    (observed, *others), i = model.data, model.sample
    if others or len(model.densities) > 1 or len(observed.axes) > 2:
        return None
    x = Declaration(observed.name, shape=observed.axes[1:], domain=observed.domain)

    def single(part: s.Node) -> s.Node:
        if isinstance(part, Symbol) and part.declaration == observed and part.indices[:1] == (i,):
            return Symbol(x, part.indices[1:])
        return part

    density = transform(model.densities[0], single)
    return None if i.name in free_indices(density) else Law(x, density)


@lru_cache(maxsize=8)
def _solve(model: Model) -> _Solution | None:
    known: list[Relation | Theorem] = list(definitions.constraints(model))

    def search(claim: Relation) -> Theorem | None:
        try:
            proved = (t for t in known if isinstance(t, Theorem) and t.proves(claim))
            return next(proved, None) or prove(claim, known)
        except TooMuchWork:
            return None

    law, k, weight = _law(model), model.component, symbol(model.weight)
    component = law and work_out(model, law, search)
    mixture = component and mixed(component.moments, weight, k, search)
    if not component or not mixture:
        return None
    mean, spread = (theorem.claim.right for theorem in component.moments[1:3])
    second = total(k, multiply(weight, add(spread, outer(mean))))
    expanded = subtract(second, outer(mixture.mean.claim.right))
    last = equation(mixture.covariance.claim.right, expanded)
    if (algebra := search(last)) is None:
        return None
    known += [mixture.covariance, algebra]
    theorem = transitivity(
        equation(mixture.law.covariance, expanded), [mixture.covariance.claim, last], search
    )
    return _Solution(component, mixture, theorem) if theorem else None
