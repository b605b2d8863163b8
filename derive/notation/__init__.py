"""LaTeX in and out: the syntax tree, its parser and printer, contexts and documents."""
