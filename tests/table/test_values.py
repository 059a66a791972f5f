"""Whatever a step stores, the next step gets back."""

import enum
from collections import namedtuple
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from running import rows_after, run

import phaser

OSLO = ZoneInfo("Europe/Oslo")
NOON = datetime(2024, 1, 31, 12)


class Colour(enum.StrEnum):
    RED = "red"


class Size(enum.Enum):
    SMALL = 1


@dataclass
class Point:
    x: int


COLUMNS = {
    "enums": [None, Size.SMALL],
    "text enums": [Colour.RED, "red"],
    "dataclasses": [Point(1), None],
    "named tuples": [namedtuple("Pair", "x y")(1, 2), None],
    "arrays": [np.array([1, 2]), None],
    "ints then a float": [*range(100), 2.7],
    "ints then text": [*range(100), "007"],
    "a late long decimal": [*[Decimal("1.2")] * 100, Decimal("1.2345")],
    "int and bool": [2, True],
    "float and large int": [0.5, 2**53 + 1],
    "ints and floats": [1, 2.5, None],
    "nullable large int": [2**53 + 1, None],
    "nullable bool": [True, None],
    "huge int": [1, 2**130],
    "lists": [[1], [2.5], [], None],
    "lists of ints": [[1], [], None, [2, None]],
    "tuples and sets": [(1, 2), {3}],
    "dicts with different keys": [{"a": 1}, {"b": 2}, {}],
    "dicts with like keys": [{"^a$": 1, "*": [2]}, None, {"*": [], "^a$": None}],
    "date and int": [date(2024, 1, 31), 5],
    "date and datetime": [date(2024, 1, 31), NOON],
    "dates": [date(1, 1, 1), date(9999, 12, 31), None],
    "datetimes": [datetime.min, datetime.max, None],
    "mixed zones": [NOON.replace(tzinfo=OSLO), NOON.replace(tzinfo=timezone(timedelta(hours=-5)))],
    "naive and aware": [NOON, NOON.replace(tzinfo=OSLO)],
    "one zone": [NOON.replace(tzinfo=OSLO), None],
    "a repeated hour": [datetime(2024, 10, 27, 2, 30, fold=1, tzinfo=OSLO)],
    "times": [time(1, 2, 3, 4), None],
    "durations": [timedelta(days=-1, microseconds=1), None],
    "long durations": [timedelta.max],
    "decimals": [Decimal("1.50"), None],
    "decimal nan": [Decimal("NaN"), Decimal("Infinity"), Decimal("1E+50")],
    "nan": [float("nan"), None, float("inf"), -0.0],
    "nan among lists": [[1], float("nan"), np.int8(1)],
    "text": ["", None, "\x00"],
    "a lone surrogate": ["\ud800"],
    "bytes": [b"\xff", None],
    "nothing": [None, None],
    "objects": [Fraction(1, 3), 1j, Colour.RED, range(2), len],
    "numpy": [np.int64(1), np.float32(0.5)],
}
every_column = pytest.mark.parametrize("cells", COLUMNS.values(), ids=COLUMNS)


@phaser.dataframe_step
def same_pandas(frame):
    return frame


@phaser.dataframe_step
def same_polars(frame: pl.DataFrame):
    return frame


@phaser.dataframe_step
def same_lazy(frame: pl.LazyFrame):
    return frame


def stored(cells, *steps, name="v", chunk_rows=None):
    remaining = iter(cells)

    @phaser.row_step
    def store(row):
        return {**row, name: next(remaining)}

    rows = rows_after([{"a": 0}] * len(cells), store, *steps, chunk_rows=chunk_rows)
    return [row[name] for row in rows]


