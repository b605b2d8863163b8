"""Tables of numbers, as people and spreadsheets save them."""

from numeric.tables.table import Table, read_table

__all__ = ["Table", "read_table"]
