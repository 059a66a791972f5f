from datetime import date

import pytest

from phaser import Contract
from phaser.contracts.files import our_spelling

HEAD = {
    "apiVersion": "v3.1.0", "kind": "DataContract", "id": "library", "version": "1.0.0",
    "status": "active",
}  # fmt: skip


def document(*properties, **table):
    return HEAD | {"schema": [{"name": "loans", "properties": list(properties), **table}]}


def typed(kind, **options):
    return {"name": "x", "logicalType": kind, "logicalTypeOptions": options}


def measured(**check):
    return document({"name": "x", "quality": [check]})


def passes(data, values):
    rows = [value if isinstance(value, dict) and "x" in value else {"x": value} for value in values]
    return Contract.from_dict(data).validate(rows).all_passed()


def rules_of(data):
    return our_spelling(data)["data_quality"]["rules"]


@pytest.mark.parametrize(
    ("element", "good", "bad"),
    [
        ({"name": "x", "required": True}, "a", None),
        ({"name": "x", "unique": True}, "a", "a"),
        ({"name": "x", "primaryKey": True, "required": False}, "a", None),
        ({"name": "x", "primaryKey": True}, "a", "a"),
        ({"name": "x", "enum": [{"value": "a", "label": "A"}]}, "a", "b"),
        (typed("string", minLength=2, maxLength=2), "ab", "a"),
        (typed("string", pattern="[0-9]"), "a1b", "ab"),
        (typed("string", format="ipv4"), "192.0.2.1", "192.0.2"),
        (typed("integer", exclusiveMinimum=0), 1, 0),
        (typed("integer", maximum=5, exclusiveMaximum=True), 4, 5),
        (typed("integer", maximum=5, exclusiveMaximum=False), 5, 6),
        (typed("integer", format="i8"), -128, 128),
        (typed("integer", format="u64"), str(2**64 - 1), str(2**64)),
        (typed("integer"), 2**40, 1.5),
        (typed("number", multipleOf=0.01), 19.99, 19.999),
        (typed("number", format="f32"), 1e38, 1e39),
        (typed("boolean"), False, "maybe"),
        (typed("date", format="dd/MM/yyyy", minimum="2024-02-01"), "01/02/2024", "02/01/2024"),
        (typed("date", exclusiveMaximum=date(2024, 2, 1)), "2024-01-31", "2024-02-01"),
        (
            typed("date", format="yyyy-MM-dd HH:mm", maximum="2024-01-31 10:00"),
            "2024-01-31 10:00",
            "2024-01-31 10:01",
        ),
        (
            typed("timestamp", format="yyyy-MM-ddTHH:mm:ssZ"),
            "2024-01-31T10:00:00+0100",
            "2024-01-31",
        ),
        (
            typed("timestamp", minimum="2024-01-31T10:00:00+01:00"),
            "2024-01-31 09:00",
            "2024-01-31 08:59",
        ),
        (
            typed("timestamp", minimum="2024-01-31T10:00:00Z", defaultTimezone="Europe/Oslo"),
            "2024-01-31 11:00",
            "2024-01-31 10:59",
        ),
        (
            typed("timestamp", timezone=True, minimum="2024-01-31"),
            "2024-01-31T00:00Z",
            "2024-02-01 10:00",
        ),
        (
            typed("timestamp", timezone=False, maximum="2024-01-31T10:00:00Z"),
            "2024-01-31 10:00",
            "2024-01-01 10:00Z",
        ),
        (typed("time", format="HH.mm", maximum="17:00:00"), "17.00", "17.01"),
        (typed("array", minItems=1, uniqueItems=True), [1, 2], [1, 1]),
        (typed("array") | {"items": typed("integer", minimum=1)}, [1], [0]),
        (typed("object", required=["a"], maxProperties=2), {"a": 1}, {"b": 1}),
        (
            typed("object") | {"properties": [typed("integer") | {"name": "a"}]},
            {"b": 1},
            {"a": "z"},
        ),
        (typed("vector", dimensions=2), [0.5, 1.0], [0.5]),
    ],
)
def test_properties(element, good, bad):
    assert passes(document(element), [good])
    assert not passes(document(element), [good, bad])


