"""Each rewrite of the SymPy bridge keeps the value, as the evaluator sees it."""

import random

import pytest

from derive.em.symbolic.bridge import Bridge
from derive.em.symbolic.calculus import gradient
from derive.em.symbolic.sums import Separator
from derive.em.symbolic.writing import Writer
from derive.errors import TooMuchWork
from derive.evaluator.probing import holds
from derive.notation.building import equation
from derive.notation.context import Context
from derive.notation.parser import parse_expression
from derive.notation.syntax import Derivative

CONTEXT = (
    Context()
    .with_index("i", "N")
    .declare(
        r"a \in (0, \infty)",
        r"b \in (0, \infty)",
        r"r_i \in (0, 1)",
        r"x_i \in \mathbb{R}^D",
        r"m \in \mathbb{R}^D",
        r"S \in \mathbb{S}_{++}^D",
        r"B \in \mathbb{R}^{D \times D}",
    )
)
SCALARS = (
    "a",
    "b",
    "r_i",
    "(r_i - 2 a)",
    r"\log(a b)",
    "e^{-a r_i}",
    "(r_i / a)^b",
    r"\Gamma(a + r_i)",
    r"x_i^\top m",
    r"(x_i - m)^\top S^{-1} (x_i - m)",
    r"\log \det(a S)",
    r"\|x_i - B m\|^2",
    r"\operatorname{tr}(B S)",
)


def read(text):
    return parse_expression(text, CONTEXT)


def writer():
    return Writer(Bridge(), (), (), CONTEXT.declarations[:2])


@pytest.mark.parametrize("seed", range(16))
def test_writing_back_separating_and_differentiating_keep_the_value(seed):
    chance, name = random.Random(seed), "amSB"[seed % 4]
    first = chance.choice(
        [each for each in SCALARS if name in each.replace("Gamma", "").replace("operatorname", "")]
    )
    second, third = chance.sample(SCALARS, 2)
    tree, unknown, tools = (
        read(rf"\sum_i r_i \left({first} \cdot {second} - \frac{{{third}}}{{3 b}}\right)"),
        read(name),
        writer(),
    )
    assert holds(equation(tree, tools.write(Separator(tools, unknown).separated(tools.bridge.read(tree)))))
    assert holds(equation(Derivative(tree, unknown), tools.write(gradient(tools, tree, unknown))))


def test_multiplying_out_is_limited():
    tools = writer()
    with pytest.raises(TooMuchWork):
        Separator(tools, read("a")).separated(tools.bridge.read(read("(a + b)^{12}")))
