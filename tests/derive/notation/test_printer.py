import random
from fractions import Fraction

import pytest

from derive.notation import syntax as s
from derive.notation.declarations import parse_declaration
from derive.notation.parser import parse_expression, parse_relation
from derive.notation.printer import declaration_latex, latex
from derive.notation.text import latex_to_unicode, unicode
from derive.notation.trees import substitute, transform


class Trees:
    """Random trees whose shapes fit."""

    def __init__(self, context, seed):
        self.random = random.Random(seed)
        self.read = lambda text: parse_expression(text, context)
        self.i, self.k, self.j = context.indices[:3]

    def pick(self, depth, leaves, *makers):
        if depth <= 0:
            return self.read(self.random.choice(leaves.split()))
        return self.random.choice(makers)(depth - self.random.randint(1, 2))

    def scalar(self, depth):
        scalar, choice = self.scalar, self.random.choice
        return self.pick(
            depth,
            r"""1 2 0.25 N k e \pi s a \lambda \pi_k r_{ik} r_{lk} N_k x_{ij} \pi_k^{(t+1)} \hat\pi_k Q
            w_k^{(i)} \phi_k[j] \gamma(z_{ik}) \sigma_k^2 Y^t_{jk} (\bar{T}_{uu})_{jj}
            p(x_i|s) [y_i=k] \log_2a""",
            lambda d: s.Add((scalar(d), choice([s.Neg(scalar(d)), scalar(d)]), scalar(0))),
            lambda d: s.Add((scalar(d), scalar(d))),
            lambda d: s.Mul((scalar(d), scalar(d))),
            lambda d: s.Mul((scalar(d), scalar(0), scalar(d))),
            lambda d: s.Neg(scalar(d)),
            lambda d: s.Number(Fraction(self.random.randint(-3, 3), self.random.randint(1, 2))),
            lambda d: s.Div(scalar(d), scalar(d)),
            lambda d: s.Pow(scalar(d), scalar(min(d, 1))),
            lambda d: s.Call(
                choice(["log", "log", "exp", "sqrt", "abs", "gamma", "factorial"]), (scalar(d),)
            ),
            lambda d: s.Call(choice(["det", "trace", "norm"]), (self.matrix(d),)),
            lambda d: s.Call(choice(["max", "binomial"]), (scalar(d), scalar(d))),
            lambda d: s.BigOp(choice(["sum", "sum", "prod", "max"]), choice([self.i, self.k]), scalar(d)),
            lambda d: s.BigOp("sum", self.i, scalar(d), self.read("[y_i = k]").conditions),
            lambda d: s.Derivative(scalar(d), self.read(choice(["s", r"\pi_k", "a^2"]))),
            lambda d: s.Mul((s.Transpose(self.vector(d)), self.vector(d))),
            lambda d: s.Entry(s.Add((self.vector(d), self.vector(0))), (self.j,)),
            lambda d: s.Cases(((scalar(d), self.read("[s > 0]").conditions), (scalar(0), ()))),
        )

    def vector(self, depth):
        return self.pick(
            depth,
            r"x_i \mu_k m_0 \mu_k^{new} \phi_k \mathbf{1}_D",
            lambda d: s.Add((self.vector(d), s.Neg(self.vector(d)))),
            lambda d: s.Mul((self.scalar(d), self.vector(d))),
            lambda d: s.Mul((self.matrix(d), self.vector(d))),
            lambda d: s.Call("hadamard", (self.vector(d), self.vector(d))),
            lambda d: s.BigOp("sum", self.i, self.vector(d)),
        )

    def matrix(self, depth):
        return self.pick(
            depth,
            r"A \Sigma_k I_D \bar{T}_{uu} \Sigma_k^{(t+1)}",
            lambda d: s.Add((self.matrix(d), self.matrix(d))),
            lambda d: s.Mul((self.matrix(d), self.scalar(d), self.matrix(d))),
            lambda d: s.Mul((self.vector(d), s.Transpose(self.vector(d)))),
            lambda d: s.Transpose(self.matrix(d)),
            lambda d: s.Pow(self.matrix(d), s.Neg(s.ONE)),
            lambda d: s.Call("diag", (self.vector(d),)),
        )


