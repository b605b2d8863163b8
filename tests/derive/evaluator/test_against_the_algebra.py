"""The algebra and the evaluator share no code, so each tests the other."""

from random import Random

import pytest

from derive.algebra.equations import follows
from derive.em.deriver import derive_em
from derive.errors import TooMuchWork
from derive.evaluator.mutations import mutations
from derive.evaluator.probing import fails, probe
from derive.notation.parser import parse_relation
from derive.notation.printer import latex
from derive.notation.syntax import Shorthand
from derive.notation.trees import walk

LEAVES = {
    "S": ["a", "b", "c", "p", "2", "-1", "0", "N", "n", "h", "x_i", "w_i", "y_i", "z_{ik}", "r_{ik}",
          r"\pi_k", r"\theta_k", "N_k", "[y_i = k]", "[a > 0]", "x_1", "A_{jj}"],
    "M": ["A", "B", r"\Sigma", "I", r"u v_i^\top"],
}  # fmt: skip
FORMS = {
    "S": ["#S + #S", "#S - #S", "#S #S", r"\frac{#S}{#S}", "#S^2", "#S^{1/2}", "#S^{a}", "#S^{n}",
          r"\log #S", "e^{#S}", "|#S|", r"\sum_i #S", r"\sum_k #S", r"\prod_i #S", r"\sum_{i=2}^{N} #S",
          r"\sum_{i : y_i = k} #S", r"\frac{\partial}{\partial a} #S",
          r"\frac{\partial}{\partial \theta_k} #S",
          r"\operatorname{tr} #M", r"\det #M", r"u^\top #M u"],
    "M": ["#M + #M", "#M #M", "#S #M", r"#M^\top", "#M^{-1}", r"\sum_i #M"],
}  # fmt: skip
# Laws, near-laws and slips. X, Y and Z are numbers, and P and R matrices.
PATTERNS = [
    "X (Y + Z) = X Y + X Z", r"\log (X Y) = \log X + \log Y", r"\log X^2 = 2 \log X", r"\sqrt{X^2} = X",
    r"(X^Y)^Z = X^{Y Z}", "(X Y)^Z = X^Z Y^Z", r"\frac{X Y}{X} = Y", r"e^{\log X} = X", "X^2 = X",
    "|X Y| = |X| Y",
    r"\sum_i (X Y) = X \sum_i Y", r"\sum_i \sum_k X = \sum_k \sum_i X", r"\sum_k (\pi_k X) = X",
    r"\sum_i X = N X", r"\prod_i (X Y) = (\prod_i X) \prod_i Y", r"\sum_k ([y_i = k] X) = X",
    r"\sum_k \sum_{i : y_i = k} X = \sum_i X", r"\sum_{i=2}^{N} X = (N - 1) X",
    r"\log \prod_i X = \sum_i \log X",
    r"\frac{\partial}{\partial a} (X Y) = X \frac{\partial}{\partial a} Y", r"0^X = 0", r"X^0 = 1",
    r"\frac{\partial}{\partial \theta_k} \sum_k X = \frac{\partial}{\partial \theta_k} X",
    r"\frac{\partial}{\partial a} \log X = \frac{1}{X} \frac{\partial}{\partial a} X",
    "P R = R P", r"(P R)^\top = R^\top P^\top", "(P R)^{-1} = R^{-1} P^{-1}", r"\det (X P) = X^D \det P",
    r"\operatorname{tr} (P R) = \operatorname{tr} (R P)", r"P^\top = P", r"P P^{-1} = I",
    r"\frac{\partial}{\partial A} \operatorname{tr} (A P) = P^\top",
    r"\frac{\partial}{\partial \Sigma} \operatorname{tr} (\Sigma P) = P^\top",
]  # fmt: skip


def expression(random, kind, depth):
    if depth == 0 or random.random() < 0.3:
        return f"({random.choice(LEAVES[kind])})"
    first, *rest = random.choice(FORMS[kind]).split("#")
    return f"({first}{''.join(expression(random, part[0], depth - 1) + part[1:] for part in rest)})"


def random_claim(random, context):
    parts = {letter: expression(random, "M" if letter in "PR" else "S", 2) for letter in "XYZPR"}
    pattern = random.choice(PATTERNS).replace("^X", "^{X}").replace("^Y", "^{Y}").replace("^Z", "^{Z}")
    return parse_relation("".join(parts.get(letter, letter) for letter in pattern), context)


def accepted_but_false(context, seed, count):
    """Claims that the algebra accepts and the evaluator refutes, and how many it accepted in all."""
    random, holes, accepted = Random(seed), [], 0
    for _ in range(count):
        claim = random_claim(random, context)
        changed = list(mutations(claim))
        for each in (claim, *random.sample(changed, min(2, len(changed)))):
            try:
                found = follows(each, context.assumptions)
            except TooMuchWork:
                continue
            if found:
                accepted += 1
                finding = probe(each, [*context.assumptions, *found.side_conditions])
                holes += [(latex(each), finding.counterexample)] * (finding.outcome == "refuted")
    return holes, accepted


@pytest.mark.parametrize("seed", range(2))
def test_the_algebra_accepts_no_random_claim_that_is_false(context, seed):
    holes, accepted = accepted_but_false(context, seed, 25)
    assert accepted > 12
    assert holes == []


def mutants_of(theorem, random):
    """A failing search through the formula for the posterior is slow, so fewer of those lines are taken."""
    slow = any(isinstance(part, Shorthand) for fact in theorem.hypotheses for part in walk(fact))
    mutants = [(mutant, theorem.hypotheses) for mutant in mutations(theorem.claim)]
    return random.sample(mutants, 1) if slow else mutants


def test_no_mutation_that_changes_the_value_of_a_derived_line_is_proved():
    random, models = Random(0), ("bernoulli", "exponential", "poisson")
    theorems = [step.theorem for model in models for step in derive_em(model).steps if step.theorem]
    mutants = [mutant for theorem in theorems for mutant in mutants_of(theorem, random)]
    false = 0
    for mutant, facts in random.sample(mutants, 1130):
        if fails(mutant, facts):
            false += 1
            found = follows(mutant, facts)
            assert not found or not fails(mutant, [*facts, *found.side_conditions]), latex(mutant)
    assert false > 1000
