"""The M-step: closed forms where the derivation has them, and numeric maximisers where it has none."""
