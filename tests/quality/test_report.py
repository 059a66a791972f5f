import json

import polars as pl
import pytest

from phaser import register_custom_rule
from phaser.quality import QualityReport, evaluate_quality, quality_summary, unprocessed_report

FRAME = pl.DataFrame({"reader": ["MARKER", None]})
NAMED = {"name": "named", "rule": "null_rate", "column": "reader", "mustBeLessThan": 0.25}
SOME = {"name": "some", "rule": "row_count", "mustNotBe": 0}


def test_the_shape_of_a_report():
    report = evaluate_quality([NAMED | {"severity": "warning"}], FRAME)
    assert report.to_dict() == {
        "scope": "contract", "total_rules": 1, "evaluated": 1, "passed": 0, "failed": 1,
        "errors": 0, "warnings": 1, "skipped": 0, "unprocessed": 0, "complete": True,
        "outcomes": [
            {"name": "named", "severity": "warning", "passed": False, "skip_reason": None,
             "failure_count": 1, "observed": 0.5},
        ],
    }  # fmt: skip
    assert QualityReport.from_dict(json.loads(json.dumps(report.to_dict()))) == report


@pytest.mark.parametrize(
    ("severity", "errors", "warnings"),
    [(None, 1, 0), ("error", 1, 0), ("fail", 1, 0), ("warn", 0, 1), ("info", 0, 0)],
)
def test_only_errors_fail_the_batch_and_later_rules_still_run(severity, errors, warnings):
    report = evaluate_quality([NAMED | {"severity": severity}, SOME], FRAME)
    assert (report.failed, report.passed) == (1, 1)
    assert (report.errors, report.warnings, report.success) == (errors, warnings, not errors)


@pytest.mark.parametrize(
    "rule",
    [
        NAMED | {"phase": "post_load"},
        {"name": "r", "type": "text", "description": "Readers are real."},
        {"name": "r", "type": "sql", "query": "SELECT 1"},
        {"name": "r", "type": "custom", "engine": "soda", "implementation": "x"},
    ],
)
def test_a_skipped_rule_has_not_passed(rule):
    report = evaluate_quality([rule], FRAME)
    assert (report.skipped, report.evaluated, report.passed, report.success) == (1, 0, 0, True)
    assert report.outcomes[0].passed is None
    assert report.outcomes[0].skip_reason


@pytest.mark.parametrize("frame", [FRAME, FRAME.clear()])
def test_a_misspelt_column_fails(frame):
    [outcome] = evaluate_quality([NAMED | {"column": "raeder"}], frame).outcomes
    assert outcome.passed is False
    assert "The nearest is 'reader'" in outcome.message


def test_an_interrupted_evaluation_keeps_what_it_had():
    def interrupt(records, params):
        raise KeyboardInterrupt

    register_custom_rule("interrupt", interrupt)
    rules = [SOME, {"name": "interrupt", "type": "custom"}, SOME]
    report = unprocessed_report(rules, "load_checks")
    with pytest.raises(KeyboardInterrupt):
        evaluate_quality(rules, FRAME, report=report)
    assert (report.scope, report.passed, report.unprocessed) == ("load_checks", 1, 2)
    assert (report.complete, report.success) == (False, False)


def test_a_summary_adds_up_every_report():
    report = evaluate_quality([NAMED, SOME], FRAME)
    assert quality_summary([report, report, unprocessed_report([SOME])]) == {
        "total_rules": 5, "evaluated": 4, "passed": 2, "failed": 2, "errors": 2, "warnings": 0,
        "skipped": 0, "unprocessed": 1, "complete": False,
    }  # fmt: skip
    assert quality_summary([])["complete"]


def test_no_path_puts_a_cell_in_a_report():
    register_custom_rule("quoting", lambda records, params: int(records[0]["reader"]))
    rules = [
        *({"rule": name, "column": "reader"} for name in ("min", "max", "mean", "sum")),
        {"rule": "invalid_count", "column": "reader", "values": ["a"]},
        {"type": "expression", "expression": "CAST(reader AS INT) > 0"},
        {"type": "expression", "expression": "reader"},
        {"type": "custom", "rule": "quoting"},
    ]
    report = evaluate_quality([rule | {"name": "r"} for rule in rules], FRAME)
    assert report.errors == len(rules)
    messages = [outcome.message for outcome in report.outcomes]
    assert "MARKER" not in json.dumps([report.to_dict(), messages])
