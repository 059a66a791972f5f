"""The column type for a field, and the limits that its storage sets."""

from decimal import Decimal
from typing import Any

from django.conf import settings
from django.db import connections, models
from django.utils import timezone

from phaser.columns import (
    BooleanColumn,
    Column,
    DateColumn,
    DateTimeColumn,
    DecimalColumn,
    FloatColumn,
    IntColumn,
)
from phaser.django.casts import JsonColumn, PythonColumn, TextColumn
from phaser.django.fields import Field, is_text, stored_as
from phaser.table.values import DECIMAL_DIGITS

# A subclass comes before its base.
_TYPES: dict[Any, type[Column]] = {
    models.BooleanField: BooleanColumn,
    models.IntegerField: IntColumn,
    models.FloatField: FloatColumn,
    models.DecimalField: DecimalColumn,
    models.DateTimeField: DateTimeColumn,
    models.DateField: DateColumn,
    models.CharField: TextColumn,
    models.TextField: TextColumn,
    models.FileField: TextColumn,
    models.JSONField: JsonColumn,
}


def type_of(field: Field) -> tuple[type[Column], dict[str, Any]]:
    """The column class that reads a field's values, and the options that it needs."""
    field = stored_as(field)
    # A field with a `to_python` of its own knows best what its text means.
    kind = next(
        (
            kind
            for base, kind in _TYPES.items()
            if isinstance(field, base) and type(field).to_python is base.to_python
        ),
        PythonColumn,
    )
    if issubclass(kind, PythonColumn):
        return kind, {"field": field}
    if kind is DateTimeColumn and settings.USE_TZ:
        return kind, {"default_tz": timezone.get_default_timezone()}
    if kind is DecimalColumn and isinstance(field, models.DecimalField):
        return kind, {"places": field.decimal_places}
    return kind, {}


def limits_of(field: Field, database: str) -> dict[str, Any]:
    """Options for what the field can hold. SQLite would store more without a word."""
    field = stored_as(field)
    kind, _ = type_of(field)
    if kind is IntColumn:
        low, high = integer_range(field, database)
        return {"min_value": low, "max_value": high}
    if kind is DecimalColumn and isinstance(field, models.DecimalField):
        nines = (9,) * min(field.max_digits, DECIMAL_DIGITS)
        lowest, highest = (Decimal((sign, nines, -field.decimal_places)) for sign in (1, 0))
        return {"min_value": lowest, "max_value": highest}
    if is_text(field) and not isinstance(field, models.TextField):
        return {"max_length": field.max_length}
    return {}


def integer_range(field: Field, database: str) -> tuple[int, int]:
    return connections[database].ops.integer_field_range(stored_as(field).get_internal_type())
