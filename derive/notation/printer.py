"""From syntax trees to LaTeX that needs only amsmath and amssymb, and parses back to the same meaning."""

import re
from collections.abc import Iterable
from fractions import Fraction

from derive.notation import syntax as s
from derive.notation.forms import fill, form_of, subscript
from derive.notation.shapes import SCALAR, Shape, ShapeError, length, shape_of
from derive.notation.syntax import Declaration, Expr, Node, Relation
from derive.notation.tokens import join, spell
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
_TALL = re.compile(r"\\(frac|sum|prod|int|binom|begin)")
_ALSO_PLAIN = (r"\pi", "N", "K", "D", "e", "I")  # with no subscript, these are a constant or a size


def latex(node: Node) -> str:
    if isinstance(node, Relation):
        where = rf" \quad \text{{for }} {_conditions(node.where)}" if node.where else ""
        return _comparison(node) + where
    if isinstance(node, s.Range):
        return rf"{latex(node.first)}, \dots, {latex(node.last)}"
    assert isinstance(node, Expr)
    return _expression(node)


def declaration_latex(declaration: Declaration) -> str:
    symbol = _symbol(s.Symbol(declaration, declaration.indices))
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
    sized = _has_size(relation.left) or _has_size(relation.right)
    return f"{_expression(relation.left, sized)} {SIGNS[relation.sign]} {_expression(relation.right, sized)}"


def _conditions(conditions: tuple[Relation, ...]) -> str:
    return ", ".join(map(_comparison, conditions))


def _shape(expr: Expr) -> Shape | None:
    try:
        return shape_of(expr)
    except ShapeError:
        return None


def _has_size(expr: Expr) -> bool:
    """Whether a reader can tell its shape with no size written on any I."""
    match expr:
        case s.Identity() | s.Ones() | s.Number():
            return False
        case s.Add(parts) | s.Mul(parts):
            return any(map(_has_size, parts))
        case s.Neg(inner) | s.Transpose(inner) | s.Pow(inner) | s.Div(inner):
            return _has_size(inner)
    return _shape(expr) not in (SCALAR, None)


def _fenced(text: str, opener: str = "(", closer: str = ")") -> str:
    if _TALL.search(text):
        return join(r"\left", opener, text, r"\right", closer)
    if opener in ("|", r"\|") and "|" in text:
        return join(r"\left", opener, text, r"\right", closer)
    return join(opener, text, closer)


def _bracketed(expr: Expr, sized: bool = False) -> str:
    """Square brackets go around round ones that are tall."""
    text = _expression(expr, sized)
    return _fenced(text, "[", "]") if r"\left(" in text and isinstance(expr, s.Add) else _fenced(text)


def _expression(expr: Expr, sized: bool = False) -> str:
    """`sized` says that what stands around the expression shows its shape."""
    match expr:
        case s.Add(terms):
            return _sum(terms, sized or _has_size(expr)) if terms else "0"
        case s.Neg(operand):
            return "-" + (_bracketed(operand, sized) if _is_loose(operand) else _expression(operand, sized))
        case s.Mul(factors):
            return _product(factors, sized) if factors else "1"
        case s.Number(value, decimals):
            return _number(value, decimals)
        case s.Constant(name):
            return _CONSTANTS[name]
        case s.Size(name) | s.Index(name):
            return name
        case s.Symbol():
            return _symbol(expr)
        case s.Identity(axis) | s.Ones(axis):
            letter = "I" if isinstance(expr, s.Identity) else r"\mathbf{1}"
            return letter if sized else letter + _script("_", length(axis))
        case s.Div(numerator, denominator):
            return rf"\frac{{{_expression(numerator, sized)}}}{{{_expression(denominator)}}}"
        case s.Pow(base, exponent):
            is_transpose_like = latex(exponent) in ("T", "-T") and _shape(base) != SCALAR
            power = f"^{{{latex(exponent)} \\cdot 1}}" if is_transpose_like else _script("^", exponent)
            return _base(base, sized) + power
        case s.Transpose(operand):
            return _base(operand, sized) + r"^\top"
        case s.Entry(operand, indices):
            text = _expression(operand)
            return (text if isinstance(operand, s.Block) else _fenced(text)) + subscript(_indices(indices))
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
            return _fenced(_conditions(conditions), "[", "]") if conditions else "1"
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
        case s.Div(top, bottom) if _is_simple(bottom) and (
            _is_simple(top) or (isinstance(top, s.Neg) and _is_simple(top.operand))
        ):
            return f"{latex(top)}/{latex(bottom)}"
    return latex(expr)


