"""Batch steps and dataframe steps."""

from datetime import date
from decimal import Decimal

import pandas as pd
import polars as pl
import pytest
from running import numbers_after, reported, rows_after, run

import phaser
from phaser import PHASER_ROW_NUM, batch_step, dataframe_step

ROWS = [{"k": "a", "n": 1}, {"k": "b", "n": 2}, {"k": "a", "n": 3}]


@pytest.mark.parametrize(
    ("function", "numbers"),
    [
        (lambda rows: rows[::-1], [3, 2, 1]),
        (lambda rows: [{"k": "new"}, rows[1], rows[1]], [4, 2, 5]),
        (lambda rows: (row for row in rows if row["n"] > 1), [2, 3]),
        (lambda rows: [{**row} for row in rows], [4, 5, 6]),
        (lambda rows: [], []),
    ],
)
def test_batch_rows_keep_their_numbers_and_new_rows_get_new_ones(function, numbers):
    assert numbers_after(ROWS, batch_step(function)) == numbers


def test_a_number_is_never_used_twice():
    steps = [batch_step(lambda rows: rows[:1]), batch_step(lambda rows: [*rows, {"n": 0}])]
    assert numbers_after(ROWS, *steps) == [1, 4]


def test_rows_left_out_are_logged_unless_every_row_is_replaced():
    assert reported(run(ROWS, batch_step(lambda rows: rows[:2]))) == [
        ("DROPPED_ROW", 3, "filtered")
    ]
    result = run(ROWS, batch_step(lambda rows: [{"count": len(rows)}]))
    assert (reported(result), result.rows_filtered, result.rows_added) == ([], 3, 1)


def test_a_batch_step_can_add_rows_to_an_empty_table():
    empty = pl.DataFrame(schema={"n": pl.Int64})
    assert rows_after(empty, batch_step(lambda rows: [{"n": len(rows)}])) == [{"n": 0}]


def test_a_batch_error_can_name_its_row():
    @batch_step
    def check(rows):
        raise phaser.DataErrorException("too big", row=rows[2])

    assert reported(run(ROWS, check)) == [("ERROR", 3, "raised")]


@pytest.mark.parametrize(
    ("hint", "expected"),
    [
        (None, pd.DataFrame),
        (pd.DataFrame, pd.DataFrame),
        (pl.DataFrame, pl.DataFrame),
        (pl.LazyFrame, pl.LazyFrame),
        ("pl.DataFrame", pl.DataFrame),
        ("polars.LazyFrame", pl.LazyFrame),
    ],
)
def test_the_annotation_chooses_the_frame(hint, expected):
    given = []

    def step(frame: hint):
        given.append(type(frame))
        return frame

    assert rows_after(ROWS, dataframe_step(step)) == ROWS
    assert given == [expected]


@pytest.mark.parametrize("pass_row_nums", [True, False])
def test_row_numbers_ride_in_a_column_unless_declined(pass_row_nums):
    @dataframe_step(pass_row_nums=pass_row_nums)
    def step(frame):
        assert ("__phaser_row_num__" in frame) == pass_row_nums
        return frame.assign(twice=frame["n"] * 2)

    assert numbers_after(ROWS, step) == [1, 2, 3]


@pytest.mark.parametrize(
    ("function", "numbers"),
    [
        (lambda frame: frame.sort_values("n", ascending=False), [3, 2, 1]),
        (lambda frame: frame[frame["k"] == "a"], [1, 3]),
        (lambda frame: pd.concat([frame, frame.head(1)]), [1, 2, 3, 4]),
        (lambda frame: pd.concat([pd.DataFrame({"n": [9]}), frame]), [4, 1, 2, 3]),
        (lambda frame: frame[["n"]], [1, 2, 3]),
        (lambda frame: frame[["n"]][::-1], [4, 5, 6]),
        (lambda frame: frame.groupby("k").sum(), [4, 5]),
        (lambda frame: frame.groupby("k").count(), [4, 5]),
        (lambda frame: frame.groupby("k").last(), [3, 2]),
        (lambda frame: frame.set_index("k").sort_index(kind="stable"), [1, 3, 2]),
    ],
)
def test_frame_rows_keep_their_numbers(function, numbers):
    assert numbers_after(ROWS, dataframe_step(function)) == numbers


def test_grouping_keeps_its_keys_and_flattens_its_labels():
    step = dataframe_step(lambda frame: frame.groupby("k").agg({"n": ["sum", "max"]}))
    assert rows_after(ROWS, step) == [
        {"k": "a", "n__sum": 4, "n__max": 3},
        {"k": "b", "n__sum": 2, "n__max": 2},
    ]


def test_ordinary_pandas_works_on_typed_columns_with_nulls():
    @dataframe_step
    def step(frame):
        frame.loc[0, "x"] = 9.5
        return frame.assign(odd=frame["n"] % 2, year=frame["d"].dt.year, twice=frame["p"] * 2)

    rows = [
        {"n": 2**53 + 1, "x": 0.5, "d": date(2024, 1, 31), "p": Decimal("0.10")},
        {"n": None, "x": None, "d": None, "p": Decimal("0.20")},
    ]
    assert repr(rows_after(rows, step)) == repr(
        [
            rows[0] | {"x": 9.5, "odd": 1, "year": 2024, "twice": Decimal("0.20")},
            rows[1] | {"odd": None, "year": None, "twice": Decimal("0.40")},
        ]
    )


def test_a_list_edited_in_place_in_pandas_is_kept_and_the_source_is_not_touched():
    rows = [{"tags": [1]}]
    step = dataframe_step(lambda frame: frame["tags"][0].append(2) or frame)
    assert (rows_after(rows, step), rows) == ([{"tags": [1, 2]}], [{"tags": [1]}])


def test_a_change_that_compares_equal_is_still_a_change():
    def floats(frame: pl.DataFrame):
        return frame.with_columns(pl.col("n").cast(pl.Float64))

    for step in (floats, lambda frame: frame.astype({"n": float})):
        assert repr(rows_after([{"n": 1}], dataframe_step(step))) == "[{'n': 1.0}]"


def test_a_frame_step_can_reject_rows_through_the_context():
    @dataframe_step
    def check(frame, context):
        context.add_dropped_row("check", frame.iloc[0], "first")
        context.add_dropped_row("check", frame[PHASER_ROW_NUM].iloc[2], "last")
        return frame

    assert numbers_after(ROWS, check) == [2]


@pytest.mark.parametrize(
    ("function", "message"),
    [(lambda frame: frame["n"], "reset_index"), (lambda frame: frame[["n", "n"]], "two columns")],
)
def test_frames_that_are_no_table_are_faults(function, message):
    with pytest.raises(phaser.PhaserError, match=message):
        run(ROWS, dataframe_step(function))
