"""Writing batches of rows to one model."""

import json
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from django.conf import settings
from django.db import Error, models, transaction
from django.utils import timezone

from phaser.django.fields import Field, Model, fills_itself, is_text
from phaser.django.layout import Slot
from phaser.django.lookup import Key, absent_from, parameter_limit, records_by_key
from phaser.django.references import how_many
from phaser.django.sql import move_sequence_past, update_many
from phaser.errors import DataException, describe, is_fault
from phaser.table.records import Row

OUTCOMES = CREATED, UPDATED, UNCHANGED = "created", "updated", "unchanged"

# A row's values, by field.
Values = dict[Field, Any]

# What a PostgreSQL trigger raises by default. Its driver calls that a programming error.
_RAISED_BY_TRIGGER = "P0001"
_NOT_UNIQUE = "23505"


class Refusal(NamedTuple):
    row: int
    reason: str


def reason_for(error: Exception) -> str:
    found = getattr(error.__cause__, "diag", None)
    if not (found and found.message_primary):
        return str(error) if isinstance(error, Error) else describe(error)
    # PostgreSQL's other details show the whole record, which a supplier should not be sent.
    detail = found.message_detail if found.sqlstate == _NOT_UNIQUE else None
    return ". ".join(filter(None, [found.message_primary, detail]))


