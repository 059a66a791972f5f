import gzip
import json
from functools import partial
from pathlib import Path

import polars as pl
import pytest

from phaser import (
    BooleanColumn,
    Column,
    DateColumn,
    DateTimeColumn,
    DecimalColumn,
    FloatColumn,
    IntColumn,
    Phase,
    PhaserError,
    Pipeline,
    derive,
    filter_rows,
    save_csv,
    save_json,
    sort_by,
)
from phaser.formats.base import Request
from phaser.report import phase_diffs

TOWNS = {"town": 4, "day": 1}


def summary():
    return {
        title: (diff.rows_added, diff.rows_removed, diff.changes_by_column)
        for title, diff in phase_diffs("work")
    }


@pytest.mark.parametrize("save_format", ["csv", "tsv", "json", "jsonl", "parquet", "xlsx"])
def test_each_phase_and_then_the_whole_run(sales, save_format):
    sales(save_format=save_format).run()

    assert summary() == {
        "Clean": (0, 1, TOWNS),
        "Tax": (0, 1, {}),
        "The whole run": (0, 2, {"town": 3, "day": 1}),
    }
    whole = phase_diffs("work")[-1][1]
    assert (whole.columns_renamed["Sale No"], whole.columns_added) == ("id", ["tax"])


def test_checkpoints_with_names_of_their_own(sales):
    class Named(Pipeline):
        @classmethod
        def phase_save_filename(cls, phase):
            return f"kept/{phase.name.lower()}.csv.gz"

    sales(Named).run()

    assert summary()["Clean"] == (0, 1, TOWNS)


@pytest.mark.parametrize(
    ("column", "text"),
    [
        (IntColumn("c"), " 7 "),
        (IntColumn("c"), "1,200.0"),
        (IntColumn("c"), "0.0"),
        (IntColumn("c"), "1,234,567,890,123,456,789"),
        (FloatColumn("c"), "0.50"),
        (FloatColumn("c"), "1.5e-3"),
        (DateColumn("c"), "31/01/2024 00:00"),
        (IntColumn("c"), "n/a"),
        (IntColumn("c", null_values="-"), "-"),
        (FloatColumn("c"), "5"),
        (FloatColumn("c", decimal=","), "1.204"),
        (DecimalColumn("c", places=2), "8"),
        (DateColumn("c"), "31/01/2024"),
        (DateColumn("c", dayfirst=False), "02/01/2024"),
        (DateColumn("c", date_format="%d~%m~%Y"), "02~01~2024"),
        (DateTimeColumn("c", default_tz="Europe/Oslo"), "2024-01-31T10:00"),
        (BooleanColumn("c", true_values="ja"), "JA"),
    ],
)
def test_a_cell_that_was_only_typed_has_not_changed(column, text):
    save_csv("in.csv", [{"k": "k", "c": text}])

    Pipeline("work", "in.csv", [Phase("Pass"), Phase("Type", columns=column)]).run()

    assert not any(diff.has_changes for _, diff in phase_diffs("work"))


@pytest.mark.parametrize(
    ("column", "text", "now"),
    [
        (IntColumn("c"), "007", "7"),
        (IntColumn("c"), "００７", "7"),
        (IntColumn("c"), "+4420", "4420"),
        (IntColumn("c"), "12E3", "12000"),
        (FloatColumn("c"), "-01.5", "-1.5"),
        (FloatColumn("c"), "9007199254740993", "9007199254740992.0"),
        (FloatColumn("c", decimal=","), "0,12345678901234567891", "0.12345678901234568"),
        (FloatColumn("c"), "1e-400", "0.0"),
        (FloatColumn("c", fix_value_fn=round), "2.6", "3"),
        (DecimalColumn("c", places=2), "€ 8", "8.00"),
        (DateColumn("c"), "2024-01-31 10:30", "2024-01-31"),
        (DateColumn("c"), "31/01/2024 12:00 PM", "2024-01-31"),
        (DateColumn("c"), "2024-01-31T00:00+05:00", "2024-01-31"),
        (DateColumn("c", date_format="%Y%m%d%H%M"), "202401311030", "2024-01-31"),
        (DateTimeColumn("c"), "2024-01-31 10:30:00.1234567", "2024-01-31 10:30:00.123456"),
    ],
)
@pytest.mark.parametrize("name", ["in.csv", "in.json"])
def test_a_cell_that_lost_something_to_its_type_has(column, text, now, name, command, report):
    (save_csv if name == "in.csv" else save_json)(name, [{"k": "k", "c": text}])

    Pipeline("work", name, [Phase("Type", columns=column)]).run()

    assert f"c: '{text}' -> '{now}" in command("diff", "work")
    assert f"c: '{text}' -> '{now}" in command("trace", "work", 1)
    assert "1 row changed" in report().text


