import json
from datetime import date

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from phaser.contracts.files import load_yaml


@pytest.fixture
def load(tmp_path):
    def load(content, name="c.yaml"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_yaml(tmp_path / name)

    return load


@pytest.mark.parametrize(
    ("text", "data"),
    [
        (
            "enum: [NO, yes, off, 1.10, 007, 12:30, 1_0]",
            ["NO", "yes", "off", "1.10", "007", "12:30", "1_0"],
        ),
        ("enum: [true, 1.5, 7, null, =]", [True, 1.5, 7, None, "="]),
        ("enum: [{value: 1.10}]", [{"value": "1.10"}]),
        ("set: [NO, 1.10, 010, 2024-01-31]", ["NO", 1.1, "010", date(2024, 1, 31)]),
        ("version: 1.10", "1.10"),
        ("version:", None),
        ("properties: {id: true, params: {enum: [NO]}}", {"id": True, "params": {"enum": ["NO"]}}),
        ("required: yes", True),
        ("required: [no, 2024]", ["no", "2024"]),
        ("column: {null: false, on: 1, 2024: x}", {"null": False, "on": 1, "2024": "x"}),
        ("params: {version: 2, values: [1.10]}", {"version": 2, "values": [1.1]}),
    ],
)
def test_what_yaml_would_change_stays_as_written(load, text, data):
    assert list(load(text).values()) == [data]


def test_anchors_and_merges(load):
    data = load("a: &a {x: 1, y: 1}\nb: &b {x: 2, z: 2}\nc: {<<: [*a, *b], y: 3}\nd: *a")
    assert data["c"] == {"x": 1, "y": 3, "z": 2}
    assert data["d"] == data["a"] and data["d"] is not data["a"]


def _doubling(opening, closing):
    lines = ["a0: &a0 {x: 1}"]
    lines += (f"a{n + 1}: &a{n + 1} {opening}*a{n}, *a{n}{closing}" for n in range(40))
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("a: 1\nb: 2\na: 3", "line 3: the key 'a' repeats line 1"),
        ("a: 1\nb: [", "line 2: this is not valid YAML"),
        ("a: 1\n---\nb: 2", "line 2: .*single document"),
        ("a: !!python/object/apply:os.getcwd []", "line 1: found the tag !!python/object"),
        ("a: !!python/name:os.getcwd", "found the tag"),
        ("a: !include b.yaml", "found the tag !include"),
        ("a: !!int x", "not a valid int"),
        ("a: 2024-02-30", "not a valid timestamp"),
        ("a: " + "9" * 5000, "not a valid int"),
        ("[a]: 1", "as a key"),
        ("a: {<<: 1}", "<< takes a mapping"),
        ("a: &a [*a]", r"alias \*a"),
        ("a: \x00", "control character"),
        (b"a: 1\nb: \xe9", "line 2: this is not UTF-8"),
        ("# nothing", "is empty"),
        ("[" * 100_000, "limit is 64 levels"),
        ("a: &a " + "[" * 40 + "]" * 40 + "\nb: " + "[" * 40 + "*a" + "]" * 40, "64 levels"),
        (_doubling("[", "]"), "limit is 100,000 values"),
        (_doubling("{<<: [", "]}"), "limit is 100,000 values"),
        (b" " * (16 * 2**20 + 1), "limit is 16 MB"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_a_bad_file_is_refused_by_name(load, content, words):
    with pytest.raises(ValueError, match=rf"c\.yaml.*{words}"):
        load(content)


def test_a_path_that_is_no_file(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.yaml"):
        load_yaml(tmp_path / "absent.yaml")
    with pytest.raises(ValueError, match="folder"):
        load_yaml(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_from_windows_editors(load, encoding):
    assert load("a: é\r\n".encode(encoding)) == {"a": "é"}


def test_json_with_what_yaml_lacks(load):
    data = {"a": [1e-07, 1e22, "😀\t1e3", "\x7f\x85\u2028"], "b": {"c": None}}
    assert load(json.dumps(data, indent="\t"), "c.json") == data


_PLAIN = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text("<=xy01 ", max_size=2), inner),
    max_leaves=8,
)


@given(_PLAIN)
def test_what_is_dumped_comes_back(tmp_path_factory, value):
    file = tmp_path_factory.getbasetemp() / "dumped.yaml"
    file.write_text(yaml.safe_dump({"a": value}))
    assert load_yaml(file) == {"a": value}
