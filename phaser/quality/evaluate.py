"""Running quality rules on a frame."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import polars as pl

from phaser.columns.unconverted import survey_of
from phaser.errors import suggestion
from phaser.quality.assertions import unmet
from phaser.quality.custom import run_custom
from phaser.quality.metrics import (
    AGGREGATES,
    COUNTS_BY_ROW,
    METRICS,
    Measure,
    Unmeasurable,
    as_numbers,
    share_of,
)
from phaser.quality.rule import CUSTOM, EXPRESSION, QualityRule, quality_rules
from phaser.quality.sql_readings import failing_rows, table_of
from phaser.quality_report import Outcome, QualityReport
from phaser.table import PHASER_ROW_NUM, Table

# In place of the engine's own words, which may quote a cell.
UNSUITED = "the rule cannot measure values of this type or size"


def unprocessed_report(rules: Any, scope: str = "contract") -> QualityReport:
    """The report of rules that have not run.

    >>> unprocessed_report([{"name": "none", "rule": "row_count"}]).unprocessed
    1
    """
    return QualityReport(scope, len(quality_rules(rules)))


def evaluate_quality(
    rules: Any,
    frame: pl.DataFrame,
    scope: str = "contract",
    *,
    report: QualityReport | None = None,
    source: Table | None = None,
) -> QualityReport:
    """Run every rule. A `report` keeps its scope and is refilled, so it outlasts an interruption.

    `source` is the table that `frame` was taken from, which tells how its text is spelt.

    >>> rules = [{"name": "fees", "rule": "sum", "column": "fee", "mustBeLessThan": 10}]
    >>> evaluate_quality(rules, pl.DataFrame({"fee": [2, 3]})).outcomes[0].observed
    5
    """
    rules = quality_rules(rules)
    if report is None:
        report = QualityReport(scope)
    report.total_rules, report.outcomes = len(rules), []
    frame = _only(frame, [name for name in frame.columns if name != PHASER_ROW_NUM])
    for rule in rules:
        report.outcomes.append(_outcome(rule, frame, source))
    return report


def _only(frame: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    columns = [frame.get_column(name) for name in names]
    return pl.DataFrame(columns) if columns else pl.DataFrame(height=frame.height)


def _outcome(rule: QualityRule, frame: pl.DataFrame, source: Table | None) -> Outcome:
    if rule.skip_reason:
        return Outcome(rule.name, rule.severity, None, rule.skip_reason)
    try:
        return _judge(rule, _needed(rule, frame), source)
    except Unmeasurable as error:
        return unmeasured(rule, error)
    except pl.exceptions.PolarsError:
        return unmeasured(rule, Unmeasurable(UNSUITED))


def unmeasured(rule: QualityRule, why: Unmeasurable) -> Outcome:
    return Outcome(rule.name, rule.severity, False, failure_count=1, message=str(why))


def _needed(rule: QualityRule, frame: pl.DataFrame) -> pl.DataFrame:
    if not frame.width and not frame.height:
        # An empty list of records has no columns, but lacks none.
        frame = pl.DataFrame(schema=dict.fromkeys(rule.named_columns, pl.Null))
    for name in rule.named_columns:
        if name not in frame.columns:
            raise Unmeasurable(f"there is no column {name!r}.{suggestion(name, frame.columns)}")
    names = rule.columns
    return frame if names is None else _only(frame, names)


def _judge(rule: QualityRule, frame: pl.DataFrame, source: Table | None) -> Outcome:
    options = rule.options
    if rule.type == CUSTOM:
        return _judge_custom(rule, frame)
    if rule.type == EXPRESSION:
        observed, rows = failing_rows(options["expression"], frame, source)
    else:
        if source and options["rule"] in AGGREGATES:
            survey = survey_of(table_of(frame, source), options["column"])
            frame = as_numbers(frame.to_series(), survey).to_frame()
        observed, rows = METRICS[options["rule"]].measure(options, frame)
    return outcome_of(rule, Measure(observed, rows))


def outcome_of(rule: QualityRule, found: Measure) -> Outcome:
    broken = " and ".join(unmet(rule.assertions or {"mustBe": 0}, found.observed))
    count = max(found.rows, 1) if broken else 0
    return Outcome(
        rule.name, rule.severity, not broken, None, count, found.observed, broken or None
    )


def count_in_parts(rule: QualityRule, frames: Iterable[pl.DataFrame]) -> Outcome | None:
    """None unless the rule counts rows that are at fault by themselves, and can."""
    name = rule.options.get("rule")
    if rule.skip_reason or rule.type in (CUSTOM, EXPRESSION) or name not in COUNTS_BY_ROW:
        return None
    metric, rows, height = METRICS[name], 0, 0
    try:
        for frame in frames:
            rows += metric.measure(rule.options, _needed(rule, frame)).rows
            height += frame.height
    except (Unmeasurable, pl.exceptions.PolarsError):
        return None
    return outcome_of(rule, share_of(rows, height, rule.options.get("unit", metric.unit)))


def _judge_custom(rule: QualityRule, frame: pl.DataFrame) -> Outcome:
    found = run_custom(rule.options.get("rule", rule.name), rule.options.get("params", {}), frame)
    facts = found.failure_count, found.observed, found.message
    outcome = Outcome(rule.name, rule.severity, found.passed, None, *facts)
    if not rule.assertions or not found.passed:
        return outcome
    if found.observed is None:
        raise Unmeasurable("the rule has assertions, but the custom rule observed no number")
    if broken := " and ".join(unmet(rule.assertions, found.observed)):
        count = max(found.failure_count, 1)
        return replace(outcome, passed=False, failure_count=count, message=broken)
    return outcome
