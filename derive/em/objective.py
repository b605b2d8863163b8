"""Q and the Lagrangian as the deriver works with them: with the logarithms split. Not trusted."""

from typing import Any

from derive.em import definitions
from derive.em.indices import unshadowed
from derive.em.lettering import letters_in_use, unused_name
from derive.em.logarithms import expanded_log, spelled_out, with_inner_products
from derive.em.model import Model
from derive.em.occurrences import symbols_in
from derive.em.symbolic.bridge import Bridge
from derive.em.symbolic.writing import Writer
from derive.errors import InputError, TooMuchWork
from derive.lazy import lazy
from derive.notation import syntax as s
from derive.notation.building import add, equation, factors, log, multiply, symbol, total
from derive.notation.shapes import length
from derive.notation.syntax import Declaration, Expr, Relation, Symbol
from derive.notation.trees import N, definition_of, free_indices, substitute, transform


class Objective:
    """One model's Q, and the symbols that its M-step is written in.

    `share` is how much point i counts towards component k: r_ik or, with labels, a weight w_ik that covers
    both kinds of point. `mass` is its sum over the points.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self.count = definitions.count_symbol(model)
        self.share, self.mass = (
            self._labelled_shares() if model.labels else (symbol(model.responsibility), self.count)
        )
        weights = (model.responsibility, self.share.declaration, self.mass.declaration)
        self.writer = Writer(Bridge(), weights, model.data, (*model.multipliers, *model.unknowns))
        self.reserved = letters_in_use(model.context)

    def _labelled_shares(self) -> tuple[Symbol, Symbol]:
        model = self.model
        assert model.labels
        i, k, label = model.sample, model.component, symbol(model.labels.symbol)
        hidden = multiply(s.Indicator((equation(label),)), symbol(model.responsibility))
        value = add(hidden, multiply(model.labels.factor, s.Indicator((equation(label, k),))))
        share = symbol(Declaration(unused_name(("w", "u", "v"), model.context), (i, k), definition=value))
        name = unused_name((share.declaration.name.upper(), "M"), model.context)
        return share, symbol(Declaration(name, (k,), definition=total(i, share)))

    @lazy
    def log_densities(self) -> tuple[Expr, ...]:
        *densities, _ = self._logarithms
        return tuple(densities)

    @lazy
    def log_prior(self) -> Expr:
        return self._logarithms[-1]

    @lazy
    def _logarithms(self) -> tuple[Expr, ...]:
        formulas = (*self.model.densities, self.model.prior or s.ONE)
        try:
            logs = s.Add(
                tuple(expanded_log(self.writer, definitions.split_support(each)[1]) for each in formulas)
            )
        except TooMuchWork:
            raise InputError(
                f"{self.model.name}: density: the logarithm of the density or the prior has no value.\n"
                "Look for a factor or a divisor that is 0, or one that is negative."
            ) from None
        whole = with_inner_products(
            s.Add((logs, *(each.left for each in self.model.constraints))), self.model.unknowns
        )
        assert isinstance(whole, s.Add) and isinstance(whole.terms[0], s.Add)
        return whole.terms[0].terms

    @lazy
    def expanded(self) -> Expr:
        """Q."""
        return self.readable(add(self.weighted(self.log_densities), self.log_prior))

    def weighted(self, log_densities: tuple[Expr, ...]) -> Expr:
        """Q without the prior, given the logarithm of each density."""
        model, i, k = self.model, self.model.sample, self.model.component
        weights, first = log(symbol(model.weight)), log_densities[0]
        apart = model.labels is not None and not model.labels.count_in_weights
        if len(model.densities) == 1 and not apart:
            parts = [total(i, total(k, multiply(self.share, add(weights, first))))]
        else:
            carried = multiply(symbol(model.responsibility) if apart else self.share, weights)
            parts = [total(i, total(k, carried), *(definitions.unlabelled(model) if apart else ()))]
            for component, density in zip(self.components, log_densities, strict=True):
                term = multiply(substitute(self.share, {k.name: component}), density)
                parts.append(total(i, total(k, term) if component == k else term))
        return add(*parts)

    @property
    def components(self) -> tuple[Expr, ...]:
        """The component that each density belongs to."""
        many = len(self.model.densities)
        return (self.model.component,) if many == 1 else tuple(map(s.number, range(1, many + 1)))

    @lazy
    def constraints(self) -> dict[Symbol, Relation]:
        """By their multipliers."""
        pairs = zip(self.model.multipliers, definitions.constraints(self.model), strict=True)
        return {symbol(multiplier): spelled_out(constraint) for multiplier, constraint in pairs}

    @lazy
    def penalties(self) -> Expr:
        """What the Lagrangian adds to Q."""
        terms = (
            definitions.penalty(each, multiplier.declaration) for multiplier, each in self.constraints.items()
        )
        return self.readable(add(*terms))

    @lazy
    def unknowns(self) -> tuple[Symbol, ...]:
        """Each parameter as Q uses it: whole, entry by entry or, with a list of densities, by component."""
        uses = list(symbols_in(self.expanded, *self.model.constraints))
        return tuple(unknown for each in self.model.unknowns for unknown in self._instances(each, uses))

    def _instances(self, parameter: Declaration, uses: list[Symbol]) -> list[Symbol]:
        k, own = self.model.component, [use for use in uses if use.declaration == parameter]
        depth = max((len(use.indices) for use in own), default=len(parameter.indices))
        whole = Symbol(parameter, (*parameter.indices, *self._entries(parameter))[:depth])
        if parameter == self.model.weight or k not in whole.indices or len(self.components) == 1:
            return [whole]
        named = {use.indices[whole.indices.index(k)] for use in own}
        used = [each for each in self.components if each in named]
        return [substitute(whole, {k.name: each}) for each in used] or [whole]

    def _entries(self, parameter: Declaration) -> list[s.Index]:
        """Indices for the entries of a vector or matrix: the model's own, where one has that range."""
        found = list(parameter.indices)
        for axis in parameter.shape:
            fresh = (s.Index(letter, axis) for letter in "jdcabefg" if letter not in self.reserved)
            fitting = (index for index in (*self.model.context.indices, *fresh) if index.range == axis)
            found.append(next(index for index in fitting if index.name not in {each.name for each in found}))
        return found[len(parameter.indices) :]

    def readable(self, node: N) -> N:
        return unshadowed(node, self.reserved)

    def settled(self, node: N) -> N:
        """Σ_k Σ_i r_ik f(i) = Σ_i f(i), since each point's responsibilities add up to 1.

        A sum that a constraint fixes is replaced too.
        """
        fixed = {each.left: each.right for each in self.constraints.values()}

        def summed(part: Any) -> Any:
            if not isinstance(part, s.BigOp) or part.operator != "sum" or part.conditions:
                return part
            if part in fixed:
                return fixed[part]
            inner = definition_of(part.body) if isinstance(part.body, Symbol) else part.body
            if not isinstance(inner, s.BigOp) or inner.operator != "sum":
                return part
            responsibility = Symbol(self.model.responsibility, (inner.index, part.index))
            rest = multiply(*(factor for factor in factors(inner.body) if factor != responsibility))
            result = total(inner.index, rest, *inner.conditions)
            if factors(inner.body).count(responsibility) != 1 or part.index.name in free_indices(result):
                return part
            return length(inner.index.range) if rest == s.ONE and not inner.conditions else result

        return transform(node, summed)

    def in_own_symbols(self, node: N) -> N:
        """With W_k written out, since only the write-up defines it."""
        if not (labels := self.model.labels):
            return node

        def written_out(part: Any) -> Any:
            if not isinstance(part, Symbol) or part.declaration != self.mass.declaration:
                return part
            i = self.model.sample
            hidden = Symbol(self.model.responsibility, (i, *part.indices))
            known = multiply(labels.factor, Symbol(self.count.declaration, part.indices))
            return add(known, total(i, hidden, *definitions.unlabelled(self.model)))

        return self.readable(transform(node, written_out))

    def by_label(self, node: N) -> N:
        """Σ_i w_ik f(i), as a sum over the labelled points and one over the others."""
        if not (labels := self.model.labels):
            return node

        def split(part: Any) -> Any:
            if not isinstance(part, s.BigOp) or part.operator != "sum" or part.conditions:
                return part
            share, *rest = factors(part.body) or (s.ONE,)
            if (
                not isinstance(share, Symbol)
                or share.declaration != self.share.declaration
                or share.indices[0] != part.index
            ):
                return part
            i, label = part.index, Symbol(labels.symbol, (part.index,))
            known = total(i, multiply(*rest), equation(label, share.indices[1]))
            hidden = total(
                i, multiply(Symbol(self.model.responsibility, share.indices), *rest), equation(label)
            )
            return add(multiply(labels.factor, known), hidden)

        return transform(node, split)
