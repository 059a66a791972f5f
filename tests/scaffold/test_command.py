import io
import shlex
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from phaser import diff_tables

AWKWARD = [
    "", " ", "a", "A", "a_2", "a 2", "_", "class", "null", "no", "1.10", "~", "*", "^a$", "${x}",
    "it's", 'say "hi"', "'\"", "back\\", "\\N{x}", "two\nlines", "\r", "\x1b[2J", "\u2028", "\x85",
    "\ufffe", "\u202e", "名前" * 20, "😀", "x" * 90, "# fmt: off", "a: b", "{[,]}", "column_1",
    '"); raise SystemExit("', '"""', "coding: utf-7",
]  # fmt: skip
CELLS = [
    "", " ", "1", "-2", "007", "1.50", "1,234", "1,5", "$3", "1E5", "NA", "yes", "no", "2024-01-02",
    "01/02/2024", "31/01/2024", "2024-01-02T03:04:05+01:00", "9" * 20, " x\n'\"\\",
]  # fmt: skip


def assert_formatted(*paths):
    for width in ("88", "100"):
        command = [sys.executable, "-m", "ruff", "format", "--isolated", "--diff", "--no-cache"]
        done = subprocess.run([*command, "--line-length", width, *paths], capture_output=True)
        assert done.returncode == 0, done.stdout.decode()


def test_the_pipeline_and_the_contract(init):
    Path("orders 2024.csv").write_text("Order ID,Bin,Price\n1,007,2.50\n2,012,N/A\n")

    code, contract = init("orders 2024.csv")

    assert code.endswith(
        """
# phaser run pipeline.py work 'orders 2024.csv' --output clean.csv

from phaser import Column, FloatColumn, IntColumn, Phase, Pipeline


class Clean(Phase):
    columns = [
        IntColumn("Order ID", null=False),
        # Text, since '007' has a leading zero.
        Column("Bin", null=False),
        FloatColumn("Price", null_values=["N/A"]),
    ]
    steps = []


class Orders2024Pipeline(Pipeline):
    phases = [Clean]
"""
    )
    assert '  - {name: Price, type: float, null_values: ["N/A"]}\n' in contract
    Path("next.csv").write_text("Order ID,Bin,Price\n1,007,free\n")
    assert init.command("check", "contract.yaml", "next.csv")[0] == 1
    assert init.command("run", "pipeline.py", "work", "next.csv")[0] == 1


def test_any_headers_and_cells(init):
    names = st.sampled_from(AWKWARD) | st.text(max_size=5).filter(lambda name: "\0" not in name)
    columns = st.tuples(names, *[st.sampled_from(CELLS)] * 2)
    printed = []

    @settings(max_examples=settings().max_examples // 4)
    @given(st.lists(columns, min_size=1, max_size=6), st.sampled_from(",;"))
    def check(columns, delimiter):
        file = init.write(zip(*columns, strict=True), delimiter=delimiter, quoting=1)
        assume(init.command("diff", file, file)[0] == 0)
        code, _ = init(file)
        diff = diff_tables(file, "out.parquet", key="__phaser_row_num__")
        assert diff.rows_new == diff.rows_old
        assert not (diff.columns_added or diff.columns_removed or diff.columns_renamed)
        lost = diff.cells.filter(pl.col("new").is_null())["old"]
        assert set(lost) <= {" ", "NA"}
        assert diff.cells.drop_nulls("new")["column"].n_unique() <= code.count("# Reads")
        printed.append(Path(f"printed_{len(printed)}.py"))
        printed[-1].write_text(code, encoding="utf-8")

    check()
    assert_formatted(*printed)


def test_all_awkward_headers_at_once(init):
    file = init.write([AWKWARD, range(len(AWKWARD))], quoting=1)

    code, _ = init(file, "--header-row", "1")

    assert "# Not declared: 'A' is blank or too like another header" in code
    assert not diff_tables(file, "out.parquet", header_row=1).has_changes
    assert_formatted("pipeline.py")


def test_a_repeated_header_is_declared_under_its_new_name(init):
    assert 'IntColumn("a_2"' in init(init.write([["a", "a"], ["x", "1"]]))[0]


@pytest.mark.parametrize(
    "name", ["2024.csv", "class.csv", "-x.csv", "名.csv", "a\nraise 1.csv", '\'"""\\.csv', "a[1]"]
)
def test_any_file_name(init, name):
    code, _ = init(init.write([["a", "b"], ["1", "x"]], name))

    command = shlex.split(code.splitlines()[2])[2:]
    assert "FILE" in command if "\n" in name else init.command(*command)[0] == 0
    assert_formatted("pipeline.py")


def test_read_options_are_carried(init):
    Path("in.txt").write_bytes("caf\xe9\t1\nth\xe9\t2\nTotal\tall\n".encode("cp1252"))
    options = ["--encoding", "cp1252", "--delimiter", "\t", "--skip-footer", "1"]

    _, contract = init("in.txt", *options, "--names=-it's,n")

    assert pl.read_parquet("out.parquet").rows() == [("café", 1), ("thé", 2)]
    assert init.command(*shlex.split(contract.splitlines()[1])[2:])[0] == 0
    assert_formatted("pipeline.py")


@pytest.mark.parametrize(("name", "text"), [("in.csv", "a,b\n"), ("in.json", "[]")])
def test_a_file_with_no_rows(init, name, text):
    Path(name).write_text(text)

    assert all("from 0 rows" in text for text in init(name))


def test_standard_input(init, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"a,b\n1,x\n")))

    assert "class DataPipeline" in init.command("init", "-")[1]


def test_malformed_rows_are_owned_up_to(init):
    Path("in.csv").write_text("a,b\n1,2\n3\n4,5\n")

    status, code, errors = init.command("init", "in.csv")
    Path("pipeline.py").write_text(code)

    assert status == 0
    assert "1 malformed row, on line 3" in code
    assert "1 malformed row, on line 3" in errors
    assert init.command("run", "pipeline.py", "work", "in.csv")[0] == 0
    assert "Found 1 cell" in next(Path("work").glob("*rejected.csv")).read_text()
    status, contract, errors = init.command("init", "in.csv", "--yaml")
    assert status == 1
    assert "1 malformed row, on line 3" in contract
    assert "fail the contract" in errors


@pytest.mark.parametrize(
    ("words", "message"),
    [(["gone.csv"], "no such file"), (["in.csv"], "encoding"), (["in.csv", "x"], "not take 'x'")],
)
def test_trouble_prints_no_code(init, words, message):
    Path("in.csv").write_bytes(b"caf\xe9\n1\n")

    status, code, errors = init.command("init", *words)

    assert (status, code) == (2, "")
    assert message in errors


def test_a_sheet_with_a_title(init):
    with xlsxwriter.Workbook("in.xlsx") as book:
        book.add_worksheet("Other").write_column(0, 0, ["x", "y", "z"])
        sheet = book.add_worksheet("Bo's stock")
        for at, row in enumerate([["Stock list"], [], ["bin", "count"], ["007", 3], ["8", 4]]):
            sheet.write_row(at, 0, row)

    init("in.xlsx", "--sheet", "Bo's stock")

    assert pl.read_parquet("out.parquet").rows() == [("007", 3), ("8", 4)]
