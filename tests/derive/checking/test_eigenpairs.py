import pytest

import derive

CONTEXT = r"""
indices = { i = "N", k = "D" }
symbols = ['x_i \in \mathbb{R}^{D}', 'v_k \in \mathbb{R}^{D}', 'a_k \in \mathbb{R}', 'M \in \mathbb{%s}']
"""
WORDS = "Each eigenvalue $a_k$ has an eigenvector $v_k$.\n"


def verdict(tmp_path, line, matrices="S}^{D"):
    path = tmp_path / "context.toml"
    path.write_text(CONTEXT % matrices, "utf-8")
    (step,) = derive.check(rf"{WORDS}\[ {line} \]", derive.load_context(path)).steps
    return step.verdict


@pytest.mark.parametrize("line", [r"\operatorname{tr}(M) = \sum_k a_k", "v_k^T M v_k = a_k"])
def test_what_holds_of_the_eigenpairs_is_tested_but_never_proved(tmp_path, line):
    assert verdict(tmp_path, line) == "tested"


@pytest.mark.parametrize("line", [r"\det M = \sum_k a_k", "v_k^T M v_k = a_1", r"v_k^T M v_k \ge a_1"])
def test_what_fails_of_them_is_not_accepted(tmp_path, line):
    assert verdict(tmp_path, line) == "undecided"


def test_a_matrix_that_may_not_be_symmetric_gets_no_orthonormal_basis(tmp_path):
    assert verdict(tmp_path, r"M = \sum_k a_k v_k v_k^T", r"R}^{D \times D") == "undecided"
