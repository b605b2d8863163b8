"""The kernel that makes theorems, its lemmas, and written proofs."""
