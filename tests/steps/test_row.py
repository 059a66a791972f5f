from collections import defaultdict
from types import MappingProxyType

import polars as pl
import pytest
from running import loaded, reported, rows_after, run

import phaser
from phaser import row_step
from phaser.steps.row_access import access_of


def add_total(row):
    row["total"] = row["price"] * row.get("count", 1)
    return row


def count_up(row):
    if "n" in row:
        row["n"] += 1
    del row["old"]
    return row


@pytest.mark.parametrize(
    ("function", "keys", "changed"),
    [
        (add_total, {"total", "price", "count"}, {"total"}),
        (count_up, {"n", "old"}, {"n", "old"}),
        (lambda row: {"b": row["a"]}, {"a"}, set()),
        (lambda row: {**row, "b": round(row["a"] * 2, 1)}, {"a", "b"}, {"b"}),
        (lambda row: {**row, "b": "x" if row["a"] > 1 else "y"}, {"a", "b"}, {"b"}),
        (lambda row: {**row, "a": row["a"].upper(), "b": f"{row['a']}!"}, {"a", "b"}, {"a", "b"}),
    ],
)
def test_plain_steps_are_given_only_the_columns_that_they_touch(function, keys, changed):
    assert access_of(function)[:2] == (keys, changed)


def test_every_row_finishes_one_step_before_any_starts_the_next():
    calls = []
    steps = [row_step(lambda row, name=name: calls.append(name) or row) for name in "ab"]
    run([{"n": 1}] * 3, *steps, chunk_rows=1)
    assert "".join(calls) == "aaabbb"


@pytest.mark.parametrize("nested", [lambda: {"k": []}, lambda: defaultdict(list, k=[])])
def test_a_step_that_raises_loses_its_edits(nested):
    @row_step
    def spoil(row):
        row["a"] = row["new"] = 0
        row["nested"]["k"].append(1)
        raise phaser.WarningException("never mind")

    rows = [{"a": 1, "nested": nested()}]
    assert rows_after(rows, spoil) == rows == [{"a": 1, "nested": {"k": []}}]


@pytest.mark.parametrize("wrap", [lambda row: row, MappingProxyType])
def test_a_row_kept_for_later_can_be_edited_many_pieces_later(wrap):
    first = {}

    @row_step
    def count_on_first(row):
        first.setdefault("row", row)["n"] += 1
        return wrap(row)

    assert rows_after([{"n": 0}] * 9, count_on_first, chunk_rows=2)[0] == {"n": 9}


@pytest.mark.parametrize("load", [list, pl.DataFrame])
def test_a_nested_value_kept_for_later_can_be_edited_later(load):
    lists = []

    @row_step
    def grow_first(row):
        lists.append(row["tags"])
        lists[0].append(0)
        return row

    rows = rows_after(load([{"tags": [1]}] * 3), grow_first, chunk_rows=1)
    assert rows == [{"tags": [1, 0, 0, 0]}, {"tags": [1]}, {"tags": [1]}]


def test_a_key_left_out_of_some_rows_is_absent_until_the_phase_ends():
    seen = []
    some = row_step(lambda row: {**row, "odd": True} if row["n"] % 2 else row)
    look = row_step(lambda row: seen.append("odd" in row) or row)
    rows = rows_after([{"n": 1}, {"n": 2}], some, look)
    assert (seen, rows) == ([True, False], [{"n": 1, "odd": True}, {"n": 2, "odd": None}])


@pytest.mark.parametrize("same", [lambda row: row, lambda row: {**row}])
def test_a_key_that_no_returned_row_has_is_no_column(same):
    some = row_step(lambda row: {**row, "odd": True} if row["n"] % 2 else row)
    even = phaser.filter_rows(pl.col("n") == 2)
    assert rows_after([{"n": 1}, {"n": 2}], some, even, row_step(same)) == [{"n": 2}]


def test_a_side_effect_stops_at_the_first_error():
    sent = []

    @row_step(side_effect=True)
    def send(row):
        sent.append(1 // row["n"])
        return row

    assert reported(run([{"n": 1}, {"n": 0}, {"n": 1}], send)) == [("ERROR", 2, "raised")]
    assert sent == [1]


def test_stop_now_stops_at_a_reported_error_too():
    complain = row_step(lambda row, context: context.add_error("check", row, "no") or row)
    assert reported(run([{"n": 1}] * 3, complain, policy="stop_now")) == [("ERROR", 1, "reported")]


def test_stop_iteration_is_an_error_like_any_other():
    once = iter([1])
    result = run([{"n": 1}] * 2, row_step(lambda row: {"n": next(once)}))
    assert reported(result) == [("ERROR", 2, "raised")]


def test_keys_must_be_text():
    with pytest.raises(phaser.PhaserError, match="must be text"):
        loaded([{"n": 1}], row_step(lambda row: {1: 2})).run()


def test_a_table_of_many_pieces():
    rows = pl.DataFrame({"price": range(60_000), "note": "x"})
    frame = run(rows, row_step(add_total)).to_polars()
    assert frame.equals(rows.with_columns(total="price"))
