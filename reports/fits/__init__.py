"""What `derive fit` reads and writes: the `columns` of a table, a `summary` and a `plot`."""
