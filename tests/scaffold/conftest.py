import ast
import csv
import sys
from pathlib import Path

import pytest

from phaser.cli import main


class Init:
    """`phaser init` in an empty folder."""

    def __init__(self, capture):
        self._capture = capture

    def write(self, rows, name="in.csv", **dialect):
        with Path(name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, **dialect).writerows(rows)
        return name

    def command(self, *words):
        self._capture.readouterr()
        return main(words), *self._capture.readouterr()

    def __call__(self, file, *options):
        """Both forms, which must pass on the file. The pipeline's output is in out.parquet."""
        texts = []
        for form, name in (([], "pipeline.py"), (["--yaml"], "contract.yaml")):
            status, text, errors = self.command("init", *form, *options, "--", file)
            assert (status, errors) == (0, "")
            assert all(line.isprintable() for line in text.split("\n"))
            Path(name).write_text(text, encoding="utf-8")
            texts.append(text)
        calls = [node for node in ast.walk(ast.parse(texts[0])) if isinstance(node, ast.Call)]
        assert all(call.func.id.endswith("Column") for call in calls)
        source = str(Path(file).resolve())
        for words in (
            ["run", "pipeline.py", "work", source, "-o", "out.parquet", "--keep-runs", "0"],
            ["check", "contract.yaml", source, *options],
        ):
            status, *said = self.command(*words)
            assert status == 0, (said, texts)
        return texts


@pytest.fixture
def init(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    monkeypatch.setattr("sys.path", [*sys.path])
    return Init(capfd)
