"""A contract inside a phase."""

from collections import Counter
from copy import copy
from typing import Any

import polars as pl

from phaser.columns import Column, DateColumn, IntColumn
from phaser.columns.temporal import TemporalColumn
from phaser.contracts import Contract
from phaser.contracts.casting import declared_types, extra_columns
from phaser.contracts.in_table import events_of, table_failure
from phaser.contracts.validation import Validation
from phaser.events import ERROR, WARNING
from phaser.quality_report import INFO
from phaser.spark.contracts import PhaseData
from phaser.spark.contracts.quality import check_rules
from phaser.spark.ledger import SparkLedger
from phaser.spark.part import Part
from phaser.spark.sharing import refusal
from phaser.spark.steps.columns import apply_columns
from phaser.spark.steps.dispatch import as_kind
from phaser.spark.table import SparkTable
from phaser.steps.base import Step
from phaser.steps.contract import QualityStep, RecordChecks, quality_failure
from phaser.steps.ledger import Ledger
from phaser.table import Table
from phaser.table.values import missing_cells

_GIVEN = "__phaser_given__"


def contract_step(step: Step) -> Step:
    if isinstance(step, QualityStep):
        check_rules(step.rules)
        return as_kind(step, SparkQuality)
    assert isinstance(step, RecordChecks)
    for each in step.contract.all_steps():
        if each.active is not False and (each.pre or callable(each.active)):
            what = f"the pre or active function of its {each.method} needs the whole table"
            raise refusal(step.__name__, what, "Filter or derive in an earlier phase instead.")
    return as_kind(step, SparkRecordChecks)


class SparkRecordChecks(RecordChecks):
    def run(self, table: Any, ledger: Any) -> Any:
        if not table.height:
            return table.shaped(super().run(table.blank().table(), ledger).schema)
        headers = table.headers
        columns = _extra_columns(self.contract, table) if table.origin.lines is not None else []
        # A column that is read as numbers only to be compared goes on as it came.
        given = {
            c.name: _GIVEN + c.name for c in columns if c.name not in declared_types(self.contract)
        }
        if columns:
            both = _copying(
                table, {name: name for name in headers} | {new: old for old, new in given.items()}
            )
            table = apply_columns(both, ledger, columns, self.policy)
        if not ledger.stopped:
            table = self._check(table, headers, ledger)
        return (
            _copying(table, {name: given.get(name, name) for name in headers}) if given else table
        )

    def _check(self, table: SparkTable, names: list[str], ledger: SparkLedger) -> SparkTable:
        steps_only, policy = copy(self.contract), self.policy
        steps_only.columns, steps_only.quality = [], []
        data = PhaseData(table, names, empty_is_null=True)
        failed = [r for r in Validation(steps_only, data).interrogate().steps if r.passed is False]
        for result in failed:
            if not (result.evaluated and result.per_row):
                code, column, message = table_failure(result)
                ledger.note(ERROR, message, code, column=column)
        if not any(result.evaluated and result.per_row for result in failed):
            return table
        assert data.judging
        units, shown, letters = data.judging.units, data.table.since(table), data.judging.letters

        def work(part: Part, own: Table, ledger: Ledger) -> Table:
            results = [r for own in units.judge(shown(part)) for r in own if r.n_failed]
            found = [events_of(r).with_columns(at=r.positions()) for r in results]
            if found:
                rows = pl.concat(found).sort("at", maintain_order=True)
                rows = rows.with_columns(row_num=part.numbers.gather(rows["at"]))
                ledger.bad_rows(rows, "contract", policy)
            return own

        return ledger.apply(table.receiving(letters) if letters else table, work)


def _copying(table: SparkTable, sources: dict[str, str]) -> SparkTable:
    """With a column for each key of `sources`, copied from the one named by its value."""
    return table.changed(
        lambda part: part.with_columns([part.frame[old].alias(n) for n, old in sources.items()]),
        schema={name: table.schema[old] for name, old in sources.items()},
    )


def _extra_columns(contract: Contract, table: SparkTable) -> list[Column]:
    """Each part says how it would read a text column, and the way that suits all is taken."""
    blank = extra_columns(contract, table.blank().table())
    if not (names := [c.name for c in blank if c.name not in table.origin.respelt]):
        return []

    def proposals(part: Part) -> dict[str, tuple[Column, int]]:
        own = extra_columns(contract, part.table().select(names))
        return {c.name: (c, int((~missing_cells(part.frame[c.name])).sum())) for c in own}

    found = table.ask(proposals).values()
    return [_agreed([part[name] for part in found]) for name in names]


def _agreed(proposals: list[tuple[Column, int]]) -> Column:
    votes: Counter[bool] = Counter()
    for column, cells in proposals:
        votes[isinstance(column, TemporalColumn)] += cells
    dated = votes.most_common(1)[0][0]
    alike = [column for column, _ in proposals if isinstance(column, TemporalColumn) == dated]
    # One fraction or one time of day is enough to call for the wider type.
    return min(alike, key=lambda column: type(column) in (IntColumn, DateColumn))


class SparkQuality(QualityStep):
    def run(self, table: Any, ledger: Any) -> Any:
        if not table.height or (ledger.dry_run and not self._dry_runs):
            super().run(table.blank().table(), ledger)
            return table
        data = PhaseData(table, table.headers, empty_is_null=table.origin.lines is not None)
        found = data.quality(self.rules, ledger.reports[self])
        for rule, outcome in zip(self.rules, found.outcomes, strict=True):
            if outcome.passed is False and outcome.severity != INFO:
                message = quality_failure(rule, outcome)
                ledger.note(ERROR if outcome.blocks else WARNING, message, "quality")
        return table
