import asyncio
import json
from datetime import date
from pathlib import Path
from textwrap import dedent

import polars as pl
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from orders import BAD, GOOD

from phaser import DataException, PhaserError, Pipeline, read_csv
from phaser.cli import main

pytestmark = pytest.mark.usefixtures("order_files")

CONTRACT = """
metadata: {name: orders, version: 1.0.0}
json_schema:
  type: object
  required: [id]
  properties: {id: {type: integer}, price: {type: number, minimum: 0}}
data_quality:
  rules:
    - {name: some_rows, rule: row_count, mustNotBe: 0}
    - {name: cheap, rule: max, column: price, mustBeLessThan: 3, severity: warning}
"""


def extract(path="good.csv", id="read", **more):
    return {"id": id, "type": "extract", "source": {"type": "file", "path": path}, **more}


def transform(*operations, id="tidy", input="read", **more):
    listed = {"operations": list(operations)} if operations else {}
    return {"id": id, "type": "transform", "input": input, **listed, **more}


def load(path="out.csv", id="save", input="read", **more):
    return {
        "id": id,
        "type": "load",
        "input": input,
        "target": {"type": "file", "path": path},
        **more,
    }


def pipeline(*steps, variables=None, **options):
    Path("contract.yaml").write_text(CONTRACT)
    Path("p.yaml").write_text(yaml.safe_dump({"id": "p", "steps": list(steps)}, sort_keys=False))
    return Pipeline.from_file("p.yaml", variables, **options)


def gate(on_error, **more):
    dlq = (
        {"dlq": {"target": {"type": "file", "path": "dead.jsonl"}}}
        if on_error == "quarantine"
        else {}
    )
    return {"ref": {"type": "file", "path": "contract.yaml"}, "on_error": on_error, **dlq, **more}


def transformed(rows, *operations, variables=None):
    Path("rows.json").write_text(json.dumps(rows))
    return (
        pipeline(extract("rows.json"), transform(*operations), variables=variables)
        .run()
        .to_records()
    )


@pytest.mark.parametrize(
    ("rows", "operation", "expected"),
    [
        ([{"a": 1, "b": 2}], {"rename": {"a": "b", "B": "a"}}, [{"b": 1, "a": 2}]),
        ([{"a": "1", "b": 2}], {"convert": {"a": "integer", "b": "string"}}, [{"a": 1, "b": "2"}]),
        (
            [{"a": "1/2/2024"}],
            {"convert": {"a": {"type": "date", "dayfirst": True}}},
            [{"a": date(2024, 2, 1)}],
        ),
        ([{"a": ""}, {"a": "x"}], {"defaults": {"a": 0}}, [{"a": "0"}, {"a": "x"}]),
        ([{"a": None}, {"a": 1.5}], {"defaults": {"a": 0}}, [{"a": 0.0}, {"a": 1.5}]),
        (
            [{"a": "2", "b": "3"}],
            {"add": {"c": "a + b", "d": "c * 2"}},
            [{"a": "2", "b": "3", "c": 5, "d": 10}],
        ),
        (
            [{"a": "1.50"}],
            {"add": {"b": "a || 'x'", "c": 7}},
            [{"a": "1.50", "b": "1.50x", "c": 7}],
        ),
        ([{"a": 1, "b": 2}], {"select": ["b"]}, [{"b": 2}]),
        ([{"a": 1, "b": 2}], {"drop": "b"}, [{"a": 1}]),
        ([{"a": "9"}, {"a": "10"}, {"a": ""}], {"filter": "a > 9"}, [{"a": "10"}]),
        ([{"a": "1"}, {"a": "2"}], {"filter": "a <> '1'"}, [{"a": "2"}]),
        ([{"a": 2}, {"a": 1}], {"sort": "a"}, [{"a": 1}, {"a": 2}]),
        ([{"a": 1}, {"a": 2}], {"sort": {"by": ["a"], "descending": True}}, [{"a": 2}, {"a": 1}]),
        ([{"a": 1}, {"a": 1}], {"distinct": True}, [{"a": 1}]),
        (
            [{"a": 1, "b": 1}, {"a": 1, "b": 2}],
            {"distinct": {"columns": "a", "keep": "first"}},
            [{"a": 1, "b": 1}],
        ),
        ([{"a": {"b": {"c": 1}}}], {"flatten": True}, [{"a__b__c": 1}]),
        (
            [{"a": {"b": {"c": 1}}}],
            {"flatten": {"column": "a", "deep": False}},
            [{"a__b": {"c": 1}}],
        ),
    ],
)
def test_operations(rows, operation, expected):
    assert repr(transformed(rows, operation)) == repr(expected)


