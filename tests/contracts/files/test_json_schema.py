import copy

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phaser import Contract
from phaser.contracts.files import our_spelling


def document(properties, **record):
    return {
        "metadata": {"name": "loans", "version": "1.0.0"},
        "json_schema": {"type": "object", "properties": properties, **record},
    }


def passes(data, rows):
    return Contract.from_dict(data).validate(rows).all_passed()


def test_a_file_is_cast_checked_and_measured(tmp_path):
    (file := tmp_path / "loans.yaml").write_text("""
metadata: {name: loans, version: 1.10}
monitoring_enabled: false
json_schema:
  type: object
  required: [ref]
  properties: {ref: {type: integer, minimum: 1}, land: {type: string, enum: [NO, SE]}}
data_quality:
  rules:
    - {name: total, rule: sum, column: ref, mustBe: 11}
""")
    contract = Contract.from_yaml(file)
    assert (contract.name, contract.version) == ("loans", "1.10")
    for text, good in [("1,NO\n10,\n", True), ("1,NO\n9,\n", False), ("0,NO\n11,\n", False)]:
        (tmp_path / "loans.csv").write_text("ref,land\n" + text)
        assert contract.validate(tmp_path / "loans.csv").all_passed() is good
    assert Contract.from_dict(contract.to_dict()).to_dict() == contract.to_dict()


def test_ours_comes_back_as_it_is():
    ours = {"contract": {"name": "a", "steps": []}}
    assert our_spelling(ours) is ours
    with pytest.raises(ValueError, match="only an ODCS contract has objects"):
        our_spelling(ours, object_name="a")


def test_a_bare_schema_is_named_by_its_title():
    data = {"title": "Loan", "properties": {"ref": {"type": "integer", "x-unit": "id"}}}
    before = copy.deepcopy(data)
    assert our_spelling(data)["name"] == "Loan"
    assert data == before


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"type": "integer"}, "12", None),
        ({"type": ["integer", "null"]}, None, 1.5),
        ({"anyOf": [{"type": "integer", "minimum": 1}, {"type": "null"}]}, None, 0),
        ({"type": "integer", "nullable": True}, None, "x"),
        ({"type": "integer", "format": "int32"}, 2**31 - 1, 2**31),
        ({"type": "number", "minimum": 0, "exclusiveMinimum": True}, 0.1, 0),
        ({"type": "boolean"}, "true", "maybe"),
        ({"enum": ["a", None]}, None, "b"),
        ({"enum": ["a"]}, "a", None),
        ({"const": 1}, 1, 2),
        ({"maximum": 3}, 3, 4),
        ({"type": "string", "enum": ["a"]}, "a", " a"),
        ({"type": "string", "pattern": r"^\d+$"}, "12", "١٢"),
        ({"type": "string", "pattern": r"^[\w[]+$"}, "a[", "é"),
        ({"type": "string", "pattern": r"^(?!b).$"}, "a", "a\n"),
        ({"type": "string", "format": "email"}, "a@example.org", "a"),
        ({"type": "array", "items": {"type": "integer"}}, [1], [1, None]),
        ({"type": "object", "required": ["a"]}, {"a": 1}, {"b": 1}),
    ],
)
def test_keywords(schema, good, bad):
    data = document({"x": schema}, required=["x"])
    assert passes(data, [{"x": good}])
    assert not passes(data, [{"x": good}, {"x": bad}])


def test_only_required_columns_must_be_there():
    data = document({"a": {"type": "integer"}, "b": {"type": "integer"}}, required=["a", "zone"])
    assert passes(data, [{"a": 1, "zone": 1, "other": 1}])
    assert not passes(data, [{"b": 1, "zone": 1}])
    assert not passes(data, [{"a": 1}])


def test_other_columns_can_be_forbidden():
    data = document({"a": {}, "b": {}}, additionalProperties=False)
    assert passes(data, [{"b": 1, "a": 1}])
    assert passes(data, [{"a": 1}])
    assert not passes(data, [{"a": 1, "c": 1}])


