from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest

from phaser import diff_tables


def column_of(init, cells, header="value", delimiter=","):
    rows = [["id", header], *enumerate(cells)]
    code, _ = init(init.write(rows, delimiter=delimiter))
    return code, pl.read_parquet("out.parquet")[header].to_list()


@pytest.mark.parametrize(
    ("cells", "declared", "values"),
    [
        (["1", "-20", " 0 "], 'IntColumn("value", null=False)', [1, -20, 0]),
        (["0", "1"], "IntColumn", [0, 1]),
        (["+3", "-2"], "IntColumn", [3, -2]),
        (["1", "NA", ""], 'IntColumn("value", null_values=["NA"])', [1, None, None]),
        (["1,234", "1,234,567"], 'IntColumn("value", null=False, decimal=".")', [1234, 1234567]),
        (["1.0", "2"], "FloatColumn", [1.0, 2.0]),
        (["1.234", "2.345"], "FloatColumn", [1.234, 2.345]),
        (["1e-07", "1.5e+300"], "FloatColumn", [1e-7, 1.5e300]),
        (["1,5", "1,234"], 'decimal=","', [1.5, 1.234]),
        (["$1,200.50", "($3)"], "# Reads '$1,200.50' as 1200.50.", [Decimal("1200.5"), -3]),
        (["0.1234567890123456789"], "DecimalColumn", [Decimal("0.1234567890123456789")]),
        (["Yes", "no"], "BooleanColumn", [True, False]),
        (["2024-01-02"], 'DateColumn("value", null=False)', [date(2024, 1, 2)]),
        (["01/02/2024", "31/01/2024"], "dayfirst=True", [date(2024, 2, 1), date(2024, 1, 31)]),
        (["01/02/2024", "01/31/2024"], "dayfirst=False", [date(2024, 1, 2), date(2024, 1, 31)]),
        (["2024-01-02", "2024-01-02 03:04"], "DateTimeColumn",
         [datetime(2024, 1, 2), datetime(2024, 1, 2, 3, 4)]),
    ],
)  # fmt: skip
def test_types(init, cells, declared, values):
    code, found = column_of(init, cells)

    assert declared in code
    assert found == values


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "12"], ["-01", "2"], ["00.5"], ["+4712345678", "-1"], ["+44", "+1"], ["(1)", "2"],
        ["5551234567", "5557654321"], ["555 123 456"], ["1234567890123456", "1"], ["1E5", "22"],
        ["NA", "NO"], ["NA", ""], ["F", "F"], ["F", "N", "Y"], ["1", "y", "n"], ["$5", "€5"],
        ["192.168.100.200"], ["1,234", "12"], ["01/02/2024", "03/04/2024"], ["inf", "1"],
        ["13/01/2024", "01/13/2024"], ["01/02/2024", "soon"], ["1e-999", "1"], ["1,5", "1.5"],
        ["2024-01-02T03:04:05.123456789"], ["2024-01-02 03:04", "2024-01-02 03:04Z"],
        [" padded ", "x"], ["1." + "1" * 50], [*map(str, range(3000)), "x"], ["01/02/24"],
    ],
    ids=lambda cells: "|".join(cells[:3]),
)  # fmt: skip
def test_what_a_type_would_change_or_guess_stays_text(init, cells):
    code, found = column_of(init, cells)

    assert ' Column("value"' in code
    assert [cell or "" for cell in found] == cells


def test_a_cell_that_spoils_a_type_is_named(init):
    assert "# Mostly numbers, but 'many' is not." in column_of(init, ["1", "many", "3"])[0]
    days = ["2024-02-28", "2024-02-29", "2024-02-30"]
    assert "# Mostly dates, but '2024-02-30' is not." in column_of(init, days)[0]


def test_an_open_question_names_its_option(init):
    assert "dayfirst" in column_of(init, ["01/02/2024"])[0]
    code, found = column_of(init, ["1.234"], delimiter=";")
    assert "could be in the thousands" in code
    assert found == ["1.234"]


@pytest.mark.parametrize(("header", "value"), [("homeZip", "10115"), ("hotel", 10115)])
def test_a_name_can_tell_a_code(init, header, value):
    assert column_of(init, ["10115"], header)[1] == [value]


def test_a_typed_file_keeps_its_values(init):
    frame = pl.DataFrame(
        {
            "small": pl.Series([1, None], dtype=pl.Int8),
            "huge": pl.Series([2**64 - 1, 1], dtype=pl.UInt64),
            "single": pl.Series([0.1, 2], dtype=pl.Float32),
            "endless": [float("inf"), float("nan")],
            "price": [Decimal("1.50"), None],
            "day": [date(2024, 1, 2), None],
            "fine": pl.Series([1, 2], dtype=pl.Datetime("ns")),
            "tags": [["a"], []],
            "kind": pl.Series([" a", "b"], dtype=pl.Categorical),
            "nothing": [None, None],
        }
    )
    frame.write_parquet("in.parquet")

    code, _ = init("in.parquet")

    for declared in ('IntColumn("small")', 'DecimalColumn("price")', 'DateColumn("day")'):
        assert declared in code
    assert not diff_tables(frame, "out.parquet").has_changes


def test_json_keeps_its_values(init):
    Path("in.json").write_text(
        '[{"n": 1, "mixed": " a", " ": 1, "on": "2024-01-02", "deep": {"a": [1]}},'
        ' {"n": 2.5, "mixed": 7, "late": true}]'
    )

    code, _ = init("in.json")

    for declared in ('FloatColumn("n"', 'DateColumn("on")', 'BooleanColumn("late")'):
        assert declared in code
    assert not diff_tables("in.json", "out.parquet").has_changes
