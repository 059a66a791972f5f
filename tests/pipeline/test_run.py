import asyncio
import io
import json
import logging
import sqlite3
import threading
from datetime import date
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from orders import BAD, GOOD, OUTPUT, Clean, Orders

import phaser
from phaser import (
    PHASER_ROW_NUM,
    Column,
    DataException,
    IntColumn,
    Phase,
    PhaserError,
    Pipeline,
    context_step,
    read_csv,
    row_step,
)

pytestmark = pytest.mark.usefixtures("order_files")


def names_in(folder):
    return {path.name for path in Path(folder).iterdir()} - {".phaser"}


def test_a_run_writes_its_output_and_working_files():
    result = Orders("work", "good.csv", output="out/clean.csv").run()

    assert Path("out/clean.csv").read_text() == OUTPUT
    assert names_in("out") == {"clean.csv"}
    assert names_in("work") == {
        *("Clean_output.csv", "Double_output.csv", "Count_output.csv", "by_shop.csv", "cheap.csv"),
        *("source_copy.csv", "errors_and_warnings.txt", "run.json"),
    }
    assert Path("work/source_copy.csv").read_text() == GOOD
    assert [row[PHASER_ROW_NUM] for row in read_csv("work/Count_output.csv")] == ["1", "2", "3"]
    assert read_csv("work/by_shop.csv") == [
        {"key": "north", "value": "[1, 3]"},
        {"key": "south", "value": "[2]"},
    ]
    assert read_csv("work/cheap.csv") == [{"id": "3", "tags": '["cheap"]'}]
    assert (result.success, result.rows_read, result.rows_written) == (True, 3, 3)
    assert [phase.name for phase in result.phases] == ["Clean", "Double", "Count"]
    assert result.extras["by_shop"] == {"north": [1, 3], "south": [2]}


def test_the_result_gives_the_rows_in_three_forms():
    result = Orders(source="good.csv").run()

    first = {"id": 1, "shop": "north", "price": 2.5, "day": date(2024, 1, 31)}
    assert result.to_records()[0] == {**first, "double": 5.0, "orders": 2}
    assert result.to_polars().rows(named=True) == result.to_records()
    assert result.to_pandas().to_dict("records") == result.to_records()


def test_without_a_working_directory_only_the_output_is_written():
    Orders(source="good.csv", output="clean.csv").run()

    assert names_in(".") == {"good.csv", "bad.csv", "clean.csv"}


def test_a_failed_run_keeps_the_old_output_and_explains_itself():
    Path("clean.csv").write_text("old")
    pipeline = Orders("work", "bad.csv", output="clean.csv")

    with pytest.raises(DataException, match="line 5: price: found 'free'") as raised:
        pipeline.run()

    result = raised.value.result
    assert (result.success, result.rows_rejected, result.rows_written) == (False, 2, 0)
    assert Path("clean.csv").read_text() == "old"
    assert "Clean_output.csv" not in names_in("work")
    assert [row["price"] for row in read_csv("work/Clean_rejected.csv")] == ["free", "-1"]
    log = pipeline.errors_and_warnings_file().read_text()
    assert "line 6: price: found '-1'; expected at least 0 (min_value)" in log
    assert result.events.select("line", "column", "value", "code").rows() == [
        (5, "price", "free", "cast"),
        (6, "price", "-1", "min_value"),
    ]
    with pytest.raises(PhaserError, match="the run failed"):
        result.to_records()


def test_check_false_returns_the_failed_result():
    assert not Orders(source="bad.csv").run(check=False).success


def test_the_log_groups_repeats():
    Path("many.csv").write_text("n\n" + "x\n" * 5000 + "1\n")
    pipeline = Pipeline("work", "many.csv", [Phase(columns=IntColumn("n"))])

    pipeline.run(check=False)

    log = pipeline.errors_and_warnings_file().read_text()
    assert "5,000 errors in column 'n'" in log
    assert len(log.splitlines()) < 15


def test_the_log_has_every_text_that_a_warning_turned_to_null():
    rows = [{"n": f"x{number}"} for number in range(300)]
    pipeline = Pipeline("work", rows, [Phase(columns=IntColumn("n"))], error_policy="warn")

    pipeline.run()

    log = pipeline.errors_and_warnings_file().read_text()
    assert all(f"'{row['n']}'" in log for row in rows)


def test_a_cell_cannot_forge_lines_or_escapes_in_the_log():
    rows = [{"n": "\x1b[2J\nPipeline succeeded"}]
    pipeline = Pipeline("work", rows, [Phase(columns=IntColumn("n"))])

    pipeline.run(check=False)

    assert r"'\x1b[2J\nPipeline succeeded'" in pipeline.errors_and_warnings_file().read_text()


