"""Run the benchmarks, and print their tables in Markdown."""

import argparse
import compileall
import importlib.util
import sys
import tempfile
import time
from pathlib import Path

import features
import pipelines
import scripts
import targets
from timing import JOBS, Bench, BenchmarkError

# Each section's jobs, the function that runs one, and the text above them.
SECTIONS = {
    "pipelines": (pipelines.PIPELINES, pipelines.run, pipelines.HEADING),
    "targets": (targets.TARGETS, targets.run, targets.HEADING),
    "features": (features.FEATURES, features.run, features.HEADING),
    "scripts": (scripts.SCRIPTS, scripts.run, "Each of these has a method of its own."),
}


def parse() -> argparse.Namespace:
    listing = [f"{section}: {', '.join(jobs)}." for section, (jobs, *_) in SECTIONS.items()]
    parser = argparse.ArgumentParser(description=__doc__, epilog=" ".join(listing))
    parser.add_argument("names", nargs="*", help="sections or jobs, listed below (default: all)")
    parser.add_argument("--rows", type=int, help="the largest size (default: 1,000,000)")
    parser.add_argument("--repeats", type=int, help="default: up to 5, and fewer for slow entries")
    parser.add_argument("--quick", action="store_true", help="one round, on 2,000 rows")
    parser.add_argument("--no-peers", action="store_true", help="run only phaser")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, for a busy machine")
    options = parser.parse_args()
    known = {name for section, (jobs, *_) in SECTIONS.items() for name in (section, *jobs)}
    if unknown := set(options.names) - known:
        parser.error(f"unknown names: {', '.join(sorted(unknown))}. See --help.")
    return options


def chosen(options: argparse.Namespace, section: str) -> list[str]:
    whole = not options.names or section in options.names
    left_out = {
        *(scripts.NEVER_QUICK if options.quick else ()),
        *(scripts.NEEDS_PEERS if options.no_peers else ()),
    }
    jobs = SECTIONS[section][0]
    return [job for job in jobs if job in options.names or (whole and job not in left_out)]


def main() -> None:
    options, started, failed = parse(), time.perf_counter(), []
    # As `pip install` does for the peers.
    package = importlib.util.find_spec("phaser").submodule_search_locations[0]
    for folder in (package, JOBS):
        compileall.compile_dir(folder, quiet=1)
    with tempfile.TemporaryDirectory(prefix="phaser-bench-") as root:
        bench = Bench(
            Path(root),
            rows=options.rows or (2_000 if options.quick else 1_000_000),
            repeats=options.repeats or (1 if options.quick else None),
            quick=options.quick,
            peers=not options.no_peers,
            cpu=options.cpu,
        )
        print(f"# Benchmarks on {bench.rows:,} rows, in {'CPU' if bench.cpu else 'elapsed'} time")
        for section, (_, run, heading) in SECTIONS.items():
            if jobs := chosen(options, section):
                print(f"\n## {section.title()}\n\n{heading}", flush=True)
            for job in jobs:
                try:
                    run(bench, job)
                except BenchmarkError as error:
                    failed.append(job)
                    print(f"{job}: {error}", file=sys.stderr)
    print(f"\nThis took {time.perf_counter() - started:,.0f} s.")
    if failed:
        print(f"\n**Failed:** {', '.join(failed)}.")
        sys.exit(1)


if __name__ == "__main__":
    main()
