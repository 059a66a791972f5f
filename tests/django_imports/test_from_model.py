from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import pytest
from django.test.utils import CaptureQueriesContext, override_settings
from django_imports.models import Product, Sample, Supplier
from running import apply, messages, reported, rows_after, run, values

from phaser import DecimalColumn, PhaserError
from phaser.django import ModelColumn, columns_from_model, save_to_model

GOOD = {
    "size": ("S", "S"),
    "shelf": ("ACME", "ACME"),
    "grade": ("2", 2),
    "pair": ("10", 10),
    "age": ("18", 18),
    "nick": (" ab ", "ab"),
    "email": ("a@example.com", "a@example.com"),
    "text": ("NULL", "NULL"),
    "country": ("na", "NA"),
    "big": (str(2**63 - 1), 2**63 - 1),
    "ratio": ("1,200.5", 1200.5),
    "amount": ("-999.9", Decimal("-999.9")),
    "flag": ("no", False),
    "day": ("31.01.2024", date(2024, 1, 31)),
    "moment": ("2024-07-01 12:00", datetime(2024, 7, 1, 10, tzinfo=UTC)),
    "clock": ("9:30", time(9, 30)),
    "span": ("1 02:00:00", timedelta(hours=26)),
    "token": ("0" * 31 + "A", UUID(int=10)),
    "address": ("2001:0::0:01", "2001::1"),
    "data": ('{"a": [1, true]}', {"a": [1, True]}),
    "level": ("7", 7),
    "maker": ("007", "007"),
}


def column(name, model=Sample):
    [only] = columns_from_model(model, name)
    return only


def test_which_fields_get_columns_and_no_query_is_made(db):
    with CaptureQueriesContext(db) as queries:
        assert [c.name for c in columns_from_model(Sample)] == list(GOOD)
        columns = {c.name: c for c in columns_from_model(Product, exclude="barcode")}
    assert not queries

    assert list(columns) == ["sku", "supplier", "name", "price", "stock", "ends"]
    assert [name for name, c in columns.items() if c.required] == ["sku", "supplier", "price"]
    assert isinstance(columns["supplier"], ModelColumn)
    assert isinstance(columns["price"], DecimalColumn)
    assert [c.name for c in columns_from_model(Sample, ["secret", "pk"])] == ["secret", "id"]


@pytest.mark.parametrize("passes", [0, 1, 2], ids="cast {} times".format)
def test_every_type_reaches_the_database(db, passes):
    rows = [{name: text for name, (text, _) in GOOD.items()}, dict.fromkeys(GOOD, "")]
    expected = {name: value for name, (_, value) in GOOD.items()}
    for _ in range(passes):
        rows = rows_after(rows, columns=columns_from_model(Sample))
        assert rows[0] == expected

    rows_after(rows, save_to_model(Sample), columns=column("maker"))

    full, empty = Sample.objects.order_by("pk")
    stored = {name: full.serializable_value(name) for name in GOOD}
    assert stored == expected | ({} if passes else {"nick": " ab "})
    assert (empty.nick, empty.grade, empty.data, empty.maker) == ("", None, None, None)
    assert (empty.level, empty.double, empty.token.version) == (3, 6, 4)


def test_every_type_can_be_updated(db):
    Sample.objects.create(pk=1)
    row = {"id": 1} | {name: value for name, (_, value) in GOOD.items()}

    first, second = (
        run([row], save_to_model(Sample, "pk"), columns=column("maker")).extras for _ in range(2)
    )

    assert {name: Sample.objects.get().serializable_value(name) for name in row} == row
    assert first["save_to_model"]["Sample"]["updated"] == 1
    assert second["save_to_model"]["Sample"]["unchanged"] == 1


