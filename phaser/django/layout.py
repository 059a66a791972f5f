"""Which of a table's columns fill which of a model's fields."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db import models

from phaser.columns import Column
from phaser.django.field_types import limits_of, type_of
from phaser.django.fields import (
    Field,
    Model,
    fills_itself,
    is_text,
    writable_fields,
)
from phaser.django.keys import KeyColumn
from phaser.django.references import Reference, reference_of
from phaser.errors import TableError, listing
from phaser.table import Table
from phaser.table.names import header_key


class Slot(NamedTuple):
    header: str
    field: Field
    # How to find the related records, if the column does not hold the foreign key itself.
    by: Reference | None = None

    def column(self, database: str) -> Column:
        """Casts the cells, and refuses what the field cannot hold."""
        field = self.field
        null = field.null or fills_itself(field) or (is_text(field) and not field.primary_key)
        if isinstance(field, models.ForeignKey):
            key = self.by.key if self.by else field.target_field
            limits = limits_of(key, database)
            related, path = field.related_model, self.by.path if self.by else key.name
            return KeyColumn(self.header, related, path, key, null=null, strip=False, **limits)
        kind, typed = type_of(field)
        return kind(self.header, null=null, strip=False, **typed, **limits_of(field, database))


def field_for(model: Model, header: str) -> Field | None:
    """Headers match a field as they match a column."""
    fields = writable_fields(model)
    owners = {header_key(name): f for f in fields for name in (f.name, f.attname)}
    relations = {header_key(f.name): f for f in fields if isinstance(f, models.ForeignKey)}
    name, through, _ = header.partition("__")
    return (relations.get(header_key(name)) if through else None) or owners.get(header_key(header))


def slots_of(model: Model, table: Table, headers: Sequence[str], phase: str) -> list[Slot]:
    """Headers that name no field are left out."""
    slots: dict[Field, Slot] = {}
    for header in headers:
        if not (field := field_for(model, header)):
            continue
        slot = Slot(header, field)
        if (other := slots.setdefault(slot.field, slot)) is not slot:
            raise TableError(
                f"The columns {other.header!r} and {header!r} would both fill "
                f"{model.__name__}.{slot.field.name}. Drop one of them.",
                code="duplicate_column",
                column=header,
            )
    if not slots:
        raise TableError(
            f"None of the columns {listing(headers)} is a field of {model.__name__}. "
            f"Its fields are {listing(field.name for field in writable_fields(model))}.",
            code="missing_column",
        )
    return [
        slot._replace(by=reference_of(slot.field, table, slot.header, phase))
        if isinstance(slot.field, models.ForeignKey)
        else slot
        for slot in slots.values()
    ]
