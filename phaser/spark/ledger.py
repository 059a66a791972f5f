"""A phase's accounts on the driver: the sum of the accounts of its parts."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import polars as pl
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from phaser.events import DROPPED_ROW, FILTERED, EventLog
from phaser.policy import ON_ERROR_STOP_NOW
from phaser.spark.accounts import STRAYS, Account, Turn, Work, in_turn
from phaser.spark.part import Part
from phaser.spark.reading.pieces import MALFORMED_ROWS
from phaser.spark.shape import common_schema
from phaser.spark.sharing import Shared, merge
from phaser.spark.store import Letters, Store
from phaser.spark.table import SparkTable, starts_of
from phaser.spark.tasks import Kept
from phaser.steps.base import Step
from phaser.steps.ledger import Ledger
from phaser.table import Table
from phaser.table.records import column_order
from phaser.table.values import ABSENT

# For each problem, the driver lists about this many events, and only counts the others.
LISTED_EVENTS = 100_000


class Abandoned(Exception):
    """A step raised a warning on one part. On one machine it would have changed no row at all."""

    def __init__(self, events: pl.DataFrame) -> None:
        self.events = events


class SparkLedger(Ledger):
    """Steps do their own balancing here, through `apply`."""

    def __init__(self, phase: str, entry: Any, *more: Any) -> None:
        super().__init__(phase, entry, *more)
        self.entered: SparkTable | None = entry
        # The rows stay on the executors.
        self.entry = self.context.entered[phase] = Table([entry.blank().frame], entry.origin)
        self.unlisted: Counter[tuple[Any, ...]] = Counter()
        self.rows_failed = self.rows_warned = self.rows_reported_again = 0
        # How many rows the last step returned, if it did.
        self.made: int | None = None
        # For the rejects: where they are, and the columns of those that steps had added.
        self.homes: set[int] = set()
        self.stray_columns: dict[str, None] = {}
        self._letters: list[Letters] = []
        self.has_malformed = False
        self._turns = 0

    def apply(
        self,
        table: SparkTable,
        work: Work,
        step: Step | None = None,
        *,
        widen: bool = False,
        gap: Any = ABSENT,
        whole: bool = False,
        logged: bool = False,
    ) -> SparkTable:
        """Run `work` on each part, with what `step` needs of the context.

        `widen` is as for `unify`, and `gap` fills a column that only other parts have. If `logged`,
        the driver has the events already.
        """
        given, table = table, table.occupied()
        store = self._run(table, [(self.step, work, step)], whole)
        accounts = _accounts(store)
        stops = [at for at, account in accounts.items() if account.stopped]
        fatal = [at for at, account in accounts.items() if account.fatal]
        self.made = None if fatal else sum(account.made for account in accounts.values())
        if fatal and not stops:
            raise Abandoned(accounts[fatal[0]].events)
        if stops:
            # One machine would have got no further than this.
            kept = [at for at in fatal if at in stops][:1]
            kept = kept or [at for at in accounts if at <= stops[0]]
            accounts = {at: accounts[at] for at in kept}
        self._keep_letters(store, accounts)
        rejected = self._record(accounts, table.headers, logged)
        if not stops:
            after = self._assembled(table, store, accounts, widen, gap)
            same = (after.schema, after.open_headers) == (table.schema, table.open_headers)
            untouched = same and all(account.untouched for account in accounts.values())
            # Then checkpoints of one table can share a pass.
            return given if untouched and "received" not in table.parts.columns else after
        self.stopped = True
        # From here on only its height and its types are of use.
        at, last = accounts.popitem()
        schema = {name: sample.dtype for name, sample in last.columns.items()}
        return replace(table.now_in(store, {at: table.height - rejected}), schema=schema)

    def apply_together(self, table: SparkTable, steps: Sequence[Step]) -> Iterator[SparkTable]:
        """One pass for row steps that cannot stop the phase. Each goes on the books in its turn.

        Only the last table has rows that agree with its counts.
        """
        table = table.occupied()
        store = self._run(table, [(step.__name__, running(step), step) for step in steps], False)
        self._keep_letters(store, store.reports)
        for index in range(len(steps)):
            accounts = _accounts(store, index)
            self._record(accounts, table.headers)
            yield (table := self._assembled(table, store, accounts, False, ABSENT))

    def replay(self, table: SparkTable, events: pl.DataFrame) -> SparkTable:
        """Act on events that the driver has logged: each part rejects those rows that it has."""
        events = events.filter(pl.col("row_num").is_not_null())

        def work(part: Part, own: Table, ledger: Ledger) -> Table:
            ledger.log.add_many(events.filter(pl.col("row_num").is_in(part.numbers.implode())))
            return own

        return self.apply(table, work, whole=True, logged=True) if events.height else table

    def _run(
        self, table: SparkTable, works: Sequence[tuple[str | None, Work, Step | None]], whole: bool
    ) -> Store:
        listed, turns = max(LISTED_EVENTS // len(table.heights), 10), []
        with ExitStack() as stack:
            for name, work, step in works:
                self._turns += 1
                shared = stack.enter_context(
                    closing(Shared(table.session, self.context, name, step))
                )
                about = self.phase, name, self.policy, self.dry_run
                turns.append(Turn(work, self._turns, *about, shared, listed, whole))
            return table.remake(partial(in_turn, turns))

    def _keep_letters(self, store: Store, senders: Collection[int]) -> None:
        if store.letter_bytes:
            letters = store.letters.frame.where(F.col("sender").between(min(senders), max(senders)))
            # A copy, so that the step's rows need not stay until the phase ends.
            (kept := Kept(letters)).count()
            self._letters.append(Letters(kept.frame, store.letter_bytes, [kept]))

    def _record(
        self, accounts: Mapping[int, Account], headers: Collection[str], logged: bool = False
    ) -> int:
        """Returns the count of rows rejected."""
        if not logged:
            # The executors' logs have worded them already.
            EventLog.add_many(self.log, pl.concat([each.events for each in accounts.values()]))
        for account in accounts.values():
            self.unlisted.update({} if logged else account.unlisted)
            self.rows_failed += account.failed
            self.rows_warned += account.warned
            self.rows_reported_again += account.again
            self.homes.update(account.homes)
            self.raised_at |= account.raised_at
            if any(home >= STRAYS for home in account.homes):
                self.stray_columns |= dict.fromkeys(headers)
            merge(self.context, account.additions)
        rejected = sum(account.rejected for account in accounts.values())
        self.rejected += rejected
        return rejected

    def _assembled(
        self,
        before: SparkTable,
        store: Store,
        accounts: Mapping[int, Account],
        widen: bool,
        gap: Any,
    ) -> SparkTable:
        table = before.now_in(store, {at: account.height for at, account in accounts.items()})
        sketches = [a.sketch for a in accounts.values() if a.sketch is not None]
        sketches = sketches or [next(iter(accounts.values())).columns]
        found = {name: None for sketch in sketches for name in sketch}
        names = column_order(before.headers, found, all(len(s) == len(found) for s in sketches))
        table = table.shaped(common_schema(sketches, names, gap, widen), gap)
        respelt = sorted({*before.origin.respelt}.union(*(a.respelt for a in accounts.values())))
        conventions = {**table.origin.conventions, **next(iter(accounts.values())).conventions}
        table = replace(
            table,
            origin=replace(table.origin, respelt=respelt, conventions=conventions),
            open_headers=all(account.open_headers for account in accounts.values()),
        )
        added = sum(account.added for account in accounts.values())
        filtered = sum(account.filtered for account in accounts.values())
        if filtered and not 0 < table.height == added:
            self.left_some_out = True
            gone = pl.concat([account.gone for account in accounts.values()])
            message = f"Left out by {self.step}."
            self.note_many(gone, type=DROPPED_ROW, code=FILTERED, message=message)
        self.added += added
        self.filtered += filtered
        return _numbered(table, {at: a.added for at, a in accounts.items()}) if added else table

    def malformed(self, events: pl.DataFrame) -> None:
        """They are with the parts, and not in `events`."""
        assert self.entered
        if count := self.entered.malformed:
            store = self._run(self.entered, [(self.step, _reject_malformed, None)], whole=True)
            self._keep_letters(store, store.reports)
            self._record(_accounts(store), ())
            self.rows_in += count
            self.has_malformed = True
            self.stopped |= self.policy == ON_ERROR_STOP_NOW

    def balance(self, before: Table, after: Table) -> Table:
        self.stopped |= self.failed and self.policy == ON_ERROR_STOP_NOW
        return after

    def forget_good_rows(self) -> None:
        """The rejects are cut from the parts as they entered, once the phase has ended."""

    def rejected_parts(self) -> SparkTable:
        """The parts with rejected rows, as they entered, and each with its letters."""
        assert self.entered
        frame = reduce(DataFrame.union, (letters.frame for letters in self._letters))
        size = sum(letters.size for letters in self._letters)
        holders = [kept for letters in self._letters for kept in letters.holders]
        return self.entered.receiving(Letters(frame, size, holders), only=self.homes)

    def close(self) -> None:
        self.entered, self._letters = None, []


def running(step: Step) -> Work:
    return lambda _, table, ledger: step.run(table, ledger)


def _accounts(store: Store, turn: int = 0) -> dict[int, Account]:
    return {at: accounts[turn] for at, accounts in store.reports.items()}


def _reject_malformed(part: Part, table: Table, ledger: Ledger) -> Table:
    ledger.malformed(part.marks.get(MALFORMED_ROWS, pl.DataFrame()))
    return table


def _numbered(table: SparkTable, added: Mapping[int, int]) -> SparkTable:
    """Each part has numbered its new rows as if it were the first."""
    last, earlier = table.origin.last_number, starts_of(added)

    def change(part: Part) -> Part:
        new = (part.numbers > last).cast(pl.UInt32)
        return part.numbered(part.numbers + new * earlier[part.position])

    origin = replace(table.origin, last_number=last + sum(added.values()))
    return table.changed(change, origin=origin)
