"""From a mixture model to its EM derivation."""
