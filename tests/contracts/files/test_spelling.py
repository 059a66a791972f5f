"""Whatever is wrong with a document, the error is one that names it."""

from copy import deepcopy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phaser import Contract

RULES = [
    {"name": "a", "rule": "invalid_count", "column": "x", "values": [1], "mustBeBetween": [0, 1]},
    {"name": "b", "type": "expression", "expression": "x > 0", "severity": "info"},
]
OURS = {
    "name": "a",
    "columns": [
        {"name": "x", "type": "int", "default": 1, "min_value": 0, "multiple_of": 1},
        {"name": "y", "allowed_values": ["a"], "null_values": "-", "on_error": "warn"},
        {"name": "t", "type": "time", "time_format": "%H", "max_value": "10"},
        {"name": "d", "type": "datetime", "default_tz": "UTC", "greater_than": "2024-01-01"},
        {"name": "b", "type": "boolean", "true_values": ["j"], "fix_value_fn": "str"},
        {"name": "z", "type": "list", "items": {"type": "object", "fields": [{"name": "a"}]}},
    ],
    "data_quality": {"rules": RULES},
}
JSON_SCHEMA = {
    "metadata": {"name": "a", "version": "1"},
    "json_schema": {
        "required": ["x"],
        "properties": {
            "x": {"type": ["integer", "null"], "minimum": 0, "enum": [1], "const": 1},
            "y": {"anyOf": [{"type": "string", "pattern": "a", "format": "uri"}, {"type": "null"}]},
            "z": {"type": "array", "items": {"type": "object", "properties": {"a": {}}}},
        },
    },
}
ODCS = {
    "apiVersion": "v3.1.0", "kind": "DataContract", "id": "a", "version": "1", "status": "draft",
    "description": {"purpose": "a"},
    "schema": [{
        "name": "a",
        "customProperties": [{"property": "phaser", "value": {"owner": "a"}}],
        "quality": [
            {"metric": "duplicateValues", "arguments": {"properties": ["x"]}, "mustBe": 0},
            {"type": "custom", "engine": "phaser", "implementation": RULES[0]},
        ],
        "properties": [
            {"name": "x", "logicalType": "integer", "primaryKey": True, "primaryKeyPosition": 1,
             "logicalTypeOptions": {"format": "i8", "minimum": 0}, "enum": [{"value": 1}],
             "physicalName": "w",
             "customProperties": [{"property": "phaser", "value": {"rename": ["v"]}}],
             "quality": [{"rule": "validValues", "validValues": [1], "mustBeBetween": [-1, 1]}]},
            {"name": "y", "logicalType": "timestamp",
             "logicalTypeOptions": {"format": "yyyy", "timezone": False, "defaultTimezone": "UTC",
                                    "minimum": "2024-01-01T00:00Z"}},
            {"name": "z", "logicalType": "object", "logicalTypeOptions": {"required": ["a"]},
             "properties": [{"name": "a", "items": {"logicalType": "time"}}]},
        ],
    }],
}  # fmt: skip
JUNK = [None, True, -1, 1.5, 10**400, float("nan"), "", "x", "%Q(", [], [[]], [None], {}, {1: {}}]
ROWS = [{"x": 1, "y": "2024", "z": None, "t": "9", "d": None, "b": "j"}]


def places(data):
    for key in data if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from places(data[key])


@pytest.mark.parametrize("document", [OURS, JSON_SCHEMA, ODCS], ids=["ours", "json", "odcs"])
@given(st.data())
def test_junk_anywhere_is_refused_plainly_or_makes_a_working_contract(document, data):
    document = deepcopy(document)
    holder, key = data.draw(st.sampled_from(list(places(document))))
    holder[key] = data.draw(st.sampled_from(JUNK))
    try:
        contract = Contract.from_dict(document)
    except (ValueError, TypeError) as error:
        assert str(error).startswith((*document, "The ", "A contract", "owner"))
    else:
        verdict = contract.validate(ROWS).all_passed()
        assert Contract.from_dict(contract.to_dict()).validate(ROWS).all_passed() is verdict


@pytest.mark.parametrize("document", [OURS, JSON_SCHEMA, ODCS], ids=["ours", "json", "odcs"])
def test_loading_leaves_the_document_alone(document):
    before = deepcopy(document)
    assert Contract.from_dict(document).columns
    assert document == before