def test_a_property_may_be_null_but_not_absent():
    data = document(typed("integer"), {"name": "y"})
    assert passes(data, [{"x": None, "y": None}])
    assert not passes(data, [{"x": 1}])


def test_a_header_may_be_the_physical_name():
    assert passes(document({"name": "x"}, {"name": "y", "physicalName": "z"}), [{"x": 1, "z": 1}])
    assert passes(document({"name": "x"}, {"name": "y", "physicalName": "x"}), [{"x": 1, "y": 1}])


def test_a_composite_key_is_jointly_unique_and_never_null():
    data = document(
        {"name": "x", "logicalType": "integer", "primaryKey": True, "primaryKeyPosition": 2},
        {"name": "y", "primaryKey": True, "primaryKeyPosition": 1},
    )
    assert our_spelling(data)["steps"] == [{"rows_distinct": {"columns_subset": ["y", "x"]}}]
    assert passes(data, [{"x": 1, "y": "a"}, {"x": 1, "y": "b"}])
    assert not passes(data, [{"x": "1", "y": "a"}, {"x": "01", "y": "a"}])
    assert not passes(data, [{"x": 1, "y": None}])


@pytest.mark.parametrize(
    ("check", "good", "bad"),
    [
        ({"metric": "nullValues", "mustBe": 0}, ["a", ""], ["a", None]),
        (
            {"metric": "nullValues", "mustBeLessThan": 50, "unit": "percent"},
            [1, 2, None],
            [1, None],
        ),
        ({"metric": "missingValues", "mustBe": 1}, ["", "a"], ["", None]),
        ({"metric": "missingValues", "arguments": {"missingValues": ["-"]}}, [None, "a"], ["-"]),
        ({"metric": "invalidValues", "arguments": {"validValues": ["a"]}}, ["a", None], ["b"]),
        ({"metric": "invalidValues", "arguments": {"pattern": r"\d"}}, ["a1"], ["a"]),
        ({"metric": "duplicateValues", "mustBe": 1}, [1, 1, None, None], [1, 1, 1]),
        ({"metric": "rowCount", "mustBeBetween": [1, 3]}, [1, 2], [1]),
        ({"metric": "rowCount", "mustBeBetween": [1, 3]}, [1, 2], [1, 2, 3]),
        ({"metric": "rowCount", "mustNotBeBetween": [1, 3]}, [1], [1, 2]),
        ({"metric": "rowCount", "mustBeGreaterThan": 2, "mustBeBetween": [0, 9]}, [1, 2, 3], [1]),
        ({"rule": "duplicateCount", "mustBeLessThan": 1}, [1, 2], [1, 1]),
        ({"rule": "validValues", "validValues": ["a"]}, ["a"], ["b"]),
        ({"rule": "nullCheck", "severity": "critical"}, [1], [None]),
    ],
)
def test_metrics_keep_the_standards_meaning(check, good, bad):
    assert passes(measured(**check), good)
    assert not passes(measured(**check), bad)


def test_duplicates_of_an_object():
    check = {"metric": "duplicateValues", "mustBe": 0}
    both = {"name": "x"}, {"name": "y"}
    rows = [{"x": 1, "y": 1}, {"x": 1, "y": 2}]
    assert passes(document(*both, quality=[check]), rows)
    assert not passes(document(*both, quality=[check | {"arguments": {"properties": ["x"]}}]), rows)
    assert not passes(document(*both, quality=[check | {"arguments": {"properties": ["z"]}}]), rows)


@pytest.mark.parametrize(
    ("severity", "ours"), [("Warning", "warning"), ("info", "info"), ("low", None), (None, None)]
)
def test_an_unknown_severity_is_an_error(severity, ours):
    [rule] = rules_of(measured(metric="nullValues", severity=severity))
    assert (rule["name"], rule.get("severity")) == ("x.nullValues", ours)


