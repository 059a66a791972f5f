import json
from importlib.resources import files

import jsonschema
import polars as pl
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from open_data_contract_standard.model import OpenDataContractStandard

from phaser import Contract, IntColumn, Step
from phaser.contracts.files import columns_from_dicts, columns_to_dicts, our_spelling, to_odcs
from phaser.quality import evaluate_quality

STANDARD = jsonschema.Draft201909Validator(
    json.loads(files("open_data_contract_standard").joinpath("schema.json").read_text("utf-8"))
)


def written(contract):
    odcs = to_odcs({"name": "loans"} | contract)
    STANDARD.validate(odcs)
    assert OpenDataContractStandard.from_string(yaml.safe_dump(odcs)).id == "loans"
    return odcs


@pytest.mark.parametrize(
    ("column", "standard"),
    [
        ({"type": "int", "null": False, "unique": True}, {"required": True, "unique": True}),
        (
            {"type": "int", "min_value": 1, "less_than": 9, "multiple_of": 2},
            {"logicalTypeOptions": {"minimum": 1, "exclusiveMaximum": 9, "multipleOf": 2}},
        ),
        ({"type": "float", "max_value": float("inf"), "decimal": ","}, {"logicalType": "number"}),
        (
            {"type": "decimal", "places": 2, "min_value": "0.10"},
            {"logicalTypeOptions": {"minimum": 0.1}},
        ),
        (
            {"allowed_values": ["NO", "SE"], "fix_value_fn": ["upper"]},
            {"enum": [{"value": "NO"}, {"value": "SE"}]},
        ),
        ({"allowed_values": []}, {}),
        (
            {"pattern": r"^\d$", "format": "uuid", "required": False, "rename": ["y"]},
            {"logicalTypeOptions": {"pattern": r"^\d$", "format": "uuid"}},
        ),
        ({"blank": False, "on_error": "warn", "save": False}, {"required": True}),
        ({"null": False, "default": "a", "null_values": ["-"]}, {"required": None}),
        ({"type": "boolean", "true_values": ["ja"]}, {"logicalType": "boolean"}),
        (
            {"type": "date", "date_format": "%d/%m/%Y", "min_value": "2024-01-31"},
            {"logicalTypeOptions": {"minimum": "2024-01-31", "format": "dd/MM/yyyy"}},
        ),
        (
            {"type": "date", "date_format": "%Y-%m-%d %H:%M", "max_value": "2024-01-31"},
            {"logicalType": "date"},
        ),
        (
            {"type": "date", "date_format": "%Y %U %w", "dayfirst": True},
            {"logicalTypeOptions": None},
        ),
        (
            {"type": "datetime", "default_tz": "Europe/Oslo", "min_value": "2024-01-31"},
            {"logicalType": "timestamp"},
        ),
        (
            {"type": "datetime", "min_value": "2024-01-31T00:00:00+01:00"},
            {"logicalType": "timestamp"},
        ),
        ({"type": "datetime", "timezone": True, "default_tz": "UTC"}, {"logicalType": "timestamp"}),
        (
            {"type": "time", "greater_than": "09:00:00"},
            {"logicalTypeOptions": {"exclusiveMinimum": "09:00:00"}},
        ),
        (
            {"type": "list", "max_items": 2, "items": {"type": "int"}},
            {"items": {"logicalType": "integer"}},
        ),
        ({"type": "object", "fields": [{"name": "a", "max_length": 1}]}, {"logicalType": "object"}),
    ],
)
def test_a_column_is_said_in_the_standards_words_and_comes_back_whole(column, standard):
    columns = [{"name": "x"} | column]
    odcs = written({"columns": columns})
    [element] = odcs["schema"][0]["properties"]
    assert {key: element.get(key) for key in standard} == standard
    again = our_spelling(odcs)
    assert again.keys() == {"name", "columns"}
    assert columns_to_dicts(columns_from_dicts(again["columns"])) == columns_to_dicts(
        columns_from_dicts(columns)
    )


