import re

import polars as pl
import pytest

from phaser.quality import QualityRule, evaluate_quality, quality_rules

THREE_ROWS = pl.DataFrame({"x": [1, 2, 3]})
COUNT = {"name": "r", "rule": "row_count"}


@pytest.mark.parametrize("snake", [False, True])
@pytest.mark.parametrize(
    ("assertion", "holds", "breaks"),
    [
        ("mustBe", 3.0, 4),
        ("mustNotBe", 4, 3),
        ("mustBeGreaterThan", 2, 3),
        ("mustBeGreaterOrEqualTo", 3, 4),
        ("mustBeLessThan", 4, 3),
        ("mustBeLessOrEqualTo", 3, 2),
        ("mustBeBetween", [3, 3], [4, 5]),
        ("mustBeOutside", [3, 5], [2, 4]),
    ],
)
def test_assertions(assertion, holds, breaks, snake):
    key = re.sub("(?=[A-Z])", "_", assertion).lower() if snake else assertion
    report = evaluate_quality([COUNT | {key: holds}, COUNT | {key: breaks}], THREE_ROWS)
    assert [outcome.passed for outcome in report.outcomes] == [True, False]


def test_several_assertions_give_one_outcome():
    rule = COUNT | {"mustBeGreaterThan": 1, "mustBeLessThan": 3, "mustBe": None}
    [outcome] = evaluate_quality([rule], THREE_ROWS).outcomes
    assert (outcome.passed, outcome.message) == (False, "must be less than 3")


def test_no_assertion_means_zero():
    assert not evaluate_quality([COUNT | {"mustBe": None}], THREE_ROWS).success
    assert evaluate_quality([COUNT], THREE_ROWS.clear()).success


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"mustBee": 1}, r"mustBee: unknown key. The nearest is 'mustBe'"),
        ({"mustNotBeBetween": [1, 2]}, "unknown key"),
        ({"rule": "rowcount"}, r"rule: found 'rowcount'.*nearest is 'row_count'"),
        ({"rule": None}, "rule: found nothing"),
        ({"rule": ["row_count"]}, "rule: found"),
        ({"type": "expresion"}, "nearest is 'expression'"),
        ({"severity": "warnng"}, "severity: .*nearest is 'warning'"),
        ({"phase": "postload"}, "phase: "),
        ({"name": None}, "name: found nothing"),
        ({"name": " "}, "name: "),
        ({"column": "x"}, "column: unknown key"),
        ({"unit": "percent"}, "unit: unknown key"),
        ({"rule": "sum"}, "needs the key column"),
        ({"rule": "sum", "column": ["x"]}, "column: found"),
        ({"rule": "null_rate", "column": "x", "unit": "pct"}, "unit: found 'pct'"),
        ({"rule": "unique_check", "columns": []}, "columns: "),
        ({"rule": "unique_check", "columns": ["x", "x"]}, "each given once"),
        ({"rule": "unique_check", "columns": ["x"], "column": "y"}, "in place of column"),
        ({"rule": "invalid_count", "column": "x"}, "values or pattern"),
        ({"rule": "invalid_count", "column": "x", "pattern": "("}, "pattern: "),
        ({"type": "custom", "params": [1]}, "params: "),
        ({"type": "custom", "function": "os:system"}, "function: unknown key"),
        ({"mustBe": 1, "must_be": 2}, "repeats mustBe"),
        *[({"mustBe": bad}, "finite number") for bad in (True, "1", float("nan"), 1e999, [1])],
        *[({"mustBeBetween": bad}, "low, high") for bad in (1, [1], [2, 1], [0, True], [0, None])],
    ],
)
def test_a_wrong_rule_is_refused_with_its_path(change, words):
    with pytest.raises(ValueError, match=rf"^data_quality\.rules\[1\].*{words}"):
        quality_rules({"rules": [COUNT, COUNT | change]})


@pytest.mark.parametrize("wrong", [{"rule": [COUNT]}, {"rules": COUNT}, "row_count", 3, ["x"]])
def test_a_wrong_list_is_refused(wrong):
    with pytest.raises(ValueError, match=r"^data_quality"):
        quality_rules(wrong)


@pytest.mark.parametrize(
    ("rule", "columns"),
    [
        (COUNT | {"mustBeBetween": [1, 2], "severity": "info", "description": "d"}, []),
        ({"name": "r", "rule": "null_rate", "column": "x", "unit": "percent"}, ["x"]),
        ({"name": "r", "rule": "unique_check", "columns": ["x", "y"]}, ["x", "y"]),
        ({"name": "r", "type": "expression", "expression": 'x > 1 OR "y z" < x'}, ["x", "y z"]),
        ({"name": "r", "type": "custom", "rule": "f", "params": {"a": [1]}}, None),
        ({"name": "r", "type": "sql", "query": "SELECT 1", "mustBe": 1}, []),
        ({"name": "r", "rule": "sum", "column": "x", "phase": "post_load"}, []),
    ],
)
def test_a_rule_is_plain_data_and_knows_its_columns(rule, columns):
    made = QualityRule.from_dict(rule)
    assert (made.to_dict(), made.columns) == (rule, columns)
    assert quality_rules([made, rule]) == [made, made]


def test_other_spellings_are_stored_in_one():
    rule = QualityRule.from_dict(COUNT | {"must_be": 1, "severity": "warn", "type": "library"})
    assert rule.to_dict() == COUNT | {"mustBe": 1, "severity": "warning"}