def test_a_typed_cell_that_a_step_changed_has():
    Path("in.csv").write_text("n;m\n1.204;x\n2,5;y\n")
    shrink = derive(n=pl.when(pl.col("n") > 9).then(pl.col("n") / 1000).otherwise("n"))

    Pipeline("work", "in.csv", [Phase("Only", [shrink], FloatColumn("n"))]).run()
    assert summary()["Only"] == (0, 0, {"n": 1})


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("in.csv", b"a,1\nb,2\n", {"names": ["k", "n"]}),
        ("in.csv", b"x,y\na,1\nb,2\n", {"names": ["k", "n"], "header_row": 1}),
        ("in.csv", b"k,n,z\na,1,z\nb,2\n", {"short_rows": "pad"}),
        ("in.csv", b"k,n\na,1\nb,2\ntotal,3\n", {"skip_footer": 1}),
        ("in.csv", "k\tn\nå\t1\nb\t2\n".encode("utf-16"), {"encoding": "utf-16"}),
        ("in.csv", b"sep=;\r\nk;n;\r\na;1;\r\nb;2;\r\n", {}),
        ("in.csv", b"\xef\xbb\xbf# note\rk,n\ra,1\rb,2\r", {}),
        ("in.csv.gz", gzip.compress(b"k,n\na,1\nb,2\n", mtime=0), {}),
        ("in.json", b'[{"k": "a", "n": 1}, {"k": "b", "n": 2}]', {}),
        ("in", b'{"k": "a", "n": 1}\n{"k": "b", "n": 2}\n', {"source_format": "jsonl"}),
    ],
)
def test_the_source_is_read_again_as_the_run_read_it(name, content, options, command):
    Path(name).write_bytes(content)
    columns = [Column("k", fix_value_fn="upper"), IntColumn("n")]

    Pipeline("work", name, [Phase("Only", columns=columns)], read_options=options).run()

    assert summary()["Only"] == (0, 0, {"k": 2})
    assert "k: 'b' -> 'B'" in command("trace", "work", 2)


def test_renumbered_rows_are_followed_by_their_lines():
    save_csv("in.csv", [{"n": -(n * 37 % 200), "m": n} for n in range(200)])
    phases = [
        Phase("Sort", [sort_by("n")], IntColumn("n", max_value=-1), renumber=True),
        Phase("Mark", [derive(m=pl.col("m").replace("5", "five"))]),
    ]

    Pipeline("work", "in.csv", phases, error_policy="drop_row").run()

    assert summary() == {
        "Sort": (0, 1, {}),
        "Mark": (0, 0, {"m": 1}),
        "The whole run": (0, 1, {"m": 1}),
    }


def test_steps_of_a_yaml_pipeline(branches):
    branches.run()

    found = phase_diffs("work")

    assert [title for title, _ in found] == ["tidy", "The whole run, as far as tidy"]
    assert (found[0][1].columns_renamed, found[0][1].rows_unchanged) == ({"who": "reader"}, 4)


def test_with_nothing_to_compare_it_says_why(sales):
    sales(checkpoints=False).run()
    with pytest.raises(PhaserError, match=r"nothing to compare\. Clean keeps no checkpoint"):
        phase_diffs("work")

    Pipeline("work", [{"n": 1}]).run()
    with pytest.raises(PhaserError, match="came from memory"):
        phase_diffs("work")


def test_every_form_of_the_diff_has_its_notes_and_malformed_rows(command, read):
    Path("in.csv").write_text("n,m\n2,a\n3,b,\x1b[2J\n1,c\n")
    phases = [
        Phase("Pass"),
        Phase("Sort", [sort_by("n")]),
        Phase("Fail", columns=IntColumn("m")),
    ]
    Pipeline("work", "in.csv", phases, error_policy="drop_row").run(check=False)

    whole, brief = command("diff", "work"), command("diff", "work", "--html", "diff.html")

    for text in (whole, brief, read(Path("diff.html").read_text()).text):
        assert "1 malformed row not read." in text
        assert r"Line 3 could not be split into cells: '3,b,\x1b[2J'" in text
        assert "Rows were put in another order." in text
        assert "Fail failed, so it left no checkpoint." in text
    first, _, failed, _ = json.loads(command("diff", "work", "--json"))
    assert (first["has_changes"], first["rows_malformed"]) == (True, 1)
    assert failed == {"title": "Fail", "not_compared": "Fail failed, so it left no checkpoint."}


@pytest.mark.parametrize("steps", [[], [sort_by("m", descending=True)]])
def test_rows_that_wait_on_disk_give_the_same_results(command, monkeypatch, steps):
    save_csv("in.csv", [{"n": f"{n:02},5", "m": f"x{n * 7 % 30}"} for n in range(30)])
    steps = [*steps, filter_rows(pl.col("n") != 12.5), derive(m=pl.col("m").replace("x3", "y"))]
    Pipeline("work", "in.csv", [Phase("Only", steps, FloatColumn("n"))]).run()
    commands = [("diff", "work"), ("trace", "work", 10), ("report", "work", "-o", "page.html")]
    expected = [command(*words) for words in commands], Path("page.html").read_text()
    monkeypatch.setattr("phaser.report.run_rows.MEMORY_LIMIT", 0)
    monkeypatch.setattr("phaser.report.run_files.Request", partial(Request, chunk_rows=4))
    monkeypatch.setattr("phaser.diff.compare._STRETCH", 7)

    assert ([command(*words) for words in commands], Path("page.html").read_text()) == expected
    assert summary()["Only"] == (0, 1, {"n": 10, "m": 1})
    diff = phase_diffs("work")[0][1]
    assert diff._old.table.spilled
    assert diff._new.table.spilled
