"""Running one phase on a table."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

import polars as pl

from phaser.context import Context
from phaser.events import ERROR
from phaser.phase.plan import PhasePlan
from phaser.policy import too_many_rejected
from phaser.steps.columns import ColumnsStep
from phaser.steps.ledger import Ledger, Progress
from phaser.table import Table

logger = logging.getLogger("phaser")


@dataclass
class PhaseResult:
    """`rows_in + rows_added == rows_out + rows_rejected + rows_filtered`, pass or fail."""

    name: str
    success: bool = False
    rows_in: int = 0
    rows_added: int = 0
    rows_out: int = 0
    rows_rejected: int = 0
    rows_filtered: int = 0
    seconds: float = 0.0
    # Each column's type when the phase ended.
    types: dict[str, str] = field(default_factory=dict)
    # Conventions inferred from the data, by column: `decimal` and `dayfirst`.
    inferred: dict[str, dict[str, Any]] = field(default_factory=dict)


class PhaseRun:
    def __init__(
        self,
        plan: PhasePlan,
        table: Table,
        context: Context,
        *,
        dry_run: bool = False,
        progress: Progress | None = None,
        # Given this phase's count of rejected rows, says why the run has too many, if it has.
        run_limit: Callable[[int], str | None] = lambda _: None,
    ) -> None:
        self.plan = plan
        self.table = table
        self.result = PhaseResult(plan.name)
        # The numbers that the rows had, if the phase has renumbered them on this machine.
        self.former_numbers: pl.Series | None = None
        self.ledger = Ledger(
            plan.name, table, context, plan.policy or context.error_policy, progress
        )
        self.ledger.dry_run = dry_run
        self.ledger.reports = {step: r for step in plan.steps if (r := step.blank_report())}
        self._run_limit = run_limit

    def execute(self, malformed: pl.DataFrame | None = None, columns: bool = True) -> None:
        """Data errors go to the context. Faults are raised, with `result` filled in so far."""
        started = perf_counter()
        ledger = self.ledger
        try:
            self._open_extras()
            if malformed is not None:
                ledger.step = "read"
                ledger.malformed(malformed)
            if columns and not ledger.stopped:
                self._apply_columns()
            self._check_limits()
            self._run_steps()
            self._finish()
            self.result.success = not ledger.failed
        finally:
            self._count(perf_counter() - started)

    def _open_extras(self) -> None:
        extras = self.ledger.context.extras
        for name, holder in self.plan.sources.items():
            if holder and name not in extras:
                extras[name] = holder.fresh()
        for output in self.plan.outputs:
            # An extra that is both a source and an output is added to.
            if output.name not in self.plan.sources:
                extras[output.name] = output.fresh()

    def _apply_columns(self) -> None:
        plan, ledger = self.plan, self.ledger
        step = ColumnsStep(plan.columns, undeclared=plan.undeclared)
        ledger.step = step.__name__
        ledger.advance(0, self.table.height)
        self.table = step.run(self.table, ledger)
        if not plan.steps:
            ledger.forget_good_rows()
        self.table = ledger.balance(self.table, self.table).tightened()

    def _run_steps(self) -> None:
        ledger = self.ledger
        for step in self.plan.steps:
            if ledger.stopped:
                break
            # With no rows left, a step could only add noise to the errors.
            if self._all_rejected() or (step.side_effect and (ledger.failed or ledger.dry_run)):
                logger.info("%s: skipped %s", self.plan.name, step.__name__)
                continue
            ledger.step = step.__name__
            ledger.advance(0, self.table.height)
            self.table = ledger.balance(self.table, step.run(self.table, ledger))
            logger.debug("%s: %s left %d rows", self.plan.name, ledger.step, self.table.height)
            self._check_limits()

    def _all_rejected(self) -> bool:
        ledger = self.ledger
        return ledger.rejected > 0 and not self.table.height and not ledger.left_some_out

    def _check_limits(self) -> None:
        ledger = self.ledger
        if ledger.failed or not ledger.rejected:
            return
        code = "max_rejected"
        why = too_many_rejected(
            ledger.rejected, ledger.rows_in + ledger.added, self.plan.max_rejected
        )
        why = why or self._run_limit(ledger.rejected)
        if self._all_rejected():
            code, why = "all_rejected", f"Every row was rejected ({ledger.rejected:,} in all)."
        if why:
            ledger.note(ERROR, why, code)

    def _finish(self) -> None:
        unsaved = {column.name for column in self.plan.columns if not column.save}
        table = self.table.select([name for name in self.table.headers if name not in unsaved])
        self.table = table.tightened()
        if self.plan.renumber:
            self.former_numbers = self.table.numbers if isinstance(self.table, Table) else None
            self.table = self.table.renumbered()

    def _count(self, seconds: float) -> None:
        ledger, result = self.ledger, self.result
        result.rows_in, result.rows_added = ledger.rows_in, ledger.added
        result.rows_rejected, result.rows_filtered = ledger.rejected, ledger.filtered
        result.rows_out = self.table.height
        result.seconds, result.inferred = seconds, ledger.inferred
        result.types = {name: str(dtype) for name, dtype in self.table.schema.items()}
        ledger.forget_good_rows()
