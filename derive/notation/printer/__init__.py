"""From syntax trees to LaTeX that needs only amsmath and amssymb, and parses back to the same meaning."""

import re
from fractions import Fraction

from derive.notation import syntax as s
from derive.notation.forms import fill, subscript
from derive.notation.printer.brackets import (
    captures,
    flat_factors,
    has_minus,
    has_size,
    is_bare_argument,
    is_bare_operand,
    is_loose,
    is_simple,
    needs_brackets_as_body,
    needs_dot,
    open_binders,
    shape_or_none,
    shows_sizes,
)
from derive.notation.printer.symbols import TALL, fenced, symbol_latex
from derive.notation.shapes import SCALAR, length
from derive.notation.syntax import Declaration, Expr, Node, Relation
from derive.notation.trees import free_indices, walk

SIGNS = {
    "=": "=",
    "!=": r"\ne",
    "<": "<",
    "<=": r"\le",
    ">": ">",
    ">=": r"\ge",
    "approx": r"\approx",
    "propto": r"\propto",
}
_CONSTANTS = {"e": "e", "pi": r"\pi", "infinity": r"\infty"}
_NAMES = {"gamma": r"\Gamma", "digamma": r"\psi", "trigamma": r"\psi'", "trace": r"\operatorname{tr}"}
_NAMES |= {name: rf"\operatorname{{{name}}}" for name in ("sign", "diag")}
_FENCES = {
    "abs": ("|", "|"),
    "norm": (r"\|", r"\|"),
    "floor": (r"\lfloor", r"\rfloor"),
    "ceil": (r"\lceil", r"\rceil"),
}


def latex(node: Node) -> str:
    if isinstance(node, Relation):
        where = rf" \quad \text{{for }} {_conditions(node.where)}" if node.where else ""
        return _comparison(node) + where
    if isinstance(node, s.Range):
        return rf"{latex(node.first)}, \dots, {latex(node.last)}"
    assert isinstance(node, Expr)
    return _expression(node)


def declaration_latex(declaration: Declaration) -> str:
    symbol = latex(s.Symbol(declaration, declaration.indices))
    if declaration.definition is not None:
        return f"{symbol} = {latex(declaration.definition)}"
    return rf"{symbol} \in {set_latex(declaration)}"


def set_latex(declaration: Declaration) -> str:
    domain, sizes = declaration.domain, [_in_product(length(axis)) for axis in declaration.shape]
    if domain.symmetric:
        return rf"\mathbb{{S}}{'_{++}' * domain.positive_definite}^{{{sizes[0]}}}"
    power = "^{" + r" \times ".join(sizes) + "}" if sizes else ""
    low, high = (None if bound is None else latex(bound) for bound in (domain.low, domain.high))
    if domain.values:
        return r"\{" + ", ".join(latex(s.number(value)) for value in domain.values) + r"\}" + power
    if low is high is None:
        return (r"\mathbb{Z}" if domain.integer else r"\mathbb{R}") + power
    if domain.integer and low:
        endless = rf"{low}, {int(low) + 1}, \dots" if low.isdigit() else rf"{low}, \dots"
        members = (
            endless if high is None else "0, 1" if (low, high) == ("0", "1") else rf"{low}, \dots, {high}"
        )
        return rf"\{{{members}\}}{power}"
    opener, closer = "[("[domain.low_open or not low], "])"[domain.high_open or not high]
    return opener + (low or r"-\infty") + ", " + (high or r"\infty") + closer + power


def _comparison(relation: Relation) -> str:
    sized = has_size(relation.left) or has_size(relation.right)
    return f"{_expression(relation.left, sized)} {SIGNS[relation.sign]} {_expression(relation.right, sized)}"


def _conditions(conditions: tuple[Relation, ...]) -> str:
    return ", ".join(map(_comparison, conditions))


def _bracketed(expr: Expr, sized: bool = False) -> str:
    """Square brackets go around a sum that has round ones of its own."""
    text = _expression(expr, sized)
    is_nested = isinstance(expr, s.Add) and (r"\left(" in text or text.startswith("(") or ") (" in text)
    return fenced(text, "[", "]") if is_nested else fenced(text)


