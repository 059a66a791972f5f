"""The rows that a run will save, and the one transaction that saves them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple, Self

from django.db import IntegrityError, connections, transaction

from phaser.context import Context
from phaser.django.history import rejected_since
from phaser.django.records import OUTCOMES, Records, Refusal, reason_for
from phaser.django.repeats import without_repeats
from phaser.errors import PhaserError, TableError
from phaser.table import PHASER_ROW_NUM, Origin, Table
from phaser.table.records import Row, numbered, records_of

# The name of the context's variable, and of the extra that has the counts.
_NAME = "save_to_model"
_BATCH_ROWS = 1000


class Save(NamedTuple):
    records: Records
    rows: Table
    origin: Origin
    phase: str
    # Where the phase's events start in the log.
    start: int

    def batches(self, context: Context) -> Iterator[list[Row]]:
        rejected = rejected_since(context, self.origin, self.phase, self.start)
        kept = self.rows.filter(~self.rows.has(rejected))
        for piece in without_repeats(kept, self.records.key_headers).pieces(_BATCH_ROWS):
            yield numbered(records_of(piece), piece[PHASER_ROW_NUM].to_list())

    def failure(self, refusal: Refusal) -> TableError:
        lines = self.origin.lines
        line = lines[refusal.row - 1] if lines is not None and refusal.row <= len(lines) else None
        place = f"Row {refusal.row}" + (f" (line {line})" if line else "")
        message = f"{place} cannot be saved to {self.records.model.__name__}: {refusal.reason}"
        error = _failure(message, line)
        error.row = refusal.row
        return error


def _failure(message: str, line: int | None = None) -> TableError:
    return TableError(f"{message.rstrip('.')}. Nothing was saved.", code="database", line=line)


class UnsavedRows:
    """Kept among the context's variables, where no checkpoint can store it.

    So a run cannot resume from after a save step, and skip it without a word.
    """

    def __init__(self, context: Context, dry_run: bool) -> None:
        self._context, self._dry_run = context, dry_run
        self.saves: list[Save] = []

    @classmethod
    def of(cls, context: Context, dry_run: bool) -> Self:
        # Only a pipeline names its source, and only a pipeline enters `transactions`.
        if "source" not in context.variables:
            raise PhaserError(
                "save_to_model writes when a pipeline has succeeded, so it cannot be in a graph, "
                "or in a phase that is run alone. Use Pipeline(source=rows, phases=[phase])."
            )
        if not isinstance(pending := context.get(_NAME), cls):
            context.add_variable(_NAME, pending := cls(context, dry_run))
            context.transactions.append(pending.written)
        return pending

    @contextmanager
    def written(self) -> Iterator[None]:
        databases = dict.fromkeys(save.records.database for save in self.saves)
        with ExitStack() as blocks:
            for database in databases:
                blocks.enter_context(transaction.atomic(database))
            counts: dict[str, Counter[str]] = defaultdict(Counter)
            for save in self.saves:
                counts[save.records.model.__name__] += self._write(save)
            for database in databases:
                self._check_deferred(database)
            totals = {name: {key: own[key] for key in OUTCOMES} for name, own in counts.items()}
            self._context.set_output(_NAME, totals)
            self.saves.clear()
            if self._dry_run:
                # Only the database knows all that it would refuse, so a dry run writes and undoes.
                for database in databases:
                    transaction.set_rollback(True, database)
                blocks.close()
            yield

    def _write(self, save: Save) -> Counter[str]:
        counts: Counter[str] = Counter()
        for rows in save.batches(self._context):
            if isinstance(outcome := save.records.write(rows), Refusal):
                raise save.failure(outcome)
            counts += outcome
        return counts

    def _check_deferred(self, database: str) -> None:
        """Or they would fail the commit, or in a caller's `atomic` block, the caller's commit."""
        saves = [save for save in self.saves if save.records.database == database]
        tables = list({save.records.model._meta.db_table for save in saves})
        try:
            with transaction.atomic(database):
                connections[database].check_constraints(tables)
                # On PostgreSQL the check changes which constraints are deferred. This undoes that.
                transaction.set_rollback(True, database)
        except IntegrityError as error:
            for save in saves:
                for rows in save.batches(self._context):
                    if refusal := save.records.dangling(rows):
                        raise save.failure(refusal) from error
            raise _failure(f"The database refused the rows: {reason_for(error)}") from error
