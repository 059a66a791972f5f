"""What only a run on Spark has: folders of parts, retries, refusals and bounded events."""

import gc
import json
import threading
from collections import defaultdict
from pathlib import Path

import polars as pl
import pytest
from engines import outcome, rows_in, run_on, same_everywhere

from phaser import (
    DataException,
    ExtraMapping,
    ExtraRecords,
    IntColumn,
    Phase,
    PhaserError,
    Pipeline,
    WarningException,
    batch_step,
    derive,
    row_step,
)

ROWS = [{"n": str(n) if n % 4 else "bad"} for n in range(1, 11)]
NUMBERS = Phase("Numbers", columns=[IntColumn("n")], error_policy="drop_row")


def test_a_task_that_fails_once_counts_once(spark):
    failures = Path("failures").resolve()
    failures.mkdir()

    @row_step(extra_outputs=["seen"])
    def flaky(row, seen):
        from pyspark import TaskContext

        seen.append(row)
        task = TaskContext.get()
        # By now the task has finished other parts.
        if task and not task.attemptNumber() and row["n"] > 6:
            (failures / str(task.partitionId())).touch()
            raise ConnectionError("the service is down")
        if row["n"] % 2:
            raise WarningException("odd")
        return row

    phase = Phase("P", [flaky], [IntColumn("n")], extra_outputs=[ExtraRecords("seen")])

    result = same_everywhere(spark, [phase], ROWS, error_policy="drop_row")

    assert any(failures.iterdir())
    assert len(result.extras["seen"]) == result.rows_written == 8


def test_folders_are_replaced_whole_and_kept_on_failure(spark):
    def run(rows, *steps):
        phase = Phase("P", steps, [IntColumn("n")], error_policy="drop_row")
        pipeline = Pipeline("work", rows, [phase], output="out.csv", chunk_rows=3, keep_runs=1)
        return pipeline.run(spark=spark)

    @row_step
    def broken(row):
        raise FileNotFoundError(2, "No rates", "rates.csv")

    run(ROWS)
    Path("work/P_output.csv/notes.txt").write_text("mine")
    run([{"n": 1}])
    with pytest.raises(FileNotFoundError, match=r"rates\.csv") as caught:
        run([{"n": 2}], broken)

    assert caught.value.__notes__ == ["In step 'broken' of phase 'P', row 1."]
    assert "in broken" in str(caught.value.__cause__)
    assert rows_in(Path("out.csv")) == [("n",), ["1"]]
    assert sorted(path.name for path in Path().iterdir()) == ["out.csv", "work"]
    # Of the first run, only the user's own file is left.
    assert sorted(p.name for p in Path("work").glob("**/P_*/*")) == ["notes.txt", "part-00000.csv"]


def test_a_folder_with_other_files_is_not_replaced(spark):
    Path("out").mkdir()
    Path("out/thesis.txt").touch()

    with pytest.raises(PhaserError, match="is a folder"):
        Pipeline(source=ROWS, output="out").run(spark=spark)


def test_events_are_bounded_and_counts_are_not(spark, monkeypatch):
    monkeypatch.setattr("phaser.spark.ledger.LISTED_EVENTS", 1)
    rows = [{"n": str(n) if n % 3 else "bad", "m": "bad"} for n in range(120)]
    phases = [
        Phase("A", columns=[IntColumn("m", on_error="warn")]),
        Phase("B", columns=[IntColumn("n", on_error="drop_row")]),
    ]

    runs = [run_on(e, spark, phases, rows, chunk_rows=60) for e in ("spark", "memory")]

    assert runs[0].events.height == 40
    assert outcome(runs[0]) | {"events": None} == outcome(runs[1]) | {"events": None}


def test_the_executors_let_go_of_a_run_whose_result_is_gone(spark):
    from phaser.spark.tasks import free_released

    def held():
        gc.collect()
        free_released()
        return set(spark.sparkContext._jsc.getPersistentRDDs())

    before = held()
    result = Pipeline(source=ROWS, phases=[NUMBERS]).run(spark=spark)
    assert held() - before
    del result
    assert not held() - before


def test_the_report_reads_folders(spark):
    from phaser.cli import main

    Pipeline("work", ROWS, [NUMBERS], chunk_rows=3).run(spark=spark)

    assert json.loads(Path("work/run.json").read_text())["rows_rejected"] == 2
    assert main(["report", "work", "--output", "report.html"]) == 0
    assert "expected a whole number" in Path("report.html").read_text()


@row_step
def sets_a_variable(row, context):
    context.add_variable("last", row)
    return row


@row_step
def edits_a_variable(row, context):
    context.get("seen").append(row)
    return row


@row_step(extra_outputs=["counts"])
def counts_rows(row, counts):
    counts["rows"] += 1
    return row


@batch_step
def needs_all(rows):
    return rows


def locked(lock):
    return row_step(lambda row: lock and row)


@pytest.mark.parametrize(
    ("step", "way_out", "starts"),
    [
        (needs_all, "partition_by=", False),
        (sets_a_variable, "context step", False),
        (derive(share=pl.col("n") / pl.col("n").sum()), "partition_by=", False),
        (locked(threading.Lock()), "functools.cache", False),
        (edits_a_variable, "context step", True),
        (counts_rows, "lists under keys", True),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_refusals(spark, step, way_out, starts):
    phase = Phase("P", [step], extra_outputs=[ExtraMapping("counts", defaultdict(int))])

    with pytest.raises(PhaserError, match=f"'{step.__name__}' cannot run on Spark.*{way_out}"):
        Pipeline("work", ROWS, [phase], variables={"seen": []}).run(spark=spark)

    assert Path("work").exists() == starts


@pytest.mark.parametrize(
    ("options", "run_options", "message"),
    [
        ({"output": "-"}, {}, "must be a folder"),
        ({"output": "s3://bucket/out"}, {}, "to_spark"),
        ({"source": "s3://bucket/in.csv"}, {}, "spark.read"),
        ({}, {"from_phase": "Numbers"}, "cannot resume"),
    ],
)
def test_options_that_spark_cannot_honour(spark, options, run_options, message):
    with pytest.raises(PhaserError, match=message):
        Pipeline(**{"source": ROWS, "phases": [NUMBERS]} | options).run(spark=spark, **run_options)


def test_a_failed_run_raises_as_usual(spark):
    with pytest.raises(DataException, match="found 'bad'"):
        Pipeline(source=ROWS, phases=[Phase(columns=[IntColumn("n")])]).run(spark=spark)


def test_the_job_in_the_manual(spark, capsys):
    page = (Path(__file__).parents[2] / "docs" / "spark.md").read_text(encoding="utf-8")
    job = page.partition('title="orders_job.py"\n')[2].partition("```")[0]
    Path("orders.csv").write_text("Order ID,Price,Quantity\n1,2.50,4\n2,free,1\n1,3,2\n")

    exec(job, {"__name__": "__main__"})

    assert capsys.readouterr().out == "1 10.0\n"
    assert pl.read_parquet("clean.parquet/part-00000.parquet")["total"].to_list() == [10]