@pytest.mark.parametrize(
    ("data", "name", "kind"),
    [
        (measured(type="text", description="Real."), "x.text", "text"),
        (measured(description="Real.", id="real"), "real", "text"),
        (measured(type="sql", query="SELECT 1", mustBe=True), "x.sql", "sql"),
        (measured(type="custom", engine="soda", implementation="a"), "x.custom", "vendor"),
        (measured(type="custom"), "x.custom", "vendor"),
        (document(quality=[{"rule": "countCheck"}]), "countCheck", "text"),
        (document(typed("string", format="isbn")), "x.format", "text"),
        (document(typed("date", format="YYYY-'W'ww")), "x.format", "text"),
        (document(typed("time", timezone=True)), "x.timezone", "text"),
        (document({"name": "x", "relationships": [{"to": "a.b"}]}), "x.relationships", "text"),
        (document(relationships=[{"from": "a.b", "to": "c.d"}]), "loans.relationships", "text"),
        (document({"name": "x", "items": {"unique": True}}), "x.items.unique", "text"),
        (
            document({"name": "x", "items": {"quality": [{"metric": "nullValues"}]}}),
            "x.items.nullValues",
            "text",
        ),
    ],
)
def test_what_cannot_be_enforced_is_kept_as_a_skipped_rule(data, name, kind):
    assert [(rule["name"], rule["type"]) for rule in rules_of(data)] == [(name, kind)]


def test_one_of_several_objects_is_picked():
    data = HEAD | {"schema": [{"name": "loans"}, {"name": "readers"}]}
    assert our_spelling(data, object_name="readers")["name"] == "library.readers"
    with pytest.raises(ValueError, match="several objects: 'loans', 'readers'"):
        our_spelling(data)
    with pytest.raises(ValueError, match="nearest is 'readers'"):
        our_spelling(data, object_name="reader")


@pytest.mark.parametrize(
    ("data", "words"),
    [
        *[(document() | {key: None}, f"^{key}: found nothing") for key in HEAD],
        (document() | {"apiVersion": "v2.2.2"}, "^apiVersion: "),
        (document() | {"kind": "Datacontract"}, "^kind: "),
        (HEAD, "^schema: "),
        (HEAD | {"shema": []}, "nearest is 'schema'"),
        (document(qualty=[]), r"^schema\[0\]\.qualty: "),
        (document({"name": "x", "requird": True}), r"^schema\[0\]\.properties\[0\]\.requird: "),
        (document({"name": "x", "required": "no"}), "true or false"),
        (document({"logicalType": "string"}), r"\.name: "),
        (document(typed("int")), r"\.logicalType: "),
        (document(typed("string", minimum=1)), r"logicalTypeOptions\.minimum: unknown key"),
        (document(typed("string", format="emial")), "nearest is 'email'"),
        (document(typed("integer", format="f32")), r"\.format: "),
        (document(typed("date", minimum="soon")), r"properties\[0\]: .*'soon'"),
        (document(typed("timestamp", defaultTimezone="Oslo")), "zone name"),
        (document(typed("string") | {"items": {"logicalType": "string"}}), r"\.items: "),
        (document({"name": "x", "enum": [{"valeu": 1}]}), r"enum\[0\]\.value: "),
        (measured(metric="nulValues"), r"quality\[0\]\.metric: .*nearest is 'nullValues'"),
        (measured(metrc="nullValues", description="a"), r"\.metrc: unknown key"),
        (measured(description="a", mustBe=0), r"\.metric: found nothing"),
        (measured(metric="nullValues", mustbe=1), "nearest is 'mustBe'"),
        (measured(metric="nullValues", mustBe="0"), "finite number"),
        (measured(metric="nullValues", unit="%"), r"\.unit: "),
        (measured(metric="invalidValues"), "needs validValues or pattern"),
        (measured(metric="invalidValues", arguments={"validvalues": []}), "unknown key"),
        (document(quality=[{"metric": "nullValues"}]), "Move it under that property"),
    ],
)
def test_a_wrong_document_is_refused_with_its_path(data, words):
    with pytest.raises(ValueError, match=words):
        our_spelling(data)
