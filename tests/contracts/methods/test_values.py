import operator
import re
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phaser import Contract, Step, col

NAN, INF = float("nan"), float("inf")
COMPARISONS = ("gt", "ge", "lt", "le", "eq", "ne")
NUMBER_TYPES = [pl.Int8, pl.UInt8, pl.UInt64, pl.Int128, pl.Float32, pl.Decimal(10, 2)]
DAYS = {"x": [date(2031, 1, 1), date(2031, 1, 2)]}
MOMENTS = {"x": [datetime(2031, 1, 1), datetime(2031, 1, 1, 12, 0, 0, 500000)]}


@given(
    cells=st.lists(st.none() | st.integers(-3, 3) | st.sampled_from([2**53 + 1, -(2**63)])),
    value=st.integers(-3, 3) | st.sampled_from([0.5, -1.5, 2.0, 2**53, 2**70, INF, -INF]),
    na_pass=st.booleans(),
)
def test_comparisons_agree_with_python(cells, value, na_pass):
    steps = [Step(f"col_vals_{m}", columns="x", value=value, na_pass=na_pass) for m in COMPARISONS]
    found = Contract("c", steps=steps).validate(pl.DataFrame({"x": cells}, {"x": pl.Int64}))
    assert list(found.n_passed().values()) == [
        sum(na_pass if cell is None else getattr(operator, name)(cell, value) for cell in cells)
        for name in COMPARISONS
    ]


@pytest.mark.parametrize("dtype", NUMBER_TYPES, ids=str)
def test_every_number_type_is_a_number(failing, dtype):
    x = pl.Series("x", [3, 2, 0]).cast(dtype)
    assert failing(x, "col_vals_gt", columns="x", value=-1) == []
    assert failing(x, "col_vals_lt", columns="x", value=1000) == []
    assert failing(x, "col_vals_eq", columns="x", value=Decimal("2.0")) == [1, 3]
    assert failing(x, "col_vals_outside", columns="x", left=0.5, right=2) == [2]
    assert failing(x, "col_vals_in_set", columns="x", set=[2.0, -1, 2.5, 3]) == [3]
    assert failing(x, "col_vals_increasing", columns="x", decreasing_tol=1) == [3]


def test_decimals_compare_exactly(failing):
    x = {"x": [Decimal("0.10"), Decimal("0.30")]}
    assert failing(x, "col_vals_eq", columns="x", value=0.1) == [2]
    assert failing(x, "col_vals_ge", columns="x", value=0.101) == [1]


@pytest.mark.parametrize(
    ("inclusive", "rows"),
    [((True, True), [2, 3, 4]), ((False, True), [3, 4]), ([False, False], [3])],
)
def test_outside_fails_inclusive_endpoints(failing, inclusive, rows):
    x = {"x": [0, 1, 2, 3, 4]}
    assert failing(x, "col_vals_outside", columns="x", left=1, right=3, inclusive=inclusive) == rows


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("col_vals_between", {"left": 0, "right": 9}),
        ("col_vals_outside", {"left": 7, "right": 9}),
        ("col_vals_increasing", {}),
    ],
)
def test_nan_is_missing_in_ranges_and_orderings(failing, method, arguments):
    x = {"x": [1.0, NAN, 2.0]}
    assert failing(x, method, columns="x", **arguments) == [2]
    assert failing(x, method, columns="x", na_pass=True, **arguments) == []


def test_nan_is_a_value_in_sets_but_null_on_pandas(failing):
    x = {"x": [1.0, NAN, INF]}
    assert failing(x, "col_vals_in_set", columns="x", set=[NAN, INF]) == [1]
    assert failing(x, "col_vals_not_in_set", columns="x", set=[1]) == [1]
    assert failing(pd.DataFrame(x), "col_vals_not_null", columns="x") == [2]