@pytest.mark.parametrize(
    ("name", "cell", "code", "words"),
    [
        ("size", "Small", "allowed_values", "one of 'S', 'L'"),
        ("shelf", "X", "check_value", "Value 'X' is not a valid choice."),
        ("grade", "3", "allowed_values", "one of '1', '2'"),
        ("pair", "3", "check_value", "pair: found '3'; 3 is odd."),
        ("pair", "12", "max_value", "10"),
        ("age", "17", "check_value", "Adults only."),
        ("nick", "a", "min_length", "2"),
        ("nick", "abcdef", "max_length", "5"),
        ("email", "a@", "check_value", "Enter a valid email address."),
        ("text", "a\0b", "cast", "NUL"),
        ("country", "abc", "max_length", "2"),
        ("big", str(2**63), "cast", "64 bits"),
        ("ratio", "inf", "cast", "a number"),
        ("amount", "1.25", "cast", "1 decimal places"),
        ("amount", "1000", "max_value", "999.9"),
        ("flag", "maybe", "cast", "true"),
        ("moment", "2024-03-31 02:30", "cast", "Europe/Oslo"),
        ("clock", "25:00", "cast", "invalid time"),
        ("clock", "10:00+02:00", "cast", "without an offset"),
        ("span", "9" * 30, "cast", "the field accepts"),
        ("address", "1.2.3", "cast", "valid IPv4 or IPv6"),
        ("data", "{oops", "cast", "expected JSON"),
        ("maker", "7", "check_values", "the code of an existing supplier"),
    ],
)
def test_bad_cells(db, name, cell, code, words):
    result = apply(column(name), [cell, GOOD[name][0], ""])

    assert reported(result, "row_num", "code") == [(1, code)]
    assert words in messages(result)[0]


def test_integer_ranges_are_the_databases(db):
    result = apply(column("stock", Product), ["-1", "32767", "32768"])

    beyond = [(3, "max_value")] if db.vendor == "postgresql" else []
    assert reported(result, "row_num", "code") == [(1, "min_value"), *beyond]


def test_required_unique_and_foreign_keys(db):
    rows = [("A", 1, "1"), ("A", 1, "1"), ("", 1, "1"), ("B", 3, "1"), ("C", "", "1"), ("D", 2, "")]
    source = [dict(zip(["SKU", "Supplier ID", "Price"], row, strict=True)) for row in rows]

    result = run(source, columns=columns_from_model(Product))

    assert sorted(reported(result, "row_num", "column", "code")) == [
        (2, "sku", "unique"),
        (3, "sku", "null"),
        (4, "supplier", "check_values"),
        (5, "supplier", "null"),
        (6, "price", "null"),
    ]


def test_a_default_fills_empty_cells_but_not_an_absent_column(db):
    assert values(column("stock", Product), ["", "0"]) == [5, 0]
    assert values(column("active", Supplier), ["", "no"]) == [True, False]
    assert rows_after([{"x": 1}], columns=column("stock", Product)) == [{"x": 1, "stock": None}]


def test_without_time_zones(db):
    with override_settings(USE_TZ=False):
        cells = ["2024-07-01 12:00", "2024-07-01T12:00Z"]
        assert values(column("moment"), cells[:1]) == [datetime(2024, 7, 1, 12)]
        rows_after([{"moment": cell} for cell in cells], save_to_model(Sample))
        hours = [sample.moment.replace(tzinfo=None) for sample in Sample.objects.order_by("pk")]
    assert hours[1] - hours[0] == timedelta(hours=2)


def test_options_replace_the_models(db):
    options = {"price": {"decimal": ",", "rename": "pris"}, "supplier": {"rename": "vendor"}}
    columns = columns_from_model(Product, ["supplier", "price"], options=options)

    assert rows_after([{"vendor": "1", "pris": "1.234"}], columns=columns) == [
        {"supplier": 1, "price": Decimal("1234.00")}
    ]


def test_bad_declarations():
    with pytest.raises(PhaserError, match=r"no field 'prize'.*The nearest is 'price'"):
        columns_from_model(Product, exclude=["prize"])
    with pytest.raises(PhaserError, match="needs a model class, not a QuerySet"):
        columns_from_model(Product.objects.all())