def _expression(expr: Expr, sized: bool = False) -> str:
    """`sized` says that what stands around the expression shows its shape."""
    match expr:
        case s.Add(terms):
            return _sum(terms, sized or has_size(expr)) if terms else "0"
        case s.Neg(operand):
            return "-" + (_bracketed(operand, sized) if is_loose(operand) else _expression(operand, sized))
        case s.Mul(factors):
            return _product(factors, sized) if factors else "1"
        case s.Number(value, decimals):
            return _number(value, decimals)
        case s.Constant(name):
            return _CONSTANTS[name]
        case s.Size(name) | s.Index(name):
            return name
        case s.Symbol(declaration, indices):
            return symbol_latex(declaration, _indices(indices))
        case s.Identity(axis) | s.Ones(axis):
            letter = "I" if isinstance(expr, s.Identity) else r"\mathbf{1}"
            return letter if sized else letter + _script("_", length(axis))
        case s.Div(numerator, denominator):
            return rf"\frac{{{_expression(numerator, sized)}}}{{{_expression(denominator)}}}"
        case s.Pow(base, exponent):
            is_transpose_like = latex(exponent) in ("T", "-T") and shape_or_none(base) != SCALAR
            power = f"^{{{latex(exponent)} \\cdot 1}}" if is_transpose_like else _script("^", exponent)
            return _base(base, sized) + power
        case s.Transpose(operand):
            return _base(operand, sized) + r"^\top"
        case s.Entry(operand, indices):
            text = _expression(operand)
            return (text if isinstance(operand, s.Block) else fenced(text)) + subscript(_indices(indices))
        case s.Block(rows):
            return _environment("bmatrix", [" & ".join(map(latex, row)) for row in rows])
        case s.Cases(cases):
            rows_ = [
                latex(value) + " & " + (rf"\text{{if }} {_conditions(when)}" if when else r"\text{otherwise}")
                for value, when in cases
            ]
            return _environment("cases", rows_)
        case s.Call(function, arguments):
            return _call(function, arguments)
        case s.Opaque(template, arguments) | s.Shorthand(template, arguments):
            return _filled(template, arguments)
        case s.Indicator(conditions):
            return fenced(_conditions(conditions), "[", "]") if conditions else "1"
    return _binder(expr)


def _number(value: Fraction, decimals: int | None) -> str:
    if value < 0:
        return "-" + _number(-value, decimals)
    if decimals and (value * 10**decimals).denominator == 1:
        digits = str(int(value * 10**decimals)).zfill(decimals + 1)
        return f"{digits[:-decimals]}.{digits[-decimals:]}"
    return str(value) if value.denominator == 1 else rf"\frac{{{value.numerator}}}{{{value.denominator}}}"


def _environment(name: str, rows: list[str]) -> str:
    guarded = ["{}" + row if row.startswith("[") else row for row in rows]
    return rf"\begin{{{name}}} " + r" \\ ".join(guarded) + rf" \end{{{name}}}"


def _script(sign: str, expr: Expr) -> str:
    text = _inline(expr)
    return sign + (text if len(text) == 1 else f"{{{text}}}")


def _inline(expr: Expr) -> str:
    """In a script, a simple fraction is written with a slash."""
    match expr:
        case s.Neg(s.Div() as quotient):
            return "-" + _inline(quotient)
        case s.Number(value, None) if value.denominator > 1:
            return f"{value.numerator}/{value.denominator}"
        case s.Div(top, bottom) if is_simple(bottom) and (
            is_simple(top) or (isinstance(top, s.Neg) and is_simple(top.operand))
        ):
            return f"{latex(top)}/{latex(bottom)}"
    return latex(expr)


def _indices(indices: tuple[Expr, ...]) -> list[str]:
    """A product needs brackets, or its factors would be indices side by side."""
    return [
        f"({latex(i)})" if any(isinstance(node, s.Mul) for node in walk(i)) else latex(i) for i in indices
    ]


def _filled(template: str, arguments: tuple[Expr, ...]) -> str:
    """Its brackets grow only around something tall."""
    text = fill(template, dict(enumerate(map(latex, arguments), 1)))
    return text if TALL.search(text) else re.sub(r"\\(left|right)(?=[()\[\]])", "", text)


def _base(expr: Expr, sized: bool) -> str:
    """What a superscript can stand on."""
    text = _expression(expr, sized)
    is_plain = is_simple(expr) or isinstance(expr, s.Identity | s.Ones | s.Block | s.Indicator)
    if is_plain and (isinstance(expr, s.Block | s.Indicator) or not re.search(r"[\^']", text)):
        return text
    if isinstance(expr, s.Call) and expr.function in (*_FENCES, "gamma", "det") and text[-1] in "|)r":
        return text
    if isinstance(expr, s.Opaque | s.Shorthand) and not text.startswith(r"\log"):
        return text
    return fenced(text)


def _call(function: s.Function, arguments: tuple[Expr, ...]) -> str:
    argument, text = arguments[0], ", ".join(map(latex, arguments))
    match function:
        case "sqrt":
            return rf"\sqrt{{{text}}}"
        case "binomial":
            return rf"\binom{{{latex(argument)}}}{{{latex(arguments[1])}}}"
        case "factorial":
            return (text if is_simple(argument) else fenced(text)) + "!"
        case "hadamard":
            return r" \circ ".join(
                _in_product(part) if is_simple(part) else _bracketed(part) for part in arguments
            )
        case "det" if is_simple(argument) and shape_or_none(argument) != SCALAR:
            return f"|{text}|"
        case "abs" if text.startswith(("|", r"\left|")):
            return r"\operatorname{abs}" + fenced(text)
        case "abs" | "norm" | "floor" | "ceil":
            return fenced(text, *_FENCES[function])
        case "log" if is_bare_argument(argument):
            return rf"\log {text}"
    return _NAMES.get(function, "\\" + function) + fenced(text)


