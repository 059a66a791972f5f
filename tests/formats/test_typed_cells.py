"""A number, date or boolean in a file stays one, whatever conventions its column has for text."""

import json
from datetime import date, datetime
from decimal import Decimal

import pytest
from formats.reading import file_of, refusal, rows, workbook

from phaser import (
    BooleanColumn,
    Column,
    Contract,
    DateColumn,
    DateTimeColumn,
    DecimalColumn,
    FloatColumn,
    IntColumn,
    Phase,
    Pipeline,
    row_step,
)
from phaser.cli import main

DAY = date(2024, 2, 3)


def sheet(values):
    return workbook([["key", "v"], *(["k", value] for value in values)])


CASES = [
    (FloatColumn("v"), [1.125, "12,5"], [1.125, 12.5]),
    (FloatColumn("v", decimal=","), [1.125, "1.125", 2.5, 4, None], [1.125, 1125, 2.5, 4, None]),
    (DecimalColumn("v", decimal=","), [1.125, "2,5"], [Decimal("1.125"), Decimal("2.5")]),
    (FloatColumn("v", decimal=",", null_values="-9"), [1.125, -9], [1.125, None]),
    (BooleanColumn("v", true_values="ja", false_values="nein"), [True, "nein"], [True, False]),
    (DateColumn("v", date_format="%d/%m/%Y"), [DAY, "03/02/2024", None], [DAY, DAY, None]),
    (DateColumn("v", date_format="%Y-%d-%m"), [DAY, "2024-03-02"], [DAY, DAY]),
    (DateColumn("v", date_format="%Y%m%d"), [20240203, DAY], [DAY, DAY]),
    (
        DateTimeColumn("v", datetime_format="%d.%m.%Y %H:%M"),
        [datetime(2024, 2, 3, 10, 5), "03.02.2024 11:00"],
        [datetime(2024, 2, 3, 10, 5), datetime(2024, 2, 3, 11)],
    ),
]


@pytest.mark.parametrize(("column", "cells", "expected"), CASES)
def test_in_the_first_phase(column, cells, expected):
    assert [row["v"] for row in rows(sheet(cells), "in.xlsx", columns=[column])] == expected


@pytest.mark.parametrize(("column", "cells", "expected"), CASES)
def test_in_a_later_phase_while_earlier_steps_see_text(column, cells, expected):
    @row_step
    def look(row):
        return {**row, "seen": row["v"] + ""}

    phases = [Phase("First", [look]), Phase("Second", columns=[column])]
    records = Pipeline(source=file_of(sheet(cells), "in.xlsx"), phases=phases).run().to_records()

    assert [row["v"] for row in records] == expected
    assert [row["seen"] for row in records] == [row["v"] for row in rows(sheet(cells), "in.xlsx")]


@pytest.mark.parametrize(("column", "cells", "expected"), CASES[:5])
def test_in_json(column, cells, expected):
    content = json.dumps([{"v": cell} for cell in cells])
    assert [row["v"] for row in rows(content, "in.json", columns=[column])] == expected


def test_a_number_cell_says_nothing_of_the_mark_in_text():
    records = rows(sheet([2.5, "12,5", "1,125"]), "in.xlsx", columns=[FloatColumn("v")])
    assert [row["v"] for row in records] == [2.5, 12.5, 1.125]


def test_a_fraction_is_no_whole_number():
    event = refusal(sheet([1.125]), "in.xlsx", columns=[IntColumn("v", decimal=",")])
    assert (event["code"], event["value"]) == ("cast", "1.125")


def test_a_custom_cast_gets_text():
    class Weight(FloatColumn):
        def cast(self, value):
            return super().cast(value[:-2] if value.endswith("kg") else value)

    records = rows(sheet([1.125, "2,5kg"]), "in.xlsx", columns=[Weight("v", decimal=",")])
    assert [row["v"] for row in records] == [1.125, 2.5]


def test_a_text_column_gets_text():
    records = rows(sheet([1.125, "12,5", DAY]), "in.xlsx", columns=[Column("v")])
    assert [row["v"] for row in records] == ["1.125", "12,5", "2024-02-03"]


def test_an_optional_column_does_not_choose_the_sheet():
    book = workbook([["id"], [1]], [["id", "note"], [2, "x"]], [["note"], ["y"]])
    columns = [IntColumn("id"), Column("note", required=False)]
    assert "'Sheet1', 'Sheet2'. Say which with sheet=" in (
        refusal(book, "in.xlsx", columns=columns)["message"].replace(" and", ",")
    )


def test_a_column_that_a_step_renames():
    @row_step
    def rename(row):
        return {"fee": row["v"], "was": row["v"]}

    phases = [Phase("First", [rename]), Phase("Second", columns=FloatColumn("fee", decimal=","))]
    result = Pipeline(source=file_of(sheet([1.125, "2,5"]), "in.xlsx"), phases=phases).run()

    assert result.to_polars().rows() == [(1.125, "1.125"), (2.5, "2,5")]
    assert str(result.to_polars()["was"].dtype) == "String"


@pytest.mark.parametrize("dtype", ["Float64", ["Int64", "Float64"]])
def test_a_column_that_a_contracts_schema_types(dtype):
    source = file_of(sheet([1.125, "12,5"]), "in.xlsx")
    contract = Contract("fees", schema={"key": "String", "v": dtype})
    records = Pipeline(source=source, source_contract=contract).run().to_records()
    assert [row["v"] for row in records] == [1.125, 12.5]


def test_a_later_phase_surveys_only_text_and_can_be_resumed(tmp_path):
    (source := tmp_path / "in.xlsx").write_bytes(sheet([2.5, "12,5", "1,125"]))
    phases = [Phase("First", columns=Column("key")), Phase("Second", columns=FloatColumn("v"))]
    for start in (None, "Second"):
        result = Pipeline(tmp_path / "work", source, phases).run(from_phase=start)
        assert [row["v"] for row in result.to_records()] == [2.5, 12.5, 1.125]


def test_the_check_command(tmp_path):
    (source := tmp_path / "in.xlsx").write_bytes(sheet([1.125, "1,5"]))
    (contract := tmp_path / "c.yaml").write_text(
        "metadata: {name: c, version: 1.0.0}\n"
        "json_schema: {properties: {v: {type: number, maximum: 2}}}"
    )
    assert main(["check", str(contract), str(source)]) == 0
