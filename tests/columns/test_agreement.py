"""The scalar methods and the vector path give the same answer for every cell."""

from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from itertools import product
from random import Random

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from running import run

import phaser
from phaser import (
    BooleanColumn,
    Column,
    DateColumn,
    DateTimeColumn,
    DecimalColumn,
    FloatColumn,
    IntColumn,
)


def spelt(*parts):
    return ["".join(choice) for choice in product(*parts)]


ODD = [None, "", " ", "NULL", "n/a", " NaN ", "None", "x", "-", "?", "é", "\x1c1", "1\x00", "\xa0"]
NUMBERS = spelt(
    ["", "", "", "", "-", "+", " ", "$", "-€", "(", "$-", "−", "--"],
    [
        *("0", "7", "007", "12", "999", "1,234", "1.234", "1 234", "1'234", "12,34", "1,23,456"),
        *("1,234,567", "1.234.567", "１２", "١٢", "1_000", "", "0x1F", "inf", "nan", "Infinity"),
        *("9223372036854775807", "9223372036854775808", "9007199254740993", "1" * 39, "9" * 19),
    ],
    ["", "", "", ".", ",", ".0", ",0", ".5", ",5", ".50", ".999", ",000", "." + "1" * 21, ".5.5"],
    ["", "", "", "", "", " ", "e2", "E-2", "e999", "e-999", "e", ")", " €", "-", "%", " kg", "f"],
)
DAYS = [
    *spelt(
        ["2024", "1999", "0024", "9999", "24", "2150", "+024"],
        ["-01-31", "-02-29", "-02-30", "-1-5", "-13-01", "/01/31", "0131", "0331", ".10.27"],
    ),
    *spelt(
        ["31/01/", "1/31/", "01/02/", "1.2.", "5-6-", "31 Jan ", "1 MAY ", "31-jan-", "0/1/"],
        ["2024", "1969", "24", "0024", "20245"],
    ),
    *spelt(["Jan 31, ", "January 5, ", "30 February ", "Sept 3 ", "May 5 "], ["2024", "24"]),
    *("2024-03-31", "2024-10-27", "45322", "45322.5", "March", "5", "1" * 20, "2024-W05-3"),
]
TIMES = [
    *("", " 10:30:00", "T10:30:00", " 02:30:00", " 9:05", " 23:59:60", " 24:00:00", " 10:30:00.5"),
    *("T10:30:00.123456789", " 5:30 PM", " 12:00 am", " 13:00 PM", "T10:30:00Z", "T10:30Z", " "),
    *("T23:30:00-05:00", " 10:30:00+00:00", " 10:30 EST", " 10:30 UTC+3", "  1:30:00", " 10:30:5"),
]
WORDS = spelt(
    ["", " "],
    ["t", "TRUE", "True", "1", "yes", "Y", "f", "false", "0", "No", "n", "ja", "JA", "nei", "NA"],
    ["", " ", "\t", ".0", "s"],
)
EAST = timezone(timedelta(hours=2))
TYPED = [
    [0, 1, -7, 2**53 + 1, 2**63 - 1, 20240131],
    [0.0, -0.0, 1.0, 2.5, 0.1, 1e-7, 1e22, 2.0**60, 1.999, float("nan"), float("inf"), 20240131.0],
    [Decimal("1.00"), Decimal("2.50"), Decimal("1.99")],
    [Decimal("1E+3"), Decimal("0.001"), Decimal("NaN"), Decimal("Infinity"), 2**70],
    [True, False],
    [date(2024, 1, 31), date(1, 1, 1), date(9999, 12, 31)],
    [datetime(2024, 3, 31, 2, 30), datetime(2024, 1, 31, 23, 59), datetime(2150, 7, 1)],
    [datetime(2024, 1, 31, 23, 30, tzinfo=UTC), datetime(1969, 12, 31, 1, tzinfo=UTC)],
    [datetime(2024, 1, 31, 1, tzinfo=EAST), [1], {"a": 1}, b"1", "1", " x "],
]


def numbers(random):
    plain = [str(random.randrange(-999, 999)) for _ in range(20)]
    return random.sample(NUMBERS, 250) + plain


def moments(random):
    """Mostly a few spellings, as the shortcuts go by what is commonest."""
    cells = [random.choice(DAYS) + random.choice(TIMES) for _ in range(50)]
    for time in random.sample(TIMES, 2):
        cells += [day + time for day in random.sample(DAYS, 40)]
        usual = random.choice(["%Y-%m-%d", "%d/%m/%Y", "%Y%m%d", "%d %b %Y", "%B %d, %Y"])
        days = (date(1890, 1, 1) + timedelta(random.randrange(90_000)) for _ in range(70))
        cells += [day.strftime(usual) + time for day in days]
    return cells


def words(random):
    return random.sample(WORDS, 120)


