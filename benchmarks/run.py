"""Time whole processes in alternation, check that they give the same rows, and print ratios."""

import argparse
import compileall
import importlib.util
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import data

HERE = Path(__file__).parent


class Entry(NamedTuple):
    label: str
    script: str
    source: str = "orders"
    # Whether its good rows must equal those of the job's first entry.
    same_rows: bool = True


PHASER = Entry("phaser", "with_phaser")
# Each job names the work that scripts do, then its entries. Ratios are against the first.
JOBS = {
    "clean": (
        "clean",
        [
            PHASER,
            Entry("phaser, in YAML", "with_yaml"),
            Entry("dataframely", "with_dataframely"),
            Entry("DuckDB", "with_duckdb"),
            Entry("pandas + pandera", "with_pandera"),
            Entry("bare Polars, no rejects", "with_polars"),
        ],
    ),
    "rows": (
        "rows",
        [
            PHASER,
            Entry("Polars + iter_rows", "with_polars"),
            Entry("csv.DictReader", "with_csv"),
            Entry("petl", "with_petl"),
        ],
    ),
    "wide": ("wide", [PHASER, Entry("Polars + iter_rows", "with_polars")]),
    "messy": (
        "clean",
        [
            PHASER,
            Entry("phaser, European spelling", "with_phaser", "european"),
            Entry("phaser, 100 malformed lines", "with_phaser", "malformed"),
            Entry("phaser, every row bad", "with_phaser", "all_bad", same_rows=False),
        ],
    ),
    "batch": (
        "batch",
        [
            Entry("phaser", "with_phaser", "batch"),
            Entry("pandas + pandera", "with_pandera", "batch"),
        ],
    ),
}


def measure(work: str, entry: Entry, source: Path, folder: Path) -> tuple[float, float]:
    """Seconds and peak megabytes of one fresh process."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    command = [sys.executable, HERE / "jobs" / f"{entry.script}.py", work, source, folder]
    started = time.perf_counter()
    process = subprocess.Popen(command)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{entry.label} failed on {work}.")
    return seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def run_job(name: str, root: Path, rows: int, repeats: int) -> None:
    work, entries = JOBS[name]
    for source in {entry.source for entry in entries}:
        if not (root / source).exists():
            data.make(source, root / source, rows)
    samples: dict[Entry, list[tuple[float, float]]] = {entry: [] for entry in entries}
    folders = {entry: root / f"out{index}" for index, entry in enumerate(entries)}
    for _ in range(repeats):
        for entry in entries:
            samples[entry].append(measure(work, entry, root / entry.source, folders[entry]))
    # In a process of its own: a child's peak memory starts from its parent's.
    compared = [folders[entry] for entry in entries if entry.same_rows]
    subprocess.run([sys.executable, HERE / "compare.py", *compared], check=True)
    for entry in entries:
        seconds = [sample[0] for sample in samples[entry]]
        ratios = [own / ours for own, (ours, _) in zip(seconds, samples[entries[0]], strict=True)]
        peak = max(sample[1] for sample in samples[entry])
        print(
            f"| `{name}` | {entry.label} | {statistics.median(seconds):.2f} s "
            f"| {statistics.median(ratios):.2f}x | {peak:,.0f} MB |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", help=f"any of {', '.join(JOBS)} (default: all)")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    if unknown := set(arguments.jobs) - set(JOBS):
        parser.error(f"unknown jobs: {', '.join(sorted(unknown))}")
    # As `pip install` does for the peers.
    compileall.compile_dir(
        importlib.util.find_spec("phaser").submodule_search_locations[0], quiet=1
    )
    print("| Job | Implementation | Time | Time / phaser's | Peak memory |")
    print("|---|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory(prefix="phaser-bench-") as root:
        for name in arguments.jobs or JOBS:
            run_job(name, Path(root), arguments.rows, arguments.repeats)


if __name__ == "__main__":
    main()