def _is_simple(expr: Expr) -> bool:
    """One letter with its scripts, or a number written in digits."""
    if isinstance(expr, s.Number):
        return latex(expr).replace(".", "").isdigit()
    return isinstance(expr, s.Symbol | s.Size | s.Index | s.Constant)


def _is_loose(expr: Expr) -> bool:
    """Whether it needs brackets as a factor, or after a minus sign."""
    if (
        isinstance(expr, s.Add | s.Mul)
        and len(parts := expr.terms if isinstance(expr, s.Add) else expr.factors) == 1
    ):
        return _is_loose(parts[0])
    return (
        isinstance(expr, s.Add | s.Neg | s.ArgMax)
        or (isinstance(expr, s.Number) and expr.value < 0)
        or (isinstance(expr, s.Mul) and bool(expr.factors) and _is_negative(expr.factors[0]))
    )


def _is_negative(expr: Expr) -> bool:
    return isinstance(expr, s.Neg) or (isinstance(expr, s.Number) and expr.value < 0)


def _indices(indices: tuple[Expr, ...]) -> list[str]:
    """A product needs brackets, or its factors would be indices side by side."""
    return [
        f"({latex(i)})" if any(isinstance(node, s.Mul) for node in walk(i)) else latex(i) for i in indices
    ]


def _filled(template: str, arguments: tuple[Expr, ...]) -> str:
    """Its brackets grow only around something tall."""
    text = fill(template, dict(enumerate(map(latex, arguments), 1)))
    return text if _TALL.search(text) else re.sub(r"\\(left|right)(?=[()\[\]])", "", text)


def _symbol(symbol: s.Symbol) -> str:
    declared, form = symbol.declaration, form_of(symbol.declaration)
    values = dict(enumerate(_indices(symbol.indices), 1))
    patterns = [spell(form.upper), spell([form.tail] if form.tail else []), *map(spell, form.lower)]
    shown = {
        int(n) for pattern in patterns if _is_filled(pattern, values) for n in re.findall(r"#(\d)", pattern)
    }
    upper, tail, *lower = (
        fill(pattern, values) if _is_filled(pattern, values) else "" for pattern in patterns
    )
    lower, extra = list(filter(None, lower)), [value for place, value in values.items() if place not in shown]
    outside: list[str] = []
    if tail:
        outside, extra = extra, []
    elif any(not part.isdigit() for part in form.literal) and len(values) == len(declared.axes):
        lower, outside, extra = form.literal, lower[len(form.literal) :] + extra, []  # (T_uu)_ab
    if not values and declared.indices and declared.name in _ALSO_PLAIN:
        extra = [r"\cdot"]
    letter, mark = form.letter, declared.mark
    if mark.startswith("hat"):
        letter, mark = rf"\hat{{{letter}}}", mark[3:]
    mark = rf"\mathrm{{{mark}}}" if mark.isalpha() else mark
    text = letter + subscript(lower + extra) + _raised(upper or mark)
    text = (_fenced(text) + _raised(mark) if upper and mark else text) + tail
    return _fenced(text) + subscript(outside) if outside else text


def _raised(text: str) -> str:
    return "'" if text == "'" else "" if not text else f"^{text}" if len(text) == 1 else f"^{{{text}}}"


def _is_filled(template: str, values: dict[int, str]) -> bool:
    return all(int(place) in values for place in re.findall(r"#(\d)", template))


