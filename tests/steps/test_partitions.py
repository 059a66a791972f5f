from itertools import accumulate, groupby

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from running import messages, rows_after, run

import phaser

ROWS = [{"shop": shop, "n": n} for n, shop in enumerate("abacbca", 1)]
by_shop = {"partition_by": "shop"}


@phaser.batch_step(**by_shop)
def running_total(rows):
    ordered = sorted(rows, key=lambda row: str(row["shop"]))
    for _, group in groupby(ordered, lambda row: row["shop"]):
        group = list(group)
        for row, total in zip(group, accumulate(row["n"] for row in group), strict=True):
            row["total"] = total
    return rows


@phaser.dataframe_step(**by_shop)
def totals(frame):
    return frame.groupby("shop", dropna=False)["n"].sum().reset_index()


@phaser.dataframe_step(**by_shop)
def largest_first(frame: pl.DataFrame):
    return frame.sort("n", descending=True)


@phaser.dataframe_step(**by_shop)
def above_mean(frame: pl.DataFrame):
    return frame.filter(pl.col("n") > pl.col("n").mean().over("shop"))


@phaser.batch_step(**by_shop)
def copied(rows):
    return [{**row} for row in rows]


@phaser.batch_step(**by_shop)
def doubled(rows):
    return [each for row in rows for each in (row, {"shop": row["shop"], "copy": True})]


@pytest.mark.parametrize("chunk_rows", [1, 4, 100])
@pytest.mark.parametrize(
    ("step", "column", "expected"),
    [
        (running_total, "total", [1, 2, 4, 4, 7, 10, 11]),
        (totals, "n", [11, 7, 10]),
        (largest_first, "n", [7, 5, 3, 6, 2, 4, 1]),
        (above_mean, "n", [5, 6, 7]),
        (copied, "n", [1, 2, 3, 4, 5, 6, 7]),
    ],
)
def test_each_groups_rows_go_back_in_its_places(step, column, expected, chunk_rows):
    assert [row[column] for row in rows_after(ROWS, step, chunk_rows=chunk_rows)] == expected


@given(
    st.lists(st.sampled_from([None, 1, 2, 3, 4]), min_size=1, max_size=20),
    st.sampled_from([running_total, totals, largest_first, above_mean, copied, doubled]),
    st.integers(1, 6),
)
def test_how_groups_are_bundled_never_shows(shops, step, chunk_rows):
    rows = [{"shop": shop, "n": n} for n, shop in enumerate(shops)]
    phases = [phaser.Phase(steps=step)]

    whole = phaser.Pipeline(source=rows, phases=phases).run()
    parts = phaser.Pipeline(source=rows, phases=phases, chunk_rows=chunk_rows, memory_limit=1).run()

    assert parts.table.rows() == whole.table.rows()
    assert parts.table.numbers.equals(whole.table.numbers)
    assert (parts.rows_added, parts.rows_filtered) == (whole.rows_added, whole.rows_filtered)


def test_the_step_gets_whole_groups_some_at_a_time():
    calls = []

    @phaser.batch_step(partition_by=["Shop"])
    def look(rows):
        calls.append([(row["shop"], row.row_num) for row in rows])
        return rows

    assert rows_after(ROWS, look, chunk_rows=4) == ROWS
    assert calls == [[("a", 1), ("b", 2), ("a", 3), ("b", 5), ("a", 7)], [("c", 4), ("c", 6)]]


def test_a_row_reported_in_a_later_bundle_is_the_one_rejected():
    @phaser.batch_step(**by_shop)
    def refuse_six(rows, context):
        for row in rows:
            if row["n"] == 6:
                context.add_dropped_row("refuse_six", row, "six")
        return rows

    assert [row["n"] for row in rows_after(ROWS, refuse_six, chunk_rows=1)] == [1, 2, 3, 4, 5, 7]


@pytest.mark.parametrize("new", [{"n": 1}, {"shop": "z"}])
def test_a_new_row_must_hold_its_groups_key(new):
    step = phaser.batch_step(lambda rows: [dict(new)], **by_shop)

    with pytest.raises(phaser.PhaserError, match="Each new row must hold its group's key"):
        run(ROWS, step)


def test_an_unknown_key_column_is_named():
    result = run(ROWS, phaser.batch_step(lambda rows: rows, partition_by="shops"))

    assert not result.success
    assert "There is no column 'shops'" in messages(result)[0]


@pytest.mark.parametrize("chunk_rows", [2, 99])
def test_without_row_numbers_one_changed_group_makes_every_row_new(chunk_rows):
    @phaser.dataframe_step(**by_shop, pass_row_nums=False)
    def distinct(frame: pl.DataFrame):
        return frame.unique(maintain_order=True)

    rows = [{"shop": shop, "n": n} for shop, n in ["a1", "a1", "b1", "b2", "c1", "c2"]]
    phases = [phaser.Phase(steps=[distinct])]
    result = phaser.Pipeline(source=rows, phases=phases, chunk_rows=chunk_rows).run()

    assert result.to_records() == rows[1:]
    assert (result.rows_added, result.rows_filtered, result.events.height) == (5, 6, 0)
