import pytest

from derive.evaluator.probing import probe
from derive.notation.context import Context
from derive.notation.parser import parse_relation

BASE = Context().with_index("i", "N").with_index("k", "D").with_index("j", "D")
BASE = BASE.declare(r"u_k \in \mathbb{R}^{D}", r"v \in \mathbb{R}^{D}", r"a \in \mathbb{R}")
MATRICES = {
    "symmetric": BASE.declare(r"S \in \mathbb{S}^{D}", r"\lambda_k \in \mathbb{R}"),
    "covariance": BASE.declare(r"x_i \in \mathbb{R}^{D}", r"\lambda_k \in (0, \infty)")
    .define(r"S = \frac{1}{N} \sum_i x_i x_i^T")
    .assume(r"\sum_i x_i = 0"),
}
ONE = ("S v = a v",)
UNIT = (*ONE, "v^T v = 1")
FAMILY = (r"S u_k = \lambda_k u_k",)
BASIS = (*FAMILY, r"u_k^T u_j = \delta_{kj}")
SORTED = (*BASIS, r"\lambda_1 \ge \lambda_k")


@pytest.mark.parametrize("matrix", MATRICES)
@pytest.mark.parametrize(
    ("facts", "claim", "outcome"),
    [
        (ONE, "S S v = a^2 v", "held"),
        (ONE, "v^T S v = a", "refuted"),
        (UNIT, "v^T S v = a", "held"),
        (UNIT, r"\operatorname{tr}(S) = a", "refuted"),
        (FAMILY, r"\operatorname{tr}(S) = \sum_k \lambda_k", "refuted"),
        (BASIS, r"S = \sum_k \lambda_k u_k u_k^T", "held"),
        (BASIS, r"\det S = \prod_k \lambda_k", "held"),
        (BASIS, r"\det S = \sum_k \lambda_k", "refuted"),
        (BASIS, r"\lambda_1 \ge \lambda_k", "refuted"),
        (SORTED, r"v^T S v \le \lambda_1 v^T v", "held"),
        (SORTED, r"v^T S v \le \lambda_D v^T v", "refuted"),
        (SORTED, r"\lambda_1 > \lambda_k", "refuted"),
        (SORTED, r"\lambda_D \le \lambda_k", "refuted"),
    ],
)
def test_eigenpairs_are_as_general_as_the_facts_allow(matrix, facts, claim, outcome):
    context = MATRICES[matrix].assume(*facts)
    finding = probe(parse_relation(claim, context), context.assumptions)
    assert finding.outcome == outcome, finding.reason
