import json
import signal
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

SCRIPT = Path(__file__).with_name("crashing.py")


def visible(folder):
    files = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return [file for file in files if not any(part.startswith(".") for part in file.parts)]


def check_whole(path, versions):
    if path.name == "run.json":
        assert json.loads(path.read_text())["format_version"] == 1
    elif path.name == "errors_and_warnings.txt":
        assert path.read_text().endswith("\n")
    else:
        assert content(path) in versions[path.name], path


def content(path):
    if path.suffix == ".parquet":
        return pl.read_parquet(path).write_csv()
    return pl.read_excel(path).write_csv() if path.suffix == ".xlsx" else path.read_bytes()


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
@pytest.mark.parametrize(
    ("kind", "output", "code", "fewest"),
    [
        ("kill", "out.csv", -signal.SIGKILL if hasattr(signal, "SIGKILL") else None, 50),
        ("refuse", "out.csv", 3, 40),
        ("cut_short", "out.csv", 3, 10),
        ("cut_short", "out.parquet", 3, 10),
        ("cut_short", "out.json.gz", 3, 10),
    ],
)
def test_every_file_is_absent_old_or_whole_and_the_next_run_works(
    tmp_path, kind, output, code, fewest
):
    command = [sys.executable, SCRIPT, kind, tmp_path, output]
    done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=600)
    *failures, (last, _, _) = [tuple(map(int, line.split())) for line in done.stdout.splitlines()]
    old, new = tmp_path / "start", tmp_path / f"after_{last:03}"
    versions = {}
    for folder in (old, new):
        for file in visible(folder):
            versions.setdefault(file.name, []).append(content(folder / file))

    assert len(failures) >= fewest
    assert content(old / output) != content(new / output)
    for point, exit_code, recovered in failures:
        assert (exit_code, recovered) == (code, 0), done.stderr
        after, again = tmp_path / f"after_{point:03}", tmp_path / f"recovered_{point:03}"
        assert (after / output).exists()
        for file in visible(after):
            check_whole(after / file, versions)
        if kind != "kill":
            assert content(after / output) == content(old / output)
        assert content(again / output) == content(new / output)
        assert not list(again.rglob(".phaser-tmp*"))