def test_a_standard_format_that_cannot_be_checked_is_reported():
    [rule] = our_spelling(document({"x": {"format": "iri"}}))["data_quality"]["rules"]
    assert (rule["name"], rule["type"]) == ("x.format", "text")


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (
            document({"x": {"type": "integer", "minimun": 1}}),
            r"properties\.x\.minimun: .*'minimum'",
        ),
        (document({"x": {"type": "string", "minimum": 1}}), r"x\.minimum: unknown key"),
        (document({"x": {"type": "intger"}}), r"x\.type: .*nearest is 'integer'"),
        (document({"x": {"type": ["string", "integer"]}}), r"x\.type: "),
        (document({"x": {"format": "emial"}}), r"x\.format: .*nearest is 'email'"),
        (document({"x": {"$ref": "other.json"}}), r"x\.\$ref: .*cannot be enforced"),
        (document({"x": {"oneOf": []}}), "cannot be enforced"),
        (document({"x": False}), r"properties\.x: found False"),
        (document({"x": None}), r"properties\.x: found None"),
        (document({"x": {"minimum": True}}), r"x\.minimum: found True"),
        (document({"x": {"minimum": None}}), r"x\.minimum: found nothing"),
        (document({"x": {"exclusiveMinimum": True}}), "needs a minimum"),
        (document({"x": {"minimum": 2, "maximum": 1}}), r"properties\.x: .*no value could pass"),
        (document({"x": {"type": "integer", "enum": ["a"]}}), r"properties\.x: "),
        (document({"x": {"required": True}}), r"x\.required: unknown key"),
        (document({"reader": {}}, required=["raeder"]), "required: .*nearest is 'reader'"),
        (document({}, requierd=["x"]), r"json_schema\.requierd"),
        (document({}, additionalProperties={"type": "string"}), "additionalProperties: "),
        (document({}) | {"data_qualty": {}}, "nearest is 'data_quality'"),
        (document({}) | {"data_quality": {"rules": [{"name": "a"}]}}, r"data_quality\.rules\[0\]"),
        ({"json_schema": {}}, r"metadata\.name: found nothing"),
    ],
)
def test_a_wrong_schema_is_refused_with_its_path(data, words):
    with pytest.raises(ValueError, match=words):
        our_spelling(data)


_NUMBERS = st.fixed_dictionaries(
    {"type": st.sampled_from(["integer", "number"])},
    optional={
        "minimum": st.integers(-4, -1),
        "exclusiveMinimum": st.integers(-4, -1),
        "maximum": st.integers(0, 4),
        "exclusiveMaximum": st.integers(0, 4),
        "multipleOf": st.sampled_from([0.5, 1.5, 2]),
        "enum": st.lists(st.integers(-4, 4)),
    },
)
_TEXTS = st.fixed_dictionaries(
    {"type": st.just("string")},
    optional={
        "minLength": st.integers(0, 2),
        "maxLength": st.integers(2, 3),
        "pattern": st.sampled_from(["^a", "b$", r"\d", "[^ab]"]),
    },
)
_SCALAR_CASES = st.tuples(_NUMBERS, st.integers(-16, 16).map(lambda n: n / 4)) | st.tuples(
    _TEXTS, st.text("ab1 ", min_size=1, max_size=4)
)


@given(_SCALAR_CASES, st.sampled_from(["plain", "list", "object"]))
def test_verdicts_agree_with_the_jsonschema_package(case, wrapped):
    schema, value = case
    if wrapped == "list":
        schema, value = {"type": "array", "items": schema}, [value]
    elif wrapped == "object":
        schema, value = {"type": "object", "properties": {"y": schema}}, {"y": value}
    data = document({"x": schema})
    expected = jsonschema.Draft202012Validator(data["json_schema"]).is_valid({"x": value})
    assert passes(data, [{"x": value}]) is expected
