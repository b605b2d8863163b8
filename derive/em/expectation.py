"""The write-up from the model to Q: the likelihood, the responsibilities and the expected log-likelihood."""

from dataclasses import replace

from derive.em import definitions, normalisation
from derive.em.blackboard import Blackboard, stated
from derive.em.lettering import unused_name
from derive.em.objective import Objective
from derive.em.occurrences import symbols_in
from derive.em.wording import declared, math, maths, prose, running
from derive.notation import syntax as s
from derive.notation.building import add, equation, log, multiply, symbol, total
from derive.notation.printer import latex
from derive.notation.shapes import length
from derive.notation.syntax import Declaration, Expr, Relation, Symbol
from derive.notation.trees import substitute
from derive.proof.verdicts import Goal
from derive.writeup import Chain, Prose, Section


class Expectation:
    def __init__(self, board: Blackboard, objective: Objective) -> None:
        self.board, self.objective, self.model = board, objective, board.model
        model, i, k = board.model, board.model.sample, board.model.component
        domain = s.Domain(k.range.first, k.range.last, integer=True)
        self.hidden = symbol(Declaration(unused_name(("z", "c", "h"), board.context), (i,), domain=domain))
        board.declare(self.hidden.declaration)
        covariates = normalisation.covariates(model)
        self.point = [latex(Symbol(each, (i,))) for each in model.data if each not in covariates]
        self.covariates = [latex(Symbol(each, (i,))) for each in covariates]
        self.choice = [f"{latex(self.hidden)} = {k.name}"]
        self.density = self._probability(self.point, self.choice)
        self.prior = board.name(("P", "R", r"\rho"), model.prior) if model.prior else None
        self.brief = replace(model, densities=(self.density,), prior=self.prior)  # with names for formulas
        posterior = self._probability(self.choice, self.point, model.marks[0])
        self.posterior = board.assume(equation(symbol(model.responsibility), posterior), "definition")

    def _probability(self, of: list[str], given: list[str], mark: str = "") -> Expr:
        conditions = ", ".join([*given, *self.covariates])
        bar, at = rf" \mid {conditions}" if conditions else "", f"; {_parameters(mark)}" if mark else ""
        return self.board.read(f"p({', '.join(of)}{bar}{at})")

    def statement(self) -> Section:
        model, k = self.model, self.model.component
        constraints = f", subject to {maths(model.constraints)}" if model.constraints else ""
        lead = prose(
            f"The data are {declared(model.data)} for {running(model.sample)}. Each point comes from one of",
            f"{math(length(k.range))} components, and the hidden variable {math(self.hidden)} says which:",
            f"it is {math(k)} with probability {math(symbol(model.weight))},",
            f"where {math(definitions.constraints(model)[0])}.",
            f"We also fit {declared(model.parameters)}{constraints}." if model.parameters else "",
            f"We are given {declared(model.constants)}." if model.constants else "",
            f"Component {math(k)} has the density" if len(model.densities) == 1 else "The densities are",
        )
        pairs = zip(self.objective.components, model.densities, strict=True)
        densities = (equation(substitute(self.density, {k.name: each}), formula) for each, formula in pairs)
        body = (lead, Chain(tuple(self.board.assume(each, "definition") for each in densities)))
        return Section("model", "The model", (*body, *self._prior(), *self._labels()))

    def _prior(self) -> list[Prose | Chain]:
        if not self.prior:
            return []
        lead = prose("Up to a constant, the parameters have the prior density")
        return [lead, Chain((self.board.define(self.prior),))]

    def _labels(self) -> list[Prose]:
        if not (labels := self.model.labels):
            return []
        label, k, weight = symbol(labels.symbol), self.model.component, math(symbol(self.model.weight))
        text = prose(
            f"A point with {math(equation(label))} is unlabelled and comes from the mixture.",
            f"One with {math(equation(label, k))} is known to come from component {math(k)},",
            f"and carries {'the' if labels.count_in_weights else 'no'} factor {weight}.",
            "" if labels.factor == s.ONE else f"Its log-likelihood is multiplied by {math(labels.factor)}.",
        )
        return [text]

    def likelihood(self) -> Section:
        board, z = self.board, math(self.hidden)
        observed = board.name((r"\ell", r"\mathcal{M}"), definitions.log_likelihood(self.brief))
        whole = definitions.complete_log_likelihood(self.brief, self.hidden)
        complete = board.name((r"\ell_c", r"\mathcal{C}"), whole)
        body = (
            prose(f"The points are independent and {z} is not seen, so the log-likelihood is"),
            Chain((board.define(observed),)),
            prose(
                f"The sum inside the logarithm ties the components together. Were each {z} known, only its",
                "own term would be left. An indicator picks that term, which gives the complete-data",
                "log-likelihood",
            ),
            Chain((board.define(complete),)),
        )
        return Section("likelihood", "The likelihood", body)

    def bayes(self) -> Section:
        model, old, k = self.model, self.model.marks[0], self.model.component
        joint, marginal = (self._probability(of, [], old) for of in (self.point + self.choice, self.point))
        weight = definitions.marked(symbol(model.weight), model, old)
        term = multiply(weight, self._probability(self.point, self.choice, old))
        sides = (stated(self.posterior).right, s.Div(joint, marginal), s.Div(term, total(k, term)))
        current = f" ${_parameters(old)}$" if old else ""
        lead = prose(
            f"The responsibility of component {math(k)} for",
            f"{'an unlabelled point' if model.labels else 'point'} {math(model.sample)} is the probability",
            f"that it produced the point, under the current parameters{current}.",
            "By Bayes' rule, and then the law of total probability,",
        )
        return Section("e-step", "E-step", (lead, Chain((self.posterior, *self.board.chain(*sides).steps))))

    def responsibilities(self) -> Section:
        model, facts = self.model, [stated(self.posterior)]
        forms = (definitions.marked(form, model, model.marks[0]) for form in self._closed_forms())
        closed = tuple(self.board.claim(form, facts) for form in forms)
        body = (
            prose("With the density put into Bayes' rule,"),
            Chain(closed, boxed=True),
            prose(f"The numerators add up to the denominator, so {math(definitions.facts(model)[0])}."),
        )
        goals = tuple(Goal(step.latex, step.verdict) for step in closed)
        return Section("responsibility", "The responsibilities in closed form", body, goals)

    def _closed_forms(self) -> list[Relation]:
        model, r = self.model, symbol(self.model.responsibility)
        if len(model.densities) == 1:
            return [equation(r, definitions.posterior(model))]
        pairs = zip(self.objective.components, model.densities, strict=True)
        joints = {each: multiply(Symbol(model.weight, (each,)), density) for each, density in pairs}
        return [
            equation(substitute(r, {model.component.name: each}), s.Div(joint, add(*joints.values())))
            for each, joint in joints.items()
        ]

    def expected_log_likelihood(self) -> Section:
        board, model, objective = self.board, self.model, self.objective
        q, r = definitions.objective_symbol(model), symbol(model.responsibility)
        formulas = (*model.densities, model.prior or s.ONE)
        supports = [each for formula in formulas for each in definitions.split_support(formula)[0]]
        plain = len(model.densities) == 1 and not supports
        chosen = s.Indicator((equation(self.hidden, model.component),))
        lead = prose(
            f"Given the data, the indicator {math(chosen)} has the mean {math(r)}. So the expected",
            f"complete-data log-likelihood{', with the log prior added,' * bool(model.prior)} is",
        )
        defined = board.define(q, definitions.objective(self.brief if plain else model))
        body: list[Prose | Chain] = [lead, Chain((defined,))]
        if supports:
            moving = any(each.declaration in model.parameters for each in symbols_in(*supports))
            left_out = prose(
                f"The support, {maths(supports)}, is left out: a point outside it has no responsibility",
                r"there, and $0 \log 0 = 0$.",
                f"The M-step must keep each point with ${latex(r)} > 0$ inside." if moving else "",
            )
            body.append(left_out)
        forms = [objective.expanded]
        if model.labels:
            body += self._shares()
            forms[:0] = (
                [add(objective.weighted((log(self.density),)), definitions.log_prior(self.brief))]
                if plain
                else []
            )
        reason = "Gather the terms with these weights. Then the" if len(forms) > 1 else "The"
        body += [prose(reason, "logarithm turns the density's products into sums:"), board.chain(q, *forms)]
        return Section("q", "The function to maximise", (*body, *self._masses()))

    def _shares(self) -> list[Prose | Chain]:
        share, i, k = self.objective.share, self.model.sample, self.model.component
        lead = prose(
            f"To treat both kinds of point alike, let {math(share)} be the weight of point {math(i)}",
            f"in component {math(k)}:",
        )
        return [lead, Chain((self.board.define(share),))]

    def _masses(self) -> list[Prose | Chain]:
        board, objective, model, k = self.board, self.objective, self.model, math(self.model.component)
        lead = (
            f"The M-step maximises this with the responsibilities held fixed. Write {math(objective.count)}"
        )
        count = board.define(objective.count)
        if not model.labels:
            return [prose(lead, f"for the effective number of points in component {k}:"), Chain((count,))]
        mass = board.define(objective.mass)
        hidden = total(model.sample, symbol(model.responsibility), *definitions.unlabelled(model))
        parts = board.chain(stated(mass).right, add(multiply(model.labels.factor, objective.count), hidden))
        names = f"for the number of points labelled {k}, and {math(objective.mass)} for the total weight:"
        return [prose(lead, names), Chain((count, mass, *parts.steps))]


def _parameters(mark: str) -> str:
    return rf"\theta^{{\text{{{mark}}}}}" if mark.isalpha() else rf"\theta^{{{mark}}}"
