from datetime import UTC, date, datetime, timedelta, timezone

import numpy as np
import pytest
from running import apply, messages, reported, values

import phaser
from phaser import DateColumn, DateTimeColumn

both = pytest.mark.parametrize("kind", [DateColumn, DateTimeColumn])
DAYS = [
    *("2024-01-31", "2024/01/31", "2024-1-31", "20240131", "31 Jan 2024", "31-JAN-2024"),
    *("January 31, 2024", "31.01.2024", "31/01/2024", "1/31/2024", "31st January 2024"),
]


def days(found):
    return [f"{value.year:04}-{value:%m-%d}" for value in found]


@pytest.mark.parametrize("day", DAYS)
@pytest.mark.parametrize(
    ("time", "hour", "minute"),
    [("", 0, 0), (" 17:05", 17, 5), (" 17:05:00", 17, 5), (" 5:05 PM", 17, 5), ("T07:05:00", 7, 5)],
)
def test_spellings(day, time, hour, minute):
    cell = f" {day}{time} "
    expected = datetime(2024, 1, 31, hour, minute)
    assert values(DateTimeColumn("d"), [cell, cell.strip()]) == [expected] * 2
    assert DateColumn("d").cast(cell) == expected.date()


@both
@pytest.mark.parametrize("chunk_rows", [1, 1000])
@pytest.mark.parametrize(
    ("proof", "first"), [("13/01/2024", "2024-01-12"), ("1/13/2024", "2024-12-01")]
)
def test_a_day_above_12_settles_the_order_for_the_column(kind, chunk_rows, proof, first):
    found = values(kind("d"), ["12/01/2024", "2024-01-02", proof], chunk_rows=chunk_rows)
    assert days(found) == [first, "2024-01-02", "2024-01-13"]


@both
@pytest.mark.parametrize("policy", ["collect", "drop_row", "warn", "stop_now"])
@pytest.mark.parametrize("cells", [["01/02/2024", "03/04/2024"], ["13/01/2024", "01/13/2024"]])
def test_no_order_or_both_orders_stops(kind, policy, cells):
    result = apply(kind("d"), cells, policy=policy)
    assert reported(result) == [("ERROR", None, "ambiguous")]
    assert all(part in messages(result)[0] for part in (cells[0], "dayfirst=", "date_format="))


@both
def test_dates_that_read_the_same_both_ways_need_no_order(kind):
    assert days(values(kind("d"), ["01/01/2024", "5.5.2024"])) == ["2024-01-01", "2024-05-05"]


@both
@pytest.mark.parametrize(("dayfirst", "expected"), [(True, "2024-02-01"), (False, "2024-01-02")])
def test_dayfirst_leaves_iso_dates_alone(kind, dayfirst, expected):
    found = values(kind("d", dayfirst=dayfirst), ["01/02/2024", "2024-01-02"])
    assert days(found) == [expected, "2024-01-02"]


@both
@pytest.mark.parametrize(
    ("cell", "hint"),
    [
        *((cell, "expected a date") for cell in ("5", "1.5", "2024", "10:30", "today", "1" * 20)),
        *((cell, "expected a date") for cell in ("2024-02-30", "2024-01", "2024-01-31 23:59:60")),
        *((cell, "expected a date") for cell in ("31/31/2024", "Jan " + "1" * 20, "2024-01-31 x")),
        *((cell, "in full") for cell in ("March", "March 2024", "5 March", "Monday March 2024")),
        ("45322", "serial number"),
        ("45322.5", "serial number"),
        ("31/01/24", "four-digit year"),
        ("2024-01-31 10:30 EST", "offset"),
        ("2024-01-31 10:30 UTC+3", "offset"),
        ("31 Jan 2024 10:30 GMT+3", "offset"),
    ],
)
def test_nothing_is_guessed(kind, cell, hint):
    result = apply(kind("d"), [cell])
    assert reported(result) == [("WARNING", 1, "cast")]
    assert hint in messages(result)[0]


def test_a_format_is_the_only_spelling_and_needs_four_digits():
    result = apply(
        DateColumn("d", date_format="%d/%m/%Y"), ["01/02/2024", "01/02/24", "2024-02-01"]
    )
    assert [row["d"] for row in result.to_records()] == [date(2024, 2, 1), None, None]
    assert "in the format %d/%m/%Y" in messages(result)[0]


def test_two_digit_years_turn_where_pythons_do():
    found = values(DateColumn("d", date_format="%d/%m/%y"), ["01/02/68", "01/02/69"])
    assert [value.year for value in found] == [2068, 1969]


def test_pm_counts_even_with_a_24_hour_format():
    column = DateTimeColumn("d", datetime_format="%Y-%m-%d %H:%M %p")
    found = values(column, [f"2024-01-31 {t}" for t in ("5:30 PM", "17:30 PM", "12:30 AM")])
    assert [value.hour for value in found] == [17, 17, 0]