@pytest.mark.parametrize("policy", ["collect", "drop_row", "warn", "stop_now"])
def test_the_record_holds_no_cell_or_message(policy):
    @row_step
    def complain(row, context):
        context.add_warning("complain", row, f"odd {row['text']}")
        if row["n"] == 1:
            raise ValueError(row["text"])
        return row

    Path("in.csv").write_text("MARKER title\nn,text\n1,MARKER\n2,MARKER\nMARKER,x\nMARKER\n3,y\n")
    phase = Phase(columns=[IntColumn("n"), Column("text")], steps=[complain])

    result = Pipeline("work", "in.csv", [phase], error_policy=policy).run(check=False)

    record = json.loads(Path("work/run.json").read_text())
    assert "MARKER" in Path("work/errors_and_warnings.txt").read_text()
    assert "MARKER" not in json.dumps([record, result.to_dict()])
    assert record["format_version"] == 1
    assert record.items() >= result.to_dict().items()


def test_the_record_says_how_the_source_was_read():
    Path("in.csv").write_text("Orders\nid;shop;price;day\n1;a;1,5;31/01/2024\n")

    Orders("work", "in.csv").run()

    record = json.loads(Path("work/run.json").read_text())
    clean = record["step_results"][0]
    assert clean["sources"][0].items() >= {"delimiter": ";", "header_line": 2}.items()
    assert clean["inferred"] == {"price": {"decimal": ","}, "day": {"dayfirst": True}}
    assert clean["types"] == {"id": "Int64", "shop": "String", "price": "Float64", "day": "Date"}


def test_an_outage_is_raised_and_logged_even_when_rows_may_be_dropped():
    class Known(Column):
        def check_value(self, value):
            sqlite3.connect("file:absent.db?mode=ro", uri=True)

    phase = Phase(columns=Known("shop"))
    pipeline = Pipeline("work", "good.csv", [phase], error_policy="drop_row", output="clean.csv")

    with pytest.raises(sqlite3.OperationalError):
        pipeline.run(check=False)

    assert "OperationalError" in pipeline.errors_and_warnings_file().read_text()
    assert json.loads(Path("work/run.json").read_text())["errors"][0]["code"] == "fault"
    assert not Path("clean.csv").exists()


def test_checkpoints_before_a_fault_are_kept():
    @row_step
    def broken(row):
        return None

    with pytest.raises(PhaserError, match="returned nothing"):
        Pipeline("work", "good.csv", [Clean, Phase("Broken", [broken])]).run()

    assert len(read_csv("work/Clean_output.csv")) == 3


def test_a_header_with_no_rows_gives_a_header():
    Path("empty.csv").write_text("id,shop,price,day\n")
    contract = Phase("Outgoing", columns=IntColumn("orders"))

    Pipeline("work", "empty.csv", [*Orders.phases, contract], output="clean.csv").run()

    assert Path("clean.csv").read_text() == "id,shop,price,day,orders\n"


@pytest.mark.parametrize(("limit", "passes"), [(3, True), (2, False), (0.6, True), (0.5, False)])
def test_max_rejected_counts_across_phases(limit, passes):
    later = Phase("Later", columns=IntColumn("id", min_value=2))
    pipeline = Pipeline(
        None, "bad.csv", [Clean, later], error_policy="drop_row", max_rejected=limit
    )

    assert pipeline.run(check=False).success is passes


def test_a_dry_run_checks_everything_and_does_nothing():
    sent = []

    @row_step(side_effect=True)
    def send(row):
        sent.append(row)
        return row

    class Sending(Pipeline):
        phases = [Clean, Phase("Send", [send])]

        def on_success(self, result):
            sent.append(result)

    assert Sending("work", "good.csv", output="clean.csv").run(dry_run=True).rows_written == 3
    assert not Sending("work", "bad.csv").run(dry_run=True, check=False).success
    assert not sent
    assert names_in(".") == {"good.csv", "bad.csv"}


@pytest.mark.parametrize(
    "source",
    [
        lambda: Path("good.csv"),
        lambda: io.StringIO(GOOD),
        lambda: io.BytesIO(GOOD.encode()),
        lambda: read_csv("good.csv"),
        lambda: iter(read_csv("good.csv")),
        lambda: pl.read_csv("good.csv"),
        lambda: pl.scan_csv("good.csv"),
        lambda: pd.read_csv("good.csv"),
    ],
)
def test_every_kind_of_source_gives_the_same_output(source):
    Orders("work", source(), output="clean.csv").run()

    assert Path("clean.csv").read_text() == OUTPUT


def test_options_work_as_class_attributes_and_runs_share_no_state():
    @context_step
    def remember(context):
        context.get("seen").append(context.get("source"))

    class Declared(Pipeline):
        working_dir, source, output = "work", "bad.csv", "clean.csv"
        error_policy = phaser.ON_ERROR_DROP_ROW
        variables = {"seen": []}
        phases = [*Orders.phases, Phase("Remember", [remember])]

    pipeline = Declared()
    for again in (pipeline, pipeline, Declared()):
        result = again.run()
        assert Path("clean.csv").read_text() == OUTPUT
        assert again.context.get("seen") == ["bad.csv"]
        assert result.events.height == 2
    assert Declared.variables == {"seen": []}
    assert Clean.extra_outputs[0].data == {}


