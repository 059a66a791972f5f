import json
from pathlib import Path

import polars as pl
import pytest

from phaser import (
    Column,
    DataException,
    IntColumn,
    Phase,
    Pipeline,
    derive,
    filter_rows,
    row_step,
    sort_by,
)


@pytest.mark.parametrize("save_format", ["csv", "parquet"])
def test_a_report_a_trace_and_a_diff(sales, spark, report, command, ends, save_format):
    def tax(row):
        return {**row, "tax": row["price"] / 4}

    pipeline = sales(save_format=save_format)
    steps = [filter_rows(pl.col("town") != "Test"), row_step(tax)]
    pipeline.phases = [pipeline.phases[0], Phase("Tax", steps)]

    pipeline.run(spark=spark)

    page = report()
    assert "Succeeded, with 2 rows rejected" in page.text
    assert page.marked == ["6;molde", "free", "someday"]
    assert "2 bergen 30/01/2024" in page.text
    assert [ends(row)[0].partition(". ")[0] for row in range(1, 7)] == [
        "Written to out.csv.",
        "Rejected in Clean",
        "Written to out.csv.",
        "Filtered out in Tax.",
        "Written to out.csv.",
        "Malformed, so rejected in Clean",
    ]
    assert "tax: added, '1.25'" in command("trace", "work", 3)
    assert command("trace", "work", "--line", 4) == command("trace", "work", 2)
    clean, taxed, _ = json.loads(command("diff", "work", "--json"))
    assert "no copy of the source" in clean["not_compared"]
    assert (taxed["rows_removed"], taxed["columns_added"]) == (1, ["tax"])


def test_rows_in_many_parts_that_are_sorted_and_renumbered(spark, command, ends, report):
    source = spark.range(0, 6, numPartitions=3).selectExpr("id as n", "concat('0', id) as code")
    phases = [
        Phase("Read", columns=Column("code")),
        Phase("Sort", [sort_by("n", descending=True)], IntColumn("code")),
        Phase("Count", [filter_rows(pl.col("n") != 3)], renumber=True),
        Phase("Mark", [derive(n=pl.col("n") * 10)]),
    ]

    Pipeline("work", source, phases).run(spark=spark)

    assert len(list(Path("work/Read_output.csv").glob("part-*"))) > 1
    assert "code: '01' -> '1'" in command("trace", "work", 2)
    assert "Rows were put in another order." in command("diff", "work")
    assert "give a new number and --phase" in ends(2)[0]
    assert ends(4) == ["Filtered out in Count."]
    assert "n: '5' -> '50'" in command("trace", "work", 1, "--phase", "Mark")
    assert "6 rows changed" in report().text


@pytest.mark.parametrize("error", [KeyError, OSError])
def test_the_users_line_comes_back_from_the_executors(spark, report, error):
    @row_step
    def broken(row):
        raise error("no")

    with pytest.raises((OSError, DataException)):
        Pipeline("work", [{"n": 1}], [Phase("Only", [broken])]).run(spark=spark)

    line = broken.function.__code__.co_firstlineno + 2
    assert f"{error.__name__} raised at test_spark_runs.py, line {line}, in broken" in report().text


def test_a_missing_source_takes_the_place_of_the_last_run(spark, report):
    pipeline = Pipeline("work", "in.csv", output="out.csv")
    Path("in.csv").write_text("n,m\n1,2\n")
    pipeline.run(spark=spark)
    Path("in.csv").rename("late.csv")

    with pytest.raises(FileNotFoundError):
        pipeline.run(spark=spark)

    assert "Failed while reading" in report().text
    assert [part.read_text() for part in Path("out.csv").glob("part-*")] == ["n,m\n1,2\n"]
    Path("late.csv").rename("in.csv")
    assert pipeline.run(spark=spark).rows_written == 1
