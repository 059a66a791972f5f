import gzip
import io
import json
import sys
from pathlib import Path

import polars as pl
import pytest

from phaser.cli import main

CONTRACT = """
name: loans
version: 1.10
columns:
  - {name: ref, type: int, null: false, unique: true}
steps:
  - col_vals_le: {columns: fee, value: 20}
data_quality:
  rules:
    - {name: some_rows, rule: row_count, mustNotBe: 0}
    - {name: named, rule: null_rate, column: reader, severity: warning}
    - {name: later, rule: row_count, phase: post_load}
"""
GOOD = "ref,reader,fee\n1,Ada,1.5\n2,,3\n"
BAD = 'ref,reader,fee\n1,"Ada\nLovelace",1.5\n2,Bo,45\nx,Cy,3\n'


@pytest.fixture
def check(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    for name, text in {"c.yaml": CONTRACT, "good.csv": GOOD, "bad.csv": BAD}.items():
        Path(name).write_text(text)

    def call(*words):
        code = main(["check", *words])
        return code, *capfd.readouterr()

    return call


def rows_of(out):
    return [" ".join(line.split()) for line in out.splitlines()]


def test_warnings_and_skips_are_shown_and_pass(check):
    code, out, err = check("c.yaml", "good.csv")
    assert (code, err) == (0, "")
    assert {
        "1 col_vals_le fee 2 0 passed",
        "some_rows 2 passed",
        "named 0.5 must be 0 warning",
        "later the rule is for after the data is loaded (post_load) skipped",
        "1 of 1 file met loans.",
    } <= set(rows_of(out))


def test_failing_rows_are_shown_with_their_lines(check):
    code, out, _ = check("c.yaml", "bad.csv")
    assert code == 1
    shown = set(rows_of(out))
    assert {"1 col_vals_le fee 3 1 FAILED", "line 4: fee = '45'", "line 5: ref = 'x'"} <= shown


def test_a_quality_rule_alone_can_fail_a_file(check):
    Path("empty.csv").write_text("ref,reader,fee\n")
    code, out, _ = check("c.yaml", "empty.csv")
    assert code == 1
    assert "some_rows 0 must not be 0 FAILED" in rows_of(out)


def test_samples_are_limited(check):
    Path("many.csv").write_text("ref,reader,fee\n" + "1,a,1\n" * 9)
    _, out, _ = check("c.yaml", "many.csv", "--samples", "2")
    assert "  line 3: ref = '1'\n  line 4: ref = '1'\n  ... and 6 more\n" in out


def test_a_malformed_row_and_a_missing_column_fail(check):
    Path("odd.csv").write_text("ref,reader,fea\n1,a,1\n2,b,2\n3,c,3,4\n")
    code, out, _ = check("c.yaml", "odd.csv")
    assert code == 1
    assert "The nearest is 'fea'" in out
    assert "line 4: _text_ = '3,c,3,4'" in out


def test_json(check):
    code, out, _ = check("c.yaml", "good.csv", "bad.csv", "--json")
    report = json.loads(out)
    good, bad = report.pop("files")
    assert (code, report) == (1, {"contract": "loans", "version": "1.10", "success": False})
    assert (good["file"], good["success"], good["rows"]) == ("good.csv", True, 2)
    assert good["quality_report"]["warnings"] == 1
    assert [(step["n_failed"], step["failing_rows"]) for step in bad["steps"]] == [
        (1, [{"row": 2, "line": 4}]),
        (1, [{"row": 3, "line": 5}]),
    ]


def test_a_file_without_lines_has_row_numbers(check):
    pl.DataFrame({"ref": [1, 2], "reader": ["a", "b"], "fee": [1, 99]}).write_parquet("a.parquet")
    assert "row 2: fee = '99'" in check("c.yaml", "a.parquet")[1]


def test_read_options_and_standard_input(check, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("1|Åse|2\n".encode("cp1252"))))
    options = "--delimiter", "|", "--encoding", "cp1252", "--names", "ref,reader,fee"
    assert check("c.yaml", "-", *options)[0] == 0


def test_folders_and_patterns(check):
    assert "1 of 2 files met loans." in check("c.yaml", ".", "*.csv")[1]


def test_an_unreadable_file_is_bad_data_and_the_next_is_checked(check):
    Path("cut.csv.gz").write_bytes(gzip.compress(GOOD.encode())[:-9])
    code, out, _ = check("c.yaml", "cut.csv.gz", "good.csv")
    assert code == 1
    assert "cut.csv.gz: This is not a whole gzip file" in out
    assert "good.csv: passed" in out


