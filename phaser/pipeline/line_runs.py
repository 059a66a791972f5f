"""Each row's file line, as runs of equal steps: a plain file of any length has two."""

import polars as pl

RUNS = pl.Schema({"len": pl.UInt32, "value": pl.UInt32})


def runs_of(lines: pl.Series) -> pl.DataFrame:
    """Steps back wrap around, and a row with no line is on line 0.

    >>> runs_of(pl.Series([2, 3, 4, 6], dtype=pl.UInt32)).rows()
    [(1, 2), (2, 1), (1, 2)]
    """
    lines = lines.fill_null(0)
    return (lines - lines.shift(fill_value=0)).rle().struct.unnest()


def lines_from(runs: pl.DataFrame) -> pl.Series:
    """
    >>> lines_from(runs_of(pl.Series([7, None, 3], dtype=pl.UInt32))).to_list()
    [7, None, 3]
    """
    if runs.is_empty():
        return pl.Series("line", dtype=pl.UInt32)
    steps = runs.select(pl.col("value").repeat_by("len").explode()).to_series()
    lines = steps.cast(pl.UInt64).cum_sum() % 2**32
    return lines.cast(pl.UInt32).replace(0, None).alias("line")