@pytest.mark.parametrize(
    ("operation", "words"),
    [
        ({"add": {"c": "a + b"}}, "text cannot be added"),
        ({"filter": "a > 1"}, "convert it first"),
        ({"filter": "c = 1"}, "no column 'c'"),
        ({"filter": "a"}, "not true or false"),
        ({"rename": {"a": "b"}}, "two columns named 'b'"),
    ],
)
def test_an_operation_that_does_not_fit_the_data_fails_the_run(operation, words):
    with pytest.raises(DataException, match=words):
        transformed([{"a": "x", "b": "y"}], operation)


def test_sql_compares_dates_with_their_text_and_sees_the_whole_table():
    rows = [{"day": "2024-01-31"}, {"day": "2024-02-01"}, {"day": "2024-02-02"}]
    operations = {"convert": {"day": "date"}}, {"filter": "day >= '2024-02-01'"}

    found = transformed(rows, *operations, {"add": {"n": "count(day)", "k": "1"}}, {"drop": "day"})

    assert found == [{"n": 2, "k": 1}] * 2


def test_a_default_for_text_keeps_its_spelling():
    Path("in.csv").write_text("n,country,zip\n1,,\n")
    Path("p.yaml").write_text(
        "steps:\n- {id: a, type: extract, source: in.csv}\n"
        "- {id: b, type: transform, input: a, operations: [{defaults: {country: NO, zip: 007}}]}"
    )

    assert Pipeline.from_file("p.yaml").run().to_records() == [
        {"n": "1", "country": "NO", "zip": "007"}
    ]


def test_steps_branch_join_and_may_be_listed_in_any_order():
    Path("shops.csv").write_text("shop,city\nnorth,Oslo\n")
    result = pipeline(
        load("all.parquet", id="all", input="tidy"),
        load("raw.json", id="raw"),
        transform({"lookup": {"input": "shops", "on": "shop"}}),
        load("all.csv", id="again", input="tidy"),
        extract(),
        extract("shops.csv", id="shops"),
        working_dir="work",
    ).run()

    assert pl.read_parquet("all.parquet")["city"].to_list() == ["Oslo", None, "Oslo"]
    assert [row["city"] for row in read_csv("all.csv")] == ["Oslo", "", "Oslo"]
    assert json.loads(Path("raw.json").read_text()) == read_csv("good.csv")
    assert [step.step_id for step in result.step_results] == [
        "read",
        "raw",
        "shops",
        "tidy",
        "all",
        "again",
    ]
    assert (result.rows_read, result.rows_written, result.extras) == (4, 9, {})


def test_a_pattern_reads_every_match_in_order_and_names_the_file_of_a_bad_row():
    Path("in_2.csv").write_text("PRICE;ID;Day;shop\nfree;9;2024-01-01;east\n7;8\n")
    Path("in_1.csv").write_text(GOOD)
    steps = extract("in_*.csv"), transform({"convert": {"price": "float"}})

    result = pipeline(*steps, error_policy="warn", working_dir="work").run()

    assert [row["id"] for row in result.to_records()] == ["1", "2", "3", "9"]
    log = Path("work/errors_and_warnings.txt").read_text()
    assert "in in_2.csv: price: found 'free'" in log
    assert result.events.select("row_num", "line").rows() == [(5, 3), (4, 2)]


def test_matches_with_different_columns_are_refused():
    Path("in_1.csv").write_text(GOOD)
    Path("in_2.csv").write_text("id,shop\n1,a\n")

    with pytest.raises(DataException, match="do not have the same columns"):
        pipeline(extract("in_*.csv")).run()


def test_paths_and_modules_start_at_the_files_folder():
    folder = Path("jobs [2024]")
    folder.mkdir()
    (folder / "in.csv").write_text("n\n1\n")
    (folder / "mine.py").write_text(
        "from phaser import *\n"
        "class Typed(Phase):\n    columns = [IntColumn('n')]\n"
        "@row_step\ndef scale(row, context):\n    return {'n': row['n'] * context.get('BY')}\n"
    )
    steps = [
        extract("i*.csv"),
        transform(phase="mine:Typed"),
        transform(id="scale", input="tidy", step="mine:scale"),
        load("out/n.csv", input="scale"),
    ]
    (folder / "p.yaml").write_text(yaml.safe_dump({"steps": steps}))

    Pipeline.from_file(folder / "p.yaml", {"BY": 3}).run()

    assert (folder / "out/n.csv").read_text() == "n\n3\n"


