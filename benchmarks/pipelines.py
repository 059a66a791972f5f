"""Whole pipelines, against other libraries."""

from typing import NamedTuple

from timing import JOBS, Bench, Entry, check_same_rows, print_row

HEADING = """Each is a fresh process. A ratio below 1 is a loss for phaser.

| Job | Implementation | Time | Time / phaser's | Peak memory | Runs |
|---|---|--:|--:|--:|--:|"""


class Way(NamedTuple):
    label: str
    script: str
    source: str = "orders"
    # Whether its good rows must equal those of the job's first way.
    same_rows: bool = True


PHASER = Way("phaser", "with_phaser")
# Each job names the work that scripts do, then its ways. Ratios are against the first.
PIPELINES = {
    "clean": (
        "clean",
        [
            PHASER,
            Way("phaser, in YAML", "with_yaml"),
            Way("dataframely", "with_dataframely"),
            Way("DuckDB", "with_duckdb"),
            Way("pandas + pandera", "with_pandera"),
            Way("bare Polars, no rejects", "with_polars"),
        ],
    ),
    "rows": (
        "rows",
        [
            PHASER,
            Way("Polars + iter_rows", "with_polars"),
            Way("csv.DictReader", "with_csv"),
            Way("petl", "with_petl"),
        ],
    ),
    "wide": ("wide", [PHASER, Way("Polars + iter_rows", "with_polars")]),
    "messy": (
        "clean",
        [
            PHASER,
            Way("phaser, European spelling", "with_phaser", "european"),
            Way("phaser, 100 malformed lines", "with_phaser", "malformed"),
            Way("phaser, every row bad", "with_phaser", "all_bad", same_rows=False),
        ],
    ),
    "check": (
        "check",
        [Way("phaser check", "with_check", "sound"), Way("Polars", "contract_in_polars", "sound")],
    ),
    "batch": (
        "batch",
        [
            Way("phaser", "with_phaser", "batch"),
            Way("pandas + pandera", "with_pandera", "batch"),
        ],
    ),
}


def entry_for(bench: Bench, work: str, way: Way, rows: int) -> Entry:
    many = work == "batch"
    source = bench.source(way.source, rows, "" if many else "csv")
    arguments = [JOBS / f"{way.script}.py", work, source, "."]
    return Entry(way.label, arguments, "good" if many else "good.csv")


def run(bench: Bench, name: str) -> None:
    work, ways = PIPELINES[name]
    ways = [way for way in ways if bench.peers or way.label.startswith("phaser")]
    entries = [entry_for(bench, work, way, bench.rows) for way in ways]
    bench.alternate(entries, patience=6 if name == "rows" else 3)
    check_same_rows([entry for entry, way in zip(entries, ways, strict=True) if way.same_rows])
    for entry in entries:
        figures = f"{entry.seconds:.2f} s", f"{entry.over(entries[0]):.2f}x"
        print_row(
            f"`{name}`", entry.label, *figures, f"{entry.megabytes:,.0f} MB", len(entry.times)
        )
