"""Text that nobody converted is read as its whole column decides, though one part has the proof."""

import json
from pathlib import Path

import pytest
import xlsxwriter
from engines import assert_same, outcome, same_everywhere

from phaser import Contract, Phase, Pipeline

LOANS = """\
day;fee;code
01/02/2024;1.250;10
03/01/2024;2.000;x
02/02/2024;900;x
01/01/2024;5;x
13/01/2024;8,5;9
05/01/2024;1.000;2
04/01/2024;7;30
02/01/2024;3;4
"""


def transformed(spark, source, operations, more_steps=""):
    """The result on Spark, in parts of two rows, once it is known to be the local one."""
    Path("p.yaml").write_text(
        f"on_error: skip\nsteps:\n- {{id: in, type: extract, source: {source}}}\n{more_steps}"
        f"- {{id: t, type: transform, input: in, operations: {operations}}}\n"
    )
    local = Pipeline.from_file("p.yaml", working_dir="memory").run(check=False)
    pipeline = Pipeline.from_file("p.yaml", working_dir="spark", chunk_rows=2)
    result = pipeline.run(check=False, spark=spark)
    assert_same(outcome(result), outcome(local))
    return result


def observed(spark, source, *rules):
    named = [{"name": str(n), "severity": "info", **rule} for n, rule in enumerate(rules)]
    result = same_everywhere(spark, [Phase("P", contract=Contract("c", quality=named))], source)
    return [found.observed for found in result.quality_reports[0].outcomes]


@pytest.fixture
def loans():
    Path("loans.csv").write_text(LOANS)
    return "loans.csv"


def test_sql_and_sorting(spark, loans):
    result = transformed(spark, loans, "[filter: fee > 4, sort: [code, day]]")

    assert result.to_polars()["fee"].to_list() == [
        "1.000",
        "8,5",
        "1.250",
        "7",
        "5",
        "2.000",
        "900",
    ]


def test_quality_rules(spark, loans):
    assert observed(
        spark,
        loans,
        {"rule": "sum", "column": "fee"},
        {"rule": "min", "column": "code"},
        {"type": "expression", "expression": "fee < 1000"},
        {"type": "expression", "expression": "day < '2024-02-01'"},
    ) == [5173.5, None, 3, 2]


def test_a_lookup_reads_its_keys_and_what_it_adds(spark, loans):
    Path("rates.csv").write_text("day;rate\n2024-02-01;1.500\n2024-01-03;2\n2030-01-01;0,5\n")
    side = (
        "- {id: file, type: extract, source: rates.csv}\n"
        "- {id: rates, type: transform, input: file, operations: [convert: {day: date}]}\n"
    )

    operations = "[lookup: {input: rates, on: day}, filter: rate > 1, sort: rate]"
    result = transformed(spark, loans, operations, side)

    assert result.to_polars()["day", "rate"].rows() == [
        ("03/01/2024", "2"),
        ("01/02/2024", "1.500"),
    ]


def test_a_column_that_is_half_dates_and_half_numerals(spark):
    Path("in.csv").write_text("a\n1\n2\n5 Jan 2024\n6 Jan 2024\n")

    assert "not plainly dates" in transformed(spark, "in.csv", "[sort: a]").events["message"][0]


def test_numbers_among_text_in_json(spark):
    cells = [1, 2, 3, "1,250", 0.125, None, "0,5"]
    Path("in.jsonl").write_text("\n".join(json.dumps({"a": cell}) for cell in cells))

    assert observed(spark, "in.jsonl", {"rule": "sum", "column": "a"}) == [7.875]


def test_numbers_among_text_in_a_sheet(spark):
    with xlsxwriter.Workbook("in.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["a", 10, 1.125, "2,500", 3, "0,5", "9"])

    result = transformed(spark, "in.xlsx", "[sort: a, filter: a > 1]")

    assert result.to_polars()["a"].to_list() == ["1.125", "2,500", "3", "9", "10"]


@pytest.mark.parametrize(
    ("day", "advice"), [("01/02/2024", "dayfirst: true"), ("N/A", "(null: false)")]
)
def test_advice_is_spelt_as_in_yaml(spark, day, advice):
    Path("in.csv").write_text(f"day\n{day}\n2024-01-01\n")

    result = transformed(spark, "in.csv", "[convert: {day: {type: date, null: false}}]")

    assert advice in result.events["message"][0]


@pytest.mark.parametrize(
    "operations",
    [
        "[filter: a > 1, convert: {a: float}]",
        "[filter: a > 1, rename: {a: b}, convert: {b: float}]",
        "[filter: a > 1, filter: a > 2000]",
    ],
)
def test_a_decimal_comma_whose_proof_was_left_out_is_not_taken_for_thousands(spark, operations):
    Path("in.csv").write_text('id,a\n1,"0,5"\n2,"2,500"\n3,3\n')

    result = transformed(spark, "in.csv", operations)

    assert [problem.code for problem in result.problems] == ["ambiguous"]


def test_floats_add_up_as_they_are_spelt(spark):
    rows = [{"x": x} for x in (0.1, 0.2, 1e-20, 0.7, -1e-20, -1.0, 0.3)]
    assert observed(spark, rows, {"rule": "sum", "column": "x"}) == [0.3]


def test_numbers_mixed_with_numerals_sort_by_value(spark):
    Path("in.json").write_text(json.dumps([{"a": a} for a in ("10", "9", 2, 30, "1", 4)]))
    result = transformed(spark, "in.json", "[sort: [a]]")
    assert [row["a"] for row in result.to_records()] == ["1", 2, 4, "9", "10", 30]
