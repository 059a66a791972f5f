"""Runs killed, or out of disk, at each point in turn: `crashing.py KIND FOLDER OUTPUT`.

Polars' threads do not survive a fork, so this process forks each victim before using Polars.
"""

import errno
import itertools
import os
import resource
import shutil
import signal
import sys
from pathlib import Path

from phaser import FloatColumn, IntColumn, Phase, Pipeline, derive

STARTING_ROWS, ROWS = 40, 60
CHANGES = {"os.rename", "os.mkdir", "os.remove", "os.rmdir", "os.chmod", "shutil.copyfile"}


def run(folder, rows, output="out.csv"):
    source = folder.parent / f"{rows}.csv"
    clean = Phase("Clean", columns=[IntColumn("id"), FloatColumn("price")])
    phases = [clean, Phase("Tag", [derive(tag="a long and tiresome tag, " * 8)])]
    options = {"error_policy": "drop_row", "keep_runs": 1, "output": folder / output}
    Pipeline(folder / "work", source, phases, **options).run()


def in_child(action):
    """The child's exit code: 0, 3 for an OSError, or minus the signal that killed it."""
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    try:
        action()
    except OSError:
        os._exit(3)
    except BaseException:
        sys.excepthook(*sys.exc_info())
        os._exit(4)
    os._exit(0)


def at_change(point, disaster):
    """Call `disaster` at the `point`th change to the file system, and at each after it."""
    counter = itertools.count()

    def hook(event, arguments):
        writes = event == "open" and isinstance(arguments[1], str) and arguments[1][0] in "wax"
        if (writes or event in CHANGES) and next(counter) >= point:
            disaster(event)

    sys.addaudithook(hook)


def kill(point):
    at_change(point, lambda _: os.kill(os.getpid(), signal.SIGKILL))


def refuse(point):
    def no_space(event):
        # A full disk still lets files be renamed and removed.
        if event in ("open", "os.mkdir", "shutil.copyfile"):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    at_change(point, no_space)


def cut_short(point):
    """Let no file grow past a size, so that writes fail halfway, inside Polars too."""
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(40 * 1.5**point),) * 2)


def main(kind, root, output):
    for rows in (STARTING_ROWS, ROWS):
        lines = (f"{n},{'free' if n % 9 == 0 else n / 4}\n" for n in range(rows))
        (root / f"{rows}.csv").write_text("id,price\n" + "".join(lines))
    start = root / "start"
    assert in_child(lambda: [run(start, STARTING_ROWS, output) for _ in range(2)]) == 0
    for point in itertools.count():
        # Always the same path, as it would be for a nightly job.
        live = Path(shutil.copytree(start, root / "live"))
        code = in_child(lambda: (globals()[kind](point), run(live, ROWS, output)))  # noqa: B023
        shutil.copytree(live, root / f"after_{point:03}")
        recovered = in_child(lambda: run(live, ROWS, output))  # noqa: B023
        live.rename(root / f"recovered_{point:03}")
        print(point, code, recovered, flush=True)
        if code == 0:
            break


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3])
