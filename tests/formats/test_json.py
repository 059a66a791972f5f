import json
from decimal import Decimal

import pytest
from formats.reading import refusal, rows, run

from phaser import ON_ERROR_DROP_ROW, IntColumn, save_json


def test_a_key_may_first_appear_in_any_record():
    found = rows(json.dumps([{"a": 1}] * 500 + [{"b": 2.5}]), "in.json")
    assert (found[0], found[-1]) == ({"a": 1, "b": None}, {"a": None, "b": 2.5})


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("2.7", 2.7),
        ('"007"', "007"),
        ("true", True),
        ("0.0", 0.0),
        ("5e-324", 5e-324),
        (str(2**70), 2**70),
        ("0.1234567890123456789012", Decimal("0.1234567890123456789012")),
        ("1e999", Decimal("1e999")),
        ("1e-999", Decimal("1e-999")),
        ('"\\ud83d\\ude00"', "😀"),
        ('{"x": [1, "y"]}', {"x": [1, "y"]}),
    ],
)
def test_a_value_is_not_changed_by_those_above_it(text, value):
    found = rows('{"v": 1}\n' * 200 + f'{{"v": {text}}}', "in.jsonl")[-1]["v"]
    assert (found, type(found)) == (value, type(value))


def test_odd_keys():
    record = {"": 1, "*": 2, "^a$": 3, "column_0": 4}
    assert rows(json.dumps([record]), "in.json") == [
        {key or "column_1": value for key, value in record.items()}
    ]


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        ("7", "Expected a record"),
        ('{"a": 2, "a": 3}', "'a' more than once"),
        ('{"a": "\\ud800"}', "half of a character"),
        ('{"\\ud800": 2}', "half of a character"),
    ],
)
@pytest.mark.parametrize(
    ("name", "shape", "lines"),
    [
        ("in.json", "[{},{},{}]", [1, 1]),
        ("in.json", "[\n{},\n{},\n{}\n]", [3, 4]),
        ("in.jsonl", "{}\n\n{}\n{}\n", [3, 4]),
    ],
)
def test_a_bad_record_is_rejected_in_its_place(bad, words, name, shape, lines):
    text = shape.format('{"a": 1}', bad, '{"a": "x"}')
    result = run(text, name, columns=[IntColumn("a")], policy=ON_ERROR_DROP_ROW)
    assert result.events.select("row_num", "line").rows() == list(zip([2, 3], lines, strict=True))
    assert words in result.events["message"][0]
    assert result.to_records() == [{"a": 1}]


@pytest.mark.parametrize(
    "bad", ['{"a": 2', '{"a": 2} x', "// note", '{"a": 1e99999999999999999999}']
)
def test_a_broken_line_costs_only_itself(bad):
    result = run(f'{{"a": 1}}\n{bad}\n{{"a": 3}}\n', "in.jsonl", policy=ON_ERROR_DROP_ROW)
    assert result.events.select("line", "value").rows() == [(2, bad)]
    assert result.to_records() == [{"a": 1}, {"a": 3}]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ('[\n{"a": 1},\n]', 2, "comma follows the last record"),
        ('[\n{"a": 1}\n{"a": 2}]', 3, "Expecting ','"),
        ("[\n{'a': 1}]", 2, "single quotes"),
        ('[{"a": 1}]\n[{"a": 2}]', 2, "Text follows the list"),
        ('[\n{"a": ' + "9" * 5000 + "}\n\n]", 2, "too many digits"),
        ('{"count": 1, "data": [{"a": 1}]}', 1, "under 'data'"),
        ('{"ok": true, "result": {"rows": [{"a": 1}]}}', 1, "under 'result'"),
        ('{"a": [1, 2], "b": [3, 4]}', 1, "under 'a', 'b'"),
        ('{"a": {"0": 1}, "b": {"0": 3}}', 1, "under 'a', 'b'"),
        (" \n", 1, "empty"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_file_that_is_not_a_list_of_records(text, line, words):
    event = refusal(text, "in.json")
    assert event["line"] == line
    assert words in event["message"]


def test_one_object_is_one_record():
    assert rows('{"a": 1, "tags": ["x"]}', "in.json") == [{"a": 1, "tags": ["x"]}]


@pytest.mark.parametrize(("text", "name"), [("[]", "in.json"), ("", "in.jsonl")])
def test_no_records(text, name):
    assert rows(text, name, columns=[IntColumn("a")]) == []


def test_an_option_that_was_not_used_is_not_recorded():
    assert "footer_rows" not in run('[{"a": 1}]', "in.json", skip_footer=1).read_as


def test_nested_and_mixed_values_are_written_as_they_are(tmp_path):
    values = [{"k": [1.5, None]}, "},NaN,{", [float("nan"), float("inf")], {None: Decimal("1.0")}]
    written = ['{"k":[1.5,null]}', '"},NaN,{"', '[null,"inf"]', '{"":"1.0"}']
    for value, text in zip(values, written, strict=True):
        save_json(path := tmp_path / "out.jsonl", [{"v": value}, {"v": 1}])
        assert path.read_text() == f'{{"v":{text}}}\n{{"v":1}}\n'
