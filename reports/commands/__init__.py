"""One module for each command. Each imports what it computes with only when it runs."""
