"""A run gives the same whatever its memory limit and chunk size, and leaves no spill file."""

import gc
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import phaser
from phaser.cli import main

TINY = {"memory_limit": 1, "chunk_rows": 3}
VALUES = [
    st.integers(-2, 2),
    st.sampled_from([0.0, -0.0, 1.5, float("nan"), float("inf")]),
    st.sampled_from(["", "a", "A", " a", "b", "a text too long to be held in its view"]),
    st.booleans(),
    st.sampled_from([date(2024, 1, 1), date(1969, 5, 6)]),
    st.sampled_from([datetime(2024, 1, 1, 3), datetime(1969, 5, 6)]),
    st.sampled_from([Decimal("1.50"), Decimal("-2.00")]),
    st.sampled_from([1, 1.0, 2.5, Decimal("2.5")]),
    st.sampled_from([{}, {"x": 1}, {"x": {"y": 2}, "z": "t"}, 5]),
]
STEPS = [
    phaser.sort_by("a"),
    phaser.sort_by(["a", "b"], descending=[True, False]),
    phaser.check_unique("a", ignore_case=True),
    phaser.check_unique(["a", "b"]),
    phaser.drop_duplicate_rows(["b", "a"], keep="first"),
    phaser.drop_duplicate_rows("b"),
    phaser.filter_rows(pl.col("n") % 5 > 0),
    phaser.filter_rows(lambda row: row["n"] % 7),
    phaser.derive(rank=pl.col("n").cum_sum(), twice=pl.col("n") * 2, one=1),
    phaser.derive(most=pl.max_horizontal(pl.selectors.by_name("n"))),
    phaser.flatten_column("b"),
    phaser.row_step(lambda row: {**row, "odd": row["n"]} if row["n"] % 2 else row),
]


@st.composite
def tables(draw):
    row = st.fixed_dictionaries({name: st.none() | draw(st.sampled_from(VALUES)) for name in "ab"})
    return [{**cells, "n": n} for n, cells in enumerate(draw(st.lists(row, max_size=30)))]


def outcome(source, steps, columns=None, **options):
    phase = phaser.Phase("Only", steps, columns, error_policy=phaser.ON_ERROR_DROP_ROW)
    result = phaser.Pipeline(source=source, phases=[phase], **options).run(check=False)
    rows = result.success and (result.to_records(), result.table.numbers.to_list())
    return repr(rows), result.events.rows(), result.rows_rejected, result.rows_filtered


@given(tables(), st.lists(st.sampled_from(STEPS), min_size=1, max_size=3), st.integers(1, 7))
def test_built_in_steps_give_the_same_from_disk(rows, steps, chunk_rows):
    assert outcome(rows, steps, memory_limit=1, chunk_rows=chunk_rows) == outcome(rows, steps)


@pytest.mark.parametrize("limit", ["400MB", "8MB", 1])
def test_a_table_large_enough_for_threads_is_sorted_as_polars_sorts_it(limit):
    n = pl.int_range(150_000)
    frame = pl.select(n=n, key=n * 7919 % 1009, text=pl.format("a longer text, number {}", n))
    phases = [phaser.Phase(steps=phaser.sort_by("key"))]
    options = {"memory_limit": limit, "chunk_rows": 20_000}
    result = phaser.Pipeline(source=frame, phases=phases, **options).run()
    assert result.to_polars().equals(frame.sort("key", maintain_order=True))


def test_rows_that_several_filters_left_out_stay_out():
    rows = pl.DataFrame({"n": range(6000), "text": [f"row {n}" for n in range(6000)]})
    steps = [phaser.filter_rows(pl.col("n") % k > 0) for k in (7, 5, 2)]
    phases = [phaser.Phase(steps=steps)]

    result = phaser.Pipeline(source=rows, phases=phases, memory_limit=1, chunk_rows=3000).run()

    assert result.to_polars().equals(rows.filter(*(pl.col("n") % k > 0 for k in (7, 5, 2))))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    lines = [f'{n % 37},"{n},5","line one\nline {n}",{n % 12 + 1}/1/2024' for n in range(40)]
    lines[9:9] = ["short", "x,1,bad,1/1/2024"]
    Path("in.csv").write_text("\n".join(["id,price,note,day", *lines, "99,1,last,31/1/2024", ""]))
    return tmp_path


