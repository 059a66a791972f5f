"""Which of a table's columns fill which of a model's fields."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db import models

from phaser.columns import Column, IntColumn
from phaser.django.field_types import limits_of, type_of
from phaser.django.fields import (
    Field,
    Model,
    fields_named,
    fills_itself,
    is_text,
    key_label,
    writable_fields,
)
from phaser.django.keys import KeyColumn
from phaser.django.notes import KEY, noted
from phaser.errors import TableError, listing
from phaser.table import Table
from phaser.table.names import header_key


class Slot(NamedTuple):
    header: str
    field: Field
    # The related model's field that the column holds, if not the foreign key itself.
    by: Field | None = None

    def column(self, database: str) -> Column:
        """Casts the cells, and refuses what the field cannot hold."""
        field = self.field
        null = field.null or fills_itself(field) or (is_text(field) and not field.primary_key)
        if isinstance(field, models.ForeignKey):
            key = self.by or field.target_field
            limits = limits_of(key, database)
            related = field.related_model
            return KeyColumn(self.header, related, key.name, key, null=null, strip=False, **limits)
        kind, typed = type_of(field)
        return kind(self.header, null=null, strip=False, **typed, **limits_of(field, database))


def slots_of(model: Model, table: Table, headers: Sequence[str]) -> list[Slot]:
    """Headers match a field as they match a column. Those that name no field are left out."""
    fields = writable_fields(model)
    owners = {header_key(name): f for f in fields for name in (f.name, f.attname)}
    relations = {f.name: f for f in fields if isinstance(f, models.ForeignKey)}
    slots: dict[Field, Slot] = {}
    for header in headers:
        name, through, rest = header.partition("__")
        if through and name in relations:
            relation = relations[name]
            slot = Slot(header, relation, fields_named(relation.related_model, [rest])[0])
        elif field := owners.get(header_key(header)):
            slot = Slot(header, field, _looked_up_by(field, table, header))
        else:
            continue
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
            f"Its fields are {listing(field.name for field in fields)}.",
            code="missing_column",
        )
    return list(slots.values())


def _looked_up_by(field: Field, table: Table, header: str) -> Field | None:
    """The related model's field that a `ModelColumn` found the cells in, if not the key itself."""
    if not isinstance(field, models.ForeignKey):
        return None
    related = field.related_model
    label, prefix = noted(table.origin, header, KEY), key_label(related, "")
    if not label.startswith(prefix):
        return None
    by = fields_named(related, [label.removeprefix(prefix)])[0]
    # A step may have put ids in place of the codes.
    replaced = table.schema[header].is_integer() and type_of(by)[0] is not IntColumn
    return None if by == field.target_field or replaced else by
