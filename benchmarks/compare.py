"""Fail unless the good rows in each of the given folders are the same: FOLDER..."""

import sys
from pathlib import Path

import polars as pl


def good_rows(folder: Path) -> pl.DataFrame:
    """The rows with their types, since writers spell booleans and times differently."""
    files = sorted(folder.glob("good/*.csv")) or [folder / "good.csv"]
    return pl.read_csv(files, infer_schema=False).with_columns(
        pl.col("^(price|weight|total)$").cast(pl.Float64),
        pl.col("shipped").str.to_datetime(time_unit="us"),
        pl.col("gift").str.to_lowercase(),
    )


first, *others = map(Path, sys.argv[1:])
expected = good_rows(first)
if expected.is_empty():
    sys.exit(f"{first} has no rows.")
for other in others:
    if not good_rows(other).equals(expected):
        sys.exit(f"{other} and {first} have different rows.")
