"""Reshaping and looking up give right values, however the table is cut up."""

from datetime import date
from decimal import Decimal

import polars as pl
import pytest

from phaser import DataException, Phase, Pipeline, derive, lookup, pivot, unpivot


def results(rows, step, side=None):
    for size in (1, 2, 7, 99):
        pipeline = Pipeline(source=rows, phases=[Phase(steps=[step])], chunk_rows=size)
        if side:
            pipeline.context.set_source("side", side)
        result = pipeline.run()
        yield result.to_records(), result.phases[-1].types


@pytest.mark.parametrize(
    ("keys", "theirs", "found"),
    [
        (["1", " 2", "", "3"], ["1", "2"], [0, 1, None, None]),
        (["01", "x", "2", str(2**70)], [1, 2], [0, None, 1, None]),
        ([1, None, 2], ["2", "01"], [1, None, 0]),
        ([1, "2", 2.0, None], [1, 2], [0, 1, 1, None]),
        (["1/2/2024", "13/2/2024"], [date(2024, 1, 2), date(2024, 2, 1)], [1, None]),
        (["1.5", "1.504", "2"], [Decimal("1.50"), Decimal("2.00")], [0, None, 1]),
    ],
)
def test_lookup(keys, theirs, found):
    side = [{"k": key, "at": at} for at, key in enumerate(theirs)]

    for rows, _ in results([{"k": key} for key in keys], lookup("side", on="k"), side):
        assert rows == [{"k": key, "at": at} for key, at in zip(keys, found, strict=True)]


@pytest.mark.parametrize(
    "columns",
    [
        {"a": [1, None, 3], "b": [None, "x", None]},
        {"a": [Decimal("1.5"), None, None], "b": [None, None, Decimal("1.25")]},
        {"a": [Decimal("1.5"), None], "b": [Decimal("1.25"), None], "c": [None, "x"]},
        {"a": [1, 2, None], "b": [None, None, 0.5]},
    ],
)
def test_unpivot(columns):
    frame = pl.DataFrame(columns).with_row_index("id")

    first, *others = results(frame, unpivot(index="id"))

    assert [row["value"] for row in first[0]] == [v for row in frame.rows() for v in row[1:]]
    assert set(map(repr, others)) == {repr(first)}


@pytest.mark.parametrize(("value", "dtype"), [(2**63 - 1, pl.Int64), (2**31 - 1, pl.Int32)])
def test_a_pivots_sum_never_wraps(value, dtype):
    frame = pl.DataFrame({"on": ["a", "a", "b"], "n": pl.Series([value] * 3, dtype=dtype)})

    assert pivot("on", values="n", aggregate="sum")(frame) == [{"a": 2 * value, "b": value}]


@pytest.mark.parametrize("value", [1e308, Decimal("9" * 38), Decimal("9" * 36 + ".99")])
def test_a_sum_that_nothing_holds_is_an_error(value):
    with pytest.raises(DataException, match="too large"):
        pivot("on", values="n", aggregate="sum")([{"on": "a", "n": value}] * 2)


def test_a_sum_of_floats_is_the_same_to_the_last_digit():
    amounts = pl.DataFrame({"x": [(n * 7919 % 500_000) / 100 for n in range(600)]})
    found = {rows[0]["t"] for rows, _ in results(amounts, derive(t=pl.col("x").sum()))}
    assert found == {amounts["x"].sum()}