@pytest.mark.parametrize(
    ("data", "method", "value", "rows"),
    [
        (DAYS, "eq", "2031-01-01 23:59:59", [2]),
        (DAYS, "ge", datetime(2031, 1, 2, 9), [1]),
        (MOMENTS, "eq", "2031-01-01", [2]),
        (MOMENTS, "gt", date(2031, 1, 1), [1]),
        (MOMENTS, "ne", "2031-01-01T12:00:00.5", [2]),
        (MOMENTS, "lt", pd.Timestamp("2031-01-01 06:00"), [2]),
        (MOMENTS, "lt", np.datetime64("2031-01-01T06:00:00", "ns"), [2]),
        (MOMENTS, "lt", datetime(2031, 1, 1, tzinfo=UTC), None),
        (MOMENTS, "eq", "1 January 2031", None),
        (DAYS, "gt", 5, None),
        ({"x": ["2031-01-01", "b"]}, "eq", "2031-01-01", [2]),
        ({"x": ["2031-01-01"]}, "gt", "2031-01-01", None),
        ({"x": [time(8), time(18)]}, "lt", time(17), [2]),
        ({"x": [timedelta(1), timedelta(3)]}, "le", timedelta(2), [2]),
        ({"x": [True, False]}, "eq", True, [2]),
        ({"x": [True, False]}, "gt", 0, None),
        ({"x": [1, 0]}, "eq", True, None),
        ({"x": [1, 0]}, "eq", np.int64(1), [2]),
        ({"x": [[1], [2]]}, "eq", 1, None),
        ({"x": [None, None]}, "gt", 0, [1, 2]),
    ],
)
def test_values_against_types(failing, data, method, value, rows):
    assert failing(data, f"col_vals_{method}", columns="x", value=value) == rows


def test_a_time_without_a_zone_is_in_the_columns_zone(failing):
    x = {"x": [datetime(2031, 1, 1, hour, tzinfo=ZoneInfo("Asia/Tokyo")) for hour in (0, 9)]}
    assert failing(x, "col_vals_eq", columns="x", value="2031-01-01") == [2]
    assert failing(x, "col_vals_in_set", columns="x", set=["2031-01-01"]) == [2]
    assert failing(x, "col_vals_in_set", columns="x", set=[datetime(2031, 1, 1, tzinfo=UTC)]) == [1]


def test_other_columns_as_values(failing):
    data = {"x": [1, 5, None, 2], "low": [0.5, 6.0, 1.0, NAN], "high": [1, 9, 9, 9]}
    assert failing(data, "col_vals_gt", columns="x", value=col("low")) == [2, 3, 4]
    assert failing(data, "col_vals_gt", columns="x", value=pl.col("low"), na_pass=True) == [2]
    assert failing(data, "col_vals_ne", columns="x", value=col("high")) == [1, 3]
    ends = {"left": col("low"), "right": col("high"), "na_pass": True}
    assert failing(data, "col_vals_between", columns="x", **ends) == [2]
    assert failing(data, "col_vals_eq", columns="x", value=col("x")) == [3]
    assert failing(data, "col_vals_gt", columns="x", value=col("gone")) is None


def test_other_columns_must_be_comparable(failing):
    data = pl.DataFrame(DAYS | {"at": MOMENTS["x"], "s": ["a", "b"], "t": ["a", "c"]})
    data = data.cast({"t": pl.Categorical})
    assert failing(data, "col_vals_ge", columns="at", value=col("x")) == [2]
    assert failing(data, "col_vals_eq", columns="s", value=col("t")) == [2]
    assert failing(data, "col_vals_eq", columns="s", value=col("x")) is None


@pytest.mark.parametrize(
    ("data", "members", "rows"),
    [
        ({"x": ["a", "", None]}, ["a", None], [2]),
        ({"x": ["a", "", None]}, {""}, [1, 3]),
        ({"x": ["a", None]}, [], [1, 2]),
        ({"x": [1, None]}, [None], [1]),
        ({"x": [1, 5]}, range(3), [2]),
        ({"x": [True, False]}, [True], [2]),
        (DAYS, [date(2031, 1, 2)], [1]),
        (DAYS, ["2031-01-02"], [1]),
        (MOMENTS, [date(2031, 1, 1)], [2]),
        (pl.Series("x", ["a", "b"], pl.Enum(["a", "b"])), ["a", "z"], [2]),
        (pl.Series("x", ["a", "b"], pl.Categorical), ["a"], [2]),
        ({"x": [1, 2]}, [1, "2"], None),
        ({"x": ["1", "2"]}, [1], None),
    ],
)
def test_sets(failing, data, members, rows):
    assert failing(data, "col_vals_in_set", columns="x", set=members) == rows