@pytest.mark.parametrize("spelling", [None, "%Y-%m-%d %H:%M:%S.%f"])
def test_fractions_of_a_second(spelling):
    cells = ["2024-01-31 10:30:00.123456", "2024-01-31 10:30:00.5"]
    found = values(DateTimeColumn("d", datetime_format=spelling), cells)
    assert [value.microsecond for value in found] == [123456, 500000]


@both
def test_the_ends_of_the_calendar(kind):
    cells = ["9999-12-31", "0001-01-01"]
    assert days(values(kind("d"), cells)) == cells


@pytest.mark.parametrize("chunk_rows", [1, 10])
@pytest.mark.parametrize("default_tz", [None, "Asia/Tokyo"])
def test_offsets_are_kept_as_written(chunk_rows, default_tz):
    cells = ["2024-01-31T23:30:00-05:00", "2024-01-31T00:30:00+05:30", "2024-01-31T10:00:00+00:00"]
    found = values(DateTimeColumn("d", default_tz=default_tz), cells, chunk_rows=chunk_rows)
    assert [value.isoformat() for value in found] == cells
    assert values(DateColumn("d"), cells) == [date(2024, 1, 31)] * 3


@pytest.mark.parametrize(
    ("cell", "spelling", "hours"),
    [
        ("2024-01-31T10:30:00Z", None, 0),
        ("2024-01-31 10:30 UTC", None, 0),
        ("31 Jan 2024 10:30 +0200", None, 2),
        ("Wed, 31 Jan 2024 10:30:00 -0500", None, -5),
        ("31/01/2024 10:30 +02:00", None, 2),
        ("2024-01-31 10:30 +0200", "%Y-%m-%d %H:%M %z", 2),
        ("2024-01-31 10:30 UTC", "%Y-%m-%d %H:%M %Z", 0),
        ("2024-01-31T10:30:00Z", "%Y-%m-%dT%H:%M:%SZ", 0),
    ],
)
@pytest.mark.parametrize("default_tz", [None, "Asia/Tokyo"])
def test_an_offset_is_never_dropped(cell, spelling, hours, default_tz):
    column = DateTimeColumn("d", datetime_format=spelling, default_tz=default_tz)
    expected = datetime(2024, 1, 31, 10, 30, tzinfo=timezone(timedelta(hours=hours)))
    assert values(column, [cell])[0].isoformat() == column.cast(cell).isoformat()
    assert column.cast(cell).isoformat() == expected.isoformat()


def test_times_with_and_without_a_zone_keep_their_clocks():
    found = values(DateTimeColumn("d"), ["2024-01-31T10:00:00Z", "2024-01-31T10:00:00"])
    assert found == [datetime(2024, 1, 31, 10, tzinfo=UTC), datetime(2024, 1, 31, 10)]


def test_a_time_that_clocks_skip_or_repeat_is_a_cell_error():
    cells = ["2024-07-01 02:30:00", "2024-03-31 02:30:00", "2024-10-27 02:30:00"]
    result = apply(DateTimeColumn("d", default_tz="Europe/Oslo"), cells)
    assert reported(result, "row_num", "code") == [(2, "cast"), (3, "cast")]
    assert result.to_records()[0]["d"].isoformat() == "2024-07-01T02:30:00+02:00"


@both
@pytest.mark.parametrize("cell", [date(2024, 1, 31), datetime(2024, 1, 31), 20240131])
def test_cells_that_are_not_text(kind, cell):
    [value] = values(kind("d"), [cell])
    assert (type(value), days([value])) == (date if kind is DateColumn else datetime, [DAYS[0]])


def test_numpy_values():
    cells = [np.datetime64("2024-01-31T10:00", "ns"), np.datetime64("NaT", "ns"), np.array([1, 2])]
    result = apply(DateTimeColumn("d"), cells)
    assert [row["d"] for row in result.to_records()] == [datetime(2024, 1, 31, 10), None, None]
    assert reported(result) == [("WARNING", 3, "cast")]


def test_text_that_is_not_utf8_spoils_only_its_own_cell():
    assert reported(apply(DateColumn("d"), ["\ud800", "1/13/2024"])) == [("WARNING", 1, "cast")]


@both
def test_bounds_are_inclusive(kind):
    column = kind("d", min_value=date(2024, 1, 2), max_value="2024-01-03")
    result = apply(column, [f"2024-01-0{day}" for day in (1, 2, 3, 4)])
    assert reported(result, "row_num", "code") == [(1, "min_value"), (4, "max_value")]


@pytest.mark.parametrize(
    "options",
    [
        {"datetime_format": "dd/mm/yyyy"},
        {"datetime_format": "%Q"},
        {"default_tz": "Mars/Olympus"},
        {"min_value": "01/02/2024"},
        {"min_value": "2024-02-01", "max_value": "2024-01-01"},
        {"min_value": "2024-01-01T00:00Z", "max_value": "2024-02-01"},
    ],
)
def test_bad_declarations_are_refused(options):
    with pytest.raises(phaser.PhaserError, match="Column 'd' has"):
        DateTimeColumn("d", **options)
