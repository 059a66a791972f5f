"""Rows for the same record. They are saved once if they agree, as a supplier's details may."""

from collections.abc import Sequence

import polars as pl

from phaser.rules import Unique
from phaser.table import Table


def conflicts(table: Table, keys: Sequence[str]) -> pl.DataFrame:
    """An event for each row that has an earlier row's key, and other values."""
    copies = Unique().later_copies(table, keys)
    if copies.is_empty():
        return copies
    differs = _first_alike(table, keys) != _first_alike(table, table.headers)
    return copies.filter(pl.col("row_num").is_in(table.numbers.filter(differs).implode()))


def without_repeats(table: Table, keys: Sequence[str]) -> Table:
    if not keys or (copies := Unique().later_copies(table, keys)).is_empty():
        return table
    return table.filter(~table.has(copies["row_num"]))


def _first_alike(table: Table, names: Sequence[str]) -> pl.Series:
    """For each row, the position of the first that agrees with it in `names`."""
    values = Unique().keys(table, names)
    first = pl.col("at").first().over(pl.struct(values.columns))
    return values.with_row_index("at").select(first).to_series()