@given(
    cells=st.lists(st.none() | st.integers(0, 4)),
    ties=st.booleans(),
    tolerance=st.sampled_from([None, 0, 1, 1.5]),
)
def test_orderings_agree_with_a_loop(cells, ties, tolerance):
    expected, previous = 0, None
    for cell in cells:
        if cell is not None and previous is not None:
            rise = cell - previous
            expected += not (rise >= -tolerance if tolerance else rise >= 0 if ties else rise > 0)
        previous = previous if cell is None else cell
    shared = {"allow_stationary": ties, "na_pass": True}
    steps = [
        Step("col_vals_increasing", columns="x", decreasing_tol=tolerance, **shared),
        Step("col_vals_decreasing", columns="y", increasing_tol=tolerance, **shared),
    ]
    data = pl.DataFrame({"x": cells}, {"x": pl.UInt8}).with_columns(y=4 - pl.col("x"))
    assert Contract("c", steps=steps).validate(data).n_failed() == {1: expected, 2: expected}


def test_orderings_of_other_types(failing):
    days = {"x": [date(2031, 1, day) for day in (9, 8, 5)]}
    assert failing(days, "col_vals_increasing", columns="x", decreasing_tol=1) == [3]
    assert failing(days, "col_vals_increasing", columns="x", decreasing_tol=timedelta(3)) == []
    assert failing(MOMENTS, "col_vals_decreasing", columns="x", increasing_tol=60) == [2]
    assert failing({"x": [INF, INF]}, "col_vals_increasing", columns="x", decreasing_tol=1) == []
    assert failing({"x": ["a", "b"]}, "col_vals_increasing", columns="x") is None


def test_order_by_puts_nulls_first_and_keeps_ties_in_place(failing):
    data = {"x": [1, 2, 3], "t": [1, 1, None]}
    assert failing(data, "col_vals_increasing", columns="x", order_by="t") == [1]
    assert failing(data, "col_vals_increasing", columns="x", order_by=["t", "gone"]) is None


@pytest.mark.parametrize("pattern", ["b$", "(?<=a)b$", r"(?<=a)[b$]$", re.compile("B$", re.I)])
def test_dollar_is_the_very_end(failing, pattern):
    assert failing({"x": ["ab", "ab\n", None]}, "col_vals_regex", columns="x", pattern=pattern) == [
        2,
        3,
    ]


def test_inverse_regex_still_fails_nulls(failing):
    x = {"x": ["a", "b", None]}
    assert failing(x, "col_vals_regex", columns="x", pattern="a", inverse=True) == [1, 3]


def test_mixed_values_are_judged_among_their_own_kind(failing):
    rows = [{"x": 1}, {"x": "a"}, {"x": -2.5}, {"x": None}, {"x": object()}]
    assert failing(rows, "col_vals_gt", columns="x", value=0, na_pass=True) == [2, 3, 5]
    assert failing(rows, "col_vals_regex", columns="x", pattern="a") == [1, 3, 4, 5]
    assert failing(rows, "col_vals_not_null", columns="x") == [4]
    assert failing(rows, "col_vals_gt", columns="x", value="2031-01-01") is None
    assert failing(rows, "col_vals_increasing", columns="x") is None


@pytest.mark.parametrize("name", ["*", "^a.*$", "0", "value", "at", "_row_num_"])
def test_names_are_never_patterns(backend, name):
    data = backend(pl.DataFrame({name: [2, 1, 1], "ab": [None, 0, 5]}))
    steps = [
        Step("col_vals_gt", columns=name, value=1),
        Step("col_vals_increasing", columns="ab", order_by=name),
        Step("rows_distinct", columns_subset=name),
        Step("rows_complete", columns_subset=name),
        Step("col_vals_not_null", columns=name, segments=(name, 1)),
    ]
    validation = Contract("c", steps=steps).validate(data)
    assert list(validation.n_failed().values()) == [2, 1, 2, 0, 0]
    assert [len(rows) for rows in validation.get_data_extracts().values()] == [2, 1, 2, 0, 0]
