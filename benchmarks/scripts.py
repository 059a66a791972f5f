"""The benchmarks that are scripts of their own, and print their own tables."""

import subprocess
import sys

from timing import HERE, Bench, BenchmarkError

# Each script's option for its rounds, and the share of the rows that it gets.
SCRIPTS = {
    "validate": ("--repeats", 1),
    "lookup": ("--repeats", 0.1),
    "diff": ("--runs", 1),
    "report": ("--runs", 1),
    "graph": None,
    "spark": ("--runs", 1),
}
# The others get one round, as each takes many seconds.
ROUNDS = {"validate": 5}
NEEDS_PEERS = {"validate"}
NEVER_QUICK = {"graph", "spark"}


def run(bench: Bench, name: str) -> None:
    command = [sys.executable, HERE / f"{name}.py"]
    if SCRIPTS[name]:
        option, share = SCRIPTS[name]
        rows, rounds = max(int(bench.rows * share), 100), bench.repeats or ROUNDS.get(name, 1)
        command += ["--rows", str(rows), option, str(rounds)]
    print(f"\n### `{name}`\n", flush=True)
    if subprocess.run(command).returncode:
        raise BenchmarkError(f"{name}.py failed, or missed its own target.")