@every_column
@pytest.mark.parametrize("name", ["v", "^a$"])
def test_values_survive_every_kind_of_step(cells, name):
    steps = [phaser.row_step(dict), phaser.batch_step(list), same_pandas, same_polars, same_lazy]
    assert repr(stored(cells, *steps, name=name, chunk_rows=len(cells) // 2 + 1)) == repr(cells)


@every_column
def test_values_survive_loading(cells):
    assert repr([row["v"] for row in rows_after([{"v": cell} for cell in cells])]) == repr(cells)


@every_column
@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_values_survive_a_frame_step_that_moves_rows(cells, library):
    def backwards(frame: pl.DataFrame):
        return frame[::-1]

    step = phaser.dataframe_step(backwards if library == "polars" else lambda frame: frame[::-1])
    expected = repr(cells[::-1])
    # pandas has one missing value for floats.
    assert repr(stored(cells, step)) in (expected, expected.replace("nan", "None"))


_scalars = [
    st.integers(),
    st.floats(),
    st.text(max_size=3),
    st.booleans(),
    st.decimals(places=2),
    st.decimals(allow_nan=False),
    st.dates(),
    st.datetimes(timezones=st.sampled_from([None, OSLO])),
    st.datetimes(timezones=st.just(OSLO)),
    st.datetimes(timezones=st.just(UTC)),
    st.times(),
    st.timedeltas(),
    st.lists(st.integers(), max_size=2),
]


@given(
    st.one_of([st.lists(kind | st.none(), min_size=1, max_size=5) for kind in _scalars])
    | st.lists(st.one_of(_scalars), min_size=1, max_size=5),
    st.sampled_from([1, 2, 9]),
)
def test_any_values_come_back_equal(cells, chunk_rows):
    def shown(value):
        if isinstance(value, datetime | time):
            return value.isoformat()
        return type(value), "nan" if value != value else value

    cells = [cell for cell in cells if not (isinstance(cell, Decimal) and cell.is_snan())] or [1]
    found = stored(cells, same_pandas, same_polars, chunk_rows=chunk_rows)
    assert list(map(shown, found)) == list(map(shown, cells))


def test_a_float_stored_in_an_int_column_is_not_cut_off():
    halve = phaser.row_step(lambda row: {"n": row["n"] if row["n"] < 3 else 2.7})
    rows = rows_after([{"n": "1"}, {"n": "3"}], halve, columns=phaser.IntColumn("n"))
    assert repr(rows) == repr([{"n": 1}, {"n": 2.7}])


@pytest.mark.parametrize(
    "load", [pl.DataFrame, pl.LazyFrame, pd.DataFrame, pa.Table.from_pylist, iter]
)
def test_frames_and_iterables_are_sources(load):
    rows = [{"a": 1, "b": "x", "c": date(2024, 1, 31)}, {"a": 2, "b": None, "c": None}]
    assert rows_after(load(rows)) == rows


def test_pandas_types_that_polars_lacks_come_in_as_objects():
    frame = pd.DataFrame(
        {
            "category": pd.Categorical(["a", None]),
            "offset": pd.to_datetime(["2024-01-31T12:00+05:30", None]),
            "whole": pd.array([2**53 + 1, None], dtype="Int64"),
            5: [1, "x"],
        }
    )
    first, second = rows_after(frame)
    assert first.pop("offset").isoformat() == "2024-01-31T12:00:00+05:30"
    assert first == {"category": "a", "whole": 2**53 + 1, "5": 1}
    assert second == {"category": None, "offset": None, "whole": None, "5": "x"}


def test_keys_may_first_appear_in_any_row():
    assert rows_after([{"a": 1}, {"b": 2}]) == [{"a": 1, "b": None}, {"a": None, "b": 2}]


@pytest.mark.parametrize("source", [[1], [{1: "a"}], {"a": [1]}])
def test_other_data_is_refused(source):
    with pytest.raises(phaser.PhaserError, match=r"dict|must be text"):
        phaser.Phase().load_data(source)


def test_results_as_frames_use_native_types_where_they_fit():
    rows = [{"n": 1, "l": [1], "s": {"k": 1}, "o": 1}, {"n": 2.5, "l": [], "s": None, "o": "x"}]
    frame = run(rows).to_polars()
    assert frame.dtypes == [pl.Float64, pl.List(pl.Int64), pl.Struct({"k": pl.Int64}), pl.Object]
    assert frame.to_dicts() == rows
