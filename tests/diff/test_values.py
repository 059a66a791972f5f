from datetime import UTC, date, datetime, time
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phaser import diff_tables

NOON = datetime(2024, 1, 2, 12)
SAME = [
    (5, 5.0), ("5", "5.0"), ("5", 5.0), ("2.50", 2.5), (Decimal("2.50"), "2.5"), (".5", 0.5),
    ("-0", 0), (-0.0, "0.00"), (".0", 0), ("100.", 100), ("-.50", "-0.5"), (1e-7, "0.0000001"),
    ("1e-07", 1e-7), (1e22, 10**22), ("1.5E3", 1500), (10**30, str(10**30)),
    (None, ""), (float("nan"), None), (float("nan"), float("nan")), (Decimal("NaN"), ""),
    (float("nan"), "NaN"), (None, None),
    (float("inf"), float("inf")), (True, "true"), (False, "FALSE"), ("True", "TRUE"),
    (date(2024, 1, 2), "2024-01-02"), (date(2024, 1, 2), datetime(2024, 1, 2)),
    (NOON, "2024-01-02T12:00:00"), (NOON, "2024-01-02 12:00"), (NOON, "2024-01-02 12:00:00.000"),
    (NOON.replace(microsecond=500_000), "2024-01-02T12:00:00.5"), (time(9, 30), "09:30:00"),
    (NOON.replace(tzinfo=UTC), "2024-01-02T12:00:00Z"),
    (NOON.replace(tzinfo=UTC), "2024-01-02T14:00:00+02:00"),
    (NOON.replace(tzinfo=UTC), NOON.replace(hour=13, tzinfo=ZoneInfo("Europe/Oslo"))),
    ([1, 2], [1.0, 2]), ([1, "a"], '[1,"a"]'), ({"a": 1, "b": [2]}, {"b": [2], "a": 1}),
    ({"a": 1, "b": None}, {"a": 1}),
]  # fmt: skip
DIFFERENT = [
    ("007", 7), ("007", "7"), ("00.5", "0.5"), ("+44", 44), ("1E5", 100_000), ("100", "1"),
    ("10.0", "1"), ("12345678901234567890", "12345678901234567891"), (2**53 + 1, float(2**53)),
    ("12345678901234567890", "1.23457E+19"), (0.1 + 0.2, 0.3), ("1,200", 1200), ("a", "A"),
    ("a", "a "), (" ", None), ("NA", None), (0, None), (False, None), (True, 1), ("yes", True),
    ("02/01/2024", date(2024, 1, 2)), (NOON, date(2024, 1, 2)), (NOON, NOON.replace(tzinfo=UTC)),
    ("2024-01-02T12:00:00.000000001Z", "2024-01-02T12:00:00Z"), ([], None), ([1, 2], [2, 1]),
    ("2024-13-02T12:00:00Z", "2024-14-02T12:00:00Z"), (["5"], [5]), ("[a", "[b"),
    ([10**20], [10**20 + 1]), ("[1e999999999]", "[2e999999999]"), (b"a", b"b"),
]  # fmt: skip


def changed(old, new):
    rows = (
        [{"id": index, "value": value} for index, value in enumerate(side)] for side in (old, new)
    )
    return diff_tables(*rows, key="id").cells_changed


@pytest.mark.parametrize(("old", "new"), SAME)
def test_another_spelling_is_no_change(old, new):
    assert changed([old], [new]) == 0


@pytest.mark.parametrize(("old", "new"), DIFFERENT)
def test_another_value_is_a_change(old, new):
    assert changed([old], [new]) == 1


def test_a_cell_is_judged_alike_among_others():
    old, new = zip(*SAME, *DIFFERENT, strict=True)

    assert changed(old, new) == changed(new, old) == len(DIFFERENT)


@given(st.lists(st.tuples(*[st.from_regex(r"-?(0|10?)(\.[01]{1,2})?", fullmatch=True)] * 2)))
def test_numbers_compare_as_decimals_do(pairs):
    old, new = [a for a, _ in pairs], [b for _, b in pairs]

    assert changed(old, new) == sum(Decimal(a) != Decimal(b) for a, b in pairs)


@given(st.lists(st.floats(allow_nan=False) | st.datetimes()))
def test_a_value_equals_its_own_text(values):
    assert changed(values, list(map(str, values))) == 0
