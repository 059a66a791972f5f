"""Contracts give on Spark what they give on one machine."""

import json
from datetime import date
from pathlib import Path

import polars as pl
import pytest
from engines import same_everywhere

from phaser import Column, DateColumn, Phase, PhaserError
from phaser.contracts import Boundary, Contract, ContractViolationError, Step

LOANS = pl.DataFrame(
    {
        "id": [1, 2, 3, 2, 5, 6, 7, 1],
        "branch": ["b", "a", None, "a", "b", "c", "a", "b"],
        "fee": [1.5, None, 0.5, 4.0, float("nan"), -1.0, 3.0, 2.0],
        "due": [date(2024, 1, day) for day in (1, 2, 3, 5, 4, 6, 7, 8)],
        "lent": ["01/02/2024", "x", "03/02/2024", "", "01/02/2024", "02/02/2024", "", "13/02/2024"],
        "days": ["1", "20", "3", "4", "9", "10", "0.5", ""],
    }
)
STEPS = [
    Step("col_vals_ge", columns="fee", value=1, segments="branch"),
    Step("col_vals_not_null", columns="branch"),
    Step("rows_distinct", columns_subset="id"),
    Step("col_vals_increasing", columns="fee"),
    Step("col_vals_increasing", columns="id", order_by="due", segments=("branch", ["a", "b"])),
    Step("col_vals_expr", expr=lambda frame: pl.col("id") < 7),
    Step("row_count_match", count=8),
    Step("col_pct_null", columns="fee", p=0.5),
]
QUALITY = [
    {"name": "nulls", "rule": "null_rate", "column": "fee", "mustBeLessThan": 0.1},
    {"name": "ids", "rule": "unique_check", "column": "id", "severity": "warning"},
    {"name": "days", "rule": "mean", "column": "days", "mustBeLessThan": 9},
    {"name": "most", "rule": "max", "column": "fee", "mustBe": 4},
    {"name": "short", "type": "expression", "expression": "days < 10"},
    {"name": "lost", "rule": "sum", "column": "nothing"},
]


def on_spark(spark, frame):
    return spark.createDataFrame(frame.to_arrow()).coalesce(2)


def findings(validation):
    report = validation.get_json_report(segment_values=True)
    steps = [
        {k: v for k, v in s.items() if "time" not in k and k != "proc_duration_s"}
        for s in json.loads(report)
    ]
    return steps, validation.quality_report and validation.quality_report.outcomes


def test_validate(spark):
    columns = [DateColumn("lent", unique=True), Column("absent", required=False)]
    contract = Contract("loans", steps=STEPS, columns=columns, quality=QUALITY)

    local, remote = contract.validate(LOANS), contract.validate(on_spark(spark, LOANS))

    assert findings(remote) == findings(local)
    failing = pl.DataFrame(remote.get_sundered_data("fail").toArrow())
    assert failing.equals(local.get_sundered_data("fail"))
    for step in (2, 6, 13):
        assert remote.get_data_extracts(step, frame=True).equals(
            local.get_data_extracts(step, frame=True)
        )


def test_a_boundary_gives_functions_the_spark_frame(spark):
    source = Contract(
        "in",
        schema={"id": "bigint", "fee": "Float64"},
        steps=[
            Step("col_vals_gt", columns="fee", value=0, pre=lambda df: df.where(df.id < 2)),
            Step("col_vals_expr", expr=lambda df: df.id > 0),
        ],
    )
    steps = [Step("col_vals_expr", expr=lambda df: df.id < 7), Step("col_exists", columns="fee")]
    boundary = Boundary(source, Contract("out", steps=steps, on_violation="raise"))

    with pytest.raises(ContractViolationError) as caught:
        boundary.run(on_spark(spark, LOANS.select("id", "fee")), lambda df: df.drop("fee"))

    assert caught.value.result.source_validation.n_passed() == {1: 1, 2: 2, 3: 8}
    assert caught.value.validation.n_failed() == {1: 1, 2: 1}


@pytest.mark.parametrize(
    "contract",
    [
        Contract("c", steps=[Step("col_vals_expr", expr=pl.col("id") > pl.col("id").mean())]),
        Contract("c", quality=[{"name": "q", "type": "expression", "expression": "SUM(id) > 1"}]),
    ],
)
def test_what_needs_other_rows_is_refused(spark, contract):
    with pytest.raises(PhaserError, match="looks at other rows than its own"):
        contract.validate(on_spark(spark, LOANS))


def test_in_a_phase(spark):
    LOANS.fill_nan(None).write_csv("loans.csv")
    contract = Contract(
        "loans",
        schema=dict.fromkeys(LOANS.columns) | {"id": "Int32", "due": "Date"},
        steps=[STEPS[0], STEPS[2], Step("col_vals_lt", columns="days", value=15)],
        quality=[{**rule, "severity": "warning"} for rule in QUALITY],
    )

    phases = [Phase("P", contract=contract)]
    result = same_everywhere(spark, phases, Path("loans.csv"), error_policy="drop_row")

    assert result.to_records() == [
        {"id": 7, "branch": "a", "fee": "3.0", "due": date(2024, 1, 7), "lent": "", "days": "0.5"}
    ]
