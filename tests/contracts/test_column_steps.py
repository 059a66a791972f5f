"""Files, and a contract's own columns."""

from datetime import UTC, date, datetime, time
from decimal import Decimal

import polars as pl
import pytest

from phaser import Column, Contract, DateColumn, IntColumn, Step

POSITIVE = Step("col_vals_gt", columns="x", value=0)


@pytest.fixture
def file(tmp_path):
    def file(text, name="data.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return file


def outline(validation):
    return validation.to_frame().select("method", "column", "failed").rows()


@pytest.mark.parametrize(
    ("dtype", "text", "value"),
    [
        ("Int64", "1200", 1200),
        ("UInt8", "255", 255),
        ("int32", "-5", -5),
        ("Float32", "0.1", 0.1),
        (["Int64", "Float64"], "1.5", 1.5),
        (["Int64", "String"], "007", "007"),
        ("Decimal", "1.50", Decimal("1.50")),
        ("Decimal(precision=10, scale=2)", "1.5", Decimal("1.50")),
        ("Boolean", "yes", True),
        ("Date", "31 Jan 2031", date(2031, 1, 31)),
        ("Time", "17:30:00", time(17, 30)),
        ("Datetime", "2031-01-31 17:30", datetime(2031, 1, 31, 17, 30)),
        ("datetime64[ns]", "2031-01-31", datetime(2031, 1, 31)),
        (
            "Datetime(time_unit='us', time_zone='UTC')",
            "2031-01-31T17:30:00+01:00",
            datetime(2031, 1, 31, 16, 30, tzinfo=UTC),
        ),
        ("String", " 007", " 007"),
        ("Categorical", "a", "a"),
    ],
)
def test_cells_take_the_schemas_types_and_empty_is_null(file, dtype, text, value):
    contract = Contract("c", schema={"n": None, "x": dtype})
    validation = contract.validate(str(file(f"n,x\n1,{text}\n2,\n")))
    assert outline(validation) == [("col_schema_match", None, 0)]
    assert validation.get_sundered_data()["x"].to_list() == [value, None]


def test_a_cell_that_cannot_be_cast_fails_even_if_nulls_pass(file):
    validation = Contract("c", schema={"x": "UInt8"}).validate(file("x\n1\nmany\n"))
    assert outline(validation) == [("col_schema_match", None, 0), ("cast", "x", 1)]
    assert validation.get_data_extracts(2, frame=True).rows() == [(2, "many")]
    assert validation.get_sundered_data()["x"].to_list() == [1]
    assert Contract("c", schema={"x": "UInt8"}).validate(file("x\n256\n")).n_failed(2) == {2: 1}


def test_steps_imply_types_that_no_schema_gives(file):
    steps = [
        POSITIVE,
        Step("col_vals_in_set", columns="id", set=[2**53 + 1]),
        Step("col_vals_ge", columns="day", value="2031-01-02"),
        Step("col_vals_increasing", columns="at"),
        Step("col_vals_eq", columns="ok", value=True),
        Step("col_vals_eq", columns="code", value="007"),
    ]
    path = file(
        "x,id,day,at,ok,code\n"
        f"1.5,{2**53 + 1},2031-01-02,2031-01-01 10:00,true,007\n"
        f"-2,{2**53},2031-01-01,2031-01-01 09:00,false,7\n"
    )
    assert Contract("c", steps=steps).validate(path).n_failed() == dict.fromkeys(range(1, 7), 1)
    as_text = Contract("c", schema={"x": "String"}, steps=[POSITIVE]).validate(file("x\n1\n"))
    assert as_text.n_failed() == {1: 0, 2: None}


def test_other_formats(file, tmp_path):
    contract = Contract("c", schema={"x": "Float64"}, steps=[POSITIVE])
    pl.DataFrame({"x": [1.0, -1.0]}).write_parquet(tmp_path / "data.parquet")
    assert contract.validate(tmp_path / "data.parquet").n_failed() == {1: 0, 2: 1}
    for text in ('[{"x": 1}, {"x": -1}]', '[{"x": "1.5"}, {"x": -1}]'):
        assert contract.validate(file(text, "data.json")).n_failed() == {1: 0, 2: 1}
    with pytest.raises(FileNotFoundError):
        contract.validate(tmp_path / "absent.csv")


def test_malformed_rows_fail_and_keep_their_numbers(file):
    validation = Contract("c", steps=[POSITIVE]).validate(file("x,y\n1,a\n2,b,c\n-3,d\n4,e\n"))
    assert outline(validation) == [("col_vals_gt", "x", 1), ("read", None, 1)]
    assert validation.n() == {1: 3, 2: 4}
    extracts = validation.get_data_extracts()
    assert (extracts[1].rows(), extracts[2].rows()) == ([(3, -3, "d")], [(2, "2,b,c")])
    assert validation.get_sundered_data()["x"].to_list() == [1, 4]


def test_columns_are_applied_before_the_steps(backend):
    contract = Contract(
        "c",
        columns=[
            IntColumn("x", rename="Amount", max_value=5),
            Column("code", fix_value_fn="upper", unique=True),
            Column("note", required=False, default="none"),
        ],
        schema={"x": "Int64", "other": "Int64", "code": "String", "note": "String"},
        steps=[Step("col_vals_gt", columns="x", value=0, na_pass=True)],
        thresholds=2,
    )
    data = {"Amount": ["1", "many", "9", "-1", "2"], "other": range(5), "Code": list("abcda")}
    validation = contract.validate(backend(pl.DataFrame(data)))
    assert outline(validation)[1:] == [
        ("col_vals_gt", "x", 1),
        ("column", "x", 2),
        ("column", "code", 1),
        ("column", "note", 0),
    ]
    assert validation.n_failed(1) == {1: 0} and validation.warning([3, 4]) == {3: True, 4: False}
    assert pl.DataFrame(validation.get_sundered_data()).rows() == [(1, 0, "A", "none")]
    assert list(validation.get_data_extracts(3, frame=True)["Amount"]) == ["many", "9"]


def test_a_column_that_cannot_be_read_costs_only_its_own_step():
    columns = [IntColumn("gone"), DateColumn("day"), Column("a b"), IntColumn("x", min_value=2)]
    rows = [{"day": "01/02/2031", "a b": 1, "A_B": 2, "x": "1", "gonne": 1}]
    validation = Contract("c", columns=columns).validate(rows)
    assert validation.n_failed() == {1: None, 2: None, 3: None, 4: 1}
    gone, day, twice, _ = (step.reason for step in validation.steps)
    assert "nearest is 'gonne'" in gone and "ambiguous" in day and "each match" in twice


@pytest.mark.parametrize("policy", ["stop_now", "warn", "drop_row"])
def test_error_policies_hide_no_failure(policy):
    columns = [IntColumn("x", on_error=policy), IntColumn("y")]
    validation = Contract("c", columns=columns).validate([{"x": "?", "y": "?"}] * 2)
    assert validation.n_failed() == {1: 2, 2: 2}


def test_without_rows_a_frame_can_lack_a_column_but_a_list_cannot():
    contract = Contract("c", columns=[IntColumn("x")], steps=[POSITIVE])
    assert contract.validate([]).all_passed()
    assert contract.validate(pl.DataFrame({"y": []})).n_failed() == {1: None, 2: None}