@pytest.mark.parametrize("at", ["extract", "transform", "load"])
@pytest.mark.parametrize(
    ("on_error", "written", "outcome"),
    [
        ("fail", None, "rejected"),
        ("warn", 5, "warned"),
        ("skip", 3, "skipped"),
        ("quarantine", 3, "quarantined"),
    ],
)
def test_a_contract_on_any_step(at, on_error, written, outcome):
    steps = {
        "extract": extract("bad.csv"),
        "transform": transform({"drop": "day"}),
        "load": load(input="tidy"),
    }
    steps[at]["contract"] = gate(on_error)

    result = pipeline(*steps.values()).run(check=False)

    assert (len(read_csv("out.csv")) if Path("out.csv").exists() else None) == written
    assert {k: v for k, v in result.record_outcomes.items() if v} == {
        "total": 5,
        "valid": 3,
        outcome: 2,
    }
    assert (result.quality_summary["passed"], result.quality_summary["warnings"]) == (1, 1)


def test_dead_letters_hold_each_row_and_its_errors():
    Path("bad.csv").write_text(BAD + "x,west,-2,2024-01-01\n")
    steps = extract("bad.csv"), load(contract=gate("quarantine"))
    pipeline(*steps).run()

    letters = [json.loads(line) for line in Path("dead.jsonl").read_text().splitlines()]

    assert [letter["payload"] for letter in letters] == read_csv("bad.csv")[3:]
    assert {(letter["reason"], letter["contract"]) for letter in letters} == {
        ("validation_failed", "orders")
    }
    assert [error["column"] for error in letters[2]["validation_errors"]] == ["id", "price"]

    Path("bad.csv").write_text(GOOD)
    pipeline(*steps).run()
    assert Path("dead.jsonl").read_text() == ""


def test_each_half_of_a_contract_can_be_turned_off():
    unchecked = pipeline(extract("good.csv", contract=gate("fail", validate=False))).run()
    unmeasured = pipeline(extract("good.csv", contract=gate("fail", quality=False))).run()

    assert (unchecked.to_records()[0]["id"], unchecked.quality_summary["evaluated"]) == ("1", 2)
    assert (unmeasured.to_records()[0]["id"], unmeasured.quality_summary["total_rules"]) == (1, 0)


def test_the_report_has_the_documented_shape():
    report = pipeline(extract("bad.csv"), load(contract=gate("quarantine"))).run().to_dict()

    counts = {
        "total_rules": 2,
        "evaluated": 2,
        "passed": 1,
        "failed": 1,
        "errors": 0,
        "warnings": 1,
    }
    counts |= {"skipped": 0, "unprocessed": 0, "complete": True}
    expected = {"pipeline_name": "p", "success": True, "errors": [], "quality_summary": counts}
    expected |= {"rows_read": 5, "rows_written": 3, "rows_rejected": 2, "rows_failed": 0}
    assert report.items() >= expected.items()
    save = report["step_results"][-1]
    assert save.items() >= {"step_id": "save", "success": True, "rows_in": 5, "rows_out": 3}.items()
    assert save["quality_reports"][0].items() >= {"scope": "contract", **counts}.items()
    assert "free" not in json.dumps(report)


@pytest.mark.parametrize(
    ("check", "passes"),
    [
        ({"type": "row_count", "min": 3, "max": 3}, True),
        ({"type": "row_count", "min": 4}, False),
        ({"type": "row_count", "exact": 0}, False),
        ({"type": "row_count", "expected": 4}, False),
        ({"type": "row_count", "expected": 4, "tolerance_percent": 25}, True),
        ({"type": "row_count", "expected": 4, "tolerance_percent": 24.9}, False),
        ({"type": "row_count", "min": 4, "severity": "warn"}, True),
        ({"type": "null_rate", "fields": ["id"]}, True),
        ({"type": "null_rate", "fields": ["id", "note"]}, False),
        ({"type": "null_rate", "fields": ["note"], "max_null_percent": 34}, True),
        ({"type": "null_rate", "fields": ["misspelt"], "max_null_percent": 100}, False),
        ({"type": "uniqueness", "fields": ["id"]}, True),
        ({"type": "uniqueness", "fields": ["id", "note"]}, False),
        ({"type": "expression", "expression": "id > 0", "description": "ids count from 1"}, True),
        ({"type": "expression", "expression": "id > 1"}, False),
        ({"type": "expression", "expression": "sum(id) = 6"}, True),
    ],
)
def test_a_failed_gate_publishes_no_target_at_all(check, passes):
    Path("in.csv").write_text("id,note\n1,a\n2,a\n3,\n")
    Path("first.csv").write_text("old")
    steps = extract("in.csv"), load("first.csv", id="first"), load(quality_checks=[check])

    result = pipeline(*steps).run(check=False)

    assert result.success is Path("out.csv").exists() is passes
    assert (Path("first.csv").read_text() != "old") is passes
    assert result.quality_reports[0].scope == "load_checks"
    assert not list(Path().glob(".phaser*"))


