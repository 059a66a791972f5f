import json
from pathlib import Path

import polars as pl
import pytest
from orders import Clean

from phaser import (
    Column,
    Contract,
    DataException,
    FloatColumn,
    IntColumn,
    Phase,
    PhaserError,
    Pipeline,
    Schema,
    Step,
    derive,
    read_csv,
    register_custom_rule,
    row_step,
)

pytestmark = pytest.mark.usefixtures("order_files")

PRICED = Contract(
    "priced",
    schema=Schema(id="Int64", shop="String", price="Float64", day="Date"),
    steps=[Step("col_vals_ge", columns="price", value=0)],
)
SOME_ROWS = {"name": "some", "rule": "row_count", "mustBeGreaterThan": 0}
MANY_ROWS = {"name": "many", "rule": "row_count", "mustBeGreaterThan": 100}


def test_a_source_contract_types_the_file_for_the_phases():
    result = Pipeline(source="good.csv", source_contract=PRICED).run()

    assert result.to_polars().dtypes == [pl.Int64, pl.String, pl.Float64, pl.Date]


def test_narrow_types_in_a_schema_hold_for_a_file():
    narrow = Contract("narrow", schema=Schema(id="Int8", shop=None, price="Float32", day=None))

    assert Pipeline(source="good.csv", source_contract=narrow).run().rows_written == 3


def test_a_failure_says_which_end_broke():
    both = {"source_contract": PRICED, "target_contract": PRICED, "output": "out.csv"}
    buggy = Phase("Buggy", [derive(price=pl.col("price") - 2)])

    with pytest.raises(DataException, match="failed its source contract"):
        Pipeline("work", "bad.csv", [buggy], **both).run()
    with pytest.raises(DataException, match=r"(?s)failed its target contract.*line 4: price"):
        Pipeline("work", "good.csv", [buggy], **both).run()

    assert not Path("out.csv").exists()
    assert read_csv("work/target_contract_rejected.csv")[0]["price"] == "-0.75"


@pytest.mark.parametrize(
    ("policy", "written", "outcomes"),
    [
        ("collect", 0, {"valid": 3, "rejected": 2}),
        ("drop_row", 3, {"valid": 3, "skipped": 2}),
        ("stop_now", 0, {"unprocessed": 4, "rejected": 1}),
    ],
)
def test_failing_rows_follow_the_policy(policy, written, outcomes):
    phase = Phase(contract=PRICED, error_policy=policy)

    result = Pipeline(source="bad.csv", phases=[phase]).run(check=False)

    assert result.rows_written == written
    assert {k: v for k, v in result.record_outcomes.items() if v} == {"total": 5, **outcomes}


def test_warned_rows_are_kept_and_counted_once():
    result = Pipeline(source="bad.csv", source_contract=PRICED, error_policy="warn").run()

    assert (result.rows_written, result.record_outcomes["warned"]) == (5, 2)


@pytest.mark.parametrize("policy", ["warn", "drop_row"])
@pytest.mark.parametrize(
    ("step", "code"),
    [
        (Step("row_count_match", count=9), "row_count_match"),
        (Step("col_vals_not_null", columns="prize"), "unevaluated"),
    ],
)
def test_a_failing_table_check_fails_the_run_under_any_policy(step, code, policy):
    contract = Contract("c", steps=[step])

    pipeline = Pipeline(source="good.csv", target_contract=contract, error_policy=policy)

    assert [error["code"] for error in pipeline.run(check=False).to_dict()["errors"]] == [code]


def test_rows_from_memory_are_not_cast():
    contract = Contract("c", schema=Schema(n="Int64"))

    assert not Pipeline(source=[{"n": "1"}], source_contract=contract).run(check=False).success


def test_a_header_with_no_rows_meets_a_target_contract():
    @row_step
    def add_total(row):
        return {**row, "total": 1}

    Path("empty.csv").write_text("id\n")
    contract = Contract("c", steps=[Step("col_vals_gt", columns="total", value=0)])

    assert (
        Pipeline(None, "empty.csv", [Phase(steps=[add_total])], target_contract=contract)
        .run()
        .success
    )


def test_a_contracts_columns_drive_a_phase_before_its_steps():
    contract = Contract("c", columns=[FloatColumn("cost", rename="price", min_value=2)])
    phase = Phase(
        contract=contract,
        columns=IntColumn("id"),
        steps=[derive(n=pl.col("cost") * 2)],
        undeclared="drop",
    )

    result = Pipeline(source="good.csv", phases=[phase], error_policy="drop_row").run()

    assert result.to_records() == [
        {"id": 1, "cost": 2.5, "n": 5.0},
        {"id": 2, "cost": 4.0, "n": 8.0},
    ]


