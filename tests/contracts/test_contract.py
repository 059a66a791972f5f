from copy import deepcopy
from datetime import date

import pytest
import yaml

from phaser import Contract, IntColumn, Schema, Step, Thresholds

SHARED = ["yes", "007", "1:30"]
FULL = Contract(
    "örders",
    "target",
    Schema({"columns": "Int64", "tbl": None, "day": ["Date", "Datetime"]}),
    [
        Step("col_vals_in_set", columns="tbl", set=SHARED),
        Step("col_vals_not_in_set", columns="tbl", set=SHARED, thresholds=Thresholds(error=1)),
        Step("col_vals_between", columns="day", left=date(2031, 1, 1), right="2031-12-31"),
        Step("row_count_match", count=3, tol=(0, 1e-7), thresholds=(1, 2)),
        Step("rows_distinct"),
    ],
    "1.10",
    "data team",
    ["billing"],
    "Two\nlines",
    Thresholds(warning=0, critical=0.5),
    "raise",
    columns=[IntColumn("columns", min_value=1)],
    quality=[{"name": "some", "rule": "row_count", "mustNotBe": 0}],
)


@pytest.mark.parametrize(
    "arguments",
    [{"name": ""}, {"name": " "}, {"name": None}, {"direction": "both"}, {"on_violation": "fail"}],
)
def test_bad_values(arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        Contract(**{"name": "c"} | arguments)


@pytest.mark.parametrize(
    "arguments",
    [{"steps": Step("rows_distinct")}, {"steps": [{"rows_distinct": {}}]}, {"version": 1.0},
     {"owner": 1}, {"consumers": [1]}, {"consumers": 1}, {"description": []}, {"schema": "x"},
     {"thresholds": "high"}, {"columns": ["x"]}],
)  # fmt: skip
def test_bad_types(arguments):
    with pytest.raises(TypeError, match=next(iter(arguments))):
        Contract("c", **arguments)


def test_validate_ignores_on_violation():
    assert not FULL.validate([{"x": 1}]).all_passed()


def test_key_order_and_defaults():
    assert Contract("c").to_dict() == {"name": "c"}
    assert Contract("c", consumers="bi").to_dict() == {"name": "c", "consumers": "bi"}
    assert list(FULL.to_dict()) == [
        *["name", "direction", "version", "owner", "consumers", "description", "on_violation"],
        *["schema", "steps", "thresholds", "columns", "data_quality"],
    ]


def test_dict_round_trip_shares_nothing():
    data = FULL.to_dict()
    before = deepcopy(data)
    contract = Contract.from_dict(data)
    assert data == before
    data["steps"][0]["col_vals_in_set"]["set"].clear()
    data["consumers"].clear()
    assert contract == FULL == Contract.from_dict({"contract": before}) != Contract("örders")


def test_yaml_round_trip(tmp_path):
    path = tmp_path / "new" / "folder" / "c.yaml"
    Contract("old").to_yaml(path)
    text = FULL.to_yaml(path)
    assert text == FULL.to_yaml() == path.read_text(encoding="utf-8")
    assert text.startswith("contract:\n  name: örders\n") and not set("[&") & set(text)
    assert Contract.from_yaml(str(path)) == FULL
    path.write_text(yaml.safe_dump(FULL.to_dict(), sort_keys=False))
    assert Contract.from_yaml(path) == FULL


def test_odcs(tmp_path):
    contract = Contract("loans", columns=[IntColumn("ref", min_value=1)])
    assert "kind: DataContract" in contract.to_odcs(tmp_path / "odcs.yaml")
    loaded = Contract.from_yaml(tmp_path / "odcs.yaml", object_name="loans")
    assert loaded.validate([{"ref": 0}, {"ref": 1}]).get_sundered_data() == [{"ref": 1}]


def test_code_is_not_written_and_the_old_file_stays(tmp_path):
    path = tmp_path / "c.yaml"
    path.write_text("old")
    contract = Contract("c", steps=[Step("rows_distinct"), Step("rows_complete", pre=len)])
    with pytest.raises(ValueError, match="Step 2 of contract 'c': rows_complete, argument pre"):
        contract.to_yaml(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("text", "kind", "words"),
    [
        ("", ValueError, "empty"),
        ("contract:", ValueError, "empty"),
        ("owner: me", ValueError, "name"),
        ("- name: c", TypeError, "mapping"),
        ("{name: c, stpes: []}", ValueError, "'stpes'.*nearest is 'steps'"),
        ("{contract: {name: c}, steps: []}", ValueError, "'steps'"),
        ("{name: c, thresholds: {warn: 1}}", ValueError, "'warn'"),
        ("{name: c, schema: {}}", ValueError, "no columns"),
        ("{name: c, steps: {rows_distinct: {}}}", TypeError, "steps must be a list"),
        ("{name: c, steps: [rows_distnct: ]}", ValueError, r"steps\[0\].*'rows_distinct'"),
        ("{name: c, steps: [rows_distinct: {subset: x}]}", TypeError, r"steps\[0\].*'subset'"),
        ("{name: c, steps: [rows_distinct: {method: x}]}", TypeError, r"steps\[0\].*'method'"),
        ("{name: c, columns: [{name: x, nul: false}]}", ValueError, "nul"),
        ("{name: c, columns: [{name: x}, {name: X}]}", ValueError, "both match"),
        ("{name: c, data_quality: {rules: [{name: n, rule: rows}]}}", ValueError, "rows"),
        ("{name: c, steps: [col_vals_expr: {expr: 'open(0)'}]}", TypeError, "never run"),
        ("{name: c, steps: [rows_complete: {pre: 'lambda t: t'}]}", TypeError, "pre"),
        ("name: !!python/object/apply:os.getcwd []", ValueError, "tag"),
    ],
)
def test_errors_name_the_file_and_the_key(tmp_path, text, kind, words):
    (tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(kind, match=rf"bad\.yaml.*{words}"):
        Contract.from_yaml(tmp_path / "bad.yaml")


def test_an_absent_file(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.yaml"):
        Contract.from_yaml(tmp_path / "absent.yaml")