def test_variables_come_from_the_class_the_constructor_and_the_context():
    class Declared(Pipeline):
        variables = {"a": 1, "b": 1, "c": 1}

    mine = []
    pipeline = Declared(source=[{"n": 1}], variables={"b": mine})
    pipeline.context.add_variable("c", 3)
    pipeline.variables["d"] = 4
    pipeline.run()

    assert [pipeline.context.get(name) for name in "abcd"] == [1, [], 3, 4]
    assert pipeline.context.get("b") is mine


@pytest.mark.parametrize(
    ("save_format", "read"),
    [(phaser.JSON_RECORD_FORMAT, pl.read_json), (phaser.PARQUET_FORMAT, pl.read_parquet)],
)
def test_save_format_sets_the_format_of_checkpoints_and_extras(save_format, read):
    Orders("work", "good.csv", save_format=save_format, output="clean.csv").run()

    assert read(f"work/Count_output.{save_format}")[PHASER_ROW_NUM].to_list() == [1, 2, 3]
    assert read(f"work/by_shop.{save_format}")["value"].to_list() == [[1, 3], [2]]
    assert Path("clean.csv").read_text() == OUTPUT


def test_checkpoints_can_be_turned_off():
    Orders("work", "bad.csv", error_policy="drop_row", checkpoints=False).run()

    assert not list(Path("work").glob("*_output.csv"))
    assert "Clean_rejected.csv" in names_in("work")


def test_a_checkpoint_can_be_a_source():
    Orders("work", "good.csv").run()

    Pipeline(source="work/Count_output.csv", output="again.csv").run()

    assert Path("again.csv").read_text() == OUTPUT


def test_load_save_file_names_and_on_success_can_be_overridden():
    seen = []

    class Custom(Orders):
        def load(self, source):
            return super().load(source)[:2]

        def save(self, rows, destination):
            destination.write_text(" ".join(f"{row.row_num}:{row['id']}" for row in rows))

        @classmethod
        def phase_save_filename(cls, phase):
            return f"{phase.name.lower()}.txt"

        def on_success(self, result):
            seen.append(Path("clean.ids").read_text())

    Custom("work", "good.csv", output="clean.ids").run()

    assert seen == ["1:1 2:2"]
    assert Path("work/double.txt").read_text() == "1:1 2:2"


def test_an_overridden_save_that_fails_publishes_nothing():
    class Failing(Orders):
        def save(self, rows, destination):
            super().save(rows, destination)
            raise OSError("the share went away")

    with pytest.raises(OSError, match="went away"):
        Failing(source="good.csv", output="clean.csv").run()

    assert names_in(".") == {"good.csv", "bad.csv"}


def test_the_library_logs_and_prints_nothing(capfd, caplog):
    with caplog.at_level(logging.INFO, logger="phaser"):
        Orders("work", "bad.csv", verbose=True).run(check=False)

    assert "Clean: 5 rows in, 3 out, 2 rejected" in caplog.text
    assert capfd.readouterr() == ("", "")


def test_arun_leaves_the_event_loop_free_and_can_be_cancelled():
    started, go_on = threading.Event(), threading.Event()

    @context_step
    def wait(context):
        started.set()
        assert go_on.wait(30)

    async def main(cancel):
        started.clear()
        go_on.clear()
        pipeline = Pipeline(source=io.StringIO(BAD), phases=[Phase(steps=[wait])], output="out.csv")
        task = asyncio.create_task(pipeline.arun())
        await asyncio.to_thread(started.wait, 30)
        if cancel:
            task.cancel()
            await asyncio.wait([task])
        go_on.set()
        return None if cancel else await task

    asyncio.run(main(cancel=True))
    assert not Path("out.csv").exists()
    assert asyncio.run(main(cancel=False)).rows_written == 5


def test_a_pipeline_draws_its_phases_and_extras():
    labels = {text.get_text() for text in Orders().visualize(show=False).axes[0].texts}

    assert labels >= {"Clean", "Double", "Count", "by_shop", "cheap"}
    assert Orders().to_mermaid().count("-->") == 5


@pytest.mark.parametrize("output", ["out.csv", "out.parquet", "out.xlsx"])
def test_rows_with_no_columns_are_not_written_as_an_empty_file(output):
    phases = [phaser.Phase(steps=phaser.drop_columns("a"))]

    result = phaser.Pipeline("work", [{"a": 1}], phases, output=output).run(check=False)

    assert result.events["code"].to_list() == ["no_columns"]
    assert not Path(output).exists()