def tidy(node):
    """Forget only how sums and products are bracketed, and where a product's sign stands."""
    match node:
        case s.Number(value) if value < 0:
            return s.Neg(tidy(s.Number(-value)))
        case s.Number(value) if value.denominator > 1:
            return s.Div(s.number(value.numerator), s.number(value.denominator))
        case s.Neg(s.Neg(inner)):
            return inner
        case s.Div(s.Neg(numerator), denominator):
            return s.Neg(s.Div(numerator, denominator))
        case s.Add(terms):
            return s.Add(
                tuple(t for term in terms for t in (term.terms if isinstance(term, s.Add) else [term]))
            )
        case s.Mul(factors):
            plain = [factor.operand if isinstance(factor, s.Neg) else factor for factor in factors]
            flat = s.Mul(
                tuple(f for part in plain for f in (part.factors if isinstance(part, s.Mul) else [part]))
            )
            return s.Neg(flat) if sum(isinstance(factor, s.Neg) for factor in factors) % 2 else flat
    return node


@pytest.mark.parametrize("seed", range(6))
def test_printing_then_parsing_keeps_the_meaning(rich, seed):
    trees = Trees(rich, seed)
    for _ in range(100):
        tree = trees.random.choice([trees.scalar, trees.scalar, trees.vector, trees.matrix])(4)
        text = latex(tree)
        assert transform(parse_expression(text, rich), tidy) == transform(tree, tidy), text


@pytest.mark.parametrize(
    "text",
    [
        r"\mu_k^{(t+1)} = \frac{1}{N_k} \sum_{i=1}^{N} r_{ik} x_i",
        r"\log |\Sigma_k| + (x_i - \mu_k)^\top \Sigma_k^{-1} (x_i - \mu_k) = \operatorname{tr}(A + I)",
        r"\frac{\partial N_k}{\partial \pi_k} = \sum_{i : y_i = 0} \frac{r_{ik}}{\pi_k} - \lambda",
        r"\left(\sum_{k=1}^{K} \pi_k\right) - \pi_k \le e^{-a/b} \quad \text{for } a > 1",
        r"\lim_{t \to \infty} \bar{T}_{uu}^t Y^0 = \begin{bmatrix} A & 0 \\ 0 & A \end{bmatrix}",
        r"\hat{s} = \operatorname*{arg\,max}_{s} \log \mathcal{N}(s; a, b)",
    ],
)
def test_plain_latex_prints_as_it_was_written(rich, text):
    assert latex(parse_relation(text, rich)) == text


def test_a_renamed_binder_prints_and_parses(rich):
    total = parse_expression(r"\sum_k r_{ik} r_{lk} \pi_m", rich)
    renamed = substitute(total, {"m": rich.index("k")})
    assert latex(renamed) == r"\sum_{k'=1}^{K} r_{ik'} r_{lk'} \pi_k"
    assert parse_expression(latex(renamed), rich) == renamed


def test_declarations_print_and_parse(rich):
    for declared in rich.declarations:
        if declared.definition is None:
            assert parse_declaration(declaration_latex(declared), rich) == declared


def test_unicode(rich):
    update = parse_relation(r"\mu_k = \frac{\sum_i r_{ik} x_i}{N_k + 1}", rich)
    assert unicode(update) == "μₖ = (∑ᵢ₌₁ᴺ rᵢₖ xᵢ)/(Nₖ + 1)"
    assert latex_to_unicode(r"x \in \mathbb{R}^D, \foo (") == "x ∈ ℝᴰ, \\foo ("


def test_a_minus_deep_in_a_product_is_kept(rich):
    a, b = (parse_expression(name, rich) for name in "ab")
    assert latex(s.Add((a, s.Neg(s.Mul((s.Mul((s.Neg(a), b)), b)))))) == "a - (-a b b)"
