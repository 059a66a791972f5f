"""Time `phaser report` against the `rows` job that it reports on, and weigh the page."""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import data

JOB = Path(__file__).parent / "jobs" / "with_phaser.py"
MOST_RATIO, MOST_BYTES = 2, 2_000_000


def timed(*arguments: object) -> float:
    started = perf_counter()
    subprocess.run([sys.executable, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)
    return perf_counter() - started


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        source, folder = Path(name, "orders.csv"), Path(name, "run")
        data.make("rows", source, arguments.rows)
        times = []
        for _ in range(arguments.runs):
            shutil.rmtree(folder, ignore_errors=True)
            run = timed(JOB, "rows", source, folder)
            times.append((run, timed("-m", "phaser", "report", folder / "work")))
        size = (folder / "work" / "report.html").stat().st_size
    run, report = map(statistics.median, zip(*times, strict=True))
    ratio = statistics.median(report / run for run, report in times)
    print(f"{arguments.rows:,} rows, whole processes, median of {arguments.runs}")
    print(f"run {run:.2f} s, report {report:.2f} s: {ratio:.2f}x (target: at most {MOST_RATIO}x)")
    print(f"report.html {size:,} bytes (target: under {MOST_BYTES:,})")
    return ratio <= MOST_RATIO and size < MOST_BYTES


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