COLUMNS = {
    "text": (Column("v"), words),
    "text rules": (Column("v", blank=False, max_length=3, pattern="^[a-z0-9]"), words),
    "text as is": (Column("v", strip=False, null_values=["NA", "1"], default="-"), words),
    "text set": (Column("v", null=False, allowed_values=["t", "True", "yes"]), words),
    "bool": (BooleanColumn("v"), words),
    "bool words": (BooleanColumn("v", true_values="ja", false_values=["nei", "NA"]), words),
    "bool empty": (BooleanColumn("v", false_values=["", "no"], null_values="t"), words),
    "int": (IntColumn("v", decimal=".", min_value=0), numbers),
    "int comma": (IntColumn("v", decimal=",", null=False, null_values=["7", "?"]), numbers),
    "float": (FloatColumn("v", decimal=".", max_value=100, default=1), numbers),
    "float comma": (FloatColumn("v", decimal=",", allowed_values=[7, 0.5, 1234]), numbers),
    "decimal": (DecimalColumn("v", decimal=".", min_value="0.5"), numbers),
    "decimal places": (DecimalColumn("v", decimal=",", places=2, min_value="0,5"), numbers),
    "decimal whole": (DecimalColumn("v", decimal=".", places=0), numbers),
    "decimal fine": (DecimalColumn("v", decimal=".", places=30), numbers),
    "date": (DateColumn("v", dayfirst=True, min_value="2000-01-01"), moments),
    "date month first": (DateColumn("v", dayfirst=False), moments),
    "date format": (DateColumn("v", date_format="%d/%m/%Y"), moments),
    "date compact": (DateColumn("v", date_format="%Y%m%d"), moments),
    "date named": (DateColumn("v", date_format="%d %b %Y"), moments),
    "datetime": (DateTimeColumn("v", dayfirst=True), moments),
    "datetime bound": (DateTimeColumn("v", dayfirst=False, max_value="2024-01-31 10:30"), moments),
    "datetime zone": (DateTimeColumn("v", dayfirst=True, default_tz="Europe/Oslo"), moments),
    "datetime offset": (DateTimeColumn("v", dayfirst=True, default_tz=EAST), moments),
    "datetime format": (DateTimeColumn("v", datetime_format="%Y-%m-%d %H:%M:%S"), moments),
}


def shown(value):
    """Equal for values of one type, size and offset. A column's decimals share a scale."""
    if isinstance(value, datetime):
        return value.isoformat()
    return value if isinstance(value, Decimal) else repr(value), type(value)


def scalar(column, cell):
    value = None
    try:
        value = column.fix_value(column.cast(cell))
        column.check_value(value)
    except phaser.DataException as error:
        return shown(value), (error.code, error.remark)
    return shown(value), None


def check_agreement(column, cells, chunk_rows, source=None):
    source = [{"v": cell} for cell in cells] if source is None else source
    result = run(source, columns=column, policy="warn", chunk_rows=chunk_rows)
    events = result.events.select("row_num", "code", "message").rows()
    problems = {number: (code, message.split("; ", 1)[1]) for number, code, message in events}
    assert len(problems) == len(events)
    vector = [(shown(r["v"]), problems.get(n)) for n, r in enumerate(result.to_records(), 1)]
    pairs = zip(cells, vector, (scalar(column, cell) for cell in cells), strict=True)
    assert [(cell, ours, theirs) for cell, ours, theirs in pairs if ours != theirs] == []


@pytest.mark.parametrize("name", COLUMNS)
@settings(max_examples=settings().max_examples // 25)
@given(seed=st.integers(), chunk_rows=st.sampled_from([1000, 130, 30]))
def test_on_text(name, seed, chunk_rows):
    column, cells_for = COLUMNS[name]
    random = Random(seed)
    cells = cells_for(random) + ODD
    random.shuffle(cells)
    check_agreement(column, cells, chunk_rows)


@pytest.mark.parametrize("name", COLUMNS)
def test_on_values_that_have_a_type(name):
    column, _ = COLUMNS[name]
    for cells in TYPED:
        check_agreement(column, [*cells, None], 4)
    check_agreement(column, [cell for cells in TYPED for cell in cells], 9)


@pytest.mark.parametrize("name", ["text", "text as is", "bool", "int", "float", "decimal", "date"])
@pytest.mark.parametrize(
    "series",
    [
        pl.Series([1, 0, None, 200], dtype=pl.UInt8),
        pl.Series([2**64 - 1, 1], dtype=pl.UInt64),
        pl.Series([0.1, 2.0, float("nan")], dtype=pl.Float32),
        pl.Series(["1", " 2", "x", "", None, "NA"], dtype=pl.Categorical),
        pl.Series([datetime(2024, 1, 31, 5)], dtype=pl.Datetime("ns")),
        pl.Series([[1], None]),
        pl.Series([None, None]),
    ],
    ids=lambda series: str(series.dtype.base_type()),
)
def test_on_other_polars_types(name, series):
    check_agreement(COLUMNS[name][0], series.to_list(), 3, series.to_frame("v"))


@pytest.mark.parametrize("kind", [IntColumn, FloatColumn, DecimalColumn, DateColumn])
@settings(max_examples=settings().max_examples // 10)
@given(seed=st.integers(), size=st.sampled_from([3, 10, 200]))
def test_inferred_conventions_are_the_same_for_any_chunk_size(kind, seed, size):
    def outcome(column, chunk_rows):
        result = run(rows, columns=column, policy="warn", chunk_rows=chunk_rows)
        kept = result.to_records() if result.success else None
        return kept, result.events.select("row_num", "code", "message").rows()

    random = Random(seed)
    cells = (moments if kind is DateColumn else numbers)(random)
    unwanted = random.choice([",", ".", "1/31", "31"])
    rows = [{"v": cell} for cell in random.sample(cells, size) if unwanted not in cell]
    assert outcome(kind("v"), 1 + size // 4) == outcome(kind("v"), 1000)
