"""The step that saves rows to a model. It checks them now, and `pending.py` writes them later."""

from collections.abc import Iterable

from django.db import connections, router

from phaser.columns.base import as_list
from phaser.django.fields import Model, check_model, fields_named
from phaser.django.history import traced, was_given
from phaser.django.layout import Slot, field_for, slots_of
from phaser.django.pending import Save, UnsavedRows
from phaser.django.records import Records
from phaser.django.repeats import conflicts
from phaser.django.unread import unread_cells, unread_keys
from phaser.errors import PhaserError, TableError, listing, suggestion
from phaser.policy import ON_ERROR_DROP_ROW, ON_ERROR_WARN
from phaser.rules import NotNull, Unique
from phaser.steps.base import Step
from phaser.steps.columns import report_columns
from phaser.steps.ledger import Ledger
from phaser.table import Table
from phaser.table.names import header_key


def save_to_model(
    model: Model, unique_fields: str | Iterable[str] | None = None, *, using: str | None = None
) -> Step:
    """Insert the rows, or update the records that agree with them in `unique_fields`.

    Nothing is written until the whole run has succeeded, and then all in one transaction.
    """
    return SaveStep(model, as_list(unique_fields), using)


class SaveStep(Step):
    kind = "built-in"
    # A row that passes this step is saved only if it also passes the rest of the same run.
    deferred = True
    one_machine = (
        "it saves every row in one transaction of this process",
        "Run the pipeline without spark=, or leave the step out and write result.to_spark().",
    )

    def __init__(self, model: Model, unique_fields: list[str], using: str | None) -> None:
        check_model("save_to_model", model)
        meta = model._meta
        if meta.abstract or (meta.concrete_model or model)._meta.parents:
            why = "is abstract" if meta.abstract else "inherits a table from another model"
            raise PhaserError(f"Django cannot save {model.__name__} in bulk: it {why}.")
        self.__name__ = f"save_to_model({model.__name__})"
        self._model, self._using = model, using
        self._keys = fields_named(model, unique_fields)

    def run(self, table: Table, ledger: Ledger) -> Table:
        pending = UnsavedRows.of(ledger.context, ledger.dry_run)
        if not table.height:
            return table
        database = self._using or router.db_for_write(self._model)
        try:
            slots = self._slots(table, ledger)
            records = Records(self._model, database, slots, self._keys, ledger.dry_run)
            rows = self._checked(table, records, ledger)
        except TableError as error:
            ledger.table_raised(error)
            return table
        if ledger.dry_run and not connections[database].features.supports_transactions:
            return table
        table = traced(table)
        pending.saves.append(Save(records, rows, table.origin, ledger.phase, ledger.start))
        return table

    def _slots(self, table: Table, ledger: Ledger) -> list[Slot]:
        given = {name: was_given(ledger.context, table, name) for name in table.headers}
        headers = [name for name in table.headers if given[name] is not False]
        self._check_keys(headers, ledger)
        slots = slots_of(self._model, table, headers, ledger.phase)
        doubtful = [slot.header for slot in slots if given[slot.header] is None]
        if doubtful and self._keys and not ledger.dry_run:
            raise PhaserError(
                "These rows are from an earlier run, and do not say whether the source lacked "
                f"{listing(doubtful)} or left every cell empty. So {self.__name__} cannot tell "
                "whether to keep the stored values. Run the whole pipeline on the source."
            )
        return slots

    def _check_keys(self, headers: list[str], ledger: Ledger) -> None:
        filled = [field_for(self._model, header) for header in headers]
        if not (absent := [field.name for field in self._keys if field not in filled]):
            return
        found = next(iter(ledger.context.entered.values())).headers
        advice = (
            "Declare that column, and let no step drop it."
            if header_key(absent[0]) in map(header_key, found)
            else "Add the header, or give its column rename= to accept another."
            + suggestion(absent[0], [h for h in found if not field_for(self._model, h)])
        )
        raise TableError(
            f"There is no column for {listing(absent)}, which unique_fields names, so "
            f"{self.__name__} cannot tell which record a row is for. "
            f"The source's headers are {listing(found)}. {advice}",
            code="missing_column",
            column=absent[0],
        )

    def _checked(self, table: Table, records: Records, ledger: Ledger) -> Table:
        """The rows as the fields' types. Those that cannot be saved are reported."""
        # No policy can keep such a row.
        policy = ON_ERROR_DROP_ROW if ledger.policy == ON_ERROR_WARN else ledger.policy
        columns = [slot.column(records.database) for slot in records.slots]
        rows = report_columns(table.select([c.name for c in columns]), columns, ledger, policy)
        if records.key_headers and not ledger.stopped:
            records.unread = unread_cells(ledger.without_reported(table), records.slots, ledger)
            for header, field, _ in records.slots:
                if field in self._keys and field in records.unread:
                    ledger.bad_rows(
                        unread_keys(header, records.unread[field]), NotNull.kind, policy
                    )
        if records.key_headers and not ledger.stopped:
            found = conflicts(ledger.without_reported(rows), records.key_headers)
            ledger.bad_rows(found, Unique.kind, policy)
        return rows
