"""Applying columns, as a step. A phase's own columns are its first."""

from collections.abc import Sequence

from phaser.columns import Column
from phaser.columns.apply import apply_columns
from phaser.columns.headers import match_headers
from phaser.errors import TableError
from phaser.rules import Unique
from phaser.steps.base import Step
from phaser.steps.ledger import Ledger
from phaser.table import Table
from phaser.table.meanings import meanings_of, noting_changes, with_meanings


class ColumnsStep(Step):
    kind = "built-in"

    def __init__(
        self,
        columns: Sequence[Column],
        policy: str | None = None,
        undeclared: str = "keep",
        name: str = "columns",
    ) -> None:
        self.__name__ = name
        self.columns = columns
        self.policy = policy
        self.undeclared = undeclared

    def run(self, table: Table, ledger: Ledger) -> Table:
        try:
            matched = match_headers(table, self.columns, self.undeclared)
            return report_columns(matched, self.columns, ledger, self.policy)
        except TableError as error:
            ledger.table_raised(error)
            return table


def report_columns(
    table: Table, columns: Sequence[Column], ledger: Ledger, policy: str | None
) -> Table:
    """Apply columns that `table` has by name. Rows that fail are reported, but are still in it."""
    applied = apply_columns(table, columns, policy or ledger.policy)
    ledger.inferred |= applied.conventions
    ledger.raised_at |= {(ledger.step, *place): None for place in applied.raised_at}
    for events in applied.events:
        ledger.note_many(events)
    ledger.stopped |= applied.stopped
    for column in columns:
        if column.unique and not ledger.stopped:
            sound = ledger.without_reported(applied.table.select([column.name]))
            copies = Unique().copies(sound, [column.name])
            ledger.bad_rows(copies, Unique.kind, column.on_error or policy)
    known = meanings_of(table)
    meant = {c.name: meaning for c in columns if (meaning := c._meaning(known.get(c.name, {})))}
    return with_meanings(noting_changes(table, applied.table), meant)
