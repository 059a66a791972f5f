"""Time whole processes in alternation, and check that they give the same rows.

A child's peak memory starts from its parent's, so whatever holds data runs in another process.
"""

import filecmp
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import inf
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve().parent
JOBS = HERE / "jobs"
# The pipeline files that are written for the command line and YAML import from `jobs`.
_PATHS = [JOBS, *filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))]
_ENV = {**os.environ, "PYTHONPATH": os.pathsep.join(str(Path(p).resolve()) for p in _PATHS)}


class BenchmarkError(Exception):
    """A process failed, or two gave different rows."""


@dataclass
class Entry:
    """The arguments to Python for one process, which runs in an empty folder of its own."""

    label: str
    arguments: Sequence[object]
    output: str = "good.csv"
    folder: Path = field(init=False)
    times: list[float] = field(default_factory=list)
    printed: list[str] = field(default_factory=list)
    megabytes: float = 0

    @property
    def seconds(self) -> float:
        return median(self.times)

    def over(self, other: "Entry") -> float:
        """The median ratio of times, over the rounds in which both ran."""
        return median(ours / theirs for ours, theirs in zip(self.times, other.times, strict=False))


@dataclass
class Bench:
    """The settings of one invocation, and its scratch folder."""

    root: Path
    rows: int
    repeats: int | None
    quick: bool
    peers: bool
    cpu: bool

    def source(self, shape: str, rows: int, extension: str = "csv") -> Path:
        path = self.root / f"{shape}_{rows}.{extension}".rstrip(".")
        if not path.exists():
            _call(HERE / "data.py", shape, path, rows)
        return path

    def alternate(self, entries: Sequence[Entry], patience: float = inf, rounds: int = 5) -> None:
        """Unless `repeats` is set, an entry that has taken `patience` seconds runs no more."""
        shutil.rmtree(self.root / "out", ignore_errors=True)
        for index, entry in enumerate(entries):
            entry.folder = self.root / "out" / str(index)
        for _ in range(self.repeats or rounds):
            for entry in entries:
                if self.repeats or sum(entry.times) < patience:
                    self._measure(entry)

    def _measure(self, entry: Entry) -> None:
        shutil.rmtree(entry.folder, ignore_errors=True)
        entry.folder.mkdir(parents=True)
        command = [sys.executable, *map(str, entry.arguments)]
        log = self.root / "log"
        with log.open("w") as file:
            started = time.perf_counter()
            process = subprocess.Popen(
                command, cwd=entry.folder, env=_ENV, stdout=file, stderr=file
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        entry.printed.append(log.read_text())
        if process.returncode:
            raise BenchmarkError(f"{entry.label} failed:\n{entry.printed[-1]}")
        entry.times.append(usage.ru_utime + usage.ru_stime if self.cpu else seconds)
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
        entry.megabytes = max(entry.megabytes, peak)


def check_same_rows(entries: Sequence[Entry]) -> None:
    first, *others = (entry.folder / entry.output for entry in entries)
    unlike = [other for other in others if not filecmp.cmp(first, other, shallow=False)]
    # Files that are alike could be alike in having no rows.
    if unlike or first.stat().st_size < 10_000:
        _call(HERE / "compare.py", first, *unlike)


def _call(*arguments: object) -> None:
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        raise BenchmarkError(done.stderr)


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
