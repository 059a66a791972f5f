"""One phase's accounts: rows in + rows added = rows out + rows rejected + rows filtered."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from phaser.context import Context
from phaser.errors import DataException, TableError, describe, is_fault
from phaser.events import DROPPED_ROW, ERROR, FILTERED, WARNING, Event, event_type
from phaser.policy import ON_ERROR_STOP_NOW, ON_ERROR_WARN, policy_for
from phaser.raised import Places, place_of
from phaser.table import PHASER_ROW_NUM, ROW_NUM_TYPE, Table
from phaser.table.chunk import Chunk
from phaser.table.meanings import noting_changes
from phaser.table.shuffle import reordered
from phaser.table.table import counting
from phaser.table.values import nulls

# Told what is being done, and how many of how many rows are done.
Progress = Callable[[str, int, int], None]


class Ledger:
    """Steps report problems here, and `balance` works out what became of each row."""

    def __init__(
        self,
        phase: str,
        entry: Table,
        context: Context,
        policy: str,
        progress: Progress | None = None,
    ) -> None:
        self.phase = phase
        self.entry = entry
        self.context = context
        self.policy = policy
        self.step: str | None = None
        self.rows_in = entry.height
        self.added = self.filtered = self.rejected = 0
        # A step has left rows out on purpose, rather than replaced them all.
        self.left_some_out = False
        # Nothing more may run in this phase.
        self.stopped = False
        self.dry_run = False
        # Conventions that columns inferred from the data.
        self.inferred: dict[str, dict[str, Any]] = {}
        # The quality report of each step that has one, filled in as far as the step got.
        self.reports: dict[Any, Any] = {}
        self.raised_at: Places = {}
        self.log = context.log
        self.start = self._balanced_to = self.log.mark()
        self.log.origin = entry.origin
        context.phase_name = phase
        context.entered[phase] = entry
        self._progress = progress
        self._forgotten = False
        self._errors_before = self.log.error_count
        self._rejected: list[pl.Series] = []
        # Rejected rows that are not in `entry`: those that steps added, and malformed ones.
        self._strays: list[Chunk] = []

    @property
    def failed(self) -> bool:
        return self.log.error_count > self._errors_before

    def advance(self, done: int, total: int) -> None:
        if self._progress:
            self._progress(f"{self.phase}: {self.step}", done, total)

    def note(self, kind: str, message: str, code: str, **fields: Any) -> None:
        self.log.add(Event(self.phase, self.step, kind, code=code, message=message, **fields))

    def note_many(self, events: pl.DataFrame, **shared: Any) -> None:
        self.log.add_many(events, phase=self.phase, step=self.step, **shared)

    def bad_rows(
        self, events: pl.DataFrame | Iterable[pl.DataFrame], code: str, policy: str | None = None
    ) -> None:
        """Report rows that break a rule, under `policy` or the phase's."""
        policy = policy or self.policy
        for some in [events] if isinstance(events, pl.DataFrame) else events:
            stop = policy == ON_ERROR_STOP_NOW and some.height > 0
            self.note_many(some.head(1) if stop else some, type=event_type(policy), code=code)
            if stop:
                self.stopped = True
                break

    def row_raised(self, number: int, error: Exception) -> bool:
        """Report an exception from one row. True if the row is kept."""
        self._raise_fault(error, f", row {number}")
        policy = policy_for(error, self.policy)
        self.stopped |= policy == ON_ERROR_STOP_NOW
        self._note_raised(error, event_type(policy), describe(error), row_num=number)
        return policy == ON_ERROR_WARN

    def table_raised(self, error: Exception) -> None:
        """Report an exception from a whole table. That cannot be dropped, so the phase stops."""
        self._raise_fault(error, "")
        if isinstance(error, TableError):
            self._note_raised(error, ERROR, error.message, column=error.column, line=error.line)
            self.stopped = True
            return
        warned = policy_for(error, self.policy) == ON_ERROR_WARN
        number = self.context.number_of(error.row) if isinstance(error, DataException) else None
        self._note_raised(error, WARNING if warned else ERROR, describe(error), row_num=number)
        self.stopped |= not warned

    def _note_raised(self, error: Exception, kind: str, message: str, **fields: Any) -> None:
        # The place stays out of the message, which goes to the supplier in the rejects file.
        self.note(kind, message, _code(error), **fields)
        if place := place_of(error):
            self.raised_at[self.step, kind, fields.get("column"), _code(error), place] = None

    def _raise_fault(self, error: Exception, where: str) -> None:
        if is_fault(error):
            error.add_note(f"In step {self.step!r} of phase {self.phase!r}{where}.")
            raise error

    def malformed(self, events: pl.DataFrame) -> None:
        """Count and reject rows that were read but have no cells. No policy can keep those."""
        if events.is_empty():
            return
        self.rows_in += events.height
        policy = self.policy
        if policy == ON_ERROR_STOP_NOW:
            self.stopped = True
        self.note_many(events, type=DROPPED_ROW if policy == ON_ERROR_WARN else event_type(policy))
        self.rejected += events.height
        self._strays.append(Chunk.of(events.select(pl.col("row_num").alias(PHASER_ROW_NUM))))
        self._balanced_to = self.log.mark()

    def balance(self, before: Table, after: Table) -> Table:
        """`after` with its new rows numbered, and without the rows reported since `before`."""
        after, added = self._numbered(noting_changes(before, _noting_text(before, after)))
        if len(rejected := self._reported()):
            rejected = before.numbers.filter(before.has(rejected))
            self._reject(before, rejected)
            after = after.filter(~after.has(rejected))
        filtered = before.height + added - after.height - len(rejected)
        # When a step replaces every row, as grouping does, none was left out.
        if filtered and not 0 < after.height == added:
            self.left_some_out = True
            gone = before.numbers.filter(~before.has(pl.concat([after.numbers, rejected])))
            message = f"Left out by {self.step}."
            self.note_many(
                gone.to_frame("row_num"), type=DROPPED_ROW, code=FILTERED, message=message
            )
        self.added += added
        self.filtered += filtered
        self.stopped |= self.failed and self.policy == ON_ERROR_STOP_NOW
        self._balanced_to = self.log.mark()
        return after

    def without_reported(self, table: Table) -> Table:
        """For a step of several parts, whose later parts must skip rejected rows."""
        return table.filter(~table.has(self._reported()))

    def _reported(self) -> pl.Series:
        return self.log.since(self._balanced_to).rows("type", ERROR, DROPPED_ROW)

    def _numbered(self, table: Table) -> tuple[Table, int]:
        numbers = table.numbers
        if not (count := numbers.null_count()):
            return table, 0
        last = table.origin.last_number
        numbers = numbers.rechunk().scatter(numbers.is_null().arg_true(), counting(count, last + 1))
        origin = replace(table.origin, last_number=last + count)
        numbered = table.with_columns({PHASER_ROW_NUM: table.split(numbers)})
        return replace(numbered, origin=origin), count

    def _reject(self, table: Table, numbers: pl.Series) -> None:
        self.rejected += len(numbers)
        self._rejected.append(numbers)
        late = numbers.filter(numbers > self.entry.origin.last_number)
        if len(late):
            self._strays += table.filter(table.has(late)).held

    def forget_good_rows(self) -> None:
        """Free the rows as they entered, but for those reported, once no more can be."""
        if not self._forgotten:
            reported = self.log.since(self.start).rows()
            self.entry = self.context.entered[self.phase] = self.entry.filter(
                self.entry.has(reported)
            )
            self._forgotten = True

    def rejected_rows(self) -> Table:
        """Each rejected row as it entered the phase, or as it last was if a step added it."""
        numbers = pl.concat([pl.Series(dtype=ROW_NUM_TYPE), *self._rejected])
        rows = self.entry.filter(self.entry.has(numbers))
        if not self._strays:
            return rows
        chunks = [*rows.held, *self._strays]
        names = dict.fromkeys(n for chunk in chunks for n in chunk.columns if n != PHASER_ROW_NUM)
        rows = rows.with_united(chunks, names, partial(nulls, ""))
        return reordered(rows, rows.numbers.arg_sort())


def _noting_text(before: Table, after: Table) -> Table:
    untyped = (pl.String, pl.Object, pl.Null)
    typed = {name for name, dtype in before.schema.items() if dtype not in untyped}
    lost = [name for name, dtype in after.schema.items() if name in typed and dtype in untyped[:2]]
    if not lost:
        return after
    return replace(after, origin=replace(after.origin, respelt=[*after.origin.respelt, *lost]))


def _code(error: Exception) -> str:
    return error.code if isinstance(error, DataException) else "raised"