@phaser.row_step
def add_cost(row):
    if row["id"] == 20:
        raise ValueError("no twenties")
    row["cost"] = Decimal(row["id"]) / 8
    row["blank"] = "" if row["id"] % 2 else None
    return row


class Orders(phaser.Pipeline):
    error_policy = phaser.ON_ERROR_DROP_ROW
    phases = [
        phaser.Phase(
            "Clean",
            [add_cost, phaser.check_unique("id"), phaser.sort_by("note")],
            [phaser.IntColumn("id"), phaser.FloatColumn("price"), phaser.DateColumn("day")],
        ),
        phaser.Phase("Outgoing", columns=[phaser.IntColumn("id", max_value=50)]),
    ]


def written(work):
    return {path.name: path.read_bytes() for path in Path(work).glob("*.csv")}


@pytest.mark.parametrize("extension", ["csv", "json", "jsonl", "csv.gz", "parquet"])
def test_every_file_is_the_same_from_disk(folder, extension):
    small = Orders("small", "in.csv", output=f"small.{extension}").run()
    large = Orders("large", "in.csv", output=f"large.{extension}", **TINY).run()

    assert large.table.spilled and not small.table.spilled
    assert (large.rows_read, large.rows_written, large.rows_rejected) == (43, 36, 7)
    assert large.events.equals(small.events)
    assert written("large") == written("small")
    again = [phaser.Pipeline(source=f"{name}.{extension}").run() for name in ("large", "small")]
    assert again[0].to_records() == again[1].to_records()


@pytest.mark.parametrize("save_format", ["csv", "parquet"])
def test_a_run_from_disk_resumes(folder, save_format):
    full = Orders("work", "in.csv", save_format=save_format, **TINY).run()
    resumed = Orders("work", "in.csv", save_format=save_format, **TINY).run(from_phase="Outgoing")

    assert repr(resumed.to_records()) == repr(full.to_records())
    assert resumed.events.equals(full.events)


def test_objects_that_a_copy_could_not_replace_stay_the_same_objects(folder):
    thing = object()
    step = phaser.row_step(lambda row: {**row, "thing": thing})

    result = phaser.Pipeline(source=[{"n": 1}] * 9, phases=[phaser.Phase(steps=step)], **TINY).run()

    assert [row["thing"] for row in result.to_records()] == [thing] * 9


def open_spill_files(folder):
    gc.collect()
    found = []
    for link in Path("/proc/self/fd").iterdir():
        with suppress(FileNotFoundError):
            found.append(os.fspath(link.readlink()))
    return [name for name in found if name.startswith(str(folder)) and name.endswith("(deleted)")]


