"""A cast that would lose a value fails, in every library."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Annotated

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phaser.graph import ProjectCast, SchemaCoercionError, transform

KEPT = [
    (int, [" 7 ", "007", "-1", None], [7, 7, -1, None]),
    (int, [2.0, -0.0, None], [2, 0, None]),
    (int, [Decimal("2.00")], [2]),
    (int, [True], [1]),
    (float, [2**53, -1], [2.0**53, -1.0]),
    (float, ["0.1", "1e3", "0", "0e9", "12", "-inf"], [0.1, 1e3, 0, 0, 12, float("-inf")]),
    (float, [Decimal("0.1"), Decimal("19.9")], [0.1, 19.9]),
    (Decimal, [0.1, 1e-7, 1e19], [Decimal("0.1"), Decimal("1e-7"), Decimal("1e19")]),
    (Decimal, ["1.5", "1.5" + "0" * 20, "10e-19"], [Decimal("1.5")] * 2 + [Decimal("1e-18")]),
    (Decimal, [3], [Decimal(3)]),
    (bool, [0, 1], [False, True]),
    (bool, ["TRUE", "no"], [True, False]),
    (str, [1.5], ["1.5"]),
    (str, [date(2024, 1, 2)], ["2024-01-02"]),
    (str, ["é".encode()], ["é"]),
    (bytes, ["é"], ["é".encode()]),
    (date, ["2024-01-02", "2024-01-03 00:00:00"], [date(2024, 1, 2), date(2024, 1, 3)]),
    (date, [datetime(2024, 1, 2)], [date(2024, 1, 2)]),
    (list[int], [["1", None], None, []], [[1, None], None, []]),
]
LOST = [
    (int, 2.7),
    (int, float("inf")),
    (int, 2.0**63),
    (int, Decimal("2.5")),
    (int, "seven"),
    (int, ""),
    (int, "9" * 20),
    (float, 2**53 + 1),
    (float, 2**63 - 1),
    (float, str(2**53 + 1)),
    (float, "1e999"),
    (float, "1e-999"),
    (float, Decimal("0.12345678901234567891")),
    (Decimal, 1e-19),
    (Decimal, 1e30),
    (Decimal, "1e-19"),
    (Decimal, "0." + "1" * 19),
    (bool, 2),
    (bool, "maybe"),
    (str, b"\xff"),
    (date, datetime(2024, 1, 2, 3)),
    (date, "2024-01-02 03:00:00"),
    (date, "2024-02-30"),
    (date, "24-01-02"),
    (datetime, "2024-01-02 03:04:05.1234567"),
    (list[int], [1.0, 1.5]),
]


@pytest.mark.parametrize(("hint", "values", "expected"), KEPT, ids=str)
def test_casts_keep_values(library, model, hint, values, expected):
    result = library.through(ProjectCast(model(a=hint)), pl.DataFrame({"a": values}))

    assert result["a"].to_list() == expected


@pytest.mark.parametrize(("hint", "value"), LOST, ids=str)
def test_a_cast_that_would_lose_a_value_fails(library, model, hint, value):
    passing = library.passing(ProjectCast(model(a=hint)))
    frame = library.make(pl.DataFrame({"a": [None, value]}))
    if library.name in ("eager", "pandas"):
        with pytest.raises(SchemaCoercionError, match="would lose the value"):
            passing(frame)
    else:
        pending = passing(frame)
        kind = SchemaCoercionError if library.name == "lazy" else Exception
        with pytest.raises(kind, match=r"(?s)parameter 'frame'.*would lose the value"):
            pending.collect()


def test_a_cast_that_cannot_exist_fails_at_once(library, model):
    passing = library.passing(ProjectCast(model(a=int, b=list[int], c=date)))

    with pytest.raises(SchemaCoercionError, match="there is no such cast") as caught:
        passing(library.make(pl.DataFrame({"a": [[1]], "b": [1], "c": [20240102]})))

    assert [found.path for found in caught.value.violations] == ["a", "b", "c"]


def test_every_column_that_would_lose_a_value_is_named(eager, model):
    frame = pl.DataFrame({"a": ["1", "x"], "b": [[{"c": 1.0, "d": 0.5}], [{"c": 2.5, "d": 1.0}]]})

    with pytest.raises(SchemaCoercionError) as caught:
        eager.through(ProjectCast(model(a=int, b=list[model(c=int, d=int)])), frame)

    assert [str(found) for found in caught.value.violations] == [
        "a: found String; expected Int64; a cast would lose the value 'x'",
        "b[].c: found Float64; expected Int64; a cast would lose the value 2.5",
        "b[].d: found Float64; expected Int64; a cast would lose the value 0.5",
    ]


def cast(values, dtype):
    """The values as `dtype`, or None if they are refused."""

    @dataclass
    class Model:
        a: Annotated[object, dtype]

    @transform
    def to_list(frame: Annotated[pl.DataFrame, ProjectCast(Model)]) -> list:
        assert frame["a"].dtype == dtype
        return frame["a"].to_list()

    try:
        return to_list(pl.DataFrame({"a": values}))
    except SchemaCoercionError:
        return None


NOON = datetime(2024, 1, 2, 12)


@pytest.mark.parametrize(
    ("values", "dtype", "expected"),
    [
        (["2024-01-02T12:00", "2024-01-02 12:00:00.0"], pl.Datetime("us"), [NOON, NOON]),
        (["2024-01-02T12:00:00+01:00"], pl.Datetime("us"), None),
        (["2024-01-02T13:00+01:00"], pl.Datetime("us", "UTC"), [NOON.replace(tzinfo=UTC)]),
        (["2024-01-02T12:00:00Z"], pl.Datetime("us", "UTC"), [NOON.replace(tzinfo=UTC)]),
        (["2024-01-02T12:00"], pl.Datetime("us", "UTC"), None),
        (["9999-12-31"], pl.Datetime("ns"), None),
        ([datetime(9999, 12, 31)], pl.Datetime("ns"), None),
        ([NOON.replace(microsecond=1)], pl.Datetime("ms"), None),
        ([NOON.replace(tzinfo=UTC)], pl.Datetime("us"), [NOON]),
        ([NOON], pl.Datetime("us", "Europe/Oslo"), None),
        ([date(2024, 1, 2)], pl.Datetime("us"), [datetime(2024, 1, 2)]),
        ([timedelta(seconds=1)], pl.Duration("ms"), [timedelta(seconds=1)]),
        ([timedelta(microseconds=1)], pl.Duration("ms"), None),
        (["12:30:00"], pl.Time(), [time(12, 30)]),
        ([None], pl.Struct({"x": pl.Int64}), [None]),
        ([float("nan")], pl.Int64(), None),
        ([0.1], pl.Float32(), None),
        ([300], pl.Int8(), None),
        (["a"], pl.Enum(["a"]), ["a"]),
        (["b"], pl.Enum(["a"]), None),
        (pl.Series(["7"], dtype=pl.Categorical), pl.Int64(), [7]),
        ([[1, 2], None], pl.Array(pl.Int64, 2), [[1, 2], None]),
        ([[1]], pl.Array(pl.Int64, 2), None),
        (pl.Series([[1]], dtype=pl.Array(pl.Int64, 1)), pl.List(pl.Int64), [[1]]),
        (pl.Series([object()]), pl.String(), None),
    ],
    ids=lambda value: str(value) if isinstance(value, list | pl.DataType) else "",
)
def test_types_that_only_polars_has(values, dtype, expected):
    assert cast(values, dtype) == expected


SAMPLES = [
    pl.Series([None, value]).cast(dtype)
    for value, dtypes in [
        (1, [pl.Int8, pl.UInt64, pl.Int128, pl.Float32, pl.Float64, pl.Boolean, pl.Decimal(9, 2)]),
        ("1", [pl.String, pl.Binary, pl.Categorical, pl.Enum(["1"])]),
        (NOON, [pl.Date, pl.Time, pl.Datetime("ns"), pl.Datetime("ms", "UTC")]),
        (timedelta(1), [pl.Duration("ms")]),
    ]
    for dtype in dtypes
]


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: str(sample.dtype))
def test_every_pair_of_types_casts_or_is_refused_in_our_words(sample):
    for other in SAMPLES:
        result = cast(sample, other.dtype)
        assert result is None or [value is None for value in result] == [True, False]


@given(
    st.integers(-(2**63), 2**63 - 1) | st.floats(allow_nan=False, allow_infinity=False),
    st.sampled_from([pl.Int8(), pl.UInt32(), pl.Int64(), pl.Float32(), pl.Float64()]),
)
def test_a_number_that_is_cast_is_the_same_number(number, dtype):
    result = cast([number], dtype)

    assert result is None or Fraction(result[0]) == Fraction(number)


@given(st.from_regex(r"-?[0-9]{1,4}(\.[0-9]{1,5})?(e-?[0-4])?", fullmatch=True))
def test_text_becomes_a_decimal_exactly_when_it_fits(text):
    fits = Decimal(text) == round(Decimal(text), 2)

    assert cast([text], pl.Decimal(20, 2)) == ([Decimal(text)] if fits else None)
