"""From the tokens of one expression to its tree. `reader` is the core; each other module reads one form."""