def test_an_absent_file_is_bad_usage_and_the_next_is_checked(check):
    code, out, err = check("c.yaml", "absent.csv", "good.csv", "--json")
    absent, good = json.loads(out)["files"]
    assert (code, err) == (2, "phaser: absent.csv: There is no such file.\n")
    assert (absent["error"], good["success"]) == ({"code": "not_found", "line": None}, True)


@pytest.mark.parametrize(
    ("contract", "words"),
    [
        ("name: a\nname: b", "c.yaml, line 2"),
        ("name: a\nstep: []", "c.yaml: "),
        ("name: a\nsteps: [{col_exists: {colums: a}}]", "steps[0]"),
        ("name: a\ncolumns: [{name: a, nul: false}]", "columns[0].nul"),
        ("name: a\ndata_quality: {rules: [{name: a, rule: rows}]}", "rules[0].rule"),
        ("- a", "c.yaml: "),
    ],
)
def test_a_bad_contract_is_one_line_and_exits_2(check, contract, words):
    Path("c.yaml").write_text(contract)
    code, out, err = check("c.yaml", "good.csv")
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert words in err


@pytest.mark.parametrize(
    "words",
    [
        ["absent.yaml", "good.csv"],
        ["good.csv", "c.yaml"],
        ["c.yaml", "good.csv", "--jsn"],
        ["c.yaml", "good.csv", "--samples=-1"],
        ["c.yaml", "good.csv", "--delimiter", "ab"],
        ["c.yaml", "good.csv", "--object", "loans"],
        ["c.yaml", "good.csv", "--rules", "absent.py"],
        ["c.yaml", "*.xlsx"],
    ],
)
def test_bad_usage_exits_2(check, words):
    code, out, err = check(*words)
    assert (code, out, err.count("\n")) == (2, "", 1)


def test_an_odcs_object_is_picked(check):
    Path("c.yaml").write_text("""
{apiVersion: v3.1.0, kind: DataContract, id: a, version: 1, status: active, schema: [
  {name: loans, properties: [{name: ref, logicalType: integer}]},
  {name: readers, properties: [{name: reader, logicalType: string, required: true}]}]}
""")
    assert "--object" in check("c.yaml", "good.csv")[2]
    codes = [check("c.yaml", "good.csv", "--object", name)[0] for name in ("loans", "readers")]
    assert codes == [0, 1]


def test_cells_and_names_stay_text_in_the_terminal(check):
    Path("c.yaml").write_text('name: "[b]a\\e[2J"\ncolumns: [{name: "[red]x", type: int}]')
    Path("a.csv").write_text("[red]x,y\n1,1\n[/red]\x1b[2J:smile:,2\n")
    _, out, _ = check("c.yaml", "a.csv")
    assert "\x1b" not in out
    assert r"[red]x = '[/red]\x1b[2J:smile:'" in out
    assert "1 column [red]x 2 1 FAILED" in rows_of(out)


RULES = """
from phaser import CustomRuleResult, register_custom_rule

def tells(records, params):
    print(records)
    return CustomRuleResult(False, 1, 2, f"saw {records[0]['a']}")

register_custom_rule("tells", tells)
register_custom_rule("raises", lambda records, params: int(records[0]["a"]))
register_custom_rule("returns", lambda records, params: records[0]["a"])
"""
PRYING = """
name: prying
columns: [{name: b, type: int}, {name: d, type: date}, {name: absent}]
steps:
  - col_vals_in_set: {columns: a, set: [x], segments: a}
  - col_vals_gt: {columns: c, value: 1}
  - col_exists: {columns: gone}
  - col_schema_match: {schema: {a: String}}
  - rows_distinct:
data_quality:
  rules:
    - {name: tells, type: custom}
    - {name: raises, type: custom}
    - {name: returns, type: custom}
    - {name: cast, type: expression, expression: CAST(a AS INT) > 0}
    - {name: most, rule: max, column: a}
"""


def test_json_holds_no_cell_message_or_exception_text(check):
    Path("c.yaml").write_text(PRYING)
    Path("my_rules.py").write_text(RULES)
    files = {
        "cells.csv": "a,b,c,d\n" + "MARKER,MARKER,MARKER,01/02/1987\n" * 2 + "MARKER,1,2,3,4\n",
        "headless.csv": "MARKER,1MARKER\nx,y\n",
        "quote.csv": 'a,b\n"MARKER,1\n',
        "broken.json": '[{"a": MARKER}]',
        "broken.parquet": "MARKER",
    }
    for name, text in files.items():
        Path(name).write_text(text)
    _, shown, _ = check("c.yaml", *files, "--rules", "my_rules.py")
    assert "saw MARKER" in shown and "01/02/1987" in shown
    code, out, _ = check("c.yaml", *files, "--rules", "my_rules.py", "--json")
    assert (code, len(json.loads(out)["files"])) == (1, len(files))
    assert "MARKER" not in out and "/1987" not in out
