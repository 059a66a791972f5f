"""What a pipeline file's author is told, and what a run leaves alone."""

import json
from pathlib import Path

import pytest

from phaser import DataException, PhaserError, Pipeline

READ = "steps:\n  - {id: read, type: extract, source: in.csv}\n"
TIDY = READ + "  - id: tidy\n    type: transform\n    input: read\n"
SAVE = READ + "  - id: save\n    type: load\n    input: read\n"
CONVERT = TIDY + "    operations: [{convert: {fee: int}}]\n"
QUARANTINE = "    contract: {ref: c.yaml, on_error: quarantine, dlq: {target: dead.jsonl}}\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text("ref,fee,day\n1,5,1/2/2024\n0,6,\n3,free,3/4/2024\n-4,777,5/6/2024\n")
    Path("c.yaml").write_text(
        "contract: {name: loans, columns: [{name: ref, type: int, min_value: 1}]}"
    )


def declared(text, **options):
    Path("p.yaml").write_text(text)
    return Pipeline.from_file("p.yaml", **options)


def letters():
    lines = map(json.loads, Path("dead.jsonl").read_text().splitlines())
    return [(line["payload"]["ref"], line["reason"], line["contract"]) for line in lines]


@pytest.mark.parametrize("target", ["p.yaml", "c.yaml"])
def test_a_load_cannot_replace_what_declares_it(target):
    text = SAVE + f"    target: {{path: {target}, format: csv}}\n" + QUARANTINE
    pipeline = declared(text)
    before = Path(target).read_text()

    with pytest.raises(PhaserError, match=target):
        pipeline.run()

    assert Path(target).read_text() == before


@pytest.mark.parametrize(
    "operation",
    ["add: {NAME: 1}", "add: {NAME: ref}", "rename: {ref: NAME}", "defaults: {NAME: 1}"],
)
def test_the_row_numbers_name_is_refused(operation):
    text = TIDY + "    operations:\n      - " + operation.replace("NAME", "__phaser_row_num__")

    with pytest.raises(PhaserError, match=r"line 7: .*reserved for row numbers"):
        declared(text)


def test_a_row_that_fails_the_run_is_no_dead_letter():
    with pytest.raises(DataException, match=r"contract\.on_error covers only the contract"):
        declared(CONVERT + QUARANTINE).run()

    assert letters() == [(ref, "validation_failed", "loans") for ref in ("0", "-4")]


@pytest.mark.parametrize("chunk_rows", [1, 2, 7])
def test_only_what_the_contract_refused_has_its_name(chunk_rows):
    result = declared(CONVERT + QUARANTINE + "    on_error: skip", chunk_rows=chunk_rows).run()

    assert letters() == [
        ("0", "validation_failed", "loans"),
        ("3", "step_failed", None),
        ("-4", "validation_failed", "loans"),
    ]
    assert result.record_outcomes["quarantined"] == 3


def test_a_contract_that_does_not_follow_its_steps_policy_says_so():
    with pytest.raises(DataException, match="does not inherit") as raised:
        declared(TIDY + "    on_error: skip\n    contract: {ref: c.yaml}").run()

    assert raised.value.result.events.filter(code="on_error").height == 1


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("x = 1\ndef f(:\n", r"SyntaxError: .* \(faulty.py, line 2\)"),
        ("import absent_library\n", r"No module named 'absent_library' \(faulty.py, line 1\)"),
        ("\n\nint('x')\n", r"ValueError: .* \(faulty.py, line 3\)"),
    ],
)
def test_a_module_that_cannot_be_imported_is_blamed_on_its_line(code, words):
    Path("faulty.py").write_text(code)

    for _ in range(2):
        with pytest.raises(PhaserError, match=rf"p.yaml, line 6: .*{words}") as raised:
            declared(TIDY + "    step: faulty:f")
        assert raised.value.__cause__


@pytest.mark.parametrize(
    ("check", "words"),
    [
        ("{type: row_count, min: 9}", "observed 4; must be greater or equal to 9"),
        ("{type: null_rate, fields: [day]}", "observed 25.0 percent"),
        ("{type: expression, expression: ref > 0}", "(ref > 0) failed: it is not true for 2 of"),
        ("{type: expression, expression: SUM(ref) > 0}", "(SUM(ref) > 0) failed: it is not true"),
        ("{type: expression, expression: ref > MAX(ref)}", "failed: it is not true for 4 of"),
    ],
)
def test_a_failed_gate_says_what_it_saw(check, words):
    text = SAVE + f"    target: out.csv\n    quality_checks: [{check}]"

    with pytest.raises(DataException) as raised:
        declared(text, working_dir="work").run()

    assert words in str(raised.value)
    assert "ref > 0" not in Path("work/run.json").read_text()


def test_dropping_every_column_fails():
    with pytest.raises(DataException, match="drops every column"):
        declared(TIDY + "    operations: [{drop: [ref, fee, day]}]").run()


@pytest.mark.parametrize("value", ["{filter: ref > ${M}}", "{select: [${M}]}", "{add: {a: ${M}}}"])
def test_an_unquoted_variable_in_brackets_has_a_hint(value):
    with pytest.raises(PhaserError, match=r'line 7: .*in quotes: "\$\{NAME\}"'):
        declared(TIDY + f"    operations:\n      - {value}")


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ("{name: day, type: date}", "dayfirst: true or dayfirst: false"),
        ("{name: day, null: false}", "(null: false)"),
        ("{name: absent}", "Use rename to accept another header, or required: false."),
        ("{name: fee, type: float, decimal: ';'}", "has decimal: ';'"),
    ],
)
def test_advice_is_spelt_as_yaml(columns, words):
    with pytest.raises((DataException, PhaserError)) as raised:
        declared(TIDY + f"    columns: [{columns}]").run()

    assert words in str(raised.value)


def test_a_malformed_row_is_advised_in_yaml():
    Path("short.csv").write_text("a,b\n1,2\n3,4\nend\n")
    Path("short.yaml").write_text("steps: [{id: in, type: extract, source: short.csv}]")

    [message] = Pipeline.from_file("short.yaml").run(check=False).events["message"]

    assert 'short_rows: "pad"' in message and "skip_footer: 1" in message
