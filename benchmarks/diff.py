"""Time a diff of two CSV files against reading both: `python benchmarks/diff.py [--rows N]`."""

import argparse
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import data
import polars as pl

from phaser import diff_tables
from phaser.formats.base import Request
from phaser.formats.files import read_whole
from phaser.formats.source import Source


def edited(old: pl.DataFrame) -> pl.DataFrame:
    """1% of rows removed, 1% added, and 2% with another status."""
    number = pl.col("id").cast(pl.Int64)
    kept = old.filter(number % 100 != 0).with_columns(
        status=pl.when(number % 50 == 1).then(pl.lit("edited")).otherwise("status")
    )
    added = old.filter(number % 100 == 0).with_columns(
        id=(number + len(old)).cast(pl.String),
        **{name: pl.col(name) + "1" for name in data.HEADER[1:]},
    )
    return pl.concat([kept, added])


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def measure(old: Path, new: Path, key: str | None, rows: int, runs: int) -> list[float]:
    """The diff's median time, reading and text included, then its median ratio to each reader."""

    def diff() -> None:
        found = diff_tables(old, new, key=key)
        found.to_text()
        counts = found.rows_added, found.rows_removed, found.rows_changed
        assert counts == (rows // 100, rows // 100, (rows + 49) // 50), counts

    readers = [
        lambda: [read_whole(Source.of(path), Request()) for path in (old, new)],
        lambda: [pl.read_csv(path, infer_schema=False) for path in (old, new)],
    ]
    rounds = []
    for _ in range(runs):
        taken = seconds(diff)
        rounds.append([taken, *(taken / seconds(read) for read in readers)])
    return [statistics.median(figures) for figures in zip(*rounds, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        old, new = Path(folder, "old.csv"), Path(folder, "new.csv")
        data.make("clean", old, arguments.rows)
        ordered = edited(pl.read_csv(old, infer_schema=False))
        shuffled = ordered.sample(fraction=1, shuffle=True, seed=1)
        respelt = shuffled.with_columns(pl.col("store").str.replace("(.)$", "${1}.0"))
        cases = [
            ("same order", ordered, "id"),
            ("shuffled", shuffled, "id"),
            ("shuffled, a column respelt", respelt, "id"),
            ("shuffled, no key", shuffled, None),
        ]
        print("| New file | Diff | Against phaser's reader | Against `pl.read_csv` |")
        print("|---|---|---|---|")
        for name, frame, key in cases:
            frame.write_csv(new)
            taken, ours, bare = measure(old, new, key, arguments.rows, arguments.runs)
            print(f"| {name} | {taken:.2f} s | {ours:.1f}x | {bare:.1f}x |", flush=True)


if __name__ == "__main__":
    main()
