"""Facts that can be met by construction, as rules that give the entries of a variable."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from derive.errors import TooMuchWork
from derive.evaluator.arithmetic import Infeasible, OutOfRange, Undefined, Value, bounded, divide, whole
from derive.evaluator.closures import memoised, positions
from derive.evaluator.compiler import Compiler, variable_of
from derive.evaluator.matrices import diagonal, dot, from_rows, pick
from derive.evaluator.statements import HORIZON, Statement
from derive.evaluator.tables import METER, Code, Drawn, Env, Place, Variable, World
from derive.notation import syntax as s
from derive.notation.trees import free_indices

DEEPEST = 12


@dataclass(frozen=True)
class Rule:
    variable: Variable
    match: Callable[[Env, Place], Env | None]  # the scope in which `value` gives this place, if it does
    value: Code  # a vector or a matrix, if the rule fills fewer axes than the variable has
    arity: int
    sources: frozenset[Variable]
    recurrent: bool  # it gives one term of a sequence, so it may read others
    complete: bool  # it gives every entry


class Ruled(Drawn):
    """A table whose entries come from the first rule that gives them, and are otherwise drawn."""

    def __init__(
        self, variable: Variable, env: Env, world: World, chosen: Mapping[Place, Value], rules: Sequence[Rule]
    ) -> None:
        super().__init__(variable, env, world, chosen)
        self.rules = rules
        self.pending: set[Place] = set()

    def find(self, place: Place, draw: Callable[[Place], Value]) -> Value:
        if self.variable.endless and self._is_past_the_horizon(place):
            raise OutOfRange(place)
        if place in self.pending:
            raise Undefined("a value is given in terms of itself")
        if len(self.pending) > DEEPEST:
            raise TooMuchWork("a recurrence runs too deep")
        self.pending.add(place)
        try:
            value = self._by_rule(place)
        finally:
            self.pending.remove(place)
        if value is None:
            return super().find(place, draw)
        if not self.interval(place).admits(value):
            raise Undefined("a value falls outside its declared set")
        return value

    def _is_past_the_horizon(self, place: Place) -> bool:
        axes = zip(place, self.variable.declaration.axes, strict=True)
        return any(axis.last == s.INFINITY and index > HORIZON for index, axis in axes)

    def _by_rule(self, place: Place) -> Value:
        for rule in self.rules:
            if (scope := rule.match(self.env, place)) is not None:
                try:
                    value = rule.value(scope)
                except OutOfRange:
                    continue
                if (rest := place[rule.arity :]) and value != 0:
                    value = pick(value, positions(rest, self.spans(place[: rule.arity])))
                return bounded(value)
        return None


def find_rules(facts: Sequence[Statement]) -> dict[Statement, Rule]:
    """Assignments, then normalisations, leaving out any that would make a variable depend on itself."""
    rules: dict[Statement, Rule] = {}
    for recognise in (_assignment, _normalisation, _orthonormal):
        for fact in facts:
            equation = fact.relation
            for way in (equation, replace(equation, left=equation.right, right=equation.left)):
                rule = recognise(way) if fact.sign == "=" and fact not in rules else None
                if rule and _fits(rule, list(rules.values())):
                    rules[fact] = rule
    return rules


def _fits(rule: Rule, rules: Sequence[Rule]) -> bool:
    if any(other.variable is rule.variable and other.complete for other in rules):
        return False
    if rule.recurrent:
        return True
    reached, pending = set(rule.sources), list(rule.sources)
    for variable in pending:
        for other in rules:
            if other.variable is variable and not other.recurrent:
                pending += other.sources - reached
                reached |= other.sources
    return rule.variable not in reached


def _rule(target: s.Expr, value: Callable[[Compiler], Code], where: Sequence[s.Relation]) -> Rule | None:
    """Each slot of the target is fixed, or is one index plus something fixed."""
    if isinstance(target, s.Entry) and isinstance(target.operand, s.Symbol):
        target = s.Symbol(target.operand.declaration, target.operand.indices + target.indices)
    if not isinstance(target, s.Symbol) or target.declaration.definition is not None:
        return None
    compiler = Compiler()
    slots = [(next(iter(free_indices(slot)), None), compiler(slot)) for slot in target.indices]
    names = {name for name, _ in slots}
    code, test = value(compiler), compiler.test(where)
    if not compiler.free.keys() <= names:
        return None
    spans = [(name, compiler.span(index.range)) for name, index in list(compiler.free.items())]

    def match(env: Env, place: Place) -> Env | None:
        scope, known = env.copy(), set()
        for (name, slot), index in zip(slots, place, strict=False):
            if name and name not in known:
                known.add(name)
                scope[name] = 0
                scope[name] = whole(index - slot(scope))
            if slot(scope) != index:
                return None
        return scope if all(scope[name] in span(scope) for name, span in spans) and test(scope) else None

    variable = variable_of(target.declaration)
    sources = frozenset(key for key in compiler.reads if type(key) is Variable)
    recurrent = variable.endless or any(not isinstance(slot, s.Index) for slot in target.indices)
    axes = target.declaration.axes
    ranges = tuple(slot.range if isinstance(slot, s.Index) else None for slot in target.indices)
    complete = ranges == axes[: len(slots)] and len(names) == len(slots) and not where
    order = [name for name, _ in slots]

    def match_any(env: Env, place: Place) -> Env:
        return env | dict(zip(order, place, strict=False))

    code = memoised(code, [*compiler.free, *sources]) if len(slots) < len(axes) else code
    complete = complete and not variable.endless
    return Rule(variable, match_any if complete else match, code, len(slots), sources, recurrent, complete)


def _assignment(equation: s.Relation) -> Rule | None:
    """x_i = f(i)."""
    return _rule(equation.left, lambda compiler: compiler(equation.right), equation.where)


def _normalisation(equation: s.Relation) -> Rule | None:
    """Σ_k p_k = c, by p_k = c·q_k / Σ_l q_l with q in the same set; real numbers are shifted instead."""
    indices, body = [], equation.left
    while isinstance(body, s.BigOp) and body.operator == "sum" and not body.conditions:
        indices.append(body.index)
        body = body.body
    if not indices or not isinstance(body, s.Symbol) or len(body.indices) < len(body.declaration.axes):
        return None
    declared = body.declaration
    taken = free_indices(equation).keys() & {index.name for index in indices}
    signed = declared.domain == s.Domain()
    if declared.domain.integer or not (signed or declared.domain.low == s.ZERO) or taken:
        return None
    weights = replace(declared, mark=declared.mark + "unscaled")
    weight = s.Symbol(weights, body.indices)
    total: s.Expr = weight
    count: s.Expr = s.ONE
    for index in indices:
        total, count = s.BigOp("sum", index, total), s.BigOp("sum", index, count)
    share: s.Expr = s.Div(s.Mul((equation.right, weight)), total)
    if signed:
        share = s.Add((weight, s.Div(s.Add((equation.right, s.Neg(total))), count)))
    lonely = declared.domain.high_open and declared.domain.high == equation.right

    def value(compiler: Compiler) -> Code:
        code, spans = compiler(share), [compiler.span(index.range) for index in indices]

        def run(env: Env) -> Value:
            if lonely and all(len(span(env)) == 1 for span in spans):
                raise Infeasible("a single share would be the whole")
            return code(env)

        return run

    return _rule(body, value, equation.where)


def _orthonormal(equation: s.Relation) -> Rule | None:
    """UᵀU = I, by reflecting the first columns of I, which keeps them rational."""
    match equation.left, equation.right:
        case s.Mul((s.Transpose(s.Symbol() as first), second)), s.Identity() if first == second:
            declared = first.declaration
        case _:
            return None
    if len(declared.axes) - len(first.indices) != 2 or declared.domain != s.Domain():
        return None
    mirrors = s.Symbol(replace(declared, mark=declared.mark + "mirrors"), first.indices)

    def value(compiler: Compiler) -> Code:
        normals = compiler(mirrors)
        return lambda env: _reflected(normals(env).columns(), env)

    return _rule(first, value, equation.where)


def _reflected(normals: list[list[Value]], env: Env) -> Value:
    height, width = len(normals[0]), len(normals)
    if width > height:
        raise Infeasible("more orthonormal vectors than dimensions")
    env[METER].spend(height * width**2)
    columns = diagonal([1] * height).rows()[:width]
    for normal in normals[: min(4, width - (width > 1 and normals[0][0] < 0))]:  # both orientations turn up
        scale = divide(2, dot(normal, normal))
        ratios = [scale * dot(normal, column) for column in columns]
        columns = [
            [a - r * b for a, b in zip(c, normal, strict=True)] for c, r in zip(columns, ratios, strict=True)
        ]
    return from_rows([list(row) for row in zip(*columns, strict=True)])