def test_a_dry_run_skips_load_checks_but_not_contract_quality():
    checks = [{"type": "row_count", "min": 99}]
    steps = extract("bad.csv"), load(contract=gate("quarantine"), quality_checks=checks)

    result = pipeline(*steps).run(dry_run=True)

    contract, load_checks = result.quality_reports
    assert (contract.evaluated, load_checks.skipped) == (2, 1)
    assert "dry run" in load_checks.outcomes[0].skip_reason
    assert not {"out.csv", "dead.jsonl"} & {path.name for path in Path().iterdir()}


def test_a_load_of_no_rows_replaces_the_old_file():
    Path("out.csv").write_text("old")

    asyncio.run(pipeline(extract(), transform({"filter": "id > 9"}), load(input="tidy")).arun())

    assert Path("out.csv").read_text() == "id,shop,price,day\n"


def test_resuming():
    steps = [
        extract(),
        transform({"convert": {"id": "int"}}),
        transform({"add": {"n": "id * 2"}}, id="more", input="tidy"),
    ]
    steps += [load(input="more"), load("raw.csv", id="raw")]
    full = pipeline(*steps, working_dir="work").run()
    expected = Path("out.csv").read_text()
    Path("out.csv").unlink()

    resumed = pipeline(*steps, working_dir="work").run(from_phase="more")

    assert Path("out.csv").read_text() == expected
    assert (resumed.rows_read, resumed.rows_written) == (full.rows_read, full.rows_written)


@given(st.text(st.sampled_from("a'\" -;${}\n\\)"), max_size=8) | st.just("x' OR '1'='1"))
def test_a_variable_is_a_value_wherever_it_stands(text):
    operations = {"filter": "v = ${V}"}, {"add": {"w": "'<${V}>'"}}
    rows = [{"v": text}, {"v": text + "other"}]

    assert transformed(rows, *operations, variables={"V": text}) == [{"v": text, "w": f"<{text}>"}]


def test_variables_have_types_and_defaults():
    operations = (
        {"filter": "n >= ${LOW:-2} and n in (${SOME}) and 1 -${NEG} = 2"},
        {"add": {"t": "'$${LOW}'"}},
    )
    rows = [{"n": n} for n in range(4)]

    assert transformed(rows, *operations, variables={"SOME": [1, 3], "NEG": -1}) == [
        {"n": 3, "t": "${LOW}"}
    ]


