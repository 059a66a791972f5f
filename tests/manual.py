"""Follows a page of the manual as a reader would, in the current folder.

| Block | What happens |
|---|---|
| Any with a `title="path"` | It is saved as that file |
| `python` | It runs, with the names of the page's earlier blocks |
| `sh`, if it starts with `phaser` | Each line runs |
| `console` | Each `$` line runs, and must print what follows it. `...` stands for any text |

A command must exit 0, or 1 if its comment says "exits 1". To try an installed copy of phaser, run
this file on a page, in an empty folder, with that copy's Python.
"""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
FIRST_WORD = {"sh": "phaser ", "console": "$ "}
# The last cell of a row in a run's table of phases.
SECONDS = re.compile(r"^( \S.* \d+ +)\d+\.\d\d *$", re.MULTILINE)


def examples(page):
    """Each block that is a file, Python, or commands."""
    for language, title, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        commands = language in FIRST_WORD and text.startswith(FIRST_WORD[language])
        if title or language == "python" or commands:
            yield language, title, text


def follow(page):
    namespace = {"__name__": "__main__"}
    for language, title, text in examples(page):
        if title:
            Path(title).parent.mkdir(parents=True, exist_ok=True)
            Path(title).write_text(text, encoding="utf-8")
        elif language == "python":
            exec(compile(text, page.name, "exec"), namespace)
        elif language == "sh":
            for command in text.splitlines():
                _run(command)
        else:
            for entry in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                command, _, shown = entry.partition("\n")
                printed = _run(command)
                assert _same(shown, printed), f"$ {command}\n{printed}"


def _run(command):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        command,
        shell=True,
        env=os.environ | {"PATH": path, "COLUMNS": "100", "PYTHONUTF8": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    assert done.returncode == ("exits 1" in command), f"$ {command}\n{done.stdout}"
    return done.stdout


def _same(shown, printed):
    shown, printed = (SECONDS.sub(r"\1", text) for text in (shown, printed))
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    return doctest.OutputChecker().check_output(shown, printed, flags)


if __name__ == "__main__":
    follow(Path(sys.argv[1]))
