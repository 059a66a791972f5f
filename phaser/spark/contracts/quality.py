"""Quality rules. Each part counts its rows at fault, and works out its subtotals."""

from collections.abc import Sequence
from functools import cached_property

import polars as pl
from pyspark.sql import functions as F

from phaser.columns.unconverted import survey_of
from phaser.errors import PhaserError
from phaser.quality import QualityReport, QualityRule, evaluate_quality
from phaser.quality.evaluate import UNSUITED, outcome_of, unmeasured
from phaser.quality.metrics import (
    AGGREGATES,
    METRICS,
    Measure,
    Unmeasurable,
    aggregated,
    as_numbers,
    share_of,
)
from phaser.quality.rule import CUSTOM, EXPRESSION
from phaser.quality.sql import is_row_wise
from phaser.quality.sql_readings import failing_rows
from phaser.quality.totals import Subtotal, subtotal
from phaser.quality_report import Outcome
from phaser.spark.contracts.results import PartData
from phaser.spark.keys import unique_keys
from phaser.spark.loans import Loans, loans_for
from phaser.spark.part import Part
from phaser.spark.table import SparkTable
from phaser.spark.tasks import faults


def check_rules(rules: Sequence[QualityRule]) -> None:
    for rule in rules:
        if rule.skip_reason:
            continue
        if rule.type == CUSTOM:
            why = "a custom rule needs all rows on one machine"
        elif rule.type == EXPRESSION and not is_row_wise(rule.options["expression"]):
            why = "its expression looks at other rows than its own"
        else:
            continue
        raise PhaserError(
            f"The quality rule {rule.name!r} cannot run on Spark: {why}. Use a built-in metric, "
            "such as sum or unique_check, or an expression about one row."
        )


class Measuring:
    def __init__(
        self, table: SparkTable, names: Sequence[str], rules: Sequence[QualityRule]
    ) -> None:
        check_rules(rules)
        self._table, self._names, self._rules = table, names, list(rules)

    def report(self, report: QualityReport) -> QualityReport:
        blank = PartData(self._table.blank(), self._names).frame()
        report.total_rules, report.outcomes = len(self._rules), []
        for rule in self._rules:
            report.outcomes.append(self._outcome(rule, blank))
        return report

    def _outcome(self, rule: QualityRule, blank: pl.DataFrame) -> Outcome:
        if rule.skip_reason or not self._table.height or not self._has_columns(rule):
            return evaluate_quality([rule], blank).outcomes[0]
        try:
            return outcome_of(rule, self.measure(rule))
        except Unmeasurable as error:
            return unmeasured(rule, error)

    def _has_columns(self, rule: QualityRule) -> bool:
        return set(rule.named_columns) <= set(self._names)

    def measure(self, rule: QualityRule) -> Measure:
        name = rule.options.get("rule")
        if name == "row_count":
            return Measure(self._table.height)
        if name in AGGREGATES:
            return self._aggregate(name, rule.options["column"])
        rows = self._repeats(rule) if name == "unique_check" else self._counts[id(rule)]
        if isinstance(rows, Exception):
            raise rows
        unit = name and rule.options.get("unit", METRICS[name].unit)
        return share_of(rows, self._table.height, unit)

    @cached_property
    def _loans(self) -> Loans:
        wanted = [r for r in self._rules if r.options.get("rule") in (None, *AGGREGATES)]
        names = {n for r in wanted for n in (self._names if r.columns is None else r.columns)}
        return loans_for(self._table, {name: name for name in names})

    @cached_property
    def _counts(self) -> dict[int, int | Exception]:
        """All in one pass."""
        others = ("row_count", "unique_check", *AGGREGATES)
        rules = [r for r in self._rules if not r.skip_reason and self._has_columns(r)]
        rules = [rule for rule in rules if rule.options.get("rule") not in others]
        names, loans = self._names, self._loans
        found = self._table.ask(lambda part: [_count(r, names, loans, part) for r in rules])
        return {
            id(rule): next((c for c in own if isinstance(c, Exception)), None) or sum(own)
            for rule, own in zip(rules, zip(*found.values(), strict=True), strict=True)
        }

    def _repeats(self, rule: QualityRule) -> int:
        keys = unique_keys(self._table, rule.named_columns)
        rows, _ = keys._replace(frame=keys.frame.where(keys.any_key())).grouped()
        with faults():
            [(extra,)] = rows.groupBy(keys.keys).count().agg(F.sum(F.col("count") - 1)).collect()
        return int(extra or 0)

    def _aggregate(self, name: str, column: str) -> Measure:
        loans = self._loans

        def measure(part: Part) -> Subtotal:
            rows = loans.lent_to(part).table()
            numbers = as_numbers(rows.column(column), survey_of(rows, column))
            return subtotal(name, numbers.head(part.frame.height))

        # Spark's own sum of floats would depend on the parts, and that of decimals overflows.
        return aggregated(name, column, self._table.ask(measure).values())


def _count(rule: QualityRule, names: Sequence[str], loans: Loans, part: Part) -> int | Exception:
    def frame(part: Part) -> pl.DataFrame:
        return PartData(part, names).frame(rule.columns)

    try:
        if rule.type != EXPRESSION:
            return METRICS[rule.options["rule"]].measure(rule.options, frame(part)).rows
        text = rule.options["expression"]
        lent = [loans.lent_to(part), loans.alone(part)]
        both, theirs = (
            failing_rows(text, frame(rows), rows.table()).rows if rows.frame.height else 0
            for rows in lent
        )
        return both - theirs
    except Unmeasurable as error:
        return error
    except pl.exceptions.PolarsError:
        return Unmeasurable(UNSUITED)