@pytest.mark.skipif(sys.platform != "linux", reason="looks at /proc")
@pytest.mark.parametrize("ending", [None, phaser.DataErrorException, KeyboardInterrupt])
@pytest.mark.parametrize("work", ["work", None])
def test_spilled_rows_are_freed_however_a_run_ends(folder, ending, work):
    during = []

    @phaser.context_step
    def look(context):
        during.extend(open_spill_files(folder))
        if ending:
            raise ending("stop")

    phases = [phaser.Phase(steps=look, error_policy=phaser.ON_ERROR_DROP_ROW)]
    with suppress(phaser.DataException, KeyboardInterrupt):
        phaser.Pipeline(work, "in.csv", phases, **TINY).run()
    del phases

    assert during
    assert open_spill_files(folder) == []


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_killed_run_leaves_no_spill_file(folder):
    code = (
        "import os, phaser\n"
        "kill = phaser.context_step(lambda context: os.kill(os.getpid(), 9))\n"
        "phases = [phaser.Phase(steps=kill)]\n"
        "phaser.Pipeline('work', 'in.csv', phases, memory_limit=1).run()"
    )

    assert subprocess.run([sys.executable, "-c", code]).returncode == -signal.SIGKILL
    left = {path.name for path in Path("work").rglob("*") if path.is_file()}
    assert left <= {"lock", "files", "source_copy.csv"}


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_full_disk_names_the_ways_out(folder):
    Path("big.csv").write_text("a,b\n" + "some text,more text\n" * 20_000)
    code = (
        "import phaser, resource\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))\n"
        "phaser.Pipeline(source='big.csv', memory_limit=1).run()"
    )

    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)

    assert "Rows past memory_limit could not be written" in done.stderr.splitlines()[-1]


@pytest.mark.parametrize("limit", [1, 10**9, "512MB", "1.5 gb", "2GiB", "64k"])
def test_a_limit_is_bytes_or_a_size(limit):
    assert phaser.Pipeline(source=[{"n": 1}], memory_limit=limit).run().to_records() == [{"n": 1}]


@pytest.mark.parametrize("limit", [-1, "lots", "2 apples", True])
def test_anything_else_is_refused(limit):
    with pytest.raises(phaser.PhaserError, match="a size such as '2GB'"):
        phaser.Pipeline(source=[{"n": 1}], memory_limit=limit).run()


def test_the_command_takes_a_limit(folder, capsys):
    Path("plain.py").write_text("import phaser\nclass Plain(phaser.Pipeline): pass\n")

    assert main(["run", "plain.py", "work", "in.csv", "--memory-limit", "lots"]) == 2
    assert "memory_limit is 'lots'" in capsys.readouterr().err


CONTRACT_STEPS = [
    phaser.Step("col_vals_not_null", columns=["a", "b"]),
    phaser.Step("col_vals_gt", columns="a", value=0),
    phaser.Step("col_vals_regex", columns="b", pattern="^a"),
    phaser.Step("col_vals_lt", columns="n", value=9, segments="a"),
    phaser.Step("col_vals_lt", columns="n", value=9, pre=lambda frame: frame.reverse()),
    phaser.Step("col_vals_gt", columns="none", value=0),
    phaser.Step("col_vals_increasing", columns="a"),
    phaser.Step("col_vals_expr", expr=pl.col("n") >= pl.col("n").mean()),
    phaser.Step("rows_distinct", columns_subset=["a", "b"]),
    phaser.Step("rows_complete"),
]
QUALITY = [
    {"name": "gaps", "rule": "null_rate", "column": "a", "mustBeLessThan": 0.3},
    {"name": "odd", "rule": "invalid_count", "column": "b", "values": ["a", 1]},
    {"name": "copies", "rule": "unique_check", "columns": ["a", "b"]},
    {"name": "total", "rule": "sum", "column": "a", "mustBeGreaterThan": 0},
    {"name": "absent", "rule": "null_count", "column": "none"},
    {"name": "small", "type": "expression", "expression": "n < 20"},
]


@given(tables(), st.lists(st.sampled_from(CONTRACT_STEPS), max_size=3), st.integers(1, 7))
def test_a_contract_finds_the_same_from_disk(rows, steps, chunk_rows):
    contract = phaser.Contract("rows", steps=steps, quality=QUALITY)
    copy = phaser.Phase(steps=phaser.batch_step(lambda rows: rows))
    phases = [copy, phaser.Phase(contract=contract, error_policy=phaser.ON_ERROR_WARN)]

    def found(**options):
        result = phaser.Pipeline(source=rows, phases=phases, **options).run(check=False)
        return result.events.rows(), [report.to_dict() for report in result.quality_reports]

    assert found(memory_limit=1, chunk_rows=chunk_rows) == found()