def _base(expr: Expr, sized: bool) -> str:
    """What a superscript can stand on."""
    text = _expression(expr, sized)
    is_plain = _is_simple(expr) or isinstance(expr, s.Identity | s.Ones | s.Block | s.Indicator)
    if is_plain and (isinstance(expr, s.Block | s.Indicator) or not re.search(r"[\^']", text)):
        return text
    if isinstance(expr, s.Call) and expr.function in (*_FENCES, "gamma", "det") and text[-1] in "|)r":
        return text
    if isinstance(expr, s.Opaque | s.Shorthand) and not text.startswith(r"\log"):
        return text
    return _fenced(text)


def _call(function: s.Function, arguments: tuple[Expr, ...]) -> str:
    argument, text = arguments[0], ", ".join(map(latex, arguments))
    match function:
        case "sqrt":
            return rf"\sqrt{{{text}}}"
        case "binomial":
            return rf"\binom{{{latex(argument)}}}{{{latex(arguments[1])}}}"
        case "factorial":
            return (text if _is_simple(argument) else _fenced(text)) + "!"
        case "hadamard":
            return r" \circ ".join(
                _in_product(part) if _is_simple(part) else _bracketed(part) for part in arguments
            )
        case "det" if _is_simple(argument) and _shape(argument) != SCALAR:
            return f"|{text}|"
        case "abs" if text.startswith(("|", r"\left|")):
            return r"\operatorname{abs}" + _fenced(text)
        case "abs" | "norm" | "floor" | "ceil":
            return _fenced(text, *_FENCES[function])
        case "log" if _is_bare_argument(argument):
            return rf"\log {text}"
    return _NAMES.get(function, "\\" + function) + _fenced(text)


def _is_bare_argument(expr: Expr) -> bool:
    match expr:
        case s.Call("det", (argument,)):
            return _is_simple(argument)
        case s.Call(function):
            return function in ("gamma", "binomial", "abs") or (
                function == "factorial"
                and _is_bare_argument(expr.arguments[0])
                and _is_simple(expr.arguments[0])
            )
        case s.Pow(base):
            return _is_simple(base) and not re.search(r"[(^]", latex(base))
        case s.BigOp(operator):
            return operator in ("sum", "prod")
    return (_is_simple(expr) and latex(expr)[0] != "(") or isinstance(expr, s.Div | s.Opaque | s.Shorthand)


def _open_binders(expr: Expr) -> list[Expr]:
    """The operators at the right end of the printed expression that would take in more."""
    match expr:
        case s.BigOp(body=body) | s.Limit(body=body):
            return [expr] + ([] if _needs_brackets_as_body(expr) else _open_binders(body))
        case s.Integral(variable, body) if variable.domain.integer:
            return [expr] + ([] if _is_loose(body) else _open_binders(body))
        case s.Derivative(body) if not isinstance(body, s.Symbol):
            return [expr] + ([] if _is_loose(body) or not _is_bare_operand(body) else _open_binders(body))
        case s.ArgMax():
            return [expr]
        case s.Call("log", (argument,)) if _is_bare_argument(argument):
            return [expr, *_open_binders(argument)]
        case s.Neg(last) | s.Mul((*_, last)) if not _is_loose(last):
            return _open_binders(last)
        case s.Add((only,)):
            return _open_binders(only)
    return []


def _sum(terms: tuple[Expr, ...], sized: bool) -> str:
    """Printed from the right, so that each term knows which letters follow it."""
    text, later = "", set[str]()
    for place, term in reversed(list(enumerate(terms))):
        is_negative = isinstance(term, s.Neg)
        operand = term.operand if isinstance(term, s.Neg) else term
        needs_brackets = (isinstance(operand, s.Add) and len(operand.terms) > 1) or (
            is_negative and _is_loose(operand)
        )
        captures = bool(text) and any(_captures(binder, later) for binder in _open_binders(operand))
        part = _bracketed(operand, sized) if needs_brackets or captures else _expression(operand, sized)
        if part.startswith("-"):
            is_negative, part = True, part[1:]
        text = ((" - " if is_negative else " + ") if place else "-" * is_negative) + part + text
        later |= {name.rstrip("'") for name in free_indices(term)}
        later |= {node.declaration.name for node in walk(term) if isinstance(node, s.Symbol)}
    return text