START = "steps:\n  - {id: read, type: extract, source: good.csv}\n"
LOAD = START + "  - id: save\n    type: load\n    input: read\n    target: out.csv\n"
TRANSFORM = START + "  - id: tidy\n    type: transform\n    input: read\n"


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (START + "stepz: []", 3, "stepz: unknown key. The nearest is 'steps'"),
        ("id: p", 1, "steps: found nothing"),
        (START + "  - {id: read, type: extract, source: bad.csv}", 3, "has the id 'read' too"),
        (START + "  - {id: b, type: extrct}", 3, "nearest is 'extract'"),
        (START + "  - {id: b, type: extract, source: {type: sql, path: x}}", 3, "source.type"),
        (START + "  - {id: b, type: extract, source: {path: x, header_row: 0}}", 3, "header_row"),
        (
            START + "  - {id: b, type: extract, source: '${FILE}'}",
            3,
            "variable 'FILE' has no value",
        ),
        (START + "  - {id: b, type: [", 3, "not valid YAML"),
        (START + "  - {id: b, type: transform}", 3, "steps[1].input: found nothing"),
        (LOAD.replace("input: read", "input: reed"), 5, "no step 'reed'"),
        (LOAD.replace("input: read", "input: save"), 5, "cycle: save -> save"),
        (LOAD.replace("out.csv", "out.xml"), 6, "Cannot write"),
        (LOAD + "    contract: {ref: absent.yaml}", 7, "no file"),
        (LOAD + "    contract:\n      ref: c.yaml\n      on_error: quarantine", 9, "needs a dlq"),
        (
            LOAD + "    contract:\n      ref: c.yaml\n      on_error: ignore",
            9,
            "on_error: found 'ignore'",
        ),
        (LOAD + "    quality_checks:\n      - {type: row_count, min_rows: 1}", 8, "given as min"),
        (LOAD + "    quality_checks:\n      - {type: row_count}", 8, "needs min, max"),
        (LOAD + "    quality_checks:\n      - {type: row_count, min: true}", 8, "whole number"),
        (
            LOAD + "    quality_checks:\n      - {type: row_count, min: 1, tolerance_percent: 5}",
            8,
            "beside expected",
        ),
        (
            LOAD + "    quality_checks:\n      - {type: row_count, min: 1, severity: fatal}",
            8,
            "severity",
        ),
        (LOAD + "    quality_checks:\n      - {type: null_rate, field: id}", 8, "under fields"),
        (
            LOAD
            + "    quality_checks:\n      - {type: null_rate, fields: [id], max_null_percent: 101}",
            8,
            "0 to 100",
        ),
        (LOAD + "    quality_checks:\n      - {type: uniqueness, fields: []}", 8, "one or more"),
        (LOAD + "    quality_checks:\n      - {type: expression, expression: ''}", 8, "expression"),
        (
            TRANSFORM + "    operations:\n      - drop: a\n      - renam: {a: b}",
            8,
            "nearest is 'rename'",
        ),
        (TRANSFORM + "    operations:\n      - {drop: a, select: b}", 7, "one operation"),
        (TRANSFORM + "    operations:\n      - filter: a >", 7, "not a SQL expression"),
        (
            TRANSFORM + "    operations:\n      - filter: a in (select a from read_csv('x'))",
            7,
            "found a query",
        ),
        (TRANSFORM + "    operations:\n      - convert: {a: whole}", 7, "convert.a.type"),
        (TRANSFORM + "    operations:\n      - lookup: {input: nope, on: a}", 7, "no step 'nope'"),
        (
            TRANSFORM + "    columns:\n      - {name: a, type: int, minimum: 1}",
            7,
            "minimum: unknown key",
        ),
        (TRANSFORM + "    phase: absent_module:Clean", 6, "no module 'absent_module'"),
        (TRANSFORM + "    phase: orders:Orders", 6, "subclass of Phase"),
        (TRANSFORM + "    step: os:getcwd", 6, "is not a step"),
        (TRANSFORM + "    step: '${CODE}'", 6, "cannot name code"),
    ],
)
def test_a_mistake_names_the_file_the_line_and_the_key(text, line, words):
    Path("c.yaml").write_text(CONTRACT)
    Path("p.yaml").write_text(text)

    with pytest.raises(PhaserError) as raised:
        Pipeline.from_file("p.yaml")

    assert str(raised.value).startswith(f"p.yaml, line {line}: ")
    assert words in str(raised.value)


def test_a_drawing_has_each_step_once_with_its_inputs():
    lookup = {"lookup": {"input": "shops", "on": "shop"}}

    chart = pipeline(
        extract(), extract(id="shops"), transform(lookup), load(input="tidy")
    ).to_mermaid()

    assert chart.count("-->") == 3
    assert "extra source" not in chart


def test_two_loads_cannot_share_a_target():
    with pytest.raises(PhaserError, match="written twice"):
        pipeline(extract(), load(), load(id="again")).run()


def test_the_command_line(capsys):
    Path("p.yaml").write_text(
        dedent("""
            steps:
              - {id: read, type: extract, source: "${FILE:-good.csv}"}
              - {id: tidy, type: transform, input: read, columns: [{name: price, type: float}]}
              - {id: save, type: load, input: tidy, target: out.csv}
        """)
    )

    assert main(["run", "p.yaml"]) == 0
    assert main(["run", "p.yaml", "--var", "FILE=bad.csv"]) == 1
    assert main(["run", "p.yaml", "-v", "work", "good.csv", "bad.csv", "-o", "many"]) == 1
    assert main(["describe", "p.yaml"]) == 0
    assert main(["run", "absent.yaml"]) == 2

    assert read_csv("many/good.csv") == read_csv("out.csv")
    assert "price  FloatColumn" in capsys.readouterr().out


def test_numerals_are_never_ordered_as_text():
    rows = [{"a": "9", "b": "10"}, {"a": "NA", "b": "1"}, {"a": "100", "b": "06"}]

    assert transformed(rows, {"filter": "a > b"}) == rows[2:]
    assert transformed(rows, {"add": {"top": "max(a)"}})[0]["top"] == 100
    with pytest.raises(DataException, match="convert it first"):
        transformed([*rows, {"a": "x", "b": "1"}], {"filter": "a > b"})


def test_an_empty_cell_is_null_in_sql():
    assert transformed([{"n": ""}, {"n": "5"}], {"filter": "n is not null"}) == [{"n": "5"}]
