"""The write-up from the model to Q: the likelihood, the responsibilities and the expected log-likelihood."""

from dataclasses import replace

from derive.em import definitions
from derive.em.blackboard import Blackboard, stated
from derive.em.lettering import unused_name
from derive.em.objective import Objective
from derive.em.wording import declared, math, maths, running, sentences
from derive.notation import syntax as s
from derive.notation.building import add, equation, multiply, symbol, total
from derive.notation.printer import latex
from derive.notation.shapes import length
from derive.notation.syntax import Declaration, Expr, Symbol
from derive.notation.trees import substitute
from derive.proof.verdicts import Goal
from derive.writeup import Chain, Prose, Section


class Expectation:
    def __init__(self, board: Blackboard, objective: Objective, covariates: tuple[Declaration, ...]) -> None:
        self.board, self.objective, self.model = board, objective, board.model
        model, i, k = board.model, board.model.sample, board.model.component
        domain = s.Domain(k.range.first, k.range.last, integer=True)
        self.hidden = symbol(Declaration(unused_name(("z", "c", "h"), board.context), (i,), domain=domain))
        board.declare(self.hidden.declaration)
        self.point = [latex(Symbol(each, (i,))) for each in model.data if each not in covariates]
        self.covariates = [latex(Symbol(each, (i,))) for each in covariates]
        self.choice = [f"{latex(self.hidden)} = {k.name}"]
        self.density = self._probability(self.point, self.choice)
        self.brief = replace(model, densities=(self.density,))  # with p(x_i | z_i = k) for its formula
        posterior = self._probability(self.choice, self.point, model.marks[0])
        self.posterior = board.assume(equation(symbol(model.responsibility), posterior), "definition")

    def _probability(self, of: list[str], given: list[str], mark: str = "") -> Expr:
        conditions = ", ".join([*given, *self.covariates])
        at = (
            ""
            if not mark
            else r"; \theta^{\text{" + mark + "}}"
            if mark.isalpha()
            else rf"; \theta^{{{mark}}}"
        )
        return self.board.read(
            f"p({', '.join(of)}" + (rf" \mid {conditions}" if conditions else "") + f"{at})"
        )

    def statement(self) -> Section:
        model, k = self.model, self.model.component
        weight = math(symbol(model.weight))
        text = sentences(
            f"The data are {declared(model.data)} for {running(model.sample)}.",
            f"Each point comes from one of {math(length(k.range))} components, and the hidden variable",
            f"{math(self.hidden)} says which: it is {math(k)} with probability {weight},",
            f"where {math(definitions.constraints(model)[0])}.",
            f"The other parameters are {declared(model.parameters)}" if model.parameters else "",
        )
        text += (
            f", subject to {maths(model.constraints)}." if model.constraints else "." * bool(model.parameters)
        )
        known = f"We are given {declared(model.constants)}." if model.constants else ""
        lead = f"Component {math(k)} has the density" if len(model.densities) == 1 else "The densities are"
        pairs = zip(self.objective.components, model.densities, strict=True)
        densities = (equation(substitute(self.density, {k.name: each}), formula) for each, formula in pairs)
        body: list[Prose | Chain] = [
            Prose(sentences(text, known, lead)),
            Chain(tuple(self.board.assume(each, "the model") for each in densities)),
        ]
        if model.prior:
            body.append(
                Prose(f"Up to a constant, the parameters have the prior density {math(model.prior)}.")
            )
        return Section("model", "The model", (*body, *self._labels()))

    def _labels(self) -> list[Prose]:
        if not (labels := self.model.labels):
            return []
        label, k, weight = symbol(labels.symbol), self.model.component, math(symbol(self.model.weight))
        text = sentences(
            f"A point with {math(equation(label))} is unlabelled and comes from the mixture.",
            f"One with {math(equation(label, k))} is known to come from component {math(k)},",
            f"and carries {'the' if labels.count_in_weights else 'no'} factor {weight}.",
            "" if labels.factor == s.ONE else f"Its log-likelihood is multiplied by {math(labels.factor)}.",
        )
        return [Prose(text)]

    def likelihood(self) -> Section:
        observed = self.board.name((r"\ell", r"\mathcal{M}"), definitions.log_likelihood(self.brief))
        complete = definitions.complete_log_likelihood(self.brief, self.hidden)
        body = (
            Prose(
                f"The points are independent and {math(self.hidden)} is not seen, so the log-likelihood is"
            ),
            Chain((self.board.define(observed),)),
            Prose(
                f"The sum inside the logarithm ties the components together. Were each {math(self.hidden)} known,"
                " only its own term would be left. An indicator picks that term, giving the complete-data"
                " log-likelihood"
            ),
            Chain((self.board.define(self.board.name((r"\ell_c", r"\mathcal{C}"), complete)),)),
        )
        return Section("likelihood", "The likelihood", body)

    def bayes(self) -> Section:
        board, model, old = self.board, self.model, self.model.marks[0]
        k = model.component
        posterior = stated(self.posterior).right
        bayes = s.Div(
            self._probability(self.point + self.choice, [], old), self._probability(self.point, [], old)
        )
        term = multiply(
            definitions.marked(symbol(model.weight), model, old),
            self._probability(self.point, self.choice, old),
        )
        steps = (self.posterior, *board.chain(posterior, bayes, s.Div(term, total(k, term))).steps)
        point = "an unlabelled point" if model.labels else "point"
        lead = sentences(
            f"The responsibility of component {math(k)} for {point} {math(model.sample)} is the probability",
            "that it produced the point, under the current parameters. By Bayes' rule, and then the law of total",
            "probability,",
        )
        return Section("e-step", "E-step", (Prose(lead), Chain(steps)))

    def responsibilities(self) -> Section:
        model, k = self.model, self.model.component
        closed = tuple(self.board.claim(each, [stated(self.posterior)]) for each in self._closed_forms())
        goals = tuple(Goal(step.latex, step.verdict) for step in closed)
        adds_up = Prose(
            f"Summing over {math(k)} gives the denominator, so {math(definitions.facts(model)[0])}."
        )
        body = (Prose("Putting in the density gives"), Chain(closed, boxed=True), adds_up)
        return Section("responsibility", "The responsibilities in closed form", body, goals)

    def _closed_forms(self) -> list[s.Relation]:
        model, k = self.model, self.model.component
        r = symbol(model.responsibility)
        if len(model.densities) == 1:
            return [definitions.marked(equation(r, definitions.posterior(model)), model, model.marks[0])]
        pairs = zip(self.objective.components, model.densities, strict=True)
        joints = {each: multiply(Symbol(model.weight, (each,)), density) for each, density in pairs}
        forms = (
            equation(substitute(r, {k.name: each}), s.Div(joint, add(*joints.values())))
            for each, joint in joints.items()
        )
        return [definitions.marked(form, model, model.marks[0]) for form in forms]

    def expected_log_likelihood(self) -> Section:
        board, model, objective = self.board, self.model, self.objective
        q, r = definitions.objective_symbol(model), symbol(model.responsibility)
        supports = [each for density in model.densities for each in definitions.split_support(density)[0]]
        plain = len(model.densities) == 1 and not supports
        written = definitions.objective(self.brief if plain else model)
        chosen = s.Indicator((equation(self.hidden, model.component),))
        lead = sentences(
            f"Given the data, the indicator {math(chosen)} has the mean {math(r)}. So the expected complete-data",
            "log-likelihood, with the log prior added, is" if model.prior else "log-likelihood is",
        )
        defined = board.define(q, written)
        if model.labels:
            body = [Prose(lead), Chain((defined,)), *self._shares(q)]
        else:
            body = [
                Prose(lead),
                Chain((defined, *board.chain(stated(defined).right, objective.expanded).steps)),
            ]
        if supports:
            body.append(
                Prose(
                    f"The conditions {maths(supports)} are left out: a point that breaks one has no responsibility"
                    rf" there, and $0 \log 0 = 0$. The M-step must keep them true wherever ${latex(r)} > 0$."
                )
            )
        return Section("q", "The function to maximise", (*body, *self._masses()))

    def _shares(self, q: Symbol) -> list[Prose | Chain]:
        share = self.objective.share
        return [
            Prose(
                f"One weight covers both kinds of point. Let {math(share)} be how much a point counts in a component:"
            ),
            Chain((self.board.define(share),)),
            Prose("With these weights, and with the logarithms split,"),
            self.board.chain(q, self.objective.expanded),
        ]

    def _masses(self) -> list[Prose | Chain]:
        board, objective, k = self.board, self.objective, math(self.model.component)
        lead = f"The M-step maximises this with the responsibilities held fixed. Write {math(objective.count)} for"
        if not self.model.labels:
            return [
                Prose(f"{lead} the effective number of points in component {k}:"),
                Chain((board.define(objective.count),)),
            ]
        count, mass = board.define(objective.count), board.define(objective.mass)
        hidden = total(
            self.model.sample, symbol(self.model.responsibility), *definitions.unlabelled(self.model)
        )
        parts = board.chain(
            stated(mass).right, add(multiply(self.model.labels.factor, objective.count), hidden)
        )
        return [
            Prose(
                f"{lead} the number of points labelled {k}, and {math(objective.mass)} for that component's total weight:"
            ),
            Chain((count, mass, *parts.steps)),
        ]