def _captures(binder: Expr, later: set[str]) -> bool:
    if isinstance(binder, s.BigOp | s.Limit):
        return binder.index.name.rstrip("'") in later
    return isinstance(binder, s.ArgMax) or (isinstance(binder, s.Integral) and binder.variable.name in later)


def _in_product(expr: Expr) -> str:
    return _bracketed(expr) if _is_loose(expr) else latex(expr)


def _flat(factors: tuple[Expr, ...]) -> list[Expr]:
    """Without brackets around inner products, but for a scalar made of vectors that has company."""
    flat: list[Expr] = []
    for place, factor in enumerate(factors):
        is_alone = place == len(factors) - 1 <= 1 and not _arrays(factors)
        if isinstance(factor, s.Mul) and (
            is_alone or _shape(factor) != SCALAR or not _arrays(factor.factors)
        ):
            flat += _flat(factor.factors)
        else:
            flat.append(factor)
    return flat or [s.ONE]


def _arrays(factors: Iterable[Expr]) -> list[Expr]:
    return [factor for factor in factors if _shape(factor) != SCALAR]


def _shows_sizes(factors: list[Expr], sized: bool) -> bool:
    """Whether an I or a vector of ones among the factors gets its size from the rest."""
    arrays = _arrays(factors)
    if len(arrays) != 2:
        return sized and len(arrays) == 1
    return any(map(_has_size, arrays)) and bool((_shape(arrays[0]) or SCALAR).columns)


def _product(factors: tuple[Expr, ...], sized: bool) -> str:
    parts = _flat(factors)
    sized, text = _shows_sizes(parts, sized), ""
    for place, part in enumerate(parts):
        is_open = place < len(parts) - 1 and bool(_open_binders(part))
        leads_with_sign = (
            not place and _is_negative(part) and not (isinstance(part, s.Neg) and _is_loose(part.operand))
        )
        is_product = isinstance(part, s.Mul) or (isinstance(part, s.Call) and part.function == "hadamard")
        if is_open and isinstance(part, s.Call):
            piece = r"\log" + _fenced(latex(part.arguments[0]))
        elif is_open or is_product or (_is_loose(part) and not leads_with_sign):
            piece = _bracketed(part, sized)
        else:
            piece = _expression(part, sized)
        text += (r" \cdot " if _needs_dot(parts[place - 1], piece) else " ") + piece if place else piece
    return text


def _needs_dot(previous: Expr, piece: str) -> bool:
    """Whether two factors side by side would read as one number, or as a name and its argument."""
    opener = piece.removeprefix(r"\left")[0]
    match previous:
        case s.Number() if piece.startswith(r"\frac"):
            return True
        case s.ONE | s.Identity() | s.Ones() if opener == "[":
            return True
        case s.Symbol(declared) if opener == "[":
            return declared.name == r"\delta" or _shape(previous) != SCALAR
        case s.Symbol(declared, ()) if opener == "(":
            return declared.definition is not None and not declared.axes
    return piece[0].isdigit()


def _needs_brackets_as_body(binder: s.BigOp | s.Limit) -> bool:
    body = binder.body
    if isinstance(binder, s.BigOp) and binder.operator == "prod" and isinstance(body, s.Mul):
        return _is_loose(body) or binder.index.name not in free_indices(_flat(body.factors)[-1])
    return _is_loose(body)


def _is_bare_operand(body: Expr) -> bool:
    return not isinstance(body, s.Mul | s.Div) and not _is_loose(body)


def _binder(expr: Expr) -> str:
    match expr:
        case s.BigOp() | s.Limit():
            head = _limits(expr) if isinstance(expr, s.BigOp) else rf"\lim_{{{expr.index.name} \to \infty}}"
            return f"{head} {_bracketed(expr.body) if _needs_brackets_as_body(expr) else latex(expr.body)}"
        case s.Derivative(s.Symbol() as body, variable):
            return rf"\frac{{\partial {latex(body)}}}{{\partial {latex(variable)}}}"
        case s.Derivative(body, variable):
            operand = latex(body) if _is_bare_operand(body) else _bracketed(body)
            return rf"\frac{{\partial}}{{\partial {latex(variable)}}} {operand}"
        case s.Integral(variable, body):
            name = _symbol(s.Symbol(variable))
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
