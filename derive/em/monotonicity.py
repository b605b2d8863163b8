"""The proof that EM never lowers the likelihood. It is the same for every mixture."""

from derive.proof.written import check_proof
from derive.writeup import Section


def monotonicity() -> Section:
    [section] = check_proof("em-monotonicity").sections
    return section
