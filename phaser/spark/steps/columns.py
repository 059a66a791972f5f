"""A phase's columns, applied to each part."""

from collections.abc import Sequence
from copy import copy
from typing import Any

from phaser.columns import Column
from phaser.rules import Unique
from phaser.spark.ledger import SparkLedger
from phaser.spark.steps.duplicates import report_copies
from phaser.spark.survey import matched, settle
from phaser.spark.table import SparkTable
from phaser.steps.columns import ColumnsStep


class SparkColumns(ColumnsStep):
    def run(self, table: Any, ledger: Any) -> Any:
        if not self.columns and self.undeclared == "keep":
            return table
        return apply_columns(table, ledger, self.columns, self.policy, self.undeclared)


def apply_columns(
    table: SparkTable,
    ledger: SparkLedger,
    columns: Sequence[Column],
    policy: str | None,
    undeclared: str = "keep",
) -> SparkTable:
    settled = settle(table, matched(table.headers, table.origin, columns).items())
    step = ColumnsStep(list(map(by_row, columns)), policy, undeclared)
    table = ledger.apply(table, settled.running(step), step, widen=True)
    if ledger.made is not None:
        ledger.inferred |= settled.inferred
    for column in columns:
        if column.unique and not ledger.stopped:
            table = report_copies(table, ledger, [column.name], Unique(), column.on_error or policy)
    return table


def by_row(column: Column) -> Column:
    """Without what needs the whole table."""
    if column.unique:
        column = copy(column)
        column.unique = False
    return column
