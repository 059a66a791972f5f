"""Whole numbers that were worked out in 128 bits, so that they could not wrap around."""

import polars as pl

from phaser.table.values import series_of


def narrowed(values: pl.Series) -> pl.Series:
    """In 64 bits if all fit, and otherwise as Python's ints, as `IntColumn` holds them."""
    if values.dtype != pl.Int128:
        return values
    narrow = values.cast(pl.Int64, strict=False)
    fits = narrow.null_count() == values.null_count()
    return narrow if fits else series_of(values.name, values.to_list())
