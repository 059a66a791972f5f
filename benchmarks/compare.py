"""Fail unless the given files, or folders of CSV files, hold the same rows: PATH..."""

import sys
from pathlib import Path

import polars as pl
from jobs.tables import scan

# Writers spell numbers, times and booleans differently.
READINGS = [
    lambda text: text,
    lambda text: text.cast(pl.Float64),
    lambda text: text.str.to_lowercase().replace_strict({"true": True, "false": False}),
    lambda text: text.str.to_datetime(time_unit="us"),
]


def rows_of(path: Path) -> pl.DataFrame:
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    return pl.concat(map(scan, files)).collect()


def same(ours: pl.Series, theirs: pl.Series) -> bool:
    for read in READINGS:
        try:
            if read(ours.cast(pl.String)).equals(read(theirs.cast(pl.String))):
                return True
        except (pl.exceptions.InvalidOperationError, pl.exceptions.ComputeError):
            continue
    return False


def main(first: Path, *others: Path) -> None:
    expected = rows_of(first)
    if expected.is_empty():
        sys.exit(f"{first} has no rows.")
    for other in others:
        found = rows_of(other)
        differing = set(expected.columns) ^ set(found.columns) or {
            column.name for column in expected if not same(column, found[column.name])
        }
        if differing:
            sys.exit(f"{other} and {first} differ in {', '.join(sorted(differing))}.")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