class Records:
    def __init__(
        self, model: Model, database: str, slots: list[Slot], keys: list[Field], dry_run: bool
    ) -> None:
        self.model, self.database = model, database
        self.slots, self._keys = slots, keys
        self._dry_run = dry_run
        # In a dry run, the highest id that a row has brought or been given.
        self._last_id = 0
        self.key_headers = [slot.header for slot in slots if slot.field in keys]
        self._identity = list(model._meta.pk_fields)
        fixed = {*keys, *self._identity}
        self._changeable = [slot.field for slot in slots if slot.field not in fixed]
        # By field, the rows whose cell must leave the stored value alone.
        self.unread: dict[Field, set[int]] = {}
        # The row that each record took its values from, when updating.
        self._taken: dict[Key, int] = {}

    def write(self, rows: Sequence[Row]) -> Counter[str] | Refusal:
        """Write all of `rows`, or find the first that cannot be written."""
        try:
            with transaction.atomic(self.database):
                return self._write(rows)
        except Exception as error:
            if is_fault(error) and getattr(error.__cause__, "sqlstate", "") != _RAISED_BY_TRIGGER:
                raise
            if len(rows) == 1:
                return Refusal(rows[0].row_num, reason_for(error))
        # Halves may pass where the whole did not, as when one row frees a value for a later one.
        counts: Counter[str] = Counter()
        for half in (rows[: len(rows) // 2], rows[len(rows) // 2 :]):
            if isinstance(outcome := self.write(half), Refusal):
                return outcome
            counts += outcome
        return counts

    def dangling(self, rows: Sequence[Row]) -> Refusal | None:
        """A row with a foreign key that no record has."""
        for header, field, by in self.slots:
            if isinstance(field, models.ForeignKey) and vars(field)["db_constraint"] and not by:
                keys = list({row[header] for row in rows} - {None, ""})
                target, records = field.target_field, self._all(field.related_model)
                absent = set(absent_from(records, target.name, target, keys))
                for row in rows:
                    if row[header] in absent:
                        return Refusal(row.row_num, how_many(0, records, target.name, row[header]))
        return None

    def _all(self, model: Model) -> Any:
        # A default manager may hide records that a constraint still sees.
        return model._base_manager.using(self.database)

    def _write(self, rows: Sequence[Row]) -> Counter[str]:
        cells = [self._cells(slot, rows) for slot in self.slots]
        fields = [slot.field for slot in self.slots]
        given = [dict(zip(fields, values, strict=True)) for values in zip(*cells, strict=True)]
        new: dict[int, models.Model] = {}
        changes: dict[Key, Values] = {}
        taken: dict[Key, int] = {}
        for row, values, stored in zip(rows, given, self._stored(given), strict=True):
            if stored is None:
                new[row.row_num] = self._instance(values)
                continue
            identity = stored[: len(self._identity)]
            # The database may take two keys for one where the check for copies did not.
            if earlier := taken.get(identity) or self._taken.get(identity):
                raise DataException(f"it is for the same record as row {earlier}")
            taken[identity] = row.row_num
            if changed := self._changed(row, values, stored[len(identity) :]):
                changes[identity] = changed
        self._update(changes)
        self._insert(list(new.values()))
        counts = Counter(created=len(new), updated=len(changes))
        counts[UNCHANGED] = len(taken) - len(changes)
        if self._keys:
            self._taken |= taken | {self._identity_of(one): number for number, one in new.items()}
        return counts

    def _identity_of(self, instance: models.Model) -> Key:
        return tuple(getattr(instance, field.attname) for field in self._identity)

    def _cells(self, slot: Slot, rows: Sequence[Row]) -> list[Any]:
        cells = [row[slot.header] for row in rows]
        field = slot.field
        if slot.by and isinstance(field, models.ForeignKey):
            return slot.by.resolve(cells, field.target_field, self.database)
        # As in a form, a text field has one way to be empty. None asks for the default.
        empty = "" if is_text(field) and not field.null else None
        unset = None if fills_itself(field) and field.default != "" else empty
        empty = empty if field.blank else unset
        cells = [unset if cell is None else empty if cell == "" else cell for cell in cells]
        if isinstance(field, models.DateTimeField):
            return list(map(_as_stored, cells))
        return cells

    def _stored(self, given: list[Values]) -> list[Key | None]:
        """For each row, its record's primary key and then its changeable values, if it has one."""
        if not self._keys:
            return [None] * len(given)
        keys = [tuple(values[field] for field in self._keys) for values in given]
        found = records_by_key(
            self._all(self.model),
            [field.attname for field in self._keys],
            [key for key in keys if any(part is not None for part in key)],
            [field.attname for field in (*self._identity, *self._changeable)],
        )
        for records in found.values():
            if len(records) > 1:
                raise DataException(f"{len(records)} records match it in unique_fields")
        return [found[key][0] if key in found else None for key in keys]

    def _instance(self, values: Values) -> models.Model:
        return self.model(**{f.attname: v for f, v in values.items() if v is not None or f.null})

    def _changed(self, row: Row, values: Values, stored: Key) -> Values:
        kept = [field for field, rows in self.unread.items() if row.row_num in rows]
        return {
            field: new
            for field, old in zip(self._changeable, stored, strict=True)
            if field not in kept
            and ((new := values[field]) is not None or field.null)
            and _differs(field, old, new)
        }

    def _update(self, changes: dict[Key, Values]) -> None:
        if not changes:
            return
        blank = self.model()
        stamps = {
            field: field.pre_save(blank, add=False)
            for field in self.model._meta.concrete_fields
            if getattr(field, "auto_now", False)
        }
        update_many(self.model, self.database, {k: v | stamps for k, v in changes.items()})

    def _insert(self, instances: list[models.Model]) -> None:
        meta = self.model._meta
        if isinstance(meta.pk, models.AutoField):
            ids = [instance.pk for instance in instances if instance.pk is not None]
            if self._dry_run and (ids or self._last_id):
                self._number(instances, ids)
            elif ids:
                move_sequence_past(self.model, self.database, max(ids))
        size = max(parameter_limit(self.database) // len(meta.concrete_fields), 1)
        self._all(self.model).bulk_create(instances, size)

    def _number(self, instances: list[models.Model], ids: list[int]) -> None:
        """Stand in for moving the sequence, which no rollback would undo."""
        stored = self._all(self.model).aggregate(last=models.Max("pk"))["last"] or 0
        self._last_id = max(self._last_id, stored, *ids)
        for instance in instances:
            if instance.pk is None:
                instance.pk = self._last_id = self._last_id + 1


def _as_stored(moment: Any) -> Any:
    if not (isinstance(moment, datetime) and timezone.is_aware(moment)):
        return moment
    # This raises for a time before year 1 in UTC, which PostgreSQL would keep and Django not read.
    if settings.USE_TZ:
        return moment.astimezone(UTC)
    return timezone.make_naive(moment, timezone.get_default_timezone())


def _differs(field: Field, old: Any, new: Any) -> bool:
    # In JSON, 1 is not true.
    return bool(old != new) or (isinstance(field, models.JSONField) and _json(old) != _json(new))


def _json(value: Any) -> str:
    return json.dumps(value, sort_keys=True, default=str)