def test_what_the_standard_cannot_say_comes_back_too():
    contract = {
        "name": "loans",
        "direction": "target",
        "version": "2",
        "owner": "desk",
        "description": "Loans.",
        "on_violation": "raise",
        "schema": {"ref": "Int64", "land": None},
        "steps": [
            {"col_vals_between": {"columns": "ref", "left": 1, "right": 9}},
            {"col_vals_not_null": {"columns": ["ref", "land"]}},
            {"col_vals_gt": {"columns": "ref", "value": 5, "segments": "land"}},
            {"rows_complete": None},
        ],
        "thresholds": {"warning": 0.1},
        "data_quality": {
            "rules": [
                {"name": "a", "rule": "mean", "column": "ref", "mustBe": 2},
                {"name": "b", "type": "expression", "expression": "ref > 0"},
                {"name": "c", "type": "custom", "params": {"n": 1}},
                {"name": "d", "rule": "row_count", "phase": "post_load"},
                {"name": "e", "type": "sql", "query": "SELECT 1", "mustBe": 1},
                {"name": "f", "type": "text", "description": "Real."},
                {"name": "g", "type": "vendor", "engine": "soda", "implementation": "x"},
            ]
        },
    }
    odcs = written(contract)
    assert our_spelling(odcs) == contract
    [table] = odcs["schema"]
    assert [check["type"] for check in table["quality"][-3:]] == ["sql", "text", "custom"]
    ref = table["properties"][0]
    assert (ref["required"], ref["logicalTypeOptions"]) == (True, {"minimum": 1, "maximum": 9})


def test_an_edit_to_a_written_property_takes_effect():
    steps = [{"col_vals_ge": {"columns": "x", "value": 1}}]
    for contract in ({"steps": steps}, {"columns": [{"name": "x", "type": "int", "min_value": 1}]}):
        odcs = written(contract)
        assert Contract.from_dict(odcs).validate([{"x": 2}]).all_passed()
        odcs["schema"][0]["properties"][0]["logicalTypeOptions"]["minimum"] = 3
        assert not Contract.from_dict(odcs).validate([{"x": 2}]).all_passed()


def test_a_composite_key_is_written_as_one():
    contract = {
        "columns": [{"name": name, "type": "int", "null": False} for name in "xy"],
        "steps": [{"rows_distinct": {"columns_subset": ["y", "x"]}}],
    }
    odcs = written(contract)
    assert [p["primaryKeyPosition"] for p in odcs["schema"][0]["properties"]] == [2, 1]
    assert our_spelling(odcs) == {"name": "loans"} | contract


def test_a_contract_goes_to_a_file_and_back(tmp_path):
    contract = Contract(
        "loans",
        columns=[IntColumn("ref", min_value=1)],
        steps=[Step("col_vals_in_set", columns="land", set=["NO", "1.10"])],
    )
    contract.to_odcs(tmp_path / "loans.odcs.yaml")
    STANDARD.validate(yaml.safe_load((tmp_path / "loans.odcs.yaml").read_text()))
    assert Contract.from_yaml(tmp_path / "loans.odcs.yaml").to_dict() == contract.to_dict()


_MEASURES = st.sampled_from(
    [
        {"rule": "row_count"},
        *(
            {"column": "x"} | rule | unit
            for unit in ({}, {"unit": "percent"}, {"unit": "rows"}, {"unit": "fraction"})
            for rule in (
                {"rule": "null_rate"},
                {"rule": "null_count"},
                {"rule": "unique_check"},
                {"rule": "value_count", "values": ["a", None]},
                {"rule": "invalid_count", "values": ["a"]},
                {"rule": "invalid_count", "pattern": r"\w"},
            )
        ),
    ]
)
_OPERAND = st.sampled_from([0, 0.2, 0.25, 1 / 3, 0.5, 1, 2, 3, 50])
_ASSERTIONS = st.dictionaries(
    st.sampled_from(["mustBe", "mustNotBe", "mustBeGreaterThan", "mustBeLessThan"]),
    _OPERAND,
    max_size=2,
) | st.dictionaries(
    st.sampled_from(["mustBeBetween", "mustBeOutside"]),
    st.lists(_OPERAND, min_size=2, max_size=2).map(sorted),
    max_size=1,
)


@given(_MEASURES, _ASSERTIONS, st.lists(st.sampled_from(["a", "é", "", None]), max_size=5))
def test_a_rule_gives_the_same_verdict_after_the_trip(measure, assertions, values):
    rules = [{"name": "r"} | measure | assertions]
    odcs = to_odcs({"name": "n", "columns": [{"name": "x"}], "data_quality": {"rules": rules}})
    STANDARD.validate(odcs)
    frame = pl.DataFrame({"x": values}, schema={"x": pl.String})
    [before] = evaluate_quality(rules, frame).outcomes
    [after] = evaluate_quality(our_spelling(odcs)["data_quality"], frame).outcomes
    assert (after.passed, after.failure_count) == (before.passed, before.failure_count)


def test_a_share_that_a_percentage_would_round_is_kept_as_it_is():
    rules = [{"name": "r", "rule": "null_rate", "column": "x", "mustBe": 1 / 3}]
    odcs = written({"columns": [{"name": "x"}], "data_quality": {"rules": rules}})
    assert our_spelling(odcs)["data_quality"]["rules"] == rules
