from html.parser import HTMLParser
from pathlib import Path

import pytest

from phaser import (
    Column,
    DateColumn,
    FloatColumn,
    IntColumn,
    Phase,
    Pipeline,
    filter_rows,
    row_step,
)
from phaser.cli import main

SALES = """\
Sales in January
Sale No;Town;Price;Day
1;oslo;1.204,50;31/01/2024
2;bergen;free;30/01/2024

3;"tromsø
north";5,00;02/01/2024
4;test;1,00;03/01/2024
5;bodø;2,00;someday
6;molde
"""


class Page(HTMLParser):
    """What a reader would see, and the markup around it."""

    def __init__(self, html):
        super().__init__()
        self.html, self.tags, self.marked, self.sections, self._parts = html, [], [], [], []
        self._inside = None
        self.feed(html)
        self.text = " ".join("".join(self._parts).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        self._inside = self._inside if tag == "i" else tag
        self._parts.append(" " * (tag in ("td", "th", "dt", "dd", "div", "p", "small")))

    def handle_endtag(self, tag):
        self._inside = None

    def handle_data(self, data):
        self._parts.append("" if self._inside == "style" else data)
        {"mark": self.marked, "h2": self.sections}.get(self._inside, []).append(data)


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sales.csv").write_text(SALES, encoding="utf-8")


@row_step
def add_tax(row):
    row["tax"] = row["price"] / 4
    return row


@pytest.fixture
def sales():
    """Makes a pipeline whose rows end in every way: see `SALES`."""

    def make(kind=Pipeline, **options):
        columns = [
            IntColumn("id", rename="Sale No"),
            Column("town", fix_value_fn="title"),
            FloatColumn("price"),
            DateColumn("day", on_error="warn"),
        ]
        phases = [
            Phase("Clean", columns=columns),
            Phase("Tax", [filter_rows(lambda row: row["town"] != "Test"), add_tax]),
        ]
        given = {"working_dir": "work", "source": "sales.csv", "error_policy": "drop_row"}
        return kind(**given | {"phases": phases, "output": "out.csv", "name": "Sales"} | options)

    return make


@pytest.fixture
def command(capsys):
    """Runs a command, and gives its output or, if it must fail, its complaint."""

    def run(*words, code=0):
        found = main([str(word) for word in words])
        out, err = capsys.readouterr()
        assert found == code, out + err
        assert "Traceback" not in err
        return err if code else out

    return run


@pytest.fixture
def read():
    return Page


@pytest.fixture
def report(command):
    def make(folder="work"):
        command("report", folder)
        return Page(Path(folder, "report.html").read_text(encoding="utf-8"))

    return make


@pytest.fixture
def ends(command):
    """Gives the lines in which a trace says where a row ended."""

    def trace(*words, folder="work"):
        lines = command("trace", folder, *words).splitlines()
        return [line.removeprefix("=> ") for line in lines if line.startswith("=> ")]

    return trace


@pytest.fixture
def branches():
    """A YAML pipeline of two files, whose two loads share an input."""
    Path("a.csv").write_text("ref,who\n1,ada\n0,bo\n")
    Path("b.csv").write_text("WHO,ref\n\ncy,3\ndee,-4\n")
    Path("contract.yaml").write_text(
        "metadata: {name: loans, version: 1.0.0}\n"
        "json_schema: {type: object, properties: {ref: {type: integer, minimum: 1}}}\n"
        "data_quality:\n"
        "  rules: [{name: plenty, rule: row_count, mustBeGreaterThan: 9, severity: warning}]\n"
    )
    Path("loans.yaml").write_text("""
steps:
  - {id: read, type: extract, source: "[ab].csv"}
  - {id: tidy, type: transform, input: read, operations: [{rename: {who: reader}}]}
  - id: strict
    type: load
    input: tidy
    target: strict.csv
    contract: {ref: contract.yaml, on_error: quarantine, dlq: {target: dead.jsonl}}
  - id: lax
    type: load
    input: tidy
    target: lax.csv
    contract: {ref: contract.yaml, on_error: warn}
""")
    return Pipeline.from_file("loans.yaml", working_dir="work")