def _sum(terms: tuple[Expr, ...], sized: bool) -> str:
    """Printed from the right, so that each term knows which letters follow it."""
    text, later = "", set[str]()
    for place, term in reversed(list(enumerate(terms))):
        is_negative = isinstance(term, s.Neg)
        operand = term.operand if isinstance(term, s.Neg) else term
        needs_brackets = (isinstance(operand, s.Add) and len(operand.terms) > 1) or (
            is_negative and is_loose(operand)
        )
        takes_more = bool(text) and any(captures(binder, later) for binder in open_binders(operand))
        part = _bracketed(operand, sized) if needs_brackets or takes_more else _expression(operand, sized)
        if part.startswith("-"):
            is_negative, part = not is_negative, part[1:]
        text = ((" - " if is_negative else " + ") if place else "-" * is_negative) + part + text
        later |= {name.rstrip("'") for name in free_indices(term)}
        later |= {node.declaration.name for node in walk(term) if isinstance(node, s.Symbol)}
    return text


def _in_product(expr: Expr) -> str:
    return _bracketed(expr) if is_loose(expr) else latex(expr)


def _product(factors: tuple[Expr, ...], sized: bool) -> str:
    parts = flat_factors(factors)
    sized, text = shows_sizes(parts, sized), ""
    for place, part in enumerate(parts):
        is_open = place < len(parts) - 1 and bool(open_binders(part))
        leads_with_sign = (
            not place and has_minus(part) and not (isinstance(part, s.Neg) and is_loose(part.operand))
        )
        is_product = isinstance(part, s.Mul) or (isinstance(part, s.Call) and part.function == "hadamard")
        if is_open and isinstance(part, s.Call):
            piece = r"\log" + fenced(latex(part.arguments[0]))
        elif is_open or is_product or (is_loose(part) and not leads_with_sign):
            piece = _bracketed(part, sized)
        else:
            piece = _expression(part, sized)
        text += (r" \cdot " if needs_dot(parts[place - 1], piece) else " ") + piece if place else piece
    return text


def _binder(expr: Expr) -> str:
    match expr:
        case s.BigOp() | s.Limit():
            head = _limits(expr) if isinstance(expr, s.BigOp) else rf"\lim_{{{expr.index.name} \to \infty}}"
            return f"{head} {_bracketed(expr.body) if needs_brackets_as_body(expr) else latex(expr.body)}"
        case s.Derivative(s.Symbol() as body, variable):
            return rf"\frac{{\partial {latex(body)}}}{{\partial {latex(variable)}}}"
        case s.Derivative(body, variable):
            operand = latex(body) if is_bare_operand(body) else _bracketed(body)
            return rf"\frac{{\partial}}{{\partial {latex(variable)}}} {operand}"
        case s.Integral(variable, body):
            name = symbol_latex(variable, [])
            if variable.domain.integer:
                return rf"\sum_{{{name}}} {_in_product(body)}"
            return rf"\int {_in_product(body)} \, d{name}"
        case s.ArgMax(variable, s.Neg(body)):
            return rf"\operatorname*{{arg\,min}}_{{{latex(variable)}}} {latex(body)}"
        case s.ArgMax(variable, body):
            return rf"\operatorname*{{arg\,max}}_{{{latex(variable)}}} {latex(body)}"
    raise TypeError(f"{type(expr).__name__} cannot be printed")


def _limits(operator: s.BigOp) -> str:
    """With conditions, the limits are left off if a slot that the index fills shows them."""
    index, head = operator.index, "\\" + operator.operator
    first, last = latex(index.range.first), latex(index.range.last)
    slots = {
        axis
        for node in walk(operator)
        if isinstance(node, s.Symbol)
        for value, axis in zip(node.indices, node.declaration.axes, strict=False)
        if value == index
    }
    is_evident = slots == {index.range} and isinstance(length(index.range), s.Size)
    if is_evident and operator.conditions:
        return f"{head}_{{{index.name} : {_conditions(operator.conditions)}}}"
    if operator.operator in ("max", "min") and not operator.conditions:
        return rf"{head}_{{{first} \le {index.name} \le {last}}}"
    below = f"{index.name}={first}"
    if operator.conditions:
        below = rf"\substack{{{below} \\ {_conditions(operator.conditions)}}}"
    return f"{head}_{{{below}}}^{{{last}}}"