def test_a_contract_only_phase_exports_as_a_contract():
    phase = Phase(
        "Outgoing", columns=[IntColumn("id", min_value=1), Column("shop")], undeclared="error"
    )
    phase.to_contract().to_yaml("outgoing.yaml")

    contract = Contract.from_yaml("outgoing.yaml")

    assert contract.name == "Outgoing"
    assert contract.validate([{"id": 1, "shop": "a"}]).all_passed()
    assert not contract.validate([{"id": 0, "shop": "a"}]).all_passed()
    assert not contract.validate([{"id": 1, "shop": "a", "more": 1}]).all_passed()
    with pytest.raises(PhaserError, match="has steps"):
        Clean().to_contract()


def test_only_a_contract_is_a_contract():
    with pytest.raises(PhaserError, match=r"Contract\.from_yaml"):
        Phase(contract="contract.yaml")


@pytest.mark.parametrize(
    ("severity", "passes"), [("error", False), ("warning", True), ("info", True)]
)
def test_quality_judges_the_surviving_rows_and_rejects_none(severity, passes):
    rules = [{**MANY_ROWS, "severity": severity}, SOME_ROWS]
    contract = Contract("c", columns=[FloatColumn("price", min_value=0)], quality=rules)
    ends = {"source_contract": contract, "error_policy": "drop_row"}

    result = Pipeline("work", "bad.csv", **ends).run(check=False)

    assert (result.success, result.rows_rejected) == (passes, 2)
    [report] = json.loads(Path("work/run.json").read_text())["step_results"][0]["quality_reports"]
    assert [(o["passed"], o["observed"]) for o in report["outcomes"]] == [(False, 3), (True, 3)]


def test_the_summary_counts_a_rule_at_each_end_and_survives_resuming():
    contract = Contract("c", quality=[SOME_ROWS])

    def pipeline(source_contract):
        return Pipeline(
            "work", "good.csv", [Clean], source_contract=source_contract, target_contract=contract
        )

    full = pipeline(contract).run()

    assert full.quality_summary["passed"] == 2
    assert pipeline(contract).run(from_phase="Clean").quality_summary == full.quality_summary
    with pytest.raises(PhaserError, match="'source_contract' changed"):
        pipeline(Contract("c", quality=[MANY_ROWS])).run(from_phase="Clean")


def test_rules_that_were_not_reached_are_unprocessed():
    contract = Contract("c", columns=[Column("absent")], quality=[SOME_ROWS])

    summary = Pipeline(source="good.csv", source_contract=contract).run(check=False).quality_summary

    assert (summary["unprocessed"], summary["complete"]) == (1, False)


def test_an_interrupted_evaluation_keeps_its_outcomes_so_far():
    def interrupt(records, params):
        raise KeyboardInterrupt

    register_custom_rule("interrupt", interrupt)
    contract = Contract(
        "c", quality=[SOME_ROWS, {"name": "interrupt", "type": "custom"}, MANY_ROWS]
    )

    with pytest.raises(KeyboardInterrupt):
        Pipeline("work", "good.csv", source_contract=contract).run()

    summary = json.loads(Path("work/run.json").read_text())["quality_summary"]
    assert (summary["passed"], summary["unprocessed"], summary["complete"]) == (1, 2, False)


def test_the_record_of_a_contract_holds_no_cell():
    def tell(records, params):
        raise ValueError(records[0]["text"])

    register_custom_rule("tell", tell)
    steps = [
        Step("col_vals_regex", columns="text", pattern="^x", segments="text"),
        Step("col_vals_not_null", columns="text", pre=lambda frame: int(frame["text"][0])),
    ]
    contract = Contract("c", steps=steps, quality=[{"name": "tell", "type": "custom"}])

    Pipeline("work", [{"text": "MARKER"}], source_contract=contract, error_policy="warn").run(
        check=False
    )

    assert "MARKER" in Path("work/errors_and_warnings.txt").read_text()
    assert "MARKER" not in Path("work/run.json").read_text()


def test_a_column_that_a_step_only_compares_goes_on_as_it_came():
    Path("in.csv").write_text("id\n007\n0\n")
    contract = Contract("c", steps=[Step("col_vals_gt", columns="id", value=0)])

    result = Pipeline(source="in.csv", target_contract=contract, error_policy="drop_row").run()

    assert result.to_records() == [{"id": "007"}]


@pytest.mark.parametrize("from_phase", [None, "target_contract"])
def test_a_column_that_a_step_turned_into_text_is_not_cast_back(from_phase):
    spoil = derive(id=lambda row: str(row["id"]))
    phases = [Phase(columns=[IntColumn("id")], steps=[spoil])]
    pipeline = Pipeline("work", "good.csv", phases, target_contract=PRICED)
    pipeline.run(check=False)

    result = pipeline.run(check=False, from_phase=from_phase)

    assert result.events.select("phase", "code").rows() == [("target_contract", "col_schema_match")]
