import gzip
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
    save_csv,
    sort_by,
)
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
        (IntColumn("c"), " 007 "),
        (IntColumn("c"), "n/a"),
        (IntColumn("c", null_values="-"), "-"),
        (FloatColumn("c"), "5"),
        (FloatColumn("c", decimal=","), "1.204"),
        (DecimalColumn("c", places=2), "€ 8"),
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
