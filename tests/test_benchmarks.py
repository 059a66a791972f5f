"""The benchmarks still run, and still notice different rows. Nothing here is timed."""

import subprocess
import sys
from pathlib import Path

BENCHMARKS = Path(__file__).parent.parent / "benchmarks"


def run(script, *arguments):
    command = [sys.executable, BENCHMARKS / script, *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_quick_form_runs_each_interface():
    done = run("run.py", "--quick", "--no-peers", "wide", "join")
    assert done.returncode == 0, done.stderr
    rows = [line for line in done.stdout.splitlines() if line.startswith("| `")]
    assert [(row.split("`")[1], row.count(" s |")) for row in rows] == [("wide", 1), ("join", 3)]


def test_spelling_may_differ_but_values_may_not(tmp_path):
    files = {"ours": "2.50,true", "respelt": "2.5,True", "wrong": "2.51,true"}
    for name, row in files.items():
        (tmp_path / name).write_text(f"price,gift\n{row}\n")
    done = run("compare.py", *(tmp_path / name for name in files))
    assert done.stderr == f"{tmp_path / 'wrong'} and {tmp_path / 'ours'} differ in price.\n"
