"""A contract inside a phase. Only phases that have one import this."""

from collections.abc import Sequence

from phaser.contracts import Contract
from phaser.contracts.casting import declared_types, extra_columns
from phaser.contracts.data import TableData
from phaser.contracts.data.spilled import table_data
from phaser.contracts.in_table import check_steps
from phaser.errors import TableError
from phaser.events import ERROR, WARNING
from phaser.quality import QualityRule, evaluate_quality, unprocessed_report
from phaser.quality.evaluate import count_in_parts
from phaser.quality.sql import is_row_wise
from phaser.quality_report import INFO, Outcome, QualityReport
from phaser.steps.base import Step
from phaser.steps.columns import report_columns
from phaser.steps.ledger import Ledger
from phaser.table import Table


def contract_steps(contract: Contract) -> list[Step]:
    """What follows the contract's columns."""
    checks: list[Step] = [RecordChecks(contract)] if contract.all_steps() else []
    return [*checks, *([QualityStep(contract.quality)] if contract.quality else [])]


class RecordChecks(Step):
    """The schema and steps. Failing rows follow the policy; a failing table check fails the run."""

    kind = "contract"

    def __init__(self, contract: Contract, policy: str | None = None) -> None:
        self.__name__ = contract.name
        self.contract = contract
        self.policy = policy

    def run(self, table: Table, ledger: Ledger) -> Table:
        good = table
        # Cells that come from a file are text until something says what they are.
        if table.origin.lines is not None:
            columns = extra_columns(self.contract, table)
            columns = [column for column in columns if column.name not in table.origin.respelt]
            try:
                good = report_columns(table, columns, ledger, self.policy)
            except TableError as error:
                ledger.table_raised(error)
            # A column that was read as numbers only to be compared goes on as it came.
            typed = declared_types(self.contract).keys() & {column.name for column in columns}
            table = table.with_columns({name: good.cells(name) for name in typed})
            good = ledger.without_reported(good)
        if ledger.stopped:
            return table
        findings = check_steps(self.contract, good.tightened())
        for code, column, message in findings.table_failures:
            # With no rows, the columns that steps would have added are unknown.
            if not table.open_headers or code == "row_count_match":
                ledger.note(ERROR, message, code, column=column)
        ledger.bad_rows(findings.events, "contract", self.policy)
        return table


class QualityStep(Step):
    """Quality rules. They judge the batch, and never reject a row."""

    kind = "contract"

    def __init__(
        self, rules: Sequence[QualityRule], scope: str = "contract", dry_runs: bool = True
    ) -> None:
        self.__name__ = "quality" if scope == "contract" else scope
        self.rules = rules
        self._scope = scope
        self._dry_runs = dry_runs

    def blank_report(self) -> QualityReport:
        return unprocessed_report(self.rules, self._scope)

    def run(self, table: Table, ledger: Ledger) -> Table:
        found = ledger.reports[self]
        if ledger.dry_run and not self._dry_runs:
            reason = "a dry run writes no file to check"
            found.outcomes = [Outcome(r.name, r.severity, None, reason) for r in self.rules]
            return table
        named = [name for rule in self.rules for name in rule.named_columns]
        data = table_data(table.assuming(named), empty_is_null=table.origin.lines is not None)
        found.outcomes = []
        for rule in self.rules:
            found.outcomes.append(_outcome(rule, data))
        for rule, outcome in zip(self.rules, found.outcomes, strict=True):
            if outcome.passed is False and outcome.severity != INFO:
                message = quality_failure(rule, outcome)
                ledger.note(ERROR if outcome.blocks else WARNING, message, "quality")
        return table


def _outcome(rule: QualityRule, data: TableData) -> Outcome:
    """Only the rule's own columns are loaded, and for a count of rows, a chunk at a time."""
    names = rule.columns if set(rule.columns or ()) <= set(data.names) else None
    parts = data.parts(names)
    if len(parts) > 1 and (counted := count_in_parts(rule, (part.frame(names) for part in parts))):
        return counted
    return evaluate_quality([rule], data.frame(names), source=data.table).outcomes[0]


def quality_failure(rule: QualityRule, outcome: Outcome) -> str:
    """For the log. A run's record keeps no message."""
    expression = rule.options.get("expression")
    facts = []
    if outcome.observed is not None:
        unit = " percent" if rule.options.get("unit") == "percent" else ""
        facts.append(f"observed {outcome.observed}{unit}")
    if expression and outcome.observed is not None and not rule.assertions:
        many = is_row_wise(expression) or outcome.observed > 1
        rows = f" for {outcome.observed:,} of the rows" if many else ""
        facts = [f"it is not true{rows}"]
    elif outcome.message:
        facts.append(outcome.message)
    named = f"{outcome.name!r} ({expression})" if expression else repr(outcome.name)
    return f"The quality rule {named} failed{': ' * bool(facts)}{'; '.join(facts)}"
