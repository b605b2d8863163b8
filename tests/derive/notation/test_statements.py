import pytest

from derive.notation.context import Context
from derive.notation.parser import parse_relations, parse_statements


def outline(text):
    """Each statement as one line of text."""
    lines = []
    for statement in parse_statements(text, Context()):
        signs = [sign.comparison for sign in statement.signs] + [""]
        chain = " ".join(f"{side.latex} {sign}" for side, sign in zip(statement.sides, signs, strict=True))
        conditions = "?" * len(statement.conditions)
        lines.append(" ".join(f"{'aside' * statement.aside} {statement.arrow} {chain} {conditions}".split()))
    return lines


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"a &= b \\ &= c \\[2pt] &\le d.", ["a = b = c <= d"]),
        (r"a &=& b \nonumber \\ &=& c", ["a = b = c"]),
        (r"a &= b \\ &\quad - c \\ &= d", ["a = b-c = d"]),
        (r"a &= b + \\ &\quad + c", ["a = b+c"]),
        (r"a &= b = \\ &= c", ["a = b = c"]),
        (r"a &= b \\ -c &= d", ["a = b", "-c = d"]),
        (r"& a \\ &= b \\ & c \\ &= d", ["a = b", "c = d"]),
        (r"a &= \left( b \right. \\ &\left. + c \right)", [r"a = (b \\ & +c)"]),
        (r"a = b, \quad c = d \qquad e = f \text{ and } g = h", ["a = b", "c = d", "e = f", "g = h"]),
        (r"a &= b & c &= d", ["a = b", "c = d"]),
        (r"a = 0 \implies b = 0 \iff c = 0", ["a = 0", "implies b = 0", "iff c = 0"]),
        (r"a = 0 \\ \therefore b = 0, \text{ so } c = 0", ["a = 0", "therefore b = 0", "therefore c = 0"]),
        (r"\begin{aligned} a &= b \\ \Rightarrow c &= d \end{aligned}", ["a = b", "implies c = d"]),
        (r"\boxed{a = b}", ["a = b"]),
        (r"= b", ["= b"]),
        (r"a = b \quad \forall k", ["a = b ?"]),
        (r"\forall k: a = b", ["a = b ?"]),
        (r"a = b, \quad k = 1, \dots, K", ["a = b ?"]),
        (r"a = b \quad (x > 0)", ["a = b ?"]),
        (r"a = b \text{ if } x = 0", ["a = b ?"]),
        (r"a = b \quad \text{(only when it is square)}", ["a = b ?"]),
        (r"a &= b && \text{by Jensen's inequality} \\ &= c \quad (3)", ["a = b = c"]),
        (r"a &= b \quad (\text{since } x = y) \\ &= c", ["a = b = c", "aside x = y"]),
        (r"a = b \quad \text{where } x = y", ["a = b", "x = y"]),
        (r"a = b \\ \text{if } x > 0 \text{ then } c = d", ["a = b", "c = d ?"]),
        (r"a = b \\ \forall k: c = d", ["a = b", "c = d ?"]),
        (r"a = b \quad \text{for symmetric matrices}", ["a = b ?"]),
        (r"a = b \quad (A \text{ symmetric})", ["a = b ?"]),
        (r"a = b \quad \text{since $A$ is symmetric}", ["a = b", "aside A"]),
        (r"\text{For the mean:} \quad a = b", ["a = b"]),
        (r"k = 1, \dots, K", [r"k in 1, \dots, K"]),
        (r"a &= (b \\ &= c \\ &= d)", ["a = (b = c = d)"]),
    ],
)
def test_splitting(text, expected):
    assert outline(text) == expected


def test_signs_know_their_place_and_kind():
    (statement,) = parse_statements(r"a := b \\ \overset{!}{=} c", Context(), start=100)
    assert [(sign.offset, sign.defines, sign.note) for sign in statement.signs] == [
        (102, True, ""),
        (110, False, "!"),
    ]


def test_conditions_restrict_each_relation(rich):
    relations = parse_relations(r"a = b \le s \quad \text{if } 0 < s \le 1 \text{ and } k \ne 1", rich)
    assert [[condition.sign for condition in relation.where] for relation in relations] == [
        ["<", "<=", "!="]
    ] * 2


def test_a_range_that_is_the_declared_one_restricts_nothing(rich):
    assert parse_relations(r"\pi_k > 0 \text{ for all } k \in \{1, \dots, K\}", rich)[0].where == ()
    assert len(parse_relations(r"\pi_k = s, \quad k = 2, \dots, K", rich)[0].where) == 1
